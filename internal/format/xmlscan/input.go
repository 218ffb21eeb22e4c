package xmlscan

import (
	"bytes"
	"errors"
	"io"
)

// input is the buffer that the scanner and the library both take bytes from.
type input struct {
	from   io.Reader
	err    error
	buffer []byte
	at     int
	// buffer[counted] is on line.
	counted int
	line    int64
	// given counts the bytes that the library has had, which may not pass most.
	given, most      int64
	last, beforeLast byte
	// exhausted says that the library has met the end.
	exhausted bool
}

func (in *input) countLines() int64 {
	in.line += int64(bytes.Count(in.buffer[in.counted:in.at], []byte{'\n'}))
	in.counted = in.at
	return in.line
}

func (in *input) fill() {
	if in.err != nil {
		return
	}
	in.countLines()
	kept := copy(in.buffer, in.buffer[in.at:])
	n, err := in.from.Read(in.buffer[kept:cap(in.buffer)])
	in.buffer, in.at, in.counted, in.err = in.buffer[:kept+n], 0, 0, err
}

func (in *input) ReadByte() (byte, error) {
	for in.at == len(in.buffer) {
		if in.err != nil {
			in.exhausted = errors.Is(in.err, io.EOF)
			return 0, in.err
		}
		in.fill()
	}
	if in.given == in.most {
		return 0, ErrTooLong
	}
	in.beforeLast, in.last = in.last, in.buffer[in.at]
	in.at, in.given = in.at+1, in.given+1
	return in.last, nil
}

// Read is only there to make input an io.Reader: the library calls ReadByte.
func (in *input) Read([]byte) (int, error) { return 0, errors.ErrUnsupported }
