package database

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgconn/ctxwatch"
)

type postgresEngine struct{ Standard }

func (postgresEngine) Traits() Traits {
	return Traits{
		Name: "PostgreSQL", Sharing: ManyWriters, IndexFindsRepeats: true, MaxColumns: 1600, MaxName: 63,
		Syntax: Syntax{DollarQuotes: true, EscapeStrings: true, NestedComments: true, TempSchema: postgresTempSchema},
	}
}

func (postgresEngine) Accepts(address string) bool {
	return hasScheme(address, "postgres", "postgresql")
}

func (postgresEngine) Locate(address, _ string) (Place, error) {
	parsed, err := parseServerURL(address)
	if err != nil {
		return Place{}, err
	}
	address = parsed.Scheme + address[len(parsed.Scheme):] // libpq knows only lower case
	parsed.Scheme = "postgres"
	return locateServer(parsed, address, "host", "port", "dbname", "service", "options", "search_path"), nil
}

// Identify counts the search path too, since it says which table a name is, and where flow's records are.
func (postgresEngine) Identify(place Place) Identity {
	config, err := pgconn.ParseConfig(place.Location)
	if err != nil { // Connect reports it
		return Identity{Key: place.Public, login: place.Location}
	}
	database := cmp.Or(config.Database, config.User)
	_, path, _ := strings.Cut(strings.ReplaceAll(config.RuntimeParams["options"], `\ `, ""), "search_path=")
	path, _, _ = strings.Cut(path, " ")
	path = strings.NewReplacer(" ", "", `"`, "").Replace(strings.ToLower(cmp.Or(config.RuntimeParams["search_path"], path)))
	if path == "" || path == "$user,public" {
		path = "public"
	}
	if path != "public" {
		database += "?search_path=" + path
	}
	if strings.ContainsAny(path, ",$") {
		path = ""
	}
	return identifyServer(place, "postgres", config.Host, fmt.Sprint(config.Port), database, path)
}

func (postgresEngine) Bind(_ int, value any) (string, bool) { return bindLiteral(value, escapedString) }

// postgresSettings fix how values are spelled, whatever the server's or the role's defaults.
const postgresSettings = `SET DateStyle = ISO; SET extra_float_digits = 3; SET bytea_output = hex;
SET standard_conforming_strings = on; SET client_min_messages = error; SET default_transaction_isolation = 'read committed'`

func (e postgresEngine) Connect(ctx context.Context, place Place, access Access) (Conn, error) {
	config, err := pgconn.ParseConfig(place.Location)
	if err != nil {
		// The message quotes the address, and hides a password only where it knows one.
		_, cause, _ := strings.Cut(err.Error(), "`: ")
		return nil, fmt.Errorf("the options of %s: %s", place.Public, cause)
	}
	if config.ConnectTimeout == 0 {
		config.ConnectTimeout = connectTimeout
	}
	config.RuntimeParams["client_encoding"] = "UTF8"
	for name, value := range map[string]string{"application_name": "flow", "timezone": "UTC"} {
		config.RuntimeParams[name] = cmp.Or(config.RuntimeParams[name], value)
	}
	// Closing the socket alone would leave a cancelled query running in the server.
	config.BuildContextWatcherHandler = func(conn *pgconn.PgConn) ctxwatch.Handler {
		return &pgconn.CancelRequestContextWatcherHandler{Conn: conn, DeadlineDelay: time.Second}
	}
	conn, err := pgconn.ConnectConfig(ctx, config)
	if err != nil {
		if failure, ok := errors.AsType[*pgconn.ConnectError](err); ok {
			err = failure.Unwrap()
		}
		if errors.Is(err, context.DeadlineExceeded) {
			err = fmt.Errorf("no answer in %v", config.ConnectTimeout)
		}
		// There is a line for each attempt, with TLS and without.
		attempts := strings.Split(err.Error(), "\n")
		return nil, failedConnection(ctx, place, strings.TrimSpace(attempts[len(attempts)-1]))
	}
	session := &postgresConn{postgresEngine: e, conn: conn, place: place, readOnly: access == Read, withClauses: withClauses{engine: e}}
	settings := postgresSettings
	if session.readOnly {
		settings += "; SET default_transaction_read_only = on"
	}
	results, err := conn.Exec(ctx, settings+"; SELECT unnest(current_schemas(false))").ReadAll()
	if err = session.explain(ctx, err, ""); err != nil {
		_ = session.Close()
		return nil, err
	}
	if schemas := results[len(results)-1].Rows; len(schemas) == 1 {
		session.schema = string(schemas[0][0])
	}
	return session, nil
}

