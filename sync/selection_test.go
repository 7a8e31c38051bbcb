package sync_test

import (
	"errors"
	"testing"
	"time"

	"tapdeck/sources"
	"tapdeck/sync"
	"tapdeck/sync/enginetest"
)

func TestAPieceThatWasLeftOutIsReadForThatTimeAlone(t *testing.T) {
	toy := newToy(t, "start_date: 10h")
	toy.plan.Parts.Remainder, toy.plan.Windows.From = "older", hours(-20, 0).From
	for _, step := range []struct {
		parts, reads []string
	}{
		{[]string{"all"}, []string{"incremental -2..0 [all]", "backfill -10..-2 [all]", "backfill -20..-10 [all]"}},
		{[]string{"all/x"}, []string{"incremental 3..5 [all/x]", "backfill -2..3 [all/x]"}},
		{[]string{"all/x", "all/y"}, []string{"incremental 8..10 [all/x all/y]", "backfill -2..8 [all/x all/y]"}},
	} {
		toy.plan.Parts.Names = step.parts
		toy.MustSync()
		toy.wantReads(step.reads...)
		toy.clock.Advance(5 * time.Hour)
	}
}

func TestFormat1CoverageIsTakenForThePiecesOfToday(t *testing.T) {
	toy := newToy(t, "start_date: 10h")
	toy.plan.Parts.Names = []string{"all"}
	toy.MustSync()
	toy.takeTasks()
	toy.Query("UPDATE _bookmarks SET state = json_remove(state, '$.divided')")
	toy.plan.Parts.Names = []string{"all/x"}
	toy.MustSync()
	toy.plan.Parts.Names = []string{"all/x", "all/y"}
	toy.MustSync()
	toy.wantReads("incremental -2..0 [all/x]", "incremental -2..0 [all/x all/y]", "backfill -10..-2 [all/y]")
}

func TestWhatExpiredForOnePartIsAskedForAnother(t *testing.T) {
	toy := newToy(t, "start_date: 26h")
	toy.plan.Parts.Names = []string{"1"}
	toy.outcome = func(sources.Task) sources.Outcome { return sources.Outcome{KeptFrom: hours(-10, 0).From} }
	toy.MustSync()
	toy.plan.Parts.Names, toy.outcome = []string{"2"}, nil
	toy.MustSync()
	toy.wantRows("toy_a", hours(-26, 0))
}

func TestShortLivedRowsAreReadFirstAndShowAsExpired(t *testing.T) {
	enginetest.Slow(t)
	toy := newToy(t, "start_date: 2000h")
	q := toy.meter(40_000)
	charge := toy.outcome
	toy.plan.Parts.ShortLived, toy.plan.Selection = sources.ShortLived{What: "Sends", KeptFor: 1500 * time.Hour}, "types: all"
	toy.outcome = func(task sources.Task) sources.Outcome {
		return sources.Outcome{MeteredBytes: charge(task).MeteredBytes, ShortLivedFrom: hours(-1500, 0).From}
	}
	if toy.Sync() == nil || len(toy.Coverage("toy_a").Within(hours(-1500, -1400))) != 1 || toy.Coverage("toy_a")[0].From != hours(-1500, 0).From {
		t.Fatalf("the first day read %v", toy.Coverage("toy_a"))
	}
	q.daily.Store(1e9)
	toy.MustSync()
	s := toy.Status("toy_a")
	wantRanges(t, "partly expired", s.Timeline.PartlyExpired, hours(-2000, -1500))
	toy.Want("SELECT selection FROM _coverage", "[["+s.Selection+"]]")

	toy.plan.Parts.ShortLived.All = true
	toy.MustSync()
	wantRanges(t, "expired", toy.Status("toy_a").Timeline.Expired, hours(-2000, -1500))
	wantRanges(t, "coverage", toy.Coverage("toy_a"), hours(-1500, -2))
}

func TestTwoSourcesCannotFillOneTable(t *testing.T) {
	toy := newToy(t, "start_date: 1h, streams: b_a")
	toy.MustSync()
	for _, config := range []string{"{toy: {streams: b_a}, toy_b: {type: toy}}", "{toy_b: {type: toy}}"} {
		toy.Configure("sources: " + config)
		if err := toy.Refusal(); !errors.Is(err, sync.ErrNameTaken) {
			t.Errorf("%s gives %v", config, err)
		}
	}
}
