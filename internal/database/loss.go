package database

import (
	"cmp"
	"context"
	"slices"
)

// lostRows counts the rows of an accumulated table that would be gone for good if the table next, made of these
// inputs, took its place: those that come from none of them, and that next lacks. With byKey a row's key is enough.
func (s *Session) lostRows(ctx context.Context, old entry, next Name, inputs []AppendedInput, byKey bool) (int64, error) {
	before, oldColumns, err := s.wholeTable(ctx, old.name)
	if err != nil {
		return 0, err
	}
	after, nextColumns, err := s.wholeTable(ctx, next)
	if err != nil {
		return 0, err
	}
	if old.Mode == Append && slices.Contains(oldColumns, OriginColumn) {
		before.where = s.notFrom(numbersIn(old.inputs, newInputSet(inputs)))
		if slices.Contains(nextColumns, OriginColumn) {
			after.where = s.notFrom(numbersIn(inputs, newInputSet(old.inputs)))
		}
	}
	if byKey && len(old.Key) > 0 {
		before.by = old.Key
	}
	if !containsAll(nextColumns, before.by) {
		return s.count(ctx, before.from+" AS t WHERE "+cmp.Or(before.where, "1 = 1"))
	}
	after.by = before.by
	found, err := s.overlap(ctx, before, after)
	return found.lacking, err
}

// wholeTable selects all rows by all their own columns. columns has OriginColumn too, if the table does.
func (s *Session) wholeTable(ctx context.Context, name Name) (rows selection, columns []string, err error) {
	if rows.from, err = s.conn.Qualify(ctx, name); err != nil {
		return rows, nil, err
	}
	found, err := s.collect(ctx, Statement{SQL: "SELECT * FROM " + rows.from + " LIMIT 0"})
	rows.by = namesOf(visible(found.columns))
	return rows, namesOf(found.columns), err
}

func containsAll(list, wanted []string) bool {
	return !slices.ContainsFunc(wanted, func(name string) bool { return !slices.Contains(list, name) })
}

// numbersIn gives the numbers of those inputs that the set has.
func numbersIn(inputs []AppendedInput, set inputSet) []int64 {
	var numbers []int64
	for _, input := range inputs {
		if set.has(input) {
			numbers = append(numbers, input.Number)
		}
	}
	return numbers
}

// notFrom is the condition that a row of t came from none of these inputs.
func (s *Session) notFrom(numbers []int64) string {
	if len(numbers) == 0 {
		return "1 = 1"
	}
	return "coalesce(t." + s.Quote(OriginColumn) + ", 0) NOT IN (" + joinNumbers(numbers) + ")"
}
