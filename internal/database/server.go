package database

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"example.com/flow/internal/table"
)

const (
	// connectTimeout holds unless a server's URL gives another.
	connectTimeout = 15 * time.Second
	// farewellTimeout bounds the tidying up at the end of a session.
	farewellTimeout = 3 * time.Second
)

func hasScheme(address string, schemes ...string) bool {
	scheme, _, found := strings.Cut(address, "://")
	return found && slices.Contains(schemes, strings.ToLower(scheme))
}

// parseServerURL never passes on net/url's errors, which quote the password.
func parseServerURL(address string) (*url.URL, error) {
	scheme, rest, _ := strings.Cut(address, "://")
	parsed, err := url.Parse(address)
	if err == nil {
		_, err = url.ParseQuery(parsed.RawQuery)
	}
	// A bare / ? or # in a password would leave the rest of it in the path.
	end := strings.IndexAny(rest, "/?#")
	if err != nil || end >= 0 && strings.ContainsAny(rest[end:], "@#") {
		return nil, fmt.Errorf("the address is not %s://user:password@host:port/database; in a password or an option, write @ as %%40, / as %%2F, ? as %%3F, # as %%23 and %% as %%25", scheme)
	}
	return parsed, nil
}

// locateServer keeps in the public address only the options that say which tables are meant.
func locateServer(parsed *url.URL, address string, placeOptions ...string) Place {
	options := url.Values{}
	for name, values := range parsed.Query() {
		if slices.Contains(placeOptions, name) {
			options[name] = values
		}
	}
	public := parsed.Scheme + "://" + parsed.Host + parsed.Path
	if len(options) > 0 {
		public += "?" + options.Encode()
	}
	return Place{Public: public, Location: address}
}

func failedConnection(ctx context.Context, place Place, cause string) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return fmt.Errorf("cannot connect to %s: %s", place.Public, cause)
}

// lostConnection wraps no cause, so that a socket's end is never taken for the end of the rows.
func lostConnection(ctx context.Context, place Place, cause string) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return fmt.Errorf("lost the connection to %s: %s", place.Public, cause)
}

// offsetInLine finds what an engine quoted from a line (from 1) of sql. Failing that it gives the line's start, or -1.
func offsetInLine(sql string, line int, quoted string) int {
	start := 0
	for text := range strings.Lines(sql) {
		if line--; line == 0 {
			return start + max(strings.LastIndex(strings.TrimRight(text, "\r\n"), quoted), 0)
		}
		start += len(text)
	}
	return -1
}

// bindLiteral spells a value into the statement. Unlike a parameter, a literal takes its type from
// where it stands, and is the same expression in a SELECT list and in its GROUP BY.
func bindLiteral(value any, quote func(string) string) (string, bool) {
	var number string
	switch v := value.(type) {
	case int64:
		number = strconv.FormatInt(v, 10)
	case float64:
		number = string(table.AppendReal(nil, v))
	default:
		return quote(fmt.Sprint(v)), false
	}
	if strings.HasPrefix(number, "-") { // after another minus it would start a comment
		number = "(" + number + ")"
	}
	return number, false
}

// escapedString is a literal of PostgreSQL and DuckDB that stays on one line, and means the same under every setting.
func escapedString(text string) string {
	if !strings.ContainsAny(text, "\\\n\r") {
		return "'" + strings.ReplaceAll(text, "'", "''") + "'"
	}
	return "E'" + strings.NewReplacer("'", "''", `\`, `\\`, "\n", `\n`, "\r", `\r`).Replace(text) + "'"
}

func mapped[T, U any](items []T, change func(T) U) []U {
	changed := make([]U, len(items))
	for i, item := range items {
		changed[i] = change(item)
	}
	return changed
}

func joinEach[T any](items []T, spell func(T) string) string {
	return strings.Join(mapped(items, spell), ", ")
}

func quotedColumns(d Dialect, columns []table.Column) string {
	return joinEach(columns, func(c table.Column) string { return d.Quote(c.Name) })
}

func columnDefinitions(d Dialect, columns []table.Column, typeName func(table.Type) string) string {
	return "(" + joinEach(columns, func(c table.Column) string { return d.Quote(c.Name) + " " + typeName(c.Type) }) + ")"
}

// selectColumns reads these columns of a table, or all if there are none.
func selectColumns(d Dialect, from string, columns []string) string {
	if len(columns) == 0 {
		return "SELECT * FROM " + from
	}
	return "SELECT " + joinEach(columns, d.Quote) + " FROM " + from
}

// createsTemporary picks the statements that a Read session may run, though a server's read-only mode refuses them.
func createsTemporary(syntax Syntax, sql string) bool {
	words := slices.DeleteFunc(syntax.tokens(sql), func(t token) bool { return t.is("OR") || t.is("REPLACE") })
	return len(words) > 1 && words[0].is("CREATE") && (words[1].is("TEMP") || words[1].is("TEMPORARY"))
}

// shiftOffset makes an error's offset count from the statement that was wrapped in a prefix.
func shiftOffset(err error, prefix string) error {
	if fault, ok := errors.AsType[*SQLError](err); ok {
		fault.Offset = max(fault.Offset-len(prefix), -1)
	}
	return err
}
