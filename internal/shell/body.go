package shell

import (
	"iter"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// body is a parsed body, and what is true of it as a whole.
type body struct {
	text string
	// masked is the text that was parsed. It differs from text in the unread parts, and in some subscripts.
	masked string
	unread []unreadPart
	file   *syntax.File

	parents   map[syntax.Node]syntax.Node
	functions map[string][]*syntax.FuncDecl
	aliases   map[string]bool
	// runsUnseenCode is true if it has source or eval, and so may have functions that are not in its text.
	runsUnseenCode bool
	// readsStatus is false if nothing in it can tell what $?, $_ or PIPESTATUS are.
	readsStatus           bool
	traces, refusesUnset  bool
	listsTraps, namesJobs bool
	longestPipeline       int
}

func newBody(text string, file *syntax.File) *body {
	b := &body{text: text, file: file, parents: map[syntax.Node]syntax.Node{}, functions: map[string][]*syntax.FuncDecl{}, aliases: map[string]bool{}}
	var path []syntax.Node
	syntax.Walk(file, func(node syntax.Node) bool {
		if node == nil {
			path = path[:len(path)-1]
			return true
		}
		if len(path) > 0 {
			b.parents[node] = path[len(path)-1]
		}
		path = append(path, node)
		if function, ok := node.(*syntax.FuncDecl); ok && function.Name != nil {
			b.functions[function.Name.Value] = append(b.functions[function.Name.Value], function)
		} else if call, ok := node.(*syntax.CallExpr); ok && len(call.Args) > 0 {
			b.noteCall(call.Args[0].Lit(), call.Args[1:])
		} else if statement, ok := node.(*syntax.Stmt); ok {
			b.longestPipeline = max(b.longestPipeline, len(stagesOf(statement)))
		}
		return true
	})
	b.readsStatus = b.readsStatus || b.runsUnseenCode || slices.ContainsFunc([]string{"$?", "${?", "$_", "${_", "${!", "PIPESTATUS"},
		func(sign string) bool { return strings.Contains(text, sign) })
	return b
}

func (b *body) noteCall(name string, args []*syntax.Word) {
	switch name {
	case "source", ".", "eval":
		b.runsUnseenCode = true
	case "exit", "return":
		b.readsStatus = b.readsStatus || len(args) == 0
	case "trap":
		b.listsTraps = b.listsTraps || len(args) == 0 || args[0].Lit() == "-p"
	case "jobs":
		b.namesJobs = true
	}
	for _, arg := range args {
		switch text := arg.Lit(); name {
		case "alias":
			alias, _, _ := strings.Cut(b.source(arg), "=")
			b.aliases[strings.Trim(alias, `"'`)] = true
		case "kill":
			b.namesJobs = b.namesJobs || strings.Contains(b.source(arg), "%")
		case "set":
			b.traces = b.traces || text == "xtrace" || strings.HasPrefix(text, "-") && strings.Contains(text, "x")
			b.refusesUnset = b.refusesUnset || text == "nounset" || strings.HasPrefix(text, "-") && strings.Contains(text, "u")
		}
	}
}

// all yields the nodes of one type in root, which counts too.
func all[T syntax.Node](root syntax.Node) iter.Seq[T] {
	return func(yield func(T) bool) {
		for node := range syntax.Preorder(root) {
			if found, ok := node.(T); ok && !yield(found) {
				return
			}
		}
	}
}

// has reports whether root holds a node of that type that passes the test.
func has[T syntax.Node](root syntax.Node, test func(T) bool) bool {
	for node := range all[T](root) {
		if test(node) {
			return true
		}
	}
	return false
}

// ancestors yields each node around node, from the inside out, with the one of its children that leads there.
func (b *body) ancestors(node syntax.Node) iter.Seq2[syntax.Node, syntax.Node] {
	return func(yield func(parent, child syntax.Node) bool) {
		for child := node; b.parents[child] != nil && yield(b.parents[child], child); {
			child = b.parents[child]
		}
	}
}

// statementOf is the innermost statement around node.
func (b *body) statementOf(node syntax.Node) *syntax.Stmt {
	for parent := range b.ancestors(node) {
		if statement, ok := parent.(*syntax.Stmt); ok {
			return statement
		}
	}
	return nil
}

// withFunctions gives the statements, and the bodies of the functions that they may call.
func (b *body) withFunctions(statements ...*syntax.Stmt) []*syntax.Stmt {
	statements = slices.Clone(statements)
	for i := 0; i < len(statements); i++ {
		for call := range all[*syntax.CallExpr](statements[i]) {
			for _, function := range b.functions[nameOf(call)] {
				if !slices.Contains(statements, function.Body) {
					statements = append(statements, function.Body)
				}
			}
		}
	}
	return statements
}

// nameOf is what a command calls, or "" if it is not a simple command or its name is not written out.
func nameOf(command syntax.Command) string {
	if call, ok := command.(*syntax.CallExpr); ok && len(call.Args) > 0 {
		return call.Args[0].Lit()
	}
	return ""
}

// programOf is as nameOf, but "" for a function or an alias of the body's.
func (b *body) programOf(command syntax.Command) string {
	if name := nameOf(command); b.functions[name] == nil && !b.aliases[name] {
		return name
	}
	return ""
}

// isOneCommand is true of a statement that runs one program or builtin, so that its status tells all about it.
func (b *body) isOneCommand(statement *syntax.Stmt) bool {
	switch program := b.programOf(statement.Cmd); program {
	case "":
		return statement.Cmd == nil
	case "source", ".", "eval", "command", "builtin":
		return false
	default:
		return !b.runsUnseenCode || toolOf(program) != unknownTool || program == "jobs" || program == "trap"
	}
}

func asPipe(node syntax.Node) *syntax.BinaryCmd {
	if binary, ok := node.(*syntax.BinaryCmd); ok && (binary.Op == syntax.Pipe || binary.Op == syntax.PipeAll) {
		return binary
	}
	return nil
}

// stagesOf gives the stages of a pipeline, or else the statement itself.
func stagesOf(statement *syntax.Stmt) []*syntax.Stmt {
	if pipe := asPipe(statement.Cmd); pipe != nil {
		return append(stagesOf(pipe.X), stagesOf(pipe.Y)...)
	}
	return []*syntax.Stmt{statement}
}

func isSubstitution(node syntax.Node) bool {
	switch node.(type) {
	case *syntax.CmdSubst, *syntax.ProcSubst:
		return true
	}
	return false
}

func usesVariable(root syntax.Node, name string) bool {
	return has(root, func(p *syntax.ParamExp) bool { return p.Param != nil && p.Param.Value == name })
}

// plainVariable gives NAME if part is $NAME or ${NAME}.
func plainVariable(part syntax.WordPart) string {
	p, ok := part.(*syntax.ParamExp)
	if !ok || p.Param == nil || p.Excl || p.Length || p.Index != nil || p.Slice != nil || p.Repl != nil || p.Exp != nil {
		return ""
	}
	return p.Param.Value
}

// isRepeatable is true of a word or a part of one that may be expanded a second time, by an earlier command.
func isRepeatable(root syntax.Node) bool {
	return !has(root, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.ParamExp:
			assigns := node.Exp != nil && (node.Exp.Op == syntax.AssignUnset || node.Exp.Op == syntax.AssignUnsetOrNull)
			return assigns || node.Param == nil || slices.Contains([]string{"?", "_", "PIPESTATUS", "LINENO", "RANDOM", "BASHPID"}, node.Param.Value)
		case *syntax.UnaryArithm:
			return node.Op == syntax.Inc || node.Op == syntax.Dec
		case *syntax.BinaryArithm:
			return strings.HasSuffix(node.Op.String(), "=")
		}
		return isSubstitution(node)
	})
}
