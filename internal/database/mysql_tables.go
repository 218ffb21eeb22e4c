package database

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"example.com/flow/internal/table"
)

func mysqlType(kind table.Type) string {
	return [...]string{
		table.Null: "LONGTEXT", table.Integer: "BIGINT", table.Real: "DOUBLE", table.Boolean: "BOOLEAN",
		table.Date: "DATE", table.Timestamp: "DATETIME(6)", table.Text: "LONGTEXT", table.Blob: "LONGBLOB",
	}[kind]
}

func (c *mysqlConn) schemaOf(name Name) string { return cmp.Or(name.Schema, c.database) }

func (c *mysqlConn) fullName(name Name) string {
	return QuoteName(c, Name{c.schemaOf(name), name.Table})
}

func (c *mysqlConn) tableOptions() string {
	return " ENGINE = InnoDB ROW_FORMAT = DYNAMIC CHARACTER SET utf8mb4 COLLATE " + c.collation
}

func (c *mysqlConn) DefaultSchema() string { return c.database }

func (c *mysqlConn) Qualify(_ context.Context, name Name) (string, error) {
	return c.fullName(name), nil
}

func (c *mysqlConn) fold(name string) string {
	if c.foldsNames {
		return strings.ToLower(name)
	}
	return name
}

// folded is equal for two names of one table.
func (c *mysqlConn) folded(name Name) Name { return Name{c.fold(c.schemaOf(name)), c.fold(name.Table)} }

// askAbout reads a table of information_schema: the schema, the table and more, for these names and maybe for others.
func (c *mysqlConn) askAbout(ctx context.Context, names []Name, from, schemaColumn, tableColumn, more string) ([][]string, error) {
	bySchema := map[string][]string{}
	for _, name := range names {
		// No name has a character of four bytes, and the server refuses to compare one.
		if name = c.folded(name); !strings.ContainsFunc(name.String(), func(r rune) bool { return r > 0xFFFF }) {
			bySchema[name.Schema] = append(bySchema[name.Schema], name.Table)
		}
	}
	// Given one schema by name, MariaDB reads that folder alone.
	var questions []string
	for schema, tables := range bySchema {
		question := fmt.Sprintf("SELECT %s, %s, %s FROM %s WHERE %[1]s = %[5]s", schemaColumn, tableColumn, more, from, mysqlString(schema))
		if len(tables) <= mostListed && !c.foldsNames {
			question += " AND " + tableColumn + " IN (" + joinEach(tables, mysqlString) + ")"
		}
		questions = append(questions, question)
	}
	if len(questions) == 0 {
		return nil, nil
	}
	return c.ask(ctx, strings.Join(questions, " UNION ALL "))
}

func (c *mysqlConn) Lookup(ctx context.Context, names []Name) ([]Kind, error) {
	catalog, err := c.askAbout(ctx, names, "information_schema.tables", "table_schema", "table_name", "table_type")
	if err != nil {
		return nil, err
	}
	return kindsIn(catalog, names, c.database, c.fold), nil
}

// needSchema looks first, since even IF NOT EXISTS needs the right to create.
func (c *mysqlConn) needSchema(ctx context.Context, schema string) error {
	if schema == "" {
		return nil
	}
	if rows, err := c.ask(ctx, "SELECT 1 FROM information_schema.schemata WHERE schema_name = "+mysqlString(schema)); err != nil || len(rows) > 0 {
		return err
	}
	return c.run(ctx, "CREATE DATABASE IF NOT EXISTS "+c.Quote(schema)+" CHARACTER SET utf8mb4 COLLATE "+c.collation)
}

// makeRoom comes before a table is created.
func (c *mysqlConn) makeRoom(ctx context.Context, name Name) error {
	if err := c.needSchema(ctx, name.Schema); err != nil || !strings.HasPrefix(name.Table, stagedPrefix) {
		return err
	}
	return c.holdScratch(ctx, name)
}

func (c *mysqlConn) Create(ctx context.Context, name Name, columns []table.Column) error {
	if err := c.makeRoom(ctx, name); err != nil {
		return err
	}
	return c.create(ctx, "CREATE TABLE "+c.fullName(name)+" "+columnDefinitions(c, columns, mysqlType)+c.tableOptions(), "")
}

// create runs a CREATE TABLE, of which the user wrote written. InnoDB refuses some 200 text columns for fear
// of a row that would not fit a page. Without that check, which takes a privilege to lift, only such a row is refused.
func (c *mysqlConn) create(ctx context.Context, sql, written string) error {
	_, err := c.conn.ExecContext(ctx, sql, nil)
	if err = c.explain(ctx, err, written); isMySQLError(err, mysqlRowTooLarge) && c.run(ctx, "SET innodb_strict_mode = OFF") == nil {
		_, err = c.conn.ExecContext(ctx, sql, nil)
		return c.explain(ctx, err, written)
	}
	return err
}

