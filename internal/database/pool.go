// Package database keeps tables in SQL engines. An Engine supplies connections
// and spellings; the rest is shared by all of them. It is the only package that
// imports a driver, and it knows nothing of workflows or file formats.
package database

import (
	"context"
	"errors"
	"time"
)

// DefaultName is the database that every workflow has.
const DefaultName = "db"

// Pool knows a workflow's databases by name, and opens each when it is needed. Several steps may use it at once.
type Pool struct {
	databases map[string]*site
}

type site struct {
	engine Engine
	place  Place
	err    error
}

// NewPool does no I/O. "db" is flow.db unless addresses says otherwise, and relative paths count from dir.
func NewPool(dir string, addresses map[string]string) *Pool {
	p := &Pool{databases: map[string]*site{DefaultName: locate("flow.db", dir)}}
	for name, address := range addresses {
		p.databases[name] = locate(address, dir)
	}
	return p
}

func locate(address, dir string) *site {
	for _, engine := range engines() {
		if engine.Accepts(address) {
			place, err := engine.Locate(address, dir)
			return &site{engine, place, err}
		}
	}
	return &site{err: errors.New("a database is a SQLite or .duckdb path, postgres://… or mysql://…")}
}

// CheckAddress vets the address of a %database line, without I/O. Its error holds no credentials.
func CheckAddress(address string) error { return locate(address, "/").err }

func (p *Pool) place(db string) Place {
	if s := p.databases[db]; s != nil {
		return s.place
	}
	return Place{}
}

// Address has no credentials and is relative to the workflow's folder. It belongs in a recipe.
func (p *Pool) Address(db string) string { return p.place(db).Public }

// Location is what the database's own program takes: an absolute path, or the whole URL.
func (p *Pool) Location(db string) string { return p.place(db).Location }

// LocalFile is the database's absolute path, or "" for a server.
func (p *Pool) LocalFile(db string) string { return p.place(db).File }

// Ask names a table as it is stored, and the query of the option "stamp", if any.
type Ask struct {
	Table, Stamp string
}

// State is what is known of a table.
type State struct {
	// Owned says that flow made or adopted the table. Volatile says that it counts as always changed.
	Exists, Owned, Volatile bool
	// Version changes whenever the table does, and a view's when its tables do.
	Version string
	// Made is when flow last wrote the table (for a view, or one of its tables). It is zero for a table that is not Owned.
	Made time.Time
}

// States answers for many tables in a few round trips. It never creates or writes a database.
func (p *Pool) States(ctx context.Context, db string, asks []Ask) ([]State, error) { return nil, errNotBuilt }

// Stamp gives a new version to a table that another program made for a step. A missing table is no error, and stays missing.
func (p *Pool) Stamp(ctx context.Context, db, table string) error { return errNotBuilt }

// Adopt hands over a table that flow did not make, so that steps may replace it.
func (p *Pool) Adopt(ctx context.Context, db, table string) error { return errNotBuilt }

// Drop removes a table or view that flow owns, and refuses any other. A missing one is no error.
func (p *Pool) Drop(ctx context.Context, db, table string) error { return errNotBuilt }

// Rename puts from in the place of to, which flow must own if it exists.
func (p *Pool) Rename(ctx context.Context, db, from, to string) error { return errNotBuilt }

// Reserve waits until another program can read and write the named databases
// without meeting the lock of a step, and keeps it so until release. Call it around
// a process step that has tables, and release before Stamp or States.
func (p *Pool) Reserve(ctx context.Context, reads, writes []string) (release func(), err error) {
	return func() {}, nil
}

// Close lets go of all connections.
func (p *Pool) Close() error { return nil }
