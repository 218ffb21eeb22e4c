# Whether a producer that was cut short was writing an output. Its words cannot tell, so the files are asked.

# _flow_watch ARGUMENT… runs before the producer, with the body's own arguments.
_flow_watch() {
  _flow_drafts=() _flow_targets=() _flow_newer=()
  eval "${_flow_files[_flow_site]}"
  local _flow_file _flow_tries=0 _flow_stamp=$_flow_folder/stamp-${BASHPID-$RANDOM}
  for _flow_file in "${_flow_outputs[@]}" "${_flow_drafts[@]}"; do
    [[ -e $_flow_file ]] || continue
    _flow_newer=(-newer "$_flow_stamp")
    # Files get their times from a coarse clock. Once it has ticked, all that the producer writes is newer than the stamp.
    : >|"$_flow_stamp" || break
    until [[ $_flow_folder/now -nt $_flow_stamp ]] || ((++_flow_tries > 1000)); do : >|"$_flow_folder/now"; done
    break
  done 2>/dev/null
}

# _flow_wrote is true if an output, or a file that one is made from, has changed, and nothing else accounts for that.
_flow_wrote() {
  local _flow_file
  while IFS= builtin read -r -d '' _flow_file; do
    _flow_is_target "$_flow_file" || _flow_is_open "$_flow_file" || return 0
  done < <(_flow_changed 2>/dev/null)
  { builtin echo "$_flow_site" >>"$_flow_folder/cut"; } 2>/dev/null
  return 1
}

_flow_changed() {
  local _flow_i _flow_file
  for _flow_i in "${!_flow_outputs[@]}"; do
    _flow_file=${_flow_outputs[_flow_i]}
    [[ ! -e $_flow_file ]] || _flow_run find -H "$_flow_file" -path "*/${_flow_folder##*/}" -prune -o \
      -type f -name "${_flow_patterns[_flow_i]}" "${_flow_newer[@]}" -print0
  done
  for _flow_file in "${_flow_drafts[@]}"; do
    [[ $_flow_file == /* ]] || _flow_file=./$_flow_file
    [[ ! -f $_flow_file ]] || _flow_run find -H "$_flow_file" "${_flow_newer[@]}" -print0
  done
}

# _flow_is_target FILE is true if a command beside the producer redirects to it, or into its folder.
_flow_is_target() {
  local _flow_target
  for _flow_target in "${_flow_targets[@]}"; do
    [[ $1 -ef $_flow_target || $_flow_target == ?*/* && ! -f $_flow_target && ${1%/*} -ef ${_flow_target%/*} ]] && return 0
  done
  return 1
}

# _flow_is_open FILE is true if a process is still writing it, now that the producer has ended. Only Linux tells.
_flow_is_open() {
  local _flow_link _flow_key _flow_value
  set +f
  shopt -u failglob
  # The producer had these too.
  for _flow_link in /dev/fd/[3-9]; do
    [[ $1 -ef $_flow_link ]] && return 1
  done
  for _flow_link in /proc/[0-9]*/fd/*; do
    [[ $1 -ef $_flow_link ]] || continue
    while IFS=$'\t' builtin read -r _flow_key _flow_value; do
      [[ $_flow_key == flags: ]] && ((_flow_value & 3)) && return 0
    done <"${_flow_link/\/fd\///fdinfo/}"
  done 2>/dev/null
  return 1
}
