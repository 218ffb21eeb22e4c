package database

import (
	"slices"
	"strings"
)

// withClauses stands in for temporary views where a session can have none: each query gets the names in a WITH clause.
type withClauses struct {
	engine Engine
	// mindsCase says that each letter case of a name is a name of its own, as in MySQL on Linux.
	mindsCase bool
	// exposed have a schema in their real names, so that no entry reads itself.
	exposed []alias
}

func (w *withClauses) expose(a alias) {
	w.exposed = append(slices.DeleteFunc(w.exposed, func(old alias) bool { return old.as == a.as }), a)
}

func (w *withClauses) withExposed(sql string) string { return w.frame(sql, w.exposed) }

// frame gives the aliases to each outermost query of a statement, and adds no line. Each
// inner WITH gets them again, since in MariaDB its entries do not see an outer one.
func (w *withClauses) frame(sql string, aliases []alias) string {
	if len(aliases) == 0 {
		return sql
	}
	tokens := w.engine.Traits().Syntax.tokens(sql)
	var result strings.Builder
	copied := 0
	insert := func(at int, before string, visible []alias, after string) {
		if entries := w.entries(tokens, visible); entries != "" {
			result.WriteString(sql[copied:at] + before + entries + after)
			copied = at
		}
	}
	type query struct {
		end     int
		visible []alias
	}
	var open []query
	for i, t := range tokens {
		open = slices.DeleteFunc(open, func(q query) bool { return q.end <= i })
		visible := aliases
		if len(open) > 0 {
			visible = open[len(open)-1].visible
		}
		if defined, isClause := definedByWith(tokens[i:]); isClause {
			visible = slices.DeleteFunc(slices.Clone(visible), func(a alias) bool { return slices.Contains(defined, a.as) })
			if tokens[i+1].is("RECURSIVE") {
				t = tokens[i+1]
			}
			insert(t.end(), " ", visible, ",")
		} else if len(open) == 0 && (t.is("SELECT") || i == 0 && (t.is("(") || joinsAlias(tokens, aliases))) {
			insert(t.start, "WITH ", visible, " ")
		} else {
			continue
		}
		open = append(open, query{i + groupSize(tokens[i:]), visible})
	}
	return result.String() + sql[copied:]
}

// entries defines the aliases that the tokens mention.
func (w *withClauses) entries(tokens []token, aliases []alias) string {
	var spellings, entries []string
	for _, t := range tokens {
		i := slices.IndexFunc(aliases, func(a alias) bool { return a.as == t.name() })
		if i < 0 {
			continue
		}
		spelling := strings.Trim(t.text, "`\"")
		if !w.mindsCase || !strings.EqualFold(spelling, aliases[i].as) {
			spelling = aliases[i].as
		}
		if !slices.Contains(spellings, spelling) {
			spellings = append(spellings, spelling)
			entries = append(entries, w.engine.Quote(spelling)+" AS ("+selectColumns(w.engine, QuoteName(w.engine, aliases[i].real), aliases[i].columns)+")")
		}
	}
	return strings.Join(entries, ", ")
}

// joinsAlias finds an UPDATE or DELETE that reads an alias outside any query. MariaDB refuses a WITH there, which beats reading another table.
func joinsAlias(tokens []token, aliases []alias) bool {
	if !tokens[0].is("UPDATE") && !tokens[0].is("DELETE") {
		return false
	}
	for i := 1; i < len(tokens) && !tokens[i].is("SET") && !tokens[i].is("WHERE"); i++ {
		if tokens[i].is("(") {
			i += 1 + groupSize(tokens[i+1:])
		} else if (tokens[i-1].is("JOIN") || tokens[i-1].is(",")) && slices.ContainsFunc(aliases, func(a alias) bool { return a.as == tokens[i].name() }) {
			return true
		}
	}
	return false
}

// definedByWith lists the names that a WITH clause at the start of tokens takes for itself. It leaves
// out one that the clause reads too, so that the server refuses the clash and reads no other table.
func definedByWith(tokens []token) (names []string, isClause bool) {
	is := func(i int, text string) bool { return i < len(tokens) && tokens[i].is(text) }
	if !is(0, "WITH") {
		return nil, false
	}
	recursive, at := is(1, "RECURSIVE"), 1
	if recursive {
		at++
	}
	for more := true; more; at++ {
		named := at
		if at++; is(at, "(") {
			at += groupSize(tokens[at+1:]) + 2
		}
		if !is(at, "AS") || !is(at+1, "(") {
			break
		}
		at += groupSize(tokens[at+2:]) + 3
		name, read := tokens[named].name(), false
		for i := 1; i < min(at, len(tokens)); i++ {
			read = read || i != named && tokens[i].name() == name && !tokens[i-1].is(".")
		}
		if isClause, more = true, is(at, ","); recursive || !read {
			names = append(names, name)
		}
	}
	return names, isClause
}

// groupSize counts the tokens before the parenthesis that closes the group they are in.
func groupSize(tokens []token) int {
	depth := 0
	for i, t := range tokens {
		if t.is("(") {
			depth++
		} else if t.is(")") {
			if depth--; depth < 0 {
				return i
			}
		}
	}
	return len(tokens)
}
