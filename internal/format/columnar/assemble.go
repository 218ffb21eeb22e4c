package columnar

import (
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/format"

	"example.com/flow/internal/diag"
	"example.com/flow/internal/format/nested"
	"example.com/flow/internal/table"
)

type grouping uint8

const (
	asStruct grouping = iota
	asList
	asMap
	// asItem is the wrapper around a list's item, and asEntry that around a map's key and value.
	asItem
	asEntry
)

// field is a node of the schema.
type field struct {
	name     []byte
	repeated bool
	// A value has at least the level defined if the field is present, and the level repeats if it is not the first of its list.
	defined, repeats int
	grouping         grouping
	children         []*field
	leaf             *leaf
	// leaves are all the columns below, and variant says that some of them make up a VARIANT.
	leaves  []*leaf
	variant bool
}

// newField consumes the column's part of the schema, which lists fields depth first.
func newField(column *parquet.Column, elements *[]format.SchemaElement) *field {
	element := &(*elements)[0]
	*elements = (*elements)[1:]
	f := &field{name: []byte(strings.ToValidUTF8(element.Name, "\uFFFD")), repeated: column.Repeated(),
		defined: column.MaxDefinitionLevel(), repeats: column.MaxRepetitionLevel()}
	if column.Leaf() {
		f.leaf = &leaf{index: column.Index(), path: table.Excerpt(strings.Join(column.Path(), "/")), meaning: meaningOf(element)}
		f.leaves = []*leaf{f.leaf}
		return f
	}
	_, f.variant = element.LogicalType.Value.(*format.VariantType)
	for _, c := range column.Columns() {
		if child := newField(c, elements); len(child.leaves) > 0 {
			f.children, f.leaves, f.variant = append(f.children, child), append(f.leaves, child.leaves...), f.variant || child.variant
		}
	}
	if len(f.children) == 1 && f.children[0].repeated {
		f.group(element, f.children[0])
	}
	return f
}

// group recognises a list or a map, in the forms that older writers used too.
func (f *field) group(element *format.SchemaElement, inner *field) {
	_, isList := element.LogicalType.Value.(*format.ListType)
	_, isMap := element.LogicalType.Value.(*format.MapType)
	switch old := convertedType(element); {
	case isList || old == deprecated.List:
		f.grouping = asList
		isItself := string(inner.name) == "array" || string(inner.name) == string(f.name)+"_tuple"
		if len(inner.children) == 1 && !inner.children[0].repeated && !isItself {
			inner.grouping = asItem
		}
	case isMap || old == deprecated.Map || old == deprecated.MapKeyValue:
		if f.grouping = asList; len(inner.children) == 2 && inner.children[0].leaf != nil && !inner.children[0].repeated {
			f.grouping, inner.grouping = asMap, asEntry
		}
	}
}

// leaf reads one column's values, a page at a time.
type leaf struct {
	meaning
	index int
	path  string

	pages  parquet.Pages
	page   parquet.Page
	values parquet.ValueReader
	// waiting lies in buffer.
	buffer, waiting []parquet.Value
	err             error
}

// peek is nil at the end of the row group, and after an error.
func (l *leaf) peek() *parquet.Value {
	for len(l.waiting) == 0 {
		if l.err != nil || !l.fill() {
			return nil
		}
	}
	return &l.waiting[0]
}

func (l *leaf) fill() bool {
	if l.values == nil {
		parquet.Release(l.page)
		var err error
		if l.page, err = l.pages.ReadPage(); err != nil {
			l.fail(err)
			return false
		}
		l.values = l.page.Values()
	}
	if l.buffer == nil {
		l.buffer = make([]parquet.Value, 128)
	}
	n, err := l.values.ReadValues(l.buffer)
	if l.waiting = l.buffer[:n]; err != nil || n == 0 {
		l.values = nil
		l.fail(err)
	}
	return true
}

func (l *leaf) fail(err error) {
	if l.err == nil && !errors.Is(err, io.EOF) {
		l.err = err
	}
}

func (l *leaf) close() {
	if l.pages != nil {
		l.fail(l.pages.Close())
		l.pages = nil
	}
}

// assembler puts one row together from its columns' values and levels. It does nothing after its first error.
type assembler struct {
	tree *nested.Tree
	row  int64
	err  error
}

func (a *assembler) add(shape nested.Shape, key []byte, value table.Value) {
	if a.err == nil {
		a.err = a.tree.Add(&nested.Token{Shape: shape, Key: key, Value: value, Line: a.row})
	}
}

// take consumes a column's next value.
func (a *assembler) take(l *leaf) parquet.Value {
	if value := l.peek(); value != nil {
		l.waiting = l.waiting[1:]
		return *value
	}
	if l.fail(fmt.Errorf("the column %s has fewer rows than the footer says", l.path)); a.err == nil {
		fault := damaged(l.err)
		fault.Line, a.err = a.row, fault
	}
	return parquet.Value{}
}

// absent consumes the placeholders of a field that is null or an empty list.
func (a *assembler) absent(f *field) bool {
	if first := f.leaves[0].peek(); first != nil && first.DefinitionLevel() >= f.defined {
		return false
	}
	for _, l := range f.leaves {
		a.take(l)
	}
	return true
}

func (a *assembler) field(f *field, key []byte) {
	switch {
	case f.repeated:
		a.repeats(f, nested.List, key)
	case a.absent(f):
		a.add(nested.Scalar, key, table.Value{})
	default:
		a.present(f, key)
	}
}

func (a *assembler) repeats(f *field, shape nested.Shape, key []byte) {
	a.add(shape, key, table.Value{})
	for more := !a.absent(f); more && a.err == nil; {
		a.present(f, nil)
		next := f.leaves[0].peek()
		more = next != nil && next.RepetitionLevel() == f.repeats
	}
	a.add(nested.End, nil, table.Value{})
}

func (a *assembler) present(f *field, key []byte) {
	switch {
	case f.leaf != nil:
		a.add(nested.Scalar, key, a.value(f.leaf))
	case f.grouping == asList:
		a.repeats(f.children[0], nested.List, key)
	case f.grouping == asMap:
		a.repeats(f.children[0], nested.Object, key)
	case f.grouping == asItem:
		a.field(f.children[0], nil)
	case f.grouping == asEntry:
		a.field(f.children[1], keyText(a.value(f.children[0].leaf)))
	default:
		a.add(nested.Object, key, table.Value{})
		for _, child := range f.children {
			a.field(child, child.name)
		}
		a.add(nested.End, nil, table.Value{})
	}
}

func (a *assembler) value(l *leaf) table.Value {
	stored := a.take(l)
	if stored.IsNull() {
		return table.Value{}
	}
	value := l.read(stored)
	if a.err == nil && value.Kind == table.KindText && !utf8.Valid(value.Data) {
		a.err = &diag.Error{Line: a.row, Cause: "the string in the column " + l.path + " is not UTF-8"}
	}
	return value
}

// keyText spells a map's key. Older writers do not mark their strings as such.
func keyText(key table.Value) []byte {
	if key.Kind == table.KindBlob && !utf8.Valid(key.Data) {
		return base64.StdEncoding.AppendEncode(nil, key.Data)
	}
	return key.AppendText(nil)
}
