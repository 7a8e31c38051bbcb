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
	// NothingOlder means that Ranges reach back to the source's oldest row.
	NothingOlder bool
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
			Wanted        span.Range  `json:"wanted"`
			Remainder     struct {
				Part string `json:"part"`
			} `json:"remainder"`
		}
		state, _ := file.Scalar[string](r.reader.conn, "SELECT state FROM _bookmarks WHERE stream = ?", table) // It may be any SQLite file.
		if json.Unmarshal([]byte(state), &bookmark) != nil {
			continue
		}
		ranges := v.coverage(table).With(bookmark.Provisional...)
		tables = append(tables, Fetched{
			Table: table, ByTime: bookmark.Kind == "windowed", Ranges: ranges, PartlyExpired: bookmark.PartlyExpired, LastPass: bookmark.LastPass,
			NothingOlder: bookmark.Remainder.Part != "" && len(ranges) > 0 && !ranges[0].From.After(bookmark.Wanted.From),
		})
	}
	return tables
}
