package storage

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"tapdeck/internal/show"
	"tapdeck/sources/row"
)

// finding is one of our tables, compared with its record.
type finding struct {
	*record
	found structure
	// gone is set if the table is not there, or the user's own stands in its place.
	gone    bool
	present int64
	// stored is false if the record had to be worked out, or has a new edit.
	stored bool
}

// survey compares each of our tables with its record. It only reads, and takes a file of any format.
func (s *session) survey(version int) (map[string]*finding, error) {
	usable, err := s.usableBookkeeping(version)
	if err != nil {
		return nil, err
	}
	records := map[string]*record{}
	if usable["_tables"] {
		if records, err = s.storedRecords("1"); err != nil {
			return nil, err
		}
	}
	owners, err := s.claimedTables(usable)
	if err != nil {
		return nil, err
	}
	findings := map[string]*finding{}
	for name, r := range records {
		if findings[name], err = s.compare(r); err != nil {
			return nil, err
		}
	}
	for name, source := range owners {
		if records[name] != nil {
			continue
		}
		f, err := s.reconstruct(name, source, usable["_columns"])
		if err != nil {
			return nil, err
		}
		if f == nil {
			continue
		}
		findings[name] = f
		if version > 1 {
			f.edit = cmp.Or(f.edit, "the record of "+name+" was removed from _tables by hand")
		} else if f.edit == "" && usable["_logs"] {
			if err := s.compareWithLog(f); err != nil {
				return nil, err
			}
		}
	}
	return findings, nil
}

// claimedTables gives the source, or "", of each table that `_columns` or a bookmark names.
func (s *session) claimedTables(usable map[string]bool) (map[string]string, error) {
	owners := map[string]string{}
	var name, source string
	var err error
	claim := func(table, query string) {
		if usable[table] {
			err = errors.Join(err, s.each(query, nil, []any{&name, &source}, func() error {
				owners[name] = source
				return nil
			}))
		}
	}
	claim("_columns", "SELECT DISTINCT table_name, '' FROM _columns")
	claim("_bookmarks", `SELECT coalesce(m.value, stream), source FROM _bookmarks
		LEFT JOIN json_each(CASE WHEN json_valid(state) THEN state END, '$.members') m`)
	return owners, err
}

// reconstruct works out the record of a table that has none, and takes its rows as they are. It gives nil if the table is not ours.
func (s *session) reconstruct(name, source string, hasColumns bool) (*finding, error) {
	found, err := s.structureOf(name)
	var fields []layoutColumn
	if hasColumns && err == nil {
		fields, err = s.fieldsOf(name)
	}
	if err != nil || (len(fields) == 0 && (!found.asMade || !found.has(asOfColumn))) {
		return nil, err
	}
	r := &record{name: name, source: source, rows: -1}
	r.layout.follow(found, fields)
	r.layout.KeyUnknown = len(found.key) == 0 && !found.asMade
	var lost []layoutColumn
	for _, c := range append(fields, layoutColumn{Name: asOfColumn, Declared: "TEXT"}) {
		if found.has(c.Name) {
			continue
		}
		if c.Type != nil {
			c.Declared = sqlType(row.Type(*c.Type))
		}
		lost = append(lost, c)
	}
	r.layout.Columns = append(r.layout.Columns, lost...)
	for _, c := range found.columns {
		if len(fields) == 0 && !slices.Contains(ownColumns, c.Name) {
			r.layout.Unnamed = append(r.layout.Unnamed, c.Name)
		}
	}
	// A key's column cannot be dropped, so one that no field claims was renamed. `_columns` lists them as they were created.
	r.layout.Key = slices.Clone(found.key)
	for i, key := range found.key {
		if at := slices.IndexFunc(found.columns, named(key)); !slices.ContainsFunc(fields, named(key)) && at < len(fields) && !found.has(fields[at].Name) {
			r.layout.Key[i] = fields[at].Name
		}
	}
	f, err := s.compare(r)
	if err != nil {
		return nil, err
	}
	if r.layout.KeyUnknown {
		f.edit = cmp.Or(f.edit, name+" was rebuilt by hand")
	}
	f.stored = false
	return f, nil
}

