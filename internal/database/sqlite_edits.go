//go:build cgo

package database

import (
	"context"
	"fmt"
	"strings"

	"example.com/flow/internal/table"
)

const sqliteOwnTriggers = "type = 'trigger' AND name GLOB '" + triggerPrefix + "*'"

func (c *sqliteConn) Inspect(ctx context.Context, names []Name) ([]Inspection, error) {
	objects, err := c.about(ctx, "", "(type IN ('table', 'view') OR "+sqliteOwnTriggers+")", names...)
	if err != nil {
		return nil, err
	}
	texts, triggers := map[string][]string{}, map[string][]string{}
	for _, object := range objects {
		if name := strings.ToLower(object[2]); object[0] == "trigger" {
			triggers[name] = append(triggers[name], object[1])
		} else {
			texts[name] = object
		}
	}
	found := make([]Inspection, len(names))
	for i, name := range names {
		if object := texts[name.Table]; object != nil {
			found[i] = Inspection{triggerNumber(triggers[name.Table], len(triggerEvents())), table.DigestText(c.definition(object[3])), object[0] == "view"}
		}
	}
	return found, nil
}

// definition is what follows the name. SQLite keeps a table or view as CREATE, its kind, its name, and the rest as it was written.
func (c *sqliteConn) definition(sql string) string {
	for words := 0; words < 3 && sql != ""; {
		kind, size := c.Traits().Syntax.next(sql)
		if size < 0 {
			break
		}
		if sql = sql[size:]; kind != gapToken {
			words++
		}
	}
	return strings.TrimSpace(sql)
}

func (c *sqliteConn) createEditsTable(ctx context.Context) error {
	return c.run(ctx, "CREATE TABLE IF NOT EXISTS main."+editsTable+" (watch INTEGER PRIMARY KEY, writer INTEGER, mark INTEGER)")
}

// addTriggers uses nothing that an old sqlite3 lacks, since one that cannot parse a trigger refuses the whole file.
func (c *sqliteConn) addTriggers(ctx context.Context, name Name, number int64) error {
	if err := c.dropTriggers(ctx, name); err != nil {
		return err
	}
	for _, event := range triggerEvents() {
		err := c.run(ctx, fmt.Sprintf("CREATE TRIGGER main.%s%d_%s AFTER %[3]s ON %s BEGIN UPDATE %s SET mark = random() WHERE watch = %[2]d; END",
			triggerPrefix, number, event, c.Quote(name.Table), editsTable))
		if err != nil {
			return err
		}
	}
	return nil
}

func (c *sqliteConn) dropTriggers(ctx context.Context, name Name) error {
	triggers, err := c.about(ctx, "", sqliteOwnTriggers, name)
	for _, trigger := range triggers {
		if err := c.run(ctx, "DROP TRIGGER main."+c.Quote(trigger[1])); err != nil {
			return err
		}
	}
	return err
}
