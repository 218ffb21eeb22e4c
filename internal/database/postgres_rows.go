package database

import (
	"bytes"
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"example.com/flow/internal/diag"
	"example.com/flow/internal/table"
)

// The fixed ids of built-in types, from the catalog pg_type.
const (
	postgresBool        = 16
	postgresBytea       = 17
	postgresInt8        = 20
	postgresInt2        = 21
	postgresInt4        = 23
	postgresOID         = 26
	postgresFloat4      = 700
	postgresFloat8      = 701
	postgresDate        = 1082
	postgresTimestamp   = 1114
	postgresTimestampTZ = 1184
	postgresNumeric     = 1700
)

func postgresColumn(field pgconn.FieldDescription) resultColumn {
	kind := table.Text
	switch field.DataTypeOID {
	case postgresBool:
		kind = table.Boolean
	case postgresBytea:
		kind = table.Blob
	case postgresInt2, postgresInt4, postgresInt8, postgresOID:
		kind = table.Integer
	case postgresFloat4, postgresFloat8:
		kind = table.Real
	case postgresDate:
		kind = table.Date
	case postgresTimestamp, postgresTimestampTZ:
		kind = table.Timestamp
	case postgresNumeric:
		// Less 4, the modifier has the precision in its high half, and a signed scale in its low 11 bits.
		modifier := max(int(field.TypeModifier)-4, 0)
		column := decimalColumn(field.Name, modifier>>16, (modifier&0x7ff^0x400)-0x400)
		column.wide = column.wide || column.Type == table.Integer // it may hold NaN
		column.approximate = field.TypeModifier < 0
		return column
	}
	return resultColumn{Column: table.Column{Name: field.Name, Type: kind}}
}

type postgresResult struct {
	reader  *pgconn.ResultReader
	explain func(error) error
	// finish, if set, is called once, with the statement's outcome, and gives the final one.
	finish func(error) error
	blobs  []int
}

// start uses the extended protocol, which takes exactly one statement.
func (c *postgresConn) start(ctx context.Context, sql string) *postgresResult {
	c.unfilled = Name{}
	return &postgresResult{
		reader:  c.conn.ExecParams(ctx, sql, nil, nil, nil, nil),
		explain: func(err error) error { return c.explain(ctx, err, sql) },
	}
}

// startFramed is start for a statement that may read exposed names. Once it has a frame, an error's position is not the user's.
func (c *postgresConn) startFramed(ctx context.Context, sql string) *postgresResult {
	framed := c.withExposed(sql)
	result := c.start(ctx, framed)
	if framed != sql {
		result.explain = func(err error) error { return c.explain(ctx, err, "") }
	}
	return result
}

func (c *postgresConn) Query(ctx context.Context, statement Statement) (table.Rows, error) {
	result, err := c.audited(ctx, "", statement)
	if err != nil {
		return nil, err
	}
	var columns []resultColumn
	for i, field := range result.reader.FieldDescriptions() {
		columns = append(columns, postgresColumn(field))
		if field.DataTypeOID == postgresBytea {
			result.blobs = append(result.blobs, i)
		}
	}
	if len(columns) == 0 {
		if err := result.close(); err != nil {
			return nil, err
		}
	}
	return newTextRows(columns, result)
}

func (r *postgresResult) next() ([][]byte, error) {
	if !r.reader.NextRow() {
		if err := r.close(); err != nil {
			return nil, err
		}
		return nil, io.EOF
	}
	row := r.reader.Values()
	for _, i := range r.blobs {
		if row[i] != nil {
			size, err := hex.Decode(row[i], bytes.TrimPrefix(row[i], []byte(`\x`)))
			if err != nil {
				return nil, fmt.Errorf("reading bytea, which needs bytea_output = hex: %w", err)
			}
			row[i] = row[i][:size]
		}
	}
	return row, nil
}

func (r *postgresResult) close() error {
	_, err := r.reader.Close()
	if err = r.explain(err); r.finish != nil {
		finish := r.finish
		r.finish = nil
		return finish(err)
	}
	return err
}

func postgresCopyFormat() bulkFormat {
	return bulkFormat{
		separator: "\t", rowEnd: "\n", null: `\N`, utc: "Z", real: appendAnyReal, text: appendCopyText,
		blob: func(dst, value []byte) []byte { return hex.AppendEncode(append(dst, `\\x`...), value) },
	}
}

func appendCopyText(dst, text []byte) ([]byte, error) {
	start := 0
	for i, char := range text {
		if char > '\r' && char != '\\' {
			continue
		}
		if char == 0 {
			return dst, diag.New("remove it, or make the column a blob", "PostgreSQL cannot hold the character NUL in text")
		}
		if escape := strings.IndexByte("\\\t\n\r", char); escape >= 0 {
			dst = append(append(dst, text[start:i]...), '\\', `\tnr`[escape])
			start = i + 1
		}
	}
	return append(dst, text[start:]...), nil
}

// copyReader feeds COPY.
type copyReader struct {
	encoder       *bulkEncoder
	buffer, ready []byte
}

func (r *copyReader) Read(p []byte) (int, error) {
	if len(r.ready) == 0 {
		r.buffer = r.encoder.fill(r.buffer[:0], len(p)/2)
		r.ready = r.buffer
	}
	switch err := r.encoder.err; {
	case err != nil && !errors.Is(err, io.EOF):
		return 0, errors.New("flow could not read its input") // this goes into the server's log
	case len(r.ready) == 0:
		return 0, io.EOF
	}
	size := copy(p, r.ready)
	r.ready = r.ready[size:]
	return size, nil
}

func (c *postgresConn) Insert(ctx context.Context, name Name, rows table.Rows) error {
	quoted := QuoteName(c, name)
	command := "COPY " + quoted + " (" + quotedColumns(c, rows.Columns()) + ") FROM STDIN"
	isNew := c.unfilled == name
	if isNew && c.inTransaction() {
		// Frozen rows are seen even by a reader whose snapshot is older than the table, and need no vacuum.
		command += " (FREEZE)"
	}
	c.unfilled = Name{}
	encoder := newBulkEncoder(rows, postgresCopyFormat())
	tag, err := c.conn.CopyFrom(ctx, &copyReader{encoder: encoder}, command)
	if encoder.err != nil && !errors.Is(encoder.err, io.EOF) {
		return encoder.err
	}
	if err != nil || !isNew {
		return c.explain(ctx, err, "")
	}
	if zoned := encoder.zonedColumns(); len(zoned) > 0 {
		err = c.runOn(ctx, name, "ALTER TABLE "+quoted+" "+joinEach(zoned, func(column string) string {
			return fmt.Sprintf("ALTER %s TYPE timestamptz USING %[1]s AT TIME ZONE 'UTC'", c.Quote(column))
		}))
	}
	if err != nil || tag.RowsAffected() < rowsWorthAnalyzing {
		return err
	}
	return c.analyze(ctx, name)
}

const rowsWorthAnalyzing = 1000

// analyze gives the planner rough statistics at once. The next step would not wait for autovacuum's.
func (c *postgresConn) analyze(ctx context.Context, name Name) error {
	return c.runOn(ctx, name, "SET LOCAL default_statistics_target = 10; ANALYZE "+QuoteName(c, name))
}
