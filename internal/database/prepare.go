package database

import (
	"context"
	"maps"
	"slices"
	"strings"
)

// Prepare makes the inputs known by their names, runs all but the last of the script's statements, and gives that one.
// After a script that may write, call Lease.SettleEdits.
func (s *Session) Prepare(ctx context.Context, script Script, inputs []Input, lookup Lookup, permission Permission) (*Query, error) {
	statements, err := script.split(s.traits.Syntax)
	if err == nil && permission < WriteBranch {
		err = script.givesRows(statements[len(statements)-1])
	}
	if err != nil {
		return nil, err
	}
	changes := mapped(statements, changeOf)
	s.scope = scope{}
	if err := s.enter(ctx, inputs, mapped(changes, func(c change) Name { return c.target.lower() })); err != nil {
		return nil, err
	}
	// Every statement is vetted before the first runs.
	queries, temporary := make([]*Query, len(statements)), make([]map[string]bool, len(statements))
	for i, tokens := range statements {
		if temporary[i] = s.temporary; changes[i].kind == makesTemporary || changes[i].verb == "create" || changes[i].removes {
			s.temporary = maps.Clone(s.temporary)
		}
		aimed := s.aim(tokens, changes[i])
		if err := s.vet(script, tokens, changes[i], permission); err != nil {
			return nil, err
		}
		if queries[i], err = s.compile(script, aimed, lookup); err != nil {
			return nil, err
		}
	}
	if permission >= WriteBranch && s.db != "" {
		if err := s.expectChanges(ctx, script, statements, changes); err != nil {
			return nil, err
		}
	}
	if err := s.exposeNamed(ctx, "", queries...); err != nil {
		return nil, err
	}
	for i, q := range queries {
		s.temporary = temporary[i]
		err := q.confine(ctx, permission)
		if changes[i].kind == changesSession { // it may be one that no transaction can hold
			q.statement.audit = nil
		}
		if err == nil && i < len(queries)-1 {
			err = q.explain(s.conn.Exec(ctx, q.statement))
		}
		if err != nil {
			return nil, err
		}
	}
	return queries[len(queries)-1], nil
}

// aim has a statement that changes an input name the table itself, since what is exposed can only be read.
func (s *Session) aim(tokens []token, c change) []token {
	a := s.aliasOf(c.target.lower())
	if _, renames := s.conn.(renamer); c.kind != changesOneTable || a == nil || !a.needed() || a.held && renames || c.target.Schema == "" && s.temporary[a.as] {
		return tokens
	}
	target := token{kind: signToken, start: tokens[c.first].start, instead: s.quoted(a.real)}
	target.text = strings.Repeat(" ", tokens[c.last].end()-target.start)
	// Its columns may go by the old name.
	others := slices.Concat(tokens[:c.first], tokens[c.last+1:])
	takesAlias := c.verb == "update" || c.verb == "delete" || c.verb == "merge"
	if takesAlias && calledIn(tokens[c.last:]) == c.target.Table {
		for i := range others {
			if others[i].name() == a.called.Table && at(others, i+1).isAny(". from") {
				target.instead += " AS " + tokens[c.last].text
				break
			}
		}
	}
	return slices.Insert(others, c.first, target)
}
