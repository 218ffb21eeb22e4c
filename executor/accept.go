package executor

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"example.com/flow/internal/journal"
	"example.com/flow/parser"
)

func always(*Plan) bool { return true }

// Accept records the selected steps as fresh without running them, and names those whose verdict that changes. Every output must exist.
func (p *Project) Accept(ctx context.Context, targets ...string) (accepted []string, err error) {
	defer p.unlock()
	plan, err := p.planToWrite(ctx, targets, always)
	if err != nil {
		return nil, err
	}
	if plan.seen, err = p.observe(ctx, plan.graph, plan.selected, nil); err != nil {
		return nil, err
	}
	g := plan.gatherer()
	var chosen []*Step
	for step := range plan.Steps() {
		if g.gather(step.at, false); len(g.outputs) == 0 || g.placeholder {
			continue
		}
		if err := g.checkOutputs(); err != nil {
			return nil, err
		}
		if at := slices.IndexFunc(g.outputs, func(out fact) bool { return !out.exists }); at >= 0 {
			return nil, fmt.Errorf("%s: %s cannot be accepted, as it does not exist\n  fix: run its step, or name the steps to accept, as in --accept =NAME", step.Source().Pos, g.outputs[at].path)
		}
		chosen = append(chosen, step)
	}
	if err := p.prepare(ctx); err != nil {
		return nil, err
	}
	for _, step := range chosen {
		if e := step.entry(); e.reason.stale() || e.remark != fresh {
			accepted = append(accepted, step.Name())
		}
		g.gather(step.at, false)
		if err := g.recordAsFresh(ctx, true); err != nil {
			return nil, stateError{err}
		}
		if err := g.dropMarks(nil); err != nil {
			return nil, stateError{err}
		}
	}
	return accepted, nil
}

// Adopt hands over tables that flow did not make, such as "wh:orders", to the steps that have them as outputs. Those steps become stale.
func (p *Project) Adopt(ctx context.Context, tables ...string) error {
	defer p.unlock()
	var targets []string
	for _, table := range tables {
		targets = append(targets, "="+table)
	}
	plan, err := p.planToWrite(ctx, targets, always)
	if err != nil {
		return err
	}
	type adoption struct{ path, key string }
	var adoptions []adoption
	for _, table := range tables {
		db, name, _ := strings.Cut(table, ":")
		id, isTable := plan.graph.Find(parser.Table, db+":"+strings.ToLower(name))
		if !isTable {
			return &parser.Error{Cause: table + " is not a table", Fix: "write it like --adopt wh:orders"}
		}
		out := plan.gatherer().look(id, p.config.Branch != "", "")
		if !out.exists {
			return fmt.Errorf("%s does not exist, so there is nothing to adopt", out.path)
		} else if out.foreign {
			adoptions = append(adoptions, adoption{out.path, out.key})
		}
	}
	if err := p.prepare(ctx); err != nil {
		return err
	}
	for _, a := range adoptions {
		if err := p.folder.NewMark([]string{a.key}).Leave(journal.Adopted); err != nil {
			return stateError{err}
		}
		db, name, _ := strings.Cut(a.path, ":")
		if err := p.workspace.Databases.Adopt(ctx, db, name); err != nil {
			return err
		}
	}
	return nil
}
