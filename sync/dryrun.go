package sync

import (
	"context"
	"time"

	"tapdeck/internal/span"
	"tapdeck/sources"
	"tapdeck/sync/internal/plan"
)

// dryRun is a pass that reads nothing. It changes its bookmark, which must be a copy.
type dryRun struct {
	stream     sources.Stream
	rules      plan.Rules
	book       *plan.Bookmark
	storedRows int64
	// only, if set, leaves out of the estimate the windows that do not touch it.
	only span.Range
	// bookFor gives the bookmark in place of book, once the plan is known.
	bookFor func(sources.Plan) (*plan.Bookmark, error)
	// holds is set for an extract. It opens the bookmark of a stream that is not windowed.
	holds func(*plan.Bookmark, sources.Plan, time.Time) (plan.WholeRead, bool)

	ahead    sources.Plan
	costs    sources.Estimate
	estimate Estimate
	bytes    int64
	// alone is what a whole read adds to its end by making one export at a time.
	alone time.Duration
}

// estimate takes one stream, which would run after those estimated before it.
func (p *estimator) estimate(ctx context.Context, d dryRun) (est Estimate, err error) {
	if d.stream.Members != nil {
		return Estimate{Opaque: true}, nil
	}
	before := p.made.Load()
	if d.ahead, err = planOf(ctx, d.stream, p.watcher); err != nil {
		return est, err
	}
	d.estimate.Calls = int(p.made.Load() - before)
	d.book.NoteFields(d.stream.Columns, d.ahead, p.source.settings.Exclude, plan.Stored{})
	if d.book, err = d.bookFor(d.ahead); err != nil {
		return est, err
	}
	if d.stream.Kind == sources.Windowed {
		err = p.estimateWindows(ctx, &d)
	} else {
		err = p.estimateWhole(ctx, &d)
	}
	if err != nil {
		return est, err
	}
	est = d.estimate
	est.Rows, est.MoreCalls = d.costs.Rows, est.MoreCalls || est.MoreExports
	est.Ends, est.callsEnd, est.Resets = p.calendar.End(est.Calls, d.ahead.Metered.Quota != nil)
	if _, atOnce := d.ahead.Windows.Slots.Usage(); atOnce > 1 && est.Exports > 0 {
		est.Ends = est.Ends.Add(d.costs.Read.Wait) // The last export has no other beside it.
	}
	est.Ends = est.Ends.Add(d.alone)
	return est, nil
}

// askCosts has the connector say what its reads cost, after which the source knows what is left of today's budgets.
func (p *estimator) askCosts(ctx context.Context, d *dryRun, due span.Ranges) (err error) {
	request := sources.EstimateRequest{Plan: d.ahead, Start: d.book.StartAt, Due: due, StoredRows: d.storedRows, Sized: d.book.Rate() != nil, Watcher: p.watcher}
	request.Remainder = due.Within(d.book.Wanted.Until(d.book.Remainder.Until))
	request.Refill = due.Within(d.book.Wanted.Until(d.book.Fields.RefillUntil)).Without(request.Remainder...)
	for _, saved := range d.book.Pending {
		if d.concerns(saved.Window) {
			request.Positions = append(request.Positions, saved.Position)
		}
	}
	if request.Positions == nil && len(d.book.Cursor) > 0 {
		request.Positions = append(request.Positions, d.book.Cursor)
	}
	if d.stream.Estimate == nil {
		one := sources.Cost{Calls: 1}
		d.costs = (sources.Estimate{Read: one, Count: one, AtLeast: true})
		if d.stream.Kind == sources.Windowed {
			d.costs.Once.Calls = len(request.Positions)
		}
	} else if d.costs, err = d.stream.Estimate(ctx, request); err != nil {
		return err
	}
	d.estimate.MoreCalls = d.costs.AtLeast
	var usage sources.Usage
	if p.source.Usage != nil {
		usage = p.source.Usage()
	}
	p.calendar.Open(p.options.Clock.Now(), p.source.settings.RateLimit, usage)
	if quota := d.ahead.Metered.Quota; quota != nil && p.calendar.Meter(quota) && p.backlog != nil {
		p.calendar.Yield(p.backlog(quota))
	}
	return nil
}

func (d *dryRun) concerns(window span.Range) bool {
	return d.only.Empty() || !window.Intersect(d.only).Empty()
}

// pendingLength is the average of the saved reads' windows.
func (d *dryRun) pendingLength() (length time.Duration) {
	for _, saved := range d.book.Pending {
		length += saved.Window.Length() / time.Duration(len(d.book.Pending))
	}
	return length
}

func (p *estimator) charge(d *dryRun, cost sources.Cost, bytes int64) {
	d.estimate.Exports, d.estimate.Calls, d.bytes = d.estimate.Exports+cost.Exports, d.estimate.Calls+cost.Calls, d.bytes+bytes
	p.calendar.Spend(cost, bytes)
}

