package steps

import (
	"context"
	"errors"

	"example.com/flow/internal/workspace"
)

type diffKind struct{ w *workspace.Workspace }

func (diffKind) Spec() Spec { return Spec{Name: "diff"} }

func (diffKind) Run(context.Context, *Job) error { return errors.New("[diff] is not built yet") }
