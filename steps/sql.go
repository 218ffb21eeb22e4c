package steps

import (
	"context"

	"example.com/flow/internal/pipeline"
	"example.com/flow/internal/workspace"
)

type sqlKind struct{ w *workspace.Workspace }

func (k sqlKind) Spec() Spec { return dataSpec(k.w, pipeline.SQL, append(queryOptions(), "mode")) }

func (k sqlKind) Run(ctx context.Context, job *Job) error {
	return pipeline.Run(ctx, k.w, dataJob(pipeline.SQL, job))
}
