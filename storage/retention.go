package storage

import (
	"errors"
	"fmt"
	"time"

	"tapdeck/internal/show"
	"tapdeck/sources"
	"tapdeck/storage/internal/file"
	"tapdeck/storage/sqltext"
)

// prune ends a pass. It removes the versions that `history` no longer keeps, and notes how many are left.
func prune(conn *file.Conn, r *file.Record, setting sources.History, now time.Time) error {
	if setting.Keep.Nominal() > 0 {
		oldest := millis(setting.Keep.Before(now.UTC()))
		err := errors.Join(
			conn.Exec(fmt.Sprintf("DELETE FROM %s WHERE %s <= ?", sqltext.Quote(r.Layout.Versions), file.ValidToColumn), oldest),
			conn.Exec("UPDATE _history SET since = max(since, ?) WHERE table_name = ?", oldest, r.Name))
		if err != nil {
			return err
		}
	}
	return countVersions(conn, r)
}

// countVersions records the number below which versions were deleted by hand.
func countVersions(conn *file.Conn, r *file.Record) error {
	count, err := conn.Count(r.Layout.Versions)
	if err != nil || count == r.Layout.VersionCount {
		return err
	}
	r.Layout.VersionCount = count
	return storeRecord(conn, r)
}

// drop carries out `history: off`.
func (v *Versions) drop(t *table) error {
	r, err := file.RecordOf(v.conn, t.Name())
	if err != nil || r.Layout.Versions == "" {
		return err
	}
	versions := r.Layout.Versions
	count, err := v.conn.Count(versions)
	if err := errors.Join(err, v.tx.triggers.set(r.Name, nil)); err != nil {
		return err
	}
	if count > 0 {
		v.notices.add(fmt.Sprintf("history is off, so %s is removed, with its %s", versions, show.Plural(count, "version")))
	}
	r.Layout.Versions, r.Layout.VersionCount, r.Layout.Unread, t.history = "", 0, nil, nil
	return errors.Join(storeRecord(v.conn, r), endHistory(v.conn, r.Name),
		v.conn.Exec(fmt.Sprintf("DROP TABLE %s; UPDATE %s SET %s = NULL WHERE %[3]s IS NOT NULL", sqltext.Quote(versions), sqltext.Quote(r.Name), file.SinceColumn)))
}

// endHistory keeps a table's past from being read, up to its next complete pass.
func endHistory(conn *file.Conn, table string) error {
	return conn.Exec("DELETE FROM _history WHERE table_name = ?", table)
}
