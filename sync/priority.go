package sync

import (
	"context"

	"tapdeck/sources"
)

// setBacklog publishes the bytes that the stream expects still to be charged.
func (w *worker) setBacklog(bytes int64) {
	changed := false
	w.locked(func() { changed, w.backlog = bytes != w.backlog, bytes })
	if changed {
		w.source.backlogChanged.raise()
	}
}

// giveWay keeps a short quota for the streams listed earlier. It returns a
// wait while they are using it, and their BudgetSpent once they have.
func (w *worker) giveWay(quota sources.Quota, cost int64) (sources.Wait, error) {
	if quota == nil {
		return sources.Wait{}, nil
	}
	left, now := quota.Left()-cost, w.now()
	for _, earlier := range w.engine.allWorkers() {
		if earlier == w {
			break
		}
		var backlog int64
		var park *parked
		earlier.locked(func() { backlog, park = earlier.backlog, earlier.parked })
		if earlier.source != w.source || backlog == 0 {
			continue
		}
		if left -= backlog; left >= 0 {
			continue
		}
		if park != nil && (park.Until.After(now) || !w.engine.waitsForBudget()) {
			return sources.Wait{}, &sources.BudgetSpent{Reason: park.Reason, Until: park.Until}
		}
		reason := "Leaving today's quota to " + earlier.name + ", which is listed first in streams"
		return sources.Wait{Cause: sources.Budget, Reason: reason}, nil
	}
	return sources.Wait{}, nil
}

// backlogAhead is what the streams listed earlier expect still to be charged.
func (w *worker) backlogAhead() (bytes int64) {
	for _, earlier := range w.engine.allWorkers() {
		if earlier == w {
			break
		}
		if earlier.source == w.source {
			earlier.locked(func() { bytes += earlier.backlog })
		}
	}
	return bytes
}

// awaitQuota is giveWay for a read whose cost is unknown.
func (r *read) awaitQuota(ctx context.Context, quota sources.Quota) error {
	for ctx.Err() == nil {
		changed := r.worker.source.backlogChanged.wait()
		yield, err := r.worker.giveWay(quota, 0)
		if err != nil || yield.Reason == "" {
			return err
		}
		over := r.Waiting(yield)
		select {
		case <-changed:
		case <-ctx.Done():
		}
		over()
	}
	return ctx.Err()
}

func (e *Engine) waitsForBudget() bool { return e.options.Continuous || e.options.WaitForBudget }
