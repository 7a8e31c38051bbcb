package storage

import (
	"tapdeck/storage/internal/file"
	"tapdeck/storage/internal/sqlite"
)

// MaxColumns is how many fields get a column. SQLite stops at 2,000.
const MaxColumns = 1500

// table is a Table in use.
type table struct {
	Table
	rows, committedRows int64
	// used is set if the open transaction may have changed its rows.
	used bool
	// shape is nil until it is read from the file, and again after a rollback.
	shape *file.Shape
	// loader is the latest, made from upsert.
	loader sqlite.Loader
	upsert upsert
}
