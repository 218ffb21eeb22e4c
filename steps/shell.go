package steps

import (
	"context"

	"example.com/flow/internal/workspace"
)

// shellKind is the default kind.
type shellKind struct{ w *workspace.Workspace }

func (shellKind) Spec() Spec { return Spec{Name: "shell", NeedsBody: true, Process: true} }

func (k shellKind) Run(ctx context.Context, job *Job) error {
	shell, err := findProgram(job, "bash")
	if err != nil {
		return err
	}
	return withScript(k.w, job.Body, func(script string) error {
		return launch(ctx, k.w, job, command(k.w, job, shell, script))
	})
}
