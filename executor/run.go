package executor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"example.com/flow/internal/journal"
)

// ErrDeclined is the result when a confirm function says no.
var ErrDeclined = errors.New("declined")

// ErrFailed is in the result of a run in which steps failed. Their events have told why.
var ErrFailed = errors.New("failed")

// Run runs the stale steps among those that the targets select. It waits for any other run
// of the workflow. confirm, unless nil, sees the plan first. When ctx is done the steps are
// stopped, their old outputs are put back, and the context's cause is returned.
func (p *Project) Run(ctx context.Context, confirm func(*Plan) bool, targets ...string) error {
	defer p.unlock()
	plan, err := p.planToWrite(ctx, targets, func(plan *Plan) bool { return plan.Err() == nil && (plan.countStale() > 0 || plan.wantsRecords()) })
	if _, unwritable := errors.AsType[stateError](err); err != nil && (!unwritable || plan == nil || plan.countStale() > 0) {
		return err
	}
	for _, note := range plan.Notes() {
		p.emit(Event{Kind: Note, Text: note})
	}
	if err := plan.check(); err != nil {
		return err
	}
	if plan.countStale() == 0 {
		if err == nil && plan.wantsRecords() {
			err = p.recordFresh(ctx, plan)
		}
		if err == nil && p.prepared && len(targets) == 0 && p.config.Branch == "" {
			err = p.journal.Found()
		}
		if err != nil {
			p.tell(Warning, nil, "%v", err)
		}
		p.emit(Event{Kind: Ended})
		return nil
	}
	if confirm != nil {
		if _ = p.lock.Sign(); !confirm(plan) {
			return cmp.Or(context.Cause(ctx), ErrDeclined)
		}
	}
	if err := p.recordFresh(ctx, plan); err != nil {
		return err
	}
	return p.runPlan(ctx, plan, targets)
}

func (p *Project) runPlan(ctx context.Context, plan *Plan, targets []string) error {
	s := newScheduler(plan, targets)
	p.emit(Event{Kind: Began, Plan: plan, Count: plan.countStale()})
	err := s.run(ctx)
	run := journal.Run{Start: s.start, Seconds: time.Since(s.start).Seconds(), Branch: p.config.Branch, Outcome: "done", Steps: s.spans, Targets: []string{}}
	for _, target := range targets {
		run.Targets = append(run.Targets, p.hide(target))
	}
	switch {
	case ctx.Err() != nil && s.unfinished():
		run.Outcome, err = "interrupted", context.Cause(ctx)
	case err == nil && len(s.failed) > 0:
		run.Outcome, err = "failed", fmt.Errorf("%s %w: %s", plural(len(s.failed), "step"), ErrFailed, shortList(s.failed))
	case err != nil:
		run.Outcome = "failed"
	case len(targets) == 0 && p.config.Branch == "":
		err = p.journal.Found()
	}
	if historyErr := p.folder.AddRun(run); historyErr != nil {
		p.tell(Warning, nil, "this run is not in the history: %v", historyErr)
	}
	p.emit(Event{Kind: Ended, Plan: s.plan, Count: s.succeeded, Duration: time.Since(s.start), Err: err})
	return err
}

func plural(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

func (plan *Plan) countStale() (n int) {
	for i := range plan.entries {
		if e := &plan.entries[i]; e.reason.stale() && !e.hidden {
			n++
		}
	}
	return n
}

func (plan *Plan) wantsRecords() bool {
	return plan.project.journal.Damage != "" || slices.ContainsFunc(plan.entries, func(e entry) bool { return e.rerecord })
}

// recordFresh makes ready to write, and records the fresh steps that have no record or an outdated one.
func (p *Project) recordFresh(ctx context.Context, plan *Plan) error {
	if err := p.prepare(ctx); err != nil {
		return err
	}
	g := plan.gatherer()
	for at := range plan.entries {
		if plan.entries[at].rerecord {
			g.judge(ctx, int32(at), false)
			if err := g.recordAsFresh(ctx, false); err != nil {
				return stateError{err}
			}
		}
	}
	return nil
}

// recordAsFresh records the gathered step without running it.
func (g *gatherer) recordAsFresh(ctx context.Context, accepted bool) error {
	record := journal.Record{Inputs: g.inputStamps(ctx), Accepted: accepted}
	if g.record != nil {
		record.Ended, record.Duration, record.Accepted = g.record.Ended, g.record.Duration, accepted || g.record.Accepted
	}
	for i, in := range g.inputs {
		// Should -timecheck be taken off, the record must not vouch for an input that the output never saw.
		if !g.timecheck && !accepted && (in.unasked || slices.ContainsFunc(g.outputs, func(out fact) bool { return in.newest > out.oldest })) {
			record.Inputs[i] = journal.Stamp{Key: in.key}
		}
	}
	for _, glob := range g.globs() {
		parts, _, err := g.plan.project.parts(ctx, g.plan.graph, glob)
		if err != nil {
			return err
		}
		record.Parts = append(record.Parts, g.plan.project.partStamps(parts)...)
	}
	return g.store(&record)
}
