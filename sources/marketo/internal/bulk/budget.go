package bulk

import (
	"context"
	"fmt"
	"maps"
	"net/url"
	"sync"
	"time"

	"tapdeck/internal/show"
	"tapdeck/sources"
	"tapdeck/sources/marketo/internal/api"
	"tapdeck/sources/row"
)

const (
	exportsMemory = "exports"
	megabyte      = 1_000_000
)

// Budget keeps exports under `max_daily_export_mb`. It is the streams' sources.Quota.
type Budget struct {
	client *api.Client
	memory sources.Memory
	config Config
	// refreshing guards refreshed, the day on which the job lists were added up.
	refreshing *sources.Slots
	refreshed  string

	// saving keeps charges in order without holding mu through a commit.
	saving sync.Mutex

	mu    sync.Mutex
	spend exportSpend
	// reserved is what the running jobs are expected to cost.
	reserved int64
}

// exportSpend has each job's size by its id, so that none is counted twice.
type exportSpend struct {
	Day  string           `json:"day"`
	Jobs map[string]int64 `json:"jobs"`
}

// NewBudget returns the budget that all of a run's exports share.
func NewBudget(client *api.Client, memory sources.Memory, config Config) *Budget {
	return &Budget{client: client, memory: memory, config: config, refreshing: sources.NewSlots(1, "Adding up today's exports")}
}

// Daily is the budget in bytes.
func (b *Budget) Daily() int64 { return b.config.DailyBytes }

// Left is what is neither spent nor reserved.
func (b *Budget) Left() int64 {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.Daily() - b.spent() - b.reserved
}

// Reset is when the next quota day begins.
func (b *Budget) Reset() time.Time { return b.client.NextReset() }

// Used is what today's jobs have cost.
func (b *Budget) Used() int64 {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.spent()
}

// spent needs the lock.
func (b *Budget) spent() (bytes int64) {
	if b.spend.Day == "" {
		b.spend = sources.Recall(b.memory, exportsMemory, exportSpend{})
	}
	// Until a reply has shown the server's time, the day may be wrong; so it is only compared.
	if b.spend.Day != api.QuotaDay(b.client.Now()) {
		return 0
	}
	for _, size := range b.spend.Jobs {
		bytes += size
	}
	return bytes
}

// reserve sets bytes aside for a job about to start. If they do not fit, it
// waits for the running jobs, which may come in under their estimates.
func (b *Budget) reserve(ctx context.Context, w sources.Watcher, bytes int64) (release func(), err error) {
	for {
		b.mu.Lock()
		spent, reserved := b.spent(), b.reserved
		// A window that no day could afford goes on a day that is as good as fresh.
		fits := spent+reserved+max(bytes, 1) <= b.Daily() || spent+reserved <= b.Daily()/32
		if fits {
			b.reserved += bytes
		}
		b.mu.Unlock()
		switch {
		case fits:
			return b.releaser(bytes), nil
		case spent+bytes >= b.Daily() || reserved == 0:
			return nil, api.OfExports(b.client.WaitForReset(fmt.Sprintf("The export budget is spent (%s of max_daily_export_mb %g, too little left for the next export)",
				show.Bytes(spent), float64(b.Daily())/megabyte)))
		}
		const reason = "Waiting to see how much of today's export budget the running exports leave"
		if err := b.client.Sleep(ctx, w, sources.Budget, reason, b.config.PollInterval); err != nil {
			return nil, err
		}
	}
}

// hold reserves without asking, as for a job that is already running.
func (b *Budget) hold(bytes int64) (release func()) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.reserved += bytes
	return b.releaser(bytes)
}

func (b *Budget) releaser(bytes int64) func() {
	return sync.OnceFunc(func() {
		b.mu.Lock()
		defer b.mu.Unlock()
		b.reserved -= bytes
	})
}

// charge records the jobs that finished today.
func (b *Budget) charge(ctx context.Context, jobs ...job) error {
	b.saving.Lock()
	defer b.saving.Unlock()
	b.mu.Lock()
	b.spent()
	next := exportSpend{Day: api.QuotaDay(b.client.Now()), Jobs: map[string]int64{}}
	if b.spend.Day == next.Day {
		maps.Copy(next.Jobs, b.spend.Jobs)
	}
	for _, j := range jobs {
		if finished, known := row.ParseTime([]byte(j.FinishedAt)); j.is(completed) && (!known || api.QuotaDay(finished) == next.Day) {
			next.Jobs[j.ID] = j.size()
		}
	}
	b.spend = next
	b.mu.Unlock()
	return sources.Remember(ctx, b.memory, exportsMemory, next)
}

// Refresh adds what the same API user has exported today for other files or tools, of every kind.
// The role need not allow any kind but the one at hand.
func (b *Budget) Refresh(ctx context.Context, w sources.Watcher, atHand Kind) error {
	ticket, err := b.refreshing.Acquire(ctx, w, sources.Pacing)
	defer ticket.Release()
	today := api.QuotaDay(b.client.Now())
	if err != nil || b.refreshed == today {
		return err
	}
	const consequence = "max_daily_export_mb may not count what other tools export"
	custom, err := b.config.CustomKinds(ctx, b.client, w)
	if err != nil && !api.Refused(err) {
		if err := api.WarnIfFailed(w, err, consequence); err != nil {
			return err
		}
	}
	for _, e := range append([]Kind{Leads, Activities, ProgramMembers}, custom...) {
		list := api.Request{Path: e.Path + ".json", Query: url.Values{"status": {string(completed)}}, Permission: e.Permission, MayBeGone: true}
		err := api.EachTokenPage(ctx, b.client, w, list, func(jobs []job) error { return b.charge(ctx, jobs...) })
		if api.NothingFound(err) || (api.Refused(err) && e != atHand) {
			continue
		}
		if err := api.WarnIfFailed(w, err, consequence); err != nil {
			return err
		}
	}
	b.refreshed = today
	return nil
}
