package main

import (
	"regexp"
	"testing"
)

func TestCompletionInRealShells(t *testing.T) {
	const gofile = `
X=$(touch ran; echo ran > ran)
report.txt, %nightly <-
  true
'my data.csv', '$(echo ran > ran).txt' <-
  true
db:orders <- report.txt [load]
clean/{name}.csv <- raw/{name}.csv
  true`
	for _, shell := range []struct {
		args  []string
		setUp string
	}{
		{[]string{"bash", "--norc", "--noprofile"}, `eval "$(flow --completion bash)"`},
		{[]string{"zsh", "-f"}, `autoload compinit; compinit -u -D; eval "$(flow --completion zsh)"`},
		{[]string{"fish", "--no-config", "--private"}, `set fish_autosuggestion_enabled 0; flow --completion fish | source`},
	} {
		t.Run(shell.args[0], func(t *testing.T) {
			term := openTerminal(t, gofile, shell.args...)
			term.write("raw/june.csv", "")
			term.write("other.d", "elsewhere <-\n  true")
			term.enter(shell.setUp + "; echo loaded")
			term.await("^loaded$")
			for typed, want := range map[string]string{
				"--fail-f":          "--fail-fast",
				"rep":               "report.txt",
				"-j  2 rep":         "-j  2 report.txt",
				"+rep":              "+report.txt",
				"+^rep":             "+^report.txt",
				"my":                `my\ data.csv`,
				`my\ d`:             `my\ data.csv`,
				"%ni":               "%nightly",
				"db:or":             "db:orders",
				"clean/j":           "clean/june.csv",
				"-w oth":            "-w other.d",
				"-w other.d el":     "-w other.d elsewhere",
				"--show raw/j":      "--show raw/june.csv",
				"--why --json repo": "--why --json report.txt",
			} {
				term.press("-l", "--", "flow "+typed+"\t")
				// A shell may put a backslash before any sign.
				term.await(" flow " + regexp.MustCompile(`\\\^|\\\+|%|:`).ReplaceAllString(regexp.QuoteMeta(want), `\\?$0`) + `\z`)
				term.press("C-u")
			}
			term.wantFile("ran", "")
		})
	}
}
