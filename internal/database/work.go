package database

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"sync"
)

// allTurns is what a step takes to have a database to itself. A reader takes one.
const allTurns = 1 << 30

// Work is one step's hold on the databases that it uses. It connects to each when first asked.
type Work struct {
	pool    *Pool
	say     func(string)
	access  map[*site]Access
	release func()
	// mu lets the goroutine that reads ahead connect too.
	mu       sync.Mutex
	sessions map[*site]*Session
	scratch  []*Session
}

// Begin waits for a turn at each database. While it lasts, the caller must not
// call the Pool's own methods on them. say, which may be nil, hears of long waits.
func (p *Pool) Begin(ctx context.Context, reads, writes []string, say func(string)) (*Work, error) {
	w := &Work{pool: p, say: say, access: map[*site]Access{}, sessions: map[*site]*Session{}}
	for access, names := range [][]string{Read: reads, Write: writes} {
		for _, name := range names {
			s, err := p.site(name)
			if err != nil {
				return nil, err
			}
			w.access[s] = Access(access)
		}
	}
	held := map[*site]int64{}
	w.release = sync.OnceFunc(func() {
		for s, turns := range held {
			s.turns.Release(turns)
		}
	})
	// All steps take their turns in one order, so none waits for another that waits for it.
	for _, s := range slices.SortedFunc(maps.Keys(w.access), func(a, b *site) int { return cmp.Compare(a.place.Location, b.place.Location) }) {
		turns := int64(1)
		if sharing := s.engine.Traits().Sharing; sharing == OneUser || sharing == OneWriter && w.access[s] == Write {
			turns = allTurns
		}
		if err := s.turns.Acquire(ctx, turns); err != nil {
			w.release()
			return nil, err
		}
		held[s] = turns
	}
	return w, nil
}

// Reserve waits until another program can read and write the named databases
// without meeting the lock of a step, and keeps it so until release. Call it around
// a process step that has tables, and release before Stamp or States.
func (p *Pool) Reserve(ctx context.Context, reads, writes []string) (release func(), err error) {
	w, err := p.Begin(ctx, reads, writes, nil)
	if err != nil {
		return nil, err
	}
	return w.release, nil
}

// Session gives the one connection to a database that Begin was told of. A
// local database that is only read and does not exist has no tables.
func (w *Work) Session(ctx context.Context, db string) (*Session, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	s := w.pool.databases[db]
	access, held := w.access[s]
	if !held {
		return nil, fmt.Errorf("the step has no turn at the database %s", db)
	}
	if session := w.sessions[s]; session != nil {
		return session, nil
	}
	reached := s
	if access == Read && s.missing() {
		reached = scratchSite()
	}
	session, err := connect(ctx, reached, db, access, w.say)
	if err == nil {
		w.sessions[s] = session
	}
	return session, err
}

// Disconnect ends the session of db, and with it all its temporary tables and names. Session then makes a new one.
func (w *Work) Disconnect(db string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	s := w.pool.databases[db]
	if session := w.sessions[s]; session != nil {
		_ = session.Close() // all that was to last is committed
		delete(w.sessions, s)
	}
}

// Scratch gives a new, private SQLite database, which spills to a file that has no name.
func (w *Work) Scratch(ctx context.Context) (*Session, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	session, err := connect(ctx, scratchSite(), "", Write, nil)
	if err == nil {
		w.scratch = append(w.scratch, session)
	}
	return session, err
}

// Close ends all sessions and gives up the turns. Any rows must be closed first.
func (w *Work) Close() {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, session := range slices.AppendSeq(w.scratch, maps.Values(w.sessions)) {
		_ = session.Close() // all that was to last is committed
	}
	w.sessions, w.scratch = nil, nil
	w.release()
}

func scratchSite() *site {
	return &site{engine: sqliteEngine{}, place: Place{Public: "a temporary database"}}
}

func (s *site) missing() bool {
	if s.place.File == "" {
		return false
	}
	_, err := os.Stat(s.place.File)
	return errors.Is(err, fs.ErrNotExist)
}

// with runs do in a session of its own.
func (p *Pool) with(ctx context.Context, db string, access Access, do func(*Session) error) error {
	var names [2][]string
	names[access] = []string{db}
	w, err := p.Begin(ctx, names[Read], names[Write], nil)
	if err != nil {
		return err
	}
	defer w.Close()
	session, err := w.Session(ctx, db)
	if err != nil {
		return err
	}
	return do(session)
}
