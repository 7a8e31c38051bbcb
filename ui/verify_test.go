package ui_test

import (
	"strings"
	"testing"
	"time"

	"tapdeck/internal/span"
	"tapdeck/sources"
	"tapdeck/sync"
	"tapdeck/sync/enginetest"
)

func (e *stillEngine) Verify(s string, v sync.Verification) {
	if v.Repair {
		e.note("repair %s since %s", s, v.Since.Format(time.DateOnly))
	} else {
		e.note("verify %s", s)
	}
}

func screenWithVerdicts(t *testing.T) *screen {
	s, all := newScreen(t, 3), span.Ranges{days(-180, 0)}
	stream := func(name string, v *sync.Verdict, confirmed ...sync.Confirmation) sync.StreamStatus {
		timeline := sync.Timeline{Wanted: all[0], Fetched: all, Confirmed: confirmed}
		return sync.StreamStatus{Name: name, Kind: sources.Windowed, State: sync.Done, Rows: 900, Progress: 1, LastPass: now, Verdict: v, Timeline: timeline}
	}
	wrong := []sync.Difference{{Window: days(-31, -30), Source: 1204, File: 1200}, {Window: days(-9, -8), Source: 7, File: 7, Note: "a sum differs " + hostile}}
	s.engine.snapshot.Streams = []sync.StreamStatus{
		stream("marketo_activities", &sync.Verdict{At: now, Compared: all, Differences: wrong},
			sync.Confirmation{Range: days(-180, -100), At: now.Add(-3 * day)}, sync.Confirmation{Range: days(-100, -31), At: now}),
		stream("pendo_events", &sync.Verdict{At: now, Compared: all, Rows: 900}, sync.Confirmation{Range: all[0], At: now}),
		stream("pendo_poll_events", &sync.Verdict{At: now, Unchecked: "Pendo refuses to count it"}),
		stream("pendo_page_events", &sync.Verdict{At: now, Compared: all, Repaired: wrong}),
		{Name: "pendo_pages", State: sync.Paused},
	}
	s.engine.snapshot.Streams[0].ReadBytes = 600e6
	return s.press("g")
}

func TestAVerdictShowsInListSummaryAndDetails(t *testing.T) {
	screenWithVerdicts(t).wantGolden("verified")
	screenWithVerdicts(t).press("enter").wantGolden("verified-details")
	for keys, want := range map[string]string{
		"v":     "at most 120 MB of exports.  y yes  n no",
		"V":     "Verify 4 streams? Costs at most 120 MB",
		"R":     "of marketo_activities again?  y yes  n no",
		"j":     "Agreed with the source's count of 900 rows",
		"j v":   "Costs only calls",
		"j j":   "Unchecked. Pendo refuses to count it.",
		"j j j": "Repaired in 2 places",
	} {
		enginetest.WantWords(t, screenWithVerdicts(t).press(strings.Fields(keys)...).View(), want)
	}
}

func TestVerifyingAsksFirst(t *testing.T) {
	for keys, want := range map[string]string{
		"v": "", "v n": "", "G v y": "", "j R y": "",
		"v y":       "verify marketo_activities",
		"enter R y": "repair marketo_activities since 2026-02-17",
		"V y":       "verify marketo_activities, verify pendo_events, verify pendo_poll_events, verify pendo_page_events",
	} {
		if got := strings.Join(screenWithVerdicts(t).press(strings.Fields(keys)...).engine.commands, ", "); got != want {
			t.Errorf("%s gave %q, want %q", keys, got, want)
		}
	}
}
