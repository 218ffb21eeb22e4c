package shell

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// arguments is the variable that stands for $1, $2, $@ and $*.
const arguments = "@"

// assignment is one way in which a body gives a variable a value.
type assignment struct {
	variable string
	// value is nil if it comes from a command, such as read.
	value *syntax.Word
	// each is true if the word is split and matched against files, and the variable gets one of the results at a time.
	each bool
	// partial is true if the variable gets other things too: it is an array, or it is appended to.
	partial bool
}

func assignmentsIn(b *body) (found []assignment) {
	addEach := func(variable string, words []*syntax.Word, partial bool) {
		for _, word := range words {
			found = append(found, assignment{variable, word, true, partial})
		}
	}
	empty := &syntax.Word{Parts: []syntax.WordPart{&syntax.Lit{}}}
	for node := range syntax.Preorder(b.file) {
		switch node := node.(type) {
		case *syntax.Assign:
			switch {
			case node.Name == nil:
			case node.Array != nil:
				for _, element := range node.Array.Elems {
					if element.Value != nil {
						addEach(node.Name.Value, []*syntax.Word{element.Value}, true)
					}
				}
			case node.Value == nil:
				found = append(found, assignment{variable: node.Name.Value, value: empty})
			default:
				found = append(found, assignment{variable: node.Name.Value, value: node.Value, partial: node.Append || node.Index != nil})
			}
		case *syntax.WordIter:
			if addEach(node.Name.Value, node.Items, false); !node.InPos.IsValid() {
				addEach(node.Name.Value, []*syntax.Word{{Parts: []syntax.WordPart{&syntax.ParamExp{Short: true, Param: &syntax.Lit{Value: arguments}}}}}, false)
			}
		case *syntax.ParamExp:
			if node.Exp != nil && node.Exp.Word != nil && node.Param != nil && (node.Exp.Op == syntax.AssignUnset || node.Exp.Op == syntax.AssignUnsetOrNull) {
				found = append(found, assignment{variable: node.Param.Value, value: node.Exp.Word})
			}
		case *syntax.CallExpr:
			name := nameOf(node)
			if name == "set" || b.functions[name] != nil {
				addEach(arguments, node.Args[1:], true)
			}
			for _, variable := range b.variablesSetBy(node) {
				if name == "unset" {
					found = append(found, assignment{variable: variable, value: empty})
				} else {
					found = append(found, assignment{variable: variable})
				}
			}
		}
	}
	return found
}

// variablesSetBy lists the variables that a builtin may set. It errs towards too many.
func (b *body) variablesSetBy(call *syntax.CallExpr) (variables []string) {
	words := func() []string {
		return slices.DeleteFunc(strings.FieldsFunc(b.source(call), func(r rune) bool { return !inWord(r) && r != '$' }),
			func(word string) bool { return !syntax.ValidName(word) })
	}
	switch name := nameOf(call); {
	case slices.Contains([]string{"read", "mapfile", "readarray", "getopts", "unset"}, name):
		return words()
	case name == "printf" && len(call.Args) > 2 && call.Args[1].Lit() == "-v":
		return []string{call.Args[2].Lit()}
	case name == "eval":
		return slices.DeleteFunc(words(), func(word string) bool { return !strings.Contains(b.source(call), word+"=") })
	}
	return nil
}
