package sync

import (
	"context"

	"tapdeck/internal/clock"
	"tapdeck/internal/wake"
	"tapdeck/sources"
	"tapdeck/sync/internal/quota"
)

// quotaTurn is a stream's place among those that share a source's daily quota.
type quotaTurn struct {
	place *quota.Place
	queue *quota.Queue
	clock clock.Clock
	// waits means that the run sleeps through a spent budget.
	waits bool
}

// ask returns the wait, if there is one, before so many bytes may be spent.
func (t quotaTurn) ask(of sources.Quota, bytes int64) (sources.Wait, error) {
	return t.place.GiveWay(of, bytes, t.clock.Now(), t.waits)
}

// await returns once no other stream goes first.
func (t quotaTurn) await(ctx context.Context, of sources.Quota, w sources.Watcher) error {
	for ctx.Err() == nil {
		changed := t.queue.Changed.Next()
		yield, err := t.ask(of, 0)
		if err != nil || yield.Reason == "" {
			return err
		}
		over := w.Waiting(yield)
		wake.Awaits(changed, ctx.Done())
		over()
	}
	return ctx.Err()
}
