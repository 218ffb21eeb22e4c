package cli

import (
	"context"
	"errors"
)

func (a *app) query(context.Context) error { return errors.New("--query is not built yet") }
