package database

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"example.com/flow/internal/table"
)

type duckdbEngine struct{ Standard }

func (duckdbEngine) Traits() Traits {
	return Traits{Name: "DuckDB", Sharing: OneUser, Syntax: Syntax{DollarQuotes: true, EscapeStrings: true, NestedComments: true, TempSchema: duckdbTempSchema}}
}

func (duckdbEngine) Accepts(address string) bool {
	return !strings.Contains(address, "://") && isDuckDBFile(address)
}

func (duckdbEngine) Locate(address, dir string) (Place, error) { return LocateFile(address, dir), nil }

func (duckdbEngine) Identify(place Place) Identity { return identifyFile(place) }

func (duckdbEngine) Bind(_ int, value any) (string, bool) { return bindLiteral(value, escapedString) }

// duckdbPatience is how long a session waits for another process to let go of the file.
const duckdbPatience = 5 * time.Second

func (e duckdbEngine) Connect(ctx context.Context, place Place, access Access) (Conn, error) {
	if access == Write {
		if err := os.MkdirAll(filepath.Dir(place.File), 0o777); err != nil {
			return nil, err
		}
	}
	for deadline := time.Now().Add(duckdbPatience); ; time.Sleep(100 * time.Millisecond) {
		process, err := startDuckDB(place, access)
		if err != nil {
			return nil, err
		}
		session := &duckdbConn{duckdbEngine: e, process: process, laterIndexes: map[Name][]duckdbIndex{}}
		if err = session.prepare(ctx); err == nil {
			return session, nil
		}
		_ = session.Close()
		if !strings.Contains(err.Error(), "Could not set lock") || time.Now().After(deadline) {
			return nil, err
		}
	}
}

const duckdbTempSchema = "temp"

type duckdbConn struct {
	duckdbEngine
	process *duckdbProcess
	// catalog is DuckDB's name for the file.
	catalog     string
	temporaries int
	// explainsFiles says that a statement has named a file or a view, either of which may bring a file into a later plan.
	explainsFiles bool
	// unfilled is the table that Create made last, until it gets its rows.
	unfilled Name
	// laterIndexes wait for Swap, since DuckDB cannot rename a table that has an index.
	laterIndexes map[Name][]duckdbIndex
}

func (c *duckdbConn) prepare(ctx context.Context) error {
	// Else a query could make DuckDB download code unasked.
	if err := c.run(ctx, "SET autoinstall_known_extensions = false"); err != nil {
		return err
	}
	rows, err := c.ask(ctx, 1, "SELECT current_database()")
	if err == nil {
		c.catalog = rows[0][0]
	}
	return err
}

type duckdbIndex struct {
	unique bool
	// columns is the list with its parentheses.
	columns string
}

func (i duckdbIndex) create(on string) string {
	command := "CREATE INDEX"
	if i.unique {
		command = "CREATE UNIQUE INDEX"
	}
	return command + " _flow_index_" + randomWord() + " ON " + on + " " + i.columns + ";"
}

func duckdbType(kind table.Type) string {
	return [...]string{
		table.Null: "VARCHAR", table.Integer: "BIGINT", table.Real: "DOUBLE", table.Boolean: "BOOLEAN",
		table.Date: "DATE", table.Timestamp: "TIMESTAMP", table.Text: "VARCHAR", table.Blob: "BLOB",
	}[kind]
}

// fullName gets past a temporary view of the same name.
func (c *duckdbConn) fullName(name Name) string {
	if name.Schema == duckdbTempSchema {
		return "temp.main." + c.Quote(name.Table)
	}
	return c.Quote(c.catalog) + "." + c.Quote(cmp.Or(name.Schema, "main")) + "." + c.Quote(name.Table)
}

func (c *duckdbConn) DefaultSchema() string { return "main" }

func (c *duckdbConn) Qualify(_ context.Context, name Name) (string, error) {
	return c.fullName(name), nil
}

// run is for flow's own statements, in which an offset would mean nothing to the user.
func (c *duckdbConn) run(ctx context.Context, script string) error {
	return shiftOffset(c.process.run(ctx, script), script)
}

func (c *duckdbConn) Exec(ctx context.Context, statement Statement) error {
	return c.process.run(ctx, statement.SQL)
}

func (c *duckdbConn) Close() error { return c.process.stop() }

