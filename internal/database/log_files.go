package database

import (
	"path/filepath"
	"strings"
)

// IsSQLiteFile goes by the extension, in any letter case.
func IsSQLiteFile(path string) bool {
	extension := filepath.Ext(path)
	return strings.EqualFold(extension, ".db") || strings.EqualFold(extension, ".sqlite") || strings.EqualFold(extension, ".sqlite3")
}

func isDuckDBFile(path string) bool { return strings.EqualFold(filepath.Ext(path), ".duckdb") }

// LogFiles names the files that travel with a database file, or gives nil for any other file. The first may hold committed rows.
func LogFiles(path string) []string {
	switch {
	case IsSQLiteFile(path):
		return sqliteLogFiles(path)
	case isDuckDBFile(path):
		return []string{path + ".wal"}
	}
	return nil
}

func sqliteLogFiles(path string) []string {
	return []string{path + "-wal", path + "-shm", path + "-journal"}
}
