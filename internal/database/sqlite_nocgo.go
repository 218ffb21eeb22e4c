//go:build !cgo

package database

import (
	"context"

	"example.com/flow/internal/diag"
)

func (sqliteEngine) Connect(context.Context, Place, Access) (Conn, error) {
	return nil, diag.New("install a C compiler, and build flow again with CGO_ENABLED=1",
		"this flow was built without cgo, so it lacks SQLite, which db: tables, SQL on files and checks on files need")
}
