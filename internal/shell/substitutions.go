package shell

import (
	_ "embed"
	"fmt"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

//go:embed substitutions.bash
var substitutionHelpers string

// checkSubstitutions makes a failure in $(…) or <(…) count wherever that of a command would. bash's inherit_errexit
// is no help: it reaches into sourced files, and stops a substitution early without telling anyone.
func (r *rewriter) checkSubstitutions() {
	for node := range syntax.Preorder(r.file) {
		switch node := node.(type) {
		case *syntax.CmdSubst:
			if len(node.Stmts) > 0 && !r.mayFail(node) {
				r.checkCommands(node)
			}
		case *syntax.ParamExp:
			// bash 3.2 would take a "?" in the offset of ${x:offset:length} for the start of a ?: b.
			if node.Slice != nil && node.Slice.Offset != nil && has(node.Slice.Offset, isSubstitution) {
				r.edits.wrap(r.spanOf(node.Slice.Offset), stageLayer, "(", ")")
			}
		case *syntax.ProcSubst:
			if len(node.Stmts) > 0 && node.Op == syntax.CmdIn && !r.mayFail(node) && !r.isLookedAfter(node) {
				r.checkProcess(node)
			}
		}
	}
}

// mayFail is true where the text shows that errexit is off: in a condition, before && or ||, and after "!".
func (r *rewriter) mayFail(node syntax.Node) bool {
	for parent, child := range r.ancestors(node) {
		statement, _ := child.(*syntax.Stmt)
		allowed := statement != nil && statement.Negated
		switch parent := parent.(type) {
		case *syntax.FuncDecl:
			return false
		case *syntax.BinaryCmd:
			allowed = allowed || asPipe(parent) == nil && parent.X == statement
		case *syntax.IfClause:
			allowed = allowed || slices.Contains(parent.Cond, statement)
		case *syntax.WhileClause:
			allowed = allowed || slices.Contains(parent.Cond, statement)
		}
		if allowed {
			return true
		}
	}
	return false
}

// noteErrexit gives a substitution a site, whose entry in _flow_strict is set while a failure there counts.
func (r *rewriter) noteErrexit(node syntax.Node) (site int) {
	site = r.newSite(node)
	r.need(substitutionHelpers)
	r.prepare(node, fmt.Sprintf("%s %d", helper("note"), site))
	return site
}

func (r *rewriter) checkCommands(node *syntax.CmdSubst) {
	counted := r.givesStatus(node)
	tellsAll := len(node.Stmts) == 1 && r.statusTellsAll(node.Stmts[0]) && (counted || !hasAllowedFailure(node))
	if counted && tellsAll {
		return
	}
	site := r.noteErrexit(node)
	if !tellsAll {
		s, ending := r.spanOfStatements(node.Stmts...)
		end := ""
		if !counted {
			end, ending = r.reachedEnd(node, site, ending)
		}
		resume, closing := r.resume(fmt.Sprintf("%s%s %d; ", r.saveStatus(), helper("inherit"), site), ending)
		r.edits.wrap(s, substitutionLayer, " "+resume, end+strings.TrimSuffix(closing, "; "))
	}
	if !counted {
		// This expands to nothing, or ends the shell before the command runs with what is left of its words.
		r.edits.wrap(r.spanOf(node), wordLayer, "", fmt.Sprintf("${_flow_strict[%d*($?>0)]+${_flow?a command substitution failed}}", site))
	}
}

func (r *rewriter) checkProcess(node *syntax.ProcSubst) {
	g := guard{site: r.noteErrexit(node), statements: node.Stmts, traits: []string{"substituted"}}
	r.need(producerHelpers)
	r.need("trap _flow_stop URG")
	if r.outputs.surelyWrittenBy(node.Stmts) {
		g.traits = append(g.traits, "writer")
	} else {
		g.complains = r.mayComplain(node.Stmts)
		r.watch(&g, node)
	}
	s, ending := r.spanOfStatements(node.Stmts...)
	end, ending := r.reachedEnd(node, g.site, ending)
	before, after := r.guardText(g, ending)
	r.edits.wrap(s, substitutionLayer, before, end+after)
}

// reachedEnd gives a last command, if one is needed, that passes $([ -n "$x" ] && echo yes). Under errexit, what comes
// so far has not failed.
func (r *rewriter) reachedEnd(node syntax.Node, site int, ending string) (command, newEnding string) {
	if !hasAllowedFailure(node) {
		return "", ending
	}
	command = fmt.Sprintf(`exit "$((${_flow_strict[%d]+0*}$?))"`, site)
	if r.traces {
		command = "{ " + command + "; } 2>/dev/null"
	}
	return ending + command, "; "
}

func hasAllowedFailure(root syntax.Node) bool {
	return has(root, func(statement *syntax.Stmt) bool {
		list, ok := statement.Cmd.(*syntax.BinaryCmd)
		return statement.Negated || ok && list.Op == syntax.AndStmt || nameOf(statement.Cmd) == "set"
	})
}

// statusTellsAll is true of a statement that errexit would not stop any sooner.
func (r *rewriter) statusTellsAll(statement *syntax.Stmt) bool {
	if list, ok := statement.Cmd.(*syntax.BinaryCmd); ok {
		return (asPipe(list) == nil || r.statusTellsAll(list.X)) && r.statusTellsAll(list.Y)
	}
	return r.isOneCommand(statement) && !has(statement, isSubstitution)
}

// givesStatus is true of the last substitution in a statement such as x=$(…), whose status bash itself counts.
func (r *rewriter) givesStatus(node *syntax.CmdSubst) bool {
	statement := r.statementOf(node)
	call, ok := statement.Cmd.(*syntax.CallExpr)
	return ok && len(call.Args) == 0 && !has(call, func(other *syntax.CmdSubst) bool { return other.Pos().After(node.Right) }) &&
		!slices.ContainsFunc(statement.Redirs, func(redirect *syntax.Redirect) bool { return has(redirect, isSubstitution) })
}

// isLookedAfter is true if the body takes $! in or right after the statement, to wait for the process or to end it.
func (r *rewriter) isLookedAfter(node *syntax.ProcSubst) bool {
	statement := r.statementOf(node)
	for next := range all[*syntax.Stmt](r.file) {
		if next.Pos().After(node.End()) && !endOf(statement).After(next.Pos()) {
			return usesVariable(statement, "!") || !statement.Background && takesLastJob(next)
		}
	}
	return usesVariable(statement, "!")
}

// takesLastJob is true of a statement that uses $! and starts no job of its own.
func takesLastJob(statement *syntax.Stmt) bool {
	return usesVariable(statement, "!") && !has(statement, func(inner *syntax.Stmt) bool { return inner.Background })
}
