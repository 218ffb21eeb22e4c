package steps

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// fragile is what the shell splits at, or matches against files, in the value of an unquoted variable.
const fragile = " \t\n*?[\\"

// nameQuoter knows the variables in a body that hold names which the shell would take apart.
type nameQuoter struct {
	single map[string]bool
	lists  map[string][]string
}

func fragileNames(job *Job) nameQuoter {
	q := nameQuoter{single: map[string]bool{}, lists: map[string][]string{}}
	for _, entry := range job.Env {
		name, value, _ := strings.Cut(entry, "=")
		if holdsOneName(job, name) && strings.ContainsAny(value, fragile) && mentions(job.Body, name) {
			q.single[name] = true
		}
	}
	for _, list := range nameLists(job) {
		if !mentions(job.Body, list.variable) {
			continue
		}
		if values := list.values(); slices.ContainsFunc(values, func(value string) bool { return strings.ContainsAny(value, fragile) }) {
			q.lists[list.variable] = values
		}
	}
	return q
}

func (q nameQuoter) none() bool { return len(q.single)+len(q.lists) == 0 }

func holdsOneName(job *Job, variable string) bool {
	if inFamily(variable, "INPUT") || inFamily(variable, "OUTPUT") {
		return variable != "INPUTS" && variable != "OUTPUTS"
	}
	return variable == "BASE" || slices.Contains(job.Wildcards, variable)
}

// inFamily reports whether variable is one that flow sets for a step's inputs, or for its outputs.
func inFamily(variable, family string) bool {
	suffix, ok := strings.CutPrefix(variable, family)
	suffix = strings.TrimLeft(suffix, "0123456789")
	return ok && (suffix == "" || suffix == "S" || suffix == "N" || suffix == "S_FILE" || suffix == "_DB")
}

// quote puts double quotes round each name that stands bare in a word that the shell would split.
func (q nameQuoter) quote(file *syntax.File, r *rewrite) {
	if q.none() {
		return
	}
	for q.follow(file) {
	}
	for node := range syntax.Preorder(file) {
		for _, word := range splitWords(node) {
			for _, part := range word.Parts {
				if list := q.list(part); list != nil {
					q.expandAsArray(list, r)
				} else if _, quoted := part.(*syntax.DblQuoted); !quoted && q.isName(part) {
					r.insert(part.Pos(), `"`)
					r.insert(part.End(), `"`)
				}
			}
		}
	}
}

// splitWords are the node's own words in which a bare variable is split or taken for a pattern.
func splitWords(node syntax.Node) []*syntax.Word {
	switch node := node.(type) {
	case *syntax.CallExpr:
		return node.Args
	case *syntax.WordIter:
		return node.Items
	case *syntax.CaseItem:
		return node.Patterns
	case *syntax.ArrayElem:
		if node.Value != nil {
			return []*syntax.Word{node.Value}
		}
	case *syntax.Redirect:
		if node.Op != syntax.Hdoc && node.Op != syntax.DashHdoc && node.Op != syntax.WordHdoc {
			return []*syntax.Word{node.Word}
		}
	}
	return nil
}

// follow adds the variables that the body sets from names, as in "for f in $INPUTS", and reports whether it found any.
func (q nameQuoter) follow(file *syntax.File) (found bool) {
	add := func(variable *syntax.Lit) {
		found = found || !q.single[variable.Value]
		q.single[variable.Value] = true
	}
	for node := range syntax.Preorder(file) {
		switch node := node.(type) {
		case *syntax.WordIter:
			for _, item := range node.Items {
				if q.isOneName(item.Parts) || slices.ContainsFunc(item.Parts, func(part syntax.WordPart) bool { return q.list(part) != nil }) {
					add(node.Name)
				}
			}
		case *syntax.Assign:
			if node.Name != nil && node.Value != nil && !node.Append && q.isOneName(node.Value.Parts) {
				add(node.Name)
			}
		}
	}
	return found
}

// isOneName is true of $INPUT.tmp, and false of "-i $INPUT -v", which is meant to be split.
func (q nameQuoter) isOneName(parts []syntax.WordPart) bool {
	return slices.ContainsFunc(parts, q.isName) && !slices.ContainsFunc(parts, hasBlank)
}

func hasBlank(part syntax.WordPart) bool {
	switch part := part.(type) {
	case *syntax.Lit:
		return strings.ContainsAny(part.Value, " \t\n")
	case *syntax.SglQuoted:
		return strings.ContainsAny(part.Value, " \t\n")
	case *syntax.DblQuoted:
		return slices.ContainsFunc(part.Parts, hasBlank)
	}
	return false
}

func (q nameQuoter) isName(part syntax.WordPart) bool {
	switch part := part.(type) {
	case *syntax.ParamExp:
		// ${INPUT:+-i $INPUT} gives other words than the name.
		alternate := part.Exp != nil && (part.Exp.Op == syntax.AlternateUnset || part.Exp.Op == syntax.AlternateUnsetOrNull)
		return part.Param != nil && q.single[part.Param.Value] && !alternate
	case *syntax.DblQuoted:
		return q.isOneName(part.Parts)
	case *syntax.CmdSubst:
		if len(part.Stmts) == 1 && slices.Contains([]string{"basename", "dirname", "realpath", "readlink"}, programOf(part.Stmts[0])) {
			return slices.ContainsFunc(part.Stmts[0].Cmd.(*syntax.CallExpr).Args, func(word *syntax.Word) bool { return q.isOneName(word.Parts) })
		}
	}
	return false
}

// list gives part if it is a plain $INPUTS or $OUTPUTS with a fragile name in it.
func (q nameQuoter) list(part syntax.WordPart) *syntax.ParamExp {
	if variable := plainVariable(part); variable != nil && q.lists[variable.Param.Value] != nil {
		return variable
	}
	return nil
}

// plainVariable gives part if it is $NAME or ${NAME}.
func plainVariable(part syntax.WordPart) *syntax.ParamExp {
	variable, ok := part.(*syntax.ParamExp)
	if !ok || variable.Param == nil {
		return nil
	}
	signs := len("${}")
	if variable.Short {
		signs = len("$")
	}
	if int(variable.End().Offset()-variable.Pos().Offset()) != len(variable.Param.Value)+signs {
		return nil
	}
	return variable
}

// expandAsArray turns $INPUTS into "${_flow_INPUTS[@]}".
func (q nameQuoter) expandAsArray(list *syntax.ParamExp, r *rewrite) {
	var array strings.Builder
	for _, value := range q.lists[list.Param.Value] {
		array.WriteString(" " + strings.ReplaceAll(shellQuote(value), "\n", `'$'\n''`))
	}
	r.declare("_flow_" + list.Param.Value + "=(" + array.String() + " ); ")
	opening, closing := "_flow_", "[@]"
	if list.Short {
		opening, closing = "{"+opening, closing+"}"
	}
	r.insert(list.Pos(), `"`)
	r.insert(list.Param.Pos(), opening)
	r.insert(list.Param.End(), closing)
	r.insert(list.End(), `"`)
}
