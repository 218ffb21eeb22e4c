package database

import (
	"context"
	"encoding/json"
	"os"
	"slices"
	"strings"
)

// Trace asks twice. The statement's words show its views and files. Its plan, before the optimizer drops
// anything, has lost those names, but shows every table that it reaches through a macro or query_table.
func (c *duckdbConn) Trace(ctx context.Context, statement Statement, isSessions func(string) bool) (Reach, error) {
	tokens := c.Traits().Syntax.tokens(statement.SQL)
	found := attachedFile(tokens, nil)
	var named []mention
	for _, m := range c.Traits().Syntax.mentions(tokens) {
		switch {
		case m.arguments != nil:
			if err := c.traceCall(ctx, statement.SQL, m, &found); err != nil {
				return found, err
			}
		case m.parts[0].kind == stringToken || len(m.parts) > 1 || !isSessions(m.parts[0].name()):
			named = append(named, m)
		}
	}
	names := mapped(named, func(m mention) Name { return c.ownName(m.parts) })
	kinds, err := c.Lookup(ctx, names)
	if err != nil {
		return found, err
	}
	for i, m := range named {
		// What is no table, DuckDB tries as a file.
		file := strings.Join(mapped(m.parts, token.unquoted), ".")
		if kinds[i] != Missing && names[i].Schema != duckdbTempSchema {
			found.reads = append(found.reads, names[i])
		} else if _, err := os.Stat(file); kinds[i] == Missing && strings.ContainsAny(file, "./") && (err == nil || strings.ContainsAny(file, "*?[:~")) {
			found.files = append(found.files, file)
		}
	}
	c.explainsFiles = c.explainsFiles || len(found.files) > 0 || slices.Contains(kinds, View)
	// Planning opens the files, so it waits until each is known to be a plain local one.
	if found.unknown != nil || slices.ContainsFunc(found.files, func(file string) bool {
		return !isRegularFile(file) && !strings.Contains(file, "*") || strings.Contains(file, "://")
	}) {
		return found, nil
	}
	return found, c.tracePlan(ctx, statement.SQL, &found)
}

func isRegularFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

// ownName gives the table of this database that a name with dots stands for. One of another catalog comes out as no table's.
func (c *duckdbConn) ownName(parts []token) Name {
	if len(parts) > 1 && strings.EqualFold(parts[0].unquoted(), c.catalog) {
		parts = parts[1:]
	}
	if len(parts) > 2 {
		return Name{}
	}
	return mention{parts: parts}.name().lower()
}

func readsFiles(function string) bool {
	prefixes := []string{"read_", "parquet_", "st_read", "iceberg_", "delta_", "sniff_csv", "sqlite_", "postgres_", "mysql_"}
	return function == "glob" || slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(function, prefix) })
}

// traceCall has DuckDB work out the first argument of a function that reads files.
func (c *duckdbConn) traceCall(ctx context.Context, sql string, call mention, found *Reach) error {
	first := call.arguments[0]
	if !readsFiles(call.name().lower().Table) || len(first) == 0 {
		return nil
	}
	rows, err := c.ask(ctx, 1, "SELECT to_json("+sql[first[0].start:first[len(first)-1].end()]+")")
	if err != nil && !isRefusal(err) {
		return err
	}
	var one string
	var several []string
	switch {
	case err == nil && json.Unmarshal([]byte(rows[0][0]), &one) == nil:
		found.files = append(found.files, one)
	case err == nil && json.Unmarshal([]byte(rows[0][0]), &several) == nil:
		found.files = append(found.files, several...)
	default:
		found.unknown = unknownFile()
	}
	return nil
}

// tracePlan passes over a statement that cannot be planned: it has nothing to plan, or will fail with a better message.
func (c *duckdbConn) tracePlan(ctx context.Context, sql string, found *Reach) error {
	// The plan cannot be selected, only printed. Each of its fields is then one line.
	err := c.process.runPrinting(ctx, "SET explain_output = 'all'; EXPLAIN (FORMAT json) "+sql, func(line []byte) {
		key, value, _ := strings.Cut(strings.TrimRight(strings.TrimSpace(string(line)), ","), ": ")
		var text string
		if json.Unmarshal([]byte(value), &text) != nil {
			return
		}
		if key == `"name"` && readsFiles(strings.ToLower(text)) && !c.explainsFiles {
			found.unknown = unknownFile()
		}
		parts := slices.DeleteFunc(c.Traits().Syntax.tokens(text), func(t token) bool { return t.is(".") })
		if key == `"Table"` && len(parts) == 3 && c.ownName(parts) != (Name{}) {
			found.reads = append(found.reads, c.ownName(parts))
		}
	})
	if isRefusal(err) {
		return nil
	}
	return err
}
