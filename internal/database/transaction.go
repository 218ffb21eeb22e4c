package database

import (
	"context"
	"time"
)

// transaction runs do between BEGIN and COMMIT, or bare if wanted is false.
func (s *Session) transaction(ctx context.Context, wanted bool, do func() error) error {
	if !wanted {
		return do()
	}
	if err := s.exec(ctx, "BEGIN"); err != nil {
		return err
	}
	err := do()
	if err == nil {
		err = s.exec(ctx, "COMMIT")
	}
	if err != nil && ctx.Err() == nil {
		_ = s.exec(ctx, "ROLLBACK") // the engine may have done so already, and Close would
	}
	return err
}

// commit makes a change and writes the catalog in one transaction. If the change
// creates or drops something and the engine commits that at once, the catalog follows it.
func (s *Session) commit(ctx context.Context, hasDDL bool, change, write func() error) error {
	if hasDDL && s.traits.DDLCommits {
		if err := change(); err != nil {
			return err
		}
		change = nothing
	}
	// The mutex is taken last and kept until the end, so its holder never waits for a table's lock.
	locked := false
	defer func() {
		if locked {
			s.instance.catalog.Unlock()
		}
	}()
	return s.transaction(ctx, true, func() error {
		if err := change(); err != nil {
			return err
		}
		s.instance.catalog.Lock()
		locked = true
		return write()
	})
}

func nothing() error { return nil }

// publish has build make a table or view under a passing name, and then puts it
// in the place of target. The record is read once build has run.
func (s *Session) publish(ctx context.Context, target Name, r *record, build func(staged Name) error) error {
	if err := s.needCatalog(ctx); err != nil {
		return err
	}
	staged := Name{target.Schema, stagedPrefix + randomWord()}
	write := func() error { return s.remember(ctx, target, *r) }
	err := s.commit(ctx, true, func() error {
		if err := build(staged); err != nil {
			return err
		}
		old, err := s.claim(ctx, target)
		if err == nil && s.traits.DDLCommits && !old.owned {
			// Otherwise a kill just after the swap would leave a table that flow takes for someone else's.
			err = s.commit(ctx, false, nothing, write)
		}
		if err == nil {
			err = s.conn.Swap(ctx, staged, target)
		}
		if err != nil {
			return err
		}
		return s.watch(ctx, target, r, old)
	}, write)
	if err != nil && s.traits.DDLCommits {
		s.discard(ctx, staged)
	}
	return err
}

// discard drops what a failure left staged, if it can. After a cancelled call that takes a new connection.
func (s *Session) discard(ctx context.Context, staged Name) {
	const patience = 5 * time.Second
	if ctx.Err() != nil {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(context.WithoutCancel(ctx), patience)
		defer cancel()
		_ = s.Close()
		var err error
		if s, err = connect(ctx, s.instance, s.db, Write, Listener{}); err != nil {
			return
		}
		defer s.Close()
	}
	if kind, err := s.kind(ctx, staged); err == nil {
		_ = s.drop(ctx, staged, kind)
	}
}

func (s *Session) drop(ctx context.Context, name Name, kind Kind) error {
	switch kind {
	case Table:
		return s.exec(ctx, "DROP TABLE "+s.quoted(name))
	case View:
		return s.exec(ctx, "DROP VIEW "+s.quoted(name))
	}
	return nil
}
