package database

import (
	"fmt"
	"strings"
	"testing"
)

func TestTablesThatAStatementNames(t *testing.T) {
	for sql, want := range map[string]string{
		`SELECT a, b FROM t, "U" AS u JOIN s.v USING (a, b), w WHERE x IN (a, b) ORDER BY a, b`:             "t u s.v w",
		"SELECT extract(year FROM d), a IS DISTINCT FROM b, t.from FROM (t LEFT JOIN (SELECT 1, b FROM u))": "t u",
		"WITH t AS (SELECT * FROM t), u(a) AS MATERIALIZED (FROM t, v) SELECT * FROM t, u, w":               "t v w",
		"WITH RECURSIVE t AS (SELECT * FROM t) SELECT * FROM t, main.t":                                     "main.t",
		"SELECT * FROM (WITH t AS (SELECT 1) SELECT * FROM t), t":                                           "t",
		"FROM unnest([a, b]) WITH ORDINALITY AS n(x, i), LATERAL (TABLE t), other: u":                       "t u",
		"DELETE FROM t USING u, v WHERE a RETURNING b, c":                                                   "t u v",
		"UPDATE t SET a = 1, b = 2 FROM u":                                                                  "t u",
		"CREATE TEMP TABLE t AS PIVOT u ON a USING sum(b), c":                                               "u",
		"SELECT ) FROM": "",
	} {
		if got := strings.Trim(fmt.Sprint(Script{Text: sql}.Tables(duckdbEngine{}.Traits().Syntax)), "[]"); got != want {
			t.Errorf("%s: got %q, want %q", sql, got, want)
		}
	}
	if got := (Script{Text: "a IN codes"}).Tables(sqliteEngine{}.Traits().Syntax); len(got) != 1 {
		t.Errorf("SQLite's IN names %v", got)
	}
}

func TestWhatAStatementChanges(t *testing.T) {
	kinds := map[changeKind]string{changesUnknown: "unknown", changesNothing: "nothing", changesSession: "session", makesTemporary: "temporary", changesOneTable: "table"}
	for sql, want := range map[string]string{
		"WITH a AS (SELECT replace(x, y, z)) SELECT * FROM a": "nothing", "SELECT 1 INTO @n": "nothing", "(SELECT 1)": "nothing",
		"SET x = 1": "session", "BEGIN": "session", "VACUUM": "session",
		"CREATE OR REPLACE TEMP VIEW v AS SELECT 1": "temporary v", "SELECT 1 INTO TEMP t": "temporary t",
		"WITH a AS (SELECT 1) INSERT OR IGNORE INTO s.t (n) SELECT * FROM a": "table s.t", "EXPLAIN ANALYZE DELETE FROM t": "table t",
		"UPDATE t AS x JOIN u SET x.a = u.a, x.b = 2": "table t", "DELETE x FROM t x JOIN u": "table t", "TRUNCATE TABLE t": "table t",
		"CREATE UNIQUE INDEX i ON t (a)": "table t", "DROP TABLE IF EXISTS t": "table t", "COPY t FROM 'a.csv'": "table t",
		"UPDATE t JOIN u SET a = 1": "unknown", "DELETE u FROM t JOIN u": "unknown", "DROP TABLE t, u": "unknown", "DROP TABLE t CASCADE": "unknown",
		"DROP SCHEMA t": "unknown", "CALL p()": "unknown", "COPY t TO 'a.csv'": "unknown", "LOAD DATA INFILE 'a' INTO TABLE t": "unknown",
		"WITH d AS (DELETE FROM t RETURNING a) SELECT 1": "unknown", "SELECT 1 INTO t": "unknown", "CREATE FUNCTION f() RETURNS int": "unknown",
		"UPDATE": "unknown", "DELETE x FROM": "unknown", "CREATE": "unknown", "WITH": "unknown",
	} {
		c := changeOf(Syntax{}.tokens(sql))
		if got := strings.TrimSpace(kinds[c.kind] + " " + c.target.String()); got != want {
			t.Errorf("%s: got %q, want %q", sql, got, want)
		}
	}
}

func TestSQLThatReadsTheClockOrARandomNumber(t *testing.T) {
	for want, scripts := range map[string][]string{
		"the clock": {"date('now')", "strftime('%Y', coalesce(d, 'NOW'))", "strftime('%s')", "julianday()", "CURRENT_DATE", "now()", "curdate()", "unix_timestamp()",
			"'today'::date", "timestamp 'yesterday'", "CAST('now' AS timestamp)", "d >= 'today'", "age(born)", "today()"},
		"a random number": {"random()", "RAND()", "gen_random_uuid()", "FROM t USING SAMPLE 10", "FROM t TABLESAMPLE SYSTEM (1)"},
		"": {"status = 'now'", "status <> 'today'", "j -> 'now'", "x IN ('now', 'today')", "date(d), 'now'", "strftime('%Y', d)", "age(a, b)", "now, random", "t.current_date",
			"rand(7)", "1 -- now()", "'now()'", "FROM t TABLESAMPLE SYSTEM (1) REPEATABLE (2)"},
	} {
		for _, sql := range scripts {
			got := strings.Join(Script{Text: "\nSELECT " + sql, File: "q.sql", Line: 1}.Untracked(Syntax{}), "")
			if (got == "") != (want == "") || want != "" && (!strings.Contains(got, want) || !strings.Contains(got, "q.sql:2")) {
				t.Errorf("%s: got %q, want %q", sql, got, want)
			}
		}
	}
}

func FuzzWordsOfSQL(f *testing.F) {
	f.Add(`WITH a(b) AS (FROM "t") DELETE x FROM s.t x USING read_csv('a', b) WHERE date('now') > 1; ATTACH 'f' AS g`)
	f.Fuzz(func(t *testing.T, sql string) {
		for _, engine := range engines() {
			script, syntax := Script{Text: sql, File: "q.sql"}, engine.Traits().Syntax
			script.Tables(syntax)
			script.Untracked(syntax)
			statements, _ := script.split(syntax)
			for _, tokens := range statements {
				attachedFile(tokens, nil)
				if c := changeOf(tokens); c.first > c.last || c.last >= len(tokens) {
					t.Errorf("the target is tokens %d to %d of %d", c.first, c.last, len(tokens))
				}
			}
		}
	})
}