func (c *mysqlConn) CreateAs(ctx context.Context, name Name, query Statement) error {
	if err := c.makeRoom(ctx, name); err != nil {
		return err
	}
	sql := c.withExposed(query.SQL)
	columns, err := c.roomyColumns(ctx, sql)
	if err != nil {
		return err
	}
	return c.create(ctx, "CREATE TABLE "+c.fullName(name)+columns+c.tableOptions()+" AS "+strings.TrimLeft(sql, " \t\r\n"), query.SQL)
}

// roomyColumns declares a query's columns. The server would cut each to fit today's values, as VARCHAR(3) NOT NULL, and refuse an append.
func (c *mysqlConn) roomyColumns(ctx context.Context, sql string) (string, error) {
	result, err := c.start(ctx, "SELECT * FROM ("+sql+"\n) AS q LIMIT 0", "")
	if isRefusal(err) {
		return "", nil // the statement itself gives the better message
	} else if err != nil {
		return "", err
	}
	var columns []table.Column
	for i := range result.row {
		typeName := result.rows.ColumnTypeDatabaseTypeName(i)
		if !slices.Contains([]string{"DECIMAL", "UNSIGNED BIGINT", "BIT", "FLOAT", "TIME", "JSON", "GEOMETRY", "VECTOR"}, typeName) {
			columns = append(columns, mysqlColumn(result.rows, i).Column)
		}
	}
	if err := result.close(); err != nil || len(columns) == 0 {
		return "", err
	}
	return " " + columnDefinitions(c, columns, mysqlType), nil
}

// mysqlIndexBytes is what InnoDB allows the columns of one index.
const mysqlIndexBytes = 3072

// Index takes the start of each text or blob, which cannot be indexed whole. The server picks a name, which belongs to the table.
func (c *mysqlConn) Index(ctx context.Context, name Name, columns []string, unique bool) error {
	result, err := c.start(ctx, selectColumns(c, c.fullName(name), columns)+" LIMIT 0", "")
	if err != nil {
		return err
	}
	parts := make([]string, len(columns))
	for i, column := range columns {
		parts[i] = c.Quote(column)
		if typeName := result.rows.ColumnTypeDatabaseTypeName(i); strings.HasSuffix(typeName, "TEXT") || strings.HasSuffix(typeName, "BLOB") {
			const bytesPerCharacter = 4
			parts[i] += fmt.Sprintf("(%d)", mysqlIndexBytes/bytesPerCharacter/len(columns))
		}
	}
	if err := result.close(); err != nil {
		return err
	}
	command := " ADD INDEX ("
	if unique {
		command = " ADD UNIQUE ("
	}
	return c.changing(ctx, name, func() error {
		return c.run(ctx, "ALTER TABLE "+c.fullName(name)+command+strings.Join(parts, ", ")+")")
	})
}

// Swap need not mind views or grants, which go by name.
func (c *mysqlConn) Swap(ctx context.Context, from, to Name) error {
	kinds, err := c.Lookup(ctx, []Name{to})
	if err != nil {
		return err
	}
	move := c.fullName(from) + " TO " + c.fullName(to)
	if kinds[0] == Missing {
		return c.run(ctx, "RENAME TABLE "+move)
	}
	// A foreign key would follow the old table to its new name.
	referring, err := c.ask(ctx, "SELECT table_name FROM information_schema.referential_constraints WHERE constraint_schema = "+mysqlString(c.schemaOf(to))+
		" AND unique_constraint_schema = constraint_schema AND referenced_table_name = "+mysqlString(to.Table)+" AND table_name <> referenced_table_name")
	if err != nil {
		return err
	}
	if len(referring) > 0 {
		return fmt.Errorf("cannot replace %s: a foreign key of %s refers to it", to, referring[0][0])
	}
	old := Name{to.Schema, mysqlScratchPrefix + randomWord()}
	if err := c.holdScratch(ctx, old); err != nil {
		return err
	}
	if err := c.run(ctx, "RENAME TABLE "+c.fullName(to)+" TO "+c.fullName(old)+", "+move); err != nil {
		return err
	}
	if kinds[0] == View {
		return c.run(ctx, "DROP VIEW "+c.fullName(old))
	}
	if err := c.run(ctx, "DROP TABLE "+c.fullName(old)); err != nil {
		// A foreign key from another schema is too dear to look for beforehand.
		back := c.run(ctx, "RENAME TABLE "+c.fullName(to)+" TO "+c.fullName(from)+", "+c.fullName(old)+" TO "+c.fullName(to))
		return errors.Join(fmt.Errorf("cannot replace %s: %w", to, err), back)
	}
	return nil
}

// Expose only takes note, since MySQL has no temporary views.
func (c *mysqlConn) Expose(_ context.Context, as string, real Name, columns []string) error {
	c.expose(alias{as: as, real: Name{c.schemaOf(real), real.Table}, columns: columns})
	return nil
}

func (c *mysqlConn) framed(sql string, aliases []alias) string {
	for i, a := range aliases {
		aliases[i].real.Schema = c.schemaOf(a.real)
	}
	return c.frame(sql, aliases)
}
