package database

import (
	"cmp"
	"context"
	"strings"
)

// Inspect counts the rows as part of the shape. DuckDB has no triggers, but it knows that number without reading them.
func (c *duckdbConn) Inspect(ctx context.Context, names []Name) ([]Inspection, error) {
	rows, err := c.ask(ctx, 3, `SELECT lower(schema_name), lower(table_name), concat_ws(' ', column_index, column_name, data_type) FROM duckdb_columns()
WHERE table_oid IN (SELECT table_oid FROM duckdb_tables() WHERE database_name = `+escapedString(c.catalog)+")")
	if err != nil {
		return nil, err
	}
	columns := map[Name][]string{}
	for _, row := range rows {
		name := Name{row[0], row[1]}
		columns[name] = append(columns[name], row[2])
	}
	columnsOf := func(name Name) []string { return columns[Name{cmp.Or(name.Schema, "main"), name.Table}] }
	counts, err := askEach(mapped(names, func(name Name) string {
		if columnsOf(name) == nil {
			return "SELECT NULL"
		}
		return "SELECT count(*) FROM " + c.fullName(name)
	}), func(sql string, width int) ([][]string, error) { return c.ask(ctx, width, sql) })
	if err != nil {
		return nil, err
	}
	found := make([]Inspection, len(names))
	for i, name := range names {
		found[i] = Inspection{Shape: shapeOf(columnsOf(name), counts[i]), IsView: columnsOf(name) == nil}
	}
	return found, nil
}

func (c *duckdbConn) digestRows(ctx context.Context, name Name) (string, error) {
	rows, err := c.ask(ctx, 2, "SELECT count(*), sum(hash(_flow_row)) FROM "+c.fullName(name)+" AS _flow_row")
	if err != nil {
		return "", err
	}
	return strings.Join(rows[0], " "), nil
}
