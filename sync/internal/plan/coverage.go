package plan

import (
	"slices"
	"time"

	"tapdeck/internal/span"
	"tapdeck/sources"
)

const day = 24 * time.Hour

// Coverage is the time that a windowed stream wants, has fetched and is due to read again.
type Coverage struct {
	// Wanted and Parts are the range and the selection of the latest pass.
	Wanted span.Range `json:"wanted,omitzero"`
	Parts  []string   `json:"parts,omitempty"`
	// Cutoff divides the backfill, before it, from the incremental lane.
	Cutoff time.Time `json:"cutoff,omitzero"`
	// Remainder is that of the latest pass. Cutoffs keep where each one ends, also while it is not selected.
	Remainder Remainder            `json:"remainder,omitzero"`
	Cutoffs   map[string]time.Time `json:"cutoffs,omitempty"`
	// Divided is false until a pass has seen to a bookmark of format 1, which did not note all of its selection.
	Divided bool `json:"divided,omitempty"`
	// Covered is what the table holds completely, for each part of a selection.
	Covered map[string]span.Ranges `json:"covered,omitempty"`
	// Provisional was read before it had settled, and Expired after the vendor had dropped it.
	Provisional span.Ranges `json:"provisional,omitempty"`
	Expired     span.Ranges `json:"expired,omitempty"`
	// PartlyExpired is covered, but was read after its short-lived rows had expired.
	PartlyExpired span.Ranges `json:"faded,omitempty"`
	ShortLived    shortLived  `json:"short_lived,omitzero"`
	// Refetch and Lookback are fetched but due to be read again, by the lane that
	// they lie in and by the incremental lane. The times are of their last rounds.
	Refetch    span.Ranges `json:"refetch,omitempty"`
	RefetchAt  time.Time   `json:"refetch_at,omitzero"`
	Lookback   span.Ranges `json:"lookback,omitempty"`
	LookbackAt time.Time   `json:"lookback_at,omitzero"`
}

// shortLived names the rows that the vendor drops earlier than the rest, which may be All that are selected.
type shortLived struct {
	What string `json:"what"`
	All  bool   `json:"all,omitempty"`
}

func (c *Coverage) heldFor(part string) span.Ranges {
	return c.Covered[part].With(slices.Concat(c.Covered[wholeOf(part)], c.Covered[everyPart])...)
}

// held is what the table holds for every part of the current selection.
func (c *Coverage) held() span.Ranges {
	held := c.heldForAll(c.Parts)
	if older := c.remainder(); len(span.Ranges{}.With(older).Without(held...)) > 0 {
		return held.Without(older).With(c.heldForAll(c.Remainder.parts(c.Parts)).Within(older)...)
	}
	return held
}

func (c *Coverage) heldForAll(parts []string) span.Ranges {
	parts = partsOrAll(parts)
	held := c.heldFor(parts[0])
	for _, part := range parts[1:] {
		held = held.Within(c.heldFor(part)...)
	}
	return held
}

// Read is all that the table has rows of, the provisional tail too.
func (c *Coverage) Read() span.Ranges { return c.held().With(c.Provisional...).Within(c.Wanted) }

func (c *Coverage) anyCoverage() (ranges span.Ranges) {
	for _, covered := range c.Covered {
		ranges = ranges.With(covered...)
	}
	return ranges
}

// missing is the wanted range minus the covered ones. It includes the recent
// tail, which never counts as covered.
func (c *Coverage) missing() span.Ranges {
	return span.Ranges{c.Wanted}.Without(c.held()...).Without(c.Expired...)
}

// due is what a lane has to read.
func (c *Coverage) due(lane sources.Lane) span.Ranges {
	due := c.missing().With(c.Refetch...).Without(c.remainder())
	if lane == sources.Backfill {
		return due.Within(c.Wanted.Until(c.Cutoff))
	}
	return due.Within(c.Wanted.Since(c.Cutoff)).With(c.Lookback.Within(c.Wanted).Without(c.remainder())...)
}

// partsLacking narrows the selection to what a window would add.
func (c *Coverage) partsLacking(window span.Range) []string {
	return slices.DeleteFunc(slices.Clone(c.Parts), func(part string) bool {
		return len(span.Ranges{window}.Without(c.heldFor(part)...)) == 0
	})
}

// shortOfHeld ends a window, from its newer end, where a day or more that is held for one part begins or ends.
// The part is then not paid for again with the others.
func (c *Coverage) shortOfHeld(window span.Range) span.Range {
	for _, part := range c.Parts {
		if part != wholeOf(part) {
			continue // Pieces of a row cost little beside another export.
		}
		for _, held := range c.Covered[part] {
			switch {
			case held.Intersect(window).Length() < day:
			case held.To.Before(window.To):
				window.From = held.To
			default:
				window = window.Since(held.From)
			}
		}
	}
	return window
}

// lookBack reaches back from the previous look-back rather than from now, so
// that every instant is read once more when it is at least that old.
func (c *Coverage) lookBack(at bounds, length time.Duration) {
	since := c.LookbackAt
	if since.IsZero() {
		since = c.Cutoff
	}
	c.Lookback = c.Lookback.With(c.held().Within(c.Wanted.Since(since.Add(-length).Truncate(time.Second)))...)
	c.LookbackAt = at.upperBound
}

// readAllAgain starts another round over the whole range, unless one is
// unfinished: a round that needs several days of quota must get to its end.
// left is what the last pass had yet to read. Anything else that is due is new, and no part of a round.
func (c *Coverage) readAllAgain(at bounds, notBefore time.Duration, left span.Ranges) {
	if len(c.due(sources.Backfill).Within(left...)) == 0 && at.upperBound.Sub(c.RefetchAt) >= notBefore {
		c.Refetch, c.RefetchAt, c.Cutoff = c.held().Within(c.Wanted), at.upperBound, at.settled
	}
}
