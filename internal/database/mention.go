package database

import "slices"

// mention is what stands where a statement takes a table: a name, a file's name in quotes, or a call.
type mention struct {
	// parts are those between the dots.
	parts []token
	// arguments are set for a call, whose name parts is.
	arguments [][]token
}

// name has the letter case of the statement, and leaves out a catalog before the schema.
func (m mention) name() Name {
	last := len(m.parts) - 1
	return Name{at(m.parts, last-1).unquoted(), m.parts[last].unquoted()}
}

// clause is the state of mentions inside one pair of brackets.
type clause struct {
	// inFrom says that a comma brings another table, and expects that the next token starts one.
	inFrom, expects bool
	// hasOwnFrom marks the arguments of EXTRACT and the like.
	hasOwnFrom bool
	// inWith lasts until a WITH clause's main query. defining is the entry whose query comes next, or is open.
	inWith, recursive bool
	defining          string
	defined           []string
}

// mentions lists the tables of a statement's FROM clauses, apart from those that a WITH clause defines.
func (s Syntax) mentions(tokens []token) (found []mention) {
	open := []clause{{}}
	defined := map[string]int{}
	define := func(c *clause) {
		c.defined = append(c.defined, c.defining)
		defined[c.defining]++
	}
	takesUsing := false
	for i := 0; i < len(tokens); i++ {
		t, before, after, c := tokens[i], at(tokens, i-1), at(tokens, i+1), &open[len(open)-1]
		switch {
		case t.isAny("( [ {"):
			inner := clause{inFrom: c.expects, expects: c.expects, hasOwnFrom: before.isAny("extract substring substr trim overlay")}
			if c.inWith && c.defining == "" && !before.is("key") {
				c.inWith = false
			}
			c.expects = false
			open = append(open, inner)
		case t.isAny(") ] }"):
			if len(open) == 1 {
				continue
			}
			for _, name := range c.defined {
				defined[name]--
			}
			open = open[:len(open)-1]
			if c = &open[len(open)-1]; c.defining != "" && !after.isAny("as using") {
				define(c)
				c.defining, c.inWith = "", after.is(",")
			}
		case before.is("."):
		case t.is("with") && startsWithClause(tokens[i:]):
			*c = clause{inWith: true, recursive: after.is("recursive"), defined: c.defined}
		case c.inWith:
			if before.isAny("with recursive ,") && !t.is("recursive") {
				if c.defining = t.name(); c.recursive {
					define(c)
				}
			}
		case t.is("from"):
			if !c.hasOwnFrom && (!before.is("distinct") || !at(tokens, i-2).isAny("is not")) {
				c.inFrom, c.expects = true, true
			}
		case t.isAny("delete merge"):
			takesUsing = true
		case t.is("using"):
			c.expects = takesUsing && (!after.is("(") || !c.inFrom)
			c.inFrom = c.inFrom || c.expects
		case t.isAny("join straight_join") && !before.isAny("select for distinct"), t.is("update") && i == 0:
			c.inFrom, c.expects = true, true
		case t.isAny("table pivot unpivot summarize describe") && (i == 0 || before.isAny("( ) as all union except intersect")),
			t.is("in") && s.Brackets && !after.is("("):
			c.expects = true
		case t.is(","):
			c.expects = c.inFrom
		case t.isAny("select values where group having order limit qualify window union except intersect set returning"):
			c.inFrom, c.expects = false, false
		case !c.expects, t.isAny("lateral only oj"):
		case after.is(":") && !at(tokens, i+2).is(":"): // an alias before its table
			i++
		default:
			m := mentionAt(tokens, i)
			if len(m.parts) > 1 || len(m.parts) == 1 && (m.arguments != nil || defined[t.name()] == 0) {
				found = append(found, m)
			}
			c.expects = false
		}
	}
	return found
}

// startsWithClause tells a WITH clause from WITH ORDINALITY, WITH TIME ZONE and the like.
func startsWithClause(tokens []token) bool {
	next := 2
	if at(tokens, next).is("(") {
		next += groupSize(tokens[next+1:]) + 2
	}
	return at(tokens, 1).is("recursive") || at(tokens, next).is("as") && at(tokens, next+1).isAny("( materialized not")
}

func mentionAt(tokens []token, i int) (m mention) {
	for ; slices.Contains([]tokenKind{wordToken, nameToken, stringToken}, at(tokens, i).kind); i += 2 {
		m.parts = append(m.parts, tokens[i])
		if at(tokens, i+1).is("(") {
			m.arguments = argumentsOf(tokens, i)
		}
		if !at(tokens, i+1).is(".") {
			break
		}
	}
	return m
}

// Tables gives the names, in lower case, that stand in the script where a table does.
func (s Script) Tables(syntax Syntax) []Name {
	var names []Name
	for _, m := range syntax.mentions(syntax.tokens(s.Text)) {
		if m.arguments == nil {
			names = append(names, m.name().lower())
		}
	}
	return names
}
