package plan

import (
	"math"
	"time"

	"tapdeck/internal/span"
	"tapdeck/sources"
)

const (
	// A window aims at an eighth of the day's quota, so one that is several
	// times denser than the last still fits. As the quota runs out, windows
	// shrink as far as a thirty-second, to use what is left.
	windowsPerQuota     = 8
	mostWindowsPerQuota = 32
	// successesBeforeGrowing keeps a window from bouncing off a timeout, which costs minutes.
	successesBeforeGrowing = 3
)

// Allowance is a daily quota of bytes at one moment. Ahead is what the streams listed earlier still need of it.
type Allowance struct{ Daily, Left, Ahead int64 }

// Aiming is an allowance under which windows are worth so many bytes.
func Aiming(bytes int64) Allowance {
	return Allowance{Daily: bytes * windowsPerQuota, Left: bytes * windowsPerQuota}
}

// Sizer chooses the length of windows. It outlasts a pass, and its zero value is ready.
type Sizer struct {
	sources.Sizing
	sources.Metered
	// ceiling, if set, is what is left of Longest after windows proved too large.
	ceiling   time.Duration
	successes int
}

func (s *Sizer) limit() time.Duration {
	if s.ceiling > 0 {
		return max(min(s.ceiling, s.Longest), s.Shortest)
	}
	return s.Longest
}

// probing means that the first window has yet to show what windows cost.
func (s *Sizer) probing(costs *Costs) bool { return s.Quota != nil && costs.BytesPerHour == nil }

// telling means that a window is long enough to show that, however light it is.
func (s *Sizer) telling(window span.Range) bool {
	return window.Length() >= min(s.Probe, s.limit())/2
}

func (s *Sizer) span(costs *Costs, a Allowance) time.Duration {
	span := s.limit()
	if s.probing(costs) {
		span = min(span, s.Probe)
	} else if s.Quota != nil {
		target := float64(min(max(a.Left/2, a.Daily/mostWindowsPerQuota), a.Daily/windowsPerQuota))
		if *costs.BytesPerHour*span.Hours() > target {
			span = time.Duration(target / *costs.BytesPerHour * float64(time.Hour))
		}
	}
	return max(span.Truncate(s.Align), s.Shortest)
}

// direction is the end of what is due that windows are cut from.
type direction int

const (
	oldestFirst direction = iota
	newestFirst
)

// cut takes the next window from what is due.
func (s *Sizer) cut(due span.Ranges, order direction, costs *Costs, a Allowance) span.Range {
	gap := due[0]
	if order == newestFirst {
		gap = due[len(due)-1]
	}
	span := s.span(costs, a)
	switch {
	case gap.Length() <= min(span+span/4, s.limit()):
		return gap // A sliver left over would cost a request of its own.
	case order == newestFirst:
		return gap.Since(gap.To.Add(s.Align - span - 1).Truncate(s.Align))
	default:
		return gap.Until(gap.From.Add(span).Truncate(s.Align))
	}
}

// shrink reports false if the window is already as short as it can be.
func (s *Sizer) shrink(tooLarge time.Duration) bool {
	s.successes = 0
	s.ceiling = min(s.limit(), tooLarge/2)
	return tooLarge > s.Shortest
}

func (s *Sizer) succeeded() {
	s.successes++
	if s.successes >= successesBeforeGrowing {
		s.successes, s.ceiling = 0, min(2*s.limit(), s.Longest)
	}
}

// measure learns from a window that was long or heavy enough to be telling.
// The estimate rises at once and falls by halves.
func (s *Sizer) measure(costs *Costs, window span.Range, bytes, daily int64) {
	if s.Quota != nil {
		costs.Charged.add(window.Length(), bytes)
	}
	if s.Quota == nil || (!s.telling(window) && bytes < daily/(2*mostWindowsPerQuota)) {
		return
	}
	seen := float64(bytes) / window.Length().Hours()
	if costs.BytesPerHour != nil {
		seen = max(seen, *costs.BytesPerHour/2)
	}
	// Whole, because some Singer targets cannot pass on a state with a fraction in it.
	costs.BytesPerHour = new(math.Ceil(seen))
}
