package progress

import (
	"slices"
	"time"

	"tapdeck/sources"
	"tapdeck/sync/internal/plan"
)

const (
	// rateWindow is how far back rows per second looks.
	rateWindow = 5 * time.Second
	// etaWindows is how many finished windows the ETA looks back on.
	etaWindows = 12
)

// tally counts what one pass has done.
type tally struct {
	began  time.Time
	spent  phaseTimes
	recent []rowsAt
	// ends are the times when the last few windows ended, after the time before them.
	ends    []time.Time
	outlook plan.Outlook
	// quota is set if reading is charged by the byte.
	quota sources.Quota
}

type rowsAt struct {
	second time.Time
	rows   int64
}

func (t *tally) addRows(now time.Time, rows int64) {
	second := now.Truncate(time.Second)
	if last := len(t.recent) - 1; last >= 0 && t.recent[last].second.Equal(second) {
		t.recent[last].rows += rows
		return
	}
	t.recent = slices.DeleteFunc(t.recent, func(r rowsAt) bool { return now.Sub(r.second) > rateWindow })
	t.recent = append(t.recent, rowsAt{second, rows})
}

func (t *tally) rowsPerSecond(now time.Time) float64 {
	var rows int64
	for _, r := range t.recent {
		if now.Sub(r.second) <= rateWindow {
			rows += r.rows
		}
	}
	return float64(rows) / min(max(now.Sub(t.began), time.Second), rateWindow).Seconds()
}

func (t *tally) windowEnded(now time.Time) {
	if len(t.ends) == 0 {
		t.ends = append(t.ends, t.began)
	}
	t.ends = append(t.ends[max(len(t.ends)-etaWindows, 0):], now)
}

// pace is the time per window. It counts windows rather than rows, because a job takes about
// as long for a day as for a month. Waits are part of it, so the ETA survives throttling.
func (t *tally) pace() (perWindow time.Duration, known bool) {
	done := len(t.ends) - 1
	if done < 2 {
		return 0, false
	}
	return t.ends[done].Sub(t.ends[0]) / time.Duration(done), true
}

// eta is zero if it is unknown.
func (t *tally) eta(now time.Time, waiting *plan.BudgetWait) time.Time {
	pace, known := t.pace()
	if !known || t.outlook.Windows == 0 {
		return time.Time{}
	}
	left, done := time.Duration(t.outlook.Windows), len(t.ends)-1
	if waiting != nil {
		return waiting.Until.Add(pace * left)
	}
	if eta := t.ends[done].Add(pace * left); eta.After(now) {
		return eta
	}
	return now.Add(now.Sub(t.ends[0]) / time.Duration(done) * left)
}

// phaseTimes adds up time by phase, in order of first appearance.
type phaseTimes []phaseTime

type phaseTime struct {
	phase string
	spent time.Duration
}

func (p *phaseTimes) add(phase string, spent time.Duration) {
	if i := slices.IndexFunc(*p, func(t phaseTime) bool { return t.phase == phase }); i >= 0 {
		(*p)[i].spent += spent
		return
	}
	*p = append(*p, phaseTime{phase, spent})
}

func (p *phaseTimes) attrs() []any {
	var attrs []any
	for _, t := range *p {
		if spent := t.spent.Round(time.Millisecond); spent > 0 {
			attrs = append(attrs, t.phase, spent)
		}
	}
	return attrs
}
