package steps

import (
	"context"
	"slices"
	"strings"

	"example.com/flow/internal/shell"
	"example.com/flow/internal/workspace"
)

// evalKind runs the body's first line in the shell, with the other lines in $CODE.
type evalKind struct{ w *workspace.Workspace }

func (k evalKind) Spec() Spec { return bodySpec(k.w, "eval") }

func (k evalKind) Run(ctx context.Context, job *Job) error {
	first, code, _ := strings.Cut(job.Body, "\n")
	for _, list := range nameLists(job) {
		if _, exported := job.Lookup(list.variable); !exported && len(list.artifacts) > 0 && shell.Mentions(code, list.variable) {
			return list.tooLong()
		}
	}
	line := *job
	line.Body = first
	line.Env = append(slices.Clip(job.Env), "CODE="+code)
	return shellKind(k).Run(ctx, &line)
}
