package steps

import (
	"context"

	"example.com/flow/internal/workspace"
)

// interpreterKind hands the body, as a file, to a language's own program.
type interpreterKind struct {
	w        *workspace.Workspace
	name     string
	programs []string
	flags    []string
}

func (k interpreterKind) Spec() Spec { return bodySpec(k.name) }

func (k interpreterKind) Run(ctx context.Context, job *Job) error {
	program, err := findProgram(job, k.programs...)
	if err != nil {
		return err
	}
	if lists := overlongLists(job); len(lists) > 0 {
		return lists[0].tooLong()
	}
	return launchScript(ctx, k.w, job, job.Body, append([]string{program}, k.flags...)...)
}
