package format

import (
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"strconv"

	"example.com/flow/internal/diag"
	"example.com/flow/internal/table"
)

// outRow is a row on its way into a file.
type outRow struct {
	columns []table.Column
	batch   *table.Batch
	cells   []table.Cell
	// number counts from 1.
	number int64
}

func (r *outRow) value(i int) table.Value { return r.batch.Value(r.cells[i]) }

// refuse is the error for a cell that the target cannot hold.
func (r *outRow) refuse(i int, cause, fix string) error {
	return &diag.Error{Cause: fmt.Sprintf("row %d, column %s: %s", r.number, r.columns[i].Name, cause), Fix: fix}
}

func (r *outRow) notUTF8(i int) error {
	return r.refuse(i, "the text is not UTF-8", "make the column a blob")
}

// eachRow visits every row.
func eachRow(rows table.Rows, visit func(outRow) error) error {
	row := outRow{columns: rows.Columns()}
	for {
		var err error
		if row.batch, err = rows.Next(); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		for i := range row.batch.Len() {
			row.cells = row.batch.Row(i)
			row.number++
			if err := visit(row); err != nil {
				return err
			}
		}
	}
}

// rowSpeller appends one row in a format's syntax.
type rowSpeller func(dst []byte, row outRow) ([]byte, error)

// writeRows writes head, each row, and tail.
func writeRows(w io.Writer, rows table.Rows, head, tail string, spell rowSpeller) error {
	buffer := []byte(head)
	err := eachRow(rows, func(row outRow) (err error) {
		if buffer, err = spell(buffer, row); err == nil && len(buffer) >= 64<<10 {
			_, err = w.Write(buffer)
			buffer = buffer[:0]
		}
		return err
	})
	if err == nil {
		_, err = w.Write(append(buffer, tail...))
	}
	return err
}

// appendShown spells a value as text, and a blob as base64.
func appendShown(dst []byte, v table.Value) []byte {
	if v.Kind == table.KindBlob {
		return base64.StdEncoding.AppendEncode(dst, v.Data)
	}
	return v.AppendText(dst)
}

// distinctNames gives the columns' names as a format allows them, with _2, _3 on any that would repeat.
func distinctNames(columns []table.Column, allowed func(string) string) []string {
	names, taken := make([]string, len(columns)), map[string]bool{}
	for i, column := range columns {
		base := allowed(column.Name)
		names[i] = base
		for n := 2; taken[names[i]]; n++ {
			names[i] = base + "_" + strconv.Itoa(n)
		}
		taken[names[i]] = true
	}
	return names
}

func numeric(t table.Type) bool { return t == table.Integer || t == table.Real }
