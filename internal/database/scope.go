package database

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"example.com/flow/internal/diag"
	"example.com/flow/internal/suggest"
	"example.com/flow/internal/table"
)

// Input is a table that a script may read.
type Input struct {
	// As is what the script calls it, which may have a schema: "orders", "sales.orders".
	As string
	// Stored is its name in the session's database. Held is set instead for rows that were brought there.
	Stored string
	Held   *Held
}

// scope is what a session's scripts know of their inputs.
type scope struct {
	// renames gives the one word that stands for a name with a schema.
	renames map[Name]string
	// declared are the inputs that the database itself holds.
	declared []Name
	// columnNames are for hints.
	columnNames []string
}

// alias is an input with the bare name that must lead to it.
type alias struct {
	as   string
	real Name
	// columns is set if the table has one that scripts should not see.
	columns []string
}

func (a alias) needed() bool { return a.columns != nil || a.real != Name{Table: a.as} }

// enter makes inputs the session's scope.
func (s *Session) enter(ctx context.Context, inputs []Input) ([]alias, error) {
	s.scope = scope{renames: map[Name]string{}}
	sharing := map[string]int{}
	for _, input := range inputs {
		sharing[ParseName(strings.ToLower(input.As)).Table]++
	}
	aliases := make([]alias, len(inputs))
	for i, input := range inputs {
		called := ParseName(strings.ToLower(input.As))
		a := alias{as: called.Table}
		if called.Schema != "" {
			if sharing[called.Table] > 1 {
				a.as = called.String()
			}
		}
		var columns []table.Column
		if input.Held != nil {
			a.real, columns = input.Held.name, input.Held.columns
		} else {
			a.real = s.Resolve(input.Stored)
			var err error
			if columns, err = s.inputColumns(ctx, a.real); err != nil {
				return nil, err
			}
			s.declared = append(s.declared, a.real)
		}
		shown := namesOf(visible(columns))
		if len(shown) < len(columns) {
			a.columns = shown
		}
		if called.Schema != "" && (a.real != called || a.columns != nil) {
			s.renames[called] = a.as
		}
		s.columnNames = append(s.columnNames, shown...)
		aliases[i] = a
	}
	return aliases, nil
}

func (s *Session) inputColumns(ctx context.Context, name Name) ([]table.Column, error) {
	columns, err := s.columns(ctx, name, 0)
	if err == nil || ctx.Err() != nil {
		return columns, err
	}
	if kind, lookupErr := s.kind(ctx, name); lookupErr == nil && kind == Missing {
		return nil, noSuchTable(s.db, name.String())
	}
	return nil, fmt.Errorf("cannot read %s: %w", s.label(name), err)
}

// Table is the query for all the rows of a table or view.
func (s *Session) Table(ctx context.Context, stored string) (*Query, error) {
	name := s.Resolve(stored)
	columns, err := s.inputColumns(ctx, name)
	if err != nil {
		return nil, err
	}
	var shown []string
	if names := namesOf(visible(columns)); len(names) < len(columns) {
		shown = names
	}
	return s.own(selectColumns(s, s.quoted(name), shown)), nil
}

// OwnTables lists the tables and views that flow has made in the database.
func (s *Session) OwnTables(ctx context.Context) ([]string, error) {
	if kind, err := s.kind(ctx, Name{Table: catalogTable}); err != nil || kind == Missing {
		return nil, err
	}
	records, err := s.records(ctx)
	if err != nil {
		return nil, err
	}
	var names []Name
	for name := range records {
		names = append(names, name)
	}
	kinds, err := s.conn.Lookup(ctx, names)
	var tables []string
	for i, kind := range kinds {
		if kind != Missing {
			tables = append(tables, names[i].String())
		}
	}
	slices.Sort(tables)
	return tables, err
}

// Permission is what a script may do besides reading its inputs. Only SQLite holds it to that.
type Permission uint8

const (
	// InputsOnly allows temporary tables.
	InputsOnly Permission = iota
	// ReadAny allows reading every table too.
	ReadAny
	// WriteAny allows everything, and its last statement need give no rows.
	WriteAny
)

// UndeclaredError is a read of a table that is not among a step's inputs.
type UndeclaredError struct {
	Table string
}

func (e *UndeclaredError) Error() string {
	return fmt.Sprintf("the query reads %s, which is not among the step's inputs, so a change to it would go unnoticed", e.Table)
}

// reach is what a statement touches in the database itself.
type reach struct {
	reads  []Name
	writes bool
}

// tracer is a Conn that can tell a statement's reach without running it.
type tracer interface {
	trace(ctx context.Context, statement Statement) (reach, error)
}

