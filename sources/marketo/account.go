package marketo

import (
	"fmt"
	"sync"
	"sync/atomic"

	"tapdeck/sources"
	"tapdeck/sources/marketo/internal/api"
	"tapdeck/sources/marketo/internal/bulk"
)

// account holds the parts that the streams of one selection are built from.
// A stream takes those that it needs, and does not keep the account.
type account struct {
	config config
	env    sources.Env

	client   *api.Client
	exports  *bulk.Exporter
	oldest   oldestLead
	leadKeys leadKeys
	merges   mergeTracker
	followed followedDeletions
	optional optionalStreams
}

// session is what all of a run's selections share.
type session struct {
	client       *api.Client
	budget       *bulk.Budget
	jobs         *sources.Slots
	merges       *mergeHistory
	keyExports   *keyExports
	oldestLock   sync.Mutex
	followedLock sync.Mutex
}

func newAccount(c config, env sources.Env) *account {
	calls := api.Config{Settings: c.Settings, Endpoint: c.endpoint, ClientID: c.clientID, ClientSecret: c.clientSecret, DailyCalls: c.dailyCalls}
	exports := bulk.Config{
		Settings: c.Settings, Jobs: c.exportJobs, Longest: c.longestExport, DailyBytes: c.dailyBytes,
		PollInterval: c.pollInterval, SpoolDir: env.SpoolDir, CustomKinds: customExports,
	}
	shared := sources.Shared(env.Session, func() *session {
		first := api.New(calls, env)
		return &session{
			client:     first,
			budget:     bulk.NewBudget(first, env.Memory, exports),
			jobs:       sources.NewSlots(c.exportJobs, fmt.Sprintf("Waiting for another export to finish (export_jobs is %d)", c.exportJobs)),
			merges:     &mergeHistory{lock: sources.NewSlots(1, "Looking up merged leads")},
			keyExports: newKeyExports(),
		}
	})
	a := &account{config: c, env: env, client: shared.client.For(calls, env)}
	a.exports = bulk.NewExporter(a.client, exports, shared.budget, shared.jobs)
	a.oldest = oldestLead{client: a.client, memory: env.Memory, endpoint: c.endpoint.String(), lock: &shared.oldestLock}
	a.leadKeys = leadKeys{
		client: a.client, exports: a.exports, oldest: a.oldest, shared: shared.keyExports, estimatedBy: &atomic.Pointer[crmStream]{},
		env: env, changes: newChangeFilter(a, missingFilterMemory), attributionWindow: c.attributionWindow,
	}
	a.merges = mergeTracker{client: a.client, search: mergeSearch{client: a.client, exports: a.exports, activityFeed: c.activityFeed}, history: shared.merges}
	a.followed = followedDeletions{memory: env.Memory, lock: &shared.followedLock}
	a.optional = optionalStreams{client: a.client, selected: env.Streams}
	return a
}

func (a *account) usage() sources.Usage {
	usage := a.client.Usage()
	usage.Gauges = append(usage.Gauges, a.exports.Gauges()...)
	return usage
}
