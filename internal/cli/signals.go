package cli

import (
	"context"
	"os"
	"os/signal"
	"syscall"
	"time"

	"example.com/flow/internal/proc"
)

// lastWait is how long flow may take to put old outputs back after a second signal. The next run does what is left.
const lastWait = 3 * time.Second

// handleSignals returns a context that the first signal cancels. The second kills the steps.
func (a *app) handleSignals() context.Context {
	ctx, cancel := context.WithCancelCause(context.Background())
	signals := make(chan os.Signal, 2)
	for _, s := range []os.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP} {
		// Under nohup a hang-up is to be ignored.
		if s != syscall.SIGHUP || !signal.Ignored(s) {
			signal.Notify(signals, s)
		}
	}
	// A reader that has gone, as in flow | head, must not end the run half-way.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	go func() {
		first := (<-signals).(syscall.Signal)
		cancel(proc.Interrupt{Signal: first})
		<-signals
		if project := a.project.Load(); project != nil {
			project.Kill()
		}
		time.Sleep(lastWait)
		os.Exit(128 + int(first))
	}()
	return ctx
}
