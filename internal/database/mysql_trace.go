package database

import (
	"cmp"
	"context"
	"database/sql/driver"
	"errors"
	"slices"
	"strings"

	"example.com/flow/internal/diag"
)

// Trace needs no right but to select. A statement can reach a table only by naming it, or through a stored function.
// So each word that is a table's name is suspect, and counts unless the server shows that it stands for something else.
func (c *mysqlConn) Trace(ctx context.Context, statement Statement, isSessions func(string) bool) (found Reach, err error) {
	syntax := c.Traits().Syntax
	// The server runs what is in such comments.
	tokens := syntax.tokens(strings.NewReplacer("/*!", "   ", "/*M!", "    ").Replace(statement.SQL))
	places := map[Name][]token{}
	var names []Name
	for i, t := range tokens {
		name := Name{Table: t.unquoted()}
		if at(tokens, i-1).is(".") {
			name.Schema = at(tokens, i-2).unquoted()
		}
		if t.name() == "" || name.Schema == "" && isSessions(t.name()) {
			continue
		}
		if places[name] == nil {
			names = append(names, name)
		}
		places[name] = append(places[name], t)
	}
	kinds, err := c.Lookup(ctx, names)
	if err != nil {
		return found, err
	}
	mentioned := mapped(syntax.mentions(tokens), mention.name)
	for i, name := range names {
		if kinds[i] == Missing || strings.EqualFold(name.Schema, "information_schema") {
			continue
		}
		reads := slices.Contains(mentioned, name)
		if !reads {
			if reads, err = c.takesForTable(ctx, statement.SQL, places[name]); err != nil {
				return found, err
			}
		}
		if reads {
			found.reads = append(found.reads, c.folded(name))
		}
	}
	return found, c.traceRoutines(ctx, tokens, &found, map[Name]bool{})
}

// takesForTable has the server prepare the statement with a name that nothing has in these places. It opens all tables before it looks at columns.
func (c *mysqlConn) takesForTable(ctx context.Context, sql string, places []token) (bool, error) {
	const absent = ownPrefix + "absent"
	var probe strings.Builder
	copied := 0
	for _, t := range places {
		probe.WriteString(sql[copied:t.start] + absent)
		copied = t.end()
	}
	prepared, err := c.conn.(driver.ConnPrepareContext).PrepareContext(ctx, c.withExposed(probe.String()+sql[copied:]))
	if err == nil {
		return false, prepared.Close()
	}
	if err = c.explain(ctx, err, ""); !isRefusal(err) {
		return false, err
	}
	complaint, _ := errors.AsType[mysqlComplaint](err)
	return (isMySQLError(err, mysqlNoSuchTable) || isMySQLError(err, mysqlTableDenied)) && strings.Contains(complaint.Message, absent), nil
}

// traceRoutines adds what the stored functions that the tokens call, and those that they call, read and write.
func (c *mysqlConn) traceRoutines(ctx context.Context, tokens []token, found *Reach, seen map[Name]bool) error {
	var called []Name
	for i, t := range tokens {
		name := Name{c.database, t.name()}
		if at(tokens, i-1).is(".") {
			name.Schema = at(tokens, i-2).unquoted()
		}
		if name.Table != "" && (at(tokens, i+1).is("(") || at(tokens, i-1).is("call")) && !seen[name] {
			seen[name], called = true, append(called, name)
		}
	}
	routines, err := c.askAbout(ctx, called, "information_schema.routines", "routine_schema", "routine_name", "routine_definition")
	if err != nil {
		return err
	}
	for _, routine := range routines {
		if !slices.ContainsFunc(called, func(name Name) bool { return strings.EqualFold(name.Table, routine[1]) }) {
			continue
		}
		if routine[2] == "" {
			found.unknown = diag.New("get the right to see its definition, or call it in a view and add that view to the step's line",
				"flow may not see which tables the function %s reads, so a change to them would go unnoticed", routine[1])
		}
		body := c.Traits().Syntax.tokens(routine[2])
		for i, t := range body {
			found.writes = found.writes || t.isAny(rowVerbs) && !at(body, i+1).is("(") && !at(body, i-1).is("for")
		}
		names := mapped(c.Traits().Syntax.mentions(body), func(m mention) Name {
			return c.folded(Name{cmp.Or(m.name().Schema, routine[0]), m.name().Table})
		})
		kinds, err := c.Lookup(ctx, names)
		if err != nil {
			return err
		}
		for i, name := range names {
			if kinds[i] != Missing {
				found.reads = append(found.reads, name)
			}
		}
		if err := c.traceRoutines(ctx, body, found, seen); err != nil {
			return err
		}
	}
	return nil
}
