package database

import (
	"cmp"
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/go-sql-driver/mysql"
)

// mysqlEngine serves MariaDB too.
type mysqlEngine struct{}

func (mysqlEngine) Traits() Traits {
	return Traits{
		Name: "MySQL", Sharing: ManyWriters, DDLCommits: true, IndexFindsRepeats: true, MaxColumns: 1017, MaxName: 64,
		Syntax: Syntax{Backticks: true, BackslashEscapes: true, HashComments: true},
	}
}

func (mysqlEngine) Accepts(address string) bool { return hasScheme(address, "mysql", "mariadb") }

func (mysqlEngine) Locate(address, _ string) (Place, error) {
	parsed, err := parseServerURL(address)
	if err != nil {
		return Place{}, err
	}
	if _, err := mysqlConfig(parsed); err != nil {
		return Place{}, err
	}
	parsed.Scheme = "mysql"
	return locateServer(parsed, address, "socket"), nil
}

func (mysqlEngine) Identify(place Place) Identity {
	address, _ := parseServerURL(place.Location) // Locate has vetted it
	database := strings.TrimPrefix(address.Path, "/")
	host := cmp.Or(address.Query().Get("socket"), address.Hostname(), "localhost")
	return identifyServer(place, "mysql", host, cmp.Or(address.Port(), "3306"), database, database)
}

// Resolve keeps the letter case, which matters to a server on Linux.
func (mysqlEngine) Resolve(text string) Name { return ParseName(text) }

func (mysqlEngine) Quote(identifier string) string {
	return "`" + strings.ReplaceAll(identifier, "`", "``") + "`"
}

func (mysqlEngine) Bind(_ int, value any) (string, bool) { return bindLiteral(value, mysqlString) }

func (mysqlEngine) Differs(a, b string) string { return "NOT (" + a + " <=> " + b + ")" }

func (mysqlEngine) UpdateFrom(target, source string, columns []string, where string) string {
	sets := joinEach(columns, func(column string) string { return "t." + column + " = s." + column })
	return "UPDATE " + target + " AS t JOIN " + source + " AS s ON " + where + " SET " + sets
}

func mysqlString(text string) string { return string(appendMySQLString(nil, []byte(text))) }

// appendMySQLString keeps the literal on one line, so that the lines in an error are the user's.
func appendMySQLString(dst, text []byte) []byte {
	dst = append(dst, '\'')
	for _, char := range text {
		switch char {
		case '\'', '\\':
			dst = append(dst, char, char)
		case '\n':
			dst = append(dst, `\n`...)
		case 0:
			dst = append(dst, `\0`...)
		default:
			dst = append(dst, char)
		}
	}
	return append(dst, '\'')
}

// mysqlSettings make "name" and || mean what they do elsewhere, and turn off what cuts a
// value short unsaid. A target that is slow to take rows must not look like a dead client.
const mysqlSettings = `sql_mode = 'ANSI_QUOTES,PIPES_AS_CONCAT,STRICT_ALL_TABLES,NO_ZERO_DATE,NO_ZERO_IN_DATE,NO_AUTO_VALUE_ON_ZERO,NO_ENGINE_SUBSTITUTION',
time_zone = '+00:00', autocommit = 1, sql_select_limit = 18446744073709551615, sql_safe_updates = 0,
group_concat_max_len = 1073741824, div_precision_increment = 30, net_write_timeout = 3600`

func (e mysqlEngine) Connect(ctx context.Context, place Place, access Access) (Conn, error) {
	c := &mysqlConn{mysqlEngine: e, place: place, readOnly: access == Read}
	if err := c.dial(ctx); err != nil {
		return nil, err
	}
	if err := c.prepare(ctx); err != nil {
		_ = c.Close()
		return nil, err
	}
	return c, nil
}

type mysqlDriverConn interface {
	driver.Conn
	driver.ExecerContext
	driver.QueryerContext
	driver.Validator
}

