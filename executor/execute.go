package executor

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"example.com/flow/internal/journal"
	"example.com/flow/internal/proc"
	"example.com/flow/steps"
)

const (
	longestBackOff = time.Minute
	// worthSyncing is the run time from which a step's outputs are put on disk before the old ones go.
	worthSyncing = time.Second
)

// execution is one step while it runs.
type execution struct {
	*gatherer
	project *Project
	view    *Step
	output  *stepOutput
	// story tells what became of the files after a failure.
	story []string
}

// take gives a step its turn: it asks again whether the step is stale, and runs it.
func (p *Project) take(ctx context.Context, t *turn) {
	t.start = time.Now()
	e := &execution{gatherer: &gatherer{plan: t.step.plan}, project: p, view: t.step}
	v, err := e.judgeNow(ctx)
	t.reason = v.reason
	switch {
	case err == nil && v.reason.lacksInput():
		err = e.missingInputs()
	case err == nil && !v.reason.stale():
		if v.rerecord {
			err = e.recordAsFresh(ctx, false)
		}
		if t.result = skipped; err == nil {
			p.emit(Event{Kind: Skipped, Step: t.step})
			return
		}
	case err == nil:
		p.emit(Event{Kind: Started, Step: t.step, Text: v.reason.label(), Detail: e.cause(v)})
		e.output = newStepOutput(p, t.step, t.key)
		err = e.runWithRetries(ctx)
		e.output.close(err)
	}
	if t.duration = time.Since(t.start); err == nil {
		t.result = done
		_ = sleep(ctx, p.config.StepDelay)
		p.emit(Event{Kind: Done, Step: t.step, Duration: t.duration})
		return
	}
	if t.result = failed; ctx.Err() != nil {
		t.result, err = interrupted, context.Cause(ctx)
	}
	p.emit(Event{Kind: Failed, Step: t.step, Duration: t.duration, Err: err, Text: e.output.lastLines(), Detail: p.hide(strings.Join(e.story, "\n"))})
}

func (e *execution) judgeNow(ctx context.Context) (verdict, error) {
	var err error
	if e.seen, err = e.project.observe(ctx, e.plan.graph, e.plan.selected[e.view.at:e.view.at+1], nil); err != nil {
		return verdict{}, err
	}
	return e.judge(ctx, e.view.at, false), nil
}

func sleep(ctx context.Context, d time.Duration) error {
	if d > 0 {
		select {
		case <-time.After(d):
		case <-ctx.Done():
		}
	}
	return context.Cause(ctx)
}

func (e *execution) runWithRetries(ctx context.Context) error {
	if err := e.checkOutputs(); err != nil {
		return err
	}
	job, listFile, err := e.checkedJob()
	if err != nil || e.isGroup() {
		return err
	}
	if listFile != "" {
		defer func() { _ = os.Remove(listFile) }()
		if err := writeList(listFile, job.Inputs); err != nil {
			return err
		}
	}
	e.output.attach(job)
	// The inputs are stamped before the step reads them, so that an edit during the run shows.
	inputs := e.inputStamps(ctx)
	retries := count(job.Options, "retries")
	for try := 0; ; try++ {
		if err = e.attempt(ctx, job, inputs); err == nil || try == retries || ctx.Err() != nil || errors.Is(err, errNotPutBack) {
			return err
		}
		wait := min(time.Second<<min(try, 10), longestBackOff)
		job.Warn(fmt.Sprintf("%v; trying again in %s (retry %d of %d)", err, wait, try+1, retries))
		if err := sleep(ctx, wait); err != nil {
			return err
		}
	}
}

var errNotPutBack = errors.New("the old output is still in .flow, and the next run will put it back")

// attempt runs the job once. Whatever happens, it leaves either the new outputs with a record or the old ones with a mark.
func (e *execution) attempt(ctx context.Context, job *steps.Job, inputs []journal.Stamp) error {
	p, start := e.project, time.Now()
	k := p.kinds[e.step().Source.Kind()]
	if len(e.outputs) == 0 {
		return e.runKind(ctx, k, job)
	}
	guard, err := e.guard(ctx, k, job)
	if err != nil {
		return err
	}
	if err = guard.mark.Begin(); err != nil {
		err = fmt.Errorf("the step was not started, as its old output cannot be kept: %w\n  fix: free some space and make the folders writable, or use [backup:move]", err)
	} else if err = makeFolders(job.Outputs); err == nil {
		if err = e.runKind(ctx, k, job); err == nil {
			// A step that has ended well is recorded even if Ctrl-C comes now.
			err = e.commit(context.WithoutCancel(ctx), guard, job, &journal.Record{Inputs: inputs, Ended: time.Now(), Duration: time.Since(start)})
		}
	}
	if err == nil {
		return e.dropMarks(guard.mark)
	}
	trouble := journal.Failed
	if ctx.Err() != nil {
		trouble = journal.Interrupted
	}
	var restoreErr error
	if e.story, restoreErr = p.putBack(context.WithoutCancel(ctx), guard.mark, trouble); restoreErr != nil {
		return errors.Join(err, restoreErr, errNotPutBack)
	}
	return err
}

