package storage

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"tapdeck/sources"
	"tapdeck/storage/internal/file"
	"tapdeck/storage/sqltext"
)

// roundLongFractions makes numbers of those that format 1 kept as blobs, which sort after every number.
func roundLongFractions(conn *file.Conn) error {
	type place struct {
		table string
		file.Field
	}
	var p place
	places, err := file.Collect(conn, &p, `SELECT c.table_name, c.column_name, c.source_name FROM _columns c, pragma_table_info(c.table_name) i
		WHERE c.type = 'number' AND i.name = c.column_name AND NOT i.pk`, nil, &p.table, &p.SQLName, &p.Name)
	if err != nil {
		return err
	}
	for _, p := range places {
		long := fmt.Sprintf("typeof(%s) = 'blob' AND %s", sqltext.Quote(p.SQLName), isLongFraction(p.SQLName))
		found, err := file.Scalar[bool](conn, fmt.Sprintf("SELECT 1 FROM %s WHERE %s LIMIT 1", sqltext.Quote(p.table), long))
		if err != nil {
			return err
		} else if !found {
			continue
		}
		columns, err := file.Column[string](conn, "SELECT lower(name) FROM pragma_table_info(?)", p.table)
		if err != nil {
			return err
		}
		statement := roundKeepingDigits(p.table, p.Field, long)
		if !slices.Contains(columns, file.ExtraColumn) {
			statement = addExtra(p.table) + ";" + statement
		}
		if err := conn.Exec(statement); err != nil {
			return err
		}
	}
	return nil
}

// declare returns the tables' records. Where an old one does not say which columns name a person, the connectors' streams do.
func (pf personFinder) declare(version int, streams []sources.Stream) (map[string]*file.Record, error) {
	findings, err := file.DetectEdits(pf.conn, version)
	known, sourcesErr := file.Column[string](pf.conn, "SELECT source FROM _sources ORDER BY length(source) DESC")
	taps, tapsErr := file.Column[string](pf.conn, "SELECT source FROM _bookmarks WHERE stream = source || '_*'")
	records := map[string]*file.Record{}
	for _, name := range slices.Sorted(maps.Keys(findings)) {
		r := findings[name].Record
		records[name] = r
		for _, source := range known {
			if r.Source == "" && strings.HasPrefix(name, source+"_") {
				r.Source = source
			}
		}
		if r.Layout.People.Fields != nil || r.Layout.People.AnyEmail {
			continue
		}
		if slices.Contains(taps, r.Source) {
			r.Layout.People.AnyEmail = true
			continue
		}
		for _, stream := range streams {
			prefix, open := strings.CutSuffix(r.Source+"_"+stream.Name, "*")
			if stream.People.Fields == nil || (name != prefix && (!open || !strings.HasPrefix(name, prefix))) {
				continue
			}
			r.Layout.People = stream.People
			if open {
				err = errors.Join(err, pf.guessLink(r))
			}
		}
	}
	for _, r := range records {
		if p := &r.Layout.People; p.AnyEmail && !p.Links && p.Records == nil && !slices.Contains(taps, r.Source) && !IsExtract(r.Name) {
			p.Records = recordsByName(r, records)
		}
	}
	return records, errors.Join(err, sourcesErr, tapsErr)
}

// recordsByName serves a JSON API's table of format 2. A child's key begins with its parent's, in fields such as users.id.
func recordsByName(r *file.Record, records map[string]*file.Record) []sources.RecordKey {
	keyOf := func(r *file.Record) sources.RecordKey {
		key := sources.RecordKey{Stream: strings.TrimPrefix(r.Name, r.Source+"_")}
		for _, name := range r.Layout.Key {
			if at := slices.IndexFunc(r.Layout.Columns, file.Named(name)); at >= 0 {
				key.Fields = append(key.Fields, r.Layout.Columns[at].Field)
			}
		}
		return key
	}
	own := keyOf(r)
	keys := []sources.RecordKey{own}
	for _, other := range records {
		above := keyOf(other)
		n, prefix := len(above.Fields), above.Stream+"."
		if other.Source == r.Source && n > 0 && n < len(own.Fields) && own.Fields[n-1] == prefix+above.Fields[n-1] {
			keys = append(keys, sources.RecordKey{Stream: above.Stream, Fields: own.Fields[:n]})
		}
	}
	return keys
}

// guessLink finds a custom object's link to leads by its name, or as the only whole number that we have indexed.
func (pf personFinder) guessLink(r *file.Record) error {
	indexed, err := file.Column[string](pf.conn, "SELECT name FROM sqlite_schema WHERE type = 'index' AND tbl_name = ?", r.Name)
	var byName, byIndex []string
	for _, c := range r.Layout.Columns {
		if strings.EqualFold(c.Field, "leadId") {
			byName = append(byName, c.Field)
		} else if c.Declared == "INTEGER" && slices.Contains(indexed, file.KeyIndex(r.Name)+c.Name) {
			byIndex = append(byIndex, c.Field)
		}
	}
	if links := slices.Concat(byName, byIndex); len(byName) == 1 || len(links) == 1 {
		r.Layout.People = sources.People{Fields: map[string]sources.Identifier{links[0]: sources.LeadID}}
	}
	return err
}
