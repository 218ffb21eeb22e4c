package executor

import (
	"errors"
	"fmt"
	"strings"

	"example.com/flow/internal/diag"
	"example.com/flow/internal/store"
	"example.com/flow/parser"
	"example.com/flow/steps"
)

// check finds, before anything runs, what would make a stale step fail at once. Drake leaves that to the step's turn.
func (plan *Plan) check() error {
	if err := plan.Err(); err != nil || !plan.project.rules.RefusesMistakes {
		return err
	}
	g := plan.gatherer()
	var checked *parser.Step
	for step := range plan.Stale() {
		if plan.step(step.at).Placeholder {
			continue
		}
		g.gather(step.at, plan.isTriggered(step.at))
		if err := g.checkOutputs(); err != nil {
			return err
		}
		// Its matches may be still to come.
		if g.hasGlob && g.triggered {
			continue
		}
		// A plain shell body was checked by the parser, and a pattern's instances are alike.
		if source := step.Source(); source != checked && (len(source.Options) > 0 || len(g.recipes.body) == 0) {
			checked = source
			if _, _, err := g.checkedJob(); err != nil {
				return err
			}
		}
	}
	return nil
}

func (g *gatherer) checkOutputs() error {
	p, source := g.plan.project, g.step().Source
	for i, out := range g.outputs {
		name := &source.Outputs[i]
		db, _, _ := strings.Cut(out.path, ":")
		switch {
		case out.foreign:
			return fmt.Errorf("%s: %s exists, and flow did not make it, so it will not replace it\n  fix: hand it over with flow --adopt %[2]s, or give the output another name", source.Pos, out.path)
		case name.Place == parser.Remote && store.IsWeb(out.path):
			return &parser.Error{Pos: name.Pos, Cause: "a web address cannot be an output", Fix: "write to a file or to s3:, or upload in a shell step"}
		case name.Place == parser.Table && p.place(source) != "local" && p.workspace.Databases.LocalFile(db) != "":
			return &parser.Error{Pos: name.Pos, Cause: out.path + " is in a database file (SQLite or DuckDB), which several nodes cannot safely write",
				Fix: "add on:local to this step, write a file and [load] it, or use a database server"}
		}
	}
	return nil
}

// checkedJob is job, once the step's kind has vetted it.
func (g *gatherer) checkedJob() (job *steps.Job, listFile string, err error) {
	p, source := g.plan.project, g.step().Source
	k := p.kinds[source.Kind()]
	if k == nil {
		return nil, "", p.unknownKind(source)
	}
	if job, listFile, err = g.job(); err != nil {
		return nil, "", err
	}
	if k.spec.NeedsBody && strings.TrimSpace(job.Body) == "" && !g.isGroup() {
		return nil, "", &parser.Error{Pos: source.Pos, Cause: "protocol '" + k.spec.Name + "' requires non-empty commands",
			Fix: "indent the commands below this line, or name a kind that needs none, such as [load] or [copy]"}
	}
	if k.spec.Check != nil {
		if err = k.spec.Check(job); err != nil {
			err = positioned(source.Pos, err)
		}
	}
	return job, listFile, err
}

// isGroup is true for a Gofile's "%all <- a, b", which only gives a name to its inputs.
func (g *gatherer) isGroup() bool {
	return g.plan.project.workflow.Strict && len(g.outputs) == 0 && len(g.recipes.body) == 0 && g.step().Source.Kind() == "shell"
}

func positioned(pos parser.Position, err error) error {
	if _, ok := errors.AsType[*parser.Error](err); ok {
		return err
	}
	fault := diag.From(err)
	if fault.File != "" {
		pos = parser.Position{}
	}
	return &parser.Error{Pos: pos, Cause: fault.Head(), Fix: fault.Fix}
}