type mysqlConn struct {
	mysqlEngine
	conn     mysqlDriverConn
	log      *mysqlLog
	place    Place
	readOnly bool
	// cancelled says that a call was given up while the server may still be at work on it.
	cancelled bool

	// These are what the server says of itself and of the session.
	id, server, database, collation string
	isMariaDB, foldsNames           bool
	maxStatement                    int

	// scratch lists the tables that Close drops, if they are still there.
	scratch []Name
	withClauses
}

// mysqlLog keeps the cause of a broken connection, which the driver logs and does not return.
type mysqlLog struct {
	lock  sync.Mutex
	cause error
}

func (l *mysqlLog) Print(values ...any) {
	l.lock.Lock()
	defer l.lock.Unlock()
	for _, value := range values {
		if err, ok := value.(error); ok && l.cause == nil {
			l.cause = err
		}
	}
}

func (l *mysqlLog) causeOf(err error) string {
	l.lock.Lock()
	defer l.lock.Unlock()
	if l.cause != nil && (errors.Is(err, mysql.ErrInvalidConn) || errors.Is(err, driver.ErrBadConn)) {
		err = l.cause
	}
	if complaint, ok := errors.AsType[*mysql.MySQLError](err); ok {
		return complaint.Message
	}
	return err.Error()
}

func (c *mysqlConn) dial(ctx context.Context) error {
	c.log = &mysqlLog{}
	conn, err := dialMySQL(ctx, c.place.Location, c.log)
	if err != nil {
		return failedConnection(ctx, c.place, c.log.causeOf(err))
	}
	c.conn = conn
	return nil
}

func (c *mysqlConn) prepare(ctx context.Context) error {
	rows, err := c.ask(ctx, "SELECT CONNECTION_ID(), DATABASE(), VERSION(), @@lower_case_table_names, @@max_allowed_packet, "+mysqlIdentity)
	if err != nil {
		return err
	}
	facts := rows[0]
	c.id, c.database, c.isMariaDB, c.foldsNames = facts[0], facts[1], strings.Contains(facts[2], "MariaDB"), facts[3] != "0"
	c.server = facts[5]
	if c.maxStatement, err = strconv.Atoi(facts[4]); err != nil {
		return err
	}
	c.withClauses = withClauses{engine: c.mysqlEngine, mindsCase: !c.isMariaDB && !c.foldsNames}
	// With utf8mb4_bin, 'a' would equal 'a '.
	if c.collation = "utf8mb4_0900_bin"; c.isMariaDB {
		c.collation = "utf8mb4_nopad_bin"
	}
	if err := c.run(ctx, "SET NAMES utf8mb4 COLLATE "+c.collation+", "+mysqlSettings); err != nil {
		return fmt.Errorf("cannot set up a session with %s, version %s (flow needs MySQL 8 or MariaDB 10 at least): %w", c.place.Public, facts[2], err)
	}
	// At the default level, steps that write neighbouring rows of one table deadlock on the gaps.
	mode := "SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED"
	if c.readOnly {
		mode += ", READ ONLY"
	}
	return c.run(ctx, mode)
}

// run sends one statement of flow's own.
func (c *mysqlConn) run(ctx context.Context, sql string) error {
	_, err := c.conn.ExecContext(ctx, sql, nil)
	return c.explain(ctx, err, "")
}

// runTemporary runs what changes only temporary tables, and so is allowed in a Read session.
func (c *mysqlConn) runTemporary(ctx context.Context, do func() error) error {
	if !c.readOnly {
		return do()
	}
	if err := c.run(ctx, "SET SESSION TRANSACTION READ WRITE"); err != nil {
		return err
	}
	err := do()
	if lockErr := c.run(ctx, "SET SESSION TRANSACTION READ ONLY"); err == nil {
		return lockErr
	}
	return err
}

func (c *mysqlConn) Exec(ctx context.Context, statement Statement) error {
	do := func() error {
		_, err := c.conn.ExecContext(ctx, c.withExposed(statement.SQL), nil)
		return c.explain(ctx, err, statement.SQL)
	}
	if createsTemporary(c.Traits().Syntax, statement.SQL) {
		return c.runTemporary(ctx, do)
	}
	return do()
}

