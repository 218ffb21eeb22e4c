package database

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"

	"example.com/flow/internal/diag"
	"example.com/flow/internal/table"
)

const postgresTempSchema = "pg_temp"

func postgresType(kind table.Type) string {
	return [...]string{
		table.Null: "text", table.Integer: "bigint", table.Real: "double precision", table.Boolean: "boolean",
		table.Date: "date", table.Timestamp: "timestamp", table.Text: "text", table.Blob: "bytea",
	}[kind]
}

// postgresRelation is a table or view as the catalog has it. The zero value is a missing one.
type postgresRelation struct {
	id   string
	name Name
	// kind is pg_class.relkind.
	kind string
}

// find follows the search path, but unlike a query it looks past this session's temporary views.
func (c *postgresConn) find(ctx context.Context, names ...Name) ([]postgresRelation, error) {
	found := make([]postgresRelation, len(names))
	if len(names) == 0 {
		return found, nil
	}
	rows, err := c.ask(ctx, `SELECT DISTINCT ON (asked.n) asked.n, c.oid, s.nspname, c.relname, c.relkind
FROM unnest(ARRAY[`+joinEach(names, func(n Name) string { return escapedString(n.Schema) })+`]::text[],
  ARRAY[`+joinEach(names, func(n Name) string { return escapedString(n.Table) })+`]::text[]) WITH ORDINALITY AS asked(schema, name, n)
JOIN pg_catalog.pg_class c ON c.relname = asked.name::name AND c.relname::text = asked.name AND c.relkind IN ('r', 'p', 'f', 'v', 'm')
JOIN pg_catalog.pg_namespace s ON s.oid = c.relnamespace
WHERE CASE asked.schema WHEN '' THEN s.nspname = ANY (current_schemas(false))
  WHEN 'pg_temp' THEN s.oid = pg_my_temp_schema() ELSE s.nspname::text = asked.schema END
ORDER BY asked.n, array_position(current_schemas(false), s.nspname)`)
	if err != nil {
		return nil, err
	}
	for _, row := range rows {
		n, err := strconv.Atoi(row[0])
		if err != nil {
			return nil, err
		}
		found[n-1] = postgresRelation{id: row[1], name: Name{row[2], row[3]}, kind: row[4]}
	}
	return found, nil
}

func (c *postgresConn) DefaultSchema() string { return c.schema }

func (c *postgresConn) Qualify(ctx context.Context, name Name) (string, error) {
	if name.Schema = cmp.Or(name.Schema, c.schema); name.Schema != "" {
		return QuoteName(c, name), nil
	}
	found, err := c.find(ctx, name)
	if err != nil {
		return "", err
	}
	return QuoteName(c, cmp.Or(found[0].name, name)), nil
}

func (c *postgresConn) Lookup(ctx context.Context, names []Name) ([]Kind, error) {
	found, err := c.find(ctx, names...)
	if err != nil {
		return nil, err
	}
	kinds := make([]Kind, len(names))
	for i, relation := range found {
		if relation.kind == "v" {
			kinds[i] = View
		} else if relation.kind != "" {
			kinds[i] = Table
		}
	}
	return kinds, nil
}

// takeTurns waits for other flow sessions that gave the same subject, until the end of their transactions.
func takeTurns(subject string) string {
	return "SELECT pg_advisory_xact_lock(hashtext('flow'), hashtext(" + escapedString(subject) + "));"
}

// needSchema looks first, since even IF NOT EXISTS needs the right to create, and fails in a race.
func (c *postgresConn) needSchema(ctx context.Context, schema string) error {
	if schema == "" || schema == postgresTempSchema {
		return nil
	}
	exists := "SELECT 1 FROM pg_catalog.pg_namespace WHERE nspname = " + escapedString(schema)
	if rows, err := c.ask(ctx, exists); err != nil || len(rows) > 0 {
		return err
	}
	return c.run(ctx, takeTurns("schema "+schema)+"CREATE SCHEMA IF NOT EXISTS "+c.Quote(schema))
}

func (c *postgresConn) Create(ctx context.Context, name Name, columns []table.Column) error {
	for _, column := range columns {
		if slices.Contains([]string{"xmin", "xmax", "cmin", "cmax", "ctid", "tableoid"}, column.Name) {
			return diag.New("give it another name under a [load] step, such as: "+column.Name+"_value = "+column.Name, "PostgreSQL keeps the column name %s for itself", column.Name)
		}
	}
	if err := c.needSchema(ctx, name.Schema); err != nil {
		return err
	}
	err := c.runOn(ctx, name, "CREATE TABLE "+QuoteName(c, name)+" "+columnDefinitions(c, columns, postgresType))
	c.unfilled = name
	return err
}

func (c *postgresConn) CreateTemp(ctx context.Context, columns []table.Column) (Name, error) {
	name := Name{postgresTempSchema, fmt.Sprintf("_flow_temp_%d", c.temporaries)}
	return name, c.Create(ctx, name, columns)
}

func (c *postgresConn) CreateAs(ctx context.Context, name Name, query Statement) error {
	if err := c.needSchema(ctx, name.Schema); err != nil {
		return err
	}
	if err := c.runAudited(ctx, "CREATE TABLE "+QuoteName(c, name)+" AS ", query); err != nil {
		return err
	}
	return c.analyze(ctx, name)
}

// Index leaves the name to the server, which picks one that is free in the schema.
func (c *postgresConn) Index(ctx context.Context, name Name, columns []string, unique bool) error {
	index := "INDEX ON " + QuoteName(c, name) + " (" + joinEach(columns, c.Quote) + ")"
	if !unique {
		return c.runOn(ctx, name, "CREATE "+index)
	}
	if !c.inTransaction() {
		return c.runOn(ctx, name, "CREATE UNIQUE "+index)
	}
	return c.attempt(ctx, "CREATE UNIQUE "+index+";")
}

// attempt runs statements whose failure leaves the transaction usable.
func (c *postgresConn) attempt(ctx context.Context, script string) error {
	if !c.inTransaction() {
		return c.run(ctx, script)
	}
	err := c.run(ctx, "SAVEPOINT flow_attempt;"+script+"RELEASE flow_attempt")
	if isRefusal(err) {
		return cmp.Or(c.run(ctx, "ROLLBACK TO flow_attempt"), err)
	}
	return err
}

func (c *postgresConn) Expose(ctx context.Context, as string, real Name, columns []string) error {
	found, err := c.find(ctx, real)
	if err != nil {
		return err
	}
	if found[0].kind == "" {
		return fmt.Errorf("%s has no table %s", c.place.Public, real)
	}
	view := Name{postgresTempSchema, as}
	err = c.runOn(ctx, view, "DROP VIEW IF EXISTS "+QuoteName(c, view)+
		"; CREATE VIEW "+QuoteName(c, view)+" AS "+selectColumns(c, QuoteName(c, found[0].name), columns))
	// A read replica has no temporary views, nor has a role without that right.
	if isRefusal(err) && !c.inTransaction() {
		c.expose(alias{as: as, real: found[0].name, columns: columns})
		return nil
	}
	return err
}