func (p *estimator) estimateWhole(ctx context.Context, d *dryRun) error {
	if d.holds != nil {
		if _, stored := d.holds(d.book, d.ahead, p.source.Now()); stored {
			return nil
		}
	}
	if err := p.askCosts(ctx, d, nil); err != nil {
		return err
	}
	cost := d.costs.Read.Plus(1, d.costs.Once)
	if d.stream.Count != nil && len(d.book.Cursor) > 0 {
		cost = cost.Plus(1, d.costs.Count)
	}
	var last plan.Charged
	if d.book.Selection == d.ahead.Selection && len(d.book.Cursor) == 0 {
		last = d.book.Charged
	}
	if d.costs.AtLeast && last.Calls > 0 && len(d.book.Pending) == 0 {
		cost.Calls, d.estimate.MoreCalls = max(cost.Calls, last.Calls), false
	}
	if cost.Exports > 0 && last.Bytes > 0 && len(d.book.Pending) == 0 {
		d.estimate.Bytes = &d.bytes
	} else {
		last.Bytes = 0
	}
	p.charge(d, cost, last.Bytes)
	d.alone = max(cost.Takes-cost.Wait, 0)
	return nil
}

// estimateWindows has the planner choose each window in turn, as if those before it had been read.
func (p *estimator) estimateWindows(ctx context.Context, d *dryRun) error {
	book, planner := d.book, plan.NewPass(d.rules, &plan.Sizer{})
	planner.Open(book, d.ahead, book.KnownClock().Read(p.source.Now(), p.options.Clock.Now()))
	due := planner.Due(book)
	if !d.only.Empty() {
		due = due.Within(d.only)
	}
	if err := p.askCosts(ctx, d, due); err != nil {
		return err
	}
	// The planner learns from each window, but these teach nothing new.
	rate, thin := plan.Bookmark{Costs: plan.Costs{BytesPerHour: book.Rate()}, Coverage: plan.Coverage{Remainder: book.Remainder}}, true
	if sample := d.costs.Sample; rate.BytesPerHour != nil {
		thin = false
	} else if sample != nil {
		rate.BytesPerHour, thin = &sample.BytesPerHour, sample.Thin
	}
	began, stored, backfilled, fellBack := p.calendar.At, book.Clone(), false, false
	d.estimate.Ranges = due
	p.charge(d, d.costs.Once, rate.Cost(d.pendingLength())*int64(d.costs.Once.Exports))
	d.bytes += d.costs.OnceBytes
	for ctx.Err() == nil {
		next, resumed := planner.Saved(book, nil)
		if !resumed {
			var found bool
			next, found, _ = planner.Next(book, nil, p.calendar.Allowance)
			if !found {
				break
			}
		}
		bytes := rate.CostOf(next.Window)
		fellBack = !resumed && d.ahead.Metered.Fallback.On && p.calendar.Short(book.CostOf(next.Window))
		if fellBack {
			calls, known := fallbackCalls(d.ahead, stored, d.storedRows, planner.Due(book).Within(due...))
			d.estimate.Calls, d.estimate.MoreCalls = d.estimate.Calls+int(calls), d.estimate.MoreCalls || !known
			break
		}
		switch {
		case resumed: // The connector's costs include it.
		case d.concerns(next.Window):
			p.charge(d, d.costs.Read, bytes)
		default:
			p.calendar.Spend(d.costs.Read, bytes)
		}
		next, backfilled = planner.Begin(next), backfilled || next.Lane == sources.Backfill
		planner.Complete(book, next, sources.Outcome{MeteredBytes: bytes}, p.calendar.Allowance)
		planner.Saw(next)
	}
	if took := p.calendar.At.Sub(began); d.rules.Extract != nil && !fellBack {
		d.estimate.Checked = planner.Doubted(book)
	} else if d.only.Empty() && !fellBack {
		if backfilled && d.costs.Read.Exports > 0 && planner.ReachesPresent(book) && took > max(d.ahead.Windows.Lag, time.Second) {
			p.charge(d, d.costs.Read, rate.Cost(took))
		}
		if d.stream.Count != nil {
			d.estimate.Checked, _ = planner.ToCount(book)
		}
	}
	for _, window := range book.CountWindows(d.estimate.Checked, d.ahead) {
		p.charge(d, d.costs.Count, rate.CostOf(window.Window)/plan.CountShare)
	}
	if d.ahead.Metered.Quota != nil && (rate.BytesPerHour != nil || d.estimate.Exports == 0) {
		d.estimate.Bytes = &d.bytes
	}
	d.estimate.MoreExports = thin && d.estimate.Exports > 0
	return ctx.Err()
}
