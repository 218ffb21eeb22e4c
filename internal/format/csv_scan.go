package format

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math/bits"

	"example.com/flow/internal/diag"
	"example.com/flow/internal/table"
)

// window holds the part of a text that is being split into rows.
type window struct {
	text   io.Reader
	source string
	// data is what has been read and not yet used. It lies in buffer.
	buffer, data []byte
	// line is the one that data starts on.
	line int64
	// err is why nothing follows data: io.EOF, or a fault.
	err error
}

const windowBytes = 128 << 10

func newWindow(in *Input) *window { return &window{text: in.Text(), source: in.Name, line: 1} }

func (w *window) atEnd() bool { return errors.Is(w.err, io.EOF) }

// more extends data. It doubles it if it is long, so that splitting a row again stays linear.
func (w *window) more() error {
	if w.err != nil {
		return w.err
	}
	if len(w.data) > table.MaxRowBytes {
		return &diag.Error{File: w.source, Line: w.line, Fix: "look for a quote that is never closed",
			Cause: fmt.Sprintf("the row is larger than %d MiB, which is the limit", table.MaxRowBytes>>20)}
	}
	limit := table.MaxCellBytes
	if len(w.data) > limit {
		limit = table.MaxRowBytes
	}
	size := max(windowBytes, 2*len(w.data))
	if size > limit/2 {
		size = limit + windowBytes
	}
	if size > len(w.buffer) {
		w.buffer = make([]byte, size)
	}
	size = copy(w.buffer, w.data)
	for size < len(w.buffer) && w.err == nil {
		var n int
		n, w.err = w.text.Read(w.buffer[size:])
		size += n
	}
	w.data = w.buffer[:size]
	return nil
}

// nextLine takes a line, which ends in LF, CRLF or CR. It is valid until the next call.
func (w *window) nextLine() ([]byte, error) {
	for {
		end := bytes.IndexAny(w.data, "\r\n")
		if end < 0 && w.atEnd() && len(w.data) > 0 {
			end = len(w.data)
		}
		if end >= 0 {
			if next, whole := w.pastLineEnd(end); whole {
				line := w.data[:end]
				w.data, w.line = w.data[next:], w.line+1
				return line, nil
			}
		}
		if err := w.more(); err != nil {
			return nil, err
		}
	}
}

// pastLineEnd steps over the line end at data[i], if enough has been read to know its length.
func (w *window) pastLineEnd(i int) (next int, whole bool) {
	switch {
	case i == len(w.data):
		return i, w.atEnd()
	case w.data[i] == '\n':
		return i + 1, true
	case i+1 == len(w.data):
		return i + 1, w.err != nil
	case w.data[i+1] == '\n':
		return i + 2, true
	}
	return i + 1, true
}

// dialect is how a delimited file is spelled.
type dialect struct {
	// delimiter is empty for one cell a line, and quote is 0 for none.
	delimiter string
	quote     byte
	// backslash says that \" is a quote inside quotes.
	backslash bool
	// padded says that spaces after a delimiter belong to it.
	padded bool
}

// scanner splits delimited text into rows. It stands in for encoding/csv, which
// is slower, and either refuses a stray quote or lets it swallow the lines after it.
type scanner struct {
	*window
	dialect
	// stops marks the bytes at which a cell without quotes may end.
	stops [256]bool

	values []table.Value
	// rowLine is where values start, and breaks counts the line ends inside them.
	rowLine, breaks int64
	// quotes counts the row's cells in quotes, and firstQuoted says that the first is one.
	quotes      int
	firstQuoted bool
	// stray says that a cell of the row has quotes that were not doubled.
	stray     bool
	unescaped []byte
}

func newScanner(w *window, d dialect) *scanner {
	s := &scanner{window: w, dialect: d}
	s.stops['\n'], s.stops['\r'] = true, true
	if d.delimiter != "" {
		s.stops[d.delimiter[0]] = true
	}
	return s
}

// errMore says that the row goes on past the window.
var errMore = errors.New("the row is not whole")

// next reads a row into values, or gives io.EOF.
func (s *scanner) next() error {
	for {
		if len(s.data) > 0 {
			size, err := s.split()
			if err == nil {
				s.data, s.rowLine, s.line = s.data[size:], s.line, s.line+s.breaks+1
				return nil
			}
			if !errors.Is(err, errMore) {
				return err
			}
		}
		if err := s.more(); err != nil {
			return err
		}
	}
}

