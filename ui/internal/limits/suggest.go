package limits

import (
	"fmt"
	"slices"
	"sort"
	"time"

	"tapdeck/sources"
	"tapdeck/sync"
)

const (
	// A rate-limited call counts as evidence for evidenceAge, and only the latest mostEvidence do.
	evidenceAge  = 15 * time.Minute
	mostEvidence = 50
	// headroom is the share of the room that a suggestion takes, since other users vary.
	headroom = 0.8
)

// suggestion is a pace that would fit. A 0 leaves that setting alone.
type suggestion struct {
	calls, concurrency int
	// why may be set alone, if no pace would fit.
	why string
}

func (s suggestion) changes() bool { return s.calls > 0 || s.concurrency > 0 }

func (s suggestion) text(per time.Duration) string {
	switch {
	case s.calls > 0 && s.concurrency > 0:
		return fmt.Sprintf("%s, %d at once", rateText(sources.Rate{Calls: s.calls, Per: per}), s.concurrency)
	case s.calls > 0:
		return rateText(sources.Rate{Calls: s.calls, Per: per})
	default:
		return fmt.Sprintf("%d at once", s.concurrency)
	}
}

// suggest goes by the rate-limited calls since a time: what got through just before them, and what other users leave of the limit.
func suggest(s sync.SourceStatus, requests []sources.Request, since time.Time) (fit suggestion) {
	var accepted, refused []*sources.Request
	for i := range requests {
		switch r := &requests[i]; {
		case r.Source != s.Name || r.Status == 0 || r.At.Before(since.Add(-s.Pace.Set.Per)):
		case !r.Refused:
			accepted = append(accepted, r)
		case !r.At.Before(since):
			refused = append(refused, r)
		}
	}
	if len(refused) == 0 {
		return fit
	}
	slices.SortFunc(accepted, func(a, b *sources.Request) int { return a.At.Compare(b.At) })
	sentBy := func(t time.Time) int {
		return sort.Search(len(accepted), func(i int) bool { return accepted[i].At.After(t) })
	}
	var inWindow, atOnce []int
	for _, r := range refused[max(len(refused)-mostEvidence, 0):] {
		before := accepted[sentBy(r.At.Add(-s.Pace.Set.Per)):sentBy(r.At.Add(r.Latency))]
		if !r.Crowded {
			inWindow = append(inWindow, len(before))
			continue
		}
		open := 0
		for _, other := range before {
			if other.At.Add(other.Duration).After(r.At) {
				open++
			}
		}
		atOnce = append(atOnce, open)
	}
	if len(inWindow) > 0 {
		fit = fitRate(s, typical(inWindow))
	}
	if open := typical(atOnce); open > 0 && s.Pace.Concurrency > 1 {
		fit.concurrency = min(open, s.Pace.Concurrency-1)
		if fit.calls == 0 {
			fit.why = fmt.Sprintf("%d got through together", open)
		}
	}
	return fit
}

func fitRate(s sync.SourceStatus, gotThrough int) suggestion {
	room, why := float64(gotThrough), fmt.Sprintf("%d got through", gotThrough)
	shared, window := s.Usage.Shared, s.Pace.Set.Per.Seconds()
	limit, others := float64(shared.Limit.Calls)*window/max(shared.Limit.Per.Seconds(), 1e-9), shared.Others*window
	switch left := limit - others; {
	case limit > 0 && others > 0 && left < max(room, 1):
		room, why = left, fmt.Sprintf("others take %.0f of %.0f", others, limit)
	case gotThrough == 0:
		why = "even lone calls are refused"
	case others == 0 && room < headroom*limit:
		// Others have the rest, and a burst of ours gets through partly at their cost.
		room, why = max(room/2, 1), fmt.Sprintf("%d of %.0f got through", gotThrough, limit)
	}
	switch calls := max(int(room*headroom), 1); {
	case room < 1:
		return suggestion{why: why}
	case calls < s.Pace.Set.Calls:
		return suggestion{calls: calls, why: why}
	default:
		return suggestion{}
	}
}

// typical is the median without the zeros: a lone call that is refused, as after a hold, says nothing of our pace.
func typical(counts []int) int {
	counts = slices.DeleteFunc(counts, func(n int) bool { return n == 0 })
	if len(counts) == 0 {
		return 0
	}
	slices.Sort(counts)
	return counts[(len(counts)-1)/2]
}
