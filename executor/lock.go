package executor

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"example.com/flow/internal/journal"
)

// refresh reads again what another run may have changed.
func (p *Project) refresh() (err error) {
	// Marks come first: a step's mark goes only after its record is written.
	if p.marks, err = p.folder.Marks(); err == nil && !p.prepared && !p.journal.Current() {
		var loaded *journal.Journal
		if loaded, err = journal.Load(p.folder); err == nil {
			p.journal = loaded
		}
	}
	return err
}

// planToWrite plans under the lock, unless the workflow has never run and hasWork finds nothing to write. Call unlock afterwards.
func (p *Project) planToWrite(ctx context.Context, targets []string, hasWork func(*Plan) bool) (*Plan, error) {
	if p.folder.Used() {
		if err := p.takeLock(ctx); err != nil {
			return nil, err
		}
		return p.plan(ctx, targets, nil)
	}
	plan, err := p.Plan(ctx, targets...)
	if err != nil || !hasWork(plan) {
		return plan, err
	}
	before := p.journal
	if err := p.takeLock(ctx); err != nil {
		return plan, err
	}
	if p.journal == before && len(p.marks.All) == 0 {
		return plan, nil
	}
	return p.plan(ctx, targets, nil)
}

// stateError says that .flow/ cannot be written.
type stateError struct{ err error }

func (e stateError) Error() string {
	return fmt.Sprintf("cannot keep state in .flow: %v\n  fix: make the workflow's folder writable, or free some space; no output was touched", e.err)
}

func (e stateError) Unwrap() error { return e.err }

// takeLock also clears up after a run that was killed.
func (p *Project) takeLock(ctx context.Context) (err error) {
	p.lock, err = p.folder.Lock(ctx, func(holder string) error {
		if slices.Contains(strings.Split(lookupEnv(p.config.Env, heldLocks), "\n"), p.folder.Path()) {
			return errors.New("a step of this workflow runs flow on it again, and would wait for itself\n  fix: list what it needs among the step's inputs")
		}
		p.tell(Note, nil, "waiting for %s to let go of this workflow", holder)
		return nil
	})
	if _, isFileError := errors.AsType[*os.PathError](err); isFileError {
		return stateError{err}
	} else if err != nil {
		return err
	}
	if err := p.refresh(); err != nil {
		return err
	}
	if slices.ContainsFunc(p.marks.All, func(m *journal.Mark) bool { return m.Trouble == journal.Unfinished }) {
		return p.prepare(ctx)
	}
	return nil
}

// prepare makes .flow/ ready for writing.
func (p *Project) prepare(ctx context.Context) error {
	if p.prepared {
		return nil
	}
	if damage := p.journal.Damage; damage != "" {
		p.workflow.Warnings = append(p.workflow.Warnings, damage)
	}
	p.local.Hold(p.lock.File)
	for _, launcher := range p.workspace.Launchers {
		if err := launcher.Settle(ctx, func(message string) { p.tell(Note, nil, "%s", message) }); err != nil {
			return err
		}
	}
	// Old outputs go back first, as that frees space on a full disk.
	if err := p.recover(ctx); err != nil {
		return err
	}
	err := p.journal.OpenForWriting()
	if err == nil {
		err = errors.Join(p.lock.Sign(), p.folder.Prepare(), os.MkdirAll(p.workspace.TempDir, 0o777))
	}
	if err != nil {
		return stateError{err}
	}
	p.prepared = true
	return nil
}

// recover puts back the old outputs of each step that a killed run left unfinished.
func (p *Project) recover(ctx context.Context) error {
	for _, mark := range p.marks.All {
		if mark.Trouble != journal.Unfinished {
			continue
		}
		story, err := p.putBack(ctx, mark, journal.Interrupted)
		if err != nil {
			return fmt.Errorf("the last run of %s did not finish, and its old output cannot be put back: %w", mark.Keys[0], err)
		}
		p.tell(Warning, nil, "%s", strings.TrimSuffix("the last run of "+mark.Keys[0]+" did not finish; "+strings.Join(story, "; "), "; "))
	}
	moved, err := p.folder.SweepKept()
	if len(moved) > 0 {
		p.tell(Note, nil, "an earlier run left old outputs behind; they are now in %s", shortList(moved))
	}
	if err != nil {
		return stateError{err}
	}
	p.marks, err = p.folder.Marks()
	return err
}

func (p *Project) unlock() {
	if p.lock != nil {
		p.local.Close()
		_ = errors.Join(p.journal.Close(), p.lock.Release())
		p.lock, p.prepared = nil, false
	}
}
