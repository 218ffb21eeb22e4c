package database

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"

	"example.com/flow/internal/table"
)

const (
	// editsTable has the columns watch, writer and mark. Each set of triggers has a row of writer 0 and mark 0 there,
	// until it fires and leaves a random mark. On a server each connection has its own row, so that none waits for another.
	editsTable = ownPrefix + "edits"
	// triggerPrefix is followed by the number that a table's triggers have in editsTable.
	triggerPrefix = ownPrefix + "watch_"
	// hiddenTriggers is the number of triggers that the user has no right to see.
	hiddenTriggers = -1
	unmarked       = "0:0"
)

// Inspection is what an engine can tell of a table without reading its rows. A record keeps the one from after flow's write.
type Inspection struct {
	// Triggers is the number of flow's triggers on the table, or 0 unless all of them are there.
	Triggers int64 `json:"triggers,omitempty"`
	// Shape is a hash of the columns, and of whatever else shows a change that fires no trigger.
	Shape  string `json:"shape"`
	IsView bool   `json:"-"`
}

// watcher is a Conn whose engine has triggers.
type watcher interface {
	// createEditsTable runs outside any transaction.
	createEditsTable(ctx context.Context) error
	// addTriggers replaces any of flow's that the table has. An *SQLError is a refusal, and leaves a transaction usable.
	addTriggers(ctx context.Context, name Name, number int64) error
}

// unwatcher is a watcher whose triggers would slow down flow's own changes.
type unwatcher interface {
	dropTriggers(ctx context.Context, name Name) error
}

// triggerNumber gives the number that count triggers of these names share, and else 0.
func triggerNumber(names []string, count int) (number int64) {
	for i, name := range names {
		digits, _, _ := strings.Cut(strings.TrimPrefix(name, triggerPrefix), "_")
		n, _ := strconv.ParseInt(digits, 10, 64)
		if i > 0 && n != number || len(names) != count {
			return 0
		}
		number = n
	}
	return number
}

func triggerEvents() []string { return []string{"insert", "update", "delete"} }

func (s *Session) inspect(ctx context.Context, name Name) (Inspection, error) {
	found, err := s.conn.Inspect(ctx, []Name{name})
	if err != nil {
		return Inspection{}, err
	}
	return found[0], nil
}

// needTriggers adds triggers if the engine has them and the user may, which on MySQL ends a transaction. It then inspects the table.
func (s *Session) needTriggers(ctx context.Context, name Name) (Inspection, error) {
	found, err := s.inspect(ctx, name)
	conn, able := s.conn.(watcher)
	if err != nil || !able || !s.hasEditsTable || found.Triggers > 0 || found.IsView {
		return found, err
	}
	if err := conn.addTriggers(ctx, name, 1+rand.Int64N(1<<52)); err != nil && !isRefusal(err) {
		return found, err
	}
	return s.inspect(ctx, name)
}

// watch makes the table as it is now the one that later edits are told from, in place of old. The caller then writes r.
func (s *Session) watch(ctx context.Context, name Name, r *record, old entry) error {
	found, err := s.needTriggers(ctx, name)
	if err != nil {
		return err
	}
	return s.watchFrom(ctx, found, r, old)
}

// watchFrom is watch for a table that has any triggers that it will get.
func (s *Session) watchFrom(ctx context.Context, found Inspection, r *record, old entry) error {
	if found.Triggers == hiddenTriggers || !s.hasEditsTable {
		found.Triggers = 0
	}
	r.Watch = &found
	if err := s.forgetMarks(ctx, old.triggers(), found.Triggers); err != nil || found.Triggers == 0 {
		return err
	}
	return s.exec(ctx, fmt.Sprintf("INSERT INTO %s VALUES (%d, 0, 0)", s.Quote(editsTable), found.Triggers))
}

func (r record) triggers() int64 {
	if r.Watch == nil {
		return 0
	}
	return r.Watch.Triggers
}

func (s *Session) forgetMarks(ctx context.Context, numbers ...int64) error {
	if numbers = slices.DeleteFunc(numbers, func(n int64) bool { return n == 0 }); len(numbers) == 0 || !s.hasEditsTable {
		return nil
	}
	return s.exec(ctx, "DELETE FROM "+s.Quote(editsTable)+" WHERE watch IN ("+joinNumbers(numbers)+")")
}

