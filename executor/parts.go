package executor

import (
	"context"
	"fmt"
	"math"
	"os"
	"slices"

	"example.com/flow/dag"
	"example.com/flow/internal/journal"
	"example.com/flow/steps"
)

// globs lists the gathered step's outputs that are known only afterwards, with the branch in them.
func (g *gatherer) globs() (globs []string) {
	for i, edge := range g.step().Outputs {
		if g.plan.graph.Nodes[edge.Node].Unknown {
			globs = append(globs, g.outputs[i].path)
		}
	}
	return globs
}

// parts lists the files on disk that a glob output stands for: those in its
// record, or with no record every match. whole is false if a recorded one is gone.
func (p *Project) parts(ctx context.Context, graph *dag.Graph, glob string) (paths []string, whole bool, err error) {
	if paths, err = p.matches(ctx, glob); err != nil {
		return nil, false, err
	}
	var record journal.Record
	if !p.journal.Lookup(p.key(glob), &record) {
		paths = slices.DeleteFunc(paths, func(path string) bool { return isDeclared(graph, path) })
		return paths, len(paths) > 0, nil
	}
	recorded := map[string]bool{}
	for _, part := range record.Parts {
		recorded[part.Key] = true
	}
	paths = slices.DeleteFunc(paths, func(path string) bool { return !recorded[p.key(path)] })
	// A glob's version is the number of its parts.
	at := slices.IndexFunc(record.Outputs, func(out journal.Stamp) bool { return out.Key == p.key(glob) })
	return paths, at >= 0 && record.Outputs[at].Version == uint64(len(paths))+1, nil
}

func (p *Project) statParts(ctx context.Context, graph *dag.Graph, glob string) (state, error) {
	paths, whole, err := p.parts(ctx, graph, glob)
	if err != nil || !whole {
		return state{}, err
	}
	return p.statAll(ctx, paths)
}

// statAll describes files as one output. With none it has no time, so only the record can vouch for it.
func (p *Project) statAll(ctx context.Context, paths []string) (state, error) {
	all := state{exists: true, oldest: math.MaxInt64, version: uint64(len(paths)) + 1, external: len(paths) == 0}
	for _, path := range paths {
		s, err := p.statFile(ctx, noFolder, p.absolute(path))
		if err != nil {
			return state{}, err
		}
		all.oldest, all.newest, all.size = min(all.oldest, s.oldest), max(all.newest, s.newest), all.size+s.size
	}
	if len(paths) == 0 {
		all.oldest = 0
	}
	return all, nil
}

func (p *Project) partStamps(paths []string) []journal.Stamp {
	stamps := make([]journal.Stamp, len(paths))
	for i, path := range paths {
		stamps[i].Key = p.key(path)
	}
	return stamps
}

// setPartsAside moves away the recorded parts, so that none lingers. The body knows nothing
// of branches and writes to plain; so on a branch all that matches it makes way for a while.
func (g *guard) setPartsAside(ctx context.Context, glob, plain string) error {
	p := g.project
	if g.oldParts == nil {
		g.oldParts, g.strangers = map[string]bool{}, map[string]state{}
	}
	moveAside := func(path string) {
		if info, err := os.Lstat(p.absolute(path)); err == nil {
			g.mark.Kept = append(g.mark.Kept, journal.Kept{Path: path, Way: journal.Moved, Time: info.ModTime().UnixNano(), Size: info.Size()})
		}
	}
	if p.journal.Made(p.key(glob)) {
		parts, _, err := p.parts(ctx, g.plan.graph, glob)
		if err != nil {
			return err
		}
		for _, path := range parts {
			if !g.oldParts[path] && !g.isOthers(path) {
				g.oldParts[path] = true
				moveAside(path)
			}
		}
	}
	g.mark.Globs = append(g.mark.Globs, plain)
	paths, err := p.matches(ctx, plain)
	for _, path := range paths {
		if _, seen := g.strangers[path]; seen || g.oldParts[path] {
			continue
		}
		if glob != plain && !g.isOthers(path) {
			moveAside(path)
			continue
		}
		if g.strangers[path], err = p.statFile(ctx, noFolder, p.absolute(path)); err != nil {
			return err
		}
		if g.isOthers(path) || g.backup == "none" || g.backup == "move" || !g.keepFile(path, false) {
			g.mark.Strangers = append(g.mark.Strangers, path)
		}
	}
	return err
}

// isOthers is true for a match that the step reads, or that a step names as an output.
func (g *guard) isOthers(path string) bool {
	return isDeclared(g.plan.graph, path) || slices.ContainsFunc(g.inputs, func(in fact) bool { return in.path == path })
}

// collectParts finds the files that the step wrote for each of its globs, and moves them to the branch.
func (e *execution) collectParts(ctx context.Context, g *guard, job *steps.Job) (map[string][]string, error) {
	p := e.project
	parts := map[string][]string{}
	for i, glob := range e.globs() {
		plain := g.mark.Globs[i]
		paths, err := p.matches(ctx, plain)
		if err != nil {
			return nil, err
		}
		var untouched []string
		for _, path := range paths {
			now, err := p.statFile(ctx, noFolder, p.absolute(path))
			before, isStranger := g.strangers[path]
			switch {
			case err != nil:
				return nil, err
			case g.isOthers(path):
			case isStranger && now.newest == before.newest && now.size == before.size:
				untouched = append(untouched, path)
			default:
				onBranch := path + glob[len(plain):]
				if err := os.Rename(p.absolute(path), p.absolute(onBranch)); err != nil {
					return nil, err
				}
				parts[glob] = append(parts[glob], onBranch)
			}
		}
		if len(untouched) > 0 {
			job.Warn(fmt.Sprintf("this step did not write %s, which %s matches too; remove what is left from an earlier run", shortList(untouched), plain))
		} else if len(parts[glob]) == 0 {
			job.Warn("the step wrote no file that matches " + plain)
		}
	}
	return parts, nil
}