// split reads the row at the start of data, and returns its size.
func (s *scanner) split() (int, error) {
	data, values, stops := s.data, s.values[:0], &s.stops
	const eachByte = 0x0101010101010101
	var delimiters uint64
	if s.delimiter != "" {
		delimiters = eachByte * uint64(s.delimiter[0])
	}
	s.unescaped, s.breaks, s.quotes, s.firstQuoted, s.stray = s.unescaped[:0], 0, 0, false, false
	for i := 0; ; i += len(s.delimiter) {
		for s.padded && i < len(data) && data[i] == ' ' {
			i++
		}
		var cell []byte
		if start := i; i < len(data) && data[i] == s.quote && s.quote != 0 {
			var err error
			if cell, i, err = s.quoted(i); err != nil {
				return 0, err
			}
			s.quotes, s.firstQuoted = s.quotes+1, s.firstQuoted || len(values) == 0
		} else {
			// Eight bytes at a time, up to the first that is the delimiter's or may be a line end.
			for i+8 <= len(data) {
				word := binary.LittleEndian.Uint64(data[i:])
				other := word ^ delimiters
				if found := ((other-eachByte)&^other | (word-eachByte*('\r'+1))&^word) & (eachByte << 7); found != 0 {
					i += bits.TrailingZeros64(found) / 8
					break
				}
				i += 8
			}
			if i == len(data) || !stops[data[i]] || len(s.delimiter) > 1 {
				i = s.cellEnd(i)
			}
			cell = data[start:i]
		}
		if len(values) == cap(values) {
			if len(values) > table.MaxColumns {
				return 0, s.fault(fmt.Sprintf("the row has more than %d cells, which is the limit", table.MaxColumns), "")
			}
			values = append(values, table.Value{})[:len(values)]
		}
		values = values[:len(values)+1]
		v := &values[len(values)-1]
		if v.Data, v.Kind = cell, table.KindRaw; len(cell) == 0 {
			v.Kind = table.KindNull
		}
		if i == len(data) || data[i] == '\n' || data[i] == '\r' {
			s.values = values
			if next, whole := s.pastLineEnd(i); whole {
				return next, nil
			}
			return 0, errMore
		}
	}
}

// cellEnd finds the first delimiter or line end from data[i] on.
func (s *scanner) cellEnd(i int) int {
	for i < len(s.data) && !s.endsCell(i) {
		i++
	}
	return i
}

func (s *scanner) endsCell(i int) bool {
	c := s.data[i]
	return s.stops[c] && (c == '\n' || c == '\r' || len(s.delimiter) == 1 || bytes.HasPrefix(s.data[i:], []byte(s.delimiter)))
}

// quoted reads the cell whose opening quote is data[open], and returns where it ends.
func (s *scanner) quoted(open int) (cell []byte, end int, err error) {
	data, escaped := s.data, false
	closing := open + 1
	for {
		step := bytes.IndexByte(data[closing:], s.quote)
		if step < 0 && s.atEnd() {
			return nil, 0, s.fault("the quote that opens "+table.Excerpt(firstLine(data[open+1:]))+" is never closed",
				"if the file is cut off, fetch it again; if its quotes are only text, add quote:none")
		}
		if step < 0 && len(data)-open > table.MaxCellBytes {
			return nil, 0, s.fault(fmt.Sprintf("the cell that starts with %s is larger than %d MiB, which is the limit", table.Excerpt(firstLine(data[open+1:])), table.MaxCellBytes>>20),
				"look for a quote that is never closed; if quotes are only text, add quote:none")
		}
		if step < 0 {
			return nil, 0, errMore
		}
		if closing += step; s.backslash && (closing-len(bytes.TrimRight(data[:closing], `\`)))%2 == 1 {
			closing++
		} else if closing+1 < len(data) && data[closing+1] == s.quote {
			closing += 2
		} else {
			break
		}
		escaped = true
	}
	cell, end = data[open+1:closing], closing+1
	for end < len(data) && data[end] == ' ' && !s.endsCell(end) {
		end++
	}
	if end < len(data) && !s.endsCell(end) {
		return s.strayQuote(open, closing)
	}
	if bytes.IndexByte(cell, '\n') >= 0 || bytes.IndexByte(cell, '\r') >= 0 {
		s.breaks += lineEnds(cell)
	}
	if escaped || s.backslash {
		cell = s.unescape(cell)
	}
	return cell, end, nil
}

// strayQuote deals with text after what seemed the closing quote, as in "long" rod or "a "b" c".
// It accepts only a cell that ends in the same place whichever quotes count.
func (s *scanner) strayQuote(open, closing int) (cell []byte, end int, err error) {
	if s.cellEnd(closing) == len(s.data) && !s.atEnd() {
		return nil, 0, errMore
	}
	end = s.cellEnd(open)
	cell = s.data[open:end]
	if s.stray = true; end > closing && cell[len(cell)-1] == s.quote {
		return cell[1 : len(cell)-1], end, nil
	}
	if end > closing && bytes.Count(cell, []byte{s.quote})%2 == 0 {
		return cell, end, nil
	}
	cause := "the quote that opens " + table.Excerpt(firstLine(s.data[open+1:])) + " is not closed at the end of a cell"
	if lines := lineEnds(s.data[open:closing]); lines > 0 {
		cause += fmt.Sprintf("; the next one is on line %d", s.line+s.breaks+lines)
	}
	return nil, 0, s.fault(cause, `close it, and write a quote inside quotes twice; for \" add escape:backslash, and if quotes are only text, quote:none`)
}

func (s *scanner) unescape(cell []byte) []byte {
	start := len(s.unescaped)
	for i := 0; i < len(cell); i++ {
		if cell[i] == s.quote || s.backslash && cell[i] == '\\' && i+1 < len(cell) && (cell[i+1] == s.quote || cell[i+1] == '\\') {
			i = min(i+1, len(cell)-1)
		}
		s.unescaped = append(s.unescaped, cell[i])
	}
	return s.unescaped[start:]
}

func (s *scanner) fault(cause, fix string) error {
	return &diag.Error{File: s.source, Line: s.line + s.breaks, Cause: cause, Fix: fix}
}

func lineEnds(text []byte) int64 {
	return int64(bytes.Count(text, []byte("\n")) + bytes.Count(text, []byte("\r")) - bytes.Count(text, []byte("\r\n")))
}

func firstLine(text []byte) string {
	text = text[:min(len(text), 256)]
	if end := bytes.IndexAny(text, "\r\n"); end >= 0 {
		text = text[:end]
	}
	return string(text)
}
