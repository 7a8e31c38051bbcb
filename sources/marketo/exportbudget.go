package marketo

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"sync"
	"time"

	"tapdeck/internal/show"
	"tapdeck/sources"
	"tapdeck/sources/row"
)

const exportsMemory = "exports"

// exportBudget keeps exports under `max_daily_export_mb`. It is the streams' sources.Quota.
type exportBudget struct {
	client  *client
	refusal dailyRefusal
	// surveying guards surveyed, the day on which the job lists were added up.
	surveying *sources.Slots
	surveyed  string

	// saving keeps charges in order without holding mu through a commit.
	saving sync.Mutex

	mu    sync.Mutex
	spend exportSpend
	// reserved is what the jobs in flight are expected to cost.
	reserved int64
}

// exportSpend has each job's size by its id, so that none is counted twice.
type exportSpend struct {
	Day  string           `json:"day"`
	Jobs map[string]int64 `json:"jobs"`
}

// ofExports marks a wait as one for the export allowance, which calls can do without.
func ofExports(spent *sources.BudgetSpent) error {
	spent.Quota = true
	return spent
}

func allowanceSpent(err error) bool {
	spent, is := errors.AsType[*sources.BudgetSpent](err)
	return is && spent.Quota
}

func (b *exportBudget) Daily() int64 { return b.client.dailyBytes }

func (b *exportBudget) Left() int64 {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.Daily() - b.spent() - b.reserved
}

func (b *exportBudget) Reset() time.Time { return b.client.nextReset() }

func (b *exportBudget) today() int64 {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.spent()
}

// spent needs the lock.
func (b *exportBudget) spent() (bytes int64) {
	if b.spend.Day == "" {
		b.spend = sources.Recall(b.client.Memory, exportsMemory, exportSpend{})
	}
	// Until a reply has shown the server's time, the day may be wrong; so it is only compared.
	if b.spend.Day != quotaDay(b.client.gate.Now()) {
		return 0
	}
	for _, size := range b.spend.Jobs {
		bytes += size
	}
	return bytes
}

// reserve sets bytes aside for a job about to start. If they do not fit, it
// waits for the jobs in flight, which may come in under their estimates.
func (b *exportBudget) reserve(ctx context.Context, w sources.Watcher, bytes int64) (release func(), err error) {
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
			return nil, ofExports(b.client.waitForReset(fmt.Sprintf("The export budget is spent (%s of max_daily_export_mb %g, too little left for the next export)",
				show.Bytes(spent), float64(b.Daily())/megabyte)))
		}
		const reason = "Waiting to see how much of today's export budget the running exports leave"
		if err := b.client.sleep(ctx, w, sources.Budget, reason, b.client.pollInterval); err != nil {
			return nil, err
		}
	}
}

// hold reserves without asking, as for a job that is already running.
func (b *exportBudget) hold(bytes int64) (release func()) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.reserved += bytes
	return b.releaser(bytes)
}

func (b *exportBudget) releaser(bytes int64) func() {
	return sync.OnceFunc(func() {
		b.mu.Lock()
		defer b.mu.Unlock()
		b.reserved -= bytes
	})
}

// charge records the jobs that finished today.
func (b *exportBudget) charge(ctx context.Context, jobs ...job) error {
	b.saving.Lock()
	defer b.saving.Unlock()
	b.mu.Lock()
	b.spent()
	next := exportSpend{Day: quotaDay(b.client.gate.Now()), Jobs: map[string]int64{}}
	if b.spend.Day == next.Day {
		maps.Copy(next.Jobs, b.spend.Jobs)
	}
	for _, j := range jobs {
		if finished, known := row.ParseTime([]byte(j.FinishedAt)); j.is(completed) && (!known || quotaDay(finished) == next.Day) {
			next.Jobs[j.ID] = j.size()
		}
	}
	b.spend = next
	b.mu.Unlock()
	return sources.Remember(ctx, b.client.Memory, exportsMemory, next)
}

// survey adds what the same API user has exported today for other files or tools, of every kind.
// The role need not allow any kind but the one at hand.
func (b *exportBudget) survey(ctx context.Context, w sources.Watcher, atHand export) error {
	ticket, err := b.surveying.Acquire(ctx, w, sources.Pacing)
	defer ticket.Release()
	today := quotaDay(b.client.gate.Now())
	if err != nil || b.surveyed == today {
		return err
	}
	const consequence = "max_daily_export_mb may not count what other tools export"
	kinds := []export{leadExport, activityExport, memberExport}
	objects, err := fetch[customObject](ctx, b.client, w, customObjectsRequest)
	if err != nil && !refused(err) {
		if err := warnIfFailed(w, err, consequence); err != nil {
			return err
		}
	}
	for _, o := range objects.Result {
		if len(o.Relationships) == 0 || o.linked() {
			kinds = append(kinds, o.export())
		}
	}
	for _, e := range kinds {
		list := request{path: e.path + ".json", query: url.Values{"status": {string(completed)}}, permission: e.permission, mayBeGone: true}
		err := eachTokenPage(ctx, b.client, w, list, func(jobs []job) error { return b.charge(ctx, jobs...) })
		if nothingFound(err) || (refused(err) && e != atHand) {
			continue
		}
		if err := warnIfFailed(w, err, consequence); err != nil {
			return err
		}
	}
	b.surveyed = today
	return nil
}
