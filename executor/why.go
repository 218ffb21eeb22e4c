package executor

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"example.com/flow/internal/journal"
)

// Why is the whole story of one step.
type Why struct {
	// Label and Detail are as from Reason, but tell of the step itself, whatever the steps before it will do.
	Label, Detail string
	// Diff shows how the recipe differs from the recorded one.
	Diff string
	// After is a stale step that this one needs, or nil. Following it leads to the first cause.
	After *Step
	Hints []string
}

// Why explains the step's verdict.
func (s *Step) Why(ctx context.Context) Why {
	var why Why
	for other := range s.plan.earlier(s.at) {
		for s.plan.entries[other].hidden && s.plan.isTriggered(other) {
			other = s.plan.firstStaleNeed(other)
		}
		if s.plan.entries[other].reason.stale() && s.Stale() {
			why.After = &Step{s.plan, other}
			break
		}
	}
	p, g := s.plan.project, s.plan.gatherer()
	v := g.judge(ctx, s.at, false)
	if why.After != nil && (!v.reason.stale() || v.reason.lacksInput()) {
		v = s.entry().verdict
	}
	why.Label, why.Detail = v.reason.label(), v.reason.sentence(p.hidePath(v.subject))
	if v.remark != fresh {
		why.Hints = append(why.Hints, v.remark.sentence(p.hidePath(v.subject)))
	}
	why.Diff, why.Hints = g.recipeDiff(), append(why.Hints, g.unlistedScripts()...)
	return why
}

func (g *gatherer) recipeDiff() string {
	if g.record == nil {
		return ""
	}
	p := g.plan.project
	before := listed(p.journal.Recipe(g.record.Recipe), g.record.Outputs, g.record.Inputs)
	return udiff.Unified("last run", "now", before, listed(p.hide(string(g.recipes.text)), g.outputStamps(), keysOnly(g.inputs)))
}

// cause is what a step's verdict rests on: a sentence, or the first lines that differ in its recipe.
func (g *gatherer) cause(v verdict) string {
	const most = 6
	if v.reason != recipeChanged && v.reason != inputListChanged {
		return v.reason.sentence(g.plan.project.hidePath(v.subject))
	}
	lines := strings.Split(g.recipeDiff(), "\n")
	lines = slices.DeleteFunc(lines[min(2, len(lines)):], func(line string) bool { return line == "" || line[0] != '+' && line[0] != '-' })
	if len(lines) > most {
		lines = append(lines[:most], fmt.Sprintf("and %d more lines", len(lines)-most))
	}
	return strings.Join(lines, "\n")
}

func (plan *Plan) firstStaleNeed(at int32) int32 {
	for other := range plan.earlier(at) {
		if plan.entries[other].reason.stale() {
			return other
		}
	}
	return at
}

func keysOnly(facts []fact) []journal.Stamp {
	stamps := make([]journal.Stamp, len(facts))
	for i := range facts {
		stamps[i].Key = facts[i].key
	}
	return stamps
}

func listed(recipe string, outputs, inputs []journal.Stamp) string {
	var text strings.Builder
	for _, output := range outputs {
		text.WriteString("output: " + output.Key + "\n")
	}
	for _, input := range inputs {
		text.WriteString("input: " + input.Key + "\n")
	}
	return text.String() + recipe
}

// unlistedScripts finds the programs of the project that the body names and the inputs do not.
func (g *gatherer) unlistedScripts() (hints []string) {
	p, source := g.plan.project, g.step().Source
	body, err := source.Body(func(name string) (string, bool) { return "", isStepVariable(name) })
	if err != nil || len(g.outputs) == 0 {
		return nil
	}
	body = os.Expand(body, func(name string) string {
		value, _, _ := source.Var(name)
		return value
	})
	extensions := strings.Fields(".py .r .rmd .sh .bash .rb .js .mjs .ts .pl .sql .awk .sed .jq .jl .do .php .clj .lua .scala .pig .hql .gp .ipynb")
	seen := map[string]bool{}
	for _, word := range strings.FieldsFunc(body, func(r rune) bool { return strings.ContainsRune(" \t\n\"'`()<>|;&=,", r) }) {
		if !filepath.IsAbs(word) {
			word = filepath.Join(source.Dir, word)
		}
		path := p.workspace.Relative(word)
		if seen[path] || filepath.IsAbs(path) ||
			slices.ContainsFunc(slices.Concat(g.inputs, g.outputs), func(f fact) bool { return f.path == path || isInside(path, f.path) }) {
			continue
		}
		seen[path] = true
		extension := strings.ToLower(filepath.Ext(path))
		info, err := os.Stat(word)
		if err != nil || !info.Mode().IsRegular() || !slices.Contains(extensions, extension) && (extension != "" || info.Mode()&0o100 == 0) {
			continue
		}
		hint := fmt.Sprintf("the body names %s, which is not among the inputs: list it, so that a change to it runs the step again", path)
		if out := g.outputs[0]; out.exists && info.ModTime().UnixNano() > out.oldest {
			hint += " (it has changed since the output was made)"
		}
		hints = append(hints, p.hide(hint))
	}
	return hints
}
