package database

import (
	"context"
	"slices"
	"strconv"

	"example.com/flow/internal/table"
)

// AppendedInput is an input that a table has the rows of. Only an append gives it a number and a hash.
type AppendedInput struct {
	// Number is in the origin column of its rows.
	Number int64  `json:"number,omitempty"`
	Name   string `json:"name"`
	// Hash stands for the input as it was stored, and for how it was read.
	Hash string `json:"hash,omitempty"`
	// Content is a hash of what it holds, whatever its name or compression.
	Content string `json:"content,omitempty"`
}

// Changed is what an append does with an input that no longer has the rows that it gave before. With "" it stops.
type Changed string

// The values of the option "changed".
const (
	AddChanged     Changed = "add"
	ReplaceChanged Changed = "replace"
)

// inputSet finds inputs by what they hold.
type inputSet map[string]bool

func newInputSet(inputs []AppendedInput) inputSet {
	set := inputSet{}
	for _, input := range inputs {
		set[input.Hash], set[input.Content] = true, true
	}
	delete(set, "")
	return set
}

func (set inputSet) has(input AppendedInput) bool { return set[input.Hash] || set[input.Content] }

// Append adds the rows of inputs, in place of any that came from inputs of the same numbers.
// The rows have the existing table's columns, if it has any, and then OriginColumn. With no inputs they are nil.
func (s *Session) Append(ctx context.Context, target Target, existing ExistingTable, inputs []AppendedInput, rows table.Rows) (Outcome, error) {
	var replaced []int64
	taken := slices.Clone(existing.Inputs)
	places := make(map[int64]int, len(taken))
	for i, input := range taken {
		places[input.Number] = i
	}
	for _, input := range inputs {
		if i, known := places[input.Number]; known {
			taken[i], replaced = input, append(replaced, input.Number)
		} else {
			taken = append(taken, input)
		}
	}
	if existing.Columns == nil {
		return s.rebuild(ctx, target, Feed{Rows: rows}, Append, taken)
	}
	outcome := Outcome{Columns: existing.Columns}
	rules, err := target.Resolve(existing.Columns)
	if err != nil {
		return outcome, err
	}
	g := growth{target: target, existing: existing, rules: rules, kept: "1 = 1", apply: func(Name) error { return nil }}
	origin := s.Quote(OriginColumn)
	gone := origin + " IN (" + joinEach(replaced, func(n int64) string { return strconv.FormatInt(n, 10) }) + ")"
	if len(replaced) > 0 {
		g.kept = "(t." + origin + " IS NULL OR NOT t." + gone + ")"
		if outcome.Removed, err = s.count(ctx, s.quoted(existing.entry.name)+" WHERE "+gone); err != nil {
			return outcome, err
		}
	}
	if rows != nil {
		held, err := s.Hold(ctx, rows)
		if err != nil {
			return outcome, err
		}
		if err := s.checkAppended(ctx, g, held); err != nil {
			return outcome, err
		}
		outcome.Rows = held.rows
		g.apply = func(name Name) error {
			if len(replaced) > 0 {
				if err := s.exec(ctx, "DELETE FROM "+s.quoted(name)+" WHERE "+gone); err != nil {
					return err
				}
			}
			list := quotedColumns(s, held.columns)
			return s.exec(ctx, "INSERT INTO "+s.quoted(name)+" ("+list+") SELECT "+list+" FROM "+s.quoted(held.name))
		}
	}
	g.changes = outcome.Rows+outcome.Removed > 0
	g.record = target.record(Append, rules)
	g.record.inputs = taken
	return outcome, s.grow(ctx, g)
}

func (s *Session) checkAppended(ctx context.Context, g growth, held Held) error {
	c := s.checker(g.rules, held.name, g.target.Table, held.columns)
	if err := c.all(ctx); err != nil || len(g.rules.Key) == 0 {
		return err
	}
	known := c.selectRows() + " JOIN " + s.quoted(g.existing.entry.name) + " AS t ON " + sameKey(s, "r", "t", g.rules.Key) + " WHERE " + g.kept
	return c.refuse(ctx, s.own(known), "", c.keyRule(), "the table already has the key of %s; mode:upsert would update it")
}
