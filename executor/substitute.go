package executor

import (
	"cmp"
	"context"
	"io"
	"os/exec"
	"strings"

	"example.com/flow/internal/dialect"
	"example.com/flow/internal/proc"
	"example.com/flow/internal/secret"
	"example.com/flow/parser"
)

// substitute runs one $(…) for the parser.
func (p *Project) substitute(ctx context.Context, command parser.Command, stdout io.Writer) error {
	shell := "/bin/sh"
	if bash, err := exec.LookPath("bash"); err == nil {
		shell = bash
	}
	if !dialect.Of(command.Strict).StrictShell {
		shell = cmp.Or(lookupEnv(command.Env, "SHELL"), shell)
	}
	shell, err := exec.LookPath(shell)
	if err != nil {
		return err
	}
	var complaints strings.Builder
	local := proc.NewLocal("")
	defer local.Close()
	err = local.Run(ctx, proc.Command{
		Args: []string{shell, "-c", command.Text}, Env: command.Env, Dir: command.Dir,
		Stdout: stdout, Stderr: &complaints, KeepBackground: true,
	})
	if complaints.Len() > 0 {
		p.emit(Event{Kind: Output, Stderr: true, Text: secret.New(command.Secrets).Hide(complaints.String())})
	}
	return err
}
