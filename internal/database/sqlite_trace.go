//go:build cgo

package database

import (
	"context"
	"slices"
	"strings"

	"example.com/flow/internal/diag"
)

const explainPrefix = "EXPLAIN "

// program is what a statement would do, as EXPLAIN lists it.
type program struct {
	// roots are the first pages of the tables and indexes of the file that it reads.
	roots  map[string]bool
	writes bool
}

func (c *sqliteConn) compileProgram(ctx context.Context, statement Statement) (program, error) {
	const (
		opcode, p1, p2, p3 = 1, 2, 3, 4
		mainFile, tempFile = "0", "1"
		onlyAsking         = "-1"
	)
	p := program{roots: map[string]bool{}}
	if tokens := c.Traits().Syntax.tokens(statement.SQL); len(tokens) > 0 && tokens[0].is("explain") {
		return p, nil
	}
	instructions, err := c.ask(ctx, explainPrefix+statement.SQL, statement.Args...)
	for _, instruction := range instructions {
		switch instruction[opcode] {
		case "OpenRead", "ReopenIdx":
			if instruction[p3] == mainFile {
				p.roots[instruction[p2]] = true
			}
		case "Transaction":
			p.writes = p.writes || instruction[p1] != tempFile && instruction[p2] != "0"
		case "JournalMode":
			p.writes = p.writes || instruction[p3] != onlyAsking
		case "Vacuum":
			p.writes = true
		}
	}
	return p, shiftOffset(err, explainPrefix)
}

func (c *sqliteConn) refuseChange(ctx context.Context, statement Statement) error {
	p, err := c.compileProgram(ctx, statement)
	if err == nil && p.writes {
		err = &SQLError{Offset: 0, Err: diag.New("work in a CREATE TEMP TABLE", "this statement changes a database that is only being read")}
	}
	return err
}

// trace asks twice. The authorizer knows of views, but not of a table whose columns go unnamed, as
// in count(*) or JOIN USING; the program opens every table, but has lost sight of views.
func (c *sqliteConn) trace(ctx context.Context, statement Statement) (reach, error) {
	named := map[string]bool{}
	c.db.WatchReads(func(table string) { named[table] = true })
	p, err := c.compileProgram(ctx, statement)
	c.db.WatchReads(nil)
	if err != nil {
		return reach{}, err
	}
	objects, err := c.ask(ctx, "SELECT tbl_name, rootpage, type FROM main.sqlite_schema WHERE type <> 'trigger' ORDER BY type DESC")
	found := reach{writes: p.writes}
	for _, object := range objects {
		name := c.Resolve(object[0])
		if (named[object[0]] || p.roots[object[1]]) && !strings.HasPrefix(name.Table, "sqlite_") && !slices.Contains(found.reads, name) {
			found.reads = append(found.reads, name)
		}
	}
	return found, err
}
