package storage

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"tapdeck/sources/row"
	"tapdeck/storage/internal/file"
	"tapdeck/storage/sqltext"
)

// A column is unread in the rows that were stored before it was added, selected or restored. Its first value in such a row is no change.

// noteUnread brings the unread columns up to date for a batch.
func (v *Versions) noteUnread(h *history, t *table, batch *row.Batch) (err error) {
	was := maps.Clone(h.Unread)
	asked := map[string]bool{}
	if batch.Partial {
		for _, c := range slices.Concat(t.Stream.Columns, t.Columns, batch.Columns) {
			asked[c.Name] = true
		}
	}
	var lastRead string
	for _, c := range h.Columns {
		until, unread := h.Unread[c.Name]
		switch {
		case c.Type != nil && (t.Exclude.Has(c.Field) || (batch.Partial && !asked[c.Field])):
			h.NoteUnread(c.Name)
		case !unread || until != "":
		case h.since == "":
			delete(h.Unread, c.Name)
		default:
			if lastRead == "" {
				lastRead, err = file.Scalar[string](v.conn, fmt.Sprintf("SELECT coalesce(max(%s), '0') FROM %s WHERE ?1 = '' OR %[1]s < ?1", file.AsOfColumn, sqltext.Quote(h.table)), t.firstStamp)
			}
			h.Unread[c.Name] = lastRead
		}
	}
	t.firstStamp = cmp.Or(t.firstStamp, millis(batch.AsOf))
	if err != nil || maps.Equal(was, h.Unread) {
		return err
	}
	r, err := file.RecordOf(v.conn, h.table)
	if err != nil {
		return err
	}
	r.Layout.Unread = h.Unread
	return storeRecord(v.conn, r)
}

// forgetRead ends the looking for first values once every row has been read again.
func (v *Versions) forgetRead(r *file.Record) error {
	var latest string
	for _, until := range r.Layout.Unread {
		latest = max(latest, until)
	}
	if latest == "" {
		return nil
	}
	if some, err := file.Scalar[bool](v.conn, fmt.Sprintf("SELECT 1 FROM %s WHERE %s <= ? LIMIT 1", sqltext.Quote(r.Name), file.AsOfColumn), latest); some || err != nil {
		return err
	}
	maps.DeleteFunc(r.Layout.Unread, func(_, until string) bool { return until != "" })
	return storeRecord(v.conn, r)
}

// unread is the condition that a row was last read before its column was.
func unread(alias, column, until string) string {
	return fmt.Sprintf("%s.%s IS NULL AND %[1]s.%[3]s <= %[4]s", alias, column, file.AsOfColumn, file.Literal(until))
}
