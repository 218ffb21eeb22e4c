// Package pipeline owns the path that all built-in work on data takes: source,
// typed rows, target. It joins files (format, store) to tables (database), and
// knows nothing of steps or staleness.
package pipeline

import (
	"context"
	"errors"

	"example.com/flow/internal/table"
	"example.com/flow/internal/workspace"
)

// Ref is a file or a table. It has the fields of steps.Artifact, which converts to it.
type Ref struct {
	// Name is for messages: "raw/a.csv", "db:orders".
	Name string
	// Path is an absolute local path or a URL. It is empty for a table.
	Path string
	// Database, Table and Stored are "db", "orders" and, on a branch, "orders__B". An empty Stored means Table.
	Database, Table, Stored string
	// Alias is what SQL calls it, if not its own name.
	Alias string
	// Glob is the pattern that matched it.
	Glob string
	// Absent marks an optional input that has no data.
	Absent bool
}

// Open gives the rows of one table or file, with the default rules. say, which
// may be nil, hears what was assumed. Like all rows here they may end in
// table.ErrRetyped (see table.Consume), and must be closed.
func Open(ctx context.Context, w *workspace.Workspace, source Ref, say func(string)) (table.Rows, error) {
	return nil, errors.New("not built yet")
}

// Question is a query that no step asks.
type Question struct {
	SQL string
	// Database is where it runs; all its tables can be read. "" is "db", which need not exist.
	Database string
	// Inputs are files, and tables from elsewhere or of a branch, named as in [sql].
	Inputs []Ref
	// Lookup gives the value of a :name. Say hears what was assumed. Either may be nil.
	Lookup func(name string) (string, bool)
	Say    func(string)
}

// Ask runs a query that can change no database. The workspace needs only Dir,
// Databases and Stores, and nothing is written under it.
func Ask(ctx context.Context, w *workspace.Workspace, q Question) (table.Rows, error) {
	return nil, errors.New("not built yet")
}
