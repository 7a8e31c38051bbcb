package plan

import (
	"cmp"
	"math"
	"slices"
	"time"

	"tapdeck/internal/span"
	"tapdeck/sources"
)

// Rules are what the config and the kind of run ask of a pass.
type Rules struct {
	Start sources.Start
	// End is zero for none.
	End time.Time
	// BetweenRounds is the least time between two rounds of a stream that is read all again.
	BetweenRounds time.Duration
	// InOrder never asks for a range that a running read may yet deliver; OneAtATime runs no two reads.
	InOrder, OneAtATime bool
	// Rewritten means that the vendor may change rows of any age.
	Rewritten bool
	// Extract is set for an extract, which has a bookmark of its own.
	Extract *ExtractRules
}

// Pass chooses the windows of one pass of a windowed stream.
type Pass struct {
	rules Rules
	sizer *Sizer
	plan  sources.Plan
	bounds
	// tail is what has been read past settled under this upper bound.
	tail span.Ranges
	// heldBefore is what earlier passes left.
	heldBefore span.Ranges
	// doubted is the part of that which an extract has to compare.
	doubted span.Ranges
	// begun are the reads that this pass has begun; current, those of this upper bound.
	begun, current map[int]bool
	lastID         int
}

// Running is a read under way. Answered means that it has had its first answer, good or bad.
type Running struct {
	PendingRead
	Answered bool
}

// NewPass returns a pass that plans nothing until it is opened.
func NewPass(rules Rules, sizer *Sizer) *Pass {
	return &Pass{rules: rules, sizer: sizer, begun: map[int]bool{}}
}

// Open fixes the upper bound, or moves it on to the present.
func (p *Pass) Open(b *Bookmark, plan sources.Plan, clock ClockReading) {
	settle := func(t time.Time) time.Time {
		return t.Truncate(time.Second).Add(-plan.Windows.Lag).Truncate(plan.Windows.Size.Align)
	}
	first := p.upperBound.IsZero()
	p.plan, p.tail, p.current = plan, nil, map[int]bool{}
	p.sizer.Sizing, p.sizer.Metered = plan.Windows.Size, plan.Metered
	p.bounds = bounds{upperBound: clock.Latest.Truncate(time.Second), settled: settle(clock.Latest)}
	for _, saved := range b.Pending {
		p.lastID = max(p.lastID, saved.ID)
	}
	if plan.Windows.Counting.Unsettled > 0 {
		since := p.upperBound
		if b.Unsettled.IsZero() && len(b.Covered) > 0 && b.began() {
			since = earlier(b.Wanted.To, since)
		}
		b.Unsettled, b.CountedAt = earlier(cmp.Or(b.Unsettled, since), unsettledAt(since, plan.Windows.Counting)), earlier(b.CountedAt, p.upperBound)
	}
	end, lookback, began, left := p.rules.End, plan.Windows.Lookback, b.began(), b.due(sources.Backfill)
	if p.rules.Extract != nil {
		plan.Windows.Lookback = 0
		if first {
			b.StartAt = time.Time{} // An age counts from each run of the extract.
		}
		if plan.Windows.FromIsOldest && p.rules.Extract.Dated {
			plan.Windows.From = time.Time{}
		}
		if !plan.Windows.From.IsZero() {
			end = time.Time{} // Such a stream is not read by the time that dates its rows.
		}
	}
	b.Begin(plan, p.rules.Start, p.upperBound)
	b.NoteClock(clock, settle)
	openCoverage(b, p.bounds, plan, end)
	if p.rules.Extract == nil {
		p.adopt(b, !began)
	} else if first {
		p.openExtract(b, lookback)
	}
	if first {
		p.heldBefore = b.held()
	}
	if plan.Windows.ReadAllAgain && first {
		b.readAllAgain(p.bounds, p.rules.BetweenRounds, left)
	}
}

// Saved returns a read that an earlier pass left, and that this one has not tried.
func (p *Pass) Saved(b *Bookmark, running []Running) (PendingRead, bool) {
	at := slices.IndexFunc(b.Pending, func(saved PendingRead) bool { return !p.begun[saved.ID] })
	if at < 0 || (p.rules.OneAtATime && len(running) > 0) {
		return PendingRead{}, false
	}
	return b.Pending[at], true
}

