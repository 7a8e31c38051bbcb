package pendo

import (
	"context"
	"fmt"
	"net/url"
	"strings"
	"time"

	"tapdeck/sources"
	"tapdeck/sources/jsonrow"
	"tapdeck/sources/row"
)

const (
	// historyKept is how far back a visitor's history goes.
	historyKept = 180 * day
	// mostVisitorsAtOnce bounds the ids that wait in memory for their calls.
	mostVisitorsAtOnce = 10_000
	// identifiedOnly is the stored name of the selection without anonymous visitors.
	identifiedOnly = "identified"
)

// history declares the stream of visitors' histories. It is read day by day and
// within a day visitor by visitor, so a position is one id however many visitors there are.
type history struct{}

type historyPosition struct {
	// After is the last visitor that is done.
	After string `json:"after"`
}

func (history) stream(c *client) sources.Stream {
	layout := jsonrow.Layout{Columns: keyedSchema("visitor_history"), Time: "ts", Identifies: func(field string) bool {
		return field != "lastTs" && field != "duration" && field != "count" && !isMeasure(field)
	}}
	// Slots of its own: a day takes so many calls that sharing them would shut the other streams out.
	slots := sources.NewSlots(c.Concurrency, "Waiting for another day's histories to finish")
	refusals := &refusedHistories{client: c}
	return sources.Stream{
		Name: "visitor_history", Doc: "One row per step of a visitor's sessions. It costs a call per visitor and day.", Kind: sources.Windowed,
		Columns: layout.Columns, Key: []string{"visitorId", row.DerivedKey}, TimeColumn: "ts", Partition: appField, Estimate: c.estimateHistory,
		Prepare: func(ctx context.Context, w sources.Watcher) (sources.Plan, error) {
			// One call gives 24 hours.
			windows := sources.Sizing{Shortest: day, Longest: day, Align: time.Hour}
			plan := sources.Plan{
				Selection: c.selection(true),
				Parts:     sources.Parts{Names: c.historyParts(), Only: withinApps(c.apps)},
				Windows:   sources.Windows{Lag: c.Lag, Size: windows, Slots: slots},
			}
			if !c.anonymous {
				plan.Parts.Without = sources.Prefixed{Column: "visitorId", Prefix: anonymousPrefix}
			}
			if err := c.checkKey(ctx, w); err != nil {
				return plan, err
			}
			plan.Note, plan.Windows.ReadAllAgain = refusals.openPass(), refusals.needsExtraRead(ctx, w)
			return plan, nil
		},
		Read: func(ctx context.Context, task sources.Task) (sources.Outcome, error) {
			outcome := sources.Outcome{KeptFrom: c.historyKeptFrom()}
			if !task.Window.To.After(outcome.KeptFrom) {
				return outcome, nil
			}
			rows := newTwinRows(&keyedRows{Decoder: jsonrow.NewDecoder(task.Output, layout)}, false)
			return outcome, (&historyReader{client: c, task: task, rows: rows, refusals: refusals}).read(ctx)
		},
	}
}

func (c *client) historyKeptFrom() time.Time {
	return c.gate.Now().Add(time.Hour - historyKept).Truncate(time.Hour)
}

func historyPath(visitor string, from time.Time) string {
	return fmt.Sprintf("/visitor/%s/history?starttime=%d", url.PathEscape(visitor), from.UnixMilli())
}

// historyParts are the apps, marked if anonymous visitors are left out, so that letting them in reads the range again.
func (c *client) historyParts() []string {
	if c.anonymous {
		return c.apps
	}
	return strings.Split(identifiedOnly+strings.Join(c.apps, ","+identifiedOnly), ",")
}
