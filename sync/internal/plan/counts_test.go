package plan_test

import (
	"math/rand/v2"
	"testing"

	"tapdeck/internal/span"
	"tapdeck/sources"
	"tapdeck/sync/internal/plan"
)

func confirmed(c plan.Counts) (ranges span.Ranges) {
	for _, one := range c.Confirmed {
		ranges = ranges.With(one.Range)
	}
	return ranges
}

func TestADayIsConfirmedOnlyIfThatWasTheLastSaidOfIt(t *testing.T) {
	for seed := range uint64(20) {
		dice := rand.New(rand.NewPCG(seed, 2))
		var counts plan.Counts
		var model [31]bool
		for range 30 {
			from := 1 + dice.IntN(25)
			to, agreed := from+1+dice.IntN(5), dice.IntN(3) > 0
			if agreed {
				counts.Confirm(days(from, to), march(31))
			} else {
				counts.Unconfirm(days(from, to))
			}
			for d := from; d < to; d++ {
				model[d] = agreed
			}
			for d, wanted := range model {
				if got := len(confirmed(counts).Within(between(d, d+1))) > 0; got != wanted {
					t.Fatalf("seed %d: day %d is confirmed: %v, want %v", seed, d, got, wanted)
				}
			}
		}
	}
}

func TestOldConfirmationsAreJoinedUnderTheEarlierTime(t *testing.T) {
	var counts plan.Counts
	for d := 1; d <= 150; d++ {
		counts.Confirm(days(d, d+1), march(d+7))
	}
	want(t, "confirmations", len(counts.Confirmed), 100)
	want(t, "confirmed", confirmed(counts), days(1, 151))
	want(t, "oldest", counts.Confirmed[0], plan.Confirmation{Range: between(1, 52), At: march(8)})
}

func TestSealingLeavesNothingConfirmedThatIsNotHeld(t *testing.T) {
	s := newStream()
	s.run(10)
	s.book.Confirm(days(5, 20), march(20))
	want(t, "held", s.book.Seal(), days(1, 10))
	want(t, "confirmed", confirmed(s.book.Counts), days(5, 10))
	want(t, "unconfirmed", s.book.Unconfirmed, days(1, 5))
	s.book.ReadAgain(days(6, 7))
	want(t, "confirmed after a refetch", confirmed(s.book.Counts), days(5, 6, 7, 10))
}

func TestAComparisonReachesBackFromThePreviousOne(t *testing.T) {
	s := newStream()
	s.plan.Windows.Counting.Unsettled = 3 * day
	s.run(10)
	s.pass.Counted(s.book, nil)
	s.run(20)
	all, stale := s.pass.ToCount(s.book)
	want(t, "to count", all, days(7, 20))
	want(t, "not read by this pass", stale, days(7, 10))
	s.pass.Counted(s.book, all)
	want(t, "confirmed", confirmed(s.book.Counts), days(7, 17))
}

func TestAKnownDifferenceCountsInItsWindowUntilItIsGone(t *testing.T) {
	count := func(from, to int, rows, sum int64) (c sources.RowCount) {
		c.Window, c.Rows, c.Sums = between(from, to), rows, []int64{sum}
		return c
	}
	var counts plan.Counts
	counts.NoteDifference(count(2, 3, 12, 70), count(2, 3, 10, 50))
	want(t, "around it", counts.WithKnownDifferences(count(1, 5, 100, 500)), count(1, 5, 102, 520))
	want(t, "beside it", counts.WithKnownDifferences(count(3, 5, 100, 500)), count(3, 5, 100, 500))
	want(t, "same rows, other sums", plan.Same(count(2, 3, 10, 51), count(2, 3, 10, 50)), false)
	counts.NoteDifference(count(1, 5, 100, 500), count(1, 5, 100, 500))
	want(t, "once they agree", counts.KnownDifferences, nil)
}
