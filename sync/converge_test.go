package sync_test

import (
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"tapdeck/internal/clock/clocktest"
	"tapdeck/sources/marketo"
	marketosim "tapdeck/sources/marketo/sim"
	"tapdeck/sources/pendo"
	pendosim "tapdeck/sources/pendo/sim"
	"tapdeck/sync"
	"tapdeck/sync/enginetest"
)

var histories = flag.Uint64("histories", 3, "how many seeds to try against the simulators")

// vendorClock can jump while the local clock does not.
type vendorClock struct {
	*clocktest.Fake
	lead atomic.Int64
}

func (c *vendorClock) Now() time.Time { return c.Fake.Now().Add(time.Duration(c.lead.Load())) }

func (c *vendorClock) SleepUntil(ctx context.Context, t time.Time) error {
	return c.Fake.SleepUntil(ctx, t.Add(-time.Duration(c.lead.Load())))
}

// vendors are both simulators, which change their past at random, and a file that syncs from them.
type vendors struct {
	*enginetest.Harness
	t       *testing.T
	random  *rand.Rand
	clock   *vendorClock
	jumps   bool
	marketo *marketosim.Server
	pendo   *pendosim.Server
	// dirty is the page being rebuilt, if any.
	dirty string
	// mergedInto stands in for a table that Pendo lacks: a merge changes no count, so stored events keep the old visitor.
	mergedInto map[string]string
	newcomers  int
}

func newVendors(t *testing.T, seed uint64) *vendors {
	clk, from, to := &vendorClock{Fake: clocktest.New(t0).SkipWaits(t, 30*time.Minute)}, t0.Add(-11*day), t0.Add(-time.Hour)
	v := &vendors{t: t, random: rand.New(rand.NewPCG(seed, 0)), clock: clk, jumps: seed%3 == 2, mergedInto: map[string]string{}}
	v.marketo = marketosim.New(marketosim.Options{Clock: clk}, marketosim.Generate(marketosim.Spec{Seed: seed, From: from, To: to, LeadsPerDay: 3, ActivitiesPerDay: 8}))
	v.pendo = pendosim.New(pendosim.Options{Clock: clk, Seed: seed}, pendosim.Generate(pendosim.Spec{
		Seed: seed, From: from, To: to, EventsPerDay: 10, Visitors: 20,
		Sources: []string{pendosim.GuideEvents, pendosim.PageEvents, pendosim.Pages, pendosim.Visitors},
	}))
	marketoServer, pendoServer := httptest.NewServer(v.marketo), httptest.NewServer(v.pendo)
	for _, stop := range []func(){marketoServer.Close, pendoServer.Close, v.marketo.Close, v.pendo.Close} {
		t.Cleanup(stop)
	}
	v.Harness = enginetest.New(t, clk.Fake, marketo.Connector, pendo.Connector)
	v.Configure(fmt.Sprintf(`sources:
  marketo: {endpoint: %q, client_id: %s, client_secret: %q, start_date: 2026-03-08, streams: [leads, activities, deleted_leads]}
  pendo: {endpoint: %q, integration_key: %s, rate_limit: 1000/s, start_date: 2026-03-08, streams: [guide_events, page_events, visitors]}`,
		marketoServer.URL, marketosim.ClientID, marketosim.ClientSecret, pendoServer.URL, pendosim.IntegrationKey))
	return v
}

func pick[T any](v *vendors, from []T) T { return from[v.random.IntN(len(from))] }

func pickTwo[T any](v *vendors, from []T) (T, T) {
	order := v.random.Perm(len(from))
	return from[order[0]], from[order[1]]
}

func (v *vendors) upTo(most time.Duration) time.Duration {
	return time.Duration(v.random.Int64N(int64(most))).Truncate(time.Second)
}

func (v *vendors) wait(d time.Duration) {
	if v.jumps {
		v.clock.lead.Add(int64(d))
	} else {
		v.clock.Advance(d)
	}
}

func hourOf(total pendosim.Record) time.Time {
	var ms int64
	_, _ = fmt.Sscan(fmt.Sprint(total["hour"]), &ms)
	return time.UnixMilli(ms)
}

// withRecentTotal picks one that Pendo may still change, if there is any.
func (v *vendors) withRecentTotal(change func(pendosim.Record)) {
	recent := slices.DeleteFunc(v.pendo.Truth(pendosim.PageEvents), func(r pendosim.Record) bool { return v.clock.Now().Sub(hourOf(r)) > 9*day })
	if len(recent) > 0 {
		change(pick(v, recent))
	}
}

