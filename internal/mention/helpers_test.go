package mention

import (
	"maps"
	"path"
	"slices"
	"strings"
	"testing"

	"example.com/flow/internal/wildcard"
)

// top has a space in it, as a project's folder may.
const top = "/my work"

// project is a set of files, which notes what it is asked.
type project struct {
	files map[string]bool
	asked []string
}

func newProject(names ...string) *project {
	p := &project{files: map[string]bool{}}
	for _, name := range names {
		p.files[path.Join(top, name)] = true
	}
	return p
}

func (p *project) IsFile(abs string) bool {
	p.asked = append(p.asked, abs)
	return p.files[abs]
}

func (p *project) Glob(pattern string) []string {
	compiled := wildcard.Compile(pattern, '/', nil)
	return slices.DeleteFunc(slices.Sorted(maps.Keys(p.files)), func(file string) bool { return !compiled.Match(file, nil) })
}

func variables(values map[string]string) func(string) (string, bool) {
	return func(name string) (string, bool) {
		value, ok := values[name]
		return value, ok
	}
}

// describe lists what is read, with ":language" where one is known, and then what is written, with ">" before it.
func describe(found Found) string {
	var parts []string
	for _, file := range found.Read {
		parts = append(parts, strings.TrimPrefix(file.Path, top+"/")+[...]string{"", ":sh", ":py", ":R", ":js", ":other", ":sql"}[file.Language])
	}
	for _, file := range found.Written {
		parts = append(parts, ">"+strings.TrimPrefix(file, top+"/"))
	}
	return strings.Join(parts, " ")
}

type example struct{ text, want string }

func sampleProject() *project {
	return newProject(append(strings.Fields(`
		a.txt b.txt c.yaml env run sort 10 if run.py helper.py lib.sh x.R x.js x.rb x.awk q.sql ab.csv runs/lr=0.1/m.csv
		conf/big.yaml conf/small.yaml conf/.hidden.yaml sub/a.txt sub/s.sh sub/helper.py sub/x.R bin/tool bin/lib.sh data/1.csv data/22.csv
		pkg/__init__.py pkg/mod.py pkg/other.py pkg/__main__.py pkg/deep/__init__.py pkg/deep/leaf.py space/part.py vendor/extra.py
		venv/lib/site-packages/numpy.py R/a.R R/b.R R/notes.md
		js/a.js js/b.mjs js/c.cjs js/d.json js/e/index.js node_modules/left/index.js lib/x.rb`), "my file.txt")...)
}

func sampleSource(language Language, script, text string) Source {
	source := Source{Language: language, Text: text, Dir: top, Var: variables(map[string]string{
		"BASE": top, "name": "big", "PATH": "/opt/bin:" + top + "/bin:/usr/bin", "CONF": "c.yaml", "a-b": "conf",
		"RUN": "python3 -u run.py", "SPACED": "my file", "HOME": top,
	})}
	if script != "" {
		source.Path = path.Join(top, script)
	}
	return source
}

func check(t *testing.T, language Language, script string, examples []example) {
	t.Helper()
	for _, e := range examples {
		if got := describe(Paths(sampleSource(language, script, e.text), sampleProject())); got != e.want {
			t.Errorf("%s\n got: %s\nwant: %s", e.text, got, e.want)
		}
	}
}
