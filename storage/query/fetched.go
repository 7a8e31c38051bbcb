package query

import (
	"encoding/json"
	"time"

	"tapdeck/internal/span"
	"tapdeck/storage/internal/file"
)

// Fetched is what the file has of one stream's table.
type Fetched struct {
	Table string
	// ByTime means that the table has the rows of Ranges and no others. They include what has yet to settle.
	ByTime bool
	Ranges span.Ranges
	// PartlyExpired were read after the vendor had deleted some kinds of row.
	PartlyExpired span.Ranges
	// LastPass is zero until the stream has been read to its end.
	LastPass time.Time
}

// Fetched describes the streams' tables that the query reads.
func (r *Result) Fetched() (tables []Fetched) {
	v := reviewer{reader: r.reader}
	for _, table := range r.Tables {
		var bookmark struct {
			Kind          string      `json:"kind"`
			Provisional   span.Ranges `json:"provisional"`
			PartlyExpired span.Ranges `json:"faded"`
			LastPass      time.Time   `json:"last_pass"`
		}
		state, _ := file.Scalar[string](r.reader.conn, "SELECT state FROM _bookmarks WHERE stream = ?", table) // It may be any SQLite file.
		if json.Unmarshal([]byte(state), &bookmark) != nil {
			continue
		}
		tables = append(tables, Fetched{
			Table: table, ByTime: bookmark.Kind == "windowed", Ranges: v.coverage(table).With(bookmark.Provisional...), PartlyExpired: bookmark.PartlyExpired, LastPass: bookmark.LastPass,
		})
	}
	return tables
}
