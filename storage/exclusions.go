package storage

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"tapdeck/sources"
	"tapdeck/storage/internal/file"
	"tapdeck/storage/sqltext"
)

// notePrivacy records whose a table's rows are, and applies `exclude_fields` to all that its source has stored.
func (p *Privacy) notePrivacy(t *table) error {
	records, err := file.StoredRecords(p.conn, "table_name = ? OR (source = ? AND ? AND edit IS NULL)", t.Name(), t.Source, len(t.Exclude) > 0)
	for _, r := range records {
		was := r.Layout
		if r.Name == t.Name() {
			r.Layout.People = t.Stream.People
		}
		r.Layout.Excluded = t.Exclude
		if !slices.Equal(was.Excluded, t.Exclude) {
			err = errors.Join(err, p.clearExcluded(r), p.clearCopies(r))
		}
		if r.Name != t.Name() { // Its own stream has yet to learn of what it lacks, through Readmit.
			r.Layout.Excluded = slices.Concat(t.Exclude, slices.DeleteFunc(slices.Clone(was.Excluded), t.Exclude.Has))
		}
		if !was.People.Equal(r.Layout.People) || !slices.Equal(was.Excluded, r.Layout.Excluded) {
			err = errors.Join(err, storeRecord(p.conn, r))
		}
	}
	return err
}

// clearCopies holds a table's versions, and the rows that were set aside from it, to its exclusions.
func (p *Privacy) clearCopies(r *file.Record) error {
	names, err := file.Column[string](p.conn, "SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT IN (SELECT table_name FROM _tables)")
	for _, name := range names {
		if origin, _ := originOf(name, map[string]*file.Record{r.Name: r}); err != nil || origin == nil {
			continue
		}
		var found file.Structure
		found, err = file.StructureOf(p.conn, name)
		if err == nil {
			aside := *r
			aside.Name = name
			aside.Layout.Columns = slices.DeleteFunc(slices.Clone(r.Layout.Columns), func(c file.LayoutColumn) bool { return !found.Has(c.Name) })
			// They may have columns that the table has since lost.
			for _, c := range found.Columns {
				if !strings.HasPrefix(c.Name, "_") && !slices.ContainsFunc(r.Layout.Columns, file.Named(c.Name)) {
					aside.Layout.Columns = append(aside.Layout.Columns, file.LayoutColumn{Name: c.Name, Field: c.Name})
				}
			}
			err = p.clearExcluded(&aside)
		}
	}
	return err
}

// clearExcluded empties the columns rather than dropping them, since a user's view may name them.
func (p *Privacy) clearExcluded(r *file.Record) error {
	excluded := r.Layout.Excluded
	var changes, filled []string
	for _, c := range r.Layout.Columns {
		if c.Name == file.ExtraColumn {
			names, err := file.Column[string](p.conn, fmt.Sprintf("SELECT DISTINCT e.key FROM %s t, json_each(t.%s) e", sqltext.Quote(r.Name), file.ExtraColumn))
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
	rows, err := p.conn.Change(fmt.Sprintf("PRAGMA secure_delete = ON; UPDATE %s SET %s WHERE 1 IN (%s)", sqltext.Quote(r.Name), strings.Join(changes, ", "), strings.Join(filled, ", ")))
	if rows > 0 {
		p.notices.add(fmt.Sprintf("exclude_fields: cleared the values that %d rows of %s already had; run VACUUM on the file to erase older copies in its free space", rows, r.Name))
	}
	return err
}

// Readmit returns the fields that were kept out of a table's rows and are excluded no longer, and forgets that they were.
func (p *Privacy) Readmit(table string, excluded sources.Exclusion) (sources.Exclusion, error) {
	records, err := file.StoredRecords(p.conn, "table_name = ?", table)
	if err != nil || len(records) == 0 {
		return nil, err
	}
	r := records[table]
	readmitted := slices.DeleteFunc(slices.Clone(r.Layout.Excluded), excluded.Has)
	if len(readmitted) == 0 {
		return nil, nil
	}
	r.Layout.Excluded = slices.DeleteFunc(r.Layout.Excluded, func(field string) bool { return !excluded.Has(field) })
	return readmitted, storeRecord(p.conn, r)
}

// KeptOut lists the fields that a table's rows lack because they were excluded.
func (p *Privacy) KeptOut(table string) (sources.Exclusion, error) {
	r, err := file.RecordOf(p.conn, table)
	if r == nil {
		return nil, p.conn.Explain(err)
	}
	return r.Layout.Excluded, nil
}
