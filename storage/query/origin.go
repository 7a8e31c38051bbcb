package query

import (
	"strings"
	"time"

	"tapdeck/sources/row"
	"tapdeck/storage/internal/file"
)

// Origin is what tells a database from another, wherever it is moved.
type Origin struct {
	// ID is "" in a file that this version has not yet written to.
	ID string
	// FirstRun is zero if that run is no longer recorded.
	FirstRun time.Time
	// Streams are the tables that syncs have filled, also those since dropped by hand.
	Streams []string
}

// MayBe reports that the file and the one with another ID may be copies that were named apart.
func (o Origin) MayBe(id string) bool {
	_, ours, _ := strings.Cut(o.ID, "@")
	_, theirs, _ := strings.Cut(id, "@")
	return ours != "" && ours == theirs
}

// Origin leaves out what cannot be read, as in another program's file.
func (d *Dump) Origin() (o Origin) {
	conn := d.reader.conn
	o.ID, _ = file.Scalar[string](conn, "SELECT value ->> '$' FROM _memory WHERE source = '' AND key = ?", file.IDMemory)
	o.Streams, _ = file.Column[string](conn, "SELECT stream FROM _bookmarks UNION SELECT table_name FROM _columns")
	started, _ := file.Scalar[string](conn, "SELECT started_at FROM _runs WHERE id = 1")
	o.FirstRun, _ = row.ParseTime([]byte(started))
	return o
}
