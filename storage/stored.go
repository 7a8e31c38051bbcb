package storage

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"tapdeck/sources"
	"tapdeck/sources/row"
	"tapdeck/storage/internal/file"
	"tapdeck/storage/sqltext"
)

// StoredRows reads the rows in the file, those of the open transaction included.
type StoredRows struct {
	conn  *file.Conn
	feeds *feeds
}

// asItStands serves a table that may be undefined, edited or gone. It is nil unless it has all the fields.
func (s *StoredRows) asItStands(of Table, fields ...string) (*table, error) {
	shape, err := file.ReadShape(s.conn, of.Name())
	if err != nil || len(shape.Order) == 0 {
		return nil, s.conn.Explain(err)
	}
	if t := (&table{Table: of, shape: shape}); t.hasAll(fields...) {
		return t, nil
	}
	return nil, nil
}

// hasAll passes over a field that is "".
func (t *table) hasAll(fields ...string) bool {
	return !slices.ContainsFunc(fields, func(field string) bool { return field != "" && !t.shape.Has(field) })
}

// Count counts the live rows in each scope, and adds up the stream's Sums.
func (s *StoredRows) Count(of Table, scopes ...row.Scope) ([]sources.RowCount, error) {
	counts := make([]sources.RowCount, len(scopes))
	t, err := s.asItStands(of)
	for i, scope := range scopes {
		counts[i] = sources.RowCount{Scope: scope, Sums: make([]int64, len(of.Stream.Sums))}
		if err == nil && t != nil && t.hasAll(scope.Only.Column) && (scope.Window.Empty() || t.hasAll(of.Stream.TimeColumn)) {
			err = s.count(t, &counts[i])
		}
	}
	return counts, err
}

func (s *StoredRows) count(t *table, c *sources.RowCount) error {
	figures, targets := []string{"count(*)"}, []any{&c.Rows}
	var from int64
	var dated []int
	for i, field := range t.Stream.Sums {
		sum := "CAST(total(" + t.shape.Quoted(field) + ") AS INTEGER)"
		if t.shape.Fields[field].Type == row.TimeMillis {
			// From the window's start, since whole times would overflow.
			from, dated = c.Window.From.UnixMilli(), append(dated, i)
			sum = fmt.Sprintf("coalesce(sum(CAST(round(unixepoch(%s, 'subsec') * 1000) AS INTEGER) - %d), 0)", t.shape.Quoted(field), from)
		}
		if t.shape.Has(field) {
			figures, targets = append(figures, sum), append(targets, &c.Sums[i])
		}
	}
	query := fmt.Sprintf("SELECT %s FROM %s WHERE %s", strings.Join(figures, ", "), sqltext.Quote(t.Name()), t.liveIn(c.Scope))
	err := s.conn.Scan(query, nil, targets...)
	for _, i := range dated {
		c.Sums[i] += c.Rows * from
	}
	return s.conn.Explain(err)
}

// Lacks returns the keys that no row has, and that no feed reports as gone.
func (s *StoredRows) Lacks(of Table, keys []string) ([]string, error) {
	t, err := s.asItStands(of, of.Stream.Key...)
	if t == nil || len(keys) == 0 || len(of.Stream.Key) == 0 {
		return keys, err
	}
	list, _ := json.Marshal(keys)
	query := fmt.Sprintf("SELECT k.value FROM json_each(?) k WHERE NOT EXISTS (SELECT 1 FROM %s t WHERE t.%s = +k.value)", sqltext.Quote(t.Name()), t.shape.Quoted(of.Stream.Key[0]))
	gone, err := s.feeds.marksOf(of, "+k.value")
	if err != nil {
		return nil, s.conn.Explain(err)
	}
	query += " AND " + orNull(gone.deletedAt) + " IS NULL"
	lacking, err := file.Column[string](s.conn, query, string(list))
	return lacking, s.conn.Explain(err)
}

// Keys returns the keys of the live rows that come after one, in order.
func (s *StoredRows) Keys(of Table, after string, most int) ([]string, error) {
	t, err := s.asItStands(of, of.Stream.Key...)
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
	keys, err := file.Column[string](s.conn, query, after)
	return keys, s.conn.Explain(err)
}

// SampleKeys returns the keys of some live entities, picked at random from a table with a key of one column.
// It returns none if the file or the table cannot be read.
func SampleKeys(path, table string, most int) []string {
	conn, err := file.OpenReadOnly(path)
	if err != nil {
		return nil
	}
	defer func() { _ = conn.Close() }()
	key, _ := file.KeyOf(conn, table)
	if len(key) != 1 {
		return nil
	}
	// The inner query reads only an index.
	keys, _ := file.Column[string](conn, fmt.Sprintf(`SELECT CAST(%[2]s AS TEXT) FROM %[1]s
		WHERE _rowid_ IN (SELECT _rowid_ FROM %[1]s ORDER BY random() LIMIT ?)`, sqltext.Quote(table), sqltext.Quote(key[0])), most)
	return keys
}
