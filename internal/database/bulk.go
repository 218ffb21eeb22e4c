package database

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strconv"
	"time"

	"example.com/flow/internal/diag"
	"example.com/flow/internal/table"
)

const (
	secondsLayout = "2006-01-02 15:04:05"
	// PostgreSQL, MySQL and DuckDB all keep time to the microsecond.
	microsecondsLayout = secondsLayout + ".999999"
)

// bulkFormat is how an engine takes many rows as text.
type bulkFormat struct {
	rowStart, separator, rowEnd, null string
	// utc follows a timestamp that had a zone.
	utc string
	// An error from real or text says what the engine cannot hold.
	real func(dst []byte, value float64) ([]byte, error)
	text func(dst, value []byte) ([]byte, error)
	blob func(dst, value []byte) []byte
}

func appendAnyReal(dst []byte, value float64) ([]byte, error) {
	return table.AppendReal(dst, value), nil
}

// bulkEncoder spells a stream of rows in a bulkFormat.
type bulkEncoder struct {
	rows   table.Rows
	format bulkFormat
	batch  *table.Batch
	row    int
	// zoned marks the columns that had timestamps with a zone. Those were written in UTC.
	zoned   []bool
	longest int
	// err ended the stream: io.EOF, an error of the source, or a cell that the engine cannot hold.
	err error
}

func newBulkEncoder(rows table.Rows, format bulkFormat) *bulkEncoder {
	return &bulkEncoder{rows: rows, format: format, batch: &table.Batch{}, zoned: make([]bool, len(rows.Columns()))}
}

// fill appends whole rows until dst has size bytes, or e.err is set.
func (e *bulkEncoder) fill(dst []byte, size int) []byte {
	for e.err == nil && len(dst) < size {
		if e.row == e.batch.Len() {
			e.row = 0
			e.batch, e.err = e.rows.Next()
			continue
		}
		start := len(dst)
		dst = e.appendRow(dst)
		e.longest = max(e.longest, len(dst)-start)
		e.row++
	}
	return dst
}

// send passes all rows on in chunks of about size bytes. prepare takes what it needs
// from a chunk, and gives the work for the engine, which is done while the next chunk is filled.
func (e *bulkEncoder) send(size int, prepare func(chunk []byte) (work func() error, err error)) error {
	var chunk []byte
	outcome := make(chan error, 1)
	outcome <- nil
	for {
		chunk = e.fill(chunk[:0], size)
		if err := <-outcome; err != nil {
			return err
		}
		if e.err != nil && !errors.Is(e.err, io.EOF) {
			return e.err
		}
		if len(chunk) == 0 {
			return nil
		}
		work, err := prepare(chunk)
		if err != nil {
			return err
		}
		go func() { outcome <- work() }()
	}
}

func (e *bulkEncoder) appendRow(dst []byte) []byte {
	dst = append(dst, e.format.rowStart...)
	for i, cell := range e.batch.Row(e.row) {
		if i > 0 {
			dst = append(dst, e.format.separator...)
		}
		var err error
		switch cell.Type {
		case table.Null:
			dst = append(dst, e.format.null...)
		case table.Integer, table.Boolean:
			dst = strconv.AppendInt(dst, cell.Int(), 10)
		case table.Real:
			dst, err = e.format.real(dst, cell.Real())
		case table.Blob:
			dst = e.format.blob(dst, e.batch.Data(cell))
		case table.Timestamp:
			dst, err = e.appendTimestamp(dst, i, e.batch.Data(cell))
		default:
			dst, err = e.format.text(dst, e.batch.Data(cell))
		}
		if err != nil {
			fault := diag.From(fmt.Errorf("column %s: %w", e.rows.Columns()[i].Name, err))
			fault.File = e.batch.Source
			if e.row < len(e.batch.Lines) {
				fault.Line = e.batch.Lines[e.row]
			}
			e.err = fault
			break
		}
	}
	return append(dst, e.format.rowEnd...)
}

// appendTimestamp guards against what the engines do unsaid: drop a zone, and round a fraction.
func (e *bulkEncoder) appendTimestamp(dst []byte, column int, text []byte) ([]byte, error) {
	if len(text) <= len(secondsLayout) {
		return e.format.text(dst, text)
	}
	moment, zoned, err := parseServerTime(text)
	if err != nil {
		return dst, err
	}
	if moment.Nanosecond()%1000 != 0 {
		return dst, diag.New("make the column text", "%s is finer than the microseconds that this database keeps", text)
	}
	spelled := moment.UTC().AppendFormat(nil, microsecondsLayout)
	if zoned {
		e.zoned[column], spelled = true, append(spelled, e.format.utc...)
	}
	return e.format.text(dst, spelled)
}

// zonedColumns names the columns that had a timestamp with a zone.
func (e *bulkEncoder) zonedColumns() []string {
	var names []string
	for i, column := range e.rows.Columns() {
		if e.zoned[i] {
			names = append(names, column.Name)
		}
	}
	return names
}

// parseServerTime reads an ISO timestamp, whose zone may be Z, +01, +01:00 or +00:53:28.
func parseServerTime(text []byte) (moment time.Time, zoned bool, err error) {
	zone := bytes.TrimLeft(text[min(len(text), len(secondsLayout)):], ".0123456789")
	layout := secondsLayout
	if len(zone) > 0 {
		const longest = "Z07:00:00"
		layout += longest[:min(max(len(zone), len("Z07")), len(longest))]
	}
	if moment, err = time.Parse(layout, string(text)); err != nil {
		err = fmt.Errorf("%s is no timestamp of the years 1 to 9999", table.Excerpt(string(text)))
	}
	return moment, len(zone) > 0, err
}
