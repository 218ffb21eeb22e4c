package executor

import (
	"context"
	"fmt"
	"iter"
	"slices"
	"strings"
	"sync"
	"time"

	"example.com/flow/dag"
	"example.com/flow/internal/journal"
)

// Plan is the selected steps in running order, each judged fresh or stale.
type Plan struct {
	project  *Project
	graph    *dag.Graph
	selected []dag.Selected
	entries  []entry
	// position indexes selected and entries by step, counting from 1.
	position []int32
	seen     *snapshot
	marks    journal.Marks

	lost            bool
	workflowTouched int64
	// sums spares hashing a file again for each step that reads it.
	sums sync.Map
}

type entry struct {
	verdict
	expected time.Duration
	failed   bool
	// hidden is a placeholder that stands for nothing new.
	hidden bool
}

// Plan selects steps as Drake's targets do, all of them if there is no target, and judges each. It writes nothing and needs no lock.
func (p *Project) Plan(ctx context.Context, targets ...string) (*Plan, error) {
	if err := p.refresh(); err != nil {
		return nil, err
	}
	return p.plan(ctx, targets, nil)
}

// plan lets settled, if set, overrule the verdict on a step that this run has started.
func (p *Project) plan(ctx context.Context, targets []string, settled func(*Plan, int32) (verdict, bool)) (*Plan, error) {
	ahead := p.lookAhead(ctx)
	defer ahead.stop()
	graph, err := dag.Build(p.workflow, ahead, p.cwd, targets)
	if err != nil {
		return nil, err
	}
	plan := &Plan{project: p, graph: graph, marks: p.marks, lost: p.journal.Lost(), position: make([]int32, len(graph.Steps))}
	if plan.selected, err = graph.Select(targets); err != nil {
		return nil, err
	}
	if plan.seen, err = p.observe(ctx, graph, plan.selected, ahead); err != nil {
		return nil, err
	}
	for _, file := range p.workflow.Files {
		if plan.lost {
			s, _ := p.statFile(ctx, noFolder, file)
			plan.workflowTouched = max(plan.workflowTouched, s.touched)
		}
	}
	plan.entries = make([]entry, len(plan.selected))
	for at, choice := range plan.selected {
		plan.position[choice.Step] = int32(at) + 1
	}
	// Each step is first judged by itself, which needs no order.
	err = inParallel(len(plan.entries), func() func(from, to int) error {
		g := plan.gatherer()
		return func(from, to int) error {
			for at := from; at < to; at++ {
				e := &plan.entries[at]
				e.verdict = g.judge(ctx, int32(at), false)
				if e.failed = g.trouble != "" && g.trouble != journal.Adopted; g.record != nil {
					e.expected = g.record.Duration
				}
			}
			return context.Cause(ctx)
		}
	})
	if err == nil {
		plan.propagate(ctx, settled)
	}
	return plan, err
}

// propagate judges again each step that follows a stale one.
func (plan *Plan) propagate(ctx context.Context, settled func(*Plan, int32) (verdict, bool)) {
	g := plan.gatherer()
	for i := range plan.entries {
		at, e := int32(i), &plan.entries[i]
		if plan.isTriggered(at) {
			e.verdict = g.judge(ctx, at, true)
		}
		if step := plan.step(at); step.Placeholder {
			e.hidden = i > 0 && plan.step(at-1).Source == step.Source || i+1 < len(plan.entries) && plan.step(at+1).Source == step.Source || !e.reason.stale()
		} else if settled != nil {
			if v, ok := settled(plan, at); ok {
				e.verdict = v
			}
		}
	}
}

func (plan *Plan) gatherer() *gatherer { return &gatherer{plan: plan, seen: plan.seen} }

func (plan *Plan) step(at int32) *dag.Step { return &plan.graph.Steps[plan.selected[at].Step] }

// earlier yields the selected steps that one needs. The order leaves out an edge of a cycle that is only partly selected.
func (plan *Plan) earlier(at int32) iter.Seq[int32] {
	return func(yield func(int32) bool) {
		for _, need := range plan.graph.Needs(plan.selected[at].Step) {
			if other := plan.position[need] - 1; other >= 0 && other < at && !yield(other) {
				return
			}
		}
	}
}