func (v *vendors) newcomer() string {
	v.newcomers++
	id := fmt.Sprint("late-", v.newcomers)
	v.pendo.Add(pendosim.Visitors, pendosim.Record{"visitorId": id, "metadata": pendosim.Record{"auto": pendosim.Record{"lastupdated": v.clock.Now().UnixMilli()}}})
	return id
}

func (v *vendors) beginRetag() {
	v.finishRetag()
	v.wait(time.Second)
	v.dirty = pick(v, v.pendo.Truth(pendosim.Pages))["id"].(string)
	v.pendo.BeginRetag(pendosim.Pages, v.dirty)
}

func (v *vendors) finishRetag() {
	if v.dirty != "" {
		v.pendo.FinishRetag(pendosim.Pages, v.dirty, func(old []pendosim.Record) []pendosim.Record {
			return slices.DeleteFunc(old, func(pendosim.Record) bool { return v.random.IntN(3) == 0 })
		})
	}
	v.dirty = ""
}

func (v *vendors) steps() []func() {
	step := func(name string, do func()) func() {
		return func() {
			v.t.Log(v.clock.Now().Format(time.DateTime), name)
			do()
		}
	}
	late := func(source string) func() {
		return func() { v.pendo.Backdate(source, v.clock.Now().Add(-v.upTo(9*day)), v.newcomer()) }
	}
	return []func(){
		step("late activity", func() { v.marketo.Backdate(pick(v, v.marketo.LeadIDs()), v.upTo(7*day)) }),
		step("merged leads", func() { v.marketo.Absorb(pickTwo(v, v.marketo.LeadIDs())) }),
		step("deleted lead", func() { v.marketo.DeleteLead(pick(v, v.marketo.LeadIDs())) }),
		step("late guide event", late(pendosim.GuideEvents)),
		step("late total", late(pendosim.PageEvents)),
		step("grown total", func() {
			v.withRecentTotal(func(r pendosim.Record) { v.pendo.Grow(pendosim.PageEvents, pendosim.Where(r), 2) })
		}),
		step("emptied hour", func() {
			v.withRecentTotal(func(r pendosim.Record) { v.pendo.EmptyHour(pendosim.PageEvents, hourOf(r)) })
		}),
		step("emptied hour of guide events", func() { v.pendo.EmptyHour(pendosim.GuideEvents, v.clock.Now().Add(-v.upTo(9*day))) }),
		step("retag", func() { v.beginRetag(); v.finishRetag() }),
		step("retag left dirty", func() { v.beginRetag(); v.MustSync() }),
		step("merged visitors", func() {
			from, into := pickTwo(v, v.pendo.Truth(pendosim.Visitors))
			v.mergedInto[from["visitorId"].(string)] = into["visitorId"].(string)
			v.pendo.MergeVisitors(from["visitorId"].(string), into["visitorId"].(string))
		}),
		step("deleted visitor", func() {
			v.pendo.Remove(pendosim.Visitors, pendosim.Where(pendosim.Record{"visitorId": pick(v, v.pendo.Truth(pendosim.Visitors))["visitorId"]}))
		}),
		step("wait", func() { v.wait(v.upTo(3 * day)) }),
		step("stopped pass", func() { v.wait(v.upTo(day)); v.SyncUntilWrite(1 + v.random.IntN(60)) }),
		step("pass", func() { v.wait(v.upTo(day)); v.MustSync() }),
	}
}

// wantSame compares rows whose first value is an id, which resolve takes to the one that it was merged into.
func (v *vendors) wantSame(query string, service [][]any, mergedInto map[string]string) {
	v.t.Helper()
	resolve := func(table [][]any) (rows []enginetest.Row) {
		for _, values := range table {
			id := fmt.Sprint(values[0])
			for mergedInto[id] != "" {
				id = mergedInto[id]
			}
			rows = append(rows, enginetest.Row{id: fmt.Sprint(values[1:])})
		}
		return rows
	}
	if difference := enginetest.Difference(resolve(v.Query(query)), resolve(service)); difference != "" || len(service) == 0 {
		v.t.Errorf("%s gives %s", query, difference)
	}
}

