package span_test

import (
	"math/rand/v2"
	"testing"
	"time"

	"tapdeck/internal/span"
)

func TestRangesAgreeWithASetOfSeconds(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 500 {
		var ranges span.Ranges
		var model [30]bool
		for range 8 {
			from, to, adding := random.IntN(len(model)), random.IntN(len(model)), random.IntN(2) == 0
			if r := (span.Range{From: time.Unix(int64(from), 0), To: time.Unix(int64(to), 0)}); adding {
				ranges = ranges.With(r)
			} else {
				ranges = ranges.Without(r)
			}
			for second := from; second < to; second++ {
				model[second] = adding
			}
		}
		var got [30]bool
		for i, r := range ranges {
			if r.Empty() || (i > 0 && !ranges[i-1].To.Before(r.From)) {
				t.Fatalf("not merged: %v", ranges)
			}
			for second := r.From.Unix(); second < r.To.Unix(); second++ {
				got[second] = true
			}
		}
		if got != model {
			t.Fatalf("%v, want %v", got, model)
		}
	}
}
