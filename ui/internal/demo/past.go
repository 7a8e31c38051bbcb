package demo

import (
	"context"
	"encoding/json"
	"net/http"
	"slices"
	"sync/atomic"
	"time"

	"tapdeck/internal/clock"
	marketosim "tapdeck/sources/marketo/sim"
	pendosim "tapdeck/sources/pendo/sim"
)

const day = 24 * time.Hour

// earlierSyncs are how many days ago the demo's account was synced. The first lets a question reach back a whole week.
var earlierSyncs = []int{9, 5, 2}

// SyncFunc syncs a config once, by a clock.
type SyncFunc func(clk clock.Clock, config string) error

// shifted is a clock that runs behind another.
type shifted struct {
	base   clock.Clock
	behind atomic.Int64
}

func (c *shifted) set(t time.Time) { c.behind.Store(int64(c.base.Now().Sub(t))) }

func (c *shifted) Now() time.Time { return c.base.Now().Add(-time.Duration(c.behind.Load())) }

func (c *shifted) SleepUntil(ctx context.Context, t time.Time) error {
	return c.base.SleepUntil(ctx, t.Add(time.Duration(c.behind.Load())))
}

// livePast takes the account through its last days, with syncs on the way, and returns the changes that are still to come.
// Those syncs leave out nearly all events, so that they are quick and today's has a backfill to show.
func (s *Servers) livePast(clk clock.Clock, marketoData *marketosim.Data, pendoData *pendosim.Data, sync SyncFunc) (*leadChanges, error) {
	now, then := clk.Now(), &shifted{base: clk}
	first := now.Add(-time.Duration(earlierSyncs[0]) * day)
	then.set(first)
	changes := rewind(marketoData, first)
	marketo := marketosim.New(marketosim.Options{Clock: then, RateLimit: 1000, RateWindow: 100 * time.Millisecond}, marketoData)
	s.answerWith(changing{marketo, changes, then}, pendosim.New(pendosim.Options{Clock: then}, pendoData))
	config := s.config(
		"    rate_limit: 1000/100ms\n    poll_interval: 5ms\n    start_date: "+firstDay(now).Format(time.DateOnly)+"\n    streams: ["+marketoStreams+"]",
		"    rate_limit: 1000/1s\n    start_date: 1d\n    streams: ["+earlierPendoStreams+"]")
	tidied := first.UTC().Truncate(day).Add(day)
	tidyUntil := func(t time.Time) {
		for ; tidied.Before(t); tidied = tidied.Add(day) {
			then.set(tidied)
			tidy(marketo, tidied)
		}
		then.set(t)
	}
	for _, days := range earlierSyncs {
		tidyUntil(now.Add(-time.Duration(days) * day))
		if err := sync(then, config); err != nil {
			return nil, err
		}
	}
	tidyUntil(now)
	return changes, nil
}

// earlierPendoStreams are those that keep versions.
const earlierPendoStreams = "visitors, accounts, pages, features, guides, track_types, segments, reports, metadata_schemas, events, page_events, feature_events, track_events"

// tidy is a nightly job that deletes and merges a few month-old leads. It goes by the date, so every run of the demo agrees.
func tidy(marketo *marketosim.Server, night time.Time) {
	const deletions, merges = 3, 2
	var ids []int64
	marketo.Edit(func(d *marketosim.Data) {
		for _, lead := range d.Leads {
			if created := lead.Record["createdAt"].(time.Time); created.Truncate(day).Equal(night.Add(-30 * day)) {
				ids = append(ids, lead.Record["id"].(int64))
			}
		}
	})
	for _, id := range ids[:deletions] {
		marketo.DeleteLead(id)
	}
	for pair := range slices.Chunk(ids[deletions:deletions+2*merges], 2) {
		marketo.MergeLeads(pair[0], pair[1])
	}
}

// leadChange is a value that a lead gets at a time.
type leadChange struct {
	at         time.Time
	lead       int64
	field      string
	was, value any
}

// leadChanges are those yet to happen, in order. The simulator's lock guards them.
type leadChanges []leadChange

var loggedFields = map[string]string{"Lead Status": "leadStatus", "Lead Score": "leadScore", "Unsubscribed": "unsubscribed"}

// rewind takes back what happened to leads after a time, since they are generated as they end up.
func rewind(d *marketosim.Data, to time.Time) *leadChanges {
	var changes leadChanges
	for _, a := range d.Activities {
		if field := loggedFields[a.TargetName]; field != "" && a.At.After(to) {
			var values map[string]any
			_ = json.Unmarshal([]byte(a.Attributes), &values) // The generator wrote them.
			changes = append(changes, leadChange{a.At, a.Lead, field, whole(values["Old Value"]), whole(values["New Value"])})
		}
	}
	for i, lead := range d.Leads {
		if at, had := lead.Record["lastDemoAt_c"].(time.Time); had && at.After(to) {
			changes = append(changes, leadChange{at, lead.Record["id"].(int64), "lastDemoAt_c", nil, at})
			d.Leads[i].Changed = lead.Record["createdAt"].(time.Time)
		}
	}
	slices.SortStableFunc(changes, func(a, b leadChange) int { return a.at.Compare(b.at) })
	leads := leadsByID(d)
	for _, c := range slices.Backward(changes) {
		if lead := leads[c.lead]; lead != nil {
			lead.Record[c.field] = c.was
		}
	}
	return &changes
}

// whole gives a score the type that a record has.
func whole(value any) any {
	if number, is := value.(float64); is {
		return int64(number)
	}
	return value
}

func leadsByID(d *marketosim.Data) map[int64]*marketosim.Row {
	leads := map[int64]*marketosim.Row{}
	for i, lead := range d.Leads {
		leads[lead.Record["id"].(int64)] = &d.Leads[i]
	}
	return leads
}

// apply makes the changes whose time has come.
func (changes *leadChanges) apply(d *marketosim.Data, now time.Time) {
	var leads map[int64]*marketosim.Row
	for ; len(*changes) > 0 && !(*changes)[0].at.After(now); *changes = (*changes)[1:] {
		if leads == nil {
			leads = leadsByID(d)
		}
		if c := (*changes)[0]; leads[c.lead] != nil {
			leads[c.lead].Record[c.field], leads[c.lead].Changed = c.value, c.at
		}
	}
}

// changing is a Marketo whose leads change as their activities say.
type changing struct {
	*marketosim.Server
	changes *leadChanges
	clock   clock.Clock
}

func (c changing) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	c.Edit(func(d *marketosim.Data) { c.changes.apply(d, c.clock.Now()) })
	c.Server.ServeHTTP(w, r)
}
