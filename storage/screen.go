package storage

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"tapdeck/sources"
	"tapdeck/sources/row"
	"tapdeck/storage/internal/file"
	"tapdeck/storage/sqltext"
)

// screen takes the forgotten out of a batch, and then the excluded fields, among which their email may be.
func (db *DB) screen(t *table, batch *row.Batch) error {
	f := db.Forgotten()
	if f == nil {
		return nil
	}
	kinds := identifiersIn(t.Stream, batch)
	linked := person{}
	isTheirs := func(cells []row.Cell) bool {
		theirs := f.ownsRow(t.Source, kinds, batch, cells)
		for i := 0; theirs && t.Stream.People.Links && i < len(cells); i++ {
			if kind := kinds[cells[i].Column]; kind != "" {
				linked.add(t.Source, kind, cellText(batch, cells[i]))
			}
		}
		return theirs
	}
	batch.DropRows(isTheirs)
	// What they are newly known by may be in rows that were just let through.
	for ; f.lacksAny(linked); batch.DropRows(isTheirs) {
		if err := db.forgetToo(linked); err != nil {
			return err
		}
	}
	batch.DropRows(func(cells []row.Cell) bool { return f.redactRow(t.Stream.Key, batch, cells) })
	batch.DropColumns(t.Exclude.Has)
	return nil
}

// DropRows takes out of a batch the rows that the file would not store, and changes nothing in the file.
func (f *Forgotten) DropRows(source string, stream sources.Stream, batch *row.Batch) {
	kinds := identifiersIn(stream, batch)
	batch.DropRows(func(cells []row.Cell) bool {
		return f.ownsRow(source, kinds, batch, cells) || f.redactRow(stream.Key, batch, cells)
	})
}

// identifiersIn says how each of a batch's columns names a person.
func identifiersIn(stream sources.Stream, batch *row.Batch) []sources.Identifier {
	kinds := make([]sources.Identifier, len(batch.Columns))
	for i, c := range batch.Columns {
		kinds[i] = stream.People.Identifier(c.Name)
	}
	return kinds
}

func (f *Forgotten) ownsRow(source string, kinds []sources.Identifier, batch *row.Batch, cells []row.Cell) bool {
	return slices.ContainsFunc(cells, func(c row.Cell) bool {
		return kinds[c.Column] != "" && f.Has(source, kinds[c.Column], cellText(batch, c))
	})
}

func cellText(batch *row.Batch, c row.Cell) string {
	switch c.Kind {
	case row.IntValue:
		return strconv.FormatInt(c.Int(), 10)
	case row.TextValue:
		return string(batch.Bytes(c))
	default:
		return ""
	}
}

// redactRow takes the forgotten emails out of somebody else's row, and reports whether its key holds one.
func (f *Forgotten) redactRow(key []string, batch *row.Batch, cells []row.Cell) (inKey bool) {
	for i, c := range cells {
		if (c.Kind != row.TextValue && c.Kind != row.JSONValue) || !mayHoldEmail(batch.Bytes(c)) {
			continue
		}
		text := string(batch.Bytes(c))
		if clean := f.withoutEmails(text); clean != text {
			cells[i], inKey = batch.WithText(c, clean), inKey || slices.Contains(key, batch.Columns[c.Column].Name)
		}
	}
	return inKey
}

func (f *Forgotten) lacksAny(who person) bool {
	for id := range who {
		if !f.has(id) {
			return true
		}
	}
	return false
}

// forgetToo deals with a forgotten person who has turned up under a new id or email.
func (db *DB) forgetToo(who person) error {
	records, err := file.StoredRecords(db.conn, "1")
	holders, holdersErr := peopleIn(db.conn).holders(records)
	if err := errors.Join(err, holdersErr, peopleIn(db.conn).trace(holders, who)); err != nil {
		return err
	}
	// Only a new email is worth a search of every row's text.
	emails := maps.Clone(who)
	maps.DeleteFunc(emails, func(id identifier, _ bool) bool { return id.kind != sources.Email })
	for i := range holders {
		holders[i].searched = holders[i].role == syncedRows && !db.Forgotten().lacksAny(emails)
	}
	return db.erase(holders, who)
}

