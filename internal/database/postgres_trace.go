package database

import (
	"cmp"
	"context"
	"slices"
)

// postgresLocks lists the tables and views that this transaction has touched, and whether to change them. A partition stands
// for its table. What belongs to the server, to an extension or to the session is left out.
const postgresLocks = `SELECT DISTINCT s.nspname, c.relname, l.mode NOT IN ('AccessShareLock', 'RowShareLock')
FROM pg_catalog.pg_locks l JOIN pg_catalog.pg_class c ON c.oid = coalesce(pg_catalog.pg_partition_root(l.relation), l.relation)
JOIN pg_catalog.pg_namespace s ON s.oid = c.relnamespace
WHERE l.pid = pg_catalog.pg_backend_pid() AND l.locktype = 'relation' AND c.relkind IN ('r', 'p', 'f', 'v', 'm') AND c.relpersistence <> 't'
  AND s.nspname NOT IN ('pg_catalog', 'information_schema')
  AND NOT EXISTS (SELECT FROM pg_catalog.pg_depend WHERE classid = 'pg_catalog.pg_class'::regclass AND objid = c.oid AND deptype = 'e')
ORDER BY 1, 2`

// lockWatch tells what statements touch, by the locks that they take.
type lockWatch struct {
	conn *postgresConn
	// own says that the watch began the transaction. If it did not, before are the locks that were held already.
	own    bool
	before [][]string
}

func (c *postgresConn) watchLocks(ctx context.Context) (w lockWatch, err error) {
	if w = (lockWatch{conn: c, own: !c.inTransaction()}); w.own {
		return w, c.run(ctx, "BEGIN")
	}
	w.before, err = c.ask(ctx, postgresLocks)
	return w, err
}

func (w lockWatch) reach(ctx context.Context) (found Reach, err error) {
	locks, err := w.conn.ask(ctx, postgresLocks)
	for _, lock := range locks {
		switch name := (Name{lock[0], lock[1]}); {
		case slices.ContainsFunc(w.before, func(held []string) bool { return slices.Equal(held, lock) }):
		case lock[2] == "f":
			found.reads = append(found.reads, name)
		case name.Table != editsTable && !isPassing(name):
			found.changes = append(found.changes, name)
		}
	}
	return found, err
}

// Trace plans the statement, which locks all that it names. What its functions read shows only once it has run: see audited.
func (c *postgresConn) Trace(ctx context.Context, statement Statement, _ func(string) bool) (found Reach, err error) {
	w, err := c.watchLocks(ctx)
	undo := "ROLLBACK"
	if err == nil && !w.own {
		undo, err = "ROLLBACK TO flow_trace; RELEASE flow_trace", c.run(ctx, "SAVEPOINT flow_trace")
	}
	if err != nil {
		return found, err
	}
	// A statement that cannot be planned has nothing to plan, or will fail with a better message.
	if err = c.start(ctx, "EXPLAIN "+c.withExposed(statement.SQL)).close(); err == nil {
		found, err = w.reach(ctx)
	} else if isRefusal(err) {
		err = nil
	}
	return found, cmp.Or(err, c.run(ctx, undo))
}

// audited is startFramed for a statement that may have an audit. Closing the result then gives the audit's verdict, and undoes a change that it refuses.
func (c *postgresConn) audited(ctx context.Context, prefix string, statement Statement) (*postgresResult, error) {
	if statement.audit == nil {
		return c.startFramed(ctx, prefix+statement.SQL), nil
	}
	w, err := c.watchLocks(ctx)
	if err != nil {
		return nil, err
	}
	result := c.startFramed(ctx, prefix+statement.SQL)
	result.finish = func(err error) error {
		var found Reach
		if err == nil {
			found, err = w.reach(ctx)
		}
		if err == nil && len(found.changes) > 0 {
			err = statement.audit(Reach{changes: found.changes})
		}
		if w.own && err == nil {
			err = c.run(ctx, "COMMIT")
		} else if w.own {
			_ = c.run(ctx, "ROLLBACK") // the first error is the one to tell
		}
		if err != nil {
			return err
		}
		return statement.audit(Reach{reads: found.reads})
	}
	return result, nil
}

func (c *postgresConn) runAudited(ctx context.Context, prefix string, statement Statement) error {
	result, err := c.audited(ctx, prefix, statement)
	if err != nil {
		return err
	}
	return shiftOffset(result.close(), prefix)
}
