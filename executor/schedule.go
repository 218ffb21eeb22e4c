package executor

import (
	"container/heap"
	"context"
	"errors"
	"time"

	"example.com/flow/internal/journal"
)

// outcome is how a step's turn ended, as the history spells it.
type outcome string

const (
	running     outcome = "running"
	done        outcome = "done"
	skipped     outcome = "skipped"
	failed      outcome = "failed"
	interrupted outcome = "interrupted"
	blocked     outcome = "blocked"
)

// turn is a step that has been started. It outlives the plan that it came from.
type turn struct {
	step  *Step
	key   string
	slots int
	pool  string
	// at is its position in the current plan, or -1.
	at int32

	// outcome belongs to the scheduler, and the fields after it to the worker until it sends the turn back.
	outcome  outcome
	result   outcome
	reason   reason
	start    time.Time
	duration time.Duration
}

var errFailFast = errors.New("stopped, as another step failed")

// scheduler starts each step once those that it needs have ended and a slot is free.
type scheduler struct {
	*order
	targets []string
	start   time.Time

	turns     map[string]*turn
	active    int
	freeSlots int
	// parked holds the ready steps of each pool that is in use.
	parked map[string][]int32
	ended  chan *turn

	// held counts the steps that have ended and whose followers wait for a new plan.
	held       int
	replanned  time.Time
	replanCost time.Duration

	spans     []journal.Span
	succeeded int
	failed    []string
	stopped   bool
}

func newScheduler(plan *Plan, targets []string) *scheduler {
	s := &scheduler{
		targets: targets, start: time.Now(), turns: map[string]*turn{},
		freeSlots: plan.project.config.Jobs, parked: map[string][]int32{}, ended: make(chan *turn),
	}
	s.order = newOrder(plan)
	return s
}

func (s *scheduler) unfinished() bool { return s.stopped || s.held > 0 || s.Len() > 0 }

// run returns an error only if a new plan cannot be made.
func (s *scheduler) run(ctx context.Context) (err error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	for {
		if ctx.Err() == nil && err == nil {
			// Planning again for each of thousands of splitting steps would take longer than running them.
			if s.held > 0 && (s.Len() == 0 || time.Since(s.replanned) > 4*s.replanCost) {
				err = s.replan(ctx)
			}
			for err == nil && s.Len() > 0 && s.startNext(ctx) {
			}
		}
		if s.active > 0 {
			s.finish(<-s.ended, cancel)
		} else if s.held == 0 || ctx.Err() != nil || err != nil {
			return err
		}
	}
}

// startNext deals with the first ready step, and is false if that has to wait for slots.
func (s *scheduler) startNext(ctx context.Context) bool {
	at, p := s.first(), s.plan.project
	step := &Step{s.plan, at}
	if !step.Stale() || s.plan.step(at).Placeholder {
		heap.Pop(s.order)
		s.release(at, s.isBlocked[at])
		return true
	}
	t := &turn{step: step, key: step.key(), at: at, slots: 1, pool: step.Source().Options.Text("pool"), outcome: running}
	if p.place(step.Source()) == "local" {
		t.slots = min(max(count(step.Source().Options, "cpus"), 1), p.config.Jobs)
	}
	if earlier := s.turns[t.key]; earlier != nil && earlier.step.plan != s.plan {
		// It began under an earlier plan.
		if heap.Pop(s.order); earlier.outcome != running {
			s.release(at, true)
		}
		earlier.at = at
		return true
	}
	parked, busy := s.parked[t.pool]
	switch {
	case s.isBlocked[at]:
		heap.Pop(s.order)
		t.result, t.start = blocked, time.Now()
		s.note(t)
		p.emit(Event{Kind: Blocked, Step: step})
		s.release(at, true)
	case busy:
		s.parked[t.pool] = append(parked, heap.Pop(s.order).(int32))
	case t.slots > s.freeSlots:
		return false
	default:
		heap.Pop(s.order)
		if t.pool != "" {
			s.parked[t.pool] = nil
		}
		s.turns[t.key], s.active, s.freeSlots = t, s.active+1, s.freeSlots-t.slots
		go func() {
			p.take(ctx, t)
			s.ended <- t
		}()
	}
	return true
}

func (s *scheduler) note(t *turn) {
	s.turns[t.key], t.outcome = t, t.result
	s.spans = append(s.spans, journal.Span{
		Name: t.step.Name(), Reason: t.reason.label(), Outcome: string(t.result),
		Offset: t.start.Sub(s.start).Seconds(), Seconds: t.duration.Seconds(),
	})
}

func (s *scheduler) finish(t *turn, cancel context.CancelCauseFunc) {
	s.active, s.freeSlots = s.active-1, s.freeSlots+t.slots
	s.note(t)
	if t.pool != "" {
		for _, at := range s.parked[t.pool] {
			heap.Push(s.order, at)
		}
		delete(s.parked, t.pool)
	}
	switch t.result {
	case done, skipped:
		s.succeeded++
	case interrupted:
		s.stopped = true
	case failed:
		if s.failed = append(s.failed, t.step.Name()); s.plan.project.config.FailFast {
			cancel(errFailFast)
		}
	}
	switch isGood := t.result == done || t.result == skipped; {
	case t.result == done && t.step.plan.step(t.step.at).Replans, t.at < 0 && isGood:
		s.held++
	case t.at >= 0:
		s.release(t.at, !isGood)
	}
}

// replan takes in the files that steps have made since the last plan.
func (s *scheduler) replan(ctx context.Context) error {
	began, p := time.Now(), s.plan.project
	for _, t := range s.turns {
		t.at = -1
	}
	plan, err := p.plan(ctx, s.targets, func(plan *Plan, at int32) (verdict, bool) {
		t := s.turns[(&Step{plan, at}).key()]
		switch {
		case t == nil:
			return verdict{}, false
		case t.outcome == done || t.outcome == skipped:
			return verdict{}, true
		}
		return verdict{reason: lastRunUnfinished}, true
	})
	if err != nil {
		return err
	}
	s.order, s.held = newOrder(plan), 0
	for pool := range s.parked {
		s.parked[pool] = nil
	}
	s.replanned, s.replanCost = time.Now(), time.Since(began)
	p.emit(Event{Kind: Replanned, Plan: plan, Count: s.succeeded + plan.countStale()})
	return p.recordFresh(ctx, plan)
}
