#!/usr/bin/env bash
# Runs every fuzz target of the module, one on each core. An input that fails is left in its package's testdata/fuzz.
#
#   scripts/fuzz.sh [SECONDS]     for each target; by default 3
set -euo pipefail
cd "$(dirname "$0")/.."

seconds=${1:-3}
[[ $seconds =~ ^[1-9][0-9]*$ ]] || { echo "usage: $0 [SECONDS]" >&2; exit 2; }
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# fuzz FOLDER PROGRAM TARGET
fuzz() {
  local log=$2.$3.log
  cd "$1"
  # By default Go takes a minute to shrink each new input, which would leave no time to try any.
  # It may also report the end of the time as a failure, with no input to blame.
  if "$2" -test.run='^$' -test.fuzz="^$3\$" -test.fuzztime="${seconds}s" -test.fuzzminimizetime=10x \
    -test.parallel=1 -test.fuzzcachedir="$2.corpus" >"$log" 2>&1 ||
    { grep -qx ' *context deadline exceeded' "$log" && ! grep -q 'Failing input\|seed corpus' "$log"; }; then
    echo "ok   $1 $3 ($(grep -o 'execs: [0-9]*' "$log" | tail -1))"
  else
    printf 'FAIL %s %s\n%s\n' "$1" "$3" "$(cat "$log")"
    return 1
  fi
}
export -f fuzz
export seconds

# go test takes one target at a time, and would link its package anew for each.
folders=$(find . -name '*_test.go' -not -path '*/testdata/*' -exec grep -l '^func Fuzz' {} + | sed 's|/[^/]*$||' | sort -u)
for folder in $folders; do
  program=$scratch/${folder//[.\/]/_}
  go test -c -vet=off -ldflags='-s -w' -fuzz=. -o "$program" "$folder"
  for target in $(cd "$folder" && "$program" -test.list='^Fuzz'); do
    printf '%s\0' "$folder" "$program" "$target"
  done
done >"$scratch/targets"
xargs -0 -n 3 -P "$(getconf _NPROCESSORS_ONLN)" bash -c 'fuzz "$@"' fuzz <"$scratch/targets"
