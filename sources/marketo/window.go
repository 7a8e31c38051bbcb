package marketo

import (
	"context"
	"encoding/json"
	"time"

	"tapdeck/sources"
	"tapdeck/sources/row"
)

// shortestExport is where halving a window stops.
const shortestExport = 15 * time.Minute

// exportPosition is what every export's saved position holds.
type exportPosition struct {
	ExportID string `json:"export_id,omitempty"`
}

// exportWindow runs the export of one window, or resumes it.
func (c *client) exportWindow(ctx context.Context, task sources.Task, e export, o order, layout csvLayout) (sources.Outcome, int64, error) {
	at, err := sources.Resume(task.Position, exportPosition{})
	if err != nil {
		return sources.Outcome{}, 0, err
	}
	x := exporter{
		client: c, export: e, task: task, order: o, layout: layout, id: at.ExportID, divisible: task.Window.Length() > shortestExport,
		save: func(id string) error { return row.Checkpoint(ctx, task.Output, exportPosition{id}) },
	}
	size, err := x.run(ctx)
	return sources.Outcome{MeteredBytes: size}, x.rows, err
}

func (c *client) exportPlan() sources.Plan {
	return sources.Plan{
		Closed:  true,
		Windows: sources.Windows{Lag: c.Lag, Size: sources.Sizing{Shortest: shortestExport, Longest: c.longestExport, Align: time.Second}, Slots: c.jobs},
		Metered: sources.Metered{Quota: &c.exports, Probe: day},
	}
}

// abandon cancels a job that is no longer wanted, before it is charged if that is still possible.
func (c *client) abandon(e export) func(context.Context, sources.Watcher, json.RawMessage) error {
	return func(ctx context.Context, w sources.Watcher, position json.RawMessage) error {
		at, err := sources.Resume(position, exportPosition{})
		if err != nil || at.ExportID == "" {
			return err
		}
		return c.cancel(ctx, w, e, at.ExportID)
	}
}

func (c *client) cancel(ctx context.Context, w sources.Watcher, e export, id string) error {
	_, err := fetch[job](ctx, c, w, e.step(id, "cancel"))
	if err == nil {
		w.Log().Info("cancelled an export that is no longer wanted", "export", id)
		return nil
	}
	j, statusErr := fetchOne(ctx, c, w, e.step(id, "status"), func(job) bool { return true })
	if statusErr != nil || j.is(queued) || j.is(processing) {
		return err
	}
	j.ID = id
	return c.exports.charge(ctx, j)
}
