package storage

import (
	"fmt"
	"slices"
	"strings"

	"tapdeck/sources/row"
	"tapdeck/storage/internal/file"
	"tapdeck/storage/internal/sqlite"
	"tapdeck/storage/sqltext"
)

// The statement's parameters: `_as_of`, `_extra`, and then the batch's columns in their order.
const (
	asOfParameter  = sqlite.SharedParameter
	extraParameter = 2
	firstParameter = 3
)

// A statement of many rows keeps its place in the table between them. That is a third of a narrow row's cost, and little of a wide one's.
const manyRows, widestOfMany = 32, 32

// upsert is the pieces of a statement. width is set if the row is just that many of the batch's values, after `_as_of`.
type upsert struct {
	into, row, onConflict string
	width                 int
}

// many is OR FAIL, which spares SQLite a journal for the statement; after a failure the whole transaction is rolled back.
func (u upsert) many() string {
	rows := make([]string, manyRows)
	for r := range rows {
		rows[r] = fmt.Sprint("(?", asOfParameter)
		for c := range u.width {
			rows[r] += fmt.Sprint(", ?", firstParameter+r*u.width+c)
		}
	}
	return "INSERT OR FAIL " + u.into + strings.Join(rows, "), ") + ")" + u.onConflict
}

func (db *DB) loaderFor(t *table, batch *row.Batch) (*sqlite.Loader, error) {
	u, err := db.upsertOf(t, batch)
	if err == nil && u != t.upsert {
		t.closeUpsert()
		t.loader.One, _, err = db.conn.Direct.Prepare("INSERT " + u.into + u.row + u.onConflict)
		if err == nil {
			t.upsert, t.loader.Table, t.loader.ManyRows, t.loader.Stride = u, t.Name(), manyRows, u.width
		}
	}
	if err != nil || u.width == 0 || u.width > widestOfMany || batch.Len() < manyRows {
		return &t.loader, err
	}
	// OR FAIL would overrule what the statements in somebody's trigger say about conflicts.
	triggered, err := file.Scalar[bool](db.conn, "SELECT EXISTS (SELECT 1 FROM sqlite_schema WHERE type = 'trigger' AND tbl_name = ? COLLATE NOCASE)", t.Name())
	if triggered {
		t.loader.Many.Close()
		t.loader.Many = nil
	} else if err == nil && t.loader.Many == nil {
		t.loader.Many, _, err = db.conn.Direct.Prepare(u.many())
	}
	return &t.loader, err
}

func (t *table) closeUpsert() {
	t.loader.Close()
	t.upsert = upsert{}
}

func (db *DB) upsertOf(t *table, batch *row.Batch) (u upsert, err error) {
	names, values := []string{file.AsOfColumn}, []string{fmt.Sprint("?", asOfParameter)}
	updated := []string{file.AsOfColumn}
	var keyValue, deletion string
	for _, c := range batch.Columns {
		f, hasColumn := t.shape.Fields[c.Name]
		if !hasColumn {
			if c.Name == batch.DeletedAt {
				deletion = fmt.Sprintf("(?%d ->> %s)", extraParameter, file.Literal(c.Name))
			}
			continue
		}
		parameter := fmt.Sprint("?", firstParameter+len(values)-1)
		names, values = append(names, sqltext.Quote(f.SQLName)), append(values, parameter)
		if c.Name == batch.DeletedAt {
			deletion = parameter
		}
		if slices.Contains(t.Stream.Key, c.Name) {
			keyValue = parameter
		} else if batch.Partial {
			updated = append(updated, sqltext.Quote(f.SQLName))
		}
	}
	hasExtra := len(names)-1 < len(batch.Columns) || keepsDigits(t, batch)
	if !batch.Partial {
		for _, f := range t.shape.Order {
			if !slices.Contains(t.Stream.Key, f.Name) {
				updated = append(updated, sqltext.Quote(f.SQLName))
			}
		}
	}
	if t.shape.Taken[file.DeletedColumn] && t.Stream.DeletedBy == nil {
		updated = append(updated, file.DeletedColumn)
	}
	for i, name := range updated {
		updated[i] = name + " = excluded." + name
		if batch.DeletedAt != "" {
			updated[i] = name + " = " + keptIfDeleted(name)
		}
	}
	if t.shape.Taken[file.ExtraColumn] {
		updated = append(updated, file.ExtraColumn+" = "+newExtra(t.shape, batch, hasExtra))
	}
	if hasExtra {
		extra := fmt.Sprint("?", extraParameter)
		if batch.Partial {
			extra = "json_patch('{}', " + extra + ")"
		}
		names, values = append(names, file.ExtraColumn), append(values, extra)
	}
	m, err := db.feeds.marksOf(t.Table, keyValue)
	if batch.DeletedAt != "" {
		m.deletedAt = deletionTime(deletion)
	}
	if m.deletedAt != "" {
		names, values = append(names, file.DeletedColumn), append(values, m.deletedAt)
	}
	if m.mergedInto != "" {
		names, values = append(names, file.MergedColumn), append(values, m.mergedInto)
	}
	u.into, u.row = fmt.Sprintf("INTO %s (%s) VALUES ", sqltext.Quote(t.Name()), strings.Join(names, ", ")), "("+strings.Join(values, ", ")+")"
	if !hasExtra && m == (marks{}) {
		u.width = len(batch.Columns)
	}
	if len(t.Stream.Key) > 0 {
		u.onConflict = replaceOlder(t.shape, t.Stream.Key, updated)
	}
	return u, err
}

// newExtra is the SQL for a stored row's `_extra` after an upsert, whose row may bring one.
func newExtra(s *file.Shape, batch *row.Batch, brought bool) string {
	whole := "excluded." + file.ExtraColumn
	if !batch.Partial && batch.DeletedAt == "" {
		return whole
	}
	merged := extraWithoutReplaced(s, batch)
	if brought {
		// A partial row spells out its nulls, which a patch takes as removals.
		merged = fmt.Sprintf("nullif(json_patch(coalesce(%s, '{}'), coalesce(?%d, '{}')), '{}')", merged, extraParameter)
	}
	if batch.Partial {
		return merged
	}
	return fmt.Sprintf("iif(excluded.%s IS NULL, %s, %s)", file.DeletedColumn, whole, merged)
}