func (c *duckdbConn) Lookup(ctx context.Context, names []Name) ([]Kind, error) {
	if len(names) == 0 {
		return nil, nil
	}
	catalog, err := c.ask(ctx, 3, `SELECT if(temporary, 'temp', schema_name), name, kind FROM (
  SELECT database_name, temporary, schema_name, table_name AS name, 'TABLE' AS kind FROM duckdb_tables()
  UNION ALL SELECT database_name, temporary, schema_name, view_name, 'VIEW' FROM duckdb_views() WHERE NOT internal
) WHERE temporary OR database_name = `+escapedString(c.catalog))
	if err != nil {
		return nil, err
	}
	return kindsIn(catalog, names, "main", strings.ToLower), nil
}

// createTable is the start of the statement, after any that its schema needs.
func (c *duckdbConn) createTable(name Name) string {
	switch name.Schema {
	case duckdbTempSchema:
		return "CREATE TEMP TABLE " + c.Quote(name.Table) + " "
	case "", "main":
		return "CREATE TABLE " + c.fullName(name) + " "
	}
	return "CREATE SCHEMA IF NOT EXISTS " + c.Quote(c.catalog) + "." + c.Quote(name.Schema) + "; CREATE TABLE " + c.fullName(name) + " "
}

func (c *duckdbConn) Create(ctx context.Context, name Name, columns []table.Column) error {
	c.unfilled = name
	delete(c.laterIndexes, name)
	return c.run(ctx, c.createTable(name)+columnDefinitions(c, columns, duckdbType))
}

func (c *duckdbConn) CreateTemp(ctx context.Context, columns []table.Column) (Name, error) {
	c.temporaries++
	name := Name{duckdbTempSchema, fmt.Sprintf("_flow_temp_%d", c.temporaries)}
	return name, c.Create(ctx, name, columns)
}

func (c *duckdbConn) CreateAs(ctx context.Context, name Name, query Statement) error {
	delete(c.laterIndexes, name)
	prefix := c.createTable(name) + "AS "
	return shiftOffset(c.process.run(ctx, prefix+query.SQL), prefix)
}

func (c *duckdbConn) Index(ctx context.Context, name Name, columns []string, unique bool) error {
	if name.Schema == duckdbTempSchema && !unique {
		return nil // it would be for joins, which DuckDB does by hashing
	}
	index := duckdbIndex{unique, "(" + joinEach(columns, c.Quote) + ")"}
	if strings.HasPrefix(name.Table, ownPrefix) && name.Schema != duckdbTempSchema {
		c.laterIndexes[name] = append(c.laterIndexes[name], index)
		return nil
	}
	return c.run(ctx, index.create(c.fullName(name)))
}

// Swap need not mind views, which DuckDB binds by name each time that they are read.
func (c *duckdbConn) Swap(ctx context.Context, from, to Name) error {
	kinds, err := c.Lookup(ctx, []Name{from, to})
	if err != nil {
		return err
	}
	schema := cmp.Or(from.Schema, "main")
	built, err := c.ask(ctx, 3, "SELECT index_name, is_unique, array_to_string(expressions::VARCHAR[], ', ') FROM duckdb_indexes() WHERE database_name = "+escapedString(c.catalog)+
		" AND lower(schema_name) = lower("+escapedString(schema)+") AND lower(table_name) = lower("+escapedString(from.Table)+")")
	if err != nil {
		return err
	}
	word := map[Kind]string{Missing: "TABLE", Table: "TABLE", View: "VIEW"}
	script := "DROP " + word[kinds[1]] + " IF EXISTS " + c.fullName(to) + ";"
	indexes := c.laterIndexes[from]
	delete(c.laterIndexes, from)
	for _, row := range built {
		script += "DROP INDEX " + c.fullName(Name{schema, row[0]}) + ";"
		indexes = append(indexes, duckdbIndex{row[1] == "true", "(" + row[2] + ")"})
	}
	script += "ALTER " + word[kinds[0]] + " " + c.fullName(from) + " RENAME TO " + c.Quote(to.Table) + ";"
	for _, index := range indexes {
		script += index.create(c.fullName(to))
	}
	return c.run(ctx, script)
}

func (c *duckdbConn) Expose(ctx context.Context, as string, real Name, columns []string) error {
	return c.run(ctx, "CREATE OR REPLACE TEMP VIEW "+c.Quote(as)+" AS "+selectColumns(c, c.fullName(real), columns))
}
