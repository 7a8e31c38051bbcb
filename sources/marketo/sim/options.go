// Package sim simulates Marketo's API over HTTP. It is strict where Marketo's
// behaviour is known, and offers each plausible behaviour where it is not.
package sim

import (
	"cmp"
	"slices"
	"time"

	"tapdeck/internal/clock"
)

// The credentials that the simulator accepts, and the API user that they belong to.
const (
	ClientID     = "7c1e-simulated-client-id"
	ClientSecret = "Zq9/simulated+client&secret"
	User         = "tapdeck@example.com"
)

// Options set the limits and quirks. A zero limit takes Marketo's real value.
type Options struct {
	Clock clock.Clock // default: the machine's
	Seed  uint64      // picks random faults

	RateLimit   int // calls in any RateWindow
	RateWindow  time.Duration
	Concurrency int
	DailyCalls  int
	DailyBytes  int64
	// QuotaDay, if set, resets the daily quotas this often instead of at midnight Central.
	QuotaDay time.Duration

	TokenLife time.Duration
	// JobTime is how long an export is processed, and StatusAge how stale its status may be. Both default to 0.
	JobTime, StatusAge time.Duration
	Latency            time.Duration

	Neighbour Neighbour

	// EndExclusive leaves out rows at exactly a window's endAt.
	EndExclusive bool
	// NoUpdatedAt answers that filter with 1035.
	NoUpdatedAt bool
	NoChecksum  bool
	// ShuffledFeeds sends each hundred activities of a feed in reverse.
	ShuffledFeeds bool
	// FeedBlock, if set, is how many activities of any type one call of their feed looks at.
	FeedBlock int
	// NoSmartLists answers an export by smart list with 1035.
	NoSmartLists bool
	// DisplayHeaders heads program members' columns with display names, unless the export pins them.
	DisplayHeaders bool
	// BOM starts each file with one. BareEmpty sends no header for a file without rows.
	BOM, BareEmpty bool
	// NoActivityFields refuses an activity export that names its fields.
	NoActivityFields bool
	// NoCustomObjects answers their list with 1026.
	NoCustomObjects bool
	// CRMSync answers lookups of opportunity roles with 1018.
	CRMSync bool
	// NoLookups answers 610 for CRM objects, custom objects' records, single programs and the new email designer.
	NoLookups bool
	// NoLeadLookups refuses to look leads up by id. HiddenLead picks those outside the role's partitions, which only exports have.
	NoLeadLookups bool
	HiddenLead    func(id int64) bool
	// DesignerArrays sends the new designer's pages as bare arrays, without a total.
	DesignerArrays bool
	// MergesOnLoser files a merge under the lead that lost, with the winner in Merge IDs.
	MergesOnLoser bool
	// WeekEndsYesterday leaves today out of the last seven days' usage.
	WeekEndsYesterday bool
	// Denied are the permissions that the API user lacks, such as "Read-Only Lead".
	Denied []string

	// FaultRate is the chance that a call meets a random fault that a client can recover from.
	FaultRate float64
}

// Neighbour is another integration of the same customer.
type Neighbour struct {
	// Earlier is how many calls it had made today when the simulator started.
	Earlier int
	// Calls is how many it tries in each RateWindow, evenly spread.
	Calls int
	// It is busy from After the start, and For this long; 0 is for ever.
	After, For time.Duration
}

// NeighbourUser is the neighbour's name in the usage reports.
const NeighbourUser = "crm-sync@example.com"

func (o *Options) setDefaults() {
	if o.Clock == nil {
		o.Clock = clock.Real{}
	}
	o.RateLimit = cmp.Or(o.RateLimit, 100)
	o.RateWindow = cmp.Or(o.RateWindow, 20*time.Second)
	o.Concurrency = cmp.Or(o.Concurrency, 10)
	o.DailyCalls = cmp.Or(o.DailyCalls, 50_000)
	o.DailyBytes = cmp.Or(o.DailyBytes, 500<<20)
	o.TokenLife = cmp.Or(o.TokenLife, time.Hour)
}

// permitted answers unless the API user lacks the permission.
func (o *Options) permitted(permission string, answer func() reply) reply {
	if slices.Contains(o.Denied, "Read-Only "+permission) {
		return failure("603", "Access denied")
	}
	return answer()
}
