package conformance

import (
	"errors"
	"fmt"
	"net"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"example.com/flow/internal/database"
)

func TestATableKeepsItsDigest(t *testing.T) {
	onEngines(t, "", func(p *project) {
		pool, ctx := p.w.Databases, p.Context()
		p.write("a.csv", "id\n1\n")
		for _, p.digest = range []string{"first", "nothing new"} {
			p.run("r <- a.csv", "")
			p.run("a <- a.csv", "", "mode:append")
			p.run("u changes <- a.csv", "", "mode:upsert", "key:id")
			p.run("v <- r", "", "mode:view")
			for name, accumulates := range map[string]bool{"r": false, "a": true, "u": true, "changes": false, "v": false} {
				if state := p.state(name); state.Digest != p.digest || state.Accumulates != accumulates || state.Edits != "" {
					p.Errorf("%s: got %+v", name, state)
				}
			}
		}

		before := p.state("a")
		p.must(pool.Vouch(ctx, "db", "a", "vouched"))
		if before.Digest = "vouched"; p.state("a") != before {
			p.Errorf("got %+v, want %+v", p.state("a"), before)
		}
		p.run("a <- a.csv", "", "mode:append")
		if p.state("a").Version != before.Version {
			p.Error("Vouch lost the inputs that the append had taken")
		}

		p.outside("CREATE TABLE made (n int)")
		p.must(pool.Vouch(ctx, "db", "made", "vouched"))
		if p.state("made").Owned {
			p.Error("Vouch took over a table")
		}
		p.must(pool.Stamp(ctx, "db", "made", "stamped"))
		first := p.state("made")
		p.outside("INSERT INTO made VALUES (1)")
		edited := p.state("made")
		p.must(pool.Stamp(ctx, "db", "made", "stamped"))
		if second := p.state("made"); first.Digest != "stamped" || edited.Edits == "" || second.Version == first.Version || second.Edits != "" {
			p.Errorf("got %+v, %+v and %+v", first, edited, second)
		}
	})
}

func TestEditsByAnotherProgram(t *testing.T) {
	onEngines(t, "", func(p *project) {
		p.write("a.csv", "id,n\n1,1\n2,2\n")
		series := [][]string{
			{"INSERT INTO t (id, n) VALUES (3, 3)", "UPDATE t SET n = 7 WHERE id = 1", "UPDATE t SET n = 8 WHERE id = 1", "DELETE FROM t WHERE id > 1"},
			{"ALTER TABLE t ADD COLUMN extra int", "ALTER TABLE t RENAME COLUMN extra TO more"},
			{"CREATE TABLE copy AS SELECT id, n + 1 AS n FROM t WHERE id = 1; DROP TABLE t; ALTER TABLE copy RENAME TO t", "UPDATE t SET n = 9"},
			{"DELETE FROM t"},
		}
		if p.name != "duckdb" {
			series = append(series, []string{"UPDATE t SET n = 5"}, []string{"CREATE TABLE copy AS SELECT id, n + 1 AS n FROM t; DROP TABLE t; ALTER TABLE copy RENAME TO t"})
		}
		if p.name == "sqlite" || p.name == "postgres" {
			series = append(series, []string{`ALTER TABLE t DROP COLUMN n; ALTER TABLE t ADD COLUMN "n" ` + map[string]string{"sqlite": "INTEGER", "postgres": "bigint"}[p.name]})
		}
		if p.name != "sqlite" {
			series = append(series, []string{"TRUNCATE t"})
		}
		for _, edits := range series {
			p.run("t <- a.csv", "")
			before := p.state("t")
			p.outside("SELECT * FROM t; UPDATE t SET n = 0 WHERE id = 99; CREATE TABLE other (n int); DROP TABLE other")
			if before.Edits != "" || p.state("t") != before {
				p.Fatalf("a false alarm before %s: %+v", edits[0], p.state("t"))
			}
			seen := []string{""}
			for _, edit := range edits {
				p.outside(edit)
				state := p.state("t")
				if slices.Contains(seen, state.Edits) || state.Version != before.Version || state != p.state("t") {
					p.Errorf("after %s: %+v, with the edits %q before", edit, state, seen)
				}
				seen = append(seen, state.Edits)
			}
		}
	})
}

