package format

import (
	"context"
	"errors"
	"io"

	"example.com/flow/internal/table"
)

var errNotBuilt = errors.New("reading and writing files is not built yet")

// Read joins the sources by column name into one stream of typed rows, which a
// goroutine reads ahead until Close. It returns once the columns are known. Next
// may give table.ErrRetyped, so consume the rows through table.Consume.
func Read(ctx context.Context, sources []Source, options ReadOptions) (table.Rows, error) {
	return nil, errNotBuilt
}

// Write writes rows to w in the format and compression that name's extensions
// say, unless options.To names the format. It closes neither. An error from rows
// comes back as it is: after table.ErrRetyped, empty the target and call it again.
func Write(ctx context.Context, w io.Writer, name string, rows table.Rows, options WriteOptions) error {
	return errNotBuilt
}

// CheckWrite reports whether Write has a format for name.
func CheckWrite(name string, options WriteOptions) error { return nil }

// WriteBlobs writes (name, data) rows as files below dir, each by rename, and returns how many.
func WriteBlobs(ctx context.Context, dir string, rows table.Rows) (int, error) { return 0, errNotBuilt }

func readCSV(*Input, *table.Records) error   { return errNotBuilt }
func readTSV(*Input, *table.Records) error   { return errNotBuilt }
func readFixed(*Input, *table.Records) error { return errNotBuilt }
func readBlob(*Input, *table.Records) error  { return errNotBuilt }

func writeCSV(context.Context, io.Writer, table.Rows, WriteOptions) error   { return errNotBuilt }
func writeTSV(context.Context, io.Writer, table.Rows, WriteOptions) error   { return errNotBuilt }
func writeFixed(context.Context, io.Writer, table.Rows, WriteOptions) error { return errNotBuilt }
