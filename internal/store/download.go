package store

import (
	"context"
	"fmt"
	"io"
)

// download is a remote file's bytes. After a lost connection it goes on from
// where it was, if the server can vouch that the file is still the same.
type download struct {
	ctx context.Context
	// where names the file and its server in errors.
	where string
	body  io.ReadCloser
	// size is -1 if the server did not say.
	size, offset int64
	// resume is nil if the server cannot.
	resume func(offset int64) (io.ReadCloser, error)
	// resumes counts those since the last that brought any bytes.
	resumes int
	err     error
}

func (d *download) Read(p []byte) (int, error) {
	for d.err == nil {
		n, err := d.body.Read(p)
		if d.offset += int64(n); n > 0 {
			d.resumes = 0
		}
		switch {
		case err == nil:
			return n, nil
		case err == io.EOF && (d.size < 0 || d.offset == d.size):
			d.err = io.EOF
		default:
			d.err = d.reconnect(err)
		}
		if n > 0 {
			return n, nil
		}
	}
	return 0, d.err
}

func (d *download) reconnect(cause error) error {
	if err := d.ctx.Err(); err != nil {
		return err
	}
	cause = inWords(cause)
	if d.resumes++; d.resume != nil && d.resumes < tries && d.offset < d.size {
		body, err := d.resume(d.offset)
		if err == nil {
			_ = d.body.Close()
			d.body = body
			return nil
		}
		cause = fmt.Errorf("%w, and it could not be resumed: %s", cause, err.Error())
	}
	if d.size < 0 {
		return fmt.Errorf("%s: the download was cut short after %d bytes: %w", d.where, d.offset, cause)
	}
	return fmt.Errorf("%s: the download was cut short after %d of %d bytes: %w", d.where, d.offset, d.size, cause)
}

func (d *download) Close() error { return d.body.Close() }