func TestEditsFollowATable(t *testing.T) {
	onEngines(t, "", func(p *project) {
		p.write("a.csv", "id\n1\n")
		for _, mode := range []string{"append", "upsert"} {
			name := "by_" + mode
			write := func(output string) database.State {
				p.run(output+" <- a.csv", "", "mode:"+mode, "key:id")
				return p.state(strings.Replace(output, "#", "__", 1))
			}
			first := write(name)
			p.run("v <- "+name, "SELECT id FROM "+name, "mode:view")
			view := p.state("v")
			if again := write(name); again.Version != first.Version || again.Edits != "" {
				p.Errorf("adding nothing: from %+v to %+v", first, again)
			}
			p.outside("INSERT INTO " + name + " (id) VALUES (2)")
			if now := p.state("v"); now.Edits == "" || now.Version != view.Version {
				p.Errorf("the view went from %+v to %+v", view, now)
			}
			if again := write(name); again.Version == first.Version || again.Edits != "" || p.state("v").Edits != "" {
				p.Errorf("adding nothing after an edit: from %+v to %+v", first, again)
			}

			write(name + "#b")
			p.outside("INSERT INTO " + name + "__b (id) VALUES (3)")
			branch := p.state(name + "__b")
			p.must(p.w.Databases.Rename(p.Context(), "db", name+"__b", name))
			if merged := p.state(name); branch.Edits == "" || merged != branch {
				p.Errorf("a merge turned %+v into %+v", branch, merged)
			}
			p.outside("DELETE FROM " + name + " WHERE id = 3")
			if edits := p.state(name).Edits; edits == "" || edits == branch.Edits {
				p.Error("an edit after the merge went unnoticed")
			}
		}
	})
}

func TestAStepWithNoOutputEditsWhatItChanges(t *testing.T) {
	onEngines(t, "", func(p *project) {
		p.write("a.csv", "id,n\n1,1\n")
		p.run("t <- a.csv", "")
		p.run("u <- a.csv", "", "mode:append")
		p.run("<- t u", "UPDATE t SET n = 2 WHERE id = 99; SELECT * FROM u")
		before := p.state("t")
		seen := []string{before.Edits}
		for _, sql := range []string{"UPDATE t SET n = 2", "UPDATE t SET n = (SELECT n + 2 FROM u)", "UPDATE t SET n = 4; SELECT * FROM absent"} {
			if err := p.try("<- u", sql); (err != nil) != strings.Contains(sql, "absent") {
				p.Fatalf("%s: %v", sql, err)
			}
			if state := p.state("t"); before.Edits != "" || slices.Contains(seen, state.Edits) || state.Version != before.Version || p.state("u").Edits != "" {
				p.Errorf("after %s: %+v, with the edits %q before", sql, state, seen)
			}
			seen = append(seen, p.state("t").Edits)
		}

		settle, err := p.w.Databases.ExpectEdits(p.Context(), "db", []string{"t", "u"})
		p.must(err)
		p.outside("UPDATE t SET n = 5")
		p.must(settle(p.Context()))
		if slices.Contains(seen, p.state("t").Edits) || p.state("u").Edits != "" {
			p.Errorf("after a program: %+v and %+v", p.state("t"), p.state("u"))
		}
	})
}

