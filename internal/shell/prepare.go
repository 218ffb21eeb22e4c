package shell

import (
	"fmt"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// helper is the start of a command that calls one of the library's functions, and that does nothing in another shell.
func helper(name string) string { return `"${_flow_` + name + `-:}"` }

// prepare has command run just before the statement in which node is expanded. For a stage that is the whole
// pipeline, since a stage that became a group would be another process to $! and kill.
func (r *rewriter) prepare(node syntax.Node, command string) {
	statement := r.statementOf(node)
	for {
		parent := r.parents[statement]
		if _, isCoproc := parent.(*syntax.CoprocClause); !isCoproc && asPipe(parent) == nil {
			break
		}
		statement = r.statementOf(parent)
	}
	r.preparations[statement] = append(r.preparations[statement], command)
}

func (r *rewriter) insertPreparations() {
	for statement, commands := range r.preparations {
		s, ending := r.spanOfStatements(statement)
		resume, closing := r.resume(r.saveStatus()+strings.Join(commands, "; ")+"; ", ending)
		if closing += "} "; statement.Background {
			// The & that ended the statement is now inside the group.
			closing += "; "
		}
		r.edits.wrap(s, statementLayer, " { "+resume, closing)
	}
}

// protectHereDocuments works round bash 5.2, which prints a substitution and parses it again, and loses the next
// semicolon after a here-document. It prints a function with line breaks instead.
func (r *rewriter) protectHereDocuments() {
	for node := range syntax.Preorder(r.file) {
		var statements []*syntax.Stmt
		if commands, ok := node.(*syntax.CmdSubst); ok && !commands.Backquotes {
			statements = commands.Stmts
		} else if process, ok := node.(*syntax.ProcSubst); ok {
			statements = process.Stmts
		}
		if len(statements) == 0 || !has(node, func(redirect *syntax.Redirect) bool {
			return redirect.Op == syntax.Hdoc || redirect.Op == syntax.DashHdoc
		}) {
			continue
		}
		s, ending := r.spanOfStatements(statements...)
		if slices.ContainsFunc(r.edits, func(e edit) bool { return e.layer != wordLayer && s.from <= e.from && e.to <= s.to }) {
			resume, closing := r.resume("unset -f _flow_whole; ", ending)
			r.edits.wrap(s, functionLayer, " "+r.untraced(r.saveStatus())+"_flow_whole() { "+resume, closing+`}; _flow_whole ${1+"$@"}`)
		}
	}
}

// saveStatus is the command that keeps $?, $_ and PIPESTATUS for resume. An array is not exported, even under set -a.
func (r *rewriter) saveStatus() string {
	if !r.readsStatus {
		return ""
	}
	return `_flow_was=("$?" "$_" "${PIPESTATUS[@]}"); `
}

// resume gives the text that runs commands and then brings back what saveStatus kept. The user's statements follow it,
// and closing follows them in place of their ending.
func (r *rewriter) resume(commands, ending string) (text, closing string) {
	if r.readsStatus {
		r.need(`_flow_resume=_flow_resume; _flow_resume() { return "$_flow_was"; }`)
		commands += `"${_flow_resume-eval}" "${_flow_on+${_flow_was[1]}}${_flow_on-(exit $_flow_was)}" && : "${_flow_was[1]}"; `
	}
	if text = r.untraced(commands); !strings.Contains(r.text, "PIPESTATUS") {
		return text, ending
	}
	// Every command sets PIPESTATUS, but the word of a case is no command.
	text += "case $((0"
	for i := range r.longestPipeline {
		text += fmt.Sprintf("${_flow_was[%d]+,PIPESTATUS[%d]=_flow_was[%[1]d]}", i+2, i)
	}
	return text + ")) in (*) ", " ;; esac; "
}

// untraced keeps commands out of what set -x shows.
func (r *rewriter) untraced(commands string) string {
	if !r.traces || commands == "" {
		return commands
	}
	return "{ " + commands + "} 2>/dev/null; "
}
