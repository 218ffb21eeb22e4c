package shell

import (
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
)

func stepIn(folder, body string) Step {
	env := map[string]string{"BASE": folder, "PWD": folder, "INPUT": folder + "/in", "OUTPUT": folder + "/out"}
	step := Step{
		Body:   strings.ReplaceAll(body, "$[BASE]", folder),
		Lookup: func(name string) (string, bool) { value, ok := env[name]; return value, ok },
		Inputs: []string{env["INPUT"]}, Outputs: []string{env["OUTPUT"]}, Written: []Output{{Name: "out", Path: env["OUTPUT"]}},
	}
	step.Body = QuotePastedPaths(step)
	return step
}

func TestCommonBodiesRunAsWritten(t *testing.T) {
	for _, body := range []string{
		"python3 train.py $INPUT > $OUTPUT",
		"./fetch | sort | uniq -c | sed s/a/b/ | awk '{ print $1 }' | gzip > $OUTPUT",
		"./list | while read -r f; do wc -l $f; done",
		"n=$(./count $INPUT | wc -l); echo $n",
		`if [ -n "$(./check)" ]; then diff <(./a) <(./b) || true; fi`,
	} {
		if script, err := Rewrite(stepIn("/plain", body)); err != nil || script.Text != body {
			t.Errorf("%s\ngot %+v, %v", body, script, err)
		}
	}
}

func FuzzRewriteOnlyInserts(f *testing.F) {
	for _, file := range []string{"testdata/same.txtar", "testdata/different.txtar"} {
		archive, err := txtar.ParseFile(file)
		if err != nil {
			f.Fatal(err)
		}
		for _, text := range archive.Files {
			body, _, _ := strings.Cut(string(text.Data), "\n=> ")
			f.Add(body)
		}
	}
	f.Fuzz(func(t *testing.T, body string) {
		step := stepIn("/it's a folder", body)
		script, err := Rewrite(step)
		if err != nil {
			return
		}
		rest := step.Body
		for i := range len(script.Text) {
			rest = strings.TrimPrefix(rest, script.Text[i:i+1])
		}
		if rest != "" || strings.Count(script.Text, "\n") != strings.Count(step.Body, "\n") {
			t.Errorf("%q became %q", step.Body, script.Text)
		}
	})
}
