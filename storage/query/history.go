package query

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"tapdeck/sources/row"
	"tapdeck/storage/internal/file"
	"tapdeck/storage/sqltext"
)

// tableHistory is what the file remembers of one stream's table.
type tableHistory struct {
	name string
	// versions names the table of its earlier rows, which are right from since on. It is "" if none are kept.
	versions string
	since    time.Time
	// eventTime is the column that dates the rows of a table of events, and eventLayout how it spells a time.
	eventTime, eventLayout string
	// mutable events can change, so only their versions tell how they were.
	mutable bool
	key     []string
	// columns are the table's, and kept those of its versions.
	columns []file.LayoutColumn
	kept    file.Structure
}

// streamTables gives the tables that syncs and extracts fill, by name.
func streamTables(conn *file.Conn) (map[string]*file.Record, error) {
	if version, _ := conn.FormatVersion(); version < len(file.Migrations) { // It may be any SQLite file.
		return nil, &Error{conn.Path + " has no history yet; it begins with the next `tapdeck sync`"}
	}
	return file.StoredRecords(conn, "table_name IN (SELECT name FROM sqlite_schema WHERE type = 'table')")
}

func historyOf(conn *file.Conn, record *file.Record) (h tableHistory, err error) {
	found, err := file.StructureOf(conn, record.Name)
	if err != nil {
		return h, err
	}
	h = tableHistory{name: record.Name, key: found.Key, columns: found.Columns}
	h.mutable = record.Layout.Mutable
	for _, c := range record.Layout.Columns {
		if c.Type != nil && c.Field == record.Layout.EventTime && c.Field != "" {
			h.eventTime, h.eventLayout = c.Name, row.Type(*c.Type).Layout()
		}
	}
	since, err := file.Scalar[string](conn, "SELECT since FROM _history WHERE table_name = ?", h.name)
	if err != nil || since == "" || record.Layout.Versions == "" {
		return h, err
	}
	if edit, err := file.VersionsEdit(conn, record); edit != "" || err != nil {
		return h, err
	}
	h.kept, err = file.StructureOf(conn, record.Layout.Versions)
	if h.kept.Has(file.ValidToColumn) {
		h.versions = record.Layout.Versions
		h.since, _ = row.ParseTime([]byte(since))
	}
	return h, err
}

// hasPast says whether the table's rows can be told at some earlier time.
func (h tableHistory) hasPast() bool { return h.versions != "" || !h.mutable && h.eventTime != "" }

func (h tableHistory) errNoHistory() error {
	return &Error{h.name + " has no history, which takes a key, a finished sync and a `history` that is not off; see `tapdeck status`"}
}

// versionColumns selects the table's columns from its versions, as they were while the row was live.
// Each has the live column's affinity, without which SQLite would use no index through the union of the two.
func (h tableHistory) versionColumns() string {
	selected := make([]string, len(h.columns))
	for i, c := range h.columns {
		selected[i] = sqltext.Quote(c.Name)
		if c.Name == file.DeletedColumn || c.Name == file.MergedColumn || !h.kept.Has(c.Name) {
			selected[i] = "CAST(NULL AS " + sqltext.Quote(cmp.Or(c.Declared, "BLOB")) + ")"
		}
	}
	return strings.Join(selected, ", ")
}

// rowsAt is the query of the table as it was. Events also give the columns in more, which starts with a comma.
func (h tableHistory) rowsAt(at time.Time, more string) string {
	happened := "1"
	if h.eventTime != "" {
		// This bound holds for most rows, so the index must be left to the query's own.
		happened = fmt.Sprintf("NOT coalesce(+%s > %s, 0)", sqltext.Quote(h.eventTime), file.Literal(at.UTC().Format(h.eventLayout)))
	}
	if h.versions == "" {
		return fmt.Sprintf("SELECT *%s FROM main.%s WHERE %s", more, sqltext.Quote(h.name), happened)
	}
	return fmt.Sprintf(`SELECT * FROM main.%[1]s WHERE (_since IS NULL OR +_since <= %[4]s) AND %[5]s
		UNION ALL SELECT %[3]s FROM main.%[2]s WHERE _valid_to > %[4]s AND +_valid_from <= %[4]s AND %[5]s`,
		sqltext.Quote(h.name), sqltext.Quote(h.versions), h.versionColumns(), stamp(at), happened)
}

// stamp is a time in SQL, as versions are dated.
func stamp(t time.Time) string { return file.Literal(t.UTC().Format(row.MillisLayout)) }

// spellMoment spells a time so that typing it back gives no earlier one.
func spellMoment(t time.Time, zone *time.Location) string { return t.In(zone).Format(time.RFC3339) }

// Versioned gives the key's columns of each table that has versions.
func Versioned(path string) (map[string][]string, error) {
	r, err := OpenReader(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = r.Close() }()
	keys := map[string][]string{}
	records, _ := streamTables(r.conn) // An older file has none.
	for name, record := range records {
		if record.Layout.Versions != "" && len(record.Layout.Key) > 0 {
			keys[name] = record.Layout.Key
		}
	}
	return keys, nil
}
