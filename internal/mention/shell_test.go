package mention

import (
	"slices"
	"testing"
)

func shellWords() []example {
	return []example{
		{`cat $INPUTS > $OUTPUT`, ""},
		{`cat a.txt ./b.txt sub/../a.txt missing sub conf/`, "a.txt b.txt"},
		{`sed -fa.txt -ob.txt -n10`, "a.txt"},
		{`cat "my file.txt"`, "my file.txt"},
		{`cat my\ file.txt 'a'.t"xt" $'b.txt'`, "my file.txt a.txt b.txt"},
		{`x --config=c.yaml @a.txt -F part=@b.txt`, "c.yaml a.txt b.txt"},
		{`x runs/lr=0.1/m.csv --in=a.txt,b.txt run.py:main`, "runs/lr=0.1/m.csv a.txt b.txt run.py"},
		{`cat $BASE/a.txt $[BASE]/b.txt "${BASE}/c.yaml" ~/env`, "a.txt b.txt c.yaml env"},
		{`cat conf/$name.yaml '$[a-b]/small.yaml' '$CONF' $SPACED.txt`, "conf/big.yaml conf/small.yaml my file.txt"},
		{`cat $INPUT/a.txt ${OUTPUT%.x}a.txt $(date)a.txt`, ""},
		{`cat ${NONE:-a.txt} ${CONF:-b.txt} conf/${name%ig}ig.yaml`, "a.txt c.yaml conf/big.yaml"},
		{`f=x/y/a.txt.gz; g=${f##*/}; cat ${g%.*}`, "a.txt"},
		{`d=conf; export n="small"; cat $d/$n.yaml`, "conf/small.yaml"},
		{`name=$(date); cat conf/$name.yaml`, ""},
		{`read name; cat conf/$name.yaml`, ""},
		{`n=big; if x; then n=small; fi; cat conf/$n.yaml`, "conf/small.yaml conf/big.yaml"},
		{`for n in big small; do cat "conf/$n.yaml"; done`, "conf/big.yaml conf/small.yaml"},
		{`all=(big small); for n in "${all[@]}"; do cat conf/$n.yaml; done`, "conf/big.yaml conf/small.yaml"},
		{`for f in data/*.csv; do x > "$(basename $f .csv).out"; done`, "data/1.csv data/22.csv >1.out >22.out"},
		{`cat {a,b}.txt data/{1..30}.csv`, "a.txt b.txt data/1.csv data/22.csv"},
		{`$RUN`, "run.py:py"},
		{`$[RUN] > $BASE/out`, "run.py:py >out"},
		{`cat conf/*.yaml`, "conf/big.yaml conf/small.yaml"},
		{`cat data/?.csv [b-z].txt`, "data/1.csv b.txt"},
		{`cat "$BASE"/[!b].txt **.yaml`, "a.txt c.yaml"},
		{`x "conf/*.yaml" conf/\*.yaml $((2 * 3)); (( a * b > 1 ))`, ""},
		{`case $x in *.txt | *) cat c.yaml;; (*) :;; esac; [[ $x == * && -f a.txt ]]`, "c.yaml a.txt"},
		{"x # a.txt\n# b.txt\nx c.yaml#not $# c.yaml", "c.yaml"},
		{`sort $INPUT; run; echo "see a.txt"`, ""},
		{`./run; tool; nice -n 5 tool`, "run bin/tool"},
		{`PATH=sub:$PATH s.sh; s.sh a.txt`, "sub/s.sh a.txt"},
		{`x $(cat a.txt) "$(cat "b.txt")" <(cat c.yaml) ` + "`cat env`", "a.txt b.txt c.yaml env"},
		{`x < a.txt 2>&1; while read l; do :; done < 10`, "a.txt 10"},
		{`cd sub && cat a.txt b.txt ../c.yaml`, "sub/a.txt c.yaml"},
		{`(cd sub; cat a.txt); cat a.txt`, "sub/a.txt a.txt"},
		{`pushd sub; popd; cd conf; cd -; cat a.txt`, "a.txt"},
		{`if x; then cd sub; fi; cat b.txt`, "b.txt"},
		{`cd $(mktemp -d); cp $BASE/c.yaml c.yaml`, "c.yaml"},
		{"f() { cat a.txt; }\nfunction g {\n cat \\\n b.txt\n}", "a.txt b.txt"},
	}
}

