package examples

import (
	"crypto/rand"
	"net/url"
	"strings"

	"example.com/flow/internal/testenv"
)

// database is read through its engine's own client, which gives rows as lines with | between the cells.
type database struct {
	address string
	query   func(sql string) string
}

func (p *project) sqlite(file string) database {
	client := testenv.Program(p.T, "sqlite3")
	return database{file, func(sql string) string { return p.exits(0, client, "-init", "/dev/null", "-batch", file, sql) }}
}

func (p *project) postgres() database {
	client := testenv.Program(p.T, "psql")
	return p.newDatabase("FLOW_TEST_POSTGRES", func(at url.URL, sql string) string {
		return p.exits(0, client, "-XAtq", "-c", sql, at.String())
	})
}

func (p *project) mysql(variable string) database {
	client := testenv.Program(p.T, "mariadb")
	return p.newDatabase(variable, func(at url.URL, sql string) string {
		password, _ := at.User.Password()
		return strings.ReplaceAll(p.exits(0, client, "--no-defaults", "-BNr", "-h", at.Hostname(), "-P", at.Port(),
			"-u", at.User.Username(), "-p"+password, "-e", sql, at.Path[1:]), "\t", "|")
	})
}

// newDatabase makes an empty database on a server, for as long as the test runs.
func (p *project) newDatabase(variable string, query func(at url.URL, sql string) string) database {
	server, err := url.Parse(testenv.Service(p.T, variable))
	p.check(err)
	name, own := uniqueName(), *server
	own.Path = "/" + name
	query(*server, "CREATE DATABASE "+name)
	p.Cleanup(func() { query(*server, "DROP DATABASE "+name) })
	return database{own.String(), func(sql string) string { return query(own, sql) }}
}

func uniqueName() string { return "example" + strings.ToLower(rand.Text()) }
