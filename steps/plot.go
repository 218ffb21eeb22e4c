package steps

import (
	"context"
	"errors"

	"example.com/flow/internal/workspace"
)

type plotKind struct{ w *workspace.Workspace }

func (plotKind) Spec() Spec { return Spec{Name: "plot"} }

func (plotKind) Run(context.Context, *Job) error { return errors.New("[plot] is not built yet") }
