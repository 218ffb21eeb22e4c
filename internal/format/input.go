package format

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"example.com/flow/internal/diag"
	"example.com/flow/internal/table"
)

// Source is one input of Read.
type Source struct {
	// Name appears in messages and in source:, so it holds no secret. Its extensions choose the format and the compression.
	Name string
	// Open gives the bytes from their start, each time it is called: twice at most.
	Open func(ctx context.Context) (io.ReadCloser, error)
	// Size is the number of bytes, or 0 if that is not known.
	Size int64
	// Format, if set, is used when the extension names none: "csv" for a Google Sheet's link.
	Format string
	// Rows, set instead of Open, gives rows that have types already, such as a table's.
	Rows func(ctx context.Context) (table.Rows, error)
}

// File is the source for a local file.
func File(name, path string) Source {
	source := Source{Name: name, Open: func(context.Context) (io.ReadCloser, error) { return os.Open(path) }}
	if info, err := os.Stat(path); err == nil {
		source.Size = info.Size()
	}
	return source
}

// Input is what a format reads: one file, or one member of an archive, decompressed.
// A reader takes its content through just one of Bytes, Text and ReaderAt.
type Input struct {
	Context context.Context
	Name    string
	// Options holds Sheet, Rows and Body among the rest. A nested reader resolves
	// each Body.Columns[i].Source that is a path, and hands the value over in the
	// field of exactly that name, which it adds only once the path has matched.
	Options *ReadOptions

	bytes io.Reader
	// file is set when the bytes are a local file's own.
	file    *os.File
	spooled *os.File
	typer   *table.Typer
	out     *table.Records
}

// Bytes is the content as it is.
func (in *Input) Bytes() io.Reader { return in.bytes }

// Text is the content as valid UTF-8 with no BOM. Invalid text is a *diag.Error that names its line.
func (in *Input) Text() io.Reader { return newTextReader(in.bytes, in.Name, in.Options.Encoding) }

// ReaderAt is the content for a format that must seek. Unless the input is a
// plain local file, it is copied to a temporary one that goes when the reader returns.
func (in *Input) ReaderAt() (*io.SectionReader, error) {
	if in.file != nil {
		if info, err := in.file.Stat(); err == nil && info.Mode().IsRegular() {
			return io.NewSectionReader(in.file, 0, info.Size()), nil
		}
	}
	var err error
	if in.spooled, err = scratchFile(); err != nil {
		return nil, err
	}
	size, err := io.Copy(in.spooled, in.bytes)
	return io.NewSectionReader(in.spooled, 0, size), err
}

// scratchFile has no name, so that not even a kill leaves it behind.
func scratchFile() (*os.File, error) {
	file, err := os.CreateTemp("", "flow-")
	if err != nil {
		return nil, err
	}
	if err := os.Remove(file.Name()); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}

// Sheet gives a spreadsheet's rows the handling that CSV has for titles, skip:, -header and blank rows.
func (in *Input) Sheet() *table.Grid { return in.out.Grid(in.gridOptions(false)) }

func (in *Input) gridOptions(delimited bool) table.GridOptions {
	o := in.Options
	return table.GridOptions{Skip: o.Skip, HasSkip: o.HasSkip, NoHeader: o.NoHeader, HasHeader: o.HasHeader, Delimited: delimited}
}

// Say tells the user what the reader assumed. The input's name is put before it.
func (in *Input) Say(message string) { in.typer.Say(in.Name, message) }

// Warn tells the user what needs a look. The input's name is put before it.
func (in *Input) Warn(message string) { in.typer.Warn(in.Name, message) }

// Errorf is a fault at a line of the input, or in all of it for line 0. To name a fix, set Fix on the result.
func (in *Input) Errorf(line int64, format string, args ...any) *diag.Error {
	return &diag.Error{File: in.Name, Line: line, Cause: fmt.Sprintf(format, args...)}
}

func (in *Input) release() {
	if in.spooled != nil {
		_ = in.spooled.Close()
	}
}