type postgresConn struct {
	postgresEngine
	conn     *pgconn.PgConn
	place    Place
	readOnly bool
	// schema is the search path, if that is one schema.
	schema string
	// temporaries counts the temporary tables and views.
	temporaries int
	// unfilled is the table that the last statement created.
	unfilled Name
	withClauses
}

func (c *postgresConn) inTransaction() bool { return c.conn.TxStatus() != 'I' }

// run sends flow's own statements, any number in one round trip.
func (c *postgresConn) run(ctx context.Context, script string) error {
	c.unfilled = Name{}
	return c.explain(ctx, c.conn.Exec(ctx, script).Close(), "")
}

// runTemporary runs what changes only temporary objects, and so is allowed in a Read session.
func (c *postgresConn) runTemporary(ctx context.Context, do func() error) error {
	c.temporaries++
	if !c.readOnly {
		return do()
	}
	if err := c.run(ctx, "SET default_transaction_read_only = off"); err != nil {
		return err
	}
	err := do()
	if lockErr := c.run(ctx, "SET default_transaction_read_only = on"); err == nil {
		return lockErr
	}
	return err
}

// runOn runs flow's own statements about one table.
func (c *postgresConn) runOn(ctx context.Context, name Name, script string) error {
	if name.Schema == postgresTempSchema {
		return c.runTemporary(ctx, func() error { return c.run(ctx, script) })
	}
	return c.run(ctx, script)
}

func (c *postgresConn) Exec(ctx context.Context, statement Statement) error {
	do := func() error { return c.runAudited(ctx, "", statement) }
	if createsTemporary(c.Traits().Syntax, statement.SQL) {
		return c.runTemporary(ctx, do)
	}
	return do()
}

// ask reads the whole of a small result of flow's own.
func (c *postgresConn) ask(ctx context.Context, sql string) ([][]string, error) {
	return collectText(c.start(ctx, sql))
}

// explain tells a fault of the statement from a fault of the session.
func (c *postgresConn) explain(ctx context.Context, err error, sql string) error {
	if err == nil {
		return nil
	}
	complaint, ok := errors.AsType[*pgconn.PgError](err)
	if !ok || c.conn.IsClosed() || ctx.Err() != nil {
		return lostConnection(ctx, c.place, err.Error())
	}
	message := complaint.Message
	for _, more := range []string{complaint.Detail, complaint.Hint} {
		if more != "" {
			message += "\n  " + strings.ReplaceAll(more, "\n", "\n  ")
		}
	}
	// The position counts characters from 1.
	offset, position := -1, int32(0)
	for i := range sql {
		if position++; position == complaint.Position {
			offset = i
			break
		}
	}
	return &SQLError{Offset: offset, Err: errors.New(message)}
}

func (c *postgresConn) Close() error {
	ctx, cancel := context.WithTimeout(context.Background(), farewellTimeout)
	defer cancel()
	// The server would do both a moment after the socket closes, and the next step might meet their locks.
	if !c.conn.IsClosed() && !c.conn.IsBusy() {
		if c.inTransaction() {
			_ = c.run(ctx, "ROLLBACK")
		}
		if c.temporaries > 0 {
			_ = c.run(ctx, "SET default_transaction_read_only = off")
			_ = c.run(ctx, "DISCARD TEMP")
		}
	}
	_ = c.conn.Close(ctx) // all that was to last is committed
	return nil
}
