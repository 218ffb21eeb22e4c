package cli

import (
	"context"
	"errors"
)

func (a *app) show(context.Context) error { return errors.New("--show is not built yet") }
