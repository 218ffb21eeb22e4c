//go:build cgo

package pipeline

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"example.com/flow/internal/testenv"
)

// keyed is a table of id and word, where "" is NULL.
type keyed map[int]string

func drawKeyed(t *rapid.T) keyed {
	return rapid.MapOfN(rapid.IntRange(1, 9), rapid.SampledFrom([]string{"", "a", "A", "b", "it's"}), 0, 5).Draw(t, "rows")
}

func (k keyed) lines(suffix func(id int) string) (lines []string) {
	for _, id := range slices.Sorted(maps.Keys(k)) {
		line := fmt.Sprint(id, ",", k[id])
		if suffix != nil {
			line += "," + suffix(id)
		}
		lines = append(lines, line)
	}
	return lines
}

func csvOf(header string, lines []string) string {
	return strings.Join(append([]string{header}, lines...), "\n") + "\n"
}

func change(old, new keyed) func(id int) string {
	return func(id int) string {
		before, was := old[id]
		after, is := new[id]
		switch {
		case !was:
			return "new"
		case !is:
			return "deleted"
		case before != after:
			return "updated"
		}
		return "unchanged"
	}
}

const keyedColumns = "id integer\nword text"

func TestAppendHoldsTheLastGoodVersionOfEachInput(t *testing.T) {
	testenv.Check(t, 20, func(r *rapid.T) {
		p := newProject(r, t.TempDir())
		taken := map[string]keyed{}
		for range rapid.IntRange(1, 5).Draw(r, "runs") {
			name, rows := rapid.SampledFrom([]string{"a.csv", "b.csv", "c.csv"}).Draw(r, "file"), drawKeyed(r)
			// The header tells the files apart, so that none is taken for another that has moved.
			p.write(name, csvOf("id,word,"+name, rows.lines(func(int) string { return "" })))
			next := maps.Clone(taken)
			next[name] = rows
			all, count := keyed{}, 0
			for _, rows := range next {
				maps.Copy(all, rows)
				count += len(rows)
			}
			before := p.state("t").Version
			err := p.try(Load, "db:t <- "+name, keyedColumns, "mode:append", "key:id", "changed:replace")
			if count > len(all) {
				p.wantError(err, "key:id fails", name+":")
				if p.state("t").Version != before {
					r.Fatalf("a breach changed the version")
				}
			} else {
				p.must(err)
				taken = next
			}
			clear(all)
			for _, rows := range taken {
				maps.Copy(all, rows)
			}
			p.want("SELECT * FROM t ORDER BY id", strings.Join(all.lines(nil), " "))
		}
	})
}

func TestUpsertIsAMapUpdate(t *testing.T) {
	testenv.Check(t, 20, func(r *rapid.T) {
		p := newProject(r, t.TempDir())
		model := keyed{}
		for range rapid.IntRange(1, 4).Draw(r, "runs") {
			first, second := drawKeyed(r), drawKeyed(r)
			p.write("a.csv", csvOf("id,word", first.lines(nil)))
			p.write("b.csv", csvOf("id,word", second.lines(nil)))
			maps.Copy(first, second)
			before, old := p.state("t"), maps.Clone(model)
			p.run(Load, "db:t changes.csv <- a.csv b.csv", keyedColumns, "mode:upsert", "key:id")
			both := maps.Clone(model)
			maps.Copy(both, first)
			want := csvOf("id,word,change", both.lines(change(model, first)))
			if got := p.read("changes.csv"); got != want {
				r.Fatalf("the changes are %q, want %q", got, want)
			}
			p.wantSaid(fmt.Sprintf("%d new, %d updated, %d unchanged", strings.Count(want, "new"), strings.Count(want, "updated"), strings.Count(want, "unchanged")))
			maps.Copy(model, first)
			p.want("SELECT * FROM t ORDER BY id", strings.Join(model.lines(nil), " "))
			if same := p.state("t").Version == before.Version; same != (before.Exists && maps.Equal(old, model)) {
				r.Fatalf("from %v to %v, keeping the version is %v", old, model, same)
			}
		}
	})
}

func TestDiffOfFilesAndOfTablesAgreeWithMaps(t *testing.T) {
	testenv.Check(t, 20, func(r *rapid.T) {
		p := newProject(r, t.TempDir())
		old, new := drawKeyed(r), drawKeyed(r)
		p.write("old.csv", csvOf("id,word", old.lines(nil)))
		p.write("new.csv", csvOf("id,word", new.lines(nil)))
		p.run(Load, "db:old <- old.csv", keyedColumns)
		p.run(Load, "db:new <- new.csv", keyedColumns)
		both := maps.Clone(old)
		maps.Copy(both, new)
		want := csvOf("id,word,change", both.lines(change(old, new)))
		for _, inputs := range []string{"old.csv new.csv", "db:old db:new", "db:old new.csv"} {
			p.run(Diff, "out.csv <- "+inputs, "", "key:id")
			if got := p.read("out.csv"); got != want {
				r.Fatalf("%s: got %q, want %q", inputs, got, want)
			}
			p.wantSaid(fmt.Sprintf("%d deleted", strings.Count(want, "deleted")))
		}
	})
}

func TestAppendedRowsAreKeptOnceThroughMovesAndMerges(t *testing.T) {
	testenv.Check(t, 40, func(r *rapid.T) {
		p := newProject(r, t.TempDir())
		options := append([]string{"mode:append", "changed:add"}, rapid.SampledFrom([][]string{nil, {"key:id"}}).Draw(r, "key")...)
		files, taken, last := map[string][]string{}, map[string]bool{}, 100
		add := func(name string, rows []string) {
			last++
			files[name] = append(rows, fmt.Sprint(last))
			p.write(name, csvOf("id", files[name]))
		}
		run := func(output string) {
			p.run(Load, output+" <- *.csv", "", options...)
			for _, id := range slices.Concat(slices.Collect(maps.Values(files))...) {
				taken[id] = true
			}
		}
		merge := func() {
			run("db:t#B")
			p.must(p.w.Databases.Rename(t.Context(), "db", "t__B", "t"))
			p.want("SELECT id FROM t ORDER BY 1", strings.Join(slices.Sorted(maps.Keys(taken)), " "))
		}
		add("today.csv", nil)
		add("log.csv", nil)
		for step := range rapid.IntRange(1, 25).Draw(r, "steps") {
			// Only these two change; the others come, move and go.
			others := slices.DeleteFunc(slices.Sorted(maps.Keys(files)), func(name string) bool { return name == "today.csv" || name == "log.csv" })
			name := fmt.Sprint(step, ".csv")
			switch action := rapid.SampledFrom(strings.Fields("new refill grow move remove main main branch branch merge")).Draw(r, "action"); {
			case action == "new":
				add(name, nil)
			case action == "refill":
				add("today.csv", nil)
			case action == "grow":
				add("log.csv", files["log.csv"])
			case action == "main":
				run("db:t")
			case action == "branch":
				run("db:t#B")
			case action == "merge":
				merge()
			case len(others) > 0:
				old := rapid.SampledFrom(others).Draw(r, "file")
				if action == "move" {
					files[name] = files[old]
					p.write(name, p.read(old))
				}
				delete(files, old)
				p.must(os.Remove(p.path(old)))
			}
		}
		merge()
	})
}
