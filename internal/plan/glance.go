package plan

import (
	"sync/atomic"

	"example.com/flow/dag"
	"example.com/flow/internal/journal"
	"example.com/flow/internal/resource"
	"example.com/flow/parser"
)

// Glance has the states of recorded outputs, taken on a core that would be idle while the workflow is parsed.
// It is good only for a plan that follows at once, with nothing having run in between.
type Glance struct {
	stopped atomic.Bool
	paths   []string
	states  []resource.State
}

// Take looks at one output after another until Stop. It starts with the last, as a lookahead starts with the first.
func (g *Glance) Take(dir string, records *journal.Journal) {
	keys, count := records.LastOutputs()
	g.paths, g.states = make([]string, 0, count), make([]resource.State, 0, count)
	// An error comes up again if the file matters.
	_ = (&resource.Local{Dir: dir}).InFolder(func(stat resource.StatFunc) error {
		for key := range keys {
			s, err := stat(key)
			if err != nil || g.stopped.Load() {
				return err
			}
			g.paths, g.states = append(g.paths, key), append(g.states, s)
		}
		return nil
	})
}

// Stop makes Take return soon.
func (g *Glance) Stop() { g.stopped.Store(true) }

// fill sets the states of the nodes that were seen to exist. A nil Glance has none.
func (g *Glance) fill(graph *dag.Graph, files []resource.State) {
	for i := 0; g != nil && i < len(g.paths); i++ {
		if id, ok := graph.Find(parser.Local, g.paths[i]); ok && graph.Nodes[id].Place == parser.Local {
			files[id] = g.states[i]
		}
	}
}
