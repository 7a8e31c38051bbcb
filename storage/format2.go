package storage

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"tapdeck/internal/show"
	"tapdeck/storage/internal/file"
	"tapdeck/storage/sqltext"
)

// freeOwnNames moves aside the user's tables that have the names which a later format needs.
func (e *Edits) freeOwnNames(format int) error {
	formats, err := file.Bookkeeping()
	for _, t := range formats[len(file.Migrations)] {
		if err != nil || slices.ContainsFunc(formats[format], func(old file.OwnTable) bool { return old.Name == t.Name }) {
			continue
		}
		var found file.Structure
		if found, err = file.StructureOf(e.conn, t.Name); len(found.Columns) > 0 {
			var aside string
			aside, err = moveAside(e.conn, t.Name)
			e.notices.add(fmt.Sprintf("tapdeck now needs the name %s, so your table is kept as %s", t.Name, aside))
		}
	}
	return err
}

// beginVersions brings the tables of format 1 or 2 to format 3. One that has lost columns or its key waits for its repair.
func (e *Edits) beginVersions(findings map[string]*file.Finding) error {
	for _, name := range slices.Sorted(maps.Keys(findings)) {
		f := findings[name]
		if f.Gone || f.Found.WithoutRowid || f.Layout.KeyUnknown || !file.SameNames(f.Found.Key, f.Layout.Key) ||
			f.Found.Lacking(f.Layout.Columns) != nil {
			continue
		}
		var pass struct{ ended, windowed, ofTap bool }
		err := e.conn.Scan(`SELECT json_extract(state, '$.last_pass') IS NOT NULL, json_extract(state, '$.kind') IS 'windowed', stream = source || '_*' FROM _bookmarks
			WHERE CASE WHEN json_valid(state) THEN stream = ?1 OR ?1 IN (SELECT value FROM json_each(state, '$.members')) END`, []any{name}, &pass.ended, &pass.windowed, &pass.ofTap)
		if err != nil {
			return err
		}
		// Of the others only their streams' declarations tell whether rows can change.
		if !f.Found.Has(file.DeletedColumn) && !pass.ofTap {
			continue
		}
		if err := errors.Join(storeLayout(e.conn, f.Record), e.moveMarked(f.Record)); err != nil {
			return err
		}
		if f.Layout.Versions != "" && pass.ended && f.Edit == "" {
			if err := e.beginHistory(f.Record, pass.windowed); err != nil {
				return err
			}
		}
	}
	return nil
}

// moveMarked starts a table's versions with its marked rows, and keeps its record true. Those of a table without a key go aside.
func (e *Edits) moveMarked(r *file.Record) (err error) {
	if r.Layout.Versions != "" {
		return nil
	}
	if len(r.Layout.Key) > 0 && !IsExtract(r.Name) {
		if _, err := file.MakeVersions(e.conn, r); err != nil {
			return err
		}
	}
	if !slices.ContainsFunc(r.Layout.Columns, file.Named(file.DeletedColumn)) {
		return storeRecord(e.conn, r)
	}
	moved, err := file.MarkedTable{Name: r.Name}.CountMarked(e.conn)
	if err != nil || moved == 0 {
		return errors.Join(err, storeRecord(e.conn, r))
	}
	to := r.Layout.Versions
	if to == "" {
		to, err = e.moveRowsAside(r.Name, file.IsMarked)
	} else {
		err = e.archiveMarked(r)
	}
	if err != nil {
		return err
	}
	e.notices.add(fmt.Sprintf("%s now holds only the rows that exist at the source; moved %s to %s", r.Name, show.Plural(moved, "deleted row"), to))
	r.Rows = max(r.Rows-moved, 0)
	r.Ends, err = file.EndsOf(e.conn, r.Name, r.Layout.Key)
	return errors.Join(err, storeRecord(e.conn, r))
}

// archiveMarked keeps the values in columns that the user has added too.
func (e *Edits) archiveMarked(r *file.Record) error {
	found, err := file.StructureOf(e.conn, r.Name)
	kept, keptErr := file.StructureOf(e.conn, r.Layout.Versions)
	if err := errors.Join(err, keptErr); err != nil {
		return err
	}
	versions := sqltext.Quote(r.Layout.Versions)
	var script string
	var columns []string
	for _, c := range found.Columns {
		if !kept.Has(c.Name) {
			script += fmt.Sprintf("ALTER TABLE %s ADD COLUMN %s;", versions, sqltext.Quote(c.Name))
		}
		columns = append(columns, sqltext.Quote(c.Name))
	}
	err = e.conn.Exec(script + fmt.Sprintf("INSERT INTO %s (%s, %s, %s) SELECT %[2]s, %[5]s, %[6]s FROM %[7]s WHERE %[8]s", versions, strings.Join(columns, ", "),
		file.ValidFromColumn, file.ValidToColumn, file.MarkedFrom, file.MarkedTo, sqltext.Quote(r.Name), file.IsMarked))
	if err == nil {
		r.Layout.VersionCount, err = e.remover.remove(removal{table: r.Name, where: file.IsMarked})
	}
	return err
}

// beginHistory dates a table by the last that it has heard from the source.
// A windowed stream may now fetch older rows than before, which are not new, so its last pass counts as one for another selection.
func (e *Edits) beginHistory(r *file.Record, windowed bool) error {
	var read, deleted string
	err := e.conn.Scan(fmt.Sprintf("SELECT (SELECT coalesce(max(%s), '') FROM %s), (SELECT coalesce(max(%s), '') FROM %s)",
		file.AsOfColumn, sqltext.Quote(r.Name), file.ValidToColumn, sqltext.Quote(r.Layout.Versions)), nil, &read, &deleted)
	since := max(read, deleted)
	if err != nil || since == "" {
		return err
	}
	if windowed {
		err = e.conn.Exec("INSERT INTO _syncs (table_name, source, started_at, ended_at, selection) VALUES (?, ?, ?, ?, 'migrated')", r.Name, r.Source, cmp.Or(read, since), since)
	}
	return errors.Join(err, e.conn.Exec("INSERT INTO _history (table_name, since) VALUES (?, ?)", r.Name, since))
}

// discountMarked gives an old file the sizes that it will have.
func discountMarked(conn *file.Conn, saved Saved) error {
	tables, err := file.MarkedTables(conn)
	for _, t := range tables {
		marked, countErr := t.CountMarked(conn)
		saved.Rows[t.Name] -= marked
		err = errors.Join(err, countErr)
	}
	return err
}
