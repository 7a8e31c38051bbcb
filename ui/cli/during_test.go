package cli_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	pendosim "tapdeck/sources/pendo/sim"
	"tapdeck/sync/enginetest"
)

const eventsDuring = "SELECT count(*) AS events FROM pendo_guide_events WHERE guide_timestamp >= :from AND guide_timestamp < :to"

// inTokyo has synced the days from 21:00 on 16 March until 21:00 on the 20th there. It counts the source's events between two hours of March.
func inTokyo(t *testing.T) (*desk, func(fromDay, toDay, toHour int) int) {
	d := newDesk(t)
	d.configure("timezone: Asia/Tokyo\n" + d.pendoConfig())
	d.run("sync").succeeds()
	tokyo := time.FixedZone("", 9*3600)
	return d, func(fromDay, toDay, toHour int) (n int) {
		from, to := time.Date(2026, 3, fromDay, 0, 0, 0, 0, tokyo), time.Date(2026, 3, toDay, toHour, 0, 0, 0, tokyo)
		for _, event := range d.pendo.Truth(pendosim.GuideEvents) {
			millis, _ := event["guideTimestamp"].(json.Number).Int64()
			if at := time.UnixMilli(millis); !at.Before(from) && at.Before(to) {
				n++
			}
		}
		return n
	}
}

func (d *desk) wantLines(want string, args ...string) {
	d.t.Helper()
	if got := strings.Join(strings.Split(strings.TrimSpace(strings.ReplaceAll(d.run(append(args, "--format", "csv")...).succeeds().out, "\r", "")), "\n"), " | "); got != want {
		d.t.Errorf("%v:\n got %s\nwant %s", args, got, want)
	}
}

func TestAPeriodFillsFromAndToInTheZone(t *testing.T) {
	d, events := inTokyo(t)
	d.wantLines(fmt.Sprint("events | ", events(19, 20, 0)), "query", eventsDuring, "--during", "yesterday")
	d.wantLines(fmt.Sprint("n | ", events(19, 21, 0)), "query", "SELECT count(*) AS n FROM pendo_guide_events WHERE guide_timestamp >= :from", "--during", "yesterday")
	d.wantLines(fmt.Sprint("n | ", events(19, 20, 0)), "query", "SELECT count(*) AS n FROM pendo_guide_events WHERE local_day(guide_timestamp) >= :from AND local_day(guide_timestamp) < :to", "--during", "yesterday")
	if got := strings.Count(d.run("extract", "pendo_guide_events", "--during", "2026-03-18..2026-03-19", "--format", "jsonl").succeeds().out, "\n"); got != events(18, 20, 0) {
		t.Errorf("extracted %d rows, want %d", got, events(18, 20, 0))
	}
	d.run("query", "SELECT count(*) FROM pendo_guide_events", "--during", "yesterday").fails(2, "neither :from nor :to")
	d.run("query", eventsDuring, "--during", "").fails(2, "not a period")
	d.run("query", eventsDuring, "--during", "2026", "--by", "mnth").fails(2, "month")
	d.run("extract", "pendo_guide_events", "--during", "2026", "--since", "7d").fails(2, "during")
}

func TestPeriodsThatAreNotWholeAreMarkedAndNeverCompared(t *testing.T) {
	d, events := inTokyo(t)
	compared := func(now, before int) string { return fmt.Sprint(now, ",", before, ",", now-before) }
	d.wantLines(strings.Join([]string{
		"period,events,events_before,events_change,complete",
		"2026-03-16,0,,,no",
		fmt.Sprint("2026-03-17,", events(17, 18, 0), ",,,yes"),
		"2026-03-18," + compared(events(18, 19, 0), events(17, 18, 0)) + ",yes",
		"2026-03-19," + compared(events(19, 20, 0), events(18, 19, 0)) + ",yes",
		"2026-03-20," + compared(events(20, 21, 0), events(19, 19, 21)) + ",so far",
	}, " | "), "query", eventsDuring, "--during", "this-week", "--by", "day", "--compare")

	d.clock.Advance(48 * time.Hour)
	stale := d.run("query", eventsDuring, "--during", "2026-03-20", "--compare", "--format", "csv").succeeds()
	enginetest.WantWords(t, stale.out+stale.errors, ",,no", "pendo_guide_events is not fetched for 2026-03-20 21:00")
}

func TestRowsOfOnlyOnePeriodAreComparedWithZero(t *testing.T) {
	d, _ := inTokyo(t)
	const sql = "SELECT local_day(:from) AS name, 2 AS n, 0.5 AS open_rate UNION ALL SELECT 'both', CAST(substr(local_day(:from), 9) AS INTEGER), 0.5"
	d.wantLines("name,n,n_before,n_change,open_rate,open_rate_before,open_rate_change,complete | 2026-03-19,2,0,2,0.5,,,yes | both,19,18,1,0.5,0.5,0.0,yes | 2026-03-18,0,2,-2,,0.5,,yes",
		"query", sql, "--during", "yesterday", "--compare")
}

func TestAPeriodBoundsLocalDaysToo(t *testing.T) {
	for _, zone := range []string{"UTC", "America/New_York", "Asia/Tokyo"} {
		d := newDesk(t)
		d.configure("timezone: " + zone + "\n" + d.pendoConfig())
		d.run("sync").succeeds()
		const days = "SELECT min(day) AS first, max(day) AS last FROM (SELECT local_day(guide_timestamp) AS day FROM pendo_guide_events) WHERE "
		d.wantLines("first,last | 2026-03-18,2026-03-19", "query", days+"day >= :from AND day < :to", "--during", "2026-03-18..2026-03-19")
		d.run("query", days+"day BETWEEN :from AND :to", "--during", "2026-03-18").fails(2, "first moment after the period", "day >= :from AND day < :to")
	}
}

func TestEveryUnitSplitsAllThatWasFetched(t *testing.T) {
	d, events := inTokyo(t)
	for unit, name := range map[string]string{"week": "2026-03-16", "month": "2026-03", "quarter": "2026-Q1", "year": "2026"} {
		d.wantLines(fmt.Sprint("period,events,complete | ", name, ",", events(1, 21, 0), ",no"), "query", eventsDuring, "--by", unit)
	}
	d.run("query", eventsDuring, "--during", "1990..2026", "--by", "day").fails(2, "3,660 periods")
}
