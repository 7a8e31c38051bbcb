package storage

import (
	"fmt"
	"slices"
	"strings"
)

// A sample has at most sampleSize rows, from the last sampledRows that were added.
const sampleSize, sampledRows = 1000, 200_000

// Sample returns distinct combinations of some fields, as sources.Sampler describes.
func (db *DB) Sample(name string, fields []string) (sample [][]string, err error) {
	shape, err := db.readShape(name)
	if err != nil {
		return nil, db.explain(err)
	}
	row, targets := make([]string, len(fields)), make([]any, len(fields))
	var texts, present []string
	for i, field := range fields {
		if !shape.has(field) {
			return nil, nil
		}
		targets[i] = &row[i]
		texts, present = append(texts, "CAST("+shape.quoted(field)+" AS TEXT)"), append(present, shape.quoted(field)+" IS NOT NULL")
	}
	query := fmt.Sprintf("SELECT DISTINCT %s FROM (SELECT %s FROM %s ORDER BY _rowid_ DESC LIMIT %d) WHERE %s LIMIT %d",
		strings.Join(texts, ", "), shape.quotedList(fields), Quote(name), sampledRows, strings.Join(present, " AND "), sampleSize)
	err = db.each(query, nil, targets, func() error {
		sample = append(sample, slices.Clone(row))
		return nil
	})
	return sample, db.explain(err)
}
