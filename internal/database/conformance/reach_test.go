package conformance

import (
	"crypto/rand"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// withHiddenTable makes a, which the steps list, and the table hidden and the view veiled, which they do not.
func (p *project) withHiddenTable() {
	p.write("a.csv", "id,hidden\n1,2\n")
	p.write("hidden.csv", "id\n1\n")
	p.run("a <- a.csv", "")
	p.run("hidden <- hidden.csv", "", "key:id")
	p.run("veiled <- a", "SELECT id FROM a", "mode:view")
}

func TestEveryWayToReadAnUnlistedTableIsRefused(t *testing.T) {
	onEngines(t, "", func(p *project) {
		p.withHiddenTable()
		queries := []string{
			"SELECT count(*) AS n FROM hidden", "SELECT a.id FROM a, hidden", "SELECT a.id FROM a LEFT JOIN hidden USING (id)",
			"SELECT id FROM a WHERE 1 = 0 AND EXISTS (SELECT 1 FROM hidden)", "SELECT a.id FROM (a CROSS JOIN hidden)",
			"SELECT * FROM (WITH hidden AS (SELECT 1 AS n) SELECT n FROM hidden) AS q, hidden",
			"CREATE TEMPORARY TABLE c AS SELECT * FROM hidden; SELECT * FROM c",
			"CREATE TEMPORARY TABLE c (id int); INSERT INTO c SELECT id FROM hidden; SELECT * FROM c",
		}
		switch p.name {
		case "duckdb":
			p.outside("CREATE MACRO most() AS (SELECT max(id) FROM hidden)")
			queries = append(queries, "FROM hidden", "SELECT most()", "FROM query_table('hidden')", "PIVOT hidden ON id", "FROM store.main.hidden", "SUMMARIZE hidden",
				"CREATE TEMP TABLE c AS FROM a; UPDATE c SET id = 2 FROM hidden; FROM c", "SET VARIABLE n = (FROM hidden); SELECT getvariable('n')")
		case "postgres":
			p.outside("CREATE FUNCTION most() RETURNS bigint LANGUAGE plpgsql AS 'DECLARE n bigint; BEGIN EXECUTE ''SELECT max(id) FROM hid'' || ''den'' INTO n; RETURN n; END'")
			queries = append(queries, "TABLE hidden", "SELECT most() AS n", "CREATE TEMP TABLE c AS SELECT most(); SELECT * FROM c", "CREATE TEMP VIEW c AS TABLE hidden; TABLE c")
		case "mariadb", "mysql":
			p.outside("CREATE FUNCTION most() RETURNS bigint READS SQL DATA RETURN (SELECT max(id) FROM hidden)")
			queries = append(queries, "SELECT most() AS n", "SELECT a.id FROM a /*!50000 , hidden */ WHERE 1 = 1", "SELECT a.id FROM a STRAIGHT_JOIN hidden",
				"SELECT a.id FROM a USE INDEX FOR ORDER BY (), hidden")
		}
		for _, sql := range queries {
			for _, output := range []string{"out", "out.csv"} {
				if err := p.try(output+" <- a", sql); err == nil || !strings.Contains(err.Error(), "reads db:hidden") {
					p.Errorf("%s <- %s: got %v", output, sql, err)
				}
			}
		}
		p.refuses(p.try("out <- a", "SELECT id FROM veiled"), "reads db:veiled")
		if p.state("out").Exists {
			p.Error("a refused query made its table")
		}

		for _, sql := range []string{
			"SELECT hidden FROM a", "SELECT hidden.id FROM a AS hidden", "WITH hidden AS (SELECT id FROM a) SELECT * FROM hidden",
			"WITH RECURSIVE hidden(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM hidden WHERE n < 2) SELECT * FROM hidden",
			"CREATE TEMPORARY TABLE hidden AS SELECT id FROM a; DELETE FROM hidden WHERE id = 2; SELECT * FROM hidden",
			"SELECT id FROM a ORDER BY id, hidden",
		} {
			p.run("out <- a", sql)
		}
		if p.name != "mariadb" {
			p.run("out.csv <- a", `SELECT id AS "😀" FROM a`)
		}
		p.run("out <- veiled", "SELECT id FROM veiled JOIN a USING (id)")
	})
}

func TestAQueryChangesNoTable(t *testing.T) {
	onEngines(t, "", func(p *project) {
		p.withHiddenTable()
		statements := []string{"DELETE FROM a", "UPDATE a SET id = 5", "DROP TABLE a", "CREATE TABLE b (n int)", "ALTER TABLE a ADD COLUMN n int",
			"CREATE TEMPORARY TABLE a AS SELECT 1 AS n; DROP TABLE a; DELETE FROM a"}
		switch p.name {
		case "postgres":
			p.outside("CREATE FUNCTION wipe() RETURNS int LANGUAGE sql AS 'DELETE FROM a; SELECT 1'")
			statements = append(statements, "WITH d AS (DELETE FROM a RETURNING id) SELECT * FROM d", "SELECT wipe()", "SELECT * INTO b FROM a",
				"CREATE TEMP VIEW c AS SELECT * FROM a; DELETE FROM c")
		case "mariadb", "mysql":
			statements = append(statements, "CREATE TEMPORARY TABLE c AS SELECT 1 AS n; UPDATE c JOIN a SET a.id = 5", "CREATE TEMPORARY TABLE c AS SELECT 1 AS n; DELETE a FROM c JOIN a")
		}
		for _, sql := range statements {
			p.refuses(p.try("out#b <- a", sql+"; SELECT 1 AS n"), "may change only its output")
		}
		if got := p.outside("SELECT * FROM a"); got != "1|2" {
			p.Errorf("the table now has %q", got)
		}
		p.run("out <- a hidden.csv", "UPDATE hidden SET id = id + 10; SELECT hidden.id FROM hidden, a")
		if got := p.outside("SELECT o.id, h.id FROM hidden AS h, " + map[bool]string{true: "`out`", false: `"out"`}[p.program == "mariadb"] + " AS o"); got != "11|1" {
			p.Errorf("changing a file's table gave %q", got)
		}
	})
}

func TestAUserWhoMayOnlySelectIsHeldToTheInputsToo(t *testing.T) {
	onEngines(t, "postgres mariadb mysql", func(p *project) {
		p.withHiddenTable()
		clean := p.state("a")
		p.outside("UPDATE hidden SET id = 1 + id")
		edited := p.state("hidden")

		p.connect(p.asUserWho("SELECT", "a", "hidden", "_flow_tables", "_flow_edits"))
		if p.state("a") != clean || p.state("hidden") != edited || edited.Edits == "" {
			p.Errorf("the reader sees %+v and %+v, the owner %+v and %+v", p.state("a"), p.state("hidden"), clean, edited)
		}
		p.run("out.csv <- a", "SELECT hidden FROM a")
		p.refuses(p.try("out.csv <- a", "SELECT count(*) FROM a, hidden"), "reads db:hidden")
	})
}

func TestFilesThatSQLReadsByItself(t *testing.T) {
	onEngines(t, "duckdb", func(p *project) {
		p.withHiddenTable()
		path := p.write("side.csv", "n\n1\n")
		spell := strings.NewReplacer("FILE", path, "DIR", p.w.Dir).Replace
		for _, sql := range []string{
			"FROM 'FILE'", `SELECT n FROM a, "FILE"`, "FROM read_csv('DIR' || '/side.csv')", "FROM read_csv(['FILE'], header = true)",
			"CREATE TEMP TABLE c (n int); COPY c FROM 'FILE'; FROM c", "CREATE TEMP VIEW c AS FROM read_text('FILE'); SELECT size FROM c",
		} {
			p.found = nil
			if p.run("out <- a", spell(sql)); !slices.Equal(p.found, []string{path}) {
				p.Errorf("%s: found %q", sql, p.found)
			}
		}
		p.found = nil
		if p.run("out <- a side.csv", spell("FROM 'FILE'")); p.found != nil {
			p.Errorf("a listed file was found: %q", p.found)
		}
		p.outside(spell("CREATE MACRO side() AS TABLE FROM read_csv('FILE')"))
		for sql, words := range map[string]string{
			"FROM '" + filepath.Join(p.w.Dir, "*.csv") + "'":             "files that match",
			"FROM read_csv('http://me:hush@127.0.0.1:1/a.csv?key=hush')": "reads http://127.0.0.1:1/a.csv",
			"FROM side()": "cannot tell which file",
		} {
			p.refuses(p.try("out <- a", sql), words)
		}
	})
}

func TestAnotherUserNeedsNoRightsBeyondTheTable(t *testing.T) {
	onEngines(t, "postgres mariadb mysql", func(p *project) {
		p.run("t <-", "SELECT 1 AS n")
		_, err := p.sql(p.asUserWho("SELECT, UPDATE", "t"), "UPDATE t SET n = 2")
		if p.must(err); p.state("t").Edits == "" {
			p.Error("the edit went unnoticed")
		}
	})
}

// asUserWho gives the address for a new user with these rights on these tables.
func (p *project) asUserWho(rights string, tables ...string) string {
	user := "user_" + strings.ToLower(rand.Text()[:16])
	create, drop := "CREATE USER "+user+" IDENTIFIED BY 'secret';", "DROP USER "+user
	if p.name == "postgres" {
		create = "CREATE USER " + user + " PASSWORD 'secret'; GRANT USAGE ON SCHEMA " + p.outside("SELECT current_schema()") + " TO " + user + ";"
		drop = "DROP OWNED BY " + user + ";" + drop
	}
	for _, table := range tables {
		create += "GRANT " + rights + " ON " + table + " TO " + user + ";"
	}
	p.outside(create)
	p.Cleanup(func() { p.outside(drop) })
	address, _ := url.Parse(p.address)
	address.User = url.UserPassword(user, "secret")
	return address.String()
}