// notePrivacy records whose a table's rows are, and applies `exclude_fields` to all that its source has stored.
func (db *DB) notePrivacy(t *table) error {
	records, err := file.StoredRecords(db.conn, "table_name = ? OR (source = ? AND ? AND edit IS NULL)", t.Name(), t.Source, len(t.Exclude) > 0)
	for _, r := range records {
		was := r.Layout
		if r.Name == t.Name() {
			r.Layout.People = t.Stream.People
		}
		r.Layout.Excluded = t.Exclude
		if !slices.Equal(was.Excluded, t.Exclude) {
			err = errors.Join(err, db.clearExcluded(r), db.clearSetAside(r))
		}
		if r.Name != t.Name() { // Its own stream has yet to learn of what it lacks, through Readmit.
			r.Layout.Excluded = slices.Concat(t.Exclude, slices.DeleteFunc(slices.Clone(was.Excluded), t.Exclude.Has))
		}
		if !was.People.Equal(r.Layout.People) || !slices.Equal(was.Excluded, r.Layout.Excluded) {
			err = errors.Join(err, db.storeRecord(r))
		}
	}
	return err
}

// clearSetAside holds the rows that were set aside from a table to its exclusions.
func (db *DB) clearSetAside(r *file.Record) error {
	names, err := file.Column[string](db.conn, "SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT IN (SELECT table_name FROM _tables)")
	for _, name := range names {
		if err != nil || setAside.ReplaceAllString(name, "") != r.Name {
			continue
		}
		var found file.Structure
		found, err = file.StructureOf(db.conn, name)
		if err == nil {
			aside := *r
			aside.Name = name
			aside.Layout.Columns = slices.DeleteFunc(slices.Clone(r.Layout.Columns), func(c file.LayoutColumn) bool { return !found.Has(c.Name) })
			err = db.clearExcluded(&aside)
		}
	}
	return err
}

// clearExcluded empties the columns rather than dropping them, since a user's view may name them.
func (db *DB) clearExcluded(r *file.Record) error {
	excluded := r.Layout.Excluded
	var changes, filled []string
	for _, c := range r.Layout.Columns {
		if c.Name == file.ExtraColumn {
			names, err := file.Column[string](db.conn, fmt.Sprintf("SELECT DISTINCT e.key FROM %s t, json_each(t.%s) e", sqltext.Quote(r.Name), file.ExtraColumn))
			if err != nil {
				return err
			}
			names = slices.DeleteFunc(names, func(name string) bool { return !excluded.Has(name) })
			if len(names) > 0 {
				among := fmt.Sprintf("FROM json_each(%s) e WHERE e.key IN (%s)", file.ExtraColumn, file.TextList(names))
				changes = append(changes, fmt.Sprintf("%s = json_patch(%[1]s, (SELECT json_group_object(e.key, NULL) %s))", file.ExtraColumn, among))
				filled = append(filled, "EXISTS (SELECT 1 "+among+")")
			}
		} else if excluded.Has(c.Field) && !slices.Contains(r.Layout.Key, c.Name) {
			changes, filled = append(changes, sqltext.Quote(c.Name)+" = NULL"), append(filled, sqltext.Quote(c.Name)+" IS NOT NULL")
		}
	}
	if changes == nil {
		return nil
	}
	rows, err := db.conn.Change(fmt.Sprintf("PRAGMA secure_delete = ON; UPDATE %s SET %s WHERE 1 IN (%s)", sqltext.Quote(r.Name), strings.Join(changes, ", "), strings.Join(filled, ", ")))
	if rows > 0 {
		db.notices = append(db.notices, fmt.Sprintf("exclude_fields: cleared the values that %d rows of %s already had; run VACUUM on the file to erase older copies in its free space", rows, r.Name))
	}
	return err
}
