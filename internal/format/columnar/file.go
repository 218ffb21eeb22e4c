// Package columnar reads Parquet files as a stream of nested records, and
// gives their logical types flow's spellings. Pages are decoded by parquet-go.
// A *diag.Error from it has no Source, and its Line is a row's number.
package columnar

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"

	"example.com/flow/internal/diag"
	"example.com/flow/internal/format/nested"
	"example.com/flow/internal/table"
)

// File is a nested.Stream in which each row is a document.
type File struct {
	content *io.SectionReader
	file    *parquet.File
	fields  []*field
	// leaves are those of the wanted fields.
	leaves []*leaf
	// groups are the row groups still to come, and left the rows of the present one.
	groups    []parquet.RowGroup
	row, left int64

	tree   nested.Tree
	tokens nested.Stream
}

// Open reads the footer. Only the columns that are wanted will be unpacked.
func Open(content *io.SectionReader, wanted func(column string) bool) (f *File, err error) {
	defer recoverDamage(&err)
	magic := make([]byte, 4)
	n, _ := content.ReadAt(magic, 0)
	if string(magic) == "PARE" {
		return nil, &diag.Error{Cause: "the file is encrypted", Fix: "write a copy that is not"}
	} else if string(magic) != "PAR1" {
		return nil, &diag.Error{Cause: "this is not Parquet; it starts with " + table.Excerpt(string(magic[:n])), Fix: "name what it is with format:"}
	}
	if err := checkFooter(content); err != nil {
		return nil, err
	}
	file, err := parquet.OpenFile(content, content.Size(), parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true))
	if err != nil {
		return nil, damaged(err)
	}
	f = &File{content: content, file: file, groups: file.RowGroups()}
	f.tokens = f.tree.Stream()
	elements := []format.SchemaElement(file.Metadata().Schema[1:])
	for _, column := range file.Root().Columns() {
		top := newField(column, &elements)
		if f.fields = append(f.fields, top); !wanted(column.Name()) {
			top.leaves = nil
		} else if top.variant {
			return nil, &diag.Error{Cause: "the column " + table.Excerpt(column.Name()) + " holds the VARIANT type, which flow does not read",
				Fix: "list the other columns in the step's body, or write this one as JSON"}
		}
		f.leaves = append(f.leaves, top.leaves...)
	}
	if len(f.leaves) == 0 && slices.ContainsFunc(f.fields, func(top *field) bool { return !wanted(string(top.name)) }) {
		// The rows count even if none of their columns does.
		return Open(content, func(string) bool { return true })
	}
	return f, nil
}

// Columns are the file's top-level columns. One that is nested is text.
func (f *File) Columns() (columns []table.Column) {
	for _, top := range f.fields {
		column := table.Column{Name: string(top.name), Type: table.Text}
		if top.leaf != nil && !top.repeated {
			column.Type = top.leaf.holds
		}
		columns = append(columns, column)
	}
	return columns
}

// Next gives the next token of a row.
func (f *File) Next() (*nested.Token, error) {
	if token, err := f.tokens.Next(); err == nil {
		return token, nil
	}
	if err := f.readRow(); err != nil {
		return nil, err
	}
	f.tokens = f.tree.Stream()
	return f.tokens.Next()
}

// EachRow gives the rows whole, in place of Next.
func (f *File) EachRow(visit func(*nested.Tree) error) error {
	for {
		if err := f.readRow(); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if err := visit(&f.tree); err != nil {
			return err
		}
	}
}

func (f *File) readRow() (err error) {
	defer recoverDamage(&err)
	for f.left == 0 {
		if err := f.nextGroup(); err != nil {
			return err
		}
	}
	f.row, f.left = f.row+1, f.left-1
	f.tree.Reset()
	a := assembler{tree: &f.tree, row: f.row}
	a.add(nested.Object, nil, table.Value{})
	for _, top := range f.fields {
		if len(top.leaves) > 0 {
			a.field(top, top.name)
		}
	}
	a.add(nested.End, nil, table.Value{})
	return a.err
}

func (f *File) nextGroup() error {
	for _, l := range f.leaves {
		if l.pages != nil && l.peek() != nil {
			return damaged(fmt.Errorf("the column %s has more rows than the footer says", l.path))
		}
		if l.close(); l.err != nil {
			return damaged(l.err)
		}
	}
	if len(f.groups) == 0 || len(f.leaves) == 0 {
		return io.EOF
	}
	described := f.file.Metadata().RowGroups
	group, chunks := f.groups[0], described[len(described)-len(f.groups)].Columns
	if f.groups, f.left = f.groups[1:], group.NumRows(); f.left == 0 {
		return nil
	}
	for _, l := range f.leaves {
		if err := checkPages(f.content, &chunks[l.index].MetaData); err != nil {
			return err
		}
		l.pages = group.ColumnChunks()[l.index].Pages()
	}
	return nil
}

func damaged(cause error) *diag.Error {
	return &diag.Error{Cause: "the Parquet file is damaged or cut short: " + cause.Error(), Fix: "get it again"}
}

// recoverDamage is needed because the library panics at some damaged files.
func recoverDamage(err *error) {
	if cause := recover(); cause != nil {
		*err = damaged(fmt.Errorf("%v", cause))
	}
}
