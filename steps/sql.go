package steps

import (
	"context"

	"example.com/flow/internal/pipeline"
	"example.com/flow/internal/workspace"
)

type sqlKind struct{ w *workspace.Workspace }

func (k sqlKind) Spec() Spec { return dataKind{k.w, pipeline.SQL}.Spec() }

func (k sqlKind) Run(ctx context.Context, job *Job) error {
	return dataKind{k.w, pipeline.SQL}.Run(ctx, job)
}
