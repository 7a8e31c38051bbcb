package plan_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"tapdeck/internal/span"
	"tapdeck/sources"
	"tapdeck/sync/internal/plan"
)

// world plays a source and an engine that stops, fails and changes its mind at random.
type world struct {
	*testing.T
	dice  *rand.Rand
	now   time.Time
	book  *plan.Bookmark
	sizer plan.Sizer
	rules plan.Rules
	plan  sources.Plan
	// read is, for each part, what a finished read has delivered after it had settled.
	read map[string]span.Ranges
}

type anyQuota struct{ sources.Quota }

var allParts = []string{"a", "b", "c"}

func newWorld(t *testing.T, seed int) *world {
	w := &world{T: t, dice: rand.New(rand.NewPCG(uint64(seed), 1)), now: time.Date(2026, 3, 20, 12, 0, 0, 0, time.UTC), book: &plan.Bookmark{}, read: map[string]span.Ranges{}}
	w.plan = sources.Plan{
		Windows: sources.Windows{Lag: w.hours(5), Lookback: w.hours(30), Size: sources.Sizing{Shortest: time.Hour, Longest: time.Hour + w.hours(80), Align: time.Hour}},
		Metered: sources.Metered{Probe: 6 * time.Hour},
	}
	if seed%2 == 0 {
		w.plan.Metered.Quota, w.plan.Parts.ShortLived.KeptFor = anyQuota{}, 100*time.Hour
	}
	return w
}

func (w *world) hours(most int) time.Duration { return time.Duration(w.dice.IntN(most)) * time.Hour }

func (w *world) change() {
	w.now = w.now.Add(time.Duration(w.dice.IntN(40*3600)) * time.Second)
	w.rules = plan.Rules{Start: sources.Start{At: w.now.Add(-w.hours(300)).Truncate(time.Hour)}, OneAtATime: w.dice.IntN(4) == 0}
	w.plan.Parts.Names = [][]string{nil, {"a"}, {"b", "c"}, allParts}[w.dice.IntN(4)]
	// Every pass starts from what a file would have.
	state, _ := json.Marshal(w.book)
	saved, err := plan.Decode("stream", state)
	if err != nil {
		w.Fatal(err)
	}
	w.book = saved.Clone()
	switch w.dice.IntN(8) {
	case 0:
		w.book.Restart()
	case 1:
		w.book.ReadAgain(span.Ranges{{From: w.now.Add(-time.Hour - w.hours(90)).Truncate(time.Hour), To: w.now.Truncate(time.Hour)}})
	}
}

// pass runs until nothing is due or, once in upset steps, stops. It returns how many reads it began.
func (w *world) pass(upset int) (reads int) {
	p, a := plan.NewPass(w.rules, &w.sizer), plan.Allowance{Daily: 80_000, Left: int64(w.dice.IntN(80_000))}
	p.Open(w.book, w.plan, w.book.KnownClock().Read(w.now, w.now))
	var running []plan.Running
	var fresh span.Ranges
	for step := 0; upset == 0 || w.dice.IntN(upset) > 0; step++ {
		next, resumed := p.Saved(w.book, running)
		found := resumed
		if !resumed {
			next, found, _ = p.Next(w.book, running, a)
		}
		switch {
		case step > 10_000:
			w.Fatal("the pass never ends")
		case found && (len(running) == 0 || w.dice.IntN(2) == 0):
			if !resumed {
				w.checkNew(next, fresh, running)
				fresh = fresh.With(next.Window)
			}
			next = p.Begin(next)
			w.book.SavePending(next)
			running, reads = append(running, plan.Running{PendingRead: next, Answered: true}), reads+1
		case len(running) > 0:
			at := w.dice.IntN(len(running))
			r := running[at].PendingRead
			running = slices.Delete(running, at, at+1)
			if upset > 0 && r.Window.Length() > time.Hour && w.dice.IntN(6) == 0 {
				p.Shrink(r)
				w.book.DropPending(r.ID)
				fresh = fresh.Without(r.Window)
				continue
			}
			for _, part := range orAll(r.Parts) {
				w.read[part] = w.read[part].With(r.Window.Until(w.now.Add(-w.plan.Windows.Lag)))
			}
			p.Complete(w.book, r, sources.Outcome{MeteredBytes: int64(100 * r.Window.Length().Hours())}, a)
			p.Saw(r)
			w.checkCoverage()
		default:
			if left := p.Outlook(w.book, nil, a); left != (plan.Outlook{}) {
				w.Fatalf("a pass ended with %+v left", left)
			}
			return reads
		}
	}
	return reads
}

func orAll(parts []string) []string {
	if len(parts) == 0 {
		return allParts
	}
	return parts
}

func (w *world) checkNew(r plan.PendingRead, earlier span.Ranges, running []plan.Running) {
	switch {
	case r.Window.Empty() || r.Window.Length() > w.plan.Windows.Size.Longest || r.Window.Intersect(w.book.Wanted) != r.Window:
		w.Fatalf("%v is no window of %v", r.Window, w.book.Wanted)
	case len(earlier.Within(r.Window)) > 0:
		w.Fatalf("%v is read twice in one pass", r.Window)
	case w.rules.OneAtATime && len(running) > 0:
		w.Fatalf("%v runs beside another read", r.Window)
	}
}

func (w *world) checkCoverage() {
	for _, part := range orAll(w.book.Parts) {
		if unread := w.book.Timeline().Fetched.Without(w.read[part]...); len(unread) > 0 {
			w.Fatalf("%v is held, but part %s was never read there", unread, part)
		}
	}
}

func TestAnyHistoryEndsWithAllThatIsWantedReadAndNothingMoreHeld(t *testing.T) {
	for seed := range 100 {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			w := newWorld(t, seed)
			for range 6 {
				w.change()
				w.pass(12)
			}
			w.pass(0)
			timeline := w.book.Timeline()
			all := timeline.Fetched.With(timeline.Provisional...).Within(timeline.Wanted)
			if timeline.Gaps != nil || timeline.Again != nil || all.Length() != timeline.Wanted.Length() || len(w.book.Pending) > 0 {
				t.Fatalf("the last pass left %+v and %v", timeline, w.book.Pending)
			}
			// All that is due at once is the tail.
			w.sizer, w.plan.Windows.Lookback, w.plan.Windows.Size = plan.Sizer{}, 0, sources.Sizing{Shortest: time.Hour, Longest: 99 * time.Hour, Align: time.Hour}
			if reads := w.pass(0); reads > 2 {
				t.Errorf("a pass with nothing new made %d reads", reads)
			}
		})
	}
}

func TestPlanningOnACloneLeavesTheBookmarkAsItWas(t *testing.T) {
	for seed := range 20 {
		w := newWorld(t, seed)
		w.change()
		w.pass(10)
		published := w.book
		before, _ := json.Marshal(published)
		w.book, w.now = published.Clone(), w.now.Add(time.Hour)
		w.pass(0)
		if after, _ := json.Marshal(published); string(after) != string(before) {
			t.Fatalf("seed %d changed\n%s to\n%s", seed, before, after)
		}
	}
}