func shellPrograms() []example {
	return []example{
		{`sh run; source env; . lib.sh`, "run:sh env:sh bin/lib.sh:sh"},
		{`cat run; bash -euo pipefail run`, "run:sh"},
		{`python3.12 -W ignore -u run a.txt`, "run:py a.txt"},
		{`python -m pkg.deep.leaf c.yaml`, "pkg/__init__.py:py pkg/deep/__init__.py:py pkg/deep/leaf.py:py c.yaml"},
		{`pixi exec python -um pkg`, "pkg/__init__.py:py pkg/__main__.py:py"},
		{`x --lang python --in=a.txt -c c.yaml`, "a.txt c.yaml"},
		{`python -c "import helper; open('a.txt'); open('$OUTPUT', 'w')"`, "helper.py:py a.txt"},
		{`PYTHONPATH=vendor python -c 'import extra'`, "vendor/extra.py:py"},
		{`PYTHONPATH=vendor x; python -c 'import extra'`, ""},
		{`Rscript --vanilla -e 'source("x.R")' -e 'read.csv("ab.csv")'`, "x.R:R ab.csv"},
		{`node -r ./x -e 'require("./js/a")'`, "x.js:js js/a.js:js"},
		{`awk -F, -v f=b.txt -f x.awk a.txt; awk '{ getline < "env"; print > "o" }'`, "b.txt x.awk:other a.txt env >o"},
		{"python - <<'END' > out\nimport helper\n# b.txt\nEND\ncat a.txt", "helper.py:py a.txt >out"},
		{"cat <<-END | python\n\timport pkg\n\topen('conf/$name.yaml')\n\tEND", "pkg/__init__.py:py conf/big.yaml"},
		{"cat > $OUTPUT <<END\nit's * here\ninput: a.txt\n$(cat b.txt)\nEND\ncat env", "b.txt a.txt env"},
		{`python <<< "import helper"; python < run`, "helper.py:py run:py"},
		{`bash -c 'cd sub; cat a.txt'; eval "cat b.txt"`, "sub/a.txt b.txt"},
		{`find . -exec ./run {} \; ; xargs -a a.txt -I{} sh lib.sh {}`, "run a.txt lib.sh:sh"},
		{`sbatch --wrap="python run.py"`, "run.py:py"},
		{`duckdb -c "FROM 'ab.csv'"; sqlite3 d ".read q.sql"; flow --query "FROM 'a.txt'"`, "ab.csv q.sql:sql a.txt"},
		{"python -c \"$CODE\" a.txt\nimport helper\nprint(2 * 3)", "helper.py:py a.txt"},
	}
}

func shellWrites() []example {
	return []example{
		{`x a.txt > new 2>> log &> all >&2 2>/dev/null`, "a.txt >new >log >all"},
		{`cat a.txt; x > a.txt`, ">a.txt"},
		{`out=b.txt; x | tee -a $out; touch c.yaml; rm -f conf/*.yaml none*`, ">b.txt >c.yaml >conf/big.yaml >conf/small.yaml"},
		{`cp -p a.txt b.txt; mv env $OUTPUT; ln -s run link`, "a.txt env run >b.txt >link"},
		{`cp a.txt sub; cp b.txt c.yaml conf; cp -t data env`, "a.txt b.txt c.yaml env >sub/a.txt >sub >conf/b.txt >conf/c.yaml >data/env"},
		{`sort -o b.txt a.txt; x --output=o1 --output o2; curl -o o3 http://h/env`, "a.txt >b.txt >o1 >o2 >o3"},
		{`set -o pipefail; unzip -o a.txt; grep -o env b.txt`, "a.txt env b.txt"},
		{`sed -i.bak s/a/b/ a.txt; sed -n -f env b.txt`, "env b.txt >a.txt"},
		{`dd if=a.txt of=b.txt; tar czf t.tgz env; tar -xf run; zip -r z.zip c.yaml`, "a.txt env run c.yaml >b.txt >t.tgz >z.zip"},
	}
}

func TestShellBodies(t *testing.T) {
	check(t, Shell, "", slices.Concat(shellWords(), shellPrograms(), shellWrites()))
}

func TestShellScriptKnowsItsFolder(t *testing.T) {
	check(t, Shell, "bin/tool", []example{
		{`. "$(dirname "$0")/lib.sh"; echo "usage: $0" $0`, "bin/lib.sh:sh"},
		{`source ${0%/*}/lib.sh`, "bin/lib.sh:sh"},
		{"here=\"$(cd \"$(dirname \"${BASH_SOURCE[0]}\")\" >/dev/null && pwd)\"\npython \"$here/../run.py\" a.txt", "run.py:py a.txt"},
		{`cd "$(dirname "$(readlink -f "$0")")/../sub"; cat a.txt`, "sub/a.txt"},
		{"cat `dirname $0`/lib.sh $1 \"$@\"", "bin/lib.sh"},
	})
}

func TestFlagsNumbersAndKeywordsAreNotLookedUp(t *testing.T) {
	files := sampleProject()
	Paths(Source{Language: Shell, Dir: top, Text: `if [ -s $INPUT ]; then head -n 10 --quiet --lines=2 $INPUT 2>&1 > $OUTPUT; else exit 1; fi`}, files)
	if len(files.asked) > 0 {
		t.Errorf("asked about %q", files.asked)
	}
}

func TestAScriptInheritsHowItIsStarted(t *testing.T) {
	body := Paths(sampleSource(Shell, "", `PYTHONPATH=vendor python run.py; cd sub; sh s.sh`), sampleProject())
	for i, e := range []example{{"import extra", "vendor/extra.py:py"}, {"cat a.txt", "sub/a.txt"}} {
		file := body.Read[i]
		script := Source{Language: file.Language, Text: e.text, Path: file.Path, Dir: file.Dir, Search: file.Search}
		if got := describe(Paths(script, sampleProject())); got != e.want {
			t.Errorf("%s: got %q, want %q", file.Path, got, e.want)
		}
	}
}
