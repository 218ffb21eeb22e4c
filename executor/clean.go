package executor

import (
	"context"
	"os"
	"slices"
	"strings"

	"example.com/flow/parser"
)

// item is one file, object or table.
type item struct {
	place parser.Place
	path  string
}

// items lists what exists of one of the gathered step's outputs.
func (g *gatherer) items(ctx context.Context, output int) (items []item, err error) {
	out, node := g.outputs[output], &g.plan.graph.Nodes[g.step().Outputs[output].Node]
	paths := []string{out.path}
	switch {
	case g.placeholder || out.foreign || !out.exists && !node.Unknown:
		return nil, nil
	case node.Unknown:
		paths, _, err = g.plan.project.parts(ctx, g.plan.graph, out.path)
	}
	for _, path := range paths {
		items = append(items, item{node.Place, path})
	}
	return items, err
}

// Clean removes the selected steps' output files and tables, once confirm has seen their names, and names those that are gone.
// It spares folders, -timecheck outputs, and tables that are appended to or upserted.
func (p *Project) Clean(ctx context.Context, confirm func(names []string) bool, targets ...string) (removed []string, err error) {
	defer p.unlock()
	plan, err := p.planToWrite(ctx, targets, always)
	if err != nil {
		return nil, err
	}
	var doomed []item
	var names []string
	g := plan.gatherer()
	// A view goes before the table that it reads.
	for _, step := range slices.Backward(slices.Collect(plan.Steps())) {
		g.gather(step.at, false)
		mode := step.Source().Options.Text("mode")
		for i := 0; i < len(g.outputs) && g.timecheck; i++ {
			// Parts that flow found, and did not see written, may be sources.
			if len(g.globs()) > 0 && (g.record == nil || g.record.Ended.IsZero()) {
				continue
			}
			items, err := g.items(ctx, i)
			if err != nil {
				return nil, err
			}
			for _, it := range items {
				if it.place == parser.Table && (mode == "append" || mode == "upsert") || !p.isRemovable(ctx, it) {
					continue
				}
				doomed, names = append(doomed, it), append(names, p.hide(p.shown(it.path, it.place != parser.Local)))
			}
		}
	}
	if len(doomed) > 0 && confirm != nil && !confirm(names) {
		return nil, ErrDeclined
	}
	for i, it := range doomed {
		if err := p.remove(ctx, it); err != nil {
			return names[:i], err
		}
	}
	return names, nil
}

func (p *Project) isRemovable(ctx context.Context, it item) bool {
	switch it.place {
	case parser.Local:
		info, err := os.Lstat(p.absolute(it.path))
		return err == nil && (info.Mode().IsRegular() || info.Mode().Type() == os.ModeSymlink) && !p.isOpenDatabase(p.absolute(it.path))
	case parser.Remote:
		remote, err := p.workspace.Stores.For(it.path)
		if err != nil {
			return false
		}
		infos, err := remote.Stat(ctx, []string{it.path})
		return err == nil && !infos[0].Folder
	}
	return true
}

func (p *Project) locate(it item) string {
	if it.place == parser.Local {
		return p.absolute(it.path)
	}
	return it.path
}

func (p *Project) remove(ctx context.Context, it item) error {
	if it.place == parser.Table {
		db, table, _ := strings.Cut(it.path, ":")
		return p.workspace.Databases.Drop(ctx, db, table)
	}
	paths := []string{p.locate(it)}
	if it.place == parser.Local {
		paths = append(paths, p.sidecars(paths[0])...)
	}
	home, err := p.workspace.Stores.For(paths[0])
	for i := 0; err == nil && i < len(paths); i++ {
		err = home.Remove(ctx, paths[i])
	}
	return err
}
