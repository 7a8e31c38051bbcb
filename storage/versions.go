package storage

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"tapdeck/sources"
	"tapdeck/sources/row"
	"tapdeck/storage/internal/file"
	"tapdeck/storage/sqltext"
)

// Versions keeps the rows that were replaced or deleted, and the times that date them.
type Versions struct {
	conn    *file.Conn
	tx      *transaction
	tables  *openTables
	notices *notices
	// latest has, by table, the latest time that this run has dated anything with.
	latest map[string]string
	// pass is the one that began last. Streams set it from their own goroutines.
	pass atomic.Pointer[passClock]
	// overtaken has, by table, where to look for the deletions that a late copy may have missed.
	overtaken map[string]deletionsAfter
}

// passClock bounds the times of a pass, on the user's clock.
type passClock struct {
	began time.Time
	now   func() time.Time
}

// deletionsAfter says that no deletion stamped after asOf is dated before from.
type deletionsAfter struct{ asOf, from string }

// BeginPass has changes dated between this moment and that of their writing. Stamps follow the server's clock,
// which is known only to the second and may be wrong, but users ask about the past by their own.
func (v *Versions) BeginPass(now func() time.Time) { v.pass.Store(&passClock{now(), now}) }

// history is where a table's versions go. It lasts for one transaction.
type history struct {
	table string
	file.Layout
	// since is "" until the table's first pass is complete. lastStart and lastEnd are those of the latest pass.
	since, lastStart, lastEnd string
	// selection is what the latest pass read the table for.
	selection string
}

// keepsVersions reports whether the table's rows can change.
func (t *table) keepsVersions() bool {
	return !t.Extract && len(t.shape.Key) > 0 && (t.Stream.Entity || t.Stream.Mutable)
}

// define starts the versions of a table that is to have them.
func (v *Versions) define(t *table) error {
	t.history, t.firstStamp = nil, ""
	if t.History.Off {
		return v.drop(t)
	}
	if !t.keepsVersions() {
		return nil
	}
	r, err := file.RecordOf(v.conn, t.Name())
	if err == nil {
		err = v.follow(r)
	}
	t.shape.Taken[file.SinceColumn] = true
	if err != nil || len(t.Exclude) == 0 {
		return err
	}
	for _, f := range t.shape.Order {
		if t.Exclude.Has(f.Name) {
			r.Layout.NoteUnread(f.SQLName)
		}
	}
	return storeRecord(v.conn, r)
}

// follow gives the versions the table's columns. The rows have not been read for those that are new.
func (v *Versions) follow(r *file.Record) error {
	name, width := r.Layout.Versions, len(r.Layout.Columns)
	gained, err := file.MakeVersions(v.conn, r)
	if err != nil || (len(gained) == 0 && name == r.Layout.Versions && width == len(r.Layout.Columns)) {
		return err
	}
	r.Layout.NoteUnread(gained...)
	return storeRecord(v.conn, r)
}

// of is nil for a table without versions.
func (v *Versions) of(name string) (*history, error) {
	t := v.tables.byName[name]
	if t != nil && t.history != nil && t.shape != nil && t.historyWidth == len(t.shape.Taken) {
		return t.history, nil
	}
	r, err := file.RecordOf(v.conn, name)
	if r == nil || r.Layout.Versions == "" {
		return nil, err
	}
	if err := v.follow(r); err != nil {
		return nil, err
	}
	h := &history{table: name, Layout: r.Layout}
	var lastVersion string
	err = errors.Join(
		v.conn.Scan("SELECT since FROM _history WHERE table_name = ?", []any{name}, &h.since),
		v.conn.Scan("SELECT started_at, ended_at, coalesce(selection, '') FROM _syncs WHERE table_name = ? ORDER BY ended_at DESC LIMIT 1", []any{name}, &h.lastStart, &h.lastEnd, &h.selection),
		v.conn.Scan(fmt.Sprintf("SELECT coalesce(max(%s), '') FROM %s", file.ValidToColumn, sqltext.Quote(h.Versions)), nil, &lastVersion))
	v.latest[name] = max(v.latest[name], lastVersion)
	if t != nil && t.shape != nil && err == nil {
		t.history, t.historyWidth = h, len(t.shape.Taken)
	}
	return h, err
}

// date gives the time under which something that is known as of a stamp goes into the history.
// That is after every finished pass, whose picture of the source must stay as it was, and never goes back.
func (v *Versions) date(h *history, stamp time.Time) string {
	seen := millis(stamp)
	if p := v.pass.Load(); p != nil {
		seen = min(max(seen, millis(p.began)), millis(p.now()))
	}
	seen = max(seen, v.latest[h.table])
	if closed, ok := row.ParseTime([]byte(max(h.since, h.lastEnd))); ok {
		seen = max(seen, millis(closed.Add(time.Millisecond)))
	}
	v.latest[h.table] = seen
	return seen
}

