package executor

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/zeebo/xxh3"
	"golang.org/x/sync/errgroup"

	"example.com/flow/dag"
	"example.com/flow/internal/database"
	"example.com/flow/internal/store"
	"example.com/flow/parser"
)

// subject is one thing to ask about.
type subject struct {
	place parser.Place
	// glob says that path stands for a step's parts.
	glob bool
	// path has the branch in it. stamp is the query of the option of that name.
	path, stamp string
}

// snapshot holds the states of what some steps read and write.
type snapshot struct {
	// files has the local files off any branch, by node. It is nil in a snapshot for one step.
	files  []state
	others map[subject]state
	taken  int64
}

// onBranch is the path that stands for a node on a branch.
func onBranch(node *dag.Node, branch string) string {
	switch {
	case branch == "":
		return node.Path
	case node.Place == parser.Table:
		return node.Path + tableSuffix(branch)
	}
	return node.Path + "#" + branch
}

// tableSuffix has no dot, which would read as a schema.
func tableSuffix(branch string) string { return "__" + strings.ReplaceAll(branch, ".", "_") }

func (p *Project) subjectOf(node *dag.Node, branched bool, stamp string) subject {
	s := subject{place: node.Place, glob: node.Unknown, path: node.Path}
	if branched {
		s.path = onBranch(node, p.config.Branch)
	}
	if node.Place == parser.Table {
		s.stamp = stamp
	}
	return s
}

func (s *snapshot) isFile(node *dag.Node, branched bool) bool {
	return s.files != nil && node.Place == parser.Local && !node.Unknown && !branched
}

// mayBranch is false for a web address, which has no branches.
func (p *Project) mayBranch(node *dag.Node) bool {
	return p.config.Branch != "" && (node.Place != parser.Remote || !store.IsWeb(node.Path))
}

// observe looks at everything that the steps read and write. While planning, which is when
// there is a lookahead, it spares the remote inputs of -timecheck steps.
func (p *Project) observe(ctx context.Context, g *dag.Graph, selected []dag.Selected, ahead *lookahead) (*snapshot, error) {
	s := &snapshot{others: map[subject]state{}, taken: time.Now().UnixNano()}
	var wanted []bool
	planning := ahead != nil
	if planning {
		s.files, wanted = make([]state, len(g.Nodes)), make([]bool, len(g.Nodes))
	}
	want := func(id dag.NodeID, branched bool, stamp string) {
		if node := &g.Nodes[id]; s.isFile(node, branched) {
			wanted[id] = true
		} else {
			s.others[p.subjectOf(node, branched, stamp)] = state{}
		}
	}
	for _, choice := range selected {
		step := &g.Steps[choice.Step]
		if step.Placeholder {
			continue
		}
		stamp, sparing := step.Source.Options.Text("stamp"), planning && !checksTime(step.Source.Options)
		for _, edge := range step.Inputs {
			node := &g.Nodes[edge.Node]
			if !sparing || node.Place != parser.Remote || !store.IsWeb(node.Path) {
				want(edge.Node, false, stamp)
			}
			if p.mayBranch(node) {
				want(edge.Node, true, stamp)
			}
		}
		for _, edge := range step.Outputs {
			want(edge.Node, p.config.Branch != "", "")
		}
	}
	if planning {
		if err := p.statFiles(ctx, g, wanted, ahead.stop(), s.files); err != nil {
			return nil, err
		}
	}
	return s, p.ask(ctx, g, s.others)
}

// ask fills in states, with one question to each store and database.
func (p *Project) ask(ctx context.Context, g *dag.Graph, states map[subject]state) error {
	type source struct {
		place parser.Place
		name  string
	}
	batches := map[source][]subject{}
	for s := range states {
		var err error
		switch name, _, _ := strings.Cut(s.path, ":"); {
		case s.glob:
			states[s], err = p.statParts(ctx, g, s.path)
		case s.place == parser.Local:
			states[s], err = p.statFile(ctx, noFolder, p.absolute(s.path))
		default:
			batches[source{s.place, name}] = append(batches[source{s.place, name}], s)
		}
		if err != nil {
			return err
		}
	}
	if len(batches) == 0 {
		return nil
	}
	var group errgroup.Group
	answers := map[source][]state{}
	for from, batch := range batches {
		answer := make([]state, len(batch))
		answers[from] = answer
		group.Go(func() error {
			if from.place == parser.Table {
				return p.askDatabase(ctx, from.name, batch, answer)
			}
			return p.askStore(ctx, batch, answer)
		})
	}
	err := group.Wait()
	for from, batch := range batches {
		for i, s := range batch {
			states[s] = answers[from][i]
		}
	}
	return err
}

func (p *Project) askDatabase(ctx context.Context, name string, batch []subject, answer []state) error {
	asks := make([]database.Ask, len(batch))
	for i, s := range batch {
		asks[i] = database.Ask{Table: s.path[len(name)+1:], Stamp: s.stamp}
	}
	tables, err := p.workspace.Databases.States(ctx, name, asks)
	if err != nil {
		return fmt.Errorf("cannot tell the state of %s: %w", batch[0].path, err)
	}
	for i, t := range tables {
		answer[i] = state{
			exists: t.Exists, external: true, volatile: t.Exists && t.Volatile, foreign: t.Exists && !t.Owned,
			newest: nanoseconds(t.Made), oldest: nanoseconds(t.Made), version: hashVersion(t.Version),
		}
	}
	return nil
}

func (p *Project) askStore(ctx context.Context, batch []subject, answer []state) error {
	paths := make([]string, len(batch))
	for i, s := range batch {
		paths[i] = s.path
	}
	remote, err := p.workspace.Stores.For(paths[0])
	if err != nil {
		return err
	}
	infos, err := remote.Stat(ctx, paths)
	for i, info := range infos {
		answer[i] = stateOf(info)
		answer[i].external, answer[i].volatile = true, info.Exists && info.Version == "" && info.Newest.IsZero()
	}
	return err
}

func stateOf(info store.Info) state {
	return state{
		exists: info.Exists, newest: nanoseconds(info.Newest), oldest: nanoseconds(info.Oldest),
		size: max(info.Size, 0), version: hashVersion(info.Version),
	}
}

func nanoseconds(t time.Time) int64 {
	if t.IsZero() {
		return 0
	}
	return t.UnixNano()
}

func hashVersion(version string) uint64 {
	if version == "" {
		return 0
	}
	return xxh3.HashString(version) | 1
}