// compareWithLog serves format 1, whose only counts are in the line that ends a pass.
// A later pass that did not end may have swept rows, but never all.
func (s *session) compareWithLog(f *finding) error {
	var held int64
	var isLatest bool
	err := s.scan(`SELECT CAST(replace(substr(message, instr(message, 'holds ') + 6), ',', '') AS INTEGER),
			NOT EXISTS (SELECT 1 FROM _logs later WHERE rowid > l.rowid AND stream = ?1 AND message = 'started')
		FROM (SELECT rowid, message FROM _logs WHERE stream = ?1 AND message GLOB 'finished: read * rows, table holds *' ORDER BY rowid DESC LIMIT 1) l`,
		[]any{f.name}, &held, &isLatest)
	if f.present < held && (isLatest || f.present == 0) {
		f.rows = held
		f.edit = f.rowEdit(f.ends)
	}
	return err
}

// compare gives a record without a count the table's.
func (s *session) compare(r *record) (f *finding, err error) {
	f = &finding{record: r}
	if f.found, err = s.structureOf(r.name); err != nil {
		return nil, err
	}
	var lost []string
	for _, c := range r.layout.Columns {
		if !f.found.has(c.Name) {
			lost = append(lost, c.Name)
		}
	}
	lostKey := slices.ContainsFunc(r.layout.Key, func(key string) bool { return slices.Contains(lost, key) })
	f.gone = len(lost) == len(r.layout.Columns) || (lostKey && slices.Contains(lost, asOfColumn) && !f.found.asMade)
	if !f.gone {
		if f.present, err = s.count(r.name); err != nil {
			return nil, err
		}
	}
	edit := f.structuralEdit(lost)
	var ends string
	if edit == "" {
		if ends, err = s.endsOf(r.name, r.layout.Key); err != nil {
			return nil, err
		}
	}
	if r.rows < 0 {
		r.rows, r.ends = f.present, ends
	}
	edit = cmp.Or(edit, f.rowEdit(ends), r.edit)
	f.stored, r.edit = edit == r.edit, edit
	return f, nil
}

func (f *finding) structuralEdit(lost []string) string {
	switch {
	case f.gone:
		return f.name + " was dropped or renamed by hand"
	case len(lost) == 1:
		return fmt.Sprintf("the column %s of %s was dropped or renamed by hand", lost[0], f.name)
	case len(lost) > 1:
		return fmt.Sprintf("%s of %s (%.200s) were dropped or renamed by hand", show.Plural(int64(len(lost)), "column"), f.name, strings.Join(lost, ", "))
	case f.found.withoutRowid || !sameNames(f.found.key, f.layout.Key):
		return f.name + " was rebuilt by hand without its key"
	}
	// A column that was dropped and added again has lost its values, and its place.
	rest := f.found.columns
	for _, c := range f.layout.Columns {
		at := slices.IndexFunc(rest, named(c.Name))
		if at < 0 {
			return "columns of " + f.name + " were replaced by hand"
		}
		rest = rest[at+1:]
	}
	return ""
}

func (f *finding) rowEdit(ends string) string {
	rowsWere := func(n int64) string {
		if n == 1 {
			return "1 row was"
		}
		return show.Count(n) + " rows were"
	}
	switch {
	case f.present < f.rows:
		return fmt.Sprintf("%s deleted from %s by hand", rowsWere(f.rows-f.present), f.name)
	case f.present > f.rows:
		return fmt.Sprintf("%s added to %s by hand", rowsWere(f.present-f.rows), f.name)
	case ends != f.ends:
		return "rows of " + f.name + " were replaced by hand"
	}
	return ""
}

func sameNames(a, b []string) bool {
	return slices.Equal(slices.Sorted(slices.Values(a)), slices.Sorted(slices.Values(b)))
}

func editsOf(findings map[string]*finding) map[string]string {
	edits := map[string]string{}
	for name, f := range findings {
		if f.edit != "" {
			edits[name] = f.edit
		}
	}
	return edits
}
