package pendo

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"tapdeck/sources"
)

const (
	arrearsKey = "refused_histories"
	// mostDebts is where refusals stop being a matter of single visitors.
	mostDebts = 200
)

// debt is what Pendo refused of one visitor's history.
type debt struct {
	Visitor string         `json:"visitor"`
	Apps    []string       `json:"apps,omitempty"`
	Ranges  sources.Ranges `json:"ranges"`
}

func (d debt) same(other debt) bool {
	return d.Visitor == other.Visitor && slices.Equal(d.Apps, other.Apps)
}

// days cuts what Pendo still keeps of the debt into what one call gives.
func (d debt) days(keptFrom time.Time) (days []sources.Range) {
	for _, whole := range d.Ranges {
		for rest := whole.Since(keptFrom); !rest.Empty(); rest = rest.Since(rest.From.Add(day)) {
			days = append(days, rest.Until(rest.From.Add(day)))
		}
	}
	return days
}

// arrears remembers refused histories across runs, so that their
// windows can be finished without them. It is safe for concurrent use.
type arrears struct {
	client *client

	mu sync.Mutex
	// noted means that the plan tells of debts or is about to, and asked that a read of it has taken them on.
	noted, asked bool
}

func (a *arrears) debts() []debt { return sources.Recall(a.client.memory, arrearsKey, []debt(nil)) }

// openPass returns the plan's note.
func (a *arrears) openPass() string {
	a.mu.Lock()
	defer a.mu.Unlock()
	debts := a.debts()
	if a.noted, a.asked = len(debts) > 0, false; !a.noted {
		return ""
	}
	who := fmt.Sprintf("visitor %.60q", debts[0].Visitor)
	if len(debts) > 1 {
		who += fmt.Sprintf(" and %d more", len(debts)-1)
	}
	return fmt.Sprintf("covered days may lack the history of %s, which Pendo refused; each pass asks again", who)
}

// needsARound reports whether a debt can be paid, but end_date leaves the pass no read in which to do it.
func (a *arrears) needsARound(ctx context.Context, w sources.Watcher) bool {
	c := a.client
	if c.End.IsZero() || c.End.After(c.gate.Now().Add(-c.Lag)) {
		return false
	}
	return slices.ContainsFunc(a.debts(), func(d debt) bool {
		return c.eachListed(ctx, w, historyPath(d.Visitor, d.Ranges[0].From), receiver{row: func([]byte) error { return nil }}) == nil
	})
}

// due returns the debts to the first read of a pass, and none to the others.
func (a *arrears) due() []debt {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.asked {
		return nil
	}
	a.asked = true
	return a.debts()
}

// add asks for a new plan if this one has no note, so that the pass does not end without it.
func (a *arrears) add(ctx context.Context, d debt, refusal error) error {
	a.mu.Lock()
	defer a.mu.Unlock()
	debts := a.debts()
	switch i := slices.IndexFunc(debts, d.same); {
	case i >= 0:
		debts[i].Ranges = debts[i].Ranges.With(d.Ranges...)
	case len(debts) < mostDebts:
		debts = append(debts, d)
	default:
		return &sources.Problem{
			What: fmt.Sprintf("the histories of more than %d visitors are refused: %s", mostDebts, causeOf(refusal)),
			Next: "retry later, or leave this stream out",
		}
	}
	if err := sources.Remember(ctx, a.client.memory, arrearsKey, debts); err != nil || a.noted {
		return err
	}
	a.noted = true
	return fmt.Errorf("%w: %s", sources.ErrPlanOutdated, causeOf(refusal))
}

func (a *arrears) settle(ctx context.Context, d debt, paid sources.Ranges) error {
	a.mu.Lock()
	defer a.mu.Unlock()
	debts := a.debts()
	if i := slices.IndexFunc(debts, d.same); i >= 0 {
		debts[i].Ranges = debts[i].Ranges.Without(paid...)
	}
	return sources.Remember(ctx, a.client.memory, arrearsKey, slices.DeleteFunc(debts, func(d debt) bool { return len(d.Ranges) == 0 }))
}
