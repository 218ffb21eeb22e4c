package executor

import (
	"fmt"
	"strings"
	"time"

	"example.com/flow/internal/store"
	"example.com/flow/steps"
)

// EventKind says what happened. Later releases may add kinds.
type EventKind string

// The kinds of Event, with the fields that each sets.
const (
	// Began and Replanned set Plan, and Count to the steps that the run has in all.
	Began     EventKind = "began"
	Replanned EventKind = "replanned"
	// Started sets Text to the reason, and Detail to what it rests on.
	Started EventKind = "started"
	// Skipped is a step that was found fresh when its turn came.
	Skipped EventKind = "skipped"
	// Output sets Text and Stderr. With several jobs Text is whole lines.
	Output     EventKind = "output"
	Progressed EventKind = "progressed"
	// Done sets Duration.
	Done EventKind = "done"
	// Failed sets Duration, Err, Text to the end of the step's output, and Detail to what became of its files.
	Failed EventKind = "failed"
	// Blocked is a step that cannot run because one before it failed.
	Blocked EventKind = "blocked"
	// Note and Warning set Text.
	Note    EventKind = "note"
	Warning EventKind = "warning"
	// Ended sets Count to the steps that were done or skipped, Duration and Err. With nothing to do it comes without Began.
	Ended EventKind = "ended"
)

// Event is one thing that happened.
type Event struct {
	Kind EventKind
	// Step is nil if the event concerns no one step.
	Step         *Step
	Plan         *Plan
	Text, Detail string
	Stderr       bool
	Count        int
	Duration     time.Duration
	Progress     steps.Progress
	Err          error
}

func (p *Project) emit(event Event) {
	if p.config.Events != nil {
		p.emitting.Lock()
		defer p.emitting.Unlock()
		p.config.Events(event)
	}
}

func (p *Project) tell(kind EventKind, step *Step, format string, args ...any) {
	p.emit(Event{Kind: kind, Step: step, Text: p.hide(fmt.Sprintf(format, args...))})
}

// hidePath also drops a web address's query, where a key may go by any name.
func (p *Project) hidePath(path string) string {
	if strings.HasPrefix(path, "http") && store.IsWeb(path) {
		path = store.Shown(path)
	}
	return p.hide(path)
}

func (p *Project) hide(text string) string { return p.workspace.Secrets.Hide(text) }
