package steps

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"syscall"

	"example.com/flow/internal/dialect"
	"example.com/flow/internal/proc"
	"example.com/flow/internal/workspace"
)

// shellKind is the default kind.
type shellKind struct{ w *workspace.Workspace }

func (shellKind) Spec() Spec { return bodySpec("shell") }

func (k shellKind) Run(ctx context.Context, job *Job) error {
	strict := dialect.Of(k.w.Strict).StrictShell
	shell, err := findShell(job, strict)
	if err != nil {
		return err
	}
	if strict {
		quoted := *job
		quoted.Body = quotePastedPaths(job)
		job = &quoted
	}
	overlong := overlongLists(job)
	if c, done, ok := plainCommand(k.w, job, shell); ok {
		return errors.Join(launch(ctx, k.w, job, c), done())
	}

	script, args := job.Body, []string{shell}
	if strict {
		if script, err = strictScript(job); err != nil {
			return err
		}
		args = append(args, "-e", "-o", "pipefail")
	}
	for _, list := range overlong {
		if !takesPosixAssignments(shell) {
			return list.tooLong()
		}
		// On the first line, like all that flow adds, so that the shell's messages count the body's lines.
		script = list.variable + "=" + shellQuote(strings.Join(list.values(), " ")) + "; " + script
	}
	return explainStatus(launchScript(ctx, k.w, job, script, args...), overlong)
}

func findShell(job *Job, strict bool) (string, error) {
	if strict {
		return findProgram(job, "bash")
	}
	switch shell, _ := job.Lookup("SHELL"); {
	case strings.Contains(shell, "/"):
		return shell, nil
	case shell != "":
		return findProgram(job, shell)
	}
	if shell, err := findProgram(job, "bash"); err == nil {
		return shell, nil
	}
	return "/bin/sh", nil
}

func takesPosixAssignments(shell string) bool {
	switch filepath.Base(shell) {
	case "bash", "sh", "dash", "ash", "ksh", "zsh":
		return true
	}
	return false
}

// shellQuote makes text one word that stands for itself.
func shellQuote(text string) string {
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}

// explainStatus adds the likely cause to the statuses that say little.
func explainStatus(err error, overlong []nameList) error {
	const cannotExecute, brokenPipe = 126, 128 + int(syscall.SIGPIPE)
	exit, ok := errors.AsType[*proc.ExitError](err)
	switch {
	case ok && exit.Status == cannotExecute && len(overlong) > 0:
		return fmt.Errorf("%w; %w", err, overlong[0].tooLong())
	case ok && exit.Status == brokenPipe:
		return fmt.Errorf("%w: a program was cut short, because the reader of its output had gone", err)
	}
	return err
}
