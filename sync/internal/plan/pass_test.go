package plan_test

import (
	"encoding/json"
	"testing"
	"time"

	"tapdeck/sources"
	"tapdeck/sources/row"
	"tapdeck/sync/internal/plan"
)

func TestHistoryIsReadNewestFirstAndChangesOldestFirst(t *testing.T) {
	s := newStream()
	s.open(march(16))
	want(t, "backfill", s.finish(), days(11, 16, 6, 11, 1, 6))
	s.open(march(26))
	want(t, "incremental", s.finish(), days(16, 21, 21, 26))
}

func TestTheUnsettledTailIsProvisionalAndIsReadAgain(t *testing.T) {
	s := newStream()
	s.plan.Windows.Lag = 2 * day
	s.run(10)
	want(t, "held", s.book.Timeline().Fetched, days(1, 8))
	want(t, "provisional", s.book.Timeline().Provisional, days(8, 10))
	want(t, "next pass", s.run(11), days(8, 11))
	s.plan.Windows.Lag = 6 * day
	want(t, "under a longer lag", s.run(11), days(5, 11))
}

func TestAnAddedPartIsReadAloneAndADroppedOneKeepsItsCoverage(t *testing.T) {
	s := newStream("a")
	s.run(6)
	s.plan.Parts.Names = []string{"a", "b"}
	s.open(march(6))
	want(t, "gaps", s.book.Timeline().Gaps, days(1, 6))
	r, _ := s.step()
	want(t, "parts read", r.Parts, []string{"b"})
	s.plan.Parts.Names = []string{"a"}
	s.run(9)
	s.plan.Parts.Names = []string{"b"}
	want(t, "read for the part that is back", s.run(9), days(6, 9))
}

func TestExpiredTimeIsNeitherHeldNorReadAgain(t *testing.T) {
	s := newStream()
	s.plan.Parts.ShortLived.What = "visits"
	s.outcome = sources.Outcome{KeptFrom: march(4), ShortLivedFrom: march(7)}
	s.run(10)
	timeline := s.book.Timeline()
	want(t, "held", timeline.Fetched, days(4, 10))
	want(t, "expired", timeline.Expired, days(1, 4))
	want(t, "partly expired", timeline.PartlyExpired, days(4, 7))
	want(t, "next pass", s.run(10), nil)
	s.plan.Parts.ShortLived.All = true
	s.run(10)
	want(t, "held if all rows are short-lived", s.book.Timeline().Fetched, days(7, 10))
}

func TestALookBackReachesBackFromThePreviousOne(t *testing.T) {
	s := newStream()
	s.plan.Windows.Lookback = 3 * day
	s.run(10)
	want(t, "after a long pause", s.run(20), days(7, 20))
	want(t, "on the same day", s.run(20), nil)
	want(t, "a day later", s.run(21), days(17, 21))
}

func TestARoundOfReadingAllAgainEndsBeforeTheNextBegins(t *testing.T) {
	s := newStream()
	s.plan.Windows.ReadAllAgain = true
	s.run(16)
	s.open(march(16))
	s.step()
	want(t, "rest of the round", s.run(16), days(1, 11))
	want(t, "next round", s.run(16), days(1, 16))
}

func TestASavedReadResumesUnlessItIsNoLongerWanted(t *testing.T) {
	s := newStream()
	s.open(march(11))
	s.book.SavePending(plan.PendingRead{ID: 1, Window: between(1, 4), Position: json.RawMessage(`"old"`)})
	s.book.SavePending(plan.PendingRead{ID: 2, Window: between(6, 11), Position: json.RawMessage(`"new"`)})
	s.rules.Start.At = march(5)
	s.open(march(11))
	r, _ := s.pass.Saved(s.book, nil)
	want(t, "resumed", r.ID, 2)
	want(t, "to release", s.book.Abandoned, []json.RawMessage{json.RawMessage(`"old"`)})
	want(t, "ID of a new read", s.pass.Begin(plan.PendingRead{}).ID, 3)
}

func TestWindowsHalveDownToTheShortest(t *testing.T) {
	s := newStream()
	s.open(march(21))
	for _, wanted := range []time.Duration{5 * day, 2 * day, day} {
		r, _, _ := s.pass.Next(s.book, nil, plan.Allowance{})
		_, shrunk := s.pass.Shrink(r)
		want(t, "length", r.Window.Length(), wanted)
		want(t, "shrunk", shrunk, wanted > day)
	}
}

func TestAWindowAimsAtAnEighthOfTheQuota(t *testing.T) {
	s := newStream()
	s.plan.Metered.Quota, s.plan.Metered.Probe, s.outcome.MeteredBytes = anyQuota{}, day, 2400
	s.open(march(21))
	probe, _ := s.step()
	want(t, "probe", probe.Window, between(20, 21))
	want(t, "cost of two days", s.book.Cost(2*day), 4800)
	next, _, _ := s.pass.Next(s.book, nil, plan.Allowance{Daily: 8 * 7200, Left: 8 * 7200})
	want(t, "next window", next.Window, between(17, 20))
}

func TestTheRemainderIsReadLastAndKeepsItsEnd(t *testing.T) {
	s := newStream("updated")
	s.rules.Start.At, s.plan.Windows.From, s.plan.Parts.Remainder = march(11), march(1), "created"
	s.open(march(16))
	want(t, "windows", s.finish(), days(11, 16, 6, 11, 1, 6))
	want(t, "read by creation", s.book.Covered["created"], days(1, 11))
	s.rules.Start.At = march(14)
	want(t, "under a later start", s.run(17), days(16, 17))
	want(t, "end", s.book.Remainder.Until, march(11))
	want(t, "held", s.book.Timeline().Fetched, days(1, 17))
}

func TestCoverageFromAServerClockThatRanAheadIsTakenBack(t *testing.T) {
	s := newStream()
	s.run(10)
	s.pass = plan.NewPass(s.rules, &s.sizer)
	s.pass.Open(s.book, s.plan, s.book.KnownClock().Read(march(20), march(11)))
	s.finish()
	want(t, "held while in doubt", s.book.Timeline().Fetched, days(1, 11))
	want(t, "read once the clocks agree", s.run(12), days(11, 12))
	want(t, "read later", s.run(20), days(12, 20))
}

func TestASourcesOwnTimeIsBelievedOnlyInStep(t *testing.T) {
	now := march(10)
	want(t, "an earlier time", plan.Believable(now.Add(-time.Hour), now, now), true)
	want(t, "a future time", plan.Believable(now.Add(time.Hour), now, now), false)
	want(t, "an unset clock", plan.Believable(time.Unix(0, 0), now, now), false)
	want(t, "a server out of step", plan.Believable(now, now, now.Add(time.Hour)), false)
}

func TestANewFieldHasTheStreamReadAgain(t *testing.T) {
	s := newStream()
	s.plan.Closed, s.plan.Columns = true, []row.Column{{Name: "id"}}
	want(t, "lacking at first", s.book.NoteFields(nil, s.plan, nil, plan.Stored{}), nil)
	s.run(10)
	s.plan.Columns = []row.Column{{Name: "id"}, {Name: "email"}}
	want(t, "lacking", s.book.NoteFields(nil, s.plan, nil, plan.Stored{}), []string{"email"})
	want(t, "read", s.run(10), days(1, 10))
	want(t, "lacking afterwards", s.book.NoteFields(nil, s.plan, nil, plan.Stored{}), nil)
}
