package storage

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"tapdeck/sources/row"
	"tapdeck/storage/internal/file"
	"tapdeck/storage/sqltext"
)

// An upsert moves a row's `_since` if a value differs, and a trigger then copies the old row to the versions.
// No other statement moves `_since`, so retyping and erasing make no version.
// The SQL here calls no function that could fail, which would cost every statement a journal.

// dating is how one batch goes into a history that has begun.
type dating struct {
	*history
	// seen is the SQL for the time of its changes, and day is that time's date.
	seen, day string
}

// datingOf is nil while a table has no history, as in its first load.
func (v *Versions) datingOf(t *table, batch *row.Batch) (*dating, error) {
	if !t.shape.Taken[file.SinceColumn] {
		return nil, nil
	}
	h, err := v.of(t.Name())
	if h == nil || err != nil {
		return nil, err
	}
	seen := v.date(h, batch.AsOf)
	if err := v.noteUnread(h, t, batch); err != nil || h.since == "" {
		return nil, err
	}
	d := &dating{history: h, seen: file.Literal(seen), day: seen[:len(time.DateOnly)]}
	if seen == millis(batch.AsOf) {
		d.seen = fmt.Sprint("?", asOfParameter) // The statement then serves the next batch too.
	}
	return d, nil
}

// assignment is a column and the SQL for its value after an upsert.
type assignment struct{ column, value string }

// since is the SQL for a stored row's `_since` after the assignments.
func (d *dating) since(t *table, assigned []assignment) string {
	fields := make(map[string]string, len(t.shape.Order))
	for _, f := range t.shape.Order {
		fields[f.SQLName] = f.Name
	}
	var cases strings.Builder
	for _, a := range assigned {
		field := fields[a.column]
		// A tap stamps each copy with its `_sdc_` fields.
		if (field == "" && a.column != file.ExtraColumn) || strings.HasPrefix(field, "_sdc_") {
			continue
		}
		// The plus makes SQLite convert the new value as storing it would.
		column := sqltext.Quote(a.column)
		fmt.Fprintf(&cases, " WHEN %s IS NOT +%s", column, a.value)
		if until := d.Unread[a.column]; until != "" {
			fmt.Fprintf(&cases, " AND NOT (%s)", unread(sqltext.Quote(d.table), column, until))
		}
		if t.Stream.Volatile != nil && t.Stream.Volatile(field) {
			fmt.Fprintf(&cases, " AND coalesce(%s, '') < %s", file.SinceColumn, file.Literal(d.day))
		}
		cases.WriteString(" THEN 1")
	}
	if cases.Len() == 0 {
		return file.SinceColumn
	}
	return fmt.Sprintf("iif(coalesce(%s, '') < %s AND CASE%s END, %[2]s, %[1]s)", file.SinceColumn, d.seen, cases.String())
}

// firstSince is the SQL for a new row's `_since`, given that for its time, if it has one.
// A pass that fetches more than the last one did also meets rows that are not new at the source. Their `_since` is null.
func (d *dating) firstSince(t *table, timeValue string) string {
	switch {
	case !d.widens(t):
		return d.seen
	case timeValue == "":
		return "NULL"
	}
	return fmt.Sprintf("iif(%s >= %s, %s, NULL)", timeValue, file.Literal(d.lastStart[:min(len(d.lastStart), len(time.DateTime))]), d.seen)
}

// refilling stands in `_syncs` for the selection of a pass whose rows were since edited.
const refilling = "edited"

func (d *dating) widens(t *table) bool {
	return d.selection == refilling || (d.selection != "" && t.Selection != "" && d.selection != t.Selection)
}

