package sync

import (
	"math"
	"time"

	"tapdeck/sources"
)

// outlook is what a windowed stream has left to read in its pass.
type outlook struct {
	windows int
	// quota is set if reading is charged by the byte. Then bytes is the cost of
	// the windows not yet begun, and blind means that none has shown a cost yet.
	quota sources.Quota
	bytes int64
	blind bool
}

// forecast publishes how much is left, for the ETA and for the other streams.
func (p *windowedPass) forecast() {
	book := p.book.Load()
	left := p.unplanned(sources.Incremental).With(p.unplanned(sources.Backfill)...).Length()
	o := outlook{
		windows: len(p.flying) + int(math.Ceil(left.Hours()/p.sizer.usualSpan(book).Hours())),
		quota:   p.plan.Windows.Quota, bytes: book.cost(left), blind: p.sizer.probing(book) && left > 0,
	}
	p.locked(func() { p.tally.outlook = o })
	p.setBacklog(o.bytes)
}

// add counts a stream in, and returns its ETA. Streams come in order of
// priority, so each needs the quota of those before it as well.
func (f *Forecast) add(t *tally, park *parked, now time.Time) time.Time {
	o := t.outlook
	if o.quota == nil {
		f.Windows += o.windows
		return t.eta(now, park)
	}
	f.Exports, f.Bytes, f.Unknown = f.Exports+o.windows, f.Bytes+o.bytes, f.Unknown || o.blind
	left, daily := max(o.quota.Left(), 0), o.quota.Daily()
	if park != nil {
		left = 0
	}
	if f.Unknown || o.windows == 0 {
		return time.Time{}
	}
	if o.bytes == 0 || f.Bytes <= left {
		f.QuotaDays = max(f.QuotaDays, 1)
		return t.eta(now, park)
	}
	resets := (f.Bytes - left + daily - 1) / daily
	f.QuotaDays = max(f.QuotaDays, int(resets)+1)
	lastDay := float64(f.Bytes-left-(resets-1)*daily) / float64(o.bytes)
	pace, _ := t.pace()
	return o.quota.Reset().AddDate(0, 0, int(resets)-1).Add(time.Duration(min(lastDay, 1) * float64(o.windows) * float64(pace)))
}
