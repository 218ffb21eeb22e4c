# Values that hold names and other things too.

_flow_split=_flow_split _flow_is_split=()
# Each character that is special in a bare variable, what stands in for it meanwhile, and a pattern that matches it.
_flow_special=(' ' $'\t' $'\n' '*' '?' '[' '\')
_flow_stand_in=($'\2' $'\3' $'\4' $'\5' $'\6' $'\16' $'\17')
_flow_escaped=(' ' $'\t' $'\n' '[*]' '[?]' '[[]' '[\\]')

# _flow_split SITE START VALUE… splits the values and matches them against files as bash would, but not at the
# characters of a name that follows START. If they hold no name it leaves that to bash.
_flow_split() {
  local _flow_site=$1 _flow_start=$2 _flow_value _flow_piece _flow_hidden _flow_i _flow_found=
  local _flow_values=() _flow_words=()
  shift 2
  unset "_flow_words$_flow_site" "_flow_is_split[$_flow_site]"
  for _flow_value; do
    for _flow_piece in "${_flow_pieces[@]}"; do
      _flow_piece=$_flow_start$_flow_piece
      [[ $_flow_value == *"$_flow_piece"* ]] || continue
      _flow_hidden=$_flow_piece _flow_found=1
      for _flow_i in 0 1 2 3 4 5 6; do _flow_hidden=${_flow_hidden//"${_flow_special[_flow_i]}"/${_flow_stand_in[_flow_i]}}; done
      _flow_replace "$_flow_piece" "$_flow_hidden"
    done
    _flow_values+=("$_flow_value")
  done
  [[ $_flow_found ]] || return 0

  if [[ -o noglob ]]; then
    _flow_values=(${_flow_values[@]})
  else
    set -f
    _flow_values=(${_flow_values[@]})
    set +f
  fi
  for _flow_value in "${_flow_values[@]}"; do _flow_match "$_flow_value"; done
  eval "_flow_words$_flow_site"'=(${_flow_words[@]+"${_flow_words[@]}"})'
  _flow_is_split[_flow_site]=
}

# _flow_replace OLD NEW changes _flow_value. Versions of bash differ on the quotes and the & in ${value//old/new}.
_flow_replace() {
  local _flow_done=
  while [[ $_flow_value == *"$1"* ]]; do
    _flow_piece=${_flow_value%%"$1"*}
    _flow_done+=$_flow_piece$2
    _flow_value=${_flow_value:${#_flow_piece}+${#1}}
  done
  _flow_value=$_flow_done$_flow_value
}

_flow_glob() {
  local IFS=
  _flow_matches=($_flow_value)
}

# _flow_match WORD adds to _flow_words the files that the word matches, or else the word.
_flow_match() {
  local _flow_value=$1 _flow_i _flow_matches
  case $1 in
  *[*?[\(]*)
    for _flow_i in 0 1 2 3 4 5 6; do _flow_replace "${_flow_stand_in[_flow_i]}" "${_flow_escaped[_flow_i]}"; done
    _flow_glob
    if [[ ${_flow_matches[0]-} != "$_flow_value" || ${_flow_matches[1]-} ]]; then
      _flow_words+=(${_flow_matches[@]+"${_flow_matches[@]}"})
      return 0
    fi
    ;;
  esac
  _flow_value=$1
  for _flow_i in 0 1 2 3 4 5 6; do _flow_replace "${_flow_stand_in[_flow_i]}" "${_flow_special[_flow_i]}"; done
  _flow_words+=("$_flow_value")
}
