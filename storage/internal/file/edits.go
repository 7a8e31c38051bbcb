package file

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"tapdeck/internal/show"
	"tapdeck/sources/row"
)

// Finding is one of our tables, compared with its record.
type Finding struct {
	*Record
	Found Structure
	// Gone is set if the table is not there, or the user's own stands in its place.
	Gone    bool
	Present int64
	// Stored is false if the record had to be worked out, or has a new edit.
	Stored bool
}

// DetectEdits compares each of our tables with its record. It only reads, and takes a file of any format.
func DetectEdits(conn *Conn, version int) (map[string]*Finding, error) {
	usable, err := UsableBookkeeping(conn, version)
	if err != nil {
		return nil, err
	}
	records := map[string]*Record{}
	if usable["_tables"] {
		if records, err = StoredRecords(conn, "1"); err != nil {
			return nil, err
		}
	}
	owners, err := ClaimedTables(conn, usable)
	if err != nil {
		return nil, err
	}
	findings := map[string]*Finding{}
	for name, r := range records {
		if findings[name], err = Compare(conn, r); err != nil {
			return nil, err
		}
	}
	for name, source := range owners {
		if records[name] != nil {
			continue
		}
		f, err := Reconstruct(conn, name, source, usable["_columns"])
		if err != nil {
			return nil, err
		}
		if f == nil {
			continue
		}
		findings[name] = f
		if version > 1 {
			f.Edit = cmp.Or(f.Edit, "the record of "+name+" was removed from _tables by hand")
		} else if f.Edit == "" && usable["_logs"] {
			if err := compareWithLog(conn, f); err != nil {
				return nil, err
			}
		}
	}
	return findings, nil
}