// Next returns a new read, incremental before backfill. urgent means that it must not leave the quota to other streams.
func (p *Pass) Next(b *Bookmark, running []Running, a Allowance) (next PendingRead, found, urgent bool) {
	if p.Outdated() || (p.rules.OneAtATime && len(running) > 0) {
		return next, false, false
	}
	due := p.unplanned(b, running, sources.Backfill)
	if recent := p.unplanned(b, running, sources.Incremental); len(recent) > 0 {
		return p.newRead(b, p.withProbe(b, p.sizer.cut(recent, oldestFirst, &b.Costs, a), due, a), sources.Incremental), true, true
	}
	if len(due) == 0 {
		next, found = p.nextOfRemainder(b, running)
		return next, found, false
	}
	// The backfill waits until the newest data has been asked for, and until one window has shown what they cost.
	if slices.ContainsFunc(running, func(r Running) bool {
		return (r.Lane == sources.Incremental && !r.Answered) || (p.sizer.probing(&b.Costs) && (r.Lane == sources.Backfill || p.sizer.telling(r.Window)))
	}) {
		return next, false, false
	}
	window := b.shortOfHeld(p.sizer.cut(due, newestFirst, &b.Costs, a))
	if expiring := p.expiring(b, due, a); len(expiring) > 0 {
		window = p.sizer.cut(expiring, oldestFirst, &b.Costs, a)
		urgent = p.upperBound.Sub(window.From) > p.plan.Parts.ShortLived.KeptFor-2*day
	}
	return p.newRead(b, window, sources.Backfill), true, urgent
}

// withProbe lengthens a short incremental window into the backfill that adjoins it, so that it shows what windows cost
// and saves a request. It does not if the quota is kept for other streams.
func (p *Pass) withProbe(b *Bookmark, window span.Range, backfill span.Ranges, a Allowance) span.Range {
	if !p.sizer.probing(&b.Costs) || a.Ahead > a.Left {
		return window
	}
	probe := b.shortOfHeld(p.sizer.cut(backfill.With(window), newestFirst, &b.Costs, a))
	added := probe.Until(window.From)
	if added.Empty() || !slices.Equal(b.partsLacking(added), b.partsLacking(window)) {
		return window // No part is paid for twice.
	}
	return probe
}

// expiring is what would lose its short-lived rows while the backfill waits for more quota.
func (p *Pass) expiring(b *Bookmark, due span.Ranges, a Allowance) span.Ranges {
	keptFor, lacking := p.plan.Parts.ShortLived.KeptFor, b.Cost(due.Length())+a.Ahead-max(a.Left, 0)
	if a.Daily == 0 || lacking <= 0 {
		return nil
	}
	edge := p.upperBound.Add(-keptFor).Truncate(p.plan.Windows.Size.Align)
	days := min(lacking/a.Daily+2, int64(keptFor/day))
	return due.Within(span.Range{From: edge, To: edge.Add(time.Duration(days) * day)})
}

func (p *Pass) newRead(b *Bookmark, window span.Range, lane sources.Lane) PendingRead {
	r := PendingRead{
		Lane:    lane,
		Window:  window,
		Parts:   b.Parts,
		Settled: window.Until(p.settled),
		Repeats: b.Refetch.With(b.Lookback...).Within(window),
	}
	if len(r.Repeats) == 0 {
		r.Parts = b.partsLacking(window)
	}
	return r
}

// unplanned is what a lane has to read and no running read has taken on.
func (p *Pass) unplanned(b *Bookmark, running []Running, lane sources.Lane) span.Ranges {
	due := b.due(lane).Without(p.tail...)
	for _, r := range running {
		if p.current[r.ID] || p.rules.InOrder {
			due = due.Without(r.Window)
		} else {
			// The tail of a window from an older upper bound has to be read again anyway.
			due = due.Without(r.Settled)
		}
	}
	return due
}

// Begin notes that a read starts, and gives a new one its ID.
func (p *Pass) Begin(r PendingRead) PendingRead {
	if r.ID == 0 {
		p.lastID++
		r.ID, p.current[p.lastID] = p.lastID, true
	}
	p.begun[r.ID] = true
	return r
}

