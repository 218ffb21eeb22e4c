package database

// engines lists the engines. SQLite accepts any path, and so comes last.
func engines() []Engine {
	return []Engine{
		postgresEngine{},
		mysqlEngine{},
		duckdbEngine{},
		sqliteEngine{},
	}
}
