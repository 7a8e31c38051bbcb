package sources

import (
	"encoding/json"
	"time"

	"tapdeck/internal/problem"
	"tapdeck/internal/span"
	"tapdeck/sources/row"
)

// Task is one call of Stream.Read.
type Task struct {
	// Output takes the rows and the checkpoints.
	Output  row.Output
	Watcher Watcher
	// Position is the last Checkpoint of this read, or nil. Resume decodes it.
	Position json.RawMessage
	// Window is in whole seconds, never empty and never in the future. For a
	// stream that is not windowed it is the configured start to the present.
	Window span.Range
	// Plan is what Prepare returned for this pass.
	Plan Plan

	// Most streams need none of the rest.

	// Parts are the names of the parts to read; nil is everything.
	Parts []string
	// Fresh forbids rows that the source produced before this call, as in a saved export: newer copies may have gone out.
	Fresh bool
	// Stored is nil unless the rows go to a file.
	Stored StoredRows
	// Forgotten is nil unless somebody was forgotten. It reports whether a row with this value in the field is kept out of the file.
	Forgotten func(field, value string) bool
	// Member defines or redefines a table of a group, and returns its output. A
	// stream that is no group may use it for a side table, such as one that MergedBy names.
	Member   func(Stream) (row.Output, error)
	Windowed WindowedTask
	Metered  MeteredTask
}

// Resume decodes a saved position, or returns start if there is none.
func Resume[Position any](position json.RawMessage, start Position) (Position, error) {
	if len(position) == 0 {
		return start, nil
	}
	var saved Position
	if err := json.Unmarshal(position, &saved); err != nil {
		return start, &problem.Problem{What: "the stream's saved position cannot be read", Next: "restart its backfill; its rows are kept", Err: err}
	}
	return saved, nil
}

// Outcome is what a finished window reports. Most reads return the zero value.
type Outcome struct {
	// KeptFrom, if set, is the oldest time that the vendor still keeps. Any
	// part of the window before it is recorded as expired, not as fetched.
	KeptFrom time.Time
	// ShortLivedFrom, if set, is KeptFrom for the rows that Parts.ShortLived describes.
	ShortLivedFrom time.Time
	// MeteredBytes is what the window took of a Metered stream's quota.
	MeteredBytes int64
}
