package storage

import (
	"path/filepath"
	"testing"
)

// Were it otherwise, every transaction of a large load would count every table.
func TestOurOwnCommitsAndCheckpointsAreNotTakenForAnothers(t *testing.T) {
	db, err := Open(filepath.Join(t.TempDir(), "test.db"))
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = db.Close() }()
	settled := db.tx.notedVersion
	for range 3 {
		if err := db.Remember("s", "k", make([]byte, leastPages*16384)); err != nil {
			t.Fatal(err)
		}
		if err := db.Commit(); err != nil {
			t.Fatal(err)
		}
		db.tx.flusher.checkpoint()
		if _, err := Inspect(db.conn.Path); err != nil {
			t.Fatal(err)
		}
	}
	if db.tx.notedVersion != settled {
		t.Errorf("the data version went from %d to %d", settled, db.tx.notedVersion)
	}
}
