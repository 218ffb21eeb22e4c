package cli

import (
	"context"
	"errors"

	"example.com/flow/internal/workspace"
	"example.com/flow/steps"
)

func (a *app) report(context.Context) error { return errors.New("--report is not built yet") }

// recordShapes is called at the end of each run, under the lock, with the outputs of the steps that succeeded.
func (a *app) recordShapes(context.Context, *workspace.Workspace, []steps.Artifact) {}