// triggers keep the stored row when `_since` moves. A column's first value goes into the row's versions too, as one that was already so.
// They look the row up, as e, because naming one column of `old` can make SQLite read them all for every row.
func (d *dating) triggers() []trigger {
	var into, values, fills, anyValue []string
	for _, c := range d.Columns {
		column := sqltext.Quote(c.Name)
		value := "e." + column
		if until := d.Unread[c.Name]; until != "" {
			first := unread("e", column, until)
			value = fmt.Sprintf("iif(%s, new.%s, %s)", first, column, value)
			fills = append(fills, fmt.Sprintf("%s = iif(%s.%[1]s IS NULL AND %[3]s, new.%[1]s, %[2]s.%[1]s)", column, sqltext.Quote(d.Versions), first))
			anyValue = append(anyValue, fmt.Sprintf("WHEN new.%s IS NOT NULL THEN 1", column))
		}
		if c.Name != file.DeletedColumn {
			into, values = append(into, column), append(values, value)
		}
	}
	table, versions := sqltext.Quote(d.table), sqltext.Quote(d.Versions)
	event, stored := fmt.Sprintf("BEFORE UPDATE OF %s ON main.%s", file.SinceColumn, table), fmt.Sprintf("FROM %s e WHERE e._rowid_ = old._rowid_", table)
	all := []trigger{{"_replaced_" + d.table, fmt.Sprintf(
		"%s WHEN new.%s > %s BEGIN INSERT INTO %s (%s, %s, %s) SELECT %s, %s, new.%[2]s %[10]s AND e.%[2]s IS NOT new.%[2]s; END",
		event, file.SinceColumn, file.Literal(d.lastEnd), versions, strings.Join(into, ", "), file.ValidFromColumn, file.ValidToColumn, strings.Join(values, ", "), d.validFrom("e"), stored)}}
	if len(fills) > 0 {
		all = append(all, trigger{"_filled_" + d.table, fmt.Sprintf("%s WHEN CASE %s END AND EXISTS (SELECT 1 %s) BEGIN UPDATE %s SET %s %s AND %s; END",
			event, strings.Join(anyValue, " "), d.versionsOf("new"), versions, strings.Join(fills, ", "), stored, d.sameKey(versions, "e"))})
	}
	return all
}

// settleNew follows a batch that added rows. It takes out those that were deleted after the batch was made,
// and lets a row without a `_since` begin where its versions end.
func (db *DB) settleNew(t *table, d *dating, batch *row.Batch) error {
	key, versions, asOf := file.QuoteAll(d.Key), sqltext.Quote(d.Versions), millis(batch.AsOf)
	from, err := db.Versions.firstDeletionAfter(d.history, asOf)
	if err != nil {
		return err
	}
	_, err = db.remover.remove(removal{table: t.Name(), args: []any{asOf, from}, where: fmt.Sprintf(
		"(%s) IN (SELECT %[1]s FROM %s WHERE %s >= ?2 AND %s > ?1 AND %s IS NOT NULL) AND %[4]s = ?1", key, versions, file.ValidToColumn, file.AsOfColumn, file.DeletedColumn)})
	if err != nil || !d.widens(t) {
		return err
	}
	// The old row is no version, so the trigger must not see this.
	if err := db.triggers.set(t.Name(), nil); err != nil {
		return err
	}
	first := slices.IndexFunc(d.Columns, file.Named(d.Key[0]))
	return db.conn.Exec(fmt.Sprintf(`UPDATE %s AS e SET %s = (SELECT iif(v.%s IS NULL, v.%s, %s) %s ORDER BY v.%[4]s DESC, v._rowid_ DESC LIMIT 1)
		WHERE %[7]s IN (SELECT +value FROM json_each(?2)) AND %[2]s IS NULL AND %[8]s = ?1 AND EXISTS (SELECT 1 %[6]s AND v.%[4]s > %[9]s)`,
		sqltext.Quote(t.Name()), file.SinceColumn, file.DeletedColumn, file.ValidToColumn, d.seen, d.versionsOf("e"), sqltext.Quote(d.Key[0]), file.AsOfColumn, file.Literal(d.history.since)),
		asOf, string(keysIn(batch, d.Columns[first].Field)))
}
