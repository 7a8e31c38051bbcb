package plan

import (
	"slices"
	"time"

	"tapdeck/internal/span"
	"tapdeck/sources"
)

// mostConfirmations bounds the bookmark. Past it the oldest are joined, under the earlier time.
const mostConfirmations = 100

// Counts is how far the table has been compared with the source's own counts.
type Counts struct {
	// What lies since Unsettled has yet to be compared, as was last done at CountedAt.
	Unsettled time.Time `json:"unsettled,omitzero"`
	CountedAt time.Time `json:"counted_at,omitzero"`
	// Uncountable is why the source's counts cannot be used, if so.
	Uncountable      string            `json:"uncountable,omitempty"`
	KnownDifferences []KnownDifference `json:"surplus,omitempty"`
	// Confirmed and Unconfirmed divide what is fetched, once any of it is confirmed. The view `_confirmations` reads them.
	Confirmed   []Confirmation `json:"confirmed,omitempty"`
	Unconfirmed span.Ranges    `json:"unconfirmed,omitempty"`
}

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

// Confirm notes that the ranges agreed at a time.
func (c *Counts) Confirm(ranges span.Ranges, at time.Time) {
	c.Unconfirm(ranges)
	for _, r := range ranges {
		c.Confirmed = append(c.Confirmed, Confirmation{r, at.UTC().Truncate(time.Second)})
	}
	slices.SortFunc(c.Confirmed, func(x, y Confirmation) int { return x.From.Compare(y.From) })
	for i := 1; i < len(c.Confirmed) && len(c.Confirmed) > mostConfirmations; i++ {
		if older, newer := &c.Confirmed[i-1], c.Confirmed[i]; older.To.Equal(newer.From) {
			older.To, older.At = newer.To, earlier(older.At, newer.At)
			c.Confirmed, i = slices.Delete(c.Confirmed, i, i+1), i-1
		}
	}
}

// Unconfirm takes back the confirmation of some ranges.
func (c *Counts) Unconfirm(ranges span.Ranges) {
	c.keepConfirmed(func(r span.Ranges) span.Ranges { return r.Without(ranges...) })
}

func (c *Counts) keepConfirmed(part func(span.Ranges) span.Ranges) {
	var kept []Confirmation
	for _, one := range c.Confirmed {
		for _, r := range part(span.Ranges{one.Range}) {
			kept = append(kept, Confirmation{r, one.At})
		}
	}
	c.Confirmed = kept
}

func (s KnownDifference) within(window span.Range) bool {
	return window.Empty() || (!s.Window.From.Before(window.From) && s.Window.From.Before(window.To))
}

// WithKnownDifferences is what the source should count, given what the file holds.
func (c *Counts) WithKnownDifferences(file sources.RowCount) sources.RowCount {
	for _, s := range c.KnownDifferences {
		if s.within(file.Window) {
			file = Add(file, s.Rows, s.Sums, 1)
		}
	}
	return file
}

// NoteDifference replaces the known differences in a window with that between two counts.
func (c *Counts) NoteDifference(source, file sources.RowCount) {
	c.KnownDifferences = slices.DeleteFunc(c.KnownDifferences, func(s KnownDifference) bool { return s.within(source.Window) })
	if more := Add(source, file.Rows, file.Sums, -1); !Same(source, file) {
		c.KnownDifferences = append(c.KnownDifferences, KnownDifference{Window: source.Window, Rows: more.Rows, Sums: more.Sums})
	}
}

// Add returns a count with another's figures added so many times.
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
