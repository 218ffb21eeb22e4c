// Package database keeps tables in SQL engines, one file an engine. It is the
// only package that imports a driver.
package database

// Pool opens each of a workflow's databases when it is first needed.
type Pool struct{}
