package database

import (
	"context"
	"errors"
	"path/filepath"
	"strings"
)

type sqliteEngine struct{ Standard }

func (sqliteEngine) Traits() Traits {
	return Traits{Name: "SQLite", Sharing: OneWriter, MaxColumns: 2000, Syntax: Syntax{Backticks: true, Brackets: true}}
}

func (sqliteEngine) Accepts(address string) bool { return !strings.Contains(address, "://") }

func (sqliteEngine) Locate(address, dir string) (Place, error) { return LocateFile(address, dir), nil }

func (sqliteEngine) Connect(context.Context, Place, Access) (Conn, error) { return nil, errNotBuilt }

var errNotBuilt = errors.New("tables are not built yet")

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
