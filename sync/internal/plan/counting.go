package plan

import (
	"cmp"
	"slices"
	"time"

	"tapdeck/internal/span"
	"tapdeck/sources"
)

const (
	// Daily is a little under a day, so that a daily job never just misses it.
	Daily = 23 * time.Hour
	// CountShare is how many times less than a read a count is charged, at least.
	CountShare = 5
	// mostConfirmations bounds the bookmark. Past it the oldest are joined, under the earlier time.
	mostConfirmations = 100
)

// Confirmation is a range that agreed with the source's own count.
type Confirmation struct {
	span.Range
	At time.Time `json:"at"`
}

// KnownDifference is what a source counts in a window and the file rightly lacks: identical rows, and forgotten people.
type KnownDifference struct {
	Window span.Range `json:"window,omitzero"`
	Rows   int64      `json:"rows"`
	Sums   []int64    `json:"sums,omitempty"`
}

// Countable is what may be compared with the source. It leaves out what is expired, provisional or not wanted.
func (b *Bookmark) Countable() span.Ranges { return b.Timeline().Held.Within(b.Wanted) }

// CountableBy adds what is provisional only because of a lead of the server's clock that a new reading bears out.
func (b *Bookmark) CountableBy(clock ClockReading) span.Ranges {
	believed := *b
	if d := b.Clock.Doubt; d != nil && clock.Heard >= d.Heard-clockTolerance {
		believed.Clock.Doubt = nil
	}
	return believed.Countable()
}

// Disputed are the ranges whose rows wait for the user, and so are known to differ.
func (b *Bookmark) Disputed() (ranges span.Ranges) {
	for _, one := range b.PendingDeletions {
		ranges = ranges.With(one.Ranges...)
	}
	return ranges
}

// unsettledAt is where the vendor's changes end. Counting on every pass moves it by whole days.
func unsettledAt(signpost time.Time, c sources.Counting) time.Time {
	if from := signpost.Add(-c.Unsettled); c.Every > 0 {
		return from
	}
	return signpost.Add(-c.Unsettled).Truncate(day)
}

// ToCount is what the pass should compare now. It reaches back from the previous comparison, so
// that every instant is compared once more when it has settled. stale is the part that this pass has not read.
func (p *Pass) ToCount(b *Bookmark) (all, stale span.Ranges) {
	c := p.plan.Counting
	if b.Uncountable != "" {
		c.Every = max(c.Every, Daily)
	}
	if c.Unsettled == 0 || p.upperBound.Sub(b.CountedAt) < c.Every {
		return nil, nil
	}
	all = b.Countable().Within(b.Wanted.Since(b.Unsettled)).Without(b.Disputed()...)
	stale = all.Within(p.heldBefore...)
	if c.Every > 0 && stale == nil {
		return nil, nil
	} else if c.Every > 0 {
		// In one piece if possible, since each may cost an export.
		all = all.Within(span.Range{From: stale[0].From, To: stale[len(stale)-1].To})
	}
	return all.With(p.weekly(b)...), stale
}

// weekly is the settled time to compare as well, in the first comparison of each week since the cutoff.
func (p *Pass) weekly(b *Bookmark) span.Ranges {
	const week = 7 * day
	if b.Uncountable != "" || p.upperBound.Sub(b.Cutoff)/week <= max(b.CountedAt.Sub(b.Cutoff), 0)/week {
		return nil
	}
	older := span.Range{From: p.upperBound.Add(-p.plan.Counting.Weekly).Truncate(day), To: b.Unsettled}
	// A comparison that a day's quota cannot pay for would start over every day.
	for quota := p.plan.Windows.Quota; quota != nil && b.Cost(older.Length())/CountShare > quota.Daily()/4; {
		older.From = older.From.Add(day)
	}
	return b.Countable().Within(older).Within(p.heldBefore...).Without(b.Disputed()...)
}

// Unsettled is where the next comparison will begin, once this one has ended.
func (p *Pass) Unsettled() time.Time { return unsettledAt(p.upperBound, p.plan.Counting) }

// Counted ends a comparison. What agreed and has settled is confirmed.
func (p *Pass) Counted(b *Bookmark, agreed span.Ranges) {
	b.CountedAt, b.Unsettled = p.upperBound, p.Unsettled()
	b.Confirm(agreed.Within(span.Range{To: b.Unsettled}), p.upperBound)
	oldest := earlier(b.Unsettled, p.upperBound.Add(-p.plan.Counting.Weekly).Truncate(day))
	b.KnownDifferences = slices.DeleteFunc(b.KnownDifferences, func(s KnownDifference) bool { return !s.Window.To.After(oldest) })
}