func (plan *Plan) isTriggered(at int32) bool {
	for other := range plan.earlier(at) {
		if plan.entries[other].reason.stale() {
			return true
		}
	}
	return false
}

func (plan *Plan) willRun(step dag.StepID) bool {
	return step != dag.NoStep && plan.position[step] > 0 && plan.entries[plan.position[step]-1].reason.stale()
}

// mayBring reports whether a stale step before this one may make path without naming it. Drake takes any to.
func (plan *Plan) mayBring(step dag.StepID, path string) bool {
	g := plan.graph
	return slices.ContainsFunc(g.Needs(step), func(need dag.StepID) bool {
		other := &g.Steps[need]
		return plan.willRun(need) && (!plan.project.rules.RefusesMistakes || other.Replans || other.Placeholder ||
			len(g.Steps[step].Source.InputTags) > 0 && len(other.Source.OutputTags) > 0 ||
			slices.ContainsFunc(other.Outputs, func(out dag.Edge) bool {
				return isInside(path, g.Nodes[out.Node].Path) || isInside(g.Nodes[out.Node].Path, path)
			}))
	})
}

func (plan *Plan) sumOf(ctx context.Context, in *fact) uint64 {
	type version struct {
		path string
		state
	}
	sum, _ := plan.sums.LoadOrStore(version{in.path, in.state}, sync.OnceValue(func() uint64 { return plan.project.checksum(ctx, in) }))
	return sum.(func() uint64)()
}

// Steps yields the selected steps in running order.
func (plan *Plan) Steps() iter.Seq[*Step] { return plan.where(func(*entry) bool { return true }) }

// Stale yields those that a run would start.
func (plan *Plan) Stale() iter.Seq[*Step] {
	return plan.where(func(e *entry) bool { return e.reason.stale() })
}

func (plan *Plan) where(wanted func(*entry) bool) iter.Seq[*Step] {
	return func(yield func(*Step) bool) {
		for at := range plan.entries {
			if e := &plan.entries[at]; !e.hidden && wanted(e) && !yield(&Step{plan, int32(at)}) {
				return
			}
		}
	}
}

// Err is the missing input that keeps the plan from running, or nil.
func (plan *Plan) Err() error {
	for step := range plan.where(func(e *entry) bool { return e.reason.lacksInput() }) {
		g := plan.gatherer()
		g.gather(step.at, plan.isTriggered(step.at))
		return fmt.Errorf("%s: %w", step.Source().Pos, g.missingInputs())
	}
	return nil
}

func (g *gatherer) missingInputs() error {
	var paths []string
	for _, in := range g.inputs {
		if !in.exists && !in.optional && !in.coming {
			paths = append(paths, g.plan.project.shown(in.path, in.external))
		}
	}
	if len(paths) == 0 {
		return fmt.Errorf("no input data found in locations: %s\n  fix: add a file that matches, or write ?%[1]s if none is fine", g.unmatched)
	}
	return fmt.Errorf("no input data found in locations: %s\n  fix: put it there, add a step that makes it, or write ? before its name if it is optional", shortList(paths))
}

// shortList names the first few.
func shortList(names []string) string {
	const most = 5
	if len(names) <= most+1 {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
}

// Notes tell of things that make no step stale, but that the user should know.
func (plan *Plan) Notes() []string {
	const most = 5
	p := plan.project
	notes := slices.Concat(p.workflow.Warnings, plan.graph.Notes)
	if p.journal.Damage != "" {
		notes = append(notes, p.journal.Damage)
	}
	var remarks []string
	told := map[string]bool{}
	for step := range plan.where(func(e *entry) bool { return e.remark != fresh }) {
		e := step.entry()
		remark := e.remark.sentence(p.hidePath(e.subject))
		if e.remark != futureInput {
			remark = fmt.Sprintf("%s: %s: %s; +%[2]s runs it, and --accept keeps its output", step.Source().Pos, step.Name(), remark)
		}
		if !told[remark] {
			told[remark], remarks = true, append(remarks, remark)
		}
	}
	if len(remarks) > most {
		remarks = append(remarks[:most], fmt.Sprintf("and %d more like these; --why shows each", len(remarks)-most))
	}
	notes = append(notes, remarks...)
	for i, note := range notes {
		notes[i] = p.hide(note)
	}
	return notes
}
