package database

import (
	"errors"
	"path/filepath"
	"strings"

	"example.com/flow/internal/table"
)

const sqliteTempSchema = "temp"

type sqliteEngine struct{ Standard }

func (sqliteEngine) Traits() Traits {
	return Traits{Name: "SQLite", Sharing: OneWriter, IndexFindsRepeats: true, TracesWrites: true, MaxColumns: 2000, Syntax: Syntax{Backticks: true, Brackets: true, TempSchema: sqliteTempSchema}}
}

func (sqliteEngine) Accepts(address string) bool { return !strings.Contains(address, "://") }

func (sqliteEngine) Locate(address, dir string) (Place, error) {
	if strings.TrimSpace(address) == "" || address == ":memory:" {
		return Place{}, errors.New("a SQLite database needs the path of its file")
	}
	return LocateFile(address, dir), nil
}

func (sqliteEngine) Identify(place Place) Identity { return identifyFile(place) }

// Resolve keeps a schema as part of the table's name, since SQLite has none: a workflow that was written for a server then runs here too.
func (sqliteEngine) Resolve(text string) Name {
	return Name{Table: strings.TrimPrefix(strings.ToLower(text), "main.")}
}

// LocateFile is the Place of a database that is a local file.
func LocateFile(path, dir string) Place {
	if !filepath.IsAbs(path) {
		path = filepath.Join(dir, path)
	}
	path = filepath.Clean(path)
	public := path
	if relative, err := filepath.Rel(dir, path); err == nil && filepath.IsLocal(relative) {
		public = relative
	}
	return Place{Public: public, Location: path, File: path}
}

// sqliteType ends the names of dates with TEXT. Without it SQLite would compare them
// as numbers where it can, and placed < '2020' would hold for no row.
func sqliteType(kind table.Type) string {
	return [...]string{
		table.Null: "TEXT", table.Integer: "INTEGER", table.Real: "REAL", table.Boolean: "BOOLEAN",
		table.Date: "DATE TEXT", table.Timestamp: "TIMESTAMP TEXT", table.Text: "TEXT", table.Blob: "BLOB",
	}[kind]
}
