package executor

import (
	"context"
	"slices"
	"strings"

	"github.com/zeebo/xxh3"

	"example.com/flow/dag"
	"example.com/flow/internal/journal"
	"example.com/flow/parser"
)

// gatherer collects the facts about one step after another, in the same memory.
type gatherer struct {
	plan *Plan
	seen *snapshot
	facts
	recipes recipeWriter
	// written is the step whose recipe the writer holds.
	written       *parser.Step
	stored, other journal.Record
}

// gather sets g.facts. With triggered it counts on the earlier steps of the plan that are stale.
func (g *gatherer) gather(at int32, triggered bool) {
	p, graph := g.plan.project, g.plan.graph
	selected := g.plan.selected[at]
	step := &graph.Steps[selected.Step]
	options := step.Source.Options
	g.facts = facts{
		Selected: selected, inputs: g.inputs[:0], outputs: g.outputs[:0],
		strict: p.rules.TrustsRecords, timecheck: checksTime(options), checksum: options.Bool("checksum", false),
		hasInputs: len(step.Source.Inputs) > 0, placeholder: step.Placeholder, triggered: triggered,
		recipe: g.recipe, usesVariables: g.usesVariables,
		lost: g.plan.lost, workflowTouched: g.plan.workflowTouched, now: g.seen.taken,
	}
	stamp := options.Text("stamp")
	for _, edge := range step.Inputs {
		node := &graph.Nodes[edge.Node]
		coming := triggered && g.plan.willRun(node.Producer)
		in := g.look(edge.Node, p.mayBranch(node), stamp)
		if in.branched && !in.exists && !coming {
			in = g.look(edge.Node, false, stamp)
		}
		in.optional = step.Source.Inputs[edge.Name].Optional
		in.coming = coming || triggered && !in.exists && g.plan.mayBring(selected.Step, node.Path)
		g.inputs = append(g.inputs, in)
	}
	for _, edge := range step.Outputs {
		g.outputs = append(g.outputs, g.look(edge.Node, p.config.Branch != "", ""))
	}
	g.findUnmatched(step)
	g.findRecord()
	g.hashRecipe(step)
}

func (g *gatherer) look(id dag.NodeID, branched bool, stamp string) fact {
	p, node := g.plan.project, &g.plan.graph.Nodes[id]
	if g.seen.isFile(node, branched) {
		return fact{state: g.seen.files[id], path: node.Path, key: p.key(node.Path)}
	}
	s := p.subjectOf(node, branched, stamp)
	found, asked := g.seen.others[s]
	if !asked {
		found = state{exists: true, external: true, unasked: true}
	}
	return fact{state: found, path: s.path, key: p.key(s.path), branched: branched}
}

func (g *gatherer) findUnmatched(step *dag.Step) {
	for i := range step.Source.Inputs {
		name := &step.Source.Inputs[i]
		if !name.Pattern {
			continue
		}
		glob := step.Glob(int32(i))
		g.hasGlob = g.hasGlob || glob != ""
		if glob != "" && !name.Optional && !slices.ContainsFunc(step.Inputs, func(edge dag.Edge) bool { return edge.Name == int32(i) }) &&
			(!g.triggered || !g.plan.mayBring(g.Step, glob)) {
			g.unmatched = glob
		}
	}
}

// findRecord takes the newest record among the outputs': another step may have made one of them since.
func (g *gatherer) findRecord() {
	p := g.plan.project
	for i := range g.outputs {
		if mark := g.plan.marks.Of(g.outputs[i].key); mark != nil {
			g.trouble = mark.Trouble
		}
		if g.record == nil {
			if p.journal.Lookup(g.outputs[i].key, &g.stored) {
				g.record = &g.stored
			}
		} else if p.journal.Lookup(g.outputs[i].key, &g.other) && !sameKeys(g.outputs, g.other.Outputs) {
			g.record = &g.other
			return
		}
	}
}

func (g *gatherer) hashRecipe(step *dag.Step) {
	p := g.plan.project
	var extra []string
	if len(step.Source.Options) > 0 && !step.Placeholder {
		if k := p.kinds[step.Source.Kind()]; k != nil && k.spec.Variables != nil {
			extra, g.written = k.spec.Variables(g.outlineJob()), nil
		}
	}
	if g.written != step.Source {
		g.recipes.write(p, step.Source, extra)
		g.written, g.recipe, g.usesVariables = step.Source, xxh3.Hash(g.recipes.text), g.recipes.usesVariables
	}
}

// judge gathers, hashes the inputs that +checksum calls for, and decides.
func (g *gatherer) judge(ctx context.Context, at int32, triggered bool) verdict {
	g.gather(at, triggered)
	for i := 0; g.checksum && g.timecheck && !triggered && i < len(g.inputs); i++ {
		in := &g.inputs[i]
		if then := recorded(g.record, i, in.key); then != nil && then.Sum != 0 && in.hashable() && in.size == then.Size {
			if in.sum = then.Sum; !in.matches(then) {
				in.sum = g.plan.sumOf(ctx, in)
			}
		}
	}
	return decide(&g.facts)
}

// inputStamps gives the inputs as they were gathered, for a record.
func (g *gatherer) inputStamps(ctx context.Context) []journal.Stamp {
	stamps := make([]journal.Stamp, len(g.inputs))
	for i := range g.inputs {
		in := &g.inputs[i]
		if g.checksum && in.sum == 0 && in.hashable() {
			in.sum = g.plan.sumOf(ctx, in)
		}
		stamps[i] = in.stamp(in.newest)
	}
	return stamps
}

func (f *fact) stamp(time int64) journal.Stamp {
	if !f.exists {
		return journal.Stamp{Key: f.key, Size: -1}
	}
	return journal.Stamp{Key: f.key, Time: time, Size: f.size, Version: f.version, Sum: f.sum}
}

func (g *gatherer) outputStamps() []journal.Stamp {
	stamps := make([]journal.Stamp, len(g.outputs))
	for i := range g.outputs {
		stamps[i] = g.outputs[i].stamp(g.outputs[i].oldest)
	}
	return stamps
}

func (g *gatherer) outputKeys() []string {
	keys := make([]string, len(g.outputs))
	for i := range g.outputs {
		keys[i] = g.outputs[i].key
	}
	return keys
}

// store completes a record with the recipe and the outputs, and writes it.
func (g *gatherer) store(record *journal.Record) error {
	p := g.plan.project
	record.Recipe, record.Outputs = g.recipe, g.outputStamps()
	return p.journal.Put(record, func() string { return p.hide(string(g.recipes.text)) })
}

func isInside(path, folder string) bool {
	return folder == "." && !strings.HasPrefix(path, "/") || len(path) > len(folder) && path[len(folder)] == '/' && strings.HasPrefix(path, folder)
}