func TestRecordsWithoutTheNewerKeys(t *testing.T) {
	onEngines(t, "", func(p *project) {
		pool, ctx := p.w.Databases, p.Context()
		p.write("a.csv", "id\n1\n")
		p.run("first <- a.csv", "")
		schema := p.outside(map[string]string{"postgres": "SELECT current_schema()", "mysql": "SELECT database()", "mariadb": "SELECT database()", "sqlite": "SELECT 'main'", "duckdb": "SELECT 'main'"}[p.name])
		spelled := schema + ".t"
		if got := pool.TableName("db", spelled); got != "t" {
			p.Errorf("%s is %s", spelled, got)
		}
		p.outside(`CREATE TABLE t (id bigint); INSERT INTO t VALUES (1), (2); CREATE TABLE t__b (id bigint); INSERT INTO t__b VALUES (1), (2), (3);
			INSERT INTO _flow_tables VALUES ('t', 1, 'older', '2020-01-01T00:00:00Z', '{"mode":"replace"}', '[]'),
			('` + spelled + `', 1, 'newer', '2021-01-01T00:00:00Z', '{"mode":"upsert","key":["id"]}', '[]'),
			('t__b', 1, 'branch', '2022-01-01T00:00:00Z', '{"mode":"upsert","key":["id"]}', '[]')`)
		before := p.state("t")
		if before.Version != "newer" || !before.Accumulates || before.Digest != "" || before.Edits != "" || p.state(spelled) != before {
			p.Errorf("got %+v and %+v", before, p.state(spelled))
		}
		p.must(pool.CheckRename(ctx, "db", "t__b", "t"))

		p.must(pool.Vouch(ctx, "db", spelled, "vouched"))
		if before.Digest = "vouched"; p.state("t") != before || p.outside("SELECT count(*) FROM _flow_tables") != "3" {
			p.Errorf("got %+v and the rows %s", p.state("t"), p.outside("SELECT name FROM _flow_tables"))
		}
		p.outside("INSERT INTO t VALUES (4)")
		if p.state("t").Edits == "" {
			p.Error("Vouch did not start to watch the table")
		}
		for _, err := range []error{pool.CheckRename(ctx, "db", "t__b", "t"), pool.Rename(ctx, "db", "t__b", "t")} {
			p.refuses(err, "would lose 1 row of db:t")
		}
	})
}

// countTurns points the project at a port that counts how often the client speaks after the server.
func (p *project) countTurns() *atomic.Int64 {
	address, _ := url.Parse(p.address)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	p.must(err)
	p.Cleanup(func() { listener.Close() })
	var turns atomic.Int64
	go func(host string) {
		for {
			client, acceptErr := listener.Accept()
			server, dialErr := net.Dial("tcp", host)
			if errors.Join(acceptErr, dialErr) != nil {
				if server != nil {
					server.Close()
				}
				return
			}
			var answered atomic.Bool
			go relayBytes(server, client, func() {
				if answered.Swap(false) {
					turns.Add(1)
				}
			})
			go relayBytes(client, server, func() { answered.Store(true) })
		}
	}(address.Host)
	address.Host = listener.Addr().String()
	p.connect(address.String())
	return &turns
}

func relayBytes(to, from net.Conn, heard func()) {
	defer to.Close()
	buffer := make([]byte, 64<<10)
	for {
		n, err := from.Read(buffer)
		if heard(); err != nil {
			return
		}
		if _, err := to.Write(buffer[:n]); err != nil {
			return
		}
	}
}

func TestStatesTakeNoMoreRoundTripsForMoreTables(t *testing.T) {
	onEngines(t, "postgres mariadb mysql", func(p *project) {
		var asks []database.Ask
		for i := range 20 {
			asks = append(asks, database.Ask{Table: fmt.Sprint("t", i)})
			p.run(asks[i].Table+" <-", "SELECT 1 AS n")
		}
		turns := p.countTurns()
		count := func(asks []database.Ask) int64 {
			_, err := p.w.Databases.States(p.Context(), "db", asks)
			p.must(err)
			return turns.Swap(0)
		}
		// Greetings and farewells vary by a few turns.
		if one, all := count(asks[:1]), count(asks); all > one+int64(len(asks))/2 {
			p.Errorf("one table takes %d round trips, and %d take %d", one, len(asks), all)
		}
	})
}
