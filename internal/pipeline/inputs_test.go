//go:build cgo

package pipeline

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"reflect"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"example.com/flow/internal/database"
	"example.com/flow/internal/testenv"
)

func TestAPipeObeysTheContextAndIsReadOnce(t *testing.T) {
	p := newProject(t, t.TempDir())
	p.write("a.csv", "id\n1\n")
	for _, name := range []string{"p.csv", "p.sql", "p.db"} {
		p.must(syscall.Mkfifo(p.path(name), 0o600))
	}
	jobs := []Job{
		p.job(Load, "o.csv <- p.csv", ""), p.job(Load, "db:t <- p.csv", "", "mode:append"), p.job(Load, "o.csv <- p.db", ""),
		p.job(SQL, "o.csv <- p.csv", "SELECT * FROM p"), p.job(SQL, "o.csv <- p.sql", ""), p.job(Diff, "o.csv <- a.csv p.csv", "", "key:id"),
	}
	// First there is no writer, and then one that says nothing.
	for range 2 {
		for _, job := range jobs {
			NeedsOf(p.w, job)
			ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
			if err := Run(ctx, p.w, job); !errors.Is(err, context.DeadlineExceeded) {
				t.Errorf("%s: got %v", job.Inputs[0].Name, err)
			}
			cancel()
		}
		silent, err := os.OpenFile(p.path("p.csv"), os.O_RDWR, 0)
		p.must(err)
		defer silent.Close()
	}

	// An append hashes its input, and a late cell has it read again.
	p.must(syscall.Mkfifo(p.path("late.csv"), 0o600))
	go func() { _ = os.WriteFile(p.path("late.csv"), []byte(numbers(40_000, "0,x\n")), 0) }()
	p.run(Load, "db:late <- late.csv", "", "mode:append")
	p.want("SELECT count(*) FROM late", "40001")
}

func TestAFolderIsWhatTheCallerLists(t *testing.T) {
	p := newProject(t, t.TempDir())
	p.write("raw/a.csv", "id\n1\n")
	p.write("raw/orphan.csv", "id\n9\n")
	p.write("raw/a.csv#B", "id\n1\n2\n")
	run := func(output, path string) {
		job := p.job(SQL, output+" <- raw", "SELECT id FROM raw", "mode:append")
		job.Files = func(Ref) ([]Ref, error) {
			return []Ref{{Name: "raw/a.csv", Path: p.path(path), Mainline: p.path("raw/a.csv")}}, nil
		}
		p.must(Run(t.Context(), p.w, job))
	}
	run("db:t", "raw/a.csv")
	run("db:t#B", "raw/a.csv#B")
	p.want("SELECT id FROM t", "1")
	p.want("SELECT id FROM t__B ORDER BY 1", "1 2")
}

func TestWhatAJobNeeds(t *testing.T) {
	p := newProject(t, t.TempDir())
	p.write("q.sql", "SELECT 1,\n  random()")
	defaults := p.job(Load, "o.csv <- a.csv", "")
	defaults.Options = []Option{{Key: "mode", Value: "append", Default: true}}
	for _, c := range []struct {
		job  Job
		want Needs
	}{
		{p.job(Load, "db:t <- a.csv", "", "mode:Append"), Needs{Accumulates: true}},
		{defaults, Needs{}},
		{p.job(SQL, "o.csv <- a.csv", "SELECT 1", "in:other"), Needs{Databases: []string{"other"}}},
		{p.job(Source, "o.svg <- q.sql", ""), Needs{Untracked: []string{"the SQL reads a random number (random at q.sql:2), so its result can change while the step stays fresh"}}},
		{p.job(SQL, "o.csv <- unmade.sql", ""), Needs{}},
	} {
		if got := NeedsOf(p.w, c.job); !reflect.DeepEqual(got, c.want) {
			t.Errorf("got %+v, want %+v", got, c.want)
		}
	}
	p.run(SQL, "o.csv <- q.sql", "")
	p.wantSaid("reads a random number")
}

func TestAnAppendKnowsAnInputWhoseNameIsNotUTF8(t *testing.T) {
	p := newProject(t, t.TempDir())
	if err := os.WriteFile(p.path("caf\xe9.csv"), []byte("id\n1\n"), 0o666); err != nil {
		t.Skip("this file system takes only UTF-8 names")
	}
	p.write("caf\xe8.csv", "id\n5\n")
	p.run(Load, "db:t <- *.csv", "", "mode:append")
	p.write("caf\xe9.csv", "id\n1\n2\n")
	p.run(Load, "db:t <- *.csv", "", "mode:append")
	p.want("SELECT id FROM t ORDER BY 1", "1 2 5")
}

func TestAnAppendingQueryFollowsItsInputsRoles(t *testing.T) {
	p := newProject(t, t.TempDir())
	for i, name := range []string{"x.csv", "a.csv", "b.csv"} {
		p.write(name, fmt.Sprintf("id\n%d\n", i+1))
	}
	run := func(inputs string, aliases ...string) {
		job := p.job(SQL, "db:t <- "+inputs, "SELECT 10 * x.id + p.id AS n FROM x, p", "mode:append")
		for i, alias := range aliases {
			job.Inputs[i].Alias = alias
		}
		p.must(Run(t.Context(), p.w, job))
	}
	run("x.csv a.csv b.csv", "x", "p", "q")
	run("x.csv a.csv b.csv", "x", "q", "p")
	p.want("SELECT n FROM t", "13")
	run("a.csv x.csv", "p", "x")
	p.want("SELECT n FROM t", "12")
}