// Prepare makes the inputs known by their names, runs all but the last of the script's statements, and gives that one.
func (s *Session) Prepare(ctx context.Context, script Script, inputs []Input, lookup Lookup, permission Permission) (*Query, error) {
	statements, err := script.split(s.traits.Syntax)
	if err == nil && permission != WriteAny {
		err = script.givesRows(statements[len(statements)-1])
	}
	if err != nil {
		return nil, err
	}
	aliases, err := s.enter(ctx, inputs)
	if err != nil {
		return nil, err
	}
	allowed, err := s.allowed(ctx, permission)
	if err != nil {
		return nil, err
	}
	queries := make([]*Query, len(statements))
	for i, tokens := range statements {
		if queries[i], err = s.compile(script, tokens, lookup); err != nil {
			return nil, err
		}
	}
	for _, a := range aliases {
		// A session that may make no temporary view can still read schema.table by that name.
		if a.needed() && slices.ContainsFunc(queries, func(q *Query) bool { return q.saysBare(a.as) }) {
			if err := s.expose(ctx, a); err != nil {
				return nil, err
			}
		}
	}
	for i, q := range queries {
		err := q.confine(ctx, allowed)
		if err == nil && i < len(queries)-1 {
			err = q.explain(s.conn.Exec(ctx, q.statement))
		}
		if err != nil {
			return nil, err
		}
	}
	return queries[len(queries)-1], nil
}

// renamer is a Conn that can give a temporary table the name itself. Unlike a view it then has row numbers, and can be updated or indexed.
type renamer interface {
	renameTemp(ctx context.Context, temp Name, as string) error
}

func (s *Session) expose(ctx context.Context, a alias) error {
	if conn, able := s.conn.(renamer); able && a.columns == nil && !slices.Contains(s.declared, a.real) {
		return conn.renameTemp(ctx, a.real, a.as)
	}
	return s.conn.Expose(ctx, a.as, a.real, a.columns)
}

// saysBare reports whether the statement has this name without a schema before it.
func (q *Query) saysBare(name string) bool {
	tokens := q.session.traits.Syntax.tokens(q.statement.SQL)
	for i, t := range tokens {
		if t.word() == name && (i == 0 || !tokens[i-1].is(".")) {
			return true
		}
	}
	return false
}

// allowed holds the declared tables and all behind them. It is nil if scripts are not confined.
func (s *Session) allowed(ctx context.Context, permission Permission) (map[Name]bool, error) {
	conn, able := s.conn.(tracer)
	if !able || permission != InputsOnly {
		return nil, nil
	}
	allowed := map[Name]bool{}
	for _, name := range s.declared {
		found, err := conn.trace(ctx, Statement{SQL: "SELECT * FROM " + s.quoted(name)})
		if err != nil {
			return nil, err
		}
		for _, read := range append(found.reads, name) {
			allowed[read] = true
		}
	}
	return allowed, nil
}

// confine refuses a statement that would make the workflow's graph a lie.
func (q *Query) confine(ctx context.Context, allowed map[Name]bool) error {
	if allowed == nil {
		return nil
	}
	found, err := q.session.conn.(tracer).trace(ctx, q.statement)
	if err != nil {
		return q.explain(err)
	}
	if found.writes && q.session.db != "" {
		return q.script.placed(q.marks[0].source, true, diag.New("work in a CREATE TEMP TABLE, or give the table a step of its own",
			"this statement changes the database, and a step may change only its output"))
	}
	for _, read := range found.reads {
		if !allowed[read] && q.session.db != "" {
			return q.atName(read.Table, &UndeclaredError{q.session.label(read)})
		}
	}
	return nil
}

// UnknownTableError is SQLite's complaint about a name that no table has.
type UnknownTableError struct {
	Table string
}

func (e *UnknownTableError) Error() string { return "no such table: " + e.Table }

// advise adds to SQLite's complaints about names, and gives any table that is meant. The other engines have hints of their own.
func (s *Session) advise(complaint error) (advised error, table string) {
	if name, found := strings.CutPrefix(complaint.Error(), "no such table: "); found {
		name = strings.TrimPrefix(name, "main.")
		return &UnknownTableError{name}, name
	}
	if name, found := strings.CutPrefix(complaint.Error(), "no such column: "); found {
		return diag.New(s.columnHint(name), "%w", complaint), ""
	}
	return complaint, ""
}

func (s *Session) columnHint(name string) string {
	name, _, _ = strings.Cut(name, " - should this be")
	name = strings.Trim(name[strings.LastIndexByte(name, '.')+1:], `"`)
	if len(s.columnNames) == 0 || slices.ContainsFunc(s.columnNames, func(column string) bool { return strings.EqualFold(column, name) }) {
		return ""
	}
	return suggest.Hint(name, slices.Values(s.columnNames), "the columns are "+table.List(s.columnNames))
}
