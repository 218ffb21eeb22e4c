package steps

import (
	"context"

	"example.com/flow/internal/pipeline"
	"example.com/flow/internal/workspace"
)

type loadKind struct{ w *workspace.Workspace }

func (k loadKind) Spec() Spec { return dataKind{k.w, pipeline.Load}.Spec() }

func (k loadKind) Run(ctx context.Context, job *Job) error {
	return dataKind{k.w, pipeline.Load}.Run(ctx, job)
}