// ClaimedTables gives the source, or "", of each table that `_columns` or a bookmark names.
func ClaimedTables(conn *Conn, usable map[string]bool) (map[string]string, error) {
	owners := map[string]string{}
	var name, source string
	var err error
	claim := func(table, query string) {
		if usable[table] {
			err = errors.Join(err, conn.Each(query, nil, []any{&name, &source}, func() error {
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

// Reconstruct works out the record of a table that has none, and takes its rows as they are. It gives nil if the table is not ours.
func Reconstruct(conn *Conn, name, source string, hasColumns bool) (*Finding, error) {
	found, err := StructureOf(conn, name)
	asMade, madeErr := isAsMade(conn, name)
	err = errors.Join(err, madeErr)
	var fields []LayoutColumn
	if hasColumns && err == nil {
		fields, err = FieldsOf(conn, name)
	}
	if err != nil || (len(fields) == 0 && (!asMade || !found.Has(AsOfColumn))) {
		return nil, err
	}
	r := &Record{Name: name, Source: source, Rows: -1}
	r.Layout.Follow(found, fields)
	r.Layout.KeyUnknown = len(found.Key) == 0 && !asMade
	var lost []LayoutColumn
	for _, c := range append(fields, LayoutColumn{Name: AsOfColumn, Declared: "TEXT"}) {
		if found.Has(c.Name) {
			continue
		}
		if c.Type != nil {
			c.Declared = SQLType(row.Type(*c.Type))
		}
		lost = append(lost, c)
	}
	r.Layout.Columns = append(r.Layout.Columns, lost...)
	for _, c := range found.Columns {
		if len(fields) == 0 && !slices.Contains(OwnColumns, c.Name) {
			r.Layout.Unnamed = append(r.Layout.Unnamed, c.Name)
		}
	}
	// A key's column cannot be dropped, so one that no field claims was renamed. `_columns` lists them as they were created.
	r.Layout.Key = slices.Clone(found.Key)
	for i, key := range found.Key {
		if at := slices.IndexFunc(found.Columns, Named(key)); !slices.ContainsFunc(fields, Named(key)) && at < len(fields) && !found.Has(fields[at].Name) {
			r.Layout.Key[i] = fields[at].Name
		}
	}
	if r.Layout.Versions, err = strayVersions(conn, name, r.Layout.Key); err != nil {
		return nil, err
	}
	f, err := Compare(conn, r)
	if err != nil {
		return nil, err
	}
	if r.Layout.KeyUnknown {
		f.Edit = cmp.Or(f.Edit, name+" was rebuilt by hand")
	}
	f.Stored = false
	return f, nil
}

// Compare checks a table against its record. A record without a count gets the table's.
func Compare(conn *Conn, r *Record) (f *Finding, err error) {
	f = &Finding{Record: r}
	if f.Found, err = StructureOf(conn, r.Name); err != nil {
		return nil, err
	}
	lost := f.Found.Lacking(r.Layout.Columns)
	lostKey := slices.ContainsFunc(r.Layout.Key, func(key string) bool { return slices.Contains(lost, key) })
	f.Gone = len(lost) == len(r.Layout.Columns)
	if !f.Gone && lostKey && slices.Contains(lost, AsOfColumn) {
		asMade, err := isAsMade(conn, r.Name)
		if err != nil {
			return nil, err
		}
		f.Gone = !asMade
	}
	if !f.Gone {
		if f.Present, err = conn.Count(r.Name); err != nil {
			return nil, err
		}
	}
	edit := f.structuralEdit(lost)
	var ends string
	if edit == "" {
		if ends, err = EndsOf(conn, r.Name, r.Layout.Key); err != nil {
			return nil, err
		}
	}
	if r.Rows < 0 {
		r.Rows, r.Ends = f.Present, ends
	}
	edit = cmp.Or(edit, f.rowEdit(ends), r.Edit)
	f.Stored, r.Edit = edit == r.Edit, edit
	return f, nil
}

func (f *Finding) structuralEdit(lost []string) string {
	switch {
	case f.Gone:
		return f.Name + " was dropped or renamed by hand"
	case len(lost) == 1:
		return fmt.Sprintf("the column %s of %s was dropped or renamed by hand", lost[0], f.Name)
	case len(lost) > 1:
		return fmt.Sprintf("%s of %s (%.200s) were dropped or renamed by hand", show.Plural(int64(len(lost)), "column"), f.Name, strings.Join(lost, ", "))
	case f.Found.WithoutRowid || !SameNames(f.Found.Key, f.Layout.Key):
		return f.Name + " was rebuilt by hand without its key"
	}
	// A column that was dropped and added again has lost its values, and its place.
	rest := f.Found.Columns
	for _, c := range f.Layout.Columns {
		at := slices.IndexFunc(rest, Named(c.Name))
		if at < 0 {
			return "columns of " + f.Name + " were replaced by hand"
		}
		rest = rest[at+1:]
	}
	return ""
}

func (f *Finding) rowEdit(ends string) string {
	rowsWere := func(n int64) string {
		if n == 1 {
			return "1 row was"
		}
		return show.Count(n) + " rows were"
	}
	switch {
	case f.Present < f.Rows:
		return fmt.Sprintf("%s deleted from %s by hand", rowsWere(f.Rows-f.Present), f.Name)
	case f.Present > f.Rows:
		return fmt.Sprintf("%s added to %s by hand", rowsWere(f.Present-f.Rows), f.Name)
	case ends != f.Ends:
		return "rows of " + f.Name + " were replaced by hand"
	}
	return ""
}

// SameNames ignores order.
func SameNames(a, b []string) bool {
	return slices.Equal(slices.Sorted(slices.Values(a)), slices.Sorted(slices.Values(b)))
}

// EditsOf says, by table, what was done by hand.
func EditsOf(findings map[string]*Finding) map[string]string {
	edits := map[string]string{}
	for name, f := range findings {
		if f.Edit != "" {
			edits[name] = f.Edit
		}
	}
	return edits
}

// EditOf says what was done to one table by hand, or "".
func EditOf(conn *Conn, table string) (string, error) {
	r, err := RecordOf(conn, table)
	if r == nil {
		return "", err
	}
	f, err := Compare(conn, r)
	if err != nil {
		return "", err
	}
	return f.Edit, nil
}

// BeyondRepair is true of what ALTER TABLE cannot undo.
func (f *Finding) BeyondRepair() bool {
	return f.Found.WithoutRowid || (len(f.Found.Key) > 0 && !SameNames(f.Found.Key, f.Layout.Key)) ||
		slices.ContainsFunc(RowidNames, func(name string) bool {
			return !f.Found.Has(name) && slices.ContainsFunc(f.Layout.Columns, Named(name))
		})
}
