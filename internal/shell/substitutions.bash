# Failures in $(…) and <(…).

_flow_note=_flow_note _flow_inherit=_flow_inherit _flow_strict=() _flow_failed=$0.d/failed

# _flow_note SITE finds out whether a command that failed here would stop the shell. No variable tells that a function
# was called in a condition, but the ERR trap does: it runs exactly where errexit would act.
_flow_note() {
  unset "_flow_strict[$1]"
  [[ -o errexit ]] || return 0
  # In POSIX mode, $? need not show the status of a substitution.
  [[ ! -o posix ]] || return 0
  # Without errtrace, bash itself puts the trap back when a function returns.
  local _flow_trap= _flow_probing=1
  [[ ! -o errtrace ]] || _flow_trap=$(trap -p ERR)
  trap "_flow_strict[$1]=$BASH_SUBSHELL" ERR
  set +e
  builtin false
  set -e
  trap - ERR
  eval "$_flow_trap"
}

# _flow_inherit SITE starts a $(…), in which bash has switched errexit off.
_flow_inherit() { [[ ! ${_flow_strict[$1]-} ]] || set -e; }

# _flow_report SITE STATUS tells of a failed <(…), which nobody waits for. The file tells flow, and the signal stops
# the body. SIGURG does no harm where it is not trapped.
_flow_report() {
  [[ ${_flow_strict[$1]-} ]] || return 0
  builtin echo "$1 $2 ${_flow_strict[$1]}" >>"$_flow_failed"
  builtin kill -URG $$
} 2>/dev/null

# _flow_stop is the trap. A failure in a subshell is allowed if the body runs that subshell under set +e.
_flow_stop() {
  local _flow_site _flow_status _flow_depth
  [[ -s $_flow_failed ]] || return 0
  while IFS=' ' builtin read -r _flow_site _flow_status _flow_depth; do
    if [[ $_flow_depth == 0 || -o errexit || ${_flow_probing-} ]]; then exit "$_flow_status"; fi
  done <"$_flow_failed"
  : >|"$_flow_failed"
}
