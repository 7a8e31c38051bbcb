package query

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"tapdeck/internal/parse"
	"tapdeck/storage/internal/file"
	"tapdeck/storage/sqltext"
)

// Changes asks for what syncs saw change in a table after one time and through another, which may be zero.
type Changes struct {
	Table          string
	After, Through time.Time
	// Columns, if any, leave only the changes of their values.
	Columns     []string
	NewestFirst bool
}

// SQL gives the query of the changes, and the time from which the file has them all.
func (c Changes) SQL(path string) (query string, since time.Time, err error) {
	err = withHistory(path, c.Table, func(r *Reader, h tableHistory) error {
		columns, err := c.compared(r, h)
		query, since = c.query(h, columns), h.since
		return err
	})
	return query, since, err
}

// VersionsSQL gives the query of one row as it is and was, newest first. key is SQL for the value of each column of the table's key.
func VersionsSQL(path, table string, key []string) (query string, err error) {
	err = withHistory(path, table, func(_ *Reader, h tableHistory) error {
		fields := file.QuoteAll(h.fields())
		isRow := fmt.Sprintf("(%s) IS (%s)", file.QuoteAll(h.key), strings.Join(key, ", "))
		query = fmt.Sprintf(`SELECT coalesce(_since, %[1]s) AS _valid_from, NULL AS _valid_to, %[2]s, NULL AS _deleted_at, NULL AS _merged_into FROM %[3]s WHERE %[5]s
UNION ALL SELECT _valid_from, _valid_to, %[2]s, _deleted_at, _merged_into FROM %[4]s WHERE %[5]s
ORDER BY 2 DESC NULLS FIRST, 1 DESC`, stamp(h.since), fields, sqltext.Name(h.name), sqltext.Name(h.versions), isRow)
		return nil
	})
	return query, err
}

func withHistory(path, table string, use func(*Reader, tableHistory) error) error {
	r, err := OpenReader(path)
	if err != nil {
		return err
	}
	defer func() { _ = r.Close() }()
	records, err := streamTables(r.conn)
	if err != nil {
		return err
	}
	record := records[strings.ToLower(table)]
	if record == nil {
		return &Error{fmt.Sprintf("%.60q is no table that a sync fills; %s", table, parse.Suggest(table, slices.Sorted(maps.Keys(records))))}
	}
	switch h, err := historyOf(r.conn, record); {
	case err != nil:
		return r.conn.Explain(err)
	case h.versions == "" && h.hasPast():
		return &Error{fmt.Sprintf("%s holds events, which do not change; query it by %s", h.name, h.eventTime)}
	case h.versions == "" || len(h.key) == 0:
		return h.errNoHistory()
	default:
		return use(r, h)
	}
}

// fields are the columns that hold the source's values, and so have versions.
func (h tableHistory) fields() (names []string) {
	for _, c := range h.columns {
		if h.kept.Has(c.Name) && (c.Name == file.ExtraColumn || !slices.Contains(file.OwnColumns, c.Name)) {
			names = append(names, c.Name)
		}
	}
	return names
}

// compared finds the columns that were asked for, also by the API's spelling.
func (c Changes) compared(r *Reader, h tableHistory) (columns []string, err error) {
	all := h.fields()
	if len(c.Columns) == 0 {
		return all, nil
	}
	spellings := r.vocabularyOf([]definition{{name: h.name}}).spellings
	for _, typed := range c.Columns {
		name := strings.ToLower(typed)
		if !slices.Contains(all, name) {
			name = spellings[name].column
		}
		if !slices.Contains(all, name) {
			return nil, &Error{fmt.Sprintf("%s has no column %.60q; %s", h.name, typed, parse.Suggest(typed, all))}
		}
		if !slices.Contains(columns, name) {
			columns = append(columns, name)
		}
	}
	return columns, nil
}

