#!/usr/bin/env bash
# make.sh FLOW NAME: store a small project as the release FLOW leaves it, in NAME.tar.gz beside this script.
set -euo pipefail
flow=$(realpath "$1") archive=$(dirname "$(realpath "$0")")/$2.tar.gz
cd "$(mktemp -d)"
mkdir -p project/{days,bin} && cd project
ln -s days linked
cat > Gofile <<'END'
FACTOR:=2
PATH=bin:$[PATH]
UNUSED=1
db:visits <- days/*.csv [load mode:append]
db:total <- db:visits [sql]
  SELECT :FACTOR * sum(n) AS n FROM visits
total.csv <- db:total [sql]
  SELECT n FROM total
pages <- total.csv
  mkdir -p $OUTPUT; sh bin/page.sh < $INPUT > $OUTPUT/total.txt
pieces/*.txt <- linked/tue.csv [+checksum]
  tail -1 $INPUT > $OUTPUT/last.txt
copies/{piece}.txt <- pieces/{piece}.txt [copy]
once.txt <- [-timecheck]
  echo once > $OUTPUT
accepted.txt <- total.csv
  false
killed.txt <- once.txt
  echo half > $OUTPUT
  if test -e stop; then sleep 1; kill -9 $PPID; sleep 60; fi
  echo whole > $OUTPUT
END
printf 'drake.txt <- once.txt\n  cp $INPUT $OUTPUT\n' > Drakefile
echo 'tail -1' > bin/page.sh
printf 'n\n1\n' > days/mon.csv
printf 'n\n10\n' > days/tue.csv
"$flow" ... -=accepted.txt
echo mine > accepted.txt
"$flow" --accept =accepted.txt
"$flow" -a -w Drakefile
rm days/mon.csv drake.log
"$flow"
"$flow" -b v1.2 --var FACTOR=3 total.csv
touch stop
"$flow" +=killed.txt || true
sleep 2
# The lock names the machine.
rm stop .flow/workflows/*/{lock,running} -f
tar --format=posix --owner=0 --group=0 --numeric-owner -czf "$archive" -C .. project
