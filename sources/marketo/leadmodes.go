package marketo

import (
	"context"
	"fmt"
	"time"

	"tapdeck/internal/span"
	"tapdeck/sources"
)

// What a covered range of leads means depends on the filter that read it, so
// each way of reading is a part with coverage of its own. With `lead_fields` the parts
// are its pieces, such as updatedAt/email. The names are stored.
const (
	byChange   = "updatedAt"
	byCreation = "createdAt"
	// olderLeads are those created before the time from which changes are read.
	olderLeads = "all_leads"
)

const (
	missingFilterMemory = "no_updated_at_filter"
	// askForFilterAgain notices an upgraded subscription, for the price of one refused call.
	askForFilterAgain = 7 * day
)

func (c *client) filterRefusedAt(memory string) time.Time {
	return sources.Recall(c.Memory, memory, time.Time{})
}

// lacksChangeFilter goes by one of the memories of a refusal.
func (c *client) lacksChangeFilter(memory string) bool { return !c.filterRefusedAt(memory).IsZero() }

// retryChangeFilter renews or drops an old refusal. A price expects the try to be refused too.
// It comes before the plan: planning by the filter just to be refused would give up a round under way.
func (c *client) retryChangeFilter(ctx context.Context, w sources.Watcher, memory string, e export, key string) error {
	refusedAt, now := c.filterRefusedAt(memory), c.gate.Now()
	if refusedAt.IsZero() || c.Estimating || now.Sub(refusedAt) < askForFilterAgain {
		return nil
	}
	switch err := c.tryByChange(ctx, w, e, key); {
	case ctx.Err() != nil:
		return ctx.Err()
	case err == nil:
		refusedAt = time.Time{}
	case hasCode(err, codeUnsupportedFilter):
		refusedAt = now
	default: // That says nothing of the filter, so it is tried again tomorrow.
		refusedAt = now.Add(day - askForFilterAgain)
	}
	return sources.Remember(ctx, c.Memory, memory, refusedAt)
}

// tryByChange asks for an export by updatedAt that is never started, and so costs no quota.
func (c *client) tryByChange(ctx context.Context, w sources.Watcher, e export, key string) error {
	now := c.gate.Now().Add(-time.Minute)
	trial := order{Format: "CSV", Fields: []string{key}, Filter: filter{UpdatedAt: spanOf(span.Range{From: now.Add(-time.Minute), To: now})}}
	j, err := fetchOne(ctx, c, w, e.create(trial), func(j job) bool { return j.ID != "" })
	if err == nil {
		_, _ = fetch[job](ctx, c, w, e.step(j.ID, "cancel")) // Left alone, it would expire.
	}
	return err
}

// noteChangeFilter takes the error of an export by updatedAt, and returns that of the read.
func (c *client) noteChangeFilter(ctx context.Context, memory string, err error) error {
	if !hasCode(err, codeUnsupportedFilter) {
		return err
	}
	if err := sources.Remember(ctx, c.Memory, memory, c.gate.Now()); err != nil {
		return err
	}
	return fmt.Errorf("%w: this account lacks the updatedAt filter", sources.ErrPlanOutdated)
}