// Confirm notes that the ranges agreed at a time.
func (b *Bookmark) Confirm(ranges span.Ranges, at time.Time) {
	b.Unconfirm(ranges)
	for _, r := range ranges {
		b.Confirmed = append(b.Confirmed, Confirmation{r, at.UTC().Truncate(time.Second)})
	}
	slices.SortFunc(b.Confirmed, func(x, y Confirmation) int { return x.From.Compare(y.From) })
	for i := 1; i < len(b.Confirmed) && len(b.Confirmed) > mostConfirmations; i++ {
		if older, newer := &b.Confirmed[i-1], b.Confirmed[i]; older.To.Equal(newer.From) {
			older.To, older.At = newer.To, earlier(older.At, newer.At)
			b.Confirmed, i = slices.Delete(b.Confirmed, i, i+1), i-1
		}
	}
}

// Unconfirm takes back the confirmation of some ranges.
func (b *Bookmark) Unconfirm(ranges span.Ranges) {
	b.keepConfirmed(func(r span.Ranges) span.Ranges { return r.Without(ranges...) })
}

func (b *Bookmark) keepConfirmed(part func(span.Ranges) span.Ranges) {
	var kept []Confirmation
	for _, c := range b.Confirmed {
		for _, r := range part(span.Ranges{c.Range}) {
			kept = append(kept, Confirmation{r, c.At})
		}
	}
	b.Confirmed = kept
}

// Seal comes before saving. It leaves nothing confirmed that is not held, and returns what is.
func (b *Bookmark) Seal() span.Ranges {
	held := b.Timeline().Held
	b.keepConfirmed(func(r span.Ranges) span.Ranges { return r.Within(held...) })
	var confirmed span.Ranges
	for _, c := range b.Confirmed {
		confirmed = append(confirmed, c.Range)
	}
	b.Unconfirmed = nil
	if confirmed != nil {
		b.Unconfirmed = held.Without(confirmed...)
	}
	return held
}

// Add returns a census with another's figures added so many times.
func Add(c sources.RowCount, rows int64, sums []int64, times int64) sources.RowCount {
	c.Rows, c.Sums = c.Rows+times*rows, slices.Clone(c.Sums)
	for i := range min(len(c.Sums), len(sums)) {
		c.Sums[i] += times * sums[i]
	}
	return c
}

// Same compares two counts. One without sums is compared by its rows alone.
func Same(source, file sources.RowCount) bool {
	near := func(a, b int64) bool { return max(a-b, b-a) <= source.Slack }
	return source.Rows == file.Rows && (len(source.Sums) == 0 || slices.EqualFunc(source.Sums, file.Sums, near))
}

func (s KnownDifference) within(window span.Range) bool {
	return window.Empty() || (!s.Window.From.Before(window.From) && s.Window.From.Before(window.To))
}

// WithKnownDifferences is what the source should count, given what the file holds.
func (b *Bookmark) WithKnownDifferences(file sources.RowCount) sources.RowCount {
	for _, s := range b.KnownDifferences {
		if s.within(file.Window) {
			file = Add(file, s.Rows, s.Sums, 1)
		}
	}
	return file
}

// NoteDifference replaces what is known of a window's surplus.
func (b *Bookmark) NoteDifference(source, file sources.RowCount) {
	b.KnownDifferences = slices.DeleteFunc(b.KnownDifferences, func(s KnownDifference) bool { return s.within(source.Window) })
	if more := Add(source, file.Rows, file.Sums, -1); !Same(source, file) {
		b.KnownDifferences = append(b.KnownDifferences, KnownDifference{Window: source.Window, Rows: more.Rows, Sums: more.Sums})
	}
}

// CountWindows cuts ranges into the windows of single counts.
func (b *Bookmark) CountWindows(ranges span.Ranges, plan sources.Plan) (windows []PendingRead) {
	for _, r := range ranges {
		for !r.Empty() {
			next := PendingRead{Lane: sources.Incremental, Window: r.Until(r.From.Add(cmp.Or(plan.Counting.Longest, plan.Windows.Longest))), Parts: b.Parts}
			if r.From.Before(b.Cutoff) {
				next.Lane = sources.Backfill
			}
			if b.InRemainder(r) {
				next.Window = next.Window.Until(b.Remainder.Until)
			}
			windows, r = append(windows, next), r.Since(next.Window.To)
		}
	}
	return windows
}
