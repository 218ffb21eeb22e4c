package database

import "slices"

// changeKind is what a statement does besides reading, as far as its words tell.
type changeKind uint8

const (
	// changesUnknown is any statement that is not known to be one of the others.
	changesUnknown changeKind = iota
	changesNothing
	// changesSession is a setting, a transaction's start or end, or upkeep that leaves all rows as they are.
	changesSession
	makesTemporary
	changesOneTable
)

// change is a changeKind, with the table that it makes or changes.
type change struct {
	kind changeKind
	// target is named by the tokens from first to last.
	target      Name
	first, last int
	// verb is in lower case. removes says that the target no longer has its name afterwards.
	verb    string
	removes bool
}

const (
	queryVerbs   = "( select from values table describe desc show summarize pivot unpivot"
	rowVerbs     = "insert replace update delete merge"
	sessionVerbs = "set reset pragma install load attach detach begin start commit end rollback savepoint release analyze vacuum checkpoint"
)

func changeOf(tokens []token) change {
	verb := mainVerb(tokens)
	for i, t := range tokens {
		if t.is("(") && at(tokens, i-1).isAny("as materialized") && at(tokens, i+1).isAny(rowVerbs) && !at(tokens, i+2).is("(") {
			return change{}
		}
	}
	switch t := at(tokens, verb); {
	case t.isAny(queryVerbs):
		return changeOfQuery(tokens, verb)
	case t.isAny(sessionVerbs) && !at(tokens, verb+1).isAny("data xml statement") && (!t.is("begin") || len(tokens) < 8 && !at(tokens, 1).is("not")):
		return change{kind: changesSession}
	case t.is("create"):
		return changeOfCreate(tokens)
	case t.isAny(rowVerbs + " truncate copy alter drop"):
		return changeOfWrite(tokens, verb)
	}
	return change{}
}

// mainVerb finds the word that follows any WITH clause or EXPLAIN.
func mainVerb(tokens []token) int {
	if !tokens[0].isAny("with explain") {
		return 0
	}
	for i := 1; i < len(tokens); i++ {
		if t := tokens[i]; t.is("(") && !tokens[i-1].is(")") {
			i += groupSize(tokens[i+1:]) + 1
		} else if t.isAny(queryVerbs+" "+rowVerbs+" create") && !tokens[i-1].isAny("with recursive ,") {
			return i
		}
	}
	return len(tokens)
}

// skipping passes over any of these words.
func skipping(tokens []token, i int, words string) int {
	for at(tokens, i).isAny(words) {
		i++
	}
	return i
}

// outside finds a word from i on that is in no brackets, or gives the end.
func outside(tokens []token, i int, words string) int {
	for ; i < len(tokens) && (!tokens[i].isAny(words) || at(tokens, i-1).is(".")); i++ {
		if tokens[i].is("(") {
			i += groupSize(tokens[i+1:]) + 1
		}
	}
	return min(i, len(tokens))
}

func changeAt(kind changeKind, tokens []token, first int) change {
	m := mentionAt(tokens, first)
	if len(m.parts) == 0 {
		return change{}
	}
	return change{kind: kind, target: m.name(), first: first, last: first + 2*len(m.parts) - 2}
}

func changeOfQuery(tokens []token, verb int) change {
	into := outside(tokens, verb, "into")
	switch next := at(tokens, into+1); {
	case into == len(tokens), next.is("@"), tokens[verb].is("unpivot"):
		return change{kind: changesNothing}
	case next.isAny("temp temporary"):
		return changeAt(makesTemporary, tokens, skipping(tokens, into+2, "table"))
	}
	return change{}
}

func changeOfCreate(tokens []token) change {
	i := skipping(tokens, 1, "or replace local global unique virtual")
	switch t := at(tokens, i); {
	case t.is("secret"):
		return change{kind: changesSession}
	case t.isAny("temp temporary"):
		return changeAt(makesTemporary, tokens, skipping(tokens, skipping(tokens, i+1, "recursive")+1, "if not exists"))
	case t.is("index"):
		return changeAt(changesOneTable, tokens, skipping(tokens, outside(tokens, i, "on")+1, "only"))
	}
	made := changeAt(changesOneTable, tokens, skipping(tokens, i+1, "if not exists"))
	if made.verb = "create"; made.target.Schema == "" && !at(tokens, i).is("table") {
		return change{}
	}
	return made
}

func (s Syntax) isTemp(name Name) bool { return name.Schema != "" && name.Schema == s.TempSchema }

func changeOfWrite(tokens []token, verb int) change {
	first := skipping(tokens, verb+1, "or replace ignore abort fail rollback low_priority into from only temporary table view macro function if exists")
	c := changeAt(changesOneTable, tokens, first)
	c.verb = tokens[verb].name()
	rest := tokens[min(c.last+1, len(tokens)):]
	has := func(words string) bool { return outside(rest, 0, words) < len(rest) }
	switch c.verb {
	case "update":
		if !setsOnlyFirst(tokens[c.last:]) {
			return change{}
		}
	case "delete":
		// MySQL's DELETE a FROM t AS a JOIN u.
		if at(rest, 0).is("from") {
			named := c.target.Table
			if c = changeAt(changesOneTable, tokens, c.last+2); c.kind == changesUnknown || calledIn(tokens[c.last:]) != named {
				return change{}
			}
			c.verb = "delete"
		}
	case "copy":
		if !has("from") {
			return change{}
		}
	case "alter":
		c.removes = at(rest, 0).is("rename") && at(rest, 1).isAny("to as")
	case "drop":
		c.removes = true
	}
	if at(rest, 0).is(",") && c.verb != "update" || at(rest, 0).is("index") || first == verb+1 && (c.verb == "drop" || c.verb == "alter") || c.verb != "alter" && has("cascade") {
		return change{}
	}
	return c
}

// calledIn gives the alias that follows the table's name that tokens start with, or else that name.
func calledIn(tokens []token) string {
	next := at(tokens, skipping(tokens, 1, "as"))
	if next.kind == nameToken || next.kind == wordToken && !next.isAny("set where using returning order limit join inner left right cross natural straight_join") {
		return next.unquoted()
	}
	return tokens[0].unquoted()
}

// setsOnlyFirst is false for MySQL's UPDATE of a join, unless each column that it sets is named as the first table's.
func setsOnlyFirst(tokens []token) bool {
	set := outside(tokens, 0, "set")
	if set == len(tokens) || outside(tokens[:set], 0, ", join straight_join") == set {
		return true
	}
	return !slices.ContainsFunc(splitAtCommas(tokens[set+1:outside(tokens, set, "where")]), func(assignment []token) bool {
		return at(assignment, 0).unquoted() != calledIn(tokens) || !at(assignment, 1).is(".")
	})
}
