package format

import (
	"example.com/flow/internal/format/columnar"
	"example.com/flow/internal/format/nested"
	"example.com/flow/internal/table"
)

func readParquet(in *Input, out *table.Records) error {
	content, err := in.ReaderAt()
	if err != nil {
		return err
	}
	fields := nested.NewFields(out, in.Options.Body)
	fields.Warn = in.Warn
	ownRows := in.Options.Rows == ""
	file, err := columnar.Open(content, func(column string) bool { return !ownRows || fields.Wants(column) })
	if err != nil {
		return inSource(in, err)
	}
	if !ownRows {
		return inSource(in, nested.Read(file, nested.Options{Rows: in.Options.Rows, Say: in.Say}, fields))
	}
	if err := fields.Declare(file.Columns()); err != nil {
		return err
	}
	return inSource(in, file.EachRow(fields.Add))
}
