package storage

import (
	"context"
	"fmt"
	"slices"
	"time"

	"tapdeck/sources/row"
	"tapdeck/storage/internal/file"
	"tapdeck/storage/sqltext"
)

// A row is absent if it is in a read's scope and was not written since the read began.

// Absence is what a read did not deliver.
type Absence struct {
	// Partitions divide the live rows in scope. Rows without a partition are under "".
	Partitions map[string]Share
	// Live counts the whole table's rows and Parents are those of the absent ones, if any is absent.
	Live    int64
	Parents []string
}

// Share divides some stored rows by whether a read delivered them.
type Share struct{ Absent, Present int64 }

// Rows counts the absent rows, except for those of the spared partitions.
func (a Absence) Rows(spared ...string) (rows int64) {
	for partition, share := range a.Partitions {
		if !slices.Contains(spared, partition) {
			rows += share.Absent
		}
	}
	return rows
}

// Absent says what RemoveAbsent would take.
func (db *DB) Absent(name string, scope row.Scope, since time.Time) (a Absence, err error) {
	err = db.inScope(name, scope, func(t *table, within string) error {
		a.Partitions = map[string]Share{}
		var partition string
		var share Share
		query := fmt.Sprintf("SELECT %s, count(*) FILTER (WHERE %s < ?1), count(*) FILTER (WHERE %[2]s >= ?1) FROM %s WHERE %s GROUP BY 1", t.asText(t.Stream.Partition), file.AsOfColumn, sqltext.Quote(name), within)
		err := db.conn.Each(query, []any{millis(since)}, []any{&partition, &share.Absent, &share.Present}, func() error {
			a.Partitions[partition] = share
			return nil
		})
		if err != nil || a.Rows() == 0 {
			return err
		}
		a.Live = t.rows
		if len(scope.Unselected) > 0 {
			a.Live, err = file.Scalar[int64](db.conn, fmt.Sprintf("SELECT count(*) FROM %s WHERE %s", sqltext.Quote(name), t.liveIn(row.Scope{Unselected: scope.Unselected})))
		}
		if err == nil && scope.Parent != "" {
			query := fmt.Sprintf("SELECT DISTINCT %s FROM %s WHERE %s AND %s < ?", t.asText(scope.Parent), sqltext.Quote(name), within, file.AsOfColumn)
			a.Parents, err = file.Column[string](db.conn, query, millis(since))
		}
		return err
	})
	return a, err
}

// RemoveAbsent removes the absent rows as ones that the source has deleted, except in the spared partitions.
func (db *DB) RemoveAbsent(name string, scope row.Scope, since time.Time, spared []string) (change Change, err error) {
	err = db.inScope(name, scope, func(t *table, within string) error {
		within += fmt.Sprintf(" AND %s < ?1 AND %s NOT IN (%s)", file.AsOfColumn, t.asText(t.Stream.Partition), file.TextList(spared))
		change.Removed, err = db.remover.remove(removal{table: name, where: within, args: []any{millis(since)}, reason: deleted, at: since, marks: marks{deletedAt: "?1"}})
		change.Rows = t.rows
		return err
	})
	return change, err
}

// Extent returns the times of a partition's first and last live rows in scope, which are zero if it has none.
func (db *DB) Extent(name string, scope row.Scope, partition string) (first, last time.Time, err error) {
	err = db.inScope(name, scope, func(t *table, within string) error {
		for order, end := range map[string]*time.Time{"ASC": &first, "DESC": &last} {
			text, err := file.Scalar[string](db.conn, fmt.Sprintf("SELECT %s FROM %s WHERE %s AND %s = ? ORDER BY 1 %s LIMIT 1",
				t.shape.Quoted(t.Stream.TimeColumn), sqltext.Quote(name), within, t.asText(t.Stream.Partition), order), partition)
			if err != nil {
				return err
			}
			*end, _ = row.ParseTime([]byte(text))
		}
		return nil
	})
	return first, last, err
}

// inScope gives use the condition that picks the live rows in scope.
func (db *DB) inScope(name string, scope row.Scope, use func(t *table, condition string) error) error {
	return db.tx.write(func() error {
		t, err := db.tables.stored(name)
		if err != nil {
			return err
		}
		if !scope.Window.Empty() {
			if err := db.schema.index(context.Background(), t, t.Stream.TimeColumn); err != nil {
				return err
			}
		}
		return use(t, t.liveIn(scope))
	})
}

func (t *table) liveIn(scope row.Scope) string {
	condition := "1"
	if !scope.Window.Empty() {
		f := t.shape.Fields[t.Stream.TimeColumn]
		condition += fmt.Sprintf(" AND %s >= %s AND %[1]s < %[3]s", sqltext.Quote(f.SQLName),
			file.Literal(scope.Window.From.UTC().Format(f.Type.Layout())), file.Literal(scope.Window.To.UTC().Format(f.Type.Layout())))
	}
	if scope.Only.Column != "" {
		condition += fmt.Sprintf(" AND %s IN (%s)", t.shape.Quoted(scope.Only.Column), file.IntegerList(scope.Only.Values))
	}
	for _, written := range scope.Unselected {
		condition += " AND NOT (" + writtenIn(written) + ")"
	}
	if len(scope.Except) > 0 {
		condition += fmt.Sprintf(" AND %s NOT IN (%s)", t.asText(scope.Parent), file.TextList(scope.Except))
	}
	if len(scope.Parents) > 0 {
		condition += fmt.Sprintf(" AND %s IN (%s)", t.asText(scope.Parent), file.TextList(scope.Parents))
	}
	return condition
}

// asText is the SQL for a field's value as text, which is empty for a null and for a field that the table lacks.
func (t *table) asText(field string) string {
	if !t.shape.Has(field) || field == "" {
		return "''"
	}
	return fmt.Sprintf("coalesce(CAST(%s AS TEXT), '')", t.shape.Quoted(field))
}
