package storage

import (
	"crypto/rand"

	"tapdeck/storage/internal/file"
)

func (db *DB) noteID() error {
	return db.conn.Exec(`INSERT OR IGNORE INTO _memory (source, key, value)
		VALUES ('', ?, json_quote(? || coalesce('@' || (SELECT started_at FROM _runs ORDER BY id LIMIT 1), '')))`, file.IDMemory, rand.Text())
}