func TestAnAppendFetchesANewInputOnceAndGoesByItsContent(t *testing.T) {
	var fetches atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if w.Header().Set("ETag", `"1"`); r.Method == http.MethodGet {
			fetches.Add(1)
		}
		fmt.Fprintf(w, "page\n%s\n", r.FormValue("page"))
	}))
	defer server.Close()
	p := newProject(t, t.TempDir())
	for _, query := range []string{"page=1&token=old", "page=1&token=new", "page=2&token=new", "page=2&token=new"} {
		job := p.job(Load, "db:t <-", "", "mode:append")
		job.Inputs = []Ref{{Name: "a.csv", Path: server.URL + "/a.csv?" + query}}
		p.must(Run(t.Context(), p.w, job))
	}
	if p.want("SELECT * FROM t", "1 2"); fetches.Load() != 3 {
		t.Errorf("three addresses took %d fetches", fetches.Load())
	}
}

func TestRowsThatAnAdoptedTableHasAreNotAppendedAgain(t *testing.T) {
	p := newProject(t, t.TempDir())
	p.outside("CREATE TABLE t (id INTEGER); INSERT INTO t VALUES (1), (2)")
	p.must(p.w.Databases.Adopt(t.Context(), "db", "t"))
	p.write("a.csv", "id\n2\n3\n")
	p.wantError(p.try(Load, "db:t <- a.csv", "", "mode:append"), "1 row from before mode:append", "changed:add")
	p.run(Load, "db:t <- a.csv", "", "mode:append", "changed:add")
	p.want("SELECT id FROM t ORDER BY 1", "1 2 2 3")
}

func TestAnAppendReadsRecordsThatHaveOnlyAHash(t *testing.T) {
	p := newProject(t, t.TempDir())
	p.write("b.csv", "id\n2\n")
	p.write("c.csv", "id\n3\n")
	p.must(exec.Command(testenv.Program(t, "gzip"), p.path("c.csv")).Run())
	p.outside(`CREATE TABLE t (id INTEGER, _flow_input INTEGER); INSERT INTO t VALUES (1, 1), (2, 2), (3, 3);
		CREATE TABLE _flow_tables (name TEXT, format INTEGER, version TEXT, made TEXT, details TEXT, inputs TEXT);
		INSERT INTO _flow_tables VALUES ('t', 1, 'kept', '2020-01-01T00:00:00Z', '{"mode":"append"}',
		'[{"number":1,"name":"a.csv","hash":"b9c91ca67914df75460647a118d70f30"},{"number":2,"name":"b.csv","hash":"fbacb813cfe2af02812cbfc13f093e0f"},{"number":3,"name":"c.csv","hash":"f077846f7f06615796535ec2bbcd3ce9"}]')`)
	p.run(Load, "db:t <- b.csv c.csv.gz", "", "mode:append")
	p.want("SELECT id FROM t", "1 2 3")
	if state := p.state("t"); state.Version != "kept" || state.Edits != "" {
		t.Errorf("got %+v", state)
	}
}

func TestAKeptConnectionCarriesNothingOver(t *testing.T) {
	p := newProject(t, t.TempDir())
	p.run(SQL, "db:t <-", "SELECT 1 AS n")
	backup := p.read("flow.db")
	p.run(SQL, "db:t <-", "SELECT 2 AS n")
	p.write("flow.db", backup)
	p.want("CREATE TEMP TABLE t AS SELECT 7 AS n; SELECT n FROM t", "7")
	p.want("SELECT n FROM t", "1")
	p.want("PRAGMA case_sensitive_like = ON; SELECT 'a' LIKE 'A'", "0")
	p.want("SELECT 'a' LIKE 'A'", "1")
	p.must(os.Remove(p.path("flow.db")))
	p.run(SQL, "db:u <-", "SELECT 3 AS n")
	if p.state("t").Exists || !strings.Contains(p.read("flow.db"), `"u"`) {
		t.Error("a step wrote to a file that was gone")
	}
}

func TestAColumnThatOnlyEarlierUpsertsGaveIsNotReplacedAway(t *testing.T) {
	p := newProject(t, t.TempDir())
	for _, text := range []string{"id,note\n1,only here\n", "id\n1\n"} {
		p.write("a.csv", text)
		p.run(Load, "db:t <- a.csv", "", "mode:upsert", "key:id")
	}
	p.wantError(p.try(Load, "db:t <- a.csv", ""), "would lose 1 row")
	p.want("SELECT note FROM t", "only here")
}

func TestDuckDBReadsAGlobOnlyIfTheStepListsIt(t *testing.T) {
	testenv.Program(t, "duckdb")
	p := newProject(t, t.TempDir())
	p.w.Databases = database.NewPool(p.w.Dir, map[string]string{"db": "w.duckdb"})
	p.write("raw/a.csv", "id\n1\n")
	p.write("raw/b.csv", "id\n2\n")
	sql := "SELECT sum(id) AS n FROM '" + p.path("raw/*.csv") + "'"
	for _, inputs := range []string{"raw/*.csv", "raw"} {
		p.run(SQL, "db:t <- "+inputs, sql, "in:db")
		p.want("FROM t", "3")
	}
	p.wantError(p.try(SQL, "db:t <- raw/a.csv", sql, "in:db"), "Gofile:2", "files that match")
	onBranch := p.job(SQL, "db:t#B <- raw/*.csv", sql, "in:db")
	onBranch.Inputs[0].Mainline, onBranch.Inputs[0].Path = p.path("raw/a.csv"), p.path("raw/a.csv#B")
	p.wantError(Run(t.Context(), p.w, onBranch), "the main line's raw/a.csv")
}
