package sync_test

import (
	"context"
	"fmt"
	"testing"

	"tapdeck/internal/clock/clocktest"
	"tapdeck/sources"
	"tapdeck/sources/row"
	"tapdeck/sync/enginetest"
)

// newcomer has one stream, with nothing declared that could be left out.
func newcomer(t *testing.T, change func(*sources.Stream)) *enginetest.Harness {
	stream := sources.Stream{Name: "s", Read: func(ctx context.Context, task sources.Task) (sources.Outcome, error) {
		task.Windowed.ReleaseSlot()
		rows := row.NewRows(task.Output)
		if _, err := rows.Column(row.Column{Name: "id", Type: row.Integer}); err != nil || task.Metered.GiveWay(ctx) != nil {
			return sources.Outcome{}, err
		}
		rows.Int(0, task.Window.From.Unix())
		_ = rows.EndRow(ctx)
		return sources.Outcome{}, rows.Flush(ctx)
	}}
	change(&stream)
	h := enginetest.New(t, clocktest.New(t0), sources.Connector{
		Type: "new",
		Configure: func(sources.Options, sources.Settings) sources.Opener {
			return func(sources.Env) sources.Source { return sources.Source{Streams: []sources.Stream{stream}} }
		},
	})
	h.Configure("sources: {new: {start_date: 3d}}")
	return h
}

func TestAStreamThatLeavesOutWhatIsOptionalRuns(t *testing.T) {
	for kind, rows := range map[sources.Kind]int{"": 1, sources.Snapshot: 1, sources.Cursor: 1, sources.Windowed: 3} {
		h := newcomer(t, func(s *sources.Stream) { s.Kind = kind })
		h.MustSync()
		h.Want("SELECT count(*) FROM new_s", fmt.Sprintf("[[%d]]", rows))
	}
}

func TestAStreamThatCannotRunIsRefusedByName(t *testing.T) {
	for words, change := range map[string]func(*sources.Stream){
		"no Read":       func(s *sources.Stream) { s.Read = nil },
		"needs a Key":   func(s *sources.Stream) { s.Entity = true },
		`Key "id"`:      func(s *sources.Stream) { s.Key = []string{"id"} },
		"its Tombstone": func(s *sources.Stream) { s.DeletedBy = &sources.Tombstones{} },
	} {
		enginetest.WantWords(t, fmt.Sprint(newcomer(t, change).Refusal()), `stream "s`, words)
	}
}
