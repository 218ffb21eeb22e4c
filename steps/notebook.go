package steps

import (
	"context"
	"errors"

	"example.com/flow/internal/workspace"
)

type notebookKind struct{ w *workspace.Workspace }

func (notebookKind) Spec() Spec { return Spec{Name: "notebook"} }

func (notebookKind) Run(context.Context, *Job) error { return errors.New("[notebook] is not built yet") }
