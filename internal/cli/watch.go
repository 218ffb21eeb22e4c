package cli

import (
	"context"
	"errors"
)

func (a *app) watch(context.Context) error { return errors.New("--watch is not built yet") }
