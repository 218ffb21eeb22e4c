package cli

import (
	"context"
	"errors"
)

func (a *app) graph(context.Context) error { return errors.New("--graph is not built yet") }