// firstDeletionAfter gives a time before which no deletion with a later stamp than asOf is dated, now or in this run.
func (v *Versions) firstDeletionAfter(h *history, asOf string) (from string, err error) {
	if known, ok := v.overtaken[h.table]; ok && known.asOf <= asOf {
		return known.from, nil
	}
	from, err = file.Scalar[string](v.conn, fmt.Sprintf("SELECT coalesce(min(+%s), ?2) FROM %s WHERE %s IS NOT NULL AND %s > ?1",
		file.ValidToColumn, sqltext.Quote(h.Versions), file.DeletedColumn, file.AsOfColumn), asOf, v.latest[h.table])
	if err == nil {
		v.overtaken[h.table] = deletionsAfter{asOf, from}
	}
	return from, err
}

// FinishPass records a complete pass over a table. The first one begins its history.
func (v *Versions) FinishPass(name string, started, ended time.Time) error {
	return v.tx.write(func() error {
		r, err := file.RecordOf(v.conn, name)
		if r == nil {
			return err
		}
		var selection string
		var setting sources.History
		if t := v.tables.byName[name]; t != nil {
			selection, setting, t.history, t.firstStamp = t.Selection, t.History, nil, ""
		}
		err = v.conn.Exec(`REPLACE INTO _syncs (table_name, source, started_at, ended_at, selection)
			VALUES (?1, ?2, ?3, max(?4, coalesce((SELECT max(ended_at) FROM _syncs WHERE table_name = ?1), '')), ?5)`,
			name, r.Source, millis(started), max(millis(ended), v.latest[name]), selection)
		if err != nil || r.Layout.Versions == "" {
			return err
		}
		err = v.conn.Exec("INSERT OR IGNORE INTO _history (table_name, since) VALUES (?, ?)", name, max(millis(started), v.latest[name]))
		return errors.Join(err, v.forgetRead(r), prune(v.conn, r, setting, ended))
	})
}

// giveWay renames the versions that have the name which a stream's table needs.
func (v *Versions) giveWay(name string) error {
	records, err := file.StoredRecords(v.conn, "instr(?, table_name || '_versions') = 1", name)
	for _, r := range records {
		if err != nil || r.Layout.Versions != name {
			continue
		}
		if t := v.tables.byName[r.Name]; t != nil {
			t.history = nil
		}
		if r.Layout.Versions, err = file.FreeVersionsName(v.conn, r.Name); err == nil {
			err = errors.Join(renameTable(v.conn, name, r.Layout.Versions), storeRecord(v.conn, r))
		}
	}
	return err
}

// archive copies the rows of a removal to the versions.
func (v *Versions) archive(rows removal) error {
	h, err := v.of(rows.table)
	if h == nil {
		return err
	}
	seen := file.Literal(v.date(h, rows.at))
	from := h.validFrom("e")
	if rows.arrivedGone {
		from = seen
	} else if h.since == "" {
		from = fmt.Sprintf("min(%s, %s)", from, seen) // It is a stamp, which may be ahead.
	}
	to := fmt.Sprintf("max(%s, %s)", from, seen)
	own := map[string]string{
		file.ValidFromColumn: from, file.ValidToColumn: to,
		// A copy from before the removal must not undo it.
		file.AsOfColumn:    fmt.Sprintf("max(coalesce(e.%s, ''), %s)", file.AsOfColumn, file.Literal(millis(rows.at))),
		file.DeletedColumn: orNull(rows.marks.deletedAt), file.MergedColumn: orNull(rows.marks.mergedInto),
	}
	into := slices.Sorted(maps.Keys(own))
	var values []string
	for _, name := range into {
		values = append(values, own[name])
	}
	for _, c := range h.Columns {
		if own[c.Name] == "" {
			into, values = append(into, c.Name), append(values, "e."+sqltext.Quote(c.Name))
		}
	}
	// A row that was never live adds nothing to a deletion that is on record.
	return v.conn.Exec(fmt.Sprintf("INSERT INTO %s (%s) SELECT %s FROM %s AS e WHERE (%s) AND (%s < %s OR NOT EXISTS (SELECT 1 %s AND v.%s IS NOT NULL))",
		sqltext.Quote(h.Versions), file.QuoteAll(into), strings.Join(values, ", "), sqltext.Quote(h.table), rows.where, from, to, h.versionsOf("e"), file.DeletedColumn), rows.args...)
}

func orNull(sql string) string {
	if sql == "" {
		return "NULL"
	}
	return sql
}

// validFrom is the SQL for when a live row's values began to hold.
func (h *history) validFrom(alias string) string {
	began := file.Literal(h.since)
	if h.since == "" {
		began = fmt.Sprintf("%s.%s, ''", alias, file.AsOfColumn)
	}
	return fmt.Sprintf("coalesce(%s.%s, %s)", alias, file.SinceColumn, began)
}

// versionsOf is the FROM and WHERE for the versions, called v, of a row.
func (h *history) versionsOf(alias string) string {
	return fmt.Sprintf("FROM %s v WHERE %s", sqltext.Quote(h.Versions), h.sameKey("v", alias))
}

func (h *history) sameKey(one, other string) string {
	terms := make([]string, len(h.Key))
	for i, name := range h.Key {
		terms[i] = fmt.Sprintf("%s.%s = +%s.%[2]s", one, sqltext.Quote(name), other)
	}
	return strings.Join(terms, " AND ")
}
