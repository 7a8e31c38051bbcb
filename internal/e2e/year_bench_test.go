//go:build unix

package e2e_test

import (
	"fmt"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime/debug"
	"strings"
	"testing"
	"time"

	marketosim "tapdeck/sources/marketo/sim"
	pendosim "tapdeck/sources/pendo/sim"
)

const yearConfig = `sources:
  marketo:
    endpoint: %s
    client_id: %s
    client_secret: %q
    start_date: %s
    rate_limit: 100000/1s
    poll_interval: 5ms
    lag: 1s
    max_daily_export_mb: 1000000
    streams: [leads, activities, deleted_leads, activity_types, programs, campaigns, lists, program_members, program_costs, opportunities, opportunity_roles]
  pendo:
    endpoint: %s
    integration_key: %s
    start_date: %[4]s
    rate_limit: 100000/1s
`

// usualSync leaves out the members, costs and deals, which Marketo can only give whole. A glob would switch on more streams.
var usualSync = func() []string {
	args := []string{"sync"}
	for name := range strings.FieldsSeq(`marketo_leads marketo_deleted_leads marketo_activities marketo_activity_types marketo_programs
		marketo_campaigns marketo_lists pendo_guide_events pendo_poll_events pendo_page_events pendo_feature_events pendo_track_events
		pendo_events pendo_visitors pendo_accounts pendo_pages pendo_features pendo_guides`) {
		args = append(args, "--stream", name)
	}
	return args
}()

// year is a folder with a config for both sources, and the file that a year of them fills.
type year struct {
	dir string
	// Each unit of scale adds about 20 MB to the file.
	scale int
	// end is zero until the file is made.
	end   time.Time
	stops []func()
}

// newYear keeps its folder if $TAPDECK_BENCH_DIR names a place for it.
func newYear(b *testing.B, name string, scale int) *year {
	y := &year{dir: b.TempDir(), scale: scale}
	if kept := os.Getenv("TAPDECK_BENCH_DIR"); kept != "" {
		y.dir = filepath.Join(kept, name)
		must(b, os.MkdirAll(y.dir, 0o700))
	}
	b.Cleanup(y.stop)
	end, _ := os.ReadFile(y.path("year-ends"))
	if y.end.UnmarshalText(end) != nil {
		y.serve(b)
	}
	return y
}

func (y *year) path(name string) string { return filepath.Join(y.dir, name) }

// serve starts the simulators, which have the same rows on every run, and brings the file up to date.
func (y *year) serve(b *testing.B) {
	if y.stops != nil {
		return
	}
	isNew := y.end.IsZero()
	if isNew {
		y.end = time.Now().UTC().Truncate(time.Second)
	}
	from := y.end.AddDate(-1, 0, 0).Truncate(24 * time.Hour)
	marketo := marketosim.New(marketosim.Options{RateLimit: 1e6, RateWindow: time.Second, DailyCalls: 1e9, DailyBytes: 1e12}, marketosim.Generate(marketosim.Spec{
		From: from, To: y.end, LeadsPerDay: 7 * y.scale, ActivitiesPerDay: 80 * y.scale, Programs: 24, Funnels: true, Sales: true,
	}))
	// The simulator goes through all deals for each call, so it keeps those of the latest leads only.
	marketo.Edit(func(d *marketosim.Data) {
		for name, kind := range d.CRM {
			kind.Records = kind.Records[len(kind.Records)*9/10:]
			d.CRM[name] = kind
		}
	})
	pendo := pendosim.New(pendosim.Options{}, pendosim.Generate(pendosim.Spec{
		From: from, To: y.end, EventsPerDay: 6 * y.scale, PerDay: map[string]int{pendosim.GuideEvents: 35 * y.scale}, Visitors: 200 * y.scale, Habits: true,
		// These are the default streams'. Visitors' histories would take more memory than all of them.
		Sources: strings.Fields(`guideEvents pollEvents pageEvents featureEvents trackEvents events visitors accounts
			trackTypes pages features guides reports segments visitorSchema accountSchema`),
	}))
	marketoServer, pendoServer := httptest.NewServer(marketo), httptest.NewServer(pendo)
	y.stops = []func(){marketoServer.Close, pendoServer.Close, marketo.Close, pendo.Close}
	must(b, os.WriteFile(y.path("tapdeck.yaml"), fmt.Appendf(nil, yearConfig,
		marketoServer.URL, marketosim.ClientID, marketosim.ClientSecret, from.Format(time.DateOnly), pendoServer.URL, pendosim.IntegrationKey), 0o600))
	changed := y.end
	if isNew {
		timed(b, command(b, y.dir, "sync"))
	}
	// Between syncs, a half of the leads change, then a third, then a quarter.
	for every := 2; every <= 4; every++ {
		if isNew {
			changed = time.Now().Truncate(time.Second)
		}
		marketo.Edit(func(d *marketosim.Data) {
			for i := 0; i < len(d.Leads); i += every {
				d.Leads[i].Record["leadScore"], d.Leads[i].Changed = int64(100*every+i%100), changed
			}
		})
		if isNew {
			timed(b, command(b, y.dir, "sync", "--stream", "marketo_leads"))
		}
	}
	timed(b, command(b, y.dir, usualSync...))
	must(b, os.WriteFile(y.path("year-ends"), []byte(y.end.Format(time.RFC3339)), 0o600))
}

// stop also frees the simulators' gigabytes, whose collection would disturb later figures.
func (y *year) stop() {
	for _, stop := range y.stops {
		stop()
	}
	y.stops = nil
	debug.FreeOSMemory()
}
