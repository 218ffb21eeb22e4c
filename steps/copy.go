package steps

import (
	"context"
	"errors"

	"example.com/flow/internal/workspace"
)

type copyKind struct{ w *workspace.Workspace }

func (copyKind) Spec() Spec { return Spec{Name: "copy"} }

func (copyKind) Run(context.Context, *Job) error { return errors.New("[copy] is not built yet") }
