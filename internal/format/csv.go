package format

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"example.com/flow/internal/table"
)

func readCSV(in *Input, out *table.Records) error { return readDelimited(in, out, ",") }
func readTSV(in *Input, out *table.Records) error { return readDelimited(in, out, "\t") }

func readDelimited(in *Input, out *table.Records, usual string) error {
	w, err := openBelowSkip(in)
	if err != nil {
		return err
	}
	s := newScanner(w, recognise(in, w, usual))
	if len(s.delimiter) == 1 {
		out.Separator(s.delimiter[0])
	}
	grid := out.Grid(in.gridOptions(true))
	var strays, firstStray int64
	for {
		if err := s.next(); err != nil {
			if errors.Is(err, io.EOF) {
				break
			}
			return err
		}
		if s.stray {
			if strays++; strays == 1 {
				firstStray = s.rowLine
			}
		}
		// Quotes around the first cell alone tell a row of NULLs from a blank line.
		if s.firstQuoted && s.quotes == 1 && s.rowLine > 1 {
			err = grid.Keep(s.rowLine, s.values)
		} else {
			err = grid.Row(s.rowLine, s.values)
		}
		if err != nil {
			return err
		}
	}
	if strays > 0 {
		in.Warn(fmt.Sprintf("kept quotes that are not doubled as text, first on line %d (rows: %d)", firstStray, strays))
	}
	return grid.Close()
}

// openBelowSkip returns a full window that starts below the lines that skip: names, whatever quotes they hold.
func openBelowSkip(in *Input) (*window, error) {
	w := newWindow(in)
	for range in.Options.Skip {
		if _, err := w.nextLine(); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, err
		}
	}
	// A very wide table needs more than one window to show a few rows.
	for first := true; w.err == nil && (first || lineEnds(w.data) < 3 && len(w.data) < 16*windowBytes); first = false {
		if err := w.more(); err != nil {
			return nil, err
		}
	}
	return w, nil
}

func writeCSV(_ context.Context, w io.Writer, rows table.Rows, options WriteOptions) error {
	return writeDelimited(w, rows, options, ",")
}

func writeTSV(_ context.Context, w io.Writer, rows table.Rows, options WriteOptions) error {
	return writeDelimited(w, rows, options, "\t")
}

func writeDelimited(w io.Writer, rows table.Rows, options WriteOptions, delimiter string) error {
	if options.Delimiter != "" {
		delimiter = options.Delimiter
	}
	columns := rows.Columns()
	special := "\"\r\n" + delimiter[:1]
	if len(columns) == 1 {
		special += separators // with none in the header, any of them might be taken for the delimiter
	}
	var needsQuotes [256]bool
	for _, c := range []byte(special) {
		needsQuotes[c] = true
	}
	var line []byte
	if !options.NoHeader {
		for i, column := range columns {
			if i > 0 {
				line = append(line, delimiter...)
			}
			if strings.ContainsAny(column.Name, special) {
				line = appendQuoted(line, []byte(column.Name))
			} else {
				line = append(line, column.Name...)
			}
		}
		if _, err := w.Write(append(line, '\n')); err != nil {
			return err
		}
	}
	return table.Each(rows, func(batch *table.Batch, at int) error {
		row := batch.Row(at)
		line = line[:0]
		blank := !slices.ContainsFunc(row, func(cell table.Cell) bool {
			return cell.Type != table.Null && (cell.Type < table.Text || len(bytes.TrimSpace(batch.Data(cell))) > 0)
		})
		for i, cell := range row {
			if i > 0 {
				line = append(line, delimiter...)
			}
			start := len(line)
			line = appendShown(line, batch.Value(cell))
			if blank && i == 0 || slices.ContainsFunc(line[start:], func(c byte) bool { return needsQuotes[c] }) {
				line = appendQuoted(line[:start], bytes.Clone(line[start:]))
			}
		}
		line = append(line, '\n')
		_, err := w.Write(line)
		return err
	})
}

func appendQuoted(dst, text []byte) []byte {
	dst = append(dst, '"')
	for _, c := range text {
		if dst = append(dst, c); c == '"' {
			dst = append(dst, c)
		}
	}
	return append(dst, '"')
}
