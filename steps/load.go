package steps

import (
	"context"
	"errors"

	"example.com/flow/internal/workspace"
)

type loadKind struct{ w *workspace.Workspace }

func (loadKind) Spec() Spec { return Spec{Name: "load"} }

func (loadKind) Run(context.Context, *Job) error { return errors.New("[load] is not built yet") }
