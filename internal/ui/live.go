package ui

import (
	"os"
	"sync"
	"time"

	"example.com/flow/executor"
)

const framePeriod = 80 * time.Millisecond

// live keeps a line for each running step, and a bar, below what a RunPrinter prints.
type live struct {
	printer *RunPrinter
	screen  *screen

	mutex    sync.Mutex
	progress *progress
	// stop is set from the start of a run to its end.
	stop func()
}

// Live gives what to call in place of Event: on a terminal that welcomes it, that also shows the run's progress.
func (p *RunPrinter) Live() func(executor.Event) {
	terminal, ok := p.Out.(*os.File)
	if !ok || !p.Fancy || p.Quiet {
		return p.Event
	}
	l := &live{printer: p}
	l.screen = &screen{terminal: terminal, footer: l.footer}
	return l.event
}

func (l *live) event(e executor.Event) {
	switch {
	case e.Kind == executor.Began:
		l.start()
	case e.Kind == executor.Ended && l.stop != nil:
		l.stop()
		l.stop = nil
	}
	l.printer.Event(e)
	if l.stop == nil {
		return
	}
	l.mutex.Lock()
	l.progress.take(e, time.Now())
	l.mutex.Unlock()
	// A lone step may write to the terminal itself, and its heading must come first.
	if e.Kind == executor.Started && l.printer.Jobs == 1 {
		l.screen.flush()
	}
}

func (l *live) start() {
	console := l.printer.Console
	l.progress = newProgress(l.printer.Jobs, time.Now())
	out, err := console.Out, console.Err
	if console.Out = l.screen; l.screen.isAlso(err) {
		console.Err = l.screen
	}
	done := make(chan struct{})
	var drawing sync.WaitGroup
	drawing.Go(func() {
		ticker := time.NewTicker(framePeriod)
		defer ticker.Stop()
		for {
			select {
			case <-ticker.C:
				l.screen.refresh()
			case <-done:
				return
			}
		}
	})
	l.stop = func() {
		close(done)
		drawing.Wait()
		l.screen.close()
		console.Out, console.Err = out, err
	}
}

func (l *live) footer(width, height int) []string {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return l.progress.lines(l.printer.Console, width, height, time.Now())
}
