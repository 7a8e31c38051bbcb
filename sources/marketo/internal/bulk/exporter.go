// Package bulk runs Marketo's export jobs within the daily export budget,
// downloads and verifies their files, and turns their CSV into rows. It knows no stream.
package bulk

import (
	"context"
	"encoding/json"
	"time"

	"tapdeck/internal/span"
	"tapdeck/sources"
	"tapdeck/sources/marketo/internal/api"
	"tapdeck/sources/row"
)

const day = 24 * time.Hour

// Config is what exports need of a source's settings.
type Config struct {
	sources.Settings
	// Jobs is export_jobs, Longest max_export_days, and DailyBytes max_daily_export_mb.
	Jobs         int
	Longest      time.Duration
	DailyBytes   int64
	PollInterval time.Duration
	SpoolDir     string
	// CustomKinds lists the account's custom objects that can be exported, whose jobs count against the budget too.
	CustomKinds func(context.Context, *api.Client, sources.Watcher) ([]Kind, error)
}

// Exporter plans, estimates, runs and cancels the exports of one selection.
type Exporter struct {
	Config
	// Budget and Slots, which cap the jobs of all streams together, are the whole run's.
	Budget *Budget
	Slots  *sources.Slots

	client *api.Client
	// refreshEstimated means that an estimate has counted the calls that add up today's exports.
	refreshEstimated bool
}

// NewExporter makes no call.
func NewExporter(client *api.Client, config Config, budget *Budget, slots *sources.Slots) *Exporter {
	return &Exporter{Config: config, Budget: budget, Slots: slots, client: client}
}

// Gauges are today's exports and the jobs under way.
func (ex *Exporter) Gauges() []sources.Gauge {
	running, most := ex.Slots.Usage()
	return []sources.Gauge{
		{Name: "Exports today", Used: ex.Budget.Used(), Limit: ex.DailyBytes, Bytes: true, Daily: true},
		{Name: "Export queue", Used: int64(running), Limit: int64(most)},
	}
}

// ShortestWindow is where halving a window stops.
const ShortestWindow = 15 * time.Minute

// Position is what every export's saved position holds.
type Position struct {
	ExportID string `json:"export_id,omitempty"`
}

// Window runs the export of one window, or resumes it.
func (ex *Exporter) Window(ctx context.Context, task sources.Task, e Kind, o Order, layout Layout) (sources.Outcome, int64, error) {
	at, err := sources.Resume(task.Position, Position{})
	if err != nil {
		return sources.Outcome{}, 0, err
	}
	x := Export{
		Exporter: ex, Kind: e, Task: task, Order: o, Layout: layout, ID: at.ExportID, Divisible: task.Window.Length() > ShortestWindow,
		Save: func(id string) error { return row.Checkpoint(ctx, task.Output, Position{ExportID: id}) },
	}
	size, err := x.Run(ctx)
	return sources.Outcome{MeteredBytes: size}, x.Rows, err
}

// Plan is where the plan of a stream that exports by window starts from.
func (ex *Exporter) Plan() sources.Plan {
	return sources.Plan{
		Closed:  true,
		Windows: sources.Windows{Lag: ex.Lag, Size: sources.Sizing{Shortest: ShortestWindow, Longest: ex.Longest, Align: time.Second}, Slots: ex.Slots},
		Metered: sources.Metered{Quota: ex.Budget, Probe: day},
	}
}

// Abandon cancels a job that is no longer wanted, before it is charged if that is still possible.
func (ex *Exporter) Abandon(e Kind) func(context.Context, sources.Watcher, json.RawMessage) error {
	return func(ctx context.Context, w sources.Watcher, position json.RawMessage) error {
		at, err := sources.Resume(position, Position{})
		if err != nil || at.ExportID == "" {
			return err
		}
		return ex.cancel(ctx, w, e, at.ExportID)
	}
}

func (ex *Exporter) cancel(ctx context.Context, w sources.Watcher, e Kind, id string) error {
	_, err := api.Fetch[job](ctx, ex.client, w, e.step(id, "cancel"))
	if err == nil {
		w.Log().Info("cancelled an export that is no longer wanted", "export", id)
		return nil
	}
	j, statusErr := api.FetchOne(ctx, ex.client, w, e.step(id, "status"), func(job) bool { return true })
	if statusErr != nil || j.is(queued) || j.is(processing) {
		return err
	}
	j.ID = id
	return ex.Budget.charge(ctx, j)
}

// TryByChange asks for an export by updatedAt that is never started, and so costs no quota.
func (ex *Exporter) TryByChange(ctx context.Context, w sources.Watcher, e Kind, key string) error {
	now := ex.client.Now().Add(-time.Minute)
	trial := Order{Format: "CSV", Fields: []string{key}, Filter: Filter{UpdatedAt: PeriodOf(span.Range{From: now.Add(-time.Minute), To: now})}}
	j, err := api.FetchOne(ctx, ex.client, w, e.create(trial), func(j job) bool { return j.ID != "" })
	if err == nil {
		_, _ = api.Fetch[job](ctx, ex.client, w, e.step(j.ID, "cancel")) // Left alone, it would expire.
	}
	return err
}
