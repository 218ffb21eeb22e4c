//go:build cgo

package database

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"example.com/flow/internal/database/csqlite"
	"example.com/flow/internal/table"
)

// fullName gets past a temporary view of the same name.
func (c *sqliteConn) fullName(name Name) string {
	return cmp.Or(name.Schema, "main") + "." + c.Quote(name.Table)
}

func (c *sqliteConn) DefaultSchema() string { return "main" }

func (c *sqliteConn) Qualify(_ context.Context, name Name) (string, error) {
	return c.fullName(name), nil
}

// about gives type, name, table and text of what belongs to these tables of a schema, and maybe to others.
func (c *sqliteConn) about(ctx context.Context, schema, condition string, names ...Name) ([][]string, error) {
	if len(names) == 0 {
		return nil, nil
	}
	var args []any
	if len(names) <= mostListed {
		args = mapped(names, func(name Name) any { return name.Table })
		condition = "tbl_name COLLATE NOCASE IN (?" + strings.Repeat(", ?", len(names)-1) + ") AND " + condition
	}
	return c.ask(ctx, "SELECT type, name, tbl_name, sql FROM "+cmp.Or(schema, "main")+".sqlite_schema WHERE "+condition, args...)
}

func (c *sqliteConn) Lookup(ctx context.Context, names []Name) ([]Kind, error) {
	known := map[Name]Kind{}
	for _, schema := range []string{"", sqliteTempSchema} {
		objects, err := c.about(ctx, schema, "type IN ('table', 'view')", slices.DeleteFunc(slices.Clone(names), func(name Name) bool { return name.Schema != schema })...)
		if err != nil {
			return nil, err
		}
		for _, object := range objects {
			name := Name{schema, strings.ToLower(object[1])}
			if known[name] = Table; object[0] == "view" {
				known[name] = View
			}
		}
	}
	kinds := make([]Kind, len(names))
	for i, name := range names {
		kinds[i] = known[Name{name.Schema, strings.ToLower(name.Table)}]
	}
	return kinds, nil
}

func (c *sqliteConn) Create(ctx context.Context, name Name, columns []table.Column) error {
	// ADD COLUMN writes no line break, so a column that was dropped and added again shows in the table's text.
	lines := mapped(columns, func(column table.Column) string { return "\n  " + c.Quote(column.Name) + " " + sqliteType(column.Type) })
	return c.run(ctx, "CREATE TABLE "+c.fullName(name)+" ("+strings.Join(lines, ",")+")")
}

func (c *sqliteConn) CreateTemp(ctx context.Context, columns []table.Column) (Name, error) {
	c.temporaries++
	name := Name{sqliteTempSchema, fmt.Sprint(ownPrefix, "temp_", c.temporaries)}
	return name, c.Create(ctx, name, columns)
}

// CreateAs passes the rows through flow, since CREATE TABLE AS would forget dates and booleans and leave computed columns untyped.
func (c *sqliteConn) CreateAs(ctx context.Context, name Name, query Statement) error {
	rows, err := c.Query(ctx, query)
	if err != nil {
		return err
	}
	defer rows.Close()
	return table.Consume(rows, func(rows table.Rows) error {
		if err := c.Create(ctx, name, rows.Columns()); err != nil {
			return err
		}
		err := c.Insert(ctx, name, rows)
		if errors.Is(err, table.ErrRetyped) {
			return cmp.Or(c.run(ctx, "DROP TABLE "+c.fullName(name)), err)
		}
		return err
	})
}

// cellsPerInsert is how many cells one INSERT takes. Past it, a longer statement no longer fits the processor's cache.
const cellsPerInsert = 512

func (c *sqliteConn) Insert(ctx context.Context, name Name, rows table.Rows) error {
	columns := rows.Columns()
	// OR FAIL spares each statement a journal of its own.
	start := "INSERT OR FAIL INTO " + c.fullName(name) + " (" + quotedColumns(c, columns) + ") VALUES "
	row := "(" + strings.Repeat("?,", len(columns)-1) + "?)"
	var inserts []*csqlite.Stmt
	for _, count := range slices.Compact([]int{max(cellsPerInsert/len(columns), 1), 1}) {
		stmt, err := c.db.Prepare(ctx, start+strings.Repeat(row+",", count-1)+row)
		if err != nil {
			return c.explain(err)
		}
		defer stmt.Close()
		inserts = append(inserts, stmt)
	}
	// A savepoint is a transaction where there is none yet.
	if !c.db.InTransaction() {
		if err := c.run(ctx, "SAVEPOINT filling"); err != nil {
			return err
		}
		return cmp.Or(c.fill(ctx, inserts, rows), c.run(ctx, "RELEASE filling"))
	}
	return c.fill(ctx, inserts, rows)
}

