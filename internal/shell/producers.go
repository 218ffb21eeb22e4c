package shell

import (
	_ "embed"
	"fmt"
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

var (
	//go:embed producers.bash
	producerHelpers string
	//go:embed outputs.bash
	outputHelpers string
)

// guardPipelines guards each stage that a later one may cut short.
func (r *rewriter) guardPipelines() {
	for statement := range all[*syntax.Stmt](r.file) {
		// To end a job would end the guard, and leave its stage running.
		if asPipe(r.parents[statement]) != nil || statement.Background && r.namesJobs {
			continue
		}
		stages, mayBeCut := stagesOf(statement), false
		for i := len(stages) - 2; i >= 0; i-- {
			if mayBeCut = mayBeCut || !r.readsToTheEnd(stages[i+1]); mayBeCut {
				r.guardStage(stages[i])
			}
		}
	}
}

func (r *rewriter) guardStage(stage *syntax.Stmt) {
	statements := []*syntax.Stmt{stage}
	// In one more subshell, jobs and trap would have nothing to list.
	if program := r.programOf(stage.Cmd); program == "jobs" || program == "trap" || r.outputs.surelyWrittenBy(statements) {
		return
	}
	r.need(producerHelpers)
	g := guard{site: r.newSite(stage), statements: statements, complains: !r.sendsErrorsOn(stage) && r.mayComplain(statements)}
	r.watch(&g, stage)
	if _, simple := stage.Cmd.(*syntax.CallExpr); simple {
		g.traits = append(g.traits, "simple")
	}
	if r.isOneCommand(stage) {
		// "||" switches errexit off inside the stage, which one command does not miss.
		if !g.complains && !slices.Contains(g.traits, "watched") && !has(stage, isSubstitution) && !usesVariable(stage, "BASH_SUBSHELL") {
			r.edits.wrap(r.spanOfStage(stage), stageLayer, " { ( ", " ) || "+r.untraced(`"${_flow_cut-exit}"; `)+"} ")
			return
		}
		g.traits = append(g.traits, "program")
	}
	before, after := r.guardText(g, "; ")
	r.edits.wrap(r.spanOfStage(stage), stageLayer, before, after)
}

// sendsErrorsOn is true of a stage before "|&".
func (r *rewriter) sendsErrorsOn(stage *syntax.Stmt) bool {
	for parent, child := range r.ancestors(stage) {
		if pipe := asPipe(parent); pipe != nil && pipe.X == child {
			return pipe.Op == syntax.PipeAll
		}
	}
	return false
}

// guard is a shell that runs a producer in a subshell, and then ends with the status that the producer deserves.
type guard struct {
	site       int
	statements []*syntax.Stmt
	// traits are explained at _flow_open.
	traits    []string
	complains bool
}

func (r *rewriter) guardText(g guard, ending string) (before, after string) {
	open := fmt.Sprintf(`%s %d '%s' ${1+"$@"}; `, helper("open"), g.site, strings.Join(g.traits, ","))
	before, errors := " { "+r.untraced(r.saveStatus()+open), ""
	if g.complains {
		before, errors = before+helper("listen")+"; ", ` 2>&"${_flow_errors-2}"`
	}
	resume, closing := r.resume(helper("enter")+"; ", ending)
	return before + "( " + resume, closing + ")" + errors + `; "${_flow_close-exit}"; } `
}

// watch has the guard look whether its producer changed an output, unless it cannot have, or another program is the one to.
func (r *rewriter) watch(g *guard, producer syntax.Node) {
	company := r.outputs.companyOf(producer)
	if !r.outputs.mayBeWrittenBy(g.statements) || company.handed && !r.outputs.handedOnBy(g.statements) {
		return
	}
	var paths, patterns []string
	for _, output := range r.step.Written {
		if output.Path != "" {
			paths, patterns = append(paths, output.Path), append(patterns, namePattern(output.Glob))
		}
	}
	if len(paths) == 0 {
		return
	}
	g.traits = append(g.traits, "watched")
	r.need(outputHelpers)
	r.need(setArray("_flow_outputs", paths) + "\n" + setArray("_flow_patterns", patterns))
	files := assignEach("_flow_drafts", r.outputs.drafts(producer, company)) + assignEach("_flow_targets", company.targets)
	r.library = append(r.library, fmt.Sprintf("_flow_files[%d]=%s", g.site, Quote(files)))
}

// namePattern is a pattern for find -name that matches at least the files of a glob.
func namePattern(glob string) string {
	if name := path.Base(glob); glob != "" && !strings.Contains(name, "{") {
		return name
	}
	return "*" + path.Ext(glob[strings.LastIndexByte(glob, '}')+1:])
}

// assignEach is code that expands the words into an array. It leaves out those that could do harm, or fail.
func assignEach(array string, words []*syntax.Word) string {
	var code strings.Builder
	for i, word := range words {
		var text strings.Builder
		mayFail := has(word, func(p *syntax.ParamExp) bool { return p.Excl || p.Index != nil || p.Slice != nil }) ||
			has(word, func(*syntax.ArithmExp) bool { return true })
		if isRepeatable(word) && !mayFail && syntax.NewPrinter().Print(&text, word) == nil && !strings.ContainsAny(text.String(), "?(") {
			fmt.Fprintf(&code, "%s[%d]=%s; ", array, i, &text)
		}
	}
	return code.String()
}