// query compares each version (o) with what followed it (n), which is a version or the live row.
// A version that was replaced in the moment it came was never seen to hold, and is passed over.
// The plus keeps SQLite on the index of the key, since one sync gives many versions the same time.
func (c Changes) query(h tableHistory, columns []string) string {
	if c.After.Before(h.since) {
		c.After = h.since
	}
	within := func(column string) string {
		if c.Through.IsZero() {
			return column + " > " + stamp(c.After)
		}
		return fmt.Sprintf("%s > %s AND %[1]s <= %[3]s", column, stamp(c.After), stamp(c.Through))
	}
	live, versions := sqltext.Name(h.name), sqltext.Name(h.versions)
	oldKey, newKey := eachOf(h.key, "o.%[1]s", ", "), eachOf(h.key, "n.%[1]s", ", ")
	sameKey := eachOf(h.key, "o.%[1]s IS n.%[1]s", " AND ")
	const replaced = "o._deleted_at IS NULL AND o._valid_from < o._valid_to"
	var parts []string
	for _, next := range []struct{ table, from, follows, held string }{
		{live, "n._since", "1", "1"},
		{versions, "n._valid_from", "n._valid_to >= o._valid_to AND (n._valid_from < n._valid_to OR n._deleted_at IS NOT NULL)", "n._valid_from < n._valid_to"},
	} {
		pick := func(side string) string {
			return "CASE c.value " + eachOf(columns, "WHEN %[2]d THEN "+side+".%[1]s", " ") + " END"
		}
		parts = append(parts, fmt.Sprintf("SELECT %s, 'changed', CASE c.value %s END, %s, %s, o._valid_to, c.value\n  FROM %s o CROSS JOIN %s n ON %s AND +%s = +o._valid_to AND %s CROSS JOIN json_each(%s) c\n  WHERE %s AND %s",
			oldKey, eachOf(columns, "WHEN %[2]d THEN %[3]s", " "), pick("o"), pick("n"), versions, next.table, sameKey, next.from, next.follows, differing(columns), within("o._valid_to"), replaced))
		if len(c.Columns) == 0 {
			parts = append(parts, fmt.Sprintf("SELECT %s, 'added', NULL, NULL, NULL, %s, -1 FROM %s n\n  WHERE %s AND %s AND NOT EXISTS (SELECT 1 FROM %s o WHERE %s AND o._valid_to = +%[2]s AND %[8]s)",
				newKey, next.from, next.table, within(next.from), next.held, versions, sameKey, replaced))
		}
	}
	if len(c.Columns) == 0 {
		parts = append(parts, fmt.Sprintf("SELECT %s, iif(o._merged_into IS NULL, 'deleted', 'merged'), NULL, NULL, +o._merged_into, o._valid_to, %d FROM %s o\n  WHERE %s AND o._deleted_at IS NOT NULL",
			oldKey, len(columns), versions, within("o._valid_to")))
	}
	keys, order := eachOf(h.key, "k%[2]d", ", "), "ASC"
	if c.NewestFirst {
		order = "DESC"
	}
	return fmt.Sprintf("WITH _changes (%s, change, field, before, after, seen_at, place) AS (\n%s\n)\n"+
		`SELECT %s, change, field AS "column", before AS old, after AS new, seen_at FROM _changes ORDER BY _changes.seen_at %s, %[1]s, _changes.place`,
		keys, strings.Join(parts, "\nUNION ALL "), eachOf(h.key, "k%[2]d AS %[1]s", ", "), order)
}

// differing is SQL for a JSON array of the places of the columns whose values differ. It is grouped, since SQLite limits an expression's depth.
func differing(columns []string) string {
	const group = 100
	tests := make([]string, len(columns))
	for i, name := range columns {
		tests[i] = fmt.Sprintf("iif(o.%s IS n.%[1]s, '', '%d,')", sqltext.Quote(name), i)
	}
	var groups []string
	for some := range slices.Chunk(tests, group) {
		groups = append(groups, "("+strings.Join(some, " || ")+")")
	}
	return "'[' || rtrim(" + strings.Join(groups, " || ") + ", ',') || ']'"
}

// eachOf fills a format for each column with its name, its place, and its name as text.
func eachOf(columns []string, format, between string) string {
	filled := make([]string, len(columns))
	for i, name := range columns {
		filled[i] = fmt.Sprintf(format, sqltext.Quote(name), i, file.Literal(name))
	}
	return strings.Join(filled, between)
}
