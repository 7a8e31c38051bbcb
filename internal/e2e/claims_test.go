//go:build unix

package e2e_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"tapdeck/internal/span"
	"tapdeck/storage"
	"tapdeck/storage/sqltext"
	"tapdeck/sync/enginetest"
)

// storedRow is a row with its values and their types, without the time at which it was read.
type storedRow struct {
	table, values string
	// place is what puts it in a range: an event's time, or a lead's id.
	place string
}

// rowSet counts each row.
type rowSet map[storedRow]int

func valueOf(t *testing.T, path, query string) string {
	t.Helper()
	_, rows := enginetest.Query(t, path, query)
	return fmt.Sprint(rows[0][0])
}

func formatOf(t *testing.T, path string) string { return valueOf(t, path, "PRAGMA user_version") }

// liveRows are those of all tables but tapdeck's own. It is far quicker than contents.
func liveRows(t *testing.T, path string) rowSet {
	t.Helper()
	_, columns := enginetest.Query(t, path, `SELECT s.name, c.name FROM sqlite_schema s, pragma_table_info(s.name) c
		WHERE s.type = 'table' AND (s.name NOT GLOB '_*' OR s.name GLOB '_extract_*') AND s.name NOT GLOB 'sqlite_*' AND c.name NOT IN ('_as_of', '_since') ORDER BY 1, 2`)
	values, places, conditions := map[string]string{}, map[string]string{}, map[string]string{}
	for _, column := range columns {
		table, name := column[0].(string), column[1].(string)
		values[table] += fmt.Sprintf(", '%s=' || nullif(quote(%s), 'NULL')", name, sqltext.Quote(name))
		switch {
		case name == "_deleted_at":
			conditions[table] = "WHERE _deleted_at IS NULL"
		case name == "activity_date", name == "guide_timestamp", name == "hour", name == "id" && table == "marketo_leads":
			places[table] = " || " + name
		}
	}
	rows, queries := rowSet{}, []string{}
	for table := range values {
		queries = append(queries, fmt.Sprintf("SELECT '%s', concat_ws(' '%s), ''%s FROM %s %s",
			strings.TrimPrefix(table, "_extract_"), values[table], places[table], table, conditions[table]))
	}
	if len(queries) > 0 {
		_, all := enginetest.Query(t, path, strings.Join(queries, " UNION ALL "))
		for _, row := range all {
			rows[storedRow{row[0].(string), row[1].(string), fmt.Sprint(row[2])}]++
		}
	}
	return rows
}

func (s rowSet) where(keep func(storedRow) bool) rowSet {
	kept := maps.Clone(s)
	maps.DeleteFunc(kept, func(row storedRow, _ int) bool { return !keep(row) })
	return kept
}

func (s rowSet) of(table string) rowSet {
	return s.where(func(row storedRow) bool { return row.table == table })
}

func (s rowSet) without(other rowSet) rowSet {
	return s.where(func(row storedRow) bool { return s[row] > other[row] })
}

func wantNone(t *testing.T, what string, rows rowSet) {
	t.Helper()
	if len(rows) > 0 {
		t.Errorf("%d rows are %s, such as %.600s", len(rows), what, slices.Collect(maps.Keys(rows))[0])
	}
}

func wantExactly(t *testing.T, got, want rowSet) {
	t.Helper()
	wantNone(t, "missing", want.without(got))
	wantNone(t, "unwanted", got.without(want))
}

// wantIntact checks the file's pages, and that it has each table as it has noted it.
func wantIntact(t *testing.T, path string) {
	t.Helper()
	if result := valueOf(t, path, "PRAGMA integrity_check"); result != "ok" {
		t.Fatal(result)
	}
	if formatOf(t, path) != "0" {
		saved, err := storage.Inspect(path)
		must(t, err)
		if len(saved.Edited) > 0 {
			t.Errorf("it looks edited by hand: %v", saved.Edited)
		}
	}
}

// claims runs a query for streams, each with the two ends of a range.
func claims(t *testing.T, path, query string) map[string]span.Ranges {
	t.Helper()
	claimed := map[string]span.Ranges{}
	if formatOf(t, path) == "0" {
		return claimed
	}
	_, rows := enginetest.Query(t, path, query)
	for _, row := range rows {
		claimed[row[0].(string)] = claimed[row[0].(string)].With(span.Range{From: timeOf(t, row[1].(string)), To: timeOf(t, row[2].(string))})
	}
	return claimed
}

const coveredRanges = "SELECT replace(stream, '_extract_', ''), from_time, to_time FROM _coverage"

func timeOf(t *testing.T, text string) time.Time {
	t.Helper()
	at, err := time.Parse(time.RFC3339, text)
	must(t, err)
	return at
}