func (v *vendors) wantMarketo() {
	const deleteLead = 37
	var leads, activities [][]any
	for _, id := range v.marketo.LeadIDs() {
		leads = append(leads, []any{id})
	}
	v.marketo.Edit(func(d *marketosim.Data) {
		for _, a := range d.Activities {
			if a.Type != deleteLead {
				activities = append(activities, []any{a.Lead, a.GUID, a.At.UTC().Format(time.RFC3339)})
			}
		}
	})
	winners := map[string]string{}
	for _, merge := range v.Rows("marketo_merged_leads") {
		winners[fmt.Sprint(merge["leadId"])] = fmt.Sprint(merge["mergedInto"])
	}
	v.wantSame("SELECT id FROM marketo_leads WHERE _deleted_at IS NULL", leads, nil)
	v.wantSame("SELECT lead_id, marketo_guid, activity_date FROM marketo_activities", activities, winners)
}

func (v *vendors) wantPendo() {
	truth := func(source, fields string) (rows [][]any) {
		for _, record := range v.pendo.Truth(source) {
			var values []any
			for field := range strings.FieldsSeq(fields) {
				values = append(values, record[field])
			}
			rows = append(rows, values)
		}
		return rows
	}
	const millis = "CAST(round(unixepoch(%s, 'subsec') * 1000) AS INTEGER)"
	v.wantSame("SELECT visitor_id FROM pendo_visitors WHERE _deleted_at IS NULL", truth(pendosim.Visitors, "visitorId"), nil)
	v.wantSame(fmt.Sprintf("SELECT visitor_id, guide_id, type, "+millis+" FROM pendo_guide_events", "browser_time"),
		truth(pendosim.GuideEvents, "visitorId guideId type browserTime"), v.mergedInto)
	v.wantSame(fmt.Sprintf("SELECT visitor_id, page_id, num_events, num_minutes, "+millis+" FROM pendo_page_events", "hour"),
		truth(pendosim.PageEvents, "visitorId pageId numEvents numMinutes hour"), v.mergedInto)
}

func (v *vendors) verify() map[string]sync.Verdict {
	v.Options.Verify = &sync.Verification{}
	engine, wait := v.Start(v.t.Context())
	v.Options.Verify = nil
	if wait() != nil {
		v.t.Fatal(wait())
	}
	verdicts := map[string]sync.Verdict{}
	for _, stream := range engine.Snapshot().Streams {
		if stream.Verdict != nil {
			verdicts[stream.Name] = *stream.Verdict
		}
	}
	return verdicts
}

func TestTheFileEndsEqualToServicesThatChangeThePast(t *testing.T) {
	enginetest.Slow(t)
	for seed := range *histories {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			v := newVendors(t, seed)
			steps := v.steps()
			v.SyncUntilWrite(1 + v.random.IntN(150))
			for range 25 {
				pick(v, steps)()
			}
			v.finishRetag()
			v.wait(day) // Marketo looks back daily.
			v.MustSync()
			v.wantMarketo()
			v.wantPendo()
			verdicts := v.verify()
			for name := range strings.FieldsSeq("marketo_leads marketo_activities pendo_guide_events pendo_page_events pendo_visitors") {
				if verdict := verdicts[name]; verdict.At.IsZero() || verdict.Unchecked != "" || verdict.Differences != nil {
					t.Errorf("verifying %s gives %+v", name, verdict)
				}
			}
		})
	}
}

func TestVerifyComparesWhatWasReadJustAfterTheServersClockJumped(t *testing.T) {
	enginetest.Slow(t)
	t.Parallel()
	v := newVendors(t, 2)
	v.MustSync()
	v.wait(5 * day)
	v.MustSync()
	v.pendo.Backdate(pendosim.GuideEvents, t0.Add(2*day), "late")
	v.marketo.Backdate(1, 3*day)
	verdicts := v.verify()
	for _, name := range []string{"pendo_guide_events", "marketo_activities"} {
		if len(verdicts[name].Differences) != 1 {
			t.Errorf("verifying %s gives %+v", name, verdicts[name])
		}
	}
}

func TestACountOfTooFewPeopleIsNoAgreement(t *testing.T) {
	enginetest.Slow(t)
	t.Parallel()
	v := newVendors(t, 0)
	v.pendo.Inject(pendosim.Fault{Match: `"count":null`, Kind: pendosim.Canned, Body: `{"results":[{"count":1}]}`, Times: pendosim.Always})
	v.MustSync()
	v.MustSync()
	v.newcomer()
	v.MustSync()
	if n := strings.Count(v.Log(), "reading the stream whole"); n != 1 {
		t.Errorf("the visitors were read whole %d times in a day", n)
	}
	if verdict := v.verify()["pendo_visitors"]; verdict.Unchecked == "" && verdict.Differences == nil {
		t.Errorf("verifying gives %+v", verdict)
	}
}
