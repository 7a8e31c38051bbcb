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
	// only, if set, leaves out of the price the windows that do not touch it.
	only span.Range
	// bookFor gives the bookmark in place of book, once the plan is known.
	bookFor func(sources.Plan) (*plan.Bookmark, error)
	// holds is set for a question. It opens the bookmark of a stream that is not windowed.
	holds func(*plan.Bookmark, sources.Plan, time.Time) (plan.WholeRead, bool)

	ahead  sources.Plan
	tariff sources.Estimate
	quote  Estimate
	bytes  int64
	// alone is what a whole read adds to its end by making one export at a time.
	alone time.Duration
}

// quote prices one stream, after those that were priced before it.
func (p *pricer) quote(ctx context.Context, d dryRun) (q Estimate, err error) {
	if d.stream.Members != nil {
		return Estimate{Opaque: true}, nil
	}
	before := p.made.Load()
	if d.stream.Prepare != nil {
		if d.ahead, err = d.stream.Prepare(ctx, p.errand); err != nil {
			return q, err
		}
	}
	d.ahead, d.quote.Calls = d.ahead.WithDefaults(), int(p.made.Load()-before)
	d.book.NoteFields(d.stream.Columns, d.ahead, p.source.settings.Exclude, plan.Stored{})
	if d.book, err = d.bookFor(d.ahead); err != nil {
		return q, err
	}
	if d.stream.Kind == sources.Windowed {
		err = p.quoteWindows(ctx, &d)
	} else {
		err = p.quoteWhole(ctx, &d)
	}
	if err != nil {
		return q, err
	}
	q = d.quote
	q.Rows, q.MoreCalls = d.tariff.Rows, q.MoreCalls || q.MoreExports
	q.Ends, q.callsEnd, q.Resets = p.calendar.End(q.Calls, d.ahead.Metered.Quota != nil)
	if _, atOnce := d.ahead.Windows.Slots.Usage(); atOnce > 1 && q.Exports > 0 {
		q.Ends = q.Ends.Add(d.tariff.Read.Wait) // The last export has no other beside it.
	}
	q.Ends = q.Ends.Add(d.alone)
	return q, nil
}

