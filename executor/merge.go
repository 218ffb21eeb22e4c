package executor

import (
	"context"
	"errors"
	"os"
	"strings"

	"example.com/flow/internal/journal"
	"example.com/flow/parser"
)

// Move is one output's way off a branch.
type Move struct {
	From, To string
}

// merging is one step's part in a merge.
type merging struct {
	at       int32
	from, to []item
}

// Merge moves the selected steps' outputs on the project's branch over those off it, with
// their records, once confirm has seen the moves. It returns those that it made.
func (p *Project) Merge(ctx context.Context, confirm func([]Move) bool, targets ...string) (moved []Move, err error) {
	defer p.unlock()
	if p.config.Branch == "" {
		return nil, &parser.Error{Cause: "there is no branch to merge"}
	}
	plan, err := p.planToWrite(ctx, targets, always)
	if err != nil {
		return nil, err
	}
	g := plan.gatherer()
	var work []merging
	var moves []Move
	for step := range plan.Steps() {
		g.gather(step.at, false)
		m := merging{at: step.at}
		for i := range g.outputs {
			items, err := g.items(ctx, i)
			if err != nil {
				return nil, err
			}
			for _, from := range items {
				to := item{from.place, p.offBranch(from.path)}
				m.from, m.to = append(m.from, from), append(m.to, to)
				moves = append(moves, Move{p.hide(p.shown(from.path, from.place != parser.Local)), p.hide(p.shown(to.path, to.place != parser.Local))})
			}
		}
		if len(m.from) > 0 {
			work = append(work, m)
		}
	}
	if len(moves) == 0 {
		return nil, nil
	} else if confirm != nil && !confirm(moves) {
		return nil, ErrDeclined
	} else if err := p.prepare(ctx); err != nil {
		return nil, err
	}
	merged := map[string]string{}
	for _, m := range work {
		if err := g.merge(ctx, m, merged); err != nil {
			return moved, err
		}
		moved = moves[:len(moved)+len(m.from)]
	}
	return moved, nil
}

func (p *Project) offBranch(path string) string {
	if plain, ok := strings.CutSuffix(path, "#"+p.config.Branch); ok {
		return plain
	}
	return strings.TrimSuffix(path, tableSuffix(p.config.Branch))
}

// merge moves one step's outputs. merged maps the keys that have left the branch to what they are now.
func (g *gatherer) merge(ctx context.Context, m merging, merged map[string]string) error {
	p := g.plan.project
	g.gather(m.at, false)
	var keys []string
	for _, out := range g.outputs {
		keys = append(keys, p.key(p.offBranch(out.path)))
		merged[out.key] = keys[len(keys)-1]
	}
	// Until the record has moved too, the old one must not vouch for the new outputs.
	mark := p.folder.NewMark(keys)
	if err := mark.Leave(journal.Interrupted); err != nil {
		return stateError{err}
	}
	if err := g.retirePartsOffBranch(ctx); err != nil {
		return err
	}
	for i, from := range m.from {
		if err := p.move(ctx, from, m.to[i]); err != nil {
			return err
		}
		merged[p.key(from.path)] = p.key(m.to[i].path)
	}
	var err error
	for _, out := range g.outputs {
		err = errors.Join(err, p.journal.Forget(out.key), p.journal.Forget(merged[out.key]))
	}
	if g.record != nil && err == nil {
		for _, stamps := range [][]journal.Stamp{g.record.Outputs, g.record.Inputs, g.record.Parts} {
			for i := range stamps {
				if key, ok := merged[stamps[i].Key]; ok {
					stamps[i].Key = key
				}
			}
		}
		err = p.journal.Put(g.record, func() string { return p.journal.Recipe(g.record.Recipe) })
	}
	if err != nil || g.trouble != "" {
		return err
	}
	return mark.Remove()
}

func (g *gatherer) retirePartsOffBranch(ctx context.Context) error {
	p := g.plan.project
	for _, glob := range g.globs() {
		if !p.journal.Made(p.key(p.offBranch(glob))) {
			continue
		}
		parts, _, err := p.parts(ctx, g.plan.graph, p.offBranch(glob))
		for _, part := range parts {
			err = errors.Join(err, p.folder.Retire(part))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (p *Project) move(ctx context.Context, from, to item) error {
	if from.place == parser.Table {
		db, table, _ := strings.Cut(from.path, ":")
		return p.workspace.Databases.Rename(ctx, db, table, to.path[len(db)+1:])
	}
	home, err := p.workspace.Stores.For(p.locate(from))
	if err == nil {
		err = home.Move(ctx, p.locate(from), p.locate(to))
	}
	if err != nil || from.place != parser.Local {
		return err
	}
	targets := p.sidecars(p.locate(to))
	for i, sidecar := range p.sidecars(p.locate(from)) {
		if os.Rename(sidecar, targets[i]) != nil {
			err = errors.Join(err, home.Remove(ctx, targets[i]))
		}
	}
	return err
}
