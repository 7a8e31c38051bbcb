package storage

import (
	"fmt"

	"tapdeck/storage/internal/file"
)

func (db *DB) migrate(from int) error {
	for version := from; version < len(file.Migrations); version++ {
		stamp := fmt.Sprintf("PRAGMA application_id = %d; PRAGMA user_version = %d;", file.ApplicationID, version+1)
		if err := db.conn.Exec(stamp + file.Migrations[version]); err != nil {
			return err
		}
	}
	if from == 1 {
		return db.roundLongFractions()
	}
	return nil
}
