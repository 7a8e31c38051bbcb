package storage

import (
	"encoding/json"
	"fmt"
	"strings"

	"tapdeck/sources"
	"tapdeck/sources/row"
	"tapdeck/storage/internal/file"
	"tapdeck/storage/sqltext"
)

// confirmationsView tells the ranges that have agreed with their source from those that are merely held.
const confirmationsView = `CREATE VIEW IF NOT EXISTS _confirmations (stream, from_time, to_time, state, confirmed_at) AS
WITH counted AS (
  SELECT stream, state FROM _bookmarks
  WHERE CASE WHEN json_valid(state) THEN json_array_length(state, '$.confirmed') END > 0 AND stream IN (SELECT stream FROM _coverage))
SELECT stream, json_extract(value, '$.from'), json_extract(value, '$.to'), 'confirmed', json_extract(value, '$.at') FROM counted, json_each(state, '$.confirmed')
UNION ALL SELECT stream, json_extract(value, '$.from'), json_extract(value, '$.to'), 'held', NULL FROM counted, json_each(state, '$.unconfirmed')
UNION ALL SELECT stream, from_time, to_time, 'held', NULL FROM _coverage WHERE stream NOT IN (SELECT stream FROM counted)
ORDER BY 1, 2`

// asItStands serves a table that may be undefined, edited or gone. It is nil unless it has all the fields.
func (db *DB) asItStands(of Table, fields ...string) (*table, error) {
	shape, err := file.ReadShape(db.conn, of.Name())
	if err != nil || len(shape.Order) == 0 {
		return nil, db.conn.Explain(err)
	}
	for _, field := range fields {
		if field != "" && !shape.Has(field) {
			return nil, nil
		}
	}
	return &table{Table: of, shape: shape}, nil
}

// Count counts the live rows in scope, and adds up the stream's Sums.
func (db *DB) Count(of Table, scope row.Scope) (sources.RowCount, error) {
	c := sources.RowCount{Scope: scope, Sums: make([]int64, len(of.Stream.Sums))}
	needed := []string{scope.Only.Column}
	if !scope.Window.Empty() {
		needed = append(needed, of.Stream.TimeColumn)
	}
	t, err := db.asItStands(of, needed...)
	if t == nil {
		return c, err
	}
	figures, targets := []string{"count(*)"}, []any{&c.Rows}
	var from int64
	var dated []int
	for i, field := range of.Stream.Sums {
		sum := "CAST(total(" + t.shape.Quoted(field) + ") AS INTEGER)"
		if t.shape.Fields[field].Type == row.TimeMillis {
			// From the window's start, since whole times would overflow.
			from, dated = scope.Window.From.UnixMilli(), append(dated, i)
			sum = fmt.Sprintf("coalesce(sum(CAST(round(unixepoch(%s, 'subsec') * 1000) AS INTEGER) - %d), 0)", t.shape.Quoted(field), from)
		}
		if t.shape.Has(field) {
			figures, targets = append(figures, sum), append(targets, &c.Sums[i])
		}
	}
	query := fmt.Sprintf("SELECT %s FROM %s WHERE %s", strings.Join(figures, ", "), sqltext.Quote(t.Name()), t.liveIn(scope))
	err = db.conn.Each(query, nil, targets, func() error { return nil })
	for _, i := range dated {
		c.Sums[i] += c.Rows * from
	}
	return c, db.conn.Explain(err)
}

// Lacks returns the keys that no row has.
func (db *DB) Lacks(of Table, keys []string) ([]string, error) {
	t, err := db.asItStands(of, of.Stream.Key...)
	if t == nil || len(keys) == 0 || len(of.Stream.Key) == 0 {
		return keys, err
	}
	list, _ := json.Marshal(keys)
	query := fmt.Sprintf("SELECT k.value FROM json_each(?) k WHERE NOT EXISTS (SELECT 1 FROM %s t WHERE t.%s = +k.value)", sqltext.Quote(t.Name()), t.shape.Quoted(of.Stream.Key[0]))
	lacking, err := file.Column[string](db.conn, query, string(list))
	return lacking, db.conn.Explain(err)
}

// Keys returns the keys of the live rows that come after one, in order.
func (db *DB) Keys(of Table, after string, most int) ([]string, error) {
	t, err := db.asItStands(of, of.Stream.Key...)
	if t == nil || len(of.Stream.Key) == 0 {
		return nil, err
	}
	key := t.shape.Quoted(of.Stream.Key[0])
	// Every number is less than the empty text.
	beyond := ">"
	if after == "" {
		beyond = "<>"
	}
	query := fmt.Sprintf("SELECT %s FROM %s WHERE %s AND %[1]s %[4]s ? ORDER BY 1 LIMIT %[5]d", key, sqltext.Quote(t.Name()), t.liveIn(row.Scope{}), beyond, most)
	keys, err := file.Column[string](db.conn, query, after)
	return keys, db.conn.Explain(err)
}
