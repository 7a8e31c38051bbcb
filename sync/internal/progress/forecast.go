package progress

import (
	"time"

	"tapdeck/sync/internal/plan"
)

// Forecast is what a source has left to read, and how many days of quota that takes.
type Forecast struct {
	// Exports are the windows that are charged by the byte; Windows are the others.
	Windows, Exports int
	Bytes            int64
	// QuotaDays counts today.
	QuotaDays int
	// Unknown means that no export has shown yet what they cost.
	Unknown bool
}

// Add counts a stream in, and returns its ETA. Streams come in order of
// priority, so each needs the quota of those before it as well.
func (f *Forecast) Add(s *Stream, waiting *plan.BudgetWait, now time.Time) time.Time {
	s.mu.Lock()
	defer s.mu.Unlock()
	t, o := &s.tally, s.tally.outlook
	if t.quota == nil {
		f.Windows += o.Windows
		return t.eta(now, waiting)
	}
	f.Exports, f.Bytes, f.Unknown = f.Exports+o.Windows, f.Bytes+o.Bytes, f.Unknown || o.Unknown
	left, daily := max(t.quota.Left(), 0), max(t.quota.Daily(), 1)
	if waiting != nil {
		left = 0
	}
	if f.Unknown || o.Windows == 0 {
		return time.Time{}
	}
	if o.Bytes == 0 || f.Bytes <= left {
		f.QuotaDays = max(f.QuotaDays, 1)
		return t.eta(now, waiting)
	}
	resets := (f.Bytes - left + daily - 1) / daily
	f.QuotaDays = max(f.QuotaDays, int(resets)+1)
	lastDay := float64(f.Bytes-left-(resets-1)*daily) / float64(o.Bytes)
	pace, _ := t.pace()
	return t.quota.Reset().AddDate(0, 0, int(resets)-1).Add(time.Duration(min(lastDay, 1) * float64(o.Windows) * float64(pace)))
}
