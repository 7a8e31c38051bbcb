package file

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"tapdeck/internal/names"
	"tapdeck/storage/sqltext"
)

// A version held from ValidFromColumn until just before ValidToColumn.
const (
	ValidFromColumn = "_valid_from"
	ValidToColumn   = "_valid_to"
)

// MakeVersions gives a keyed table `_since` and a table of versions with all of its columns, as far as it lacks them.
// It updates the record, which the caller stores, and returns the columns that an existing table of versions gained.
func MakeVersions(conn *Conn, r *Record) (gained []string, err error) {
	l := &r.Layout
	if !slices.ContainsFunc(l.Columns, Named(SinceColumn)) {
		if err := AddColumns(conn, r.Name, SinceColumn+" TEXT"); err != nil {
			return nil, err
		}
		l.Columns = append(l.Columns, LayoutColumn{Name: SinceColumn, Declared: "TEXT"})
	}
	if l.Versions == "" {
		if l.Versions, err = versionsName(conn, r.Name); err != nil {
			return nil, err
		}
	}
	found, err := StructureOf(conn, l.Versions)
	if err != nil {
		return nil, err
	}
	var lacking []string
	for _, c := range l.versionColumns() {
		if !found.Has(c.Name) {
			gained, lacking = append(gained, c.Name), append(lacking, strings.TrimSpace(sqltext.Quote(c.Name)+" "+c.Declared))
		}
	}
	name := sqltext.Quote(l.Versions)
	if len(found.Columns) > 0 {
		return gained, AddColumns(conn, l.Versions, lacking...)
	}
	// No column is NOT NULL: a statement that can fail halfway costs the writer a journal.
	err = conn.Exec(fmt.Sprintf("CREATE TABLE %s (\n  %s\n); DELETE FROM _history WHERE table_name = ?", name, strings.Join(lacking, ",\n  ")), r.Name)
	return nil, errors.Join(err, UnindexVersions(conn, r.Name), IndexVersions(conn, r))
}

// IndexVersions makes the indexes that a table's versions lack.
func IndexVersions(conn *Conn, r *Record) error {
	return conn.Exec(fmt.Sprintf("CREATE INDEX IF NOT EXISTS %s ON %s (%s, %s); CREATE INDEX IF NOT EXISTS %s ON %[2]s (%[4]s)",
		sqltext.Quote(keyIndexOfVersions(r.Name)), sqltext.Quote(r.Layout.Versions), QuoteAll(r.Layout.Key), ValidToColumn, sqltext.Quote(timeIndexOfVersions(r.Name))))
}

// UnindexVersions frees the names of those indexes, which follow a table that is renamed.
func UnindexVersions(conn *Conn, table string) error {
	return conn.Exec(fmt.Sprintf("DROP INDEX IF EXISTS %s; DROP INDEX IF EXISTS %s", sqltext.Quote(keyIndexOfVersions(table)), sqltext.Quote(timeIndexOfVersions(table))))
}

// versionsName finds the versions again that outlived the table's record, or else names new ones.
func versionsName(conn *Conn, table string) (string, error) {
	name, err := Scalar[string](conn, "SELECT tbl_name FROM sqlite_schema WHERE name = ?1 AND instr(tbl_name, ?2) = 1", keyIndexOfVersions(table), table+"_versions")
	if name != "" || err != nil {
		return name, err
	}
	return FreeVersionsName(conn, table)
}

func keyIndexOfVersions(table string) string  { return "_versions_by_key_" + table }
func timeIndexOfVersions(table string) string { return "_versions_by_time_" + table }

// FreeVersionsName is `<table>_versions`, with a suffix if the file has something else of that name.
func FreeVersionsName(conn *Conn, table string) (string, error) {
	taken, err := TakenNames(conn, "name LIKE ?", table+"_versions%")
	return names.Claim(taken, table+"_versions"), err
}

func (l *Layout) versionColumns() []LayoutColumn {
	columns := slices.Clone(l.Columns)
	survivor := LayoutColumn{Name: MergedColumn}
	if at := slices.IndexFunc(columns, Named(l.Key[0])); at >= 0 {
		survivor.Declared = columns[at].Declared
	}
	for _, c := range []LayoutColumn{{Name: DeletedColumn, Declared: "TEXT"}, survivor, {Name: ValidFromColumn, Declared: "TEXT"}, {Name: ValidToColumn, Declared: "TEXT"}} {
		if !slices.ContainsFunc(columns, Named(c.Name)) {
			columns = append(columns, c)
		}
	}
	return columns
}
