package plan

import (
	"cmp"
	"slices"
	"time"

	"tapdeck/internal/span"
	"tapdeck/sources"
)

// An extract has a range and a selection of its own, and so a table and a bookmark of its own. It only reads the sync's.

// mostChecks bounds the bookmark. One that is dropped only costs another count.
const mostChecks = 100

// ExtractRules are what an extract adds to the Rules.
type ExtractRules struct {
	// Fresh reads all of it again. Dated means that the user gave the start.
	Fresh, Dated bool
	// Synced is the bookmark of the sync. It is empty if nothing in the sync's table can be relied on.
	Synced *Bookmark
}

// Extracts is what extracts have read. Only Checks is ever set in the sync's own bookmark.
type Extracts struct {
	// Checks are when extracts looked at what.
	Checks    []Check   `json:"checks,omitempty"`
	FreshRead FreshRead `json:"afresh,omitzero"`
	WholeRead WholeRead `json:"answer,omitzero"`
	Loan      Loan      `json:"loan,omitzero"`
	// Followed is when an extract last applied the feed of deletions to its table's entities.
	Followed time.Time `json:"followed,omitzero"`
}

// Check is some time that an extract has read or compared.
type Check struct {
	Parts  []string    `json:"parts,omitempty"`
	Ranges span.Ranges `json:"ranges"`
	At     time.Time   `json:"at"`
	// Adopted means that the sync has taken it over: the rows, in an extract's bookmark, and looking back at them, in its own.
	Adopted bool `json:"adopted,omitempty"`
}

// WholeRead is the last complete read of a stream that is not windowed. Its rows are those stamped from Since on.
type WholeRead struct {
	Since time.Time `json:"since"`
	At    time.Time `json:"at"`
	// Synced means that its rows are those of the sync's table.
	Synced bool `json:"-"`
}

func (b *Bookmark) began() bool { return !b.StartAt.IsZero() }

// OpenWholeExtract opens an extract of a stream that is not windowed. It returns the last read if the extract's table,
// or else the sync's, has one that is younger than fresh. Otherwise the stream is to be read.
func OpenWholeExtract(b, synced *Bookmark, plan sources.Plan, start sources.Start, now time.Time, fresh time.Duration, costly bool) (last WholeRead, reusable bool) {
	recent := func(at time.Time) bool { return now.Sub(at).Abs() < fresh }
	if b.Selection != plan.Selection {
		b.abandonAll()
		b.WholeRead, b.Cursor, b.PendingDeletions = WholeRead{}, nil, nil
	}
	before := b.StartAt
	b.StartAt = time.Time{}
	b.Begin(plan, start, now)
	if fresh == 0 {
		beginFreshRead(b, time.Time{}, now)
	} else {
		b.FreshRead = FreshRead{}
	}
	switch {
	case costly && plan.Selection == "" && synced.Selection == "" && synced.Divided && synced.Complete && recent(synced.LastPass) && !synced.LastPass.Before(b.WholeRead.At):
		return WholeRead{At: synced.LastPass, Synced: true}, true
	case recent(b.WholeRead.At) && (b.Kind != sources.Cursor || !b.StartAt.Before(before)):
		return b.WholeRead, true
	case len(b.Pending) == 0 && (plan.Selection != "" || fresh == 0):
		b.Cursor = nil // Only a whole read shows which of the table's rows are the selection's.
	}
	b.WholeRead = WholeRead{}
	return WholeRead{}, false
}

// EndWholeRead ends a read of a stream that is not windowed, whose first stamp was since.
func EndWholeRead(b *Bookmark, extract bool, since, now time.Time) {
	if !extract {
		b.Divided = true
		return
	}
	b.WholeRead = WholeRead{Since: since, At: now}
	if b.Kind == sources.Cursor && b.Selection == "" {
		b.WholeRead.Since = time.Time{} // It read only changes.
	}
}

// openExtract follows the opening of an extract's bookmark. It marks what is held but not to be trusted.
func (p *Pass) openExtract(b *Bookmark, lookback time.Duration) {
	synced, rules := p.rules.Extract.Synced, p.rules.Extract
	// The sync's latest round serves as well as one of its own.
	if p.readsAllByRounds() && len(synced.Parts) > 0 && includesAll(synced.Parts, b.Parts) && p.upperBound.Sub(synced.RefetchAt).Abs() < Daily && len(b.Loan.Ranges) > 0 &&
		(b.RefetchAt.Equal(p.upperBound) || synced.RefetchAt.After(b.RefetchAt)) {
		b.Refetch, b.RefetchAt = nil, synced.RefetchAt
	}
	var held span.Ranges
	for _, part := range partsOrAll(b.Parts) {
		ofPart := b.heldFor(part).Within(b.Wanted)
		held = held.With(ofPart...)
		if unsettled := max(p.plan.Windows.Counting.Unsettled, lookback); unsettled > 0 {
			p.doubted = p.doubted.With(ofPart.Without(p.trusted(b, part, unsettled)...)...)
		}
	}
	if b.BytesPerHour == nil && slices.Equal(synced.Parts, b.Parts) {
		b.BytesPerHour = synced.BytesPerHour
	}
	if !rules.Fresh {
		b.FreshRead = FreshRead{}
	}
	switch {
	case rules.Fresh:
		if !beginFreshRead(b, p.rules.End, p.upperBound) {
			b.Expired, b.RefetchAt = nil, p.upperBound
		}
		b.Refetch, p.doubted = held.Without(b.FreshRead.Done...), nil
	case p.plan.Windows.Counting.Unsettled == 0:
		b.Refetch, p.doubted = b.Refetch.With(p.doubted...), nil
	}
}

