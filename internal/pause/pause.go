// Package pause waits in a way that a signal can end.
package pause

import (
	"context"
	"time"
)

// For returns after d, or sooner with the cause of ctx's end.
func For(ctx context.Context, d time.Duration) error {
	if d > 0 {
		select {
		case <-time.After(d):
		case <-ctx.Done():
		}
	}
	return context.Cause(ctx)
}
