package database

import (
	"context"
	"fmt"
	"slices"
)

// manage runs do in a writing session, unless the database is a file that does not exist; then it returns ifMissing.
func (p *Pool) manage(ctx context.Context, db string, ifMissing error, do func(*Session) error) error {
	s, err := p.instance(db)
	if err != nil {
		return err
	}
	if s.missing() {
		return ifMissing
	}
	return p.with(ctx, db, Write, do)
}

func noSuchTable(db, table string) error { return fmt.Errorf("there is no table %s:%s", db, table) }

// Stamp gives a new version to a table that another program made for a step. A missing table is no error, and stays missing.
func (p *Pool) Stamp(ctx context.Context, db, table string) error {
	return p.manage(ctx, db, nil, func(s *Session) error {
		e, err := s.entry(ctx, s.Resolve(table))
		if err != nil || e.kind == Missing {
			return err
		}
		return s.take(ctx, e.name)
	})
}

// Adopt hands over a table that flow did not make, so that steps may replace it.
func (p *Pool) Adopt(ctx context.Context, db, table string) error {
	return p.manage(ctx, db, noSuchTable(db, table), func(s *Session) error {
		e, err := s.entry(ctx, s.Resolve(table))
		switch {
		case err != nil || e.owned:
			return err
		case e.kind == Missing:
			return noSuchTable(db, table)
		}
		return s.take(ctx, e.name)
	})
}

// take records a table as flow's own, with nothing known of how it was made.
func (s *Session) take(ctx context.Context, name Name) error {
	if err := s.needCatalog(ctx); err != nil {
		return err
	}
	return s.commit(ctx, false, nothing, func() error { return s.remember(ctx, name, newRecord(details{})) })
}

// Drop removes a table or view that flow owns, and refuses any other. A missing one is no error.
func (p *Pool) Drop(ctx context.Context, db, table string) error {
	return p.manage(ctx, db, nil, func(s *Session) error {
		e, err := s.claim(ctx, s.Resolve(table))
		if err != nil || e.kind == Missing {
			return err
		}
		return s.commit(ctx, true,
			func() error { return s.drop(ctx, e.name, e.kind) },
			func() error { return s.forget(ctx, e.name) })
	})
}

// Rename puts from in the place of to, which flow must own if it exists. flow's views that read from then read to.
func (p *Pool) Rename(ctx context.Context, db, from, to string) error {
	return p.manage(ctx, db, noSuchTable(db, from), func(s *Session) error {
		moved, err := s.claim(ctx, s.Resolve(from))
		if err != nil {
			return err
		}
		if moved.kind == Missing {
			return noSuchTable(db, from)
		}
		place, err := s.claim(ctx, s.Resolve(to))
		if err != nil {
			return err
		}
		if err := s.loadInputs(ctx, &moved); err != nil {
			return err
		}
		changed := map[Name]record{place.name: moved.record}
		return s.commit(ctx, true, func() error {
			if err := s.conn.Swap(ctx, moved.name, place.name); err != nil {
				return err
			}
			return s.redirectViews(ctx, moved.name, place.name, changed)
		}, func() error {
			for name, r := range changed {
				if err := s.remember(ctx, name, r); err != nil {
					return err
				}
			}
			return s.forget(ctx, moved.name)
		})
	})
}

// redirectViews makes anew each view that read from, and adds its record to changed.
func (s *Session) redirectViews(ctx context.Context, from, to Name, changed map[Name]record) error {
	records, err := s.records(ctx)
	if err != nil {
		return err
	}
	readsFrom := func(read viewRead) bool { return s.Resolve(read.Stored) == from }
	for name, r := range records {
		if r.View == nil || name == to || !slices.ContainsFunc(r.View.Reads, readsFrom) {
			continue
		}
		if kind, err := s.kind(ctx, name); err != nil {
			return err
		} else if kind != View {
			continue
		}
		for i, read := range r.View.Reads {
			if readsFrom(read) {
				r.View.Reads[i].Stored = to.String()
			}
		}
		staged := Name{name.Schema, stagedPrefix + randomWord()}
		if err := s.defineView(ctx, staged, *r.View); err != nil {
			return err
		}
		if err := s.conn.Swap(ctx, staged, name); err != nil {
			return err
		}
		changed[name] = r
	}
	return nil
}
