package storage

import (
	"fmt"
	"slices"
	"strings"

	"tapdeck/sources/row"
	"tapdeck/storage/internal/file"
	"tapdeck/storage/sqltext"
)

// A fraction with more digits than a real has is stored as the nearest real, so that it sorts and adds up.
// Its digits are kept as text in the row's `_extra`, under the field's name, for as long as the column holds that value.

// ExtraColumn is `_extra`, for an Import that has such digits.
func ExtraColumn() row.Column { return row.Column{Name: file.ExtraColumn, Type: row.JSON} }

// keepsDigits reports whether some row of the batch has digits for `_extra`. A key or a column of text keeps its own.
func keepsDigits(t *table, batch *row.Batch) bool {
	return slices.ContainsFunc(batch.Rounded, func(i int) bool {
		f, has := t.shape.Fields[batch.Columns[i].Name]
		return has && file.SQLType(f.Type) != "TEXT" && !slices.Contains(t.Stream.Key, f.Name)
	})
}

func addExtra(table string) string {
	return fmt.Sprintf("ALTER TABLE %s ADD COLUMN %s TEXT", sqltext.Quote(table), file.ExtraColumn)
}

// extraWithoutReplaced is an upsert's SQL for the stored `_extra`, less the digits of the values that the new row replaces.
// It serves a partial row, which keeps some stored values.
func extraWithoutReplaced(s *file.Shape, batch *row.Batch) string {
	var cases strings.Builder
	for _, c := range batch.Columns {
		if f, has := s.Fields[c.Name]; has && file.SQLType(f.Type) != "TEXT" {
			fmt.Fprintf(&cases, " WHEN %s THEN 1", file.Literal(c.Name))
		}
	}
	if cases.Len() == 0 {
		return file.ExtraColumn
	}
	return fmt.Sprintf("iif(%[1]s IS NULL, NULL, nullif(json_patch(%[1]s, (SELECT json_group_object(e.key, NULL) FROM json_each(%[1]s) e WHERE CASE e.key%[2]s END)), '{}'))",
		file.ExtraColumn, cases.String())
}

// roundKeepingDigits is the statement that turns a column's text into reals where the condition holds.
func roundKeepingDigits(table string, f file.Field, condition string) string {
	return fmt.Sprintf("UPDATE %s SET %s = CAST(%[2]s AS REAL), %[3]s = json_patch(coalesce(%[3]s, '{}'), json_object(%[4]s, CAST(%[2]s AS TEXT))) WHERE %[5]s",
		sqltext.Quote(table), sqltext.Quote(f.SQLName), file.ExtraColumn, file.Literal(f.Name), condition)
}

// restoreDigits is the statement that puts the digits back into a column that is to hold text.
func restoreDigits(table string, f file.Field) string {
	kept := fmt.Sprintf("(SELECT e.value FROM json_each(%s) e WHERE e.key = %s)", file.ExtraColumn, file.Literal(f.Name))
	return fmt.Sprintf("UPDATE %s SET %s = %s, %[4]s = nullif(json_patch(%[4]s, json_object(%[5]s, NULL)), '{}') WHERE %[3]s IS NOT NULL",
		sqltext.Quote(table), sqltext.Quote(f.SQLName), kept, file.ExtraColumn, file.Literal(f.Name))
}

// isLongFraction is the condition that a column holds the text of a fraction which is too long to trust to a real.
func isLongFraction(column string) string {
	return fmt.Sprintf("length(%s) > 16 AND CAST(%[1]s AS TEXT) GLOB '*.*[1-9]*'", sqltext.Quote(column))
}
