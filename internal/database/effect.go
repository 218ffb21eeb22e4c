package database

import (
	"context"
	"slices"
)

// expectedEdit is a table that a step may change where no trigger would tell. Until that is settled it counts as edited, in case flow is killed.
type expectedEdit struct {
	// entry and rows are from before.
	entry entry
	rows  string
}

// ExpectEdits comes before a program that may change these tables, and settle after it, whether it succeeds or not.
// Those that it changed then have new Edits, on every engine. Neither may be called while a Reserve lasts.
func (p *Pool) ExpectEdits(ctx context.Context, db string, tables []string) (settle func(context.Context) error, err error) {
	var expected []expectedEdit
	err = p.manage(ctx, db, nil, func(s *Session) (err error) {
		expected, err = s.expectEdits(ctx, mapped(tables, s.Resolve), false)
		return err
	})
	return func(ctx context.Context) error {
		if len(expected) == 0 {
			return nil
		}
		return p.manage(ctx, db, nil, func(s *Session) error { return s.settleEdits(ctx, expected) })
	}, err
}

// expectChanges finds the tables that a script's statements may change.
func (s *Session) expectChanges(ctx context.Context, script Script, statements [][]token, changes []change) (err error) {
	var names []Name
	vague, indirect, alters := false, false, false
	for i, c := range changes {
		if a := s.aliasOf(c.target.lower()); c.kind == changesOneTable && a != nil && !a.held {
			names = append(names, a.real)
		} else if c.kind == changesOneTable {
			names = append(names, s.Resolve(c.target.String()))
		}
		vague = vague || c.kind == changesUnknown
		indirect = indirect || statements[i][0].isAny("call do execute")
		alters = alters || statements[i][0].is("alter")
	}
	if vague {
		own, err := s.OwnTables(ctx)
		if err != nil {
			return err
		}
		words := script.Words(s.traits.Syntax)
		for _, name := range mapped(own, s.Resolve) {
			if indirect || words[name.lower().Table] || slices.Contains(s.declared, name) {
				names = append(names, name)
			}
		}
	}
	s.expected, err = s.expectEdits(ctx, names, alters)
	return err
}

// expectEdits leaves out the tables that have triggers, unless the change may pass those by.
func (s *Session) expectEdits(ctx context.Context, names []Name, pastTriggers bool) (expected []expectedEdit, err error) {
	tables, err := s.entriesBehind(ctx, names)
	if err != nil {
		return nil, err
	}
	for _, e := range tables {
		if !e.owned || e.kind != Table || e.triggers() != 0 && !pastTriggers {
			continue
		}
		rows, err := s.digestRows(ctx, e.name)
		if err == nil {
			err = s.loadInputs(ctx, &e)
		}
		if err != nil {
			return expected, err
		}
		marked := e
		marked.Edits = randomWord()
		if err := s.amend(ctx, marked); err != nil {
			return expected, err
		}
		expected = append(expected, expectedEdit{e, rows})
	}
	return expected, nil
}

func (s *Session) settleEdits(ctx context.Context, expected []expectedEdit) error {
	for _, before := range expected {
		now, err := s.entry(ctx, before.entry.name)
		if err != nil {
			return err
		}
		if now.kind == Missing || now.version != before.entry.version {
			continue
		}
		rows, err := s.digestRows(ctx, now.name)
		if err != nil {
			return err
		}
		if now.inputs = before.entry.inputs; rows == before.rows {
			err = s.amend(ctx, before.entry)
		} else {
			err = s.recordAsItIs(ctx, now, now.record)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// SettleEdits follows a script that was allowed to write, once its rows are closed. It works in a new session, which sees only what the script committed.
func (l *Lease) SettleEdits(ctx context.Context, db string) error {
	session, err := l.Session(ctx, db)
	if err != nil || len(session.expected) == 0 {
		return err
	}
	expected := session.expected
	l.Disconnect(db)
	if session, err = l.Session(ctx, db); err != nil {
		return err
	}
	return session.settleEdits(ctx, expected)
}
