package dag

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"example.com/flow/internal/wildcard"
	"example.com/flow/parser"
)

const maxSteps = 2_000_000

// World answers what only I/O can. It is asked only for a workflow with patterns or globs.
type World interface {
	// List names what lies exactly depth levels under a folder, or with depth 0 the files at any level. Paths are as in parser.Name.
	List(folder string, depth int) ([]string, error)
	Exists(place parser.Place, path string) (bool, error)
	// Made reports whether a step once made path.
	Made(path string) bool
}

type builder struct {
	*Graph
	world    World
	workflow *parser.Workflow
	// err is the first fault. Work goes on harmlessly after it, until a loop looks.
	err error

	rules []*rule
	// queue holds the nodes that patterns have yet to be tried on.
	queue []NodeID
	// globbing lists the steps with a glob among their inputs.
	globbing []StepID
	listings map[listing][]string
	unknowns unknowns
	// after holds orderings that are only likely, and so give way to a cycle.
	after map[StepID][]StepID

	edgeBlock []Edge
	scratch   []byte
}

// Build makes the graph. A pattern also gets an instance for each of targets that it can
// make; they are as for Select, and may count from the folder cwd. A fault is a *parser.Error.
func Build(w *parser.Workflow, world World, cwd string, targets []string) (*Graph, error) {
	g := &Graph{
		Nodes: make([]Node, 0, len(w.Steps)*3/2+8), Steps: make([]Step, 0, len(w.Steps)),
		dir: w.Dir, cwd: cwd, rivals: map[NodeID][]StepID{},
		index: [3]map[string]NodeID{make(map[string]NodeID, len(w.Steps)*3/2), {}, {}},
	}
	b := &builder{Graph: g, world: world, workflow: w, listings: map[listing][]string{}, after: map[StepID][]StepID{}}
	for place, source := range w.Steps {
		if !hasPattern(source.Inputs) && !hasPattern(source.Outputs) {
			b.addStep(Step{Source: source, Number: int32(place), parent: NoStep}, nil)
		} else if r := b.compile(source, int32(place)); len(r.names) > 0 {
			b.rules = append(b.rules, r)
		} else {
			b.addStep(Step{Source: source, Number: r.place, parent: NoStep, rule: r}, r)
		}
	}
	if b.err == nil && len(b.rules)+len(b.globbing) > 0 {
		b.expandRules(targets)
		b.expandGlobs()
	}
	if b.err != nil {
		return nil, b.err
	}
	b.number()
	b.link()
	return g, nil
}

func hasPattern(names []parser.Name) bool {
	for i := range names {
		if names[i].Pattern {
			return true
		}
	}
	return false
}

func (b *builder) fail(pos parser.Position, fix, format string, args ...any) {
	b.keep(&parser.Error{Pos: pos, Cause: fmt.Sprintf(format, args...), Fix: fix})
}

func (b *builder) keep(err error) {
	if b.err == nil {
		b.err = err
	}
}

func (b *builder) node(place parser.Place, path string, unknown bool) NodeID {
	index := b.index[space(place, unknown)]
	id, ok := index[path]
	if !ok {
		id = NodeID(len(b.Nodes))
		index[path] = id
		b.Nodes = append(b.Nodes, Node{Path: path, Place: place, Producer: NoStep, Unknown: unknown})
		if unknown {
			b.unknowns.add(id, wildcard.Compile(path, separator(place), nil))
		}
	}
	return id
}

// edges hands out of blocks, which spares an allocation for each step.
func (b *builder) edges(n int) []Edge {
	if len(b.edgeBlock) < n {
		b.edgeBlock = make([]Edge, max(n, min(4*len(b.Steps)+16, 8192)))
	}
	edges := b.edgeBlock[:n:n]
	b.edgeBlock = b.edgeBlock[n:]
	return edges
}

// addStep joins a step to its nodes. r is nil if no name of the step is a pattern.
func (b *builder) addStep(step Step, r *rule) StepID {
	id, source := StepID(len(b.Steps)), step.Source
	if id == maxSteps {
		b.fail(source.Pos, "narrow the pattern, or split the workflow", "the workflow has more than %d steps", maxSteps)
	}
	step.Outputs = b.edges(len(source.Outputs))
	for i := range source.Outputs {
		var node NodeID
		if name := &source.Outputs[i]; r == nil {
			node = b.node(name.Place, name.Path, false)
		} else if output := &r.outputs[i]; output.HasStar || step.Placeholder {
			node, step.Replans = b.node(name.Place, output.Glob(output.spell(step.values)), true), !step.Placeholder
		} else {
			node = b.filledNode(output, step.values)
		}
		step.Outputs[i] = Edge{node, int32(i)}
		if first := b.Nodes[node].Producer; first == NoStep {
			b.Nodes[node].Producer = id
		} else if first != id {
			b.rivals[node] = append(b.rivals[node], id)
		}
	}
	if !step.Placeholder {
		step.Inputs = b.edges(len(source.Inputs))
	}
	for i := range step.Inputs {
		node := noNode
		if name := &source.Inputs[i]; r == nil {
			node = b.node(name.Place, name.Path, false)
		} else if input := &r.inputs[i]; !input.HasStar {
			node = b.filledNode(input, step.values)
		} else if len(b.globbing) == 0 || b.globbing[len(b.globbing)-1] != id {
			b.globbing = append(b.globbing, id)
		}
		step.Inputs[i] = Edge{node, int32(i)}
	}
	b.Steps = append(b.Steps, step)
	return id
}

// filledNode allocates a path only for a node that is new.
func (b *builder) filledNode(name *patternName, values []string) NodeID {
	if id, ok := b.findFilled(name, values); ok {
		return id
	}
	return b.node(name.Place, string(b.scratch), false)
}

// findFilled leaves the path in b.scratch.
func (b *builder) findFilled(name *patternName, values []string) (NodeID, bool) {
	b.scratch = name.Append(b.scratch[:0], name.spell(values))
	id, ok := b.index[space(name.Place, false)][string(b.scratch)]
	return id, ok
}

// number puts a pattern's instances in its place in the file, sorted by output.
func (b *builder) number() {
	b.inFileOrder = make([]StepID, len(b.Steps))
	for i := range b.inFileOrder {
		b.inFileOrder[i] = StepID(i)
	}
	if len(b.rules) == 0 {
		return
	}
	slices.SortFunc(b.inFileOrder, func(x, y StepID) int {
		s, t := &b.Steps[x], &b.Steps[y]
		if s.Number != t.Number || x == y {
			return cmp.Compare(s.Number, t.Number)
		}
		return strings.Compare(b.Nodes[s.Outputs[0].Node].Path, b.Nodes[t.Outputs[0].Node].Path)
	})
	for number, id := range b.inFileOrder {
		b.Steps[id].Number = int32(number)
	}
}
