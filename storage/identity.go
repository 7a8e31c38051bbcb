package storage

import (
	"crypto/rand"
	"strings"
	"time"

	"tapdeck/sources/row"
)

// idMemory is a fact of no source: a random name for the file, which its copies share.
// In a file that was in use before it got one, it ends with the time of the earliest run, which older copies have too.
const idMemory = "_database"

func (db *DB) noteID() error {
	return db.exec(`INSERT OR IGNORE INTO _memory (source, key, value)
		VALUES ('', ?, json_quote(? || coalesce('@' || (SELECT started_at FROM _runs ORDER BY id LIMIT 1), '')))`, idMemory, rand.Text())
}

// MayBe reports that the file and the one with another ID may be copies that were named apart.
func (o Origin) MayBe(id string) bool {
	_, ours, _ := strings.Cut(o.ID, "@")
	_, theirs, _ := strings.Cut(id, "@")
	return ours != "" && ours == theirs
}

// Origin is what tells a database from another, wherever it is moved.
type Origin struct {
	// ID is "" in a file that this version has not yet written to.
	ID string
	// FirstRun is zero if that run is no longer recorded.
	FirstRun time.Time
	// Streams are the tables that syncs have filled, also those since dropped by hand.
	Streams []string
}

// Origin leaves out what cannot be read, as in another program's file.
func (d *Dump) Origin() (o Origin) {
	file := &d.reader.session
	o.ID, _ = scalar[string](file, "SELECT value ->> '$' FROM _memory WHERE source = '' AND key = ?", idMemory)
	o.Streams, _ = column[string](file, "SELECT stream FROM _bookmarks UNION SELECT table_name FROM _columns")
	started, _ := scalar[string](file, "SELECT started_at FROM _runs WHERE id = 1")
	o.FirstRun, _ = row.ParseTime([]byte(started))
	return o
}
