package file

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"tapdeck/internal/show"
)

// VersionsName matches the names that versions get, and captures their table's.
var VersionsName = regexp.MustCompile(`^(.+)_versions(?:_\d)?$`)

// VersionsOf names the table of another's versions, or is "". In an old file it is the reader's temporary view.
func VersionsOf(conn *Conn, table string) (string, error) {
	if r, _ := RecordOf(conn, table); r != nil && r.Layout.Versions != "" { // Format 1 has no records.
		return Scalar[string](conn, "SELECT ?1 FROM pragma_table_info(?1) WHERE name = ?2", r.Layout.Versions, ValidToColumn)
	}
	views, err := Column[string](conn, "SELECT name FROM sqlite_temp_schema t WHERE type = 'view' AND NOT EXISTS (SELECT 1 FROM main.sqlite_schema WHERE name = t.name)")
	if at := slices.IndexFunc(views, namesVersionsOf(table)); at >= 0 {
		return views[at], err
	}
	return "", err
}

func namesVersionsOf(table string) func(string) bool {
	return func(name string) bool {
		match := VersionsName.FindStringSubmatch(name)
		return match != nil && match[1] == table
	}
}

// Versioned names the table whose versions the given one holds. For any other it returns the name as it is.
func Versioned(conn *Conn, name string) string {
	if match := VersionsName.FindStringSubmatch(name); match != nil {
		if versions, _ := VersionsOf(conn, match[1]); versions == name {
			return match[1]
		}
	}
	return name
}

// strayVersions finds a table's versions by their looks, for when its record was lost.
func strayVersions(conn *Conn, table string, key []string) (string, error) {
	names, err := Column[string](conn, "SELECT name FROM sqlite_schema WHERE type = 'table' AND instr(name, ?) = 1 ORDER BY name", table)
	for _, name := range names {
		if err != nil || len(key) == 0 || !namesVersionsOf(table)(name) {
			continue
		}
		found, structureErr := StructureOf(conn, name)
		asMade, madeErr := isAsMade(conn, name)
		err = errors.Join(structureErr, madeErr)
		if asMade && found.HoldsVersions(key) {
			return name, err
		}
	}
	return "", err
}

// HoldsVersions reports whether a table has the columns without which its rows are no versions.
func (s Structure) HoldsVersions(key []string) bool {
	needed := slices.Concat(key, []string{ValidFromColumn, ValidToColumn, DeletedColumn, AsOfColumn})
	return len(s.Key) == 0 && !slices.ContainsFunc(needed, func(name string) bool { return !s.Has(name) })
}

// VersionsEdit says what was done by hand to a table's versions that makes its past untrue, or "".
func VersionsEdit(conn *Conn, r *Record) (string, error) {
	name := r.Layout.Versions
	if name == "" || len(r.Layout.Key) == 0 {
		return "", nil
	}
	found, err := StructureOf(conn, name)
	if err != nil {
		return "", err
	}
	switch lost := found.Lacking(r.Layout.versionColumns()); {
	case len(found.Columns) == 0:
		return name + " was dropped or renamed by hand", nil
	case len(lost) > 0:
		return fmt.Sprintf("%s has lost %s (%.200s) by hand", name, show.Plural(int64(len(lost)), "column"), strings.Join(lost, ", ")), nil
	case !found.HoldsVersions(r.Layout.Key):
		return name + " was rebuilt by hand with a key", nil
	}
	if present, err := conn.Count(name); err != nil || present >= r.Layout.VersionCount {
		return "", err
	}
	return "rows were deleted from " + name + " by hand", nil
}
