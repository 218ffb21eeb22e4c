package steps

import (
	"context"

	"example.com/flow/internal/format"
	"example.com/flow/internal/pipeline"
	"example.com/flow/internal/workspace"
)

type loadKind struct{ w *workspace.Workspace }

func (k loadKind) Spec() Spec { return dataSpec(k.w, pipeline.Load, append(format.ReadKeys(), "mode")) }

func (k loadKind) Run(ctx context.Context, job *Job) error {
	return pipeline.Run(ctx, k.w, dataJob(pipeline.Load, job))
}