func joinNumbers(numbers []int64) string {
	return joinEach(numbers, func(n int64) string { return strconv.FormatInt(n, 10) })
}

// marks gives what each set of triggers has left, as text.
func (s *Session) marks(ctx context.Context, numbers []int64) (map[int64]string, error) {
	if len(numbers) == 0 || !s.hasEditsTable {
		return nil, nil
	}
	found, err := s.collect(ctx, Statement{SQL: "SELECT watch, writer, mark FROM " + s.Quote(editsTable) + " WHERE watch IN (" + joinNumbers(numbers) + ") ORDER BY 1, 2"})
	if err != nil {
		return nil, fmt.Errorf("cannot read %s in %s: %w", editsTable, s.instance.place.Public, err)
	}
	marks := map[int64]string{}
	for _, row := range found.rows {
		number, _ := strconv.ParseInt(row[0], 10, 64)
		mark := row[1] + ":" + row[2]
		if earlier := marks[number]; earlier != "" {
			mark = table.DigestText(earlier, mark)
		}
		marks[number] = mark
	}
	return marks, nil
}

// edits gives State.Edits of those entries that have any, leaving aside the tables behind a view.
func (s *Session) edits(ctx context.Context, entries ...entry) (map[Name]string, error) {
	edits := map[Name]string{}
	var watched []entry
	var names []Name
	var numbers []int64
	for _, e := range entries {
		if edits[e.name] = e.Edits; e.Watch != nil {
			watched, names = append(watched, e), append(names, e.name)
		}
		if e.triggers() != 0 {
			numbers = append(numbers, e.triggers())
		}
	}
	if len(watched) == 0 {
		return edits, nil
	}
	if !s.hasLooked {
		if _, _, err := s.lookUp(ctx); err != nil {
			return nil, err
		}
	}
	inspections, err := s.conn.Inspect(ctx, names)
	if err != nil {
		return nil, err
	}
	marks, err := s.marks(ctx, numbers)
	if err != nil {
		return nil, err
	}
	for i, e := range watched {
		then, now, mark := *e.Watch, inspections[i], marks[e.triggers()]
		firing := mark != "" && (now.Triggers == then.Triggers || now.Triggers == hiddenTriggers)
		lost := then.Triggers != 0 && !firing && now.Triggers != hiddenTriggers
		switch {
		case firing && (mark != unmarked || now.Shape != then.Shape):
			edits[e.name] = table.DigestText(e.Edits, now.Shape, mark)
		case lost || now.Shape != then.Shape:
			// It was changed, and nothing but its rows will tell of the next change.
			rows, err := s.digestRows(ctx, e.name)
			if err != nil {
				return nil, err
			}
			edits[e.name] = table.DigestText(e.Edits, now.Shape, rows)
		}
	}
	return edits, nil
}

// editsOf is edits for one table.
func (s *Session) editsOf(ctx context.Context, e entry) (string, error) {
	edits, err := s.edits(ctx, e)
	return edits[e.name], err
}

// digester is a Conn that can hash a table's rows without handing them over.
type digester interface {
	digestRows(ctx context.Context, name Name) (string, error)
}

func (s *Session) digestRows(ctx context.Context, name Name) (digest string, err error) {
	if conn, able := s.conn.(digester); able {
		digest, err = conn.digestRows(ctx, name)
	} else if from, failure := s.conn.Qualify(ctx, name); failure == nil {
		digest, err = s.own("SELECT * FROM " + from).Digest(ctx)
	} else {
		err = failure
	}
	if err != nil {
		return "", fmt.Errorf("cannot read %s: %w", s.label(name), err)
	}
	return digest, nil
}

// askEach puts a question of one value about each of many tables, in few statements. A NULL is "".
func askEach(questions []string, ask func(sql string, width int) ([][]string, error)) ([]string, error) {
	const mostAtOnce = 500
	var answers []string
	for some := range slices.Chunk(questions, mostAtOnce) {
		rows, err := ask("SELECT ("+strings.Join(some, "), (")+")", len(some))
		if err != nil {
			return nil, err
		}
		answers = append(answers, rows[0]...)
	}
	return answers, nil
}

// shapeOf takes columns that start with their positions, in any order.
func shapeOf(columns []string, rows string) string {
	slices.Sort(columns)
	return table.DigestText(append(columns, rows)...)
}
