package marketo

import (
	"context"
	"fmt"
	"time"

	"tapdeck/sources"
	"tapdeck/sources/marketo/internal/api"
	"tapdeck/sources/marketo/internal/bulk"
)

const (
	missingFilterMemory = "no_updated_at_filter"
	// askForFilterAgain notices an upgraded subscription, at the cost of one refused call.
	askForFilterAgain = 7 * day
)

// changeFilter remembers whether the account refuses exports by updatedAt.
type changeFilter struct {
	client  *api.Client
	exports *bulk.Exporter
	memory  sources.Memory
	// key is the memory's.
	key        string
	estimating bool
}

func newChangeFilter(a *account, key string) changeFilter {
	return changeFilter{client: a.client, exports: a.exports, memory: a.env.Memory, key: key, estimating: a.env.Estimating}
}

func (f changeFilter) noteRefusal(ctx context.Context) error {
	return sources.Remember(ctx, f.memory, f.key, f.client.Now())
}

func (f changeFilter) refusedAt() time.Time {
	return sources.Recall(f.memory, f.key, time.Time{})
}

func (f changeFilter) lacking() bool { return !f.refusedAt().IsZero() }

// retry renews or drops an old refusal. An estimate expects the try to be refused too.
// It comes before the plan: planning by the filter just to be refused would give up a round under way.
func (f changeFilter) retry(ctx context.Context, w sources.Watcher, e bulk.Kind, key string) error {
	refusedAt, now := f.refusedAt(), f.client.Now()
	if refusedAt.IsZero() || f.estimating || now.Sub(refusedAt) < askForFilterAgain {
		return nil
	}
	switch err := f.exports.TryByChange(ctx, w, e, key); {
	case ctx.Err() != nil:
		return ctx.Err()
	case err == nil:
		refusedAt = time.Time{}
	case api.HasCode(err, api.CodeUnsupportedFilter):
		refusedAt = now
	default: // That says nothing of the filter, so it is tried again tomorrow.
		refusedAt = now.Add(day - askForFilterAgain)
	}
	return sources.Remember(ctx, f.memory, f.key, refusedAt)
}

// note takes the error of an export by updatedAt, and returns that of the read.
func (f changeFilter) note(ctx context.Context, err error) error {
	if !api.HasCode(err, api.CodeUnsupportedFilter) {
		return err
	}
	if err := f.noteRefusal(ctx); err != nil {
		return err
	}
	return fmt.Errorf("%w: this account lacks the updatedAt filter", sources.ErrPlanOutdated)
}
