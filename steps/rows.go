package steps

import (
	"context"
	"errors"

	"example.com/flow/internal/table"
	"example.com/flow/internal/workspace"
)

// jobRows gives what [sql] would write: the rows of the job's body or .sql input
// run over its inputs, or with neither the inputs' own rows. It reads the option
// "in" and those of readOptions. Read the rows through table.Consume, and close them.
func jobRows(ctx context.Context, w *workspace.Workspace, job *Job) (table.Rows, error) {
	return nil, errors.New("not built yet")
}

// queryOptions are the options that jobRows reads, for a kind's Spec.Options.
func queryOptions() []string { return []string{"in"} }

// checkQuery vets what jobRows reads, for a kind's Spec.Check.
func checkQuery(w *workspace.Workspace, job *Job) error { return nil }

// queryVariables names the :V of the job's .sql inputs. It is a Spec.Variables.
func queryVariables(job *Job) []string { return nil }
