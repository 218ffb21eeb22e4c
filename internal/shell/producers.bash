# Guards for producers: the stages of a pipeline before the last, and the commands in <(…).

_flow_cut=_flow_cut _flow_open=_flow_open _flow_listen=_flow_listen _flow_enter=_flow_enter _flow_close=_flow_close
# The body may change these.
_flow_path=$PATH _flow_temp=${TMPDIR:-/tmp} _flow_folder=$0.d

_flow_run() { PATH=$_flow_path command "$@"; }

# The write end of a pipe selects as readable once it has no reader. Where that is not so, the status alone counts.
_flow_reader_left() { [[ $OSTYPE != linux* || $BASH_VERSINFO == 3 ]] || builtin read -t 0 <&1; }

# _flow_cut follows a known tool that has failed.
_flow_cut() {
  _flow_status=$?
  [[ $_flow_status == 141 && -o pipefail ]] && _flow_reader_left && exit 0
  exit "$_flow_status"
}

# _flow_open SITE TRAITS ARGUMENT… makes this shell a guard, which outlives a failure of its producer. The traits are:
#   simple      the producer is a simple command
#   program     it is no function either
#   watched     it may write an output
#   writer      it does write one
#   substituted it stands in <(…)
_flow_open() {
  _flow_site=("$1") _flow_traits=("$2") _flow_options=() _flow_trap=() _flow_errors=(2)
  shift 2
  local _flow_option
  for _flow_option in errexit nounset xtrace allexport; do
    if [[ -o $_flow_option ]]; then _flow_options+=(-o "$_flow_option"); fi
  done
  set +euxa
  if [[ -o errtrace ]]; then
    # bash runs no ERR trap in a stage that is one program.
    [[ $_flow_traits == *program* ]] || _flow_trap=("$(trap -p ERR)")
    trap - ERR
  fi
  if [[ $_flow_traits == *watched* ]]; then _flow_watch "$@"; fi
}

# _flow_listen passes on what is written to the descriptor $_flow_errors, and offers the end of it on the next one.
# Named pipes leave $! alone.
_flow_listen() {
  [[ -e /dev/fd/2 ]] || return 0
  local _flow_pipe=$_flow_temp/flow-$$-${BASHPID-}-$RANDOM$RANDOM _flow_free=150
  while [[ -e /dev/fd/$_flow_free || -e /dev/fd/$((_flow_free + 1)) ]]; do ((_flow_free += 2)); done
  { eval ": $((_flow_free + 1))</dev/null" && _flow_run mkfifo -m 600 "$_flow_pipe.in" "$_flow_pipe.out"; } 2>/dev/null || return 0
  (
    {
      exec <"$_flow_pipe.in" >"$_flow_pipe.out"
      _flow_run tee /dev/fd/3 3>&1 >&2 | _flow_run tail -c 8000
    } &
  )
  eval "exec $_flow_free"'>"$_flow_pipe.in"' "$((_flow_free + 1))"'<"$_flow_pipe.out"'
  _flow_run rm -f "$_flow_pipe.in" "$_flow_pipe.out"
  _flow_errors=("$_flow_free")
}

# _flow_enter undoes _flow_open, in the producer's own subshell.
_flow_enter() {
  if [[ $_flow_errors != 2 ]]; then eval "exec $_flow_errors>&- $((_flow_errors + 1))<&-"; fi
  BASH_SUBSHELL=$((BASH_SUBSHELL - 1))
  if [[ $_flow_traits == *simple* ]]; then BASH_SUBSHELL=$((BASH_SUBSHELL - 1)); fi
  eval "$_flow_trap"
  if [[ $_flow_options ]]; then set "${_flow_options[@]}"; fi
}

_flow_close() {
  _flow_status=$? _flow_said=
  local _flow_patience=1 _flow_left=
  if [[ $_flow_status != 0 && $_flow_traits != *writer* ]] && [[ -o pipefail || $_flow_traits == *substituted* ]] && _flow_reader_left; then
    _flow_left=1 _flow_patience=30
  fi
  if [[ $_flow_errors != 2 ]]; then
    # The producer's messages come before the next command's, but a background job may hold the pipe for good.
    eval "exec $_flow_errors>&-"
    local _flow_piece
    while IFS= builtin read -r -d '' -t "$_flow_patience" -u "$((_flow_errors + 1))" _flow_piece; do _flow_said+=$_flow_piece; done
    _flow_said+=$_flow_piece
  fi
  if [[ $_flow_left ]] && { [[ $_flow_status == 141 ]] || _flow_complained; }; then
    [[ $_flow_traits == *watched* ]] || exit 0
    _flow_wrote || exit 0
  fi
  if [[ $_flow_status != 0 && $_flow_traits == *substituted* ]]; then _flow_report "$_flow_site" "$_flow_status"; fi
  exit "$_flow_status"
}

# Python, node, R, curl and xargs outlive SIGPIPE and exit as for any other fault, so only their complaint tells the
# two apart. Python may add that complaint after a real exception, which then still counts.
_flow_complained() {
  local _flow_line _flow_found=1 _flow_exception='^[[:alnum:]_.]+(Error|Exception)(:|$)'
  shopt -u nocasematch
  while IFS= builtin read -r _flow_line; do
    case $_flow_line in
    *[Bb]roken[Pp]ipe* | *[Bb]roken\ [Pp]ipe* | *EPIPE* | *SIGPIPE* | *"signal 13"* | *"curl: (23)"*) _flow_found=0 ;;
    *) [[ $_flow_line =~ $_flow_exception ]] && return 1 ;;
    esac
  done <<<"$_flow_said"
  return "$_flow_found"
}
