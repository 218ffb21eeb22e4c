package shell

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// outputs tells what a body's text shows of who writes the step's outputs. The rest is seen when it runs.
type outputs struct {
	*body
	// files are the outputs' own names, and variables those that the body has set from them.
	files, variables []string
	// allLocal is false if one is a table or a remote file, which cannot be watched.
	allLocal bool
	// users are the simple commands that name one.
	users []*syntax.Stmt
}

func findOutputs(step Step, b *body) *outputs {
	o := &outputs{body: b, allLocal: true}
	for _, output := range step.Written {
		o.allLocal = o.allLocal && output.Path != ""
		if output.Glob == "" && strings.Contains(b.text, path.Base(output.Name)) {
			o.files = append(o.files, path.Base(output.Name))
		}
	}
	assignments := assignmentsIn(b)
	for found := true; found; {
		found = false
		for _, a := range assignments {
			// In n=$(wc -l < $OUTPUT), n is no name.
			if a.value != nil && !slices.Contains(o.variables, a.variable) && !has(a.value, isSubstitution) && o.namedIn(a.value) {
				o.variables, found = append(o.variables, a.variable), true
			}
		}
	}
	for statement := range all[*syntax.Stmt](b.file) {
		if call, ok := statement.Cmd.(*syntax.CallExpr); ok && len(call.Args) > 0 && o.namedIn(statement) {
			o.users = append(o.users, statement)
		}
	}
	return o
}

func isOutputVariable(name string) bool { return InFamily(name, "OUTPUT") && name != "OUTPUTN" }

// namedIn also finds a name in the text of another program, as in python -c.
func (o *outputs) namedIn(node syntax.Node) bool {
	text := o.source(node)
	return slices.ContainsFunc(strings.FieldsFunc(text, func(r rune) bool { return !inWord(r) }), isOutputVariable) ||
		slices.ContainsFunc(o.variables, func(variable string) bool { return usesVariable(node, variable) }) ||
		slices.ContainsFunc(o.files, func(file string) bool {
			return mentions(text, file, func(r rune) bool { return inWord(r) || strings.ContainsRune(".-$", r) })
		})
}

// is is true of a word that is an output or lies in one, and false of $OUTPUT.log.
func (o *outputs) is(word *syntax.Word) bool {
	text := strings.NewReplacer(`"`, "", "'", "", "{", "", "}", "").Replace(o.source(word))
	first, _, _ := strings.Cut(text, "/")
	variable, isVariable := strings.CutPrefix(first, "$")
	return isVariable && isOutputVariable(variable) || slices.Contains(o.files, path.Base(text))
}

// surelyWrittenBy is true of statements that redirect or tee to an output, or that hand a table or remote file to a program.
func (o *outputs) surelyWrittenBy(statements []*syntax.Stmt) bool {
	if !o.allLocal && o.handedOnBy(statements) {
		return true
	}
	return slices.ContainsFunc(o.withFunctions(statements...), func(root *syntax.Stmt) bool {
		return has(root, func(node syntax.Node) bool {
			switch node := node.(type) {
			case *syntax.Redirect:
				return writesFile(node) && o.is(node.Word)
			case *syntax.CallExpr:
				return nameOf(node) == "tee" && o.namedIn(node)
			case *syntax.ProcSubst:
				// It outlives its statement, so what it writes cannot be watched.
				return node.Op == syntax.CmdOut && (o.namedIn(node) || has(node, writesFile))
			}
			return false
		})
	})
}

// handedOnBy is true of statements that give an output's name to something that could write it.
func (o *outputs) handedOnBy(statements []*syntax.Stmt) bool {
	return slices.ContainsFunc(o.withFunctions(statements...), func(root *syntax.Stmt) bool {
		return has(root, func(statement *syntax.Stmt) bool {
			call, ok := statement.Cmd.(*syntax.CallExpr)
			if !ok || len(call.Args) == 0 || slices.Contains([]tool{builtinTool, filterTool}, toolOf(o.programOf(call))) {
				return false
			}
			return o.namedIn(call) || slices.ContainsFunc(statement.Redirs, func(redirect *syntax.Redirect) bool {
				return redirect.Hdoc != nil && o.namedIn(redirect.Hdoc)
			})
		})
	})
}

// mayBeWrittenBy is false of statements that can write nothing but their standard output and error.
func (o *outputs) mayBeWrittenBy(statements []*syntax.Stmt) bool {
	return slices.ContainsFunc(o.withFunctions(statements...), func(root *syntax.Stmt) bool {
		return has(root, writesFile) || has(root, func(call *syntax.CallExpr) bool {
			switch toolOf(o.programOf(call)) {
			case eitherTool:
				return len(statements) > 1 || statements[0].Cmd != call
			case scriptedTool:
				return o.namedIn(call) || strings.Contains(o.source(call), " -f") || has(call, isSubstitution) ||
					has(call, func(p *syntax.ParamExp) bool { return p.Param == nil || !InFamily(p.Param.Value, "INPUT") })
			case writerTool:
				return true
			}
			return o.callsUnknown(call)
		})
	})
}

// company is what runs at the same time as a producer.
type company struct {
	// targets are the files that it redirects to, and args the text of its arguments.
	targets []*syntax.Word
	args    []string
	// handed is true if it is given an output's name.
	handed bool
}

func (o *outputs) companyOf(producer syntax.Node) (c company) {
	add := func(node syntax.Node) {
		if redirect, ok := node.(*syntax.Redirect); ok && writesFile(redirect) {
			c.targets = append(c.targets, redirect.Word)
		} else if call, ok := node.(*syntax.CallExpr); ok && toolOf(o.programOf(call)) == unknownTool {
			for _, arg := range call.Args {
				c.args = append(c.args, o.source(arg))
			}
		}
	}
	for parent, child := range o.ancestors(producer) {
		if statement, ok := parent.(*syntax.Stmt); ok {
			for _, redirect := range statement.Redirs {
				add(redirect)
			}
		} else if call, ok := parent.(*syntax.CallExpr); ok {
			add(call)
			c.handed = c.handed || slices.ContainsFunc(call.Args, func(arg *syntax.Word) bool { return arg != child && o.namedIn(arg) })
		} else if pipe := asPipe(parent); pipe != nil {
			other := pipe.X
			if other == child {
				other = pipe.Y
			}
			c.handed = c.handed || o.handedOnBy([]*syntax.Stmt{other})
			for _, root := range o.withFunctions(other) {
				for node := range syntax.Preorder(root) {
					add(node)
				}
			}
		}
	}
	return c
}

// drafts are the words beside an output in the next commands after a producer, such as tmp in "mv tmp $OUTPUT".
func (o *outputs) drafts(producer syntax.Node, c company) (words []*syntax.Word) {
	// Without a bound, the library of a long body would grow with the square of its length.
	const reach = 20
	first := slices.IndexFunc(o.users, func(user *syntax.Stmt) bool { return user.Pos().After(producer.End()) })
	if first < 0 {
		return nil
	}
	for _, user := range o.users[first:min(first+reach, len(o.users))] {
		words = append(words, user.Cmd.(*syntax.CallExpr).Args[1:]...)
		for _, redirect := range user.Redirs {
			if redirect.Op == syntax.RdrIn {
				words = append(words, redirect.Word)
			}
		}
	}
	return slices.DeleteFunc(words, func(word *syntax.Word) bool { return slices.Contains(c.args, o.source(word)) })
}
