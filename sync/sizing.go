package sync

import (
	"math"
	"time"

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

// sizer chooses the length of windows.
type sizer struct {
	sources.Sizing
	// ceiling, if set, is what is left of Longest after windows proved too large.
	ceiling   time.Duration
	successes int
}

func (s *sizer) limit() time.Duration {
	if s.ceiling > 0 {
		return max(min(s.ceiling, s.Longest), s.Shortest)
	}
	return s.Longest
}

// probing means that the first window has yet to show what windows cost.
func (s *sizer) probing(b *bookmark) bool { return s.Quota != nil && b.BytesPerHour == nil }

// span is the length of the next window, and usualSpan that on a fresh day.
func (s *sizer) span(b *bookmark) time.Duration      { return s.spanWith(b, sources.Quota.Left) }
func (s *sizer) usualSpan(b *bookmark) time.Duration { return s.spanWith(b, sources.Quota.Daily) }

func (s *sizer) spanWith(b *bookmark, left func(sources.Quota) int64) time.Duration {
	span := s.limit()
	if s.probing(b) {
		span = min(span, s.Probe)
	} else if s.Quota != nil {
		daily := s.Quota.Daily()
		target := float64(min(max(left(s.Quota)/2, daily/mostWindowsPerQuota), daily/windowsPerQuota))
		if *b.BytesPerHour*span.Hours() > target {
			span = time.Duration(target / *b.BytesPerHour * float64(time.Hour))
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
func (s *sizer) cut(due sources.Ranges, order direction, b *bookmark) sources.Range {
	gap := due[0]
	if order == newestFirst {
		gap = due[len(due)-1]
	}
	span := s.span(b)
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
func (s *sizer) shrink(tooLarge time.Duration) bool {
	s.successes = 0
	s.ceiling = min(s.limit(), tooLarge/2)
	return tooLarge > s.Shortest
}

func (s *sizer) succeeded() {
	if s.successes++; s.successes >= successesBeforeGrowing {
		s.successes, s.ceiling = 0, min(2*s.limit(), s.Longest)
	}
}

// measure learns from a window that was long or heavy enough to be telling.
// The estimate rises at once and falls by halves.
func (s *sizer) measure(b *bookmark, window sources.Range, bytes int64) {
	if s.Quota == nil || (window.Length() < min(s.Probe, s.limit())/2 && bytes < s.Quota.Daily()/(2*mostWindowsPerQuota)) {
		return
	}
	seen := float64(bytes) / window.Length().Hours()
	if b.BytesPerHour != nil {
		seen = max(seen, *b.BytesPerHour/2)
	}
	// Whole, because some Singer targets cannot pass on a state with a fraction in it.
	b.BytesPerHour = new(math.Ceil(seen))
}

// cost estimates the bytes that reading so much time will be charged, or is 0.
func (b *bookmark) cost(length time.Duration) int64 {
	if b.BytesPerHour == nil {
		return 0
	}
	return int64(*b.BytesPerHour * length.Hours())
}
