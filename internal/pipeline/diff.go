package pipeline

import (
	"context"
	"fmt"
	"slices"

	"example.com/flow/internal/database"
	"example.com/flow/internal/diag"
	"example.com/flow/internal/table"
)

func (r *run) diff(ctx context.Context) (*database.Query, error) {
	sides := groups(r.data)
	labels := [2]string{r.spelled(sides[0]), r.spelled(sides[1])}
	query, changes, err := r.diffInPlace(ctx, sides[0][0], sides[1][0], labels)
	if query == nil && err == nil {
		query, changes, err = r.diffHeld(ctx, present(sides[0]), present(sides[1]), labels)
	}
	if err != nil {
		return nil, err
	}
	r.Say(fmt.Sprintf("%s new, %s updated, %s deleted, %s unchanged",
		table.Number(changes.New), table.Number(changes.Updated), table.Number(changes.Deleted), table.Number(changes.Unchanged)))
	return query, nil
}

// diffInPlace gives no query unless both are tables of one database, with the same columns.
func (r *run) diffInPlace(ctx context.Context, old, new Ref, labels [2]string) (*database.Query, database.Changes, error) {
	if !old.isTable() || !new.isTable() || old.Absent || new.Absent || r.reshapes || !r.w.Databases.Same(old.Database, new.Database) {
		return nil, database.Changes{}, nil
	}
	session, err := r.lease.Session(ctx, old.Database)
	if err != nil {
		return nil, database.Changes{}, err
	}
	return session.Diff(ctx, r.rules.Key, [2]string{old.stored(), new.stored()}, labels)
}

// diffHeld reads both sides as one, so that a cell that widens a column on one side changes no other row.
func (r *run) diffHeld(ctx context.Context, old, new []Ref, labels [2]string) (*database.Query, database.Changes, error) {
	for _, input := range old {
		if slices.ContainsFunc(new, func(other Ref) bool { return other.Name == input.Name && other.Path == input.Path }) {
			return nil, database.Changes{}, diag.New("narrow the glob that takes it in", "%s is both among the old inputs and the new", shown(input))
		}
	}
	sources, err := r.sources(ctx, slices.Concat(old, new))
	if err == nil && len(sources) == 0 {
		err = noInput()
	}
	if err != nil {
		return nil, database.Changes{}, err
	}
	rows, err := r.readSources(ctx, sources, database.ExistingTable{})
	if err != nil {
		return nil, database.Changes{}, err
	}
	held, err := r.hold(ctx, numbered(rows, sources, func(source int) int64 {
		if source < len(old) {
			return 1
		}
		return 2
	}))
	if err != nil {
		return nil, database.Changes{}, err
	}
	return held.Diff(ctx, r.rules.Key, labels)
}
