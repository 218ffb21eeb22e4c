package database

import (
	"net"
	"os"
	"path/filepath"
	"strings"

	"example.com/flow/internal/diag"
)

// Identity is what an address says of a database, however it is spelled.
type Identity struct {
	// Key holds no credentials.
	Key string
	// Schema is the one that a bare name stands in, or "" if there may be several.
	Schema string
	// login is the rest of a server's address: who connects, and how.
	login string
}

func identifyFile(place Place) Identity {
	return Identity{Key: resolveLinks(place.File), Schema: "main"}
}

// resolveLinks gives a file that does not exist yet the path that it will have.
func resolveLinks(path string) string {
	const mostLinks = 40
	for range mostLinks {
		if resolved, err := filepath.EvalSymlinks(path); err == nil {
			return resolved
		}
		folder := filepath.Dir(path)
		if folder == path {
			break
		}
		folder = resolveLinks(folder)
		path = filepath.Join(folder, filepath.Base(path))
		target, err := os.Readlink(path)
		if err != nil {
			break
		}
		if path = target; !filepath.IsAbs(target) {
			path = filepath.Join(folder, target)
		}
	}
	return path
}

// identifyServer takes the parts of an address with their defaults filled in. host may be the path of a socket.
func identifyServer(place Place, scheme, host, port, database, schema string) Identity {
	if !filepath.IsAbs(host) {
		host = strings.ToLower(strings.TrimSuffix(host, "."))
	}
	if host == "127.0.0.1" || host == "::1" {
		host = "localhost"
	}
	identity := Identity{Key: scheme + "://" + net.JoinHostPort(host, port) + "/" + database, Schema: schema}
	if address, err := parseServerURL(place.Location); err == nil {
		identity.login = address.User.String() + "?" + address.Query().Encode()
	}
	return identity
}

// TableName gives all spellings of a table as one, without connecting. Wildcards stay as they are.
func (p *Pool) TableName(db, table string) string {
	s, err := p.instance(db)
	if err != nil {
		return table
	}
	// Letter case tells one wildcard from another, so they are kept from the dialect.
	var plain strings.Builder
	var wildcards []string
	for {
		before, rest, _ := strings.Cut(table, "{")
		inside, after, closed := strings.Cut(rest, "}")
		if !closed {
			break
		}
		plain.WriteString(before + "\x00")
		wildcards, table = append(wildcards, "{"+inside+"}"), after
	}
	name := s.engine.Resolve(plain.String() + table)
	short := name.within(s.Schema)
	if short != name {
		s.schemaLeftOut.Store(true)
	}
	table = short.String()
	for _, wildcard := range wildcards {
		table = strings.Replace(table, "\x00", wildcard, 1)
	}
	return table
}

// within leaves out the schema that a bare name stands in, unless the rest would then be read as having another.
func (n Name) within(schema string) Name {
	if n.Schema == schema && !strings.Contains(n.Table, ".") {
		n.Schema = ""
	}
	return n
}

// Resolve gives the one Name that all spellings of a table share in this session.
func (s *Session) Resolve(text string) Name {
	return s.Dialect.Resolve(text).within(s.conn.DefaultSchema())
}

// confirmSchema finds a search path that comes from the server or the role, and so could not be seen in the address.
func (s *Session) confirmSchema() error {
	assumed := s.instance.Schema
	if !s.instance.schemaLeftOut.Load() || strings.EqualFold(s.conn.DefaultSchema(), assumed) {
		return nil
	}
	return diag.New("give the address the path that SHOW search_path prints, as in ?search_path=mine,"+assumed,
		"the workflow names tables as %s.TABLE, which flow takes for plain TABLE, but in %s the search path is not just %[1]s", assumed, s.instance.place.Public)
}
