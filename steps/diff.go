package steps

import (
	"context"

	"example.com/flow/internal/format"
	"example.com/flow/internal/pipeline"
	"example.com/flow/internal/workspace"
)

type diffKind struct{ w *workspace.Workspace }

func (k diffKind) Spec() Spec { return dataSpec(k.w, pipeline.Diff, format.ReadKeys()) }

func (k diffKind) Run(ctx context.Context, job *Job) error {
	return pipeline.Run(ctx, k.w, dataJob(pipeline.Diff, job))
}
