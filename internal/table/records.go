package table

import "errors"

// Records takes the records of one input from its reader, and types them.
type Records struct{}

// Header names all the fields at once, by position. Names may be empty or repeat.
func (r *Records) Header(names []string) error { return nil }

// Field returns the position of the field with exactly this name, and adds it if it is new.
// A body's column takes the field whose name is its Source, as written or once both are cleaned.
func (r *Records) Field(name []byte) (int, error) { return 0, nil }

// Hint gives a field the type that it has when all of its values are NULL.
func (r *Records) Hint(field int, t Type) {}

// Add takes one record: values[i] belongs to field i, and fields past the end
// are NULL. It keeps nothing of values. A reader returns its error as it is.
func (r *Records) Add(line int64, values []Value) error { return errors.New("typing is not built yet") }

// Grid takes the rows of a sheet or a delimited file. It finds the header below
// any title, and applies skip:, -header and the rules for blank, short and long rows.
type Grid struct{}

// Row takes the row at line, counted from 1. Blank rows may be left out. It keeps nothing of values.
func (g *Grid) Row(line int64, values []Value) error { return nil }

// Close must follow the last row.
func (g *Grid) Close() error { return nil }
