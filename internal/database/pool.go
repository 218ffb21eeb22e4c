// Package database keeps tables in SQL engines. An Engine supplies connections
// and spellings; the rest is shared by all of them. It is the only package that
// imports a driver, and it knows nothing of workflows or file formats.
package database

import (
	"errors"
	"fmt"
	"maps"
	"sync"

	"golang.org/x/sync/semaphore"

	"example.com/flow/internal/suggest"
)

// DefaultName is the database that every workflow has.
const DefaultName = "db"

// Pool knows a workflow's databases by name, and opens each when it is needed. Several steps may use it at once.
type Pool struct {
	databases map[string]*instance
}

// instance is one database, whatever names it has.
type instance struct {
	engine Engine
	place  Place
	err    error
	// turns holds the engine to its Sharing.
	turns *semaphore.Weighted
	// catalog is held while a server's _flow_tables is made or written, so that no two steps deadlock on it.
	catalog sync.Mutex
}

// NewPool does no I/O. "db" is flow.db unless addresses says otherwise, and relative paths count from dir.
func NewPool(dir string, addresses map[string]string) *Pool {
	p := &Pool{databases: map[string]*instance{DefaultName: locate("flow.db", dir)}}
	for name, address := range addresses {
		found := locate(address, dir)
		for _, known := range p.databases {
			if found.err == nil && known.place == found.place {
				found = known
			}
		}
		p.databases[name] = found
	}
	return p
}

func locate(address, dir string) *instance {
	for _, engine := range engines() {
		if engine.Accepts(address) {
			place, err := engine.Locate(address, dir)
			return &instance{engine: engine, place: place, err: err, turns: semaphore.NewWeighted(allTurns)}
		}
	}
	return &instance{err: errors.New("a database is a SQLite or .duckdb path, postgres://… or mysql://…")}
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

// Same reports whether two names stand for one database.
func (p *Pool) Same(a, b string) bool { return p.databases[a] == p.databases[b] }

// Syntax is how the database's scripts are read. It is SQLite's for "" and for any name that is not known.
func (p *Pool) Syntax(db string) Syntax {
	if s := p.databases[db]; s != nil && s.err == nil {
		return s.engine.Traits().Syntax
	}
	return sqliteEngine{}.Traits().Syntax
}

// Check reports a name that no database has, or whose address is wrong.
func (p *Pool) Check(db string) error {
	_, err := p.instance(db)
	return err
}

func (p *Pool) instance(db string) (*instance, error) {
	s := p.databases[db]
	if s == nil {
		return nil, fmt.Errorf("no database is called %s\n  fix: %s", db,
			suggest.Hint(db, maps.Keys(p.databases), "name it with a line: %database "+db+" ADDRESS"))
	}
	return s, s.err
}

// Close has nothing to let go of, since a connection lasts only as long as the Lease that made it.
func (p *Pool) Close() error { return nil }
