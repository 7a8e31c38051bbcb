package pendo_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"tapdeck/sources/pendo"
	"tapdeck/sources/pendo/sim"
	"tapdeck/sources/row"
	"tapdeck/sync/enginetest"
)

// selection is the keys that select data.
type selection struct {
	apps, streams        []string
	anonymous            bool
	start, ownStart, end time.Time
	lag                  time.Duration
}

const streamWithOwnStart = "page_events"

// changeableStreams has one of each way of reading, with its time field if it is read by window.
var changeableStreams = [][2]string{{"guide_events", "guideTimestamp"}, {streamWithOwnStart, "hour"}, {"visitor_history", "ts"}, {"visitors"}, {"accounts"}, {"pages"}}

func (c *selection) change(random *rand.Rand, key int) {
	hoursBack := func(least, most int) time.Time {
		return t0.Add(-time.Duration(least+random.IntN(most-least)) * time.Hour)
	}
	switch key {
	case 0:
		c.apps = [][]string{nil, {"77"}, {"-323232"}, {"-323232", "77"}}[random.IntN(4)]
	case 1:
		c.anonymous = !c.anonymous
	case 2:
		c.start = hoursBack(20, 60)
	case 3:
		c.ownStart = []time.Time{{}, hoursBack(20, 60)}[random.IntN(2)]
	case 4:
		c.end = []time.Time{{}, hoursBack(0, 19)}[random.IntN(2)]
	case 5:
		c.lag = time.Duration(2+random.IntN(30)) * time.Hour
	default:
		c.streams = nil
		for i, off := 0, random.IntN(len(changeableStreams)); i < len(changeableStreams); i++ {
			if i != off {
				c.streams = append(c.streams, changeableStreams[i][0])
			}
		}
	}
}

func (c *selection) keys() string {
	keys := fmt.Sprintf("page_limit: 9, anonymous_visitors: %t, lag: %.0fh, start_date: %s, streams: [%s]", c.anonymous, c.lag.Hours(), c.start.Format(time.RFC3339), strings.Join(c.streams, ", "))
	if c.apps != nil {
		keys += ", app_ids: [" + strings.Join(c.apps, ", ") + "]"
	}
	if !c.ownStart.IsZero() {
		keys += fmt.Sprintf(", start_dates: {%s: %s}", streamWithOwnStart, c.ownStart.Format(time.RFC3339))
	}
	if !c.end.IsZero() {
		keys += ", end_date: " + c.end.Format(time.RFC3339)
	}
	return keys
}

// selected leaves out the rows that an earlier, wider selection may have left.
func (c *selection) selected(rows []enginetest.Row, stream, timeField string) []enginetest.Row {
	start := c.start
	if stream == streamWithOwnStart && !c.ownStart.IsZero() {
		start = c.ownStart
	}
	return slices.DeleteFunc(rows, func(record enginetest.Row) bool {
		at, _ := row.ParseTime(fmt.Append(nil, record[timeField]))
		anonymous := strings.HasPrefix(stream, "visitor") && strings.HasPrefix(fmt.Sprint(record["visitorId"]), "_PENDO_T_")
		return record["_deleted_at"] != nil || (anonymous && !c.anonymous) ||
			(c.apps != nil && record["appId"] != nil && !slices.Contains(c.apps, fmt.Sprint(record["appId"]))) ||
			(timeField != "" && (at.Before(start) || (!c.end.IsZero() && !at.Before(c.end))))
	})
}

// live makes a visitor of one of the apps active, and changes what is not yet settled.
func (s *subscription) live(random *rand.Rand, step int) {
	now, app := s.clock.Now().UnixMilli(), []int{sim.DefaultApp, sim.SecondApp}[random.IntN(2)]
	id, hour := fmt.Sprint([]string{"new-", "_PENDO_T_"}[random.IntN(2)], step), s.clock.Now().Truncate(time.Hour).Add(-time.Hour).UnixMilli()
	metadata := sim.Record{"auto": sim.Record{"lastupdated": now}}
	s.Add(sim.Visitors, sim.Record{"visitorId": id, "appId": app, "metadata": metadata})
	s.Add(sim.Accounts, sim.Record{"accountId": id, "appId": app, "metadata": metadata})
	s.Add(sim.History, sim.Record{"visitorId": id, "appId": app, "ts": hour})
	s.Add(sim.GuideEvents, with(seen, sim.Record{"visitorId": id, "appId": app, "guideTimestamp": hour}))
	s.Add(sim.PageEvents, with(total, sim.Record{"visitorId": id, "appId": app, "hour": hour}))
	s.Grow(sim.PageEvents, sim.Where(sim.Record{"hour": hour}), 1)
	s.Add(sim.Pages, sim.Record{"id": fmt.Sprint("page-", step), "appId": app})
	s.Remove(sim.Pages, sim.Where(sim.Record{"id": fmt.Sprint("page-", step-2)}))
	s.SetMetadata(sim.Visitors, fmt.Sprint([]string{"new-", "_PENDO_T_"}[random.IntN(2)], random.IntN(step+1)), "custom", "tier", step)
}

func TestAfterAnyChangesOfSelectionTheFileEqualsAFreshSync(t *testing.T) {
	enginetest.Slow(t)
	const keyCount = 7
	for seed := range uint64(4) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			random, spec, c := rand.New(rand.NewPCG(seed, 1)), days(3), &selection{}
			spec.Seed, spec.EventsPerDay, spec.Visitors, spec.TieSize = seed, 20, 5, 2
			for key := range keyCount {
				c.change(random, key)
			}
			data := sim.Generate(spec)
			for i := range (*data)[sim.Accounts] {
				(*data)[sim.Accounts][i].App = 0 // A stored row would not show that it is another app's.
			}
			s := newSubscription(t, sim.Options{Seed: seed}, data, c.keys())
			for step := range 8 {
				if random.IntN(3) == 0 {
					s.SyncUntilWrite(1 + random.IntN(60))
				} else {
					s.MustSync()
				}
				s.live(random, step)
				s.clock.Advance(time.Duration(random.IntN(15)) * time.Hour)
				for range 3 {
					c.change(random, random.IntN(keyCount))
				}
				s.set(c.keys())
				if step%4 == 3 {
					s.wantAsFresh(c)
				}
			}
		})
	}
}

func (s *subscription) wantAsFresh(c *selection) {
	s.tb.Helper()
	fresh := *s
	fresh.Harness = enginetest.New(s.tb, s.clock, pendo.Connector)
	fresh.set(c.keys())
	fresh.MustSync()
	s.MustSync()
	for _, stream := range changeableStreams {
		name, timeField := stream[0], stream[1]
		got, want := c.selected(s.Rows("pendo_"+name), name, timeField), c.selected(fresh.Rows("pendo_"+name), name, timeField)
		if difference := enginetest.Difference(got, want); difference != "" && slices.Contains(c.streams, name) {
			s.tb.Fatalf("with %s, %s has %s", c.keys(), name, difference)
		}
	}
}

func TestStatusNamesOnlyTheKeysThatNarrowAStream(t *testing.T) {
	enginetest.Slow(t)
	s := empty(t, "streams: '*', app_ids: 77, anonymous_visitors: false")
	s.MustSync()
	const apps, both = "app_ids: 77", "app_ids: 77; anonymous_visitors: false"
	for stream, want := range map[string]string{"events": apps, "pages": apps, "accounts": apps, "visitors": both, "visitor_history": both, "reports": ""} {
		if got := s.Status("pendo_" + stream).Selection; got != want {
			t.Errorf("%s holds for %q, want %q", stream, got, want)
		}
	}
}
