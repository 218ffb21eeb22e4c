package steps

import (
	"context"
	"strings"

	"example.com/flow/internal/database"
	"example.com/flow/internal/pipeline"
	"example.com/flow/internal/table"
	"example.com/flow/internal/workspace"
	"example.com/flow/parser"
)

// dataJob is a job in the pipeline's terms.
func dataJob(kind pipeline.Kind, job *Job) pipeline.Job {
	data := pipeline.Job{
		Kind: kind, Inputs: dataRefs(job.Inputs), Outputs: dataRefs(job.Outputs),
		Body:   database.Script{Text: job.Body, File: job.BodyPos.File(), Line: job.BodyPos.Line()},
		Lookup: job.Lookup, Stdout: job.Stdout, Say: job.Say, Warn: job.Warn,
	}
	for _, o := range job.Options {
		data.Options = append(data.Options, pipeline.Option{Key: o.Key, Value: o.Value, File: o.Pos.File(), Line: o.Pos.Line(), Default: o.Default})
	}
	if job.Report != nil {
		data.Report = func(rows, bytes, total int64) { job.Report(Progress{Rows: rows, Bytes: bytes, TotalBytes: total}) }
	}
	return data
}

func dataRefs(artifacts []Artifact) []pipeline.Ref {
	refs := make([]pipeline.Ref, len(artifacts))
	for i, artifact := range artifacts {
		refs[i] = pipeline.Ref(artifact)
	}
	return refs
}

// dataSpec describes a kind that the pipeline runs.
func dataSpec(w *workspace.Workspace, kind pipeline.Kind, options []string) Spec {
	return Spec{
		Name: string(kind), Options: append(options, pipeline.TargetOptions()...), Atomic: true,
		Check:     func(job *Job) error { return atStep(job, pipeline.Check(w, dataJob(kind, job))) },
		Variables: func(job *Job) []string { return pipeline.Variables(dataJob(kind, job)) },
	}
}

// atStep puts a fault at the step's line, unless it names a line of the body.
func atStep(job *Job, err error) error {
	if err == nil {
		return nil
	}
	if job.Body != "" && strings.HasPrefix(err.Error(), job.BodyPos.File()+":") {
		return &parser.Error{Cause: err.Error()}
	}
	cause, fix, _ := strings.Cut(err.Error(), "\n  fix: ")
	return &parser.Error{Pos: job.Pos, Cause: cause, Fix: fix}
}

// jobRows gives what [sql] would write: the rows of the job's body or .sql input
// run over its inputs, or with neither the inputs' own rows. It reads the options
// of queryOptions. Read the rows through table.Consume, and close them.
func jobRows(ctx context.Context, w *workspace.Workspace, job *Job) (table.Rows, error) {
	return pipeline.Rows(ctx, w, dataJob(pipeline.SQL, job))
}

// queryOptions are the options that jobRows reads, for a kind's Spec.Options.
func queryOptions() []string { return pipeline.SourceOptions() }

// checkQuery vets what jobRows reads, for a kind's Spec.Check.
func checkQuery(w *workspace.Workspace, job *Job) error {
	return atStep(job, pipeline.CheckRows(w, dataJob(pipeline.SQL, job)))
}

// queryVariables names the :V of the job's .sql inputs. It is a Spec.Variables.
func queryVariables(job *Job) []string { return pipeline.Variables(dataJob(pipeline.SQL, job)) }
