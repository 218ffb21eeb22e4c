// Package pipeline owns the path that all built-in work on data takes: source,
// typed rows, target. It joins files (format, store) to tables (database), and
// knows nothing of steps or staleness.
package pipeline

import (
	"cmp"
	"io"

	"example.com/flow/internal/database"
)

// Ref is a file or a table. It has the fields of steps.Artifact, which converts to it.
type Ref struct {
	// Name is for messages: "raw/a.csv", "db:orders".
	Name string
	// Path is an absolute local path or a URL. It is empty for a table.
	Path string
	// Mainline is Path off any branch. If it is empty, it is Path.
	Mainline string
	// Database, Table and Stored are "db", "orders" and, on a branch, "orders__B". An empty Stored means Table.
	Database, Table, Stored string
	// Alias is what SQL calls it, if not its own name.
	Alias string
	// Glob is the pattern that matched it.
	Glob string
	// Absent marks an optional input that has no data.
	Absent bool
}

func (r Ref) isTable() bool { return r.Database != "" }

func (r Ref) stored() string { return cmp.Or(r.Stored, r.Table) }

// Kind is where a job's rows come from.
type Kind string

const (
	// Load joins the inputs. Its body lists the columns.
	Load Kind = "load"
	// SQL runs its body or its .sql input, and with neither is Load.
	SQL Kind = "sql"
	// Diff compares two inputs.
	Diff Kind = "diff"
)

// Option is one of a step's options.
type Option struct {
	Key, Value string
	// File and Line say where it is written.
	File string
	Line int
	// Default marks an option that many steps share, and that may not suit this one.
	Default bool
}

// Job is one step's work on data.
type Job struct {
	Kind            Kind
	Inputs, Outputs []Ref
	Options         []Option
	Body            database.Script

	// Each of the rest may be nil.

	Lookup database.Lookup
	// Stdout gets the rows of a job that has no output.
	Stdout io.Writer
	// Say hears what was done or assumed, and Warn what needs a look.
	Say, Warn func(message string)
	// Report hears how far the job has come. total is 0 if it is not known.
	Report func(rows, bytes, total int64)
}
