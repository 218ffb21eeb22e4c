package watch

import (
	"errors"
	"fmt"
	"io/fs"
	"syscall"

	"github.com/fsnotify/fsnotify"
)

// notifier turns the kernel's events into a nudge to look again. What changed is always settled by
// looking, so an event that is lost, doubled or about something else does no harm.
type notifier struct {
	nudges chan struct{}
	// events is nil once the kernel has refused.
	events *fsnotify.Watcher
	add    func(folder string) error
	say    func(message string)
}

func newNotifier(say func(message string)) *notifier {
	n := &notifier{nudges: make(chan struct{}, 1), say: say}
	events, err := fsnotify.NewWatcher()
	if err != nil {
		n.giveUp(err)
		return n
	}
	n.events, n.add = events, events.Add
	go func() {
		for open := true; open; n.nudge() {
			select {
			case _, open = <-events.Events:
			case _, open = <-events.Errors:
			}
		}
	}()
	return n
}

func (n *notifier) nudge() {
	select {
	case n.nudges <- struct{}{}:
	default:
	}
}

// follow watches these folders and no others.
func (n *notifier) follow(folders map[string]bool) {
	if n.events == nil {
		return
	}
	watched := map[string]bool{}
	for _, folder := range n.events.WatchList() {
		if watched[folder] = true; !folders[folder] {
			_ = n.events.Remove(folder)
		}
	}
	for folder := range folders {
		if watched[folder] {
			continue
		}
		if err := n.add(folder); err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, fs.ErrPermission) {
			n.giveUp(err)
			return
		}
	}
}

// giveUp hands all watches back, since the steps and the user's editor draw on the same limit.
func (n *notifier) giveUp(err error) {
	n.close()
	cause := err.Error()
	switch {
	case errors.Is(err, syscall.ENOSPC):
		cause = "the limit on watches is reached; `sysctl fs.inotify.max_user_watches` raises it"
	case errors.Is(err, syscall.EMFILE):
		cause = "the limit on open files or watchers is reached; see `ulimit -n` and `sysctl fs.inotify.max_user_instances`"
	}
	n.say(fmt.Sprintf("the system cannot report changes (%s), so flow will look for them every few seconds", cause))
}

func (n *notifier) close() {
	if n.events != nil {
		_ = n.events.Close()
		n.events = nil
	}
}