// readsAllByRounds is true of a stream whose changes show only when all of it is read again.
func (p *Pass) readsAllByRounds() bool {
	return p.plan.Windows.ReadAllAgain && !p.plan.Windows.From.IsZero()
}

// EarlierRound is when the round began that such a stream's rows come from, unless this pass began it.
func (p *Pass) EarlierRound(b *Bookmark) time.Time {
	if !p.readsAllByRounds() || !b.RefetchAt.Before(p.upperBound) {
		return time.Time{}
	}
	return b.RefetchAt
}

// trusted is the time of a part that was looked at within a day, or after it had settled.
func (p *Pass) trusted(b *Bookmark, part string, unsettled time.Duration) (ranges span.Ranges) {
	add := func(looked span.Ranges, at, settled time.Time) {
		if p.upperBound.Sub(at).Abs() < Daily {
			ranges = ranges.With(looked...)
		} else if !p.rules.Rewritten {
			ranges = ranges.With(looked.Within(span.Range{To: settled})...)
		}
	}
	if synced := p.rules.Extract.Synced; synced.began() && includes(synced.Parts, part) {
		followed := synced.Wanted
		if synced.Remainder.Part != "" {
			followed.From = time.Time{} // There is no older row.
		}
		add(lendable(synced, b.Parts).Within(followed), synced.LastPass, cmp.Or(synced.Unsettled, cmp.Or(synced.LookbackAt, synced.Cutoff).Add(-unsettled)))
	}
	for _, c := range b.Checks {
		if includes(c.Parts, part) {
			add(c.Ranges, c.At, c.At.Add(-unsettled))
		}
	}
	return ranges
}

// Doubted is what an extract has to compare with the source, since the vendor may have changed it.
func (p *Pass) Doubted(b *Bookmark) span.Ranges {
	return p.doubted.Within(b.Countable()...).Without(b.Disputed()...)
}

// Checked notes that an extract has compared some ranges.
func (p *Pass) Checked(b *Bookmark, ranges span.Ranges) { b.noteCheck(b.Parts, ranges, p.upperBound) }

// noteCheck joins the checks of one hour, under the earlier time.
func (e *Extracts) noteCheck(parts []string, ranges span.Ranges, at time.Time) {
	for i, c := range e.Checks {
		if !c.Adopted && slices.Equal(c.Parts, parts) && c.At.Sub(at).Abs() < time.Hour {
			e.Checks[i].Ranges, e.Checks[i].At = c.Ranges.With(ranges...), earlier(c.At, at)
			return
		}
	}
	e.Checks = append(e.Checks[max(len(e.Checks)+1-mostChecks, 0):], Check{Parts: parts, Ranges: ranges, At: at.Truncate(time.Second)})
}

// adopt has the sync look back at what an extract read for it before the vendor had settled it.
func (p *Pass) adopt(b *Bookmark, first bool) {
	for i, c := range b.Checks {
		if c.Adopted || !overlap(c.Parts, b.Parts) || len(c.Ranges.Within(b.Wanted)) == 0 {
			continue
		}
		// What lies before the start waits for an earlier one.
		if before := c.Ranges.Within(span.Range{To: b.Wanted.From}); len(before) > 0 {
			c.Ranges = c.Ranges.Without(before...)
			b.Checks = append(b.Checks, Check{Parts: c.Parts, Ranges: before, At: c.At})
		}
		b.Checks[i].Ranges, b.Checks[i].Adopted = c.Ranges, true
		if p.rules.Rewritten && c.At.Before(b.LastPass) {
			b.Unsettled = earlier(b.Unsettled, c.Ranges[0].From) // The passes since then revised only what they wanted.
		}
		if first {
			b.CountedAt = earlier(cmp.Or(b.CountedAt, c.At), c.At)
		}
		if p.plan.Windows.Counting.Unsettled > 0 && len(c.Ranges.Within(b.Wanted.Since(unsettledAt(c.At, p.plan.Windows.Counting)))) > 0 {
			b.Unsettled = earlier(b.Unsettled, unsettledAt(c.At, p.plan.Windows.Counting))
		}
		if p.plan.Windows.Lookback > 0 && p.upperBound.Sub(c.At) >= Daily {
			b.Lookback = b.Lookback.With(c.Ranges.Within(b.Wanted.Since(c.At.Add(-p.plan.Windows.Lookback)))...)
		}
	}
}
