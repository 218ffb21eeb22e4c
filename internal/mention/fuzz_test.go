package mention

import (
	"path"
	"slices"
	"strings"
	"testing"
)

func FuzzPaths(f *testing.F) {
	for _, e := range slices.Concat(shellWords(), shellPrograms(), shellWrites(), pythonScripts()) {
		f.Add(e.text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		files := sampleProject()
		for language := Shell; language <= SQL; language++ {
			for _, script := range []string{"", "pkg/__init__.py"} {
				found := Paths(sampleSource(language, script, text), files)
				all := slices.Clone(found.Written)
				for _, file := range found.Read {
					if all = append(all, file.Path); !files.files[file.Path] {
						t.Errorf("%q is no file", file.Path)
					}
				}
				for _, file := range slices.Concat(all, files.asked) {
					if !path.IsAbs(file) || path.Clean(file) != file {
						t.Fatalf("%q is not absolute and clean", file)
					}
				}
				if slices.Sort(all); len(slices.Compact(all)) != len(found.Read)+len(found.Written) {
					t.Errorf("a path comes twice: %s", describe(found))
				}
			}
		}
		for name := range Names(text) {
			if name == "" || !strings.Contains(text, name) {
				t.Errorf("Names gave %q", name)
			}
		}
	})
}

// noFiles costs nothing, so that a benchmark times Paths alone.
type noFiles struct{}

func (noFiles) IsFile(string) bool   { return false }
func (noFiles) Glob(string) []string { return nil }

func BenchmarkBody(b *testing.B) {
	values := variables(map[string]string{"PATH": "/home/me/.local/bin:/home/me/go/bin:/opt/conda/bin:/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"})
	for _, body := range []string{"cat $INPUTS > $OUTPUT", "python3 run.py $INPUT > $OUTPUT"} {
		b.Run(strings.Fields(body)[0], func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				Paths(Source{Language: Shell, Text: body, Dir: "/home/me/project", Var: values}, noFiles{})
			}
		})
	}
}

// BenchmarkMegabyte repeats ordinary lines, and pieces that would make a careless reader quadratic or worse.
func BenchmarkMegabyte(b *testing.B) {
	for _, piece := range []string{
		"python3 run.py --n 3 data/a.csv | sort > out.txt # note\n", "import a.b\nx = f(y, 'z') + 1\n",
		"$(", "((", "${", "(a) ", "a=$a$a.;", "{a,b}", "{", "[", "cd a;", "a''", "a+", "a.", "a/", "eval ", "nice ", "$[", "<<a ", "from ", "f'{a}'+",
	} {
		text := strings.Repeat(piece, 1<<20/len(piece))
		b.Run(piece[:min(8, len(piece))], func(b *testing.B) {
			for b.Loop() {
				for _, language := range []Language{Shell, Python, SQL} {
					Paths(sampleSource(language, "", text), noFiles{})
				}
			}
		})
	}
}
