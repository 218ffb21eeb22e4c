package steps

import (
	"context"

	"example.com/flow/internal/pipeline"
	"example.com/flow/internal/workspace"
)

type diffKind struct{ w *workspace.Workspace }

func (k diffKind) Spec() Spec { return dataKind{k.w, pipeline.Diff}.Spec() }

func (k diffKind) Run(ctx context.Context, job *Job) error {
	return dataKind{k.w, pipeline.Diff}.Run(ctx, job)
}