func makeFolders(outputs []steps.Artifact) error {
	for _, output := range outputs {
		folder := filepath.Dir(output.Path)
		if output.Glob != "" {
			folder = output.Path
		}
		if filepath.IsAbs(folder) {
			if err := os.MkdirAll(folder, 0o777); err != nil {
				return err
			}
		}
	}
	return nil
}

func (e *execution) runKind(ctx context.Context, k *kind, job *steps.Job) (err error) {
	defer e.output.flush()
	if !k.spec.Process {
		if limit, _ := time.ParseDuration(job.Options.Text("timeout")); limit > 0 {
			var cancel context.CancelFunc
			ctx, cancel = context.WithTimeoutCause(ctx, limit, &proc.TimeoutError{After: limit})
			defer cancel()
		}
		if err = k.Run(ctx, job); err != nil && ctx.Err() != nil {
			return context.Cause(ctx)
		}
		return err
	}
	pool := e.project.workspace.Databases
	release := func() {}
	if reads, writes := databasesOf(job.Inputs), databasesOf(job.Outputs); len(reads)+len(writes) > 0 {
		if release, err = pool.Reserve(ctx, reads, writes); err != nil {
			return err
		}
	}
	err = k.Run(ctx, job)
	release()
	// A table that a failed step left is flow's too, or the next try would be refused it.
	for _, output := range job.Outputs {
		if output.IsTable() {
			err = errors.Join(err, pool.Stamp(context.WithoutCancel(ctx), output.Database, output.Stored, ""))
		}
	}
	return err
}

func databasesOf(artifacts []steps.Artifact) (names []string) {
	for _, a := range artifacts {
		if a.IsTable() && !slices.Contains(names, a.Database) {
			names = append(names, a.Database)
		}
	}
	return names
}

// commit looks at what the step made, and records it.
func (e *execution) commit(ctx context.Context, guard *guard, job *steps.Job, record *journal.Record) error {
	p, step := e.project, e.step()
	parts, err := e.collectParts(ctx, guard, job)
	if err != nil {
		return err
	}
	made := map[subject]state{}
	subjects := make([]subject, len(e.outputs))
	for i, edge := range step.Outputs {
		if subjects[i] = p.subjectOf(&e.plan.graph.Nodes[edge.Node], e.outputs[i].branched, ""); !subjects[i].glob {
			made[subjects[i]] = state{}
		}
	}
	if err := p.ask(ctx, e.plan.graph, made); err != nil {
		return err
	}
	for i := range e.outputs {
		out := &e.outputs[i]
		if out.state = made[subjects[i]]; subjects[i].glob {
			record.Parts = append(record.Parts, p.partStamps(parts[out.path])...)
			if out.state, err = p.statAll(ctx, parts[out.path]); err != nil {
				return err
			}
		} else if err := e.requireOutput(job, i); err != nil {
			return err
		}
		if record.Duration >= worthSyncing && !out.external && !subjects[i].glob {
			p.syncFile(p.absolute(out.path))
		}
	}
	if err := e.restampInputs(ctx, record.Inputs); err != nil {
		return err
	}
	if err := e.store(record); err != nil {
		return fmt.Errorf("the step's success cannot be recorded: %w\n  fix: free some space, and run flow again", err)
	}
	retired, err := guard.mark.Settle(func(path string) bool { return guard.oldParts[path] })
	if len(retired) > 0 {
		job.Say(fmt.Sprintf("%s that this run did not write again moved to %s", plural(len(retired), "old part"), shortList(retired)))
	}
	return err
}

func (e *execution) requireOutput(job *steps.Job, i int) error {
	p, out := e.project, &e.outputs[i]
	if out.exists {
		return nil
	}
	name := p.shown(out.path, out.external)
	if info, err := os.Stat(job.Outputs[i].Path); err == nil && info.IsDir() {
		job.Warn(name + " is an empty folder, so this step will run again")
	} else if p.rules.RequiresOutputs {
		return fmt.Errorf("the step ended well, but did not make %s\n  fix: write to $OUTPUT, or take the name out of the step's outputs", name)
	} else {
		job.Warn("the step ended well, but did not make " + name)
	}
	return nil
}

// restampInputs allows for the step's own writing inside an input folder.
func (e *execution) restampInputs(ctx context.Context, stamps []journal.Stamp) (err error) {
	for i := range e.inputs {
		in := &e.inputs[i]
		if in.external || !slices.ContainsFunc(e.outputs, func(out fact) bool { return !out.external && isInside(out.path, in.path) }) {
			continue
		}
		if in.state, err = e.project.statFile(ctx, noFolder, e.project.absolute(in.path)); err != nil {
			return err
		}
		in.sum = 0
		stamps[i] = in.stamp(in.newest)
	}
	return nil
}

// syncFile does what it can: an output that a power cut shortens is found by its size.
func (p *Project) syncFile(path string) {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || p.isOpenDatabase(path) {
		return
	}
	if file, err := os.Open(path); err == nil {
		_ = errors.Join(file.Sync(), file.Close())
	}
}

// dropMarks takes away own, which may be nil, and whatever earlier runs left on the gathered step's outputs.
func (g *gatherer) dropMarks(own *journal.Mark) (err error) {
	if own != nil {
		err = own.Remove()
	}
	keys := g.outputKeys()
	for _, key := range keys {
		if mark := g.plan.marks.Of(key); mark != nil {
			err = errors.Join(err, mark.Release(keys))
		}
	}
	return err
}