// Complete adds a finished read to the bookmark.
func (p *Pass) Complete(b *Bookmark, r PendingRead, outcome sources.Outcome, a Allowance) {
	r.Settled = r.Settled.Until(p.settled) // The clock may have been set back meanwhile.
	completeWindow(b, r, outcome)
	if p.rules.Extract != nil {
		b.Loan.Ranges = b.Loan.Ranges.Without(r.Window)
		b.noteCheck(r.Parts, span.Ranges{}.With(r.Settled), cmp.Or(r.Since, p.upperBound))
	}
	if !b.InRemainder(r.Window) {
		p.sizer.measure(&b.Costs, r.Window, outcome.MeteredBytes, a.Daily)
	}
}

// completeWindow records a finished window. Nothing else adds to coverage.
func completeWindow(b *Bookmark, r PendingRead, outcome sources.Outcome) {
	b.DropPending(r.ID)
	if b.InRemainder(r.Window) {
		r.Parts = b.Remainder.parts(r.Parts)
	}
	defer b.closeRemainder()
	b.PartlyExpired = b.PartlyExpired.With(span.Ranges{r.Settled.Until(outcome.ShortLivedFrom)}.Without(b.heldForAll(r.Parts)...)...)
	for _, part := range partsOrAll(r.Parts) {
		b.Covered[part] = b.Covered[part].With(r.Settled.Since(outcome.KeptFrom))
	}
	b.Expired = b.Expired.With(r.Settled.Until(outcome.KeptFrom))
	if len(r.Parts) == 0 || slices.Equal(r.Parts, b.Parts) {
		b.Provisional = b.Provisional.With(r.Window.Since(r.Settled.To))
	}
	b.Refetch, b.Lookback = b.Refetch.Without(r.Repeats...), b.Lookback.Without(r.Repeats...)
}

// Saw follows Complete once the bookmark is saved.
func (p *Pass) Saw(r PendingRead) {
	if p.current[r.ID] {
		p.tail = p.tail.With(r.Window.Since(p.settled))
	}
	p.sizer.succeeded()
}

// Repeat lets a read go again from its saved position.
func (p *Pass) Repeat(r PendingRead) { delete(p.begun, r.ID) }

// Shrink returns the new length of windows after one proved too large, or false if there is none shorter.
func (p *Pass) Shrink(r PendingRead) (time.Duration, bool) {
	shrunk := p.sizer.shrink(r.Window.Length())
	return p.sizer.limit().Truncate(p.sizer.Align), shrunk
}

// Outdate stops new reads until the pass is opened again.
func (p *Pass) Outdate() { p.current = nil }

// Outdated is the time between a read finding the plan wrong and the new plan.
func (p *Pass) Outdated() bool { return p.current == nil }

// MayReopen lets the incremental lane finish first, or it would be read twice.
// After an outdated plan, all reads of that plan must have ended.
func (p *Pass) MayReopen(b *Bookmark, running []Running) bool {
	if p.Outdated() {
		return len(running) == 0
	}
	incremental := func(r Running) bool { return r.Lane == sources.Incremental }
	return !slices.ContainsFunc(running, incremental) && len(p.unplanned(b, running, sources.Incremental)) == 0
}

// ReachesPresent is false of a pass that an end date bounds.
func (p *Pass) ReachesPresent(b *Bookmark) bool { return b.Wanted.To.Equal(p.upperBound) }

// Outlook is what a pass has left to read.
type Outlook struct {
	Windows int
	// Bytes is the cost of the windows not yet begun, but for the remainder, which takes little. Unknown means that none has shown a cost yet.
	Bytes   int64
	Unknown bool
}

// Outlook counts on windows of the length that a fresh day allows.
func (p *Pass) Outlook(b *Bookmark, running []Running, a Allowance) Outlook {
	left := p.unplanned(b, running, sources.Incremental).With(p.unplanned(b, running, sources.Backfill)...).Length()
	usual := p.sizer.span(&b.Costs, Allowance{Daily: a.Daily, Left: a.Daily})
	windows := math.Ceil(left.Hours()/usual.Hours()) + math.Ceil(b.dueOfRemainder(running).Length().Hours()/p.sizer.limit().Hours())
	return Outlook{Windows: len(running) + int(windows), Bytes: b.Cost(left), Unknown: p.sizer.probing(&b.Costs) && left > 0}
}
