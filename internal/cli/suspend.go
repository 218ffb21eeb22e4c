package cli

import (
	"os"
	"os/signal"
	"sync"
	"sync/atomic"
	"syscall"

	"golang.org/x/sys/unix"

	"example.com/flow/internal/proc"
	"example.com/flow/internal/ui"
)

// suspender answers Ctrl-Z, which reaches flow but not the steps in their own process groups.
type suspender struct {
	// Go cannot give SIGTSTP its default action back, so once it is caught it is caught for good.
	once sync.Once
	live atomic.Pointer[ui.Live]
}

// suspendWith makes Ctrl-Z take live off the screen and stop the steps along with flow.
func (a *app) suspendWith(live *ui.Live) {
	a.suspender.live.Store(live)
	a.suspender.once.Do(func() {
		// In the session's first group no shell is there to continue flow, and the system ignores Ctrl-Z.
		if session, err := unix.Getsid(0); err != nil || session == unix.Getpgrp() {
			return
		}
		stops := make(chan os.Signal, 1)
		signal.Notify(stops, syscall.SIGTSTP)
		go func() {
			for range stops {
				a.suspender.live.Load().Without(a.suspend)
			}
		}()
	})
}

// suspend returns when flow is continued.
func (a *app) suspend() {
	if project := a.project.Load(); project != nil {
		if local, ok := project.Workspace().Launchers["local"].(*proc.Local); ok {
			defer local.Pause()()
		}
	}
	continued := make(chan os.Signal, 1)
	signal.Notify(continued, syscall.SIGCONT)
	defer signal.Stop(continued)
	_ = syscall.Kill(os.Getpid(), syscall.SIGSTOP)
	<-continued
}
