package dag

import (
	"cmp"
	"slices"
	"strings"

	"example.com/flow/internal/dialect"
	"example.com/flow/internal/ref"
	"example.com/flow/parser"
)

// link works out what each step needs.
func (b *builder) link() {
	b.orderByContents()
	b.needs = b.adjacency()
	b.needs = b.withLikely(b.after)
}

// After gives a graph in which each of some steps also comes after others, except where that would close a cycle.
func (g *Graph) After(earlier map[StepID][]StepID) *Graph {
	ordered := *g
	ordered.needs = g.withLikely(earlier)
	return &ordered
}

// withLikely adds orderings that give way to a cycle. Of two that contradict each other, the one that follows the file's order stays.
func (g *Graph) withLikely(earlier map[StepID][]StepID) adjacency {
	if len(earlier) == 0 {
		return g.needs
	}
	all := g.needs.with(earlier)
	component := components(all)
	kept := make(map[StepID][]StepID, len(earlier))
	var doubtful [][2]StepID
	for id, others := range earlier {
		for _, other := range others {
			if component[other] != component[id] {
				kept[id] = append(kept[id], other)
			} else if other != id {
				doubtful = append(doubtful, [2]StepID{id, other})
			}
		}
	}
	if len(doubtful) == 0 {
		return all
	}
	number := func(edge [2]StepID, end int) int32 { return g.Steps[edge[end]].Number }
	slices.SortFunc(doubtful, func(x, y [2]StepID) int {
		backward := func(edge [2]StepID) int32 { return min(max(number(edge, 1)-number(edge, 0), 0), 1) }
		return cmp.Or(cmp.Compare(backward(x), backward(y)), cmp.Compare(number(x, 0), number(y, 0)), cmp.Compare(number(x, 1), number(y, 1)))
	})
	// A knot of thousands of steps that all name each other is not worth untying.
	effort := 10_000_000
	seen := make([]int, len(g.Steps))
	for round, edge := range doubtful {
		stack := []StepID{edge[1]}
		for len(stack) > 0 && seen[edge[0]] <= round && effort > 0 {
			top := stack[len(stack)-1]
			stack = stack[:len(stack)-1]
			for _, needs := range [...][]StepID{g.needs.of(top), kept[top]} {
				for _, need := range needs {
					if effort--; seen[need] <= round && component[need] == component[top] {
						seen[need], stack = round+1, append(stack, need)
					}
				}
			}
		}
		if effort > 0 && seen[edge[0]] <= round {
			kept[edge[0]] = append(kept[edge[0]], edge[1])
		}
	}
	return g.needs.with(kept)
}

func (b *builder) adjacency() adjacency {
	tagged := map[string][]StepID{}
	for _, id := range b.inFileOrder {
		for _, tag := range b.Steps[id].Source.OutputTags {
			tagged[tag] = append(tagged[tag], id)
		}
	}
	a := adjacency{make([]int32, 1, len(b.Steps)+1), make([]StepID, 0, len(b.Steps))}
	// neededBy[x] is one more than the last step that was found to need x.
	neededBy := make([]StepID, len(b.Steps))
	for i := range b.Steps {
		id, step := StepID(i), &b.Steps[i]
		add := func(others ...StepID) {
			for _, other := range others {
				if other != NoStep && neededBy[other] != id+1 {
					neededBy[other], a.steps = id+1, append(a.steps, other)
				}
			}
		}
		if !step.Placeholder {
			for _, edge := range step.Inputs {
				// Drake links no optional input, so one that would close a cycle is no mistake there.
				if producer := b.Nodes[edge.Node].Producer; producer != NoStep && !b.workflow.Strict && step.Source.Inputs[edge.Name].Optional {
					b.after[id] = append(b.after[id], producer)
					continue
				}
				add(b.Nodes[edge.Node].Producer)
				add(b.rivals[edge.Node]...)
			}
			for _, tag := range step.Source.InputTags {
				add(tagged[tag]...)
			}
		}
		a.starts = append(a.starts, int32(len(a.steps)))
	}
	return a
}

// orderByContents puts a step after those that write inside its input, or write the folder or glob that holds it.
func (b *builder) orderByContents() {
	writers := map[NodeID][]StepID{}
	if dialect.Of(b.workflow.Strict).LinksFolders {
		b.findFolderWriters(writers)
	}
	if len(b.unknowns.patterns) > 0 {
		for id, node := range b.Nodes {
			if node.Producer == NoStep {
				for _, unknown := range b.unknowns.holding(node.Path) {
					writers[NodeID(id)] = append(writers[NodeID(id)], b.Nodes[unknown].Producer)
				}
			}
		}
	}
	if len(writers) == 0 {
		return
	}
	for i := range b.Steps {
		id := StepID(i)
		for _, edge := range b.Steps[i].Inputs {
			// Steps that write into the folder that they read are peers.
			if others := writers[edge.Node]; len(others) > 0 && !b.writesInside(id, b.Nodes[edge.Node].Path) {
				b.after[id] = append(b.after[id], others...)
			}
		}
	}
}

func (b *builder) writesInside(step StepID, folder string) bool {
	return slices.ContainsFunc(b.Steps[step].Outputs, func(output Edge) bool {
		return strings.HasPrefix(b.Nodes[output.Node].Path, folder+"/")
	})
}

func (b *builder) findFolderWriters(writers map[NodeID][]StepID) {
	// above holds the nodes among a folder and those over it.
	above := map[string][]NodeID{}
	for i := range b.Nodes {
		node := &b.Nodes[i]
		if node.Place == parser.Table {
			continue
		}
		outer, ok := above[ref.Parent(node.Path)]
		if !ok {
			for folder := range ref.Folders(node.Path) {
				if id, isNode := b.Find(node.Place, folder); isNode && folder != "." {
					outer = append(outer, id)
				}
			}
			above[ref.Parent(node.Path)] = outer
		}
		for _, folder := range outer {
			if node.Producer != NoStep {
				writers[folder] = append(writers[folder], node.Producer)
			} else if producer := b.Nodes[folder].Producer; producer != NoStep {
				writers[NodeID(i)] = append(writers[NodeID(i)], producer)
			}
		}
	}
}

// components gives the steps of each cycle the same number (Kosaraju's method).
func components(a adjacency) []int32 {
	count := len(a.starts) - 1
	var finished, stack []StepID
	next := make([]int, count)
	visited := make([]bool, count)
	for root := range StepID(count) {
		if !visited[root] {
			visited[root], stack = true, append(stack, root)
		}
		for len(stack) > 0 {
			top := stack[len(stack)-1]
			if neighbours := a.of(top); next[top] == len(neighbours) {
				finished, stack = append(finished, top), stack[:len(stack)-1]
			} else if other := neighbours[next[top]]; !visited[other] {
				visited[other], stack = true, append(stack, other)
			} else {
				next[top]++
			}
		}
	}
	component, reversed := make([]int32, count), a.reversed()
	for _, root := range slices.Backward(finished) {
		for stack = append(stack, root); len(stack) > 0; {
			top := stack[len(stack)-1]
			if stack = stack[:len(stack)-1]; component[top] == 0 {
				component[top], stack = int32(root)+1, append(stack, reversed.of(top)...)
			}
		}
	}
	return component
}