// fill gives each batch to the statements in turn, the longest first.
func (c *sqliteConn) fill(ctx context.Context, inserts []*csqlite.Stmt, rows table.Rows) error {
	for {
		batch, err := rows.Next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		cells := batch.Cells
		for _, insert := range inserts {
			if cells, err = insert.Insert(ctx, cells, batch.Bytes); err != nil {
				return c.explain(err)
			}
		}
	}
}

// Index numbers its indexes, so that the same rows make the same file.
func (c *sqliteConn) Index(ctx context.Context, name Name, columns []string, unique bool) error {
	const prefix = ownPrefix + "index_"
	schema := cmp.Or(name.Schema, "main")
	next, err := c.ask(ctx, "SELECT coalesce(max(CAST(substr(name, ?) AS INTEGER)), 0) + 1 FROM "+schema+".sqlite_schema WHERE name GLOB ?", int64(len(prefix)+1), prefix+"*")
	if err != nil {
		return err
	}
	command := "CREATE INDEX "
	if unique {
		command = "CREATE UNIQUE INDEX "
	}
	return c.run(ctx, command+schema+"."+prefix+next[0][0]+" ON "+c.Quote(name.Table)+" ("+joinEach(columns, c.Quote)+")")
}

func (c *sqliteConn) Swap(ctx context.Context, from, to Name) error {
	kinds, err := c.Lookup(ctx, []Name{from, to})
	if err != nil {
		return err
	}
	if word := map[Kind]string{Table: "TABLE", View: "VIEW"}[kinds[1]]; word != "" {
		if err := c.run(ctx, "DROP "+word+" "+c.fullName(to)); err != nil {
			return err
		}
	}
	if kinds[0] != View {
		if err := c.dropShadows(ctx); err != nil {
			return err
		}
		return c.run(ctx, "ALTER TABLE "+c.fullName(from)+" RENAME TO "+c.Quote(to.Table))
	}
	// A view cannot be renamed.
	found, err := c.ask(ctx, "SELECT sql FROM main.sqlite_schema WHERE type = 'view' AND lower(name) = lower(?)", from.Table)
	if err != nil {
		return err
	}
	if err := c.run(ctx, "CREATE VIEW "+c.fullName(to)+" "+c.definition(found[0][0])); err != nil {
		return err
	}
	return c.run(ctx, "DROP VIEW "+c.fullName(from))
}

// vacate spares a rename, which reads the whole schema again. It leaves a large table, whose pages would all go through the journal if they were used again at once.
func (c *sqliteConn) vacate(ctx context.Context, name Name, kind Kind) (bool, error) {
	const fewRows = "2000"
	if shadow, err := c.Lookup(ctx, []Name{{sqliteTempSchema, name.Table}}); err != nil || shadow[0] != Missing || kind == View {
		return false, err
	}
	if kind == Missing {
		return true, nil
	}
	if more, err := c.ask(ctx, "SELECT 1 FROM "+c.fullName(name)+" LIMIT 1 OFFSET "+fewRows); err != nil || len(more) > 0 {
		return false, err
	}
	return true, c.run(ctx, "DROP TABLE "+c.fullName(name))
}

// dropShadows drops what is temporary and hides a table of the file. A rename reads the
// whole schema again, and would take each index and trigger of that table for the shadow's.
func (c *sqliteConn) dropShadows(ctx context.Context) error {
	shadows, err := c.ask(ctx, "SELECT type, name FROM temp.sqlite_schema WHERE type IN ('table', 'view') AND lower(name) IN (SELECT lower(name) FROM main.sqlite_schema)")
	for _, shadow := range shadows {
		err = cmp.Or(err, c.run(ctx, "DROP "+shadow[0]+" "+c.fullName(Name{sqliteTempSchema, shadow[1]})))
	}
	return err
}

func (c *sqliteConn) Expose(ctx context.Context, as string, real Name, columns []string) error {
	view := c.fullName(Name{sqliteTempSchema, as})
	if err := c.run(ctx, "DROP VIEW IF EXISTS "+view); err != nil {
		return err
	}
	return c.run(ctx, "CREATE VIEW "+view+" AS "+selectColumns(c, c.fullName(real), columns))
}

func (c *sqliteConn) renameTemp(ctx context.Context, temp Name, as string) error {
	return c.run(ctx, "ALTER TABLE "+c.fullName(temp)+" RENAME TO "+c.Quote(as))
}
