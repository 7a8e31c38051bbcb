package storage

import (
	"database/sql"
	"fmt"
	"slices"
	"strings"
	"time"

	"tapdeck/sources"
	"tapdeck/sources/row"
	"tapdeck/storage/internal/file"
	"tapdeck/storage/sqltext"
)

// A sample has at most sampleSize rows, from the last sampledRows that were added.
const sampleSize, sampledRows = 1000, 200_000

// Sample returns distinct combinations of some fields, as sources.FileRows describes.
func (s *StoredRows) Sample(name string, fields []string) (sample [][]string, err error) {
	shape, err := file.ReadShape(s.conn, name)
	if err != nil {
		return nil, s.conn.Explain(err)
	}
	row, targets := make([]string, len(fields)), make([]any, len(fields))
	var texts, present []string
	for i, field := range fields {
		if !shape.Has(field) {
			return nil, nil
		}
		targets[i] = &row[i]
		texts, present = append(texts, "CAST("+shape.Quoted(field)+" AS TEXT)"), append(present, shape.Quoted(field)+" IS NOT NULL")
	}
	query := fmt.Sprintf("SELECT DISTINCT %s FROM (SELECT %s FROM %s ORDER BY _rowid_ DESC LIMIT %d) WHERE %s LIMIT %d",
		strings.Join(texts, ", "), shape.QuotedList(fields), sqltext.Quote(name), sampledRows, strings.Join(present, " AND "), sampleSize)
	err = s.conn.Each(query, nil, targets, func() error {
		sample = append(sample, slices.Clone(row))
		return nil
	})
	return sample, s.conn.Explain(err)
}

// Find returns the rows with some keys, as sources.FileRows describes.
func (s *StoredRows) Find(name string, key []string, values [][]string) ([]map[string]string, error) {
	shape, err := file.ReadShape(s.conn, name)
	if err != nil {
		return nil, s.conn.Explain(err)
	} else if !file.SameNames(key, shape.Key) {
		return nil, sources.ErrNothingToCompare
	}
	line, targets := make([]sql.NullString, len(shape.Order)), make([]any, len(shape.Order))
	var texts, tests []string
	for i, f := range shape.Order {
		targets[i], texts = &line[i], append(texts, "CAST("+sqltext.Quote(f.SQLName)+" AS TEXT)")
	}
	for _, field := range key {
		tests = append(tests, shape.Quoted(field)+" IN (?, ?)")
	}
	query := fmt.Sprintf("SELECT %s FROM %s WHERE %s LIMIT 1", strings.Join(texts, ", "), sqltext.Quote(name), strings.Join(tests, " AND "))
	found := make([]map[string]string, len(values))
	for i := 0; err == nil && i < len(values); i++ {
		// A column without a type may hold a key as text or as a number.
		var args []any
		for _, text := range values[i] {
			if n, whole := row.ParseInteger([]byte(text)); whole {
				args = append(args, text, n)
			} else {
				args = append(args, text, text)
			}
		}
		err = s.conn.Each(query, args, targets, func() error {
			found[i] = map[string]string{}
			for j, f := range shape.Order {
				if line[j].Valid {
					found[i][f.Name] = line[j].String
				}
			}
			return nil
		})
	}
	return found, s.conn.Explain(err)
}

// LastRead is the latest `_as_of` of the rows that were added last. It is zero if a hand has removed that column.
func (s *StoredRows) LastRead(name string) (time.Time, error) {
	shape, err := file.ReadShape(s.conn, name)
	if err != nil || !shape.Taken[file.AsOfColumn] {
		return time.Time{}, s.conn.Explain(err)
	}
	latest, err := file.Scalar[string](s.conn, fmt.Sprintf("SELECT coalesce(max(%s), '') FROM (SELECT %[1]s FROM %s ORDER BY _rowid_ DESC LIMIT %d)", file.AsOfColumn, sqltext.Quote(name), sampleSize))
	at, _ := row.ParseTime([]byte(latest))
	return at, s.conn.Explain(err)
}

// OriginalFields are those that a table was made with. Columns that were added later come after `_as_of`.
func (s *StoredRows) OriginalFields(table string) (fields []string, err error) {
	r, err := file.RecordOf(s.conn, table)
	if err != nil || r == nil {
		return nil, err
	}
	for _, c := range r.Layout.Columns {
		if c.Name == file.AsOfColumn {
			break
		} else if c.Field != "" {
			fields = append(fields, c.Field)
		}
	}
	return fields, nil
}
