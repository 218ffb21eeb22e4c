package database

import (
	"context"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// exposedTable stands in for a temporary view, which MySQL lacks, as an entry of each query's WITH.
type exposedTable struct{ name, query string }

func (c *mysqlConn) Expose(_ context.Context, as string, real Name, columns []string) error {
	c.exposed = slices.DeleteFunc(c.exposed, func(e exposedTable) bool { return e.name == as })
	c.exposed = append(c.exposed, exposedTable{as, selectColumns(c, c.fullName(real), columns)})
	return nil
}

var mysqlToken = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?s)(--\s|#)[^\n]*|/\*.*?\*/|'(\\.|[^\\'])*'|"[^"]*"|` + "`[^`]*`" + `|[.@]?[\w$\x{80}-\x{10FFFF}]+|[()]`)
})

// withExposed adds the exposed tables to each outermost query in a statement, and adds no line.
func (c *mysqlConn) withExposed(sql string) string {
	if len(c.exposed) == 0 {
		return sql
	}
	entries := joinEach(c.exposed, func(e exposedTable) string { return c.Quote(e.name) + " AS (" + e.query + ")" })
	tokens := slices.DeleteFunc(mysqlToken().FindAllStringIndex(sql, -1), func(at []int) bool { return strings.ContainsRune("-#/", rune(sql[at[0]])) })
	is := func(i int, word string) bool {
		return i < len(tokens) && strings.EqualFold(sql[tokens[i][0]:tokens[i][1]], word)
	}

	var result strings.Builder
	copied := 0
	insert := func(at int, text string) {
		result.WriteString(sql[copied:at] + text)
		copied = at
	}
	const none = -1
	depth, queryDepth := 0, none
	for i, token := range tokens {
		switch {
		case queryDepth != none:
		case is(i, "WITH") && is(i+1, "RECURSIVE"):
			insert(tokens[i+1][1], " "+entries+",")
			queryDepth = depth
		case is(i, "WITH"):
			insert(token[1], " "+entries+",")
			queryDepth = depth
		case is(i, "SELECT") || i == 0 && is(i, "("):
			insert(token[0], "WITH "+entries+" ")
			queryDepth = depth
		}
		if is(i, "(") {
			depth++
		} else if is(i, ")") {
			if depth--; depth < queryDepth {
				queryDepth = none
			}
		}
	}
	return result.String() + sql[copied:]
}
