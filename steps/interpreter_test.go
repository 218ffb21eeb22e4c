package steps

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"example.com/flow/internal/testenv"
)

func TestBodiesLoadTheFilesInTheirFolder(t *testing.T) {
	files := map[string]string{
		"helper.py": "X = 1\ndef twice(x): return 2 * x", "helper.rb": "require_relative 'lib/deep'", "lib/deep.rb": "require_relative 'deeper'", "lib/deeper.rb": "X = 1",
		"helper.js": "exports.x = require('./lib/deep')", "lib/deep.js": "module.exports = 1", "helper.mjs": "export const x = 1",
		"node_modules/package/index.js": "exports.x = 1", "helper.R": "x <- 1",
	}
	for _, test := range []struct{ kind, program, body string }{
		{"python", "python3", "from __future__ import annotations\nimport os\nos.chdir('/')\nimport helper\nprint(helper.X)"},
		{"python", "python3", "import sys\nprint(int(__name__ == '__main__' and sys.argv == [__file__] and 'os' not in dir()))"},
		{"python", "python3", "import os\nprint(os.getenv('PYTHONPATH') or os.getenv('PYTHONUNBUFFERED') or 1)"},
		{"python", "python3", "import helper, multiprocessing\ndef f(x): return helper.twice(x) - 1\nif __name__ == '__main__':\n" +
			"  with multiprocessing.get_context('spawn').Pool(1) as pool: print(pool.apply(f, [1]))"},
		{"ruby", "ruby", "require_relative 'helper'\nputs X"},
		{"ruby", "ruby", "require 'helper'\nputs X if __FILE__ == $0 && DATA.read == \"a\\n\"\n__END__\na"},
		{"node", "node", "if (require.main === module) console.log(require('./helper').x * require('package').x)"},
		{"node", "node", "import('./helper.mjs').then((helper) => console.log(helper.x))"},
		{"R", "R", "source('helper.R'); writeLines(format(x))"},
	} {
		t.Run(test.kind, func(t *testing.T) {
			t.Parallel()
			testenv.Program(t, test.program)
			s := newShellStepIn(t, filepath.Join(t.TempDir(), "a: b"), filepath.Join(t.TempDir(), "c d"), true)
			for name, text := range files {
				path := filepath.Join(s.Dir, name)
				if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text+"\n"), 0o600)); err != nil {
					t.Fatal(err)
				}
			}
			if err := s.runAs(t, test.kind, test.body); err != nil || s.out.String() != "1\n" {
				t.Errorf("%s\ngot %v, %q\n%s", test.body, err, &s.out, &s.err)
			}
		})
	}
}

// The body kills itself, as a time limit would: nothing that it holds in a buffer is written then.
func TestBodiesPrintAtOnce(t *testing.T) {
	for _, test := range []struct {
		kind, program, body string
		bytes               int
	}{
		{"python", "python3", "import os\nprint('a', end='')\nos.kill(os.getpid(), 9)", 1},
		{"ruby", "ruby", "print 'a'\nProcess.kill(9, $$)", 1},
		{"node", "node", "process.stdout.write('a'.repeat(5e6))\nprocess.kill(process.pid, 9)", 5e6},
		{"R", "R", "cat('a')\ntools::pskill(Sys.getpid(), 9)", 1},
	} {
		t.Run(test.kind, func(t *testing.T) {
			t.Parallel()
			testenv.Program(t, test.program)
			s := newShellStep(t, true)
			if err := s.runAs(t, test.kind, test.body); err == nil || s.out.Len() != test.bytes {
				t.Errorf("got %v and %d bytes\n%s", err, s.out.Len(), &s.err)
			}
		})
	}
}
