package ui_test

import (
	"strings"
	"testing"

	"tapdeck/internal/span"
	"tapdeck/sync"
	"tapdeck/sync/enginetest"
)

func (e *stillEngine) AcceptDeletions(s string) { e.note("accept %s", s) }
func (e *stillEngine) SameAccount(s string)     { e.note("same %s", s) }

func screenWithCaveats(t *testing.T) *screen {
	s := newScreen(t, 3)
	held := sync.Timeline{Wanted: days(-180, 0), Fetched: span.Ranges{days(-180, 0)}}
	partly := held
	partly.PartlyExpired, partly.ShortLived = span.Ranges{days(-180, -90)}, "Send Email, Visit Webpage"
	s.engine.snapshot.Streams = []sync.StreamStatus{
		{Name: "marketo_activities", State: sync.Done, Rows: 900, Progress: 1, LastPass: now, Timeline: partly, Selection: "activity_types: Send Email, Visit Webpage, New Lead"},
		{
			Name: "pendo_page_events", State: sync.Done, Rows: 5000, Progress: 1, LastPass: now, Timeline: held, Selection: "app_ids: 1, 2",
			PendingDeletions: sync.PendingDeletions{Rows: 1200, Reason: "two reads lacked every row of the app " + hostile},
		},
		{Name: "github_issues", Source: "github", State: sync.Failed, Progress: -1, Failure: &sync.Failure{What: "it is another tap", Next: "use --same-account", OtherAccount: true}},
		{Name: "marketo_leads", State: sync.Backfilling, Progress: -1, Edited: "rows were deleted"},
	}
	return s.press("g")
}

func TestAStateSaysWhatItHoldsFor(t *testing.T) {
	for name, keys := range map[string][]string{
		"narrowed": nil, "narrowed-details": {"enter"}, "pending-deletions": {"j"}, "other-account": {"j", "j", "A"},
	} {
		screenWithCaveats(t).press(keys...).wantGolden(name)
	}
	enginetest.WantWords(t, screenWithCaveats(t).press("G").View(), "backfill!", "Edited by hand: rows were deleted.")
	enginetest.WantWords(t, screenWithCaveats(t).press("/", "delete", "enter", "enter").View(), "1,200 rows", "app_ids: 1, 2", "A accept deletions")
	enginetest.WantWords(t, screenWithCaveats(t).press("j", "A").View(), "1,200 rows as deleted if still gone?  y yes  n no")
}

func TestAcceptingAsksFirst(t *testing.T) {
	for keys, want := range map[string]string{
		"A y": "", "j A": "", "j A n": "", "j A y": "accept pendo_page_events", "j enter A y": "accept pendo_page_events", "j j A y": "same github",
	} {
		if got := strings.Join(screenWithCaveats(t).press(strings.Fields(keys)...).engine.commands, ", "); got != want {
			t.Errorf("%s gave %q, want %q", keys, got, want)
		}
	}
}
