package storage

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"tapdeck/sources/row"
	"tapdeck/storage/internal/file"
	"tapdeck/storage/sqltext"
)

// A column's declared type makes SQLite convert what is stored in it, and what it is compared with.
// So when a source changes a field's type, the column has to follow, or `00601` could be neither kept nor found.

// retype brings the table's columns to the types that their fields now have.
func (s *schema) retype(t *table, wanted []row.Column) error {
	changed := false
	for _, c := range row.MergeColumns(wanted) {
		f, exists := t.shape.Fields[c.Name]
		inKey := slices.Contains(t.shape.Key, c.Name)
		if !exists || !needsRetype(f.Type, c.Type, inKey) {
			continue
		}
		if done, err := s.retypeColumn(t, f, c.Type, inKey); err != nil {
			return err
		} else if done {
			changed = true
		}
	}
	if !changed {
		return nil
	}
	r, err := file.RecordOf(s.conn, t.Name())
	if err == nil {
		t.shape, err = file.ReadShape(s.conn, t.Name())
	}
	if err != nil {
		return err
	}
	return storeLayout(s.conn, r)
}

// needsRetype reports whether a column has to change for its field's new type.
func needsRetype(from, to row.Type, inKey bool) bool {
	switch {
	case from == row.Any:
		// Its numbers would not equal the same values sent as text.
		return to == row.Text
	case to == row.Any:
		// A key that nothing describes is `any` too, and must go on matching the stored ones.
		return !inKey
	default:
		return isNumeric(from) != isNumeric(to)
	}
}

func isNumeric(t row.Type) bool { return file.SQLType(t) == "INTEGER" || file.SQLType(t) == "NUMERIC" }

// retypeColumn converts the stored values and their versions too, where that loses nothing. It leaves a column that is the rowid.
func (s *schema) retypeColumn(t *table, f file.Field, to row.Type, inKey bool) (done bool, err error) {
	name, column := sqltext.Quote(t.Name()), sqltext.Quote(f.SQLName)
	if inKey {
		if indexed, err := file.Scalar[bool](s.conn, `SELECT 1 FROM pragma_index_list(?) WHERE "unique" AND origin != 'u'`, t.Name()); !indexed {
			return false, err
		}
	}
	const exactText = "CASE WHEN typeof(%[1]s) = 'real' AND CAST(CAST(%[1]s AS TEXT) AS REAL) != %[1]s THEN printf('%%!.17g', %[1]s) ELSE CAST(%[1]s AS TEXT) END"
	value, convertible := fmt.Sprintf(exactText, column), "typeof("+column+") NOT IN ('null', 'text')"
	if inKey && f.Type == row.Any {
		// Keys that only their type keeps apart stay as they are.
		key := []string{value}
		for _, other := range t.shape.Key {
			if other != f.Name {
				key = append(key, sqltext.Quote(t.shape.Fields[other].SQLName))
			}
		}
		if clash, err := file.Scalar[bool](s.conn, fmt.Sprintf("SELECT 1 FROM %s GROUP BY %s HAVING count(*) > 1 LIMIT 1", name, strings.Join(key, ", "))); clash || err != nil {
			return false, err
		}
	}
	tables := []string{t.Name()}
	if versions, err := file.VersionsOf(s.conn, t.Name()); err != nil {
		return false, err
	} else if versions != "" {
		tables = append(tables, versions)
	}
	// digits gives the statement, if any, that moves long fractions between the column and `_extra`.
	digits := func(string) string { return "" }
	switch {
	case to == row.Any:
		value, convertible = "CAST("+column+" AS TEXT)", "typeof("+column+") = 'blob'"
	case isNumeric(to):
		value = "CAST(" + column + " AS NUMERIC)"
		convertible = fmt.Sprintf("CAST(%s AS TEXT) = %s", value, column)
		long := "0"
		if !inKey {
			long = fmt.Sprintf("NOT (%s) AND %s AND iif(json_valid(%[3]s), json_type(%[3]s), '') = 'real'", convertible, isLongFraction(f.SQLName), column)
		}
		var odd, anyLong bool
		all := fmt.Sprintf("(SELECT %s FROM %s UNION ALL SELECT %[1]s FROM %[3]s WHERE %[4]t)", column, name, sqltext.Quote(tables[len(tables)-1]), len(tables) > 1)
		if err := s.conn.Scan(fmt.Sprintf("SELECT total(NOT (%s OR %s)) > 0, total(%[2]s) > 0 FROM %s", convertible, long, all), nil, &odd, &anyLong); err != nil {
			return false, err
		}
		// Text that spells no number, or spells one its own way, stays, and the column then takes either.
		if odd {
			to = row.Any
		}
		if anyLong {
			digits = func(table string) string {
				return roundKeepingDigits(table, f, "typeof("+column+") = 'text' AND "+long)
			}
			if err := s.addExtraColumn(t); err != nil {
				return false, err
			}
		}
	case t.shape.Taken[file.ExtraColumn]:
		digits = func(table string) string { return restoreDigits(table, f) }
	}
	declared := file.SQLType(to)
	if inKey && declared == "INTEGER" {
		declared = "INT" // INTEGER would make it the rowid.
	}
	for _, table := range tables {
		// The values are converted while the column has no type, which would convert them back.
		if found, err := s.redeclare(table, f.SQLName, ""); err != nil || (!found && table == t.Name()) {
			return false, err
		}
		if err := s.conn.Exec(fmt.Sprintf("UPDATE %s SET %s = %s WHERE %s; %s", sqltext.Quote(table), column, value, convertible, digits(table))); err != nil {
			return false, err
		}
		if _, err := s.redeclare(table, f.SQLName, declared); err != nil {
			return false, err
		}
	}
	if t.rows > 0 {
		s.notices.add(fmt.Sprintf("the source has changed the type of %s, so its column in %s is now %s instead of %s", f.Name, t.Name(), to, f.Type))
	}
	return true, s.conn.Exec("UPDATE _columns SET type = ? WHERE table_name = ? AND column_name = ?", string(to), t.Name(), f.SQLName)
}

// redeclare changes a column's type in place, which ALTER TABLE cannot. Its place, its indexes and the views on it stay.
func (s *schema) redeclare(table, column, declared string) (found bool, err error) {
	sql, err := file.Scalar[string](s.conn, "SELECT sql FROM sqlite_schema WHERE type = 'table' AND name = ? COLLATE NOCASE", table)
	version, versionErr := file.Scalar[int64](s.conn, "PRAGMA schema_version")
	// A column's name is made of letters, digits and underscores. CREATE TABLE AS leaves out its quotes.
	definition := regexp.MustCompile(`(?i)([(,]\s*"?` + regexp.QuoteMeta(column) + `"?)(?: +(?:INTEGER|INT|NUMERIC|NUM|TEXT))?( *(?:NOT NULL|[,)\n]))`)
	at := definition.FindStringSubmatchIndex(sql)
	err = errors.Join(err, versionErr)
	if err != nil || at == nil {
		return false, err
	}
	if declared != "" {
		declared = " " + declared
	}
	err = s.conn.Exec("PRAGMA writable_schema = ON")
	if err == nil {
		err = s.conn.Exec("UPDATE sqlite_schema SET sql = ? WHERE type = 'table' AND name = ? COLLATE NOCASE", sql[:at[3]]+declared+sql[at[4]:], table)
	}
	if err == nil {
		err = s.conn.Exec(fmt.Sprint("PRAGMA schema_version = ", version+1))
	}
	err = errors.Join(err, s.conn.Exec("PRAGMA writable_schema = RESET"))
	return err == nil, err
}
