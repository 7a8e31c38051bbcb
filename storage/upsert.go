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

// upsert is the pieces of a statement. width is set if the row is just that many of the batch's values, after those that all rows share.
type upsert struct {
	verb, into, row, shared, onConflict string
	width                               int
}

func (u upsert) many() string {
	rows := make([]string, manyRows)
	for r := range rows {
		rows[r] = "(" + u.shared
		for c := range u.width {
			rows[r] += fmt.Sprint(", ?", firstParameter+r*u.width+c)
		}
	}
	return u.verb + u.into + strings.Join(rows, "), ") + ")" + u.onConflict
}

func (db *DB) loaderFor(t *table, batch *row.Batch, u upsert) (*sqlite.Loader, error) {
	// OR FAIL spares SQLite a journal for each statement; after a failure the whole transaction is rolled back.
	// But it would overrule what the statements in somebody's trigger say about conflicts.
	triggered, err := db.tables.hasTrigger(t.Name())
	u.verb = "INSERT OR FAIL "
	if triggered {
		u.verb, u.width = "INSERT ", 0
	}
	if err == nil && u != t.upsert {
		t.closeUpsert()
		t.loader.One, _, err = db.conn.Direct.Prepare(u.verb + u.into + u.row + u.onConflict)
		if err == nil {
			t.upsert, t.loader.Table, t.loader.ManyRows, t.loader.Stride = u, t.Name(), manyRows, u.width
		}
	}
	if err == nil && t.loader.Many == nil && u.width > 0 && u.width <= widestOfMany && batch.Len() >= manyRows {
		t.loader.Many, _, err = db.conn.Direct.Prepare(u.many())
	}
	return &t.loader, err
}

func (t *table) closeUpsert() {
	t.loader.Close()
	t.upsert = upsert{}
}

// upsertOf is the statement for a batch. d is set if it goes into a history, and deletes if it holds deletions.
func upsertOf(t *table, batch *row.Batch, d *dating, deletes bool) (u upsert) {
	var names, values []string
	var timeValue, deletion string
	for _, c := range batch.Columns {
		value := fmt.Sprint("?", firstParameter+len(values))
		f, hasColumn := t.shape.Fields[c.Name]
		if hasColumn {
			names, values = append(names, f.SQLName), append(values, value)
		} else {
			value = fmt.Sprintf("(?%d ->> %s)", extraParameter, file.Literal(c.Name))
		}
		switch c.Name {
		case batch.DeletedAt:
			deletion = value
		case t.Stream.TimeColumn:
			timeValue = value
		}
	}
	hasExtra := len(names) < len(batch.Columns) || keepsDigits(t, batch)
	if len(t.Stream.Key) > 0 {
		u.onConflict = replaceOlder(t.shape, t.Stream.Key, updatesOf(t, batch, d, hasExtra, deletes))
	}
	if hasExtra {
		extra := fmt.Sprint("?", extraParameter)
		if batch.Partial {
			extra = "json_patch('{}', " + extra + ")"
		}
		names, values = append(names, file.ExtraColumn), append(values, extra)
	}
	if deletes {
		names, values = append(names, file.DeletedColumn), append(values, deletionTime(deletion))
	}
	own := []string{file.AsOfColumn}
	u.shared = fmt.Sprint("?", asOfParameter)
	if d != nil {
		own, u.shared = append(own, file.SinceColumn), u.shared+", "+d.firstSince(t, timeValue)
	}
	u.into = fmt.Sprintf("INTO %s (%s) VALUES ", sqltext.Quote(t.Name()), file.QuoteAll(append(own, names...)))
	u.row = "(" + strings.Join(append([]string{u.shared}, values...), ", ") + ")"
	if !hasExtra && !deletes && (d == nil || !d.widens(t)) {
		u.width = len(batch.Columns)
	}
	return u
}

// updatesOf is what an upsert sets in a stored row.
func updatesOf(t *table, batch *row.Batch, d *dating, hasExtra, deletes bool) []string {
	fields := t.shape.Order
	if batch.Partial {
		fields = nil
		for _, c := range batch.Columns {
			if f, hasColumn := t.shape.Fields[c.Name]; hasColumn {
				fields = append(fields, f)
			}
		}
	}
	var assigned []assignment
	for _, f := range fields {
		if !slices.Contains(t.Stream.Key, f.Name) {
			assigned = append(assigned, assignment{f.SQLName, "excluded." + sqltext.Quote(f.SQLName)})
		}
	}
	if t.shape.Taken[file.ExtraColumn] {
		assigned = append(assigned, assignment{file.ExtraColumn, newExtra(t.shape, batch, hasExtra)})
	}
	updates := []string{file.AsOfColumn + " = excluded." + file.AsOfColumn}
	if deletes {
		updates = append(updates, file.DeletedColumn+" = excluded."+file.DeletedColumn)
		for i, a := range assigned {
			assigned[i].value = keptIfDeleted(a)
		}
	}
	for _, a := range assigned {
		updates = append(updates, sqltext.Quote(a.column)+" = "+a.value)
	}
	if d != nil {
		updates = append(updates, file.SinceColumn+" = "+d.since(t, assigned))
	}
	return updates
}

// newExtra is the SQL for a stored row's `_extra` after an upsert, whose row may bring one.
func newExtra(s *file.Shape, batch *row.Batch, brought bool) string {
	if !batch.Partial {
		return "excluded." + file.ExtraColumn
	}
	merged := extraWithoutReplaced(s, batch)
	if brought {
		// A partial row spells out its nulls, which a patch takes as removals.
		merged = fmt.Sprintf("nullif(json_patch(coalesce(%s, '{}'), coalesce(?%d, '{}')), '{}')", merged, extraParameter)
	}
	return merged
}
