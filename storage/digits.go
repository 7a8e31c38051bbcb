package storage

import (
	"fmt"
	"slices"
	"strings"

	"tapdeck/sources/row"
)

// A fraction with more digits than a real has is stored as the nearest real, so that it sorts and adds up.
// Its digits are kept as text in the row's `_extra`, under the field's name, for as long as the column holds that value.

// ExtraColumn is `_extra`, for an Import that has such digits.
func ExtraColumn() row.Column { return row.Column{Name: extraColumn, Type: row.JSON} }

// keepsDigits reports whether some row of the batch has digits for `_extra`. A key or a column of text keeps its own.
func keepsDigits(t *table, batch *row.Batch) bool {
	return slices.ContainsFunc(batch.Rounded, func(i int) bool {
		f, has := t.shape.fields[batch.Columns[i].Name]
		return has && sqlType(f.Type) != "TEXT" && !slices.Contains(t.Stream.Key, f.Name)
	})
}

// addExtraColumn gives the table `_extra` if it lacks it.
func addExtraColumn(db *DB, t *table) error {
	if t.shape.taken[extraColumn] {
		return nil
	}
	r, err := db.recordOf(t.Name())
	if err != nil {
		return err
	}
	if err := db.exec(addExtra(t.Name())); err != nil {
		return err
	}
	t.shape.taken[extraColumn] = true
	return db.storeLayout(r)
}

func addExtra(table string) string {
	return fmt.Sprintf("ALTER TABLE %s ADD COLUMN %s TEXT", Quote(table), extraColumn)
}

// extraWithoutReplaced is an upsert's SQL for the stored `_extra`, less the digits of the values that the new row replaces.
// It serves a row that keeps some stored values: a partial one, or a deletion.
func extraWithoutReplaced(s *shape, batch *row.Batch) string {
	var cases strings.Builder
	for _, c := range batch.Columns {
		if f, has := s.fields[c.Name]; has && sqlType(f.Type) != "TEXT" {
			replaced := "1"
			if !batch.Partial {
				replaced = "excluded." + Quote(f.column) + " IS NOT NULL"
			}
			fmt.Fprintf(&cases, " WHEN %s THEN %s", literal(c.Name), replaced)
		}
	}
	if cases.Len() == 0 {
		return extraColumn
	}
	return fmt.Sprintf("iif(%[1]s IS NULL, NULL, nullif(json_patch(%[1]s, (SELECT json_group_object(e.key, NULL) FROM json_each(%[1]s) e WHERE CASE e.key%[2]s END)), '{}'))",
		extraColumn, cases.String())
}

// roundKeepingDigits is the statement that turns a column's text into reals where the condition holds.
func roundKeepingDigits(table string, f field, condition string) string {
	return fmt.Sprintf("UPDATE %s SET %s = CAST(%[2]s AS REAL), %[3]s = json_patch(coalesce(%[3]s, '{}'), json_object(%[4]s, CAST(%[2]s AS TEXT))) WHERE %[5]s",
		Quote(table), Quote(f.column), extraColumn, literal(f.Name), condition)
}

// restoreDigits is the statement that puts the digits back into a column that is to hold text.
func restoreDigits(table string, f field) string {
	kept := fmt.Sprintf("(SELECT e.value FROM json_each(%s) e WHERE e.key = %s)", extraColumn, literal(f.Name))
	return fmt.Sprintf("UPDATE %s SET %s = %s, %[4]s = nullif(json_patch(%[4]s, json_object(%[5]s, NULL)), '{}') WHERE %[3]s IS NOT NULL",
		Quote(table), Quote(f.column), kept, extraColumn, literal(f.Name))
}

// isLongFraction is the condition that a column holds the text of a fraction which is too long to trust to a real.
func isLongFraction(column string) string {
	return fmt.Sprintf("length(%s) > 16 AND CAST(%[1]s AS TEXT) GLOB '*.*[1-9]*'", Quote(column))
}

// roundLongFractions makes numbers of those that format 1 kept as blobs, which sort after every number.
func (db *DB) roundLongFractions() error {
	type place struct {
		table string
		field
	}
	var p place
	places, err := collect(&db.session, &p, `SELECT c.table_name, c.column_name, c.source_name FROM _columns c, pragma_table_info(c.table_name) i
		WHERE c.type = 'number' AND i.name = c.column_name AND NOT i.pk`, nil, &p.table, &p.column, &p.Name)
	if err != nil {
		return err
	}
	for _, p := range places {
		long := fmt.Sprintf("typeof(%s) = 'blob' AND %s", Quote(p.column), isLongFraction(p.column))
		found, err := scalar[bool](&db.session, fmt.Sprintf("SELECT 1 FROM %s WHERE %s LIMIT 1", Quote(p.table), long))
		if err != nil {
			return err
		} else if !found {
			continue
		}
		columns, err := column[string](&db.session, "SELECT lower(name) FROM pragma_table_info(?)", p.table)
		if err != nil {
			return err
		}
		statement := roundKeepingDigits(p.table, p.field, long)
		if !slices.Contains(columns, extraColumn) {
			statement = addExtra(p.table) + ";" + statement
		}
		if err := db.exec(statement); err != nil {
			return err
		}
	}
	return nil
}
