package steps

import (
	"context"
	"errors"

	"example.com/flow/internal/workspace"
)

type sqlKind struct{ w *workspace.Workspace }

func (sqlKind) Spec() Spec { return Spec{Name: "sql"} }

func (sqlKind) Run(context.Context, *Job) error { return errors.New("[sql] is not built yet") }