// ask reads the whole of a small result of flow's own.
func (c *mysqlConn) ask(ctx context.Context, sql string) ([][]string, error) {
	result, err := c.start(ctx, sql, "")
	if err != nil {
		return nil, err
	}
	return collectText(result)
}

// Error numbers that MySQL and MariaDB share, and MariaDB's for a killed connection.
const (
	mysqlServerShutdown   = 1053
	mysqlUnknownColumn    = 1054
	mysqlRowTooLarge      = 1118
	mysqlTableDenied      = 1142
	mysqlNoSuchTable      = 1146
	mysqlConnectionKilled = 1927
)

var mysqlSyntaxPlace = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?s) near '(.*)' at line (\d+)$`) })

// explain tells a fault of the statement, which the user wrote as sql, from a fault of the session.
func (c *mysqlConn) explain(ctx context.Context, err error, sql string) error {
	if err == nil {
		return nil
	}
	c.cancelled = c.cancelled || ctx.Err() != nil
	complaint, ok := errors.AsType[*mysql.MySQLError](err)
	if !ok || complaint.Number == mysqlServerShutdown || complaint.Number == mysqlConnectionKilled || ctx.Err() != nil {
		return lostConnection(ctx, c.place, c.log.causeOf(err))
	}
	fault := &SQLError{Offset: -1, Err: mysqlComplaint{complaint}}
	if match := mysqlSyntaxPlace().FindStringSubmatch(complaint.Message); match != nil && sql != "" {
		near, _, _ := strings.Cut(strings.TrimSuffix(match[1], "..."), "\n")
		line, _ := strconv.Atoi(match[2])
		// The server counts lines from the statement's first word or comment.
		blank := sql[:len(sql)-len(strings.TrimLeft(sql, " \t\r\n"))]
		fault.Offset = offsetInLine(sql, line+strings.Count(blank, "\n"), near)
		if fault.Err = fmt.Errorf("syntax error near %q", near); near == "" {
			fault.Err = errors.New("syntax error at the end of the statement")
		}
	}
	if _, quoted, found := strings.Cut(complaint.Message, "'"); found && complaint.Number == mysqlUnknownColumn {
		quoted, _, _ = strings.Cut(strings.ToLower(quoted), "'")
		tokens, name := c.Traits().Syntax.tokens(sql), quoted[strings.LastIndexByte(quoted, '.')+1:]
		if i := slices.IndexFunc(tokens, func(t token) bool { return t.name() == name }); i >= 0 {
			fault.Offset = tokens[i].start
		}
	}
	return fault
}

type mysqlComplaint struct{ *mysql.MySQLError }

func (c mysqlComplaint) Error() string { return c.Message }

func isMySQLError(err error, number uint16) bool {
	complaint, ok := errors.AsType[mysqlComplaint](err)
	return ok && complaint.Number == number
}

func (c *mysqlConn) Close() error {
	ctx, cancel := context.WithTimeout(context.Background(), farewellTimeout)
	defer cancel()
	if !c.conn.IsValid() || c.run(ctx, "ROLLBACK") != nil {
		// A closed socket leaves the statement running, with its locks.
		_ = c.conn.Close()
		if c.id == "" || !c.cancelled || c.dial(ctx) != nil {
			return nil
		}
		c.killFormerSession(ctx)
	}
	if len(c.scratch) > 0 {
		_ = c.run(ctx, "SET SESSION TRANSACTION READ WRITE")
		_ = c.run(ctx, "DROP TABLE IF EXISTS "+joinEach(c.scratch, c.fullName)) // else a later session does
	}
	_ = c.conn.Close() // all that was to last is committed
	return nil
}

const mysqlIdentity = "CONCAT(@@hostname, ':', @@port)"

// killFormerSession checks the server first: behind a balancer, the id may be another client's on another server.
func (c *mysqlConn) killFormerSession(ctx context.Context) {
	if rows, err := c.ask(ctx, "SELECT "+mysqlIdentity); err == nil && rows[0][0] == c.server {
		_ = c.run(ctx, "KILL "+c.id)
	}
}
