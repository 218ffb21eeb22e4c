package mention

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"example.com/flow/internal/testenv"
)

// Each file prints its own name when it is loaded. Those that do must be just those that are found.
func TestFindsWhatInterpretersLoad(t *testing.T) {
	for _, c := range []struct {
		program, body, announce string
		files                   map[string]string
	}{
		{"python3", "PYTHONPATH=shared python3 jobs/main.py; python3 -m tool", "print('@')", map[string]string{
			"jobs/main.py": "import os, sys, util\nfrom pkg import (\n a,\n)\nfrom pkg.sub import *\nimport space.part, common\n" +
				"sys.path.insert(0, os.path.join(os.path.dirname(__file__), '..', 'vendor'))\nimport extra",
			"jobs/util.py": "", "util.py": "", "jobs/unused.py": "", "shared/common.py": "", "jobs/extra.py": "",
			"jobs/pkg/__init__.py": "", "jobs/pkg/a.py": "from . import b\nimport util", "jobs/pkg/b.py": "", "jobs/pkg/util.py": "", "jobs/pkg.py": "",
			"jobs/pkg/sub/__init__.py": "__all__ = ['c']", "jobs/pkg/sub/c.py": "from ..d import *", "jobs/pkg/d.py": "",
			"jobs/space/part.py": "import setting", "jobs/setting.py": "", "jobs/space/setting.py": "",
			"vendor/extra.py": "import common", "tool/__init__.py": "", "tool/__main__.py": "from tool import cli", "tool/cli.py": "",
		}},
		{"node", "node app/main.js", "console.log('@');", map[string]string{
			"app/main.js": "require('./a'); require('./b'); require('fs'); import('./m.mjs') // require('./no')",
			"app/a.js":    "require('../up.cjs')", "app/a/index.js": "", "app/b/index.js": "require('../a')", "up.cjs": "", "app/no.js": "", "a.js": "",
			"app/m.mjs": "export * from './n.mjs'\nimport {\n} from './o.mjs'", "app/n.mjs": "", "app/o.mjs": "",
		}},
		{"Rscript", "cd work && Rscript R/main.R", "cat('@\\n')", map[string]string{
			"work/R/main.R": "source('a.R')\nsys.source(file.path('R', 'b.R'), new.env())\nsource('deep/c.R', chdir = TRUE)\n" +
				"invisible(lapply(list.files('all', full.names = TRUE), source))",
			"work/a.R": "", "a.R": "", "work/R/a.R": "", "work/R/b.R": "", "work/deep/c.R": "source('d.R')", "work/deep/d.R": "", "work/all/e.R": "",
		}},
		{"ruby", "ruby lib/main.rb", "puts '@'", map[string]string{
			"lib/main.rb": "require_relative 'a'\nload 'b.rb'", "lib/a.rb": "", "a.rb": "", "b.rb": "",
		}},
		{"bash", "for s in one two; do bash bin/$s; done", "echo @", map[string]string{
			"bin/one": `. "$(dirname "$0")/lib.sh"`, "bin/two": "cd sub\nsh ./x.sh", "bin/lib.sh": "", "lib.sh": "", "sub/x.sh": ". ./y.sh", "sub/y.sh": "", "y.sh": "",
		}},
	} {
		t.Run(c.program, func(t *testing.T) {
			testenv.Program(t, c.program)
			dir, files := t.TempDir(), newProject()
			for name, text := range c.files {
				file := filepath.Join(dir, name)
				files.files[file] = true
				text = strings.Replace(c.announce, "@", name, 1) + "\n" + text + "\n"
				if err := cmp.Or(os.MkdirAll(filepath.Dir(file), 0o777), os.WriteFile(file, []byte(text), 0o666)); err != nil {
					t.Fatal(err)
				}
			}
			run := exec.Command(testenv.Program(t, "bash"), "-ec", c.body)
			run.Dir, run.Stderr = dir, t.Output()
			output, err := run.Output()
			if err != nil {
				t.Fatal(err)
			}
			loaded := slices.Compact(slices.Sorted(strings.FieldsSeq(string(output))))
			if found := follow(t, Source{Language: Shell, Text: c.body, Dir: dir}, files); !slices.Equal(found, loaded) {
				t.Errorf("\n found %q\nloaded %q", found, loaded)
			}
		})
	}
}

// follow lists all that body leads to, by names that count from its folder.
func follow(t *testing.T, body Source, files Files) (names []string) {
	for waiting := []Source{body}; len(waiting) > 0; waiting = waiting[1:] {
		for _, file := range Paths(waiting[0], files).Read {
			if name := strings.TrimPrefix(file.Path, body.Dir+"/"); !slices.Contains(names, name) {
				text, err := os.ReadFile(file.Path)
				if err != nil {
					t.Fatal(err)
				}
				names = append(names, name)
				waiting = append(waiting, Source{Language: file.Language, Text: string(text), Path: file.Path, Dir: file.Dir, Search: file.Search})
			}
		}
	}
	slices.Sort(names)
	return names
}
