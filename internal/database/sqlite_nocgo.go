//go:build !cgo

package database

import (
	"context"
	"errors"
)

func (sqliteEngine) Connect(context.Context, Place, Access) (Conn, error) {
	return nil, errors.New("this flow was built without cgo, so it lacks SQLite, which db: tables, SQL on files and checks on files need\n" +
		"  fix: install a C compiler, and build flow again with CGO_ENABLED=1")
}
