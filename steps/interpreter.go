package steps

import (
	"context"
	"slices"

	"example.com/flow/internal/workspace"
)

// interpreterKind hands the body, as a file, to a language's own program.
type interpreterKind struct {
	w        *workspace.Workspace
	name     string
	programs []string
	flags    []string
}

func (k interpreterKind) Spec() Spec { return Spec{Name: k.name, NeedsBody: true, Process: true} }

func (k interpreterKind) Run(ctx context.Context, job *Job) error {
	program, err := findProgram(job, k.programs...)
	if err != nil {
		return err
	}
	return withScript(k.w, job.Body, func(script string) error {
		args := slices.Concat([]string{program}, k.flags, []string{script})
		return launch(ctx, k.w, job, command(k.w, job, args...))
	})
}