// inquire asks for the stream's tariff, after which the source knows what is left of today's budgets.
func (p *pricer) inquire(ctx context.Context, d *dryRun, due span.Ranges) (err error) {
	inquiry := sources.EstimateRequest{Plan: d.ahead, Start: d.book.StartAt, Due: due, StoredRows: d.storedRows, Sized: d.book.Rate() != nil, Watcher: p.errand}
	inquiry.Remainder = due.Within(d.book.Wanted.Until(d.book.Remainder.Until))
	inquiry.Refill = due.Within(d.book.Wanted.Until(d.book.Fields.RefillUntil)).Without(inquiry.Remainder...)
	for _, saved := range d.book.Pending {
		if d.concerns(saved.Window) {
			inquiry.Positions = append(inquiry.Positions, saved.Position)
		}
	}
	if inquiry.Positions == nil && len(d.book.Cursor) > 0 {
		inquiry.Positions = append(inquiry.Positions, d.book.Cursor)
	}
	if d.stream.Estimate == nil {
		one := sources.Cost{Calls: 1}
		d.tariff = (sources.Estimate{Read: one, Count: one, AtLeast: true})
		if d.stream.Kind == sources.Windowed {
			d.tariff.Once.Calls = len(inquiry.Positions)
		}
	} else if d.tariff, err = d.stream.Estimate(ctx, inquiry); err != nil {
		return err
	}
	d.quote.MoreCalls = d.tariff.AtLeast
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

func (p *pricer) charge(d *dryRun, cost sources.Cost, bytes int64) {
	d.quote.Exports, d.quote.Calls, d.bytes = d.quote.Exports+cost.Exports, d.quote.Calls+cost.Calls, d.bytes+bytes
	p.calendar.Spend(cost, bytes)
}

func (p *pricer) quoteWhole(ctx context.Context, d *dryRun) error {
	if d.holds != nil {
		if _, stored := d.holds(d.book, d.ahead, p.source.Now()); stored {
			return nil
		}
	}
	if err := p.inquire(ctx, d, nil); err != nil {
		return err
	}
	cost := d.tariff.Read.Plus(1, d.tariff.Once)
	if d.stream.Count != nil && len(d.book.Cursor) > 0 {
		cost = cost.Plus(1, d.tariff.Count)
	}
	var last plan.Charged
	if d.book.Selection == d.ahead.Selection && len(d.book.Cursor) == 0 {
		last = d.book.Charged
	}
	if d.tariff.AtLeast && last.Calls > 0 && len(d.book.Pending) == 0 {
		cost.Calls, d.quote.MoreCalls = max(cost.Calls, last.Calls), false
	}
	if cost.Exports > 0 && last.Bytes > 0 && len(d.book.Pending) == 0 {
		d.quote.Bytes = &d.bytes
	} else {
		last.Bytes = 0
	}
	p.charge(d, cost, last.Bytes)
	d.alone = max(cost.Takes-cost.Wait, 0)
	return nil
}

// quoteWindows has the planner choose each window in turn, as if those before it had been read.
func (p *pricer) quoteWindows(ctx context.Context, d *dryRun) error {
	book, planner := d.book, plan.NewPass(d.rules, &plan.Sizer{})
	planner.Open(book, d.ahead, book.KnownClock().Read(p.source.Now(), p.options.Clock.Now()))
	due := planner.Due(book)
	if !d.only.Empty() {
		due = due.Within(d.only)
	}
	if err := p.inquire(ctx, d, due); err != nil {
		return err
	}
	// The planner learns from each window, but these teach nothing new.
	rate, thin := plan.Bookmark{Costs: plan.Costs{BytesPerHour: book.Rate()}, Coverage: plan.Coverage{Remainder: book.Remainder}}, true
	if sample := d.tariff.Sample; rate.BytesPerHour != nil {
		thin = false
	} else if sample != nil {
		rate.BytesPerHour, thin = &sample.BytesPerHour, sample.Thin
	}
	began, stored, backfilled, detoured := p.calendar.At, book.Clone(), false, false
	d.quote.Ranges = due
	p.charge(d, d.tariff.Once, rate.Cost(d.pendingLength())*int64(d.tariff.Once.Exports))
	d.bytes += d.tariff.OnceBytes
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
		detoured = !resumed && d.ahead.Metered.Fallback.On && p.calendar.Short(book.CostOf(next.Window))
		if detoured {
			calls, known := detourCalls(d.ahead, stored, d.storedRows, planner.Due(book).Within(due...))
			d.quote.Calls, d.quote.MoreCalls = d.quote.Calls+int(calls), d.quote.MoreCalls || !known
			break
		}
		switch {
		case resumed: // The tariff has it.
		case d.concerns(next.Window):
			p.charge(d, d.tariff.Read, bytes)
		default:
			p.calendar.Spend(d.tariff.Read, bytes)
		}
		next, backfilled = planner.Begin(next), backfilled || next.Lane == sources.Backfill
		planner.Complete(book, next, sources.Outcome{MeteredBytes: bytes}, p.calendar.Allowance)
		planner.Saw(next)
	}
	if took := p.calendar.At.Sub(began); d.rules.Extract != nil && !detoured {
		d.quote.Checked = planner.Doubted(book)
	} else if d.only.Empty() && !detoured {
		if backfilled && d.tariff.Read.Exports > 0 && planner.ReachesPresent(book) && took > max(d.ahead.Windows.Lag, time.Second) {
			p.charge(d, d.tariff.Read, rate.Cost(took))
		}
		if d.stream.Count != nil {
			d.quote.Checked, _ = planner.ToCount(book)
		}
	}
	for _, window := range book.CountWindows(d.quote.Checked, d.ahead) {
		p.charge(d, d.tariff.Count, rate.CostOf(window.Window)/plan.CountShare)
	}
	if d.ahead.Metered.Quota != nil && (rate.BytesPerHour != nil || d.quote.Exports == 0) {
		d.quote.Bytes = &d.bytes
	}
	d.quote.MoreExports = thin && d.quote.Exports > 0
	return ctx.Err()
}
