// Package watch waits for source files to change. It knows nothing of steps, and is alone in importing fsnotify.
package watch

import (
	"context"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"time"

	"example.com/flow/internal/pause"
)

// A step that writes to a source would start run after run. It shows as changes
// during this many runs in a row, to one file or to any.
const (
	maxEchoesOfFile = 3
	maxEchoes       = 10
)

// Watcher remembers the sources as they were before a run, so that no change during it is lost. It is for one goroutine.
type Watcher struct {
	notifier *notifier
	say      func(message string)
	// quiet is how long the sources must rest before a change is reported, and restless the most that is waited for it.
	quiet, restless time.Duration
	// poll is the least time between looks that no event asked for. Network and container mounts send none.
	poll time.Duration

	sources  Sources
	seen     snapshot
	scanTime time.Duration
	changed  map[string]bool

	echoes       int
	echoesOfFile map[string]int
}

// New returns a watcher of nothing. Say gets what the user should know.
func New(say func(message string)) *Watcher {
	return &Watcher{
		notifier: newNotifier(say), say: say, changed: map[string]bool{},
		quiet: 100 * time.Millisecond, restless: 10 * time.Second, poll: 2 * time.Second,
	}
}

// Close gives the kernel its watches back.
func (w *Watcher) Close() { w.notifier.close() }

// Track replaces the sources. A change to the earlier ones is kept for Wait, unless the new ones ignore that file.
func (w *Watcher) Track(sources Sources) {
	// The new are looked at first, so that no change falls between the two looks.
	seen := scan(sources)
	if earlier := w.sources.Ignore; sources.Ignore != nil {
		// A file that was ignored until now, such as an output whose step is gone, is not new.
		w.sources.Ignore = func(path string, info fs.FileInfo) bool {
			return sources.Ignore(path, info) || earlier != nil && earlier(path, info)
		}
		maps.DeleteFunc(w.seen.files, func(path string, _ version) bool { return sources.Ignore(path, nil) })
		maps.DeleteFunc(w.changed, func(path string, _ bool) bool { return sources.Ignore(path, nil) })
	}
	w.look()
	w.sources, w.seen = sources, seen
}

// look reports whether anything has changed since the last look.
func (w *Watcher) look() bool {
	start := time.Now()
	now := scan(w.sources)
	changes := now.changesSince(w.seen)
	for _, path := range changes {
		w.changed[path] = true
	}
	w.seen, w.scanTime = now, time.Since(start)
	return len(changes) > 0
}

// watchAndLook looks until it has looked with every folder already watched.
func (w *Watcher) watchAndLook() {
	for settled := false; !settled && len(w.changed) == 0; {
		folders := w.seen.folders
		w.notifier.follow(folders)
		w.look()
		settled = maps.Equal(folders, w.seen.folders)
	}
}

// Wait is called after a run. It returns the sources that have changed since the run began, sorted, once there are any and they have come to rest.
func (w *Watcher) Wait(ctx context.Context) ([]string, error) {
	w.look()
	w.dropEchoes()
	for w.watchAndLook(); len(w.changed) == 0; w.watchAndLook() {
		select {
		case <-ctx.Done():
		case <-w.notifier.nudges:
		case <-time.After(max(w.poll, 50*w.scanTime)):
		}
		// A busy file beside the sources must not keep flow busy too.
		if err := pause.For(ctx, max(w.quiet/4, 4*w.scanTime)); err != nil {
			return nil, err
		}
	}
	for start, moving := time.Now(), true; moving && time.Since(start) < w.restless; moving = w.look() {
		if err := pause.For(ctx, w.quiet); err != nil {
			return nil, err
		}
	}
	changed := slices.Sorted(maps.Keys(w.changed))
	clear(w.changed)
	return changed, nil
}

// dropEchoes forgets the changes made during the run, if the runs seem to be causing them.
func (w *Watcher) dropEchoes() {
	if w.echoes++; len(w.changed) == 0 {
		w.echoes = 0
	}
	counts := map[string]int{}
	var suspects []string
	for path := range w.changed {
		if counts[path] = w.echoesOfFile[path] + 1; counts[path] >= maxEchoesOfFile || w.echoes >= maxEchoes {
			suspects = append(suspects, path)
			delete(w.changed, path)
		}
	}
	w.echoesOfFile = counts
	if len(suspects) > 0 {
		w.say(fmt.Sprintf("%s changed during the run once again, so it starts no other: if a step writes it, list it among that step's outputs; if you did, save it again",
			slices.Min(suspects)))
	}
}
