package database

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"example.com/flow/internal/table"
)

// MySQL cannot roll back a CREATE, so a killed session leaves its passing tables behind.
// A session therefore holds a lock of each one's name, and any session drops those whose lock is free.
const mysqlScratchPrefix = ownPrefix + "scratch_"

// holdScratch comes before the table is created.
func (c *mysqlConn) holdScratch(ctx context.Context, name Name) error {
	if !slices.ContainsFunc(c.scratch, func(held Name) bool { return c.schemaOf(held) == c.schemaOf(name) }) {
		c.dropAbandoned(ctx, c.schemaOf(name))
	}
	c.scratch = append(c.scratch, name)
	_, err := c.ask(ctx, "SELECT GET_LOCK("+mysqlString(name.Table)+", 0)")
	return err
}

// dropAbandoned harms nothing if it fails.
func (c *mysqlConn) dropAbandoned(ctx context.Context, schema string) {
	rows, _ := c.ask(ctx, fmt.Sprintf("SELECT table_name FROM information_schema.tables WHERE table_schema = %s AND table_name REGEXP '^(%s|%s)[a-z2-7]{%d}$' AND IS_FREE_LOCK(table_name)",
		mysqlString(schema), stagedPrefix, mysqlScratchPrefix, len(randomWord())))
	for _, row := range rows {
		_ = c.run(ctx, "DROP TABLE IF EXISTS "+c.fullName(Name{schema, row[0]}))
	}
}

// changing runs do, which changes the table name. A Read session may change scratch tables.
func (c *mysqlConn) changing(ctx context.Context, name Name, do func() error) error {
	if strings.HasPrefix(name.Table, mysqlScratchPrefix) {
		return c.runTemporary(ctx, do)
	}
	return do()
}

// CreateTemp makes a plain table on MySQL if it may, since there one statement cannot read a temporary table twice.
func (c *mysqlConn) CreateTemp(ctx context.Context, columns []table.Column) (Name, error) {
	name := Name{c.database, mysqlScratchPrefix + randomWord()}
	definition := c.fullName(name) + " " + columnDefinitions(c, columns, mysqlType) + c.tableOptions()
	return name, c.changing(ctx, name, func() error {
		if !c.isMariaDB {
			if err := c.holdScratch(ctx, name); err != nil {
				return err
			}
			if err := c.create(ctx, "CREATE TABLE "+definition, ""); !isMySQLError(err, mysqlTableDenied) {
				return err
			}
		}
		return c.create(ctx, "CREATE TEMPORARY TABLE "+definition, "")
	})
}
