package pendo

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"tapdeck/internal/problem"
	"tapdeck/internal/span"
	"tapdeck/sources"
)

const (
	refusalsKey = "refused_histories"
	// mostGaps is where refusals stop being a matter of single visitors.
	mostGaps = 200
)

// gap is what Pendo refused of one visitor's history.
type gap struct {
	Visitor string      `json:"visitor"`
	Apps    []string    `json:"apps,omitempty"`
	Ranges  span.Ranges `json:"ranges"`
}

func (g gap) same(other gap) bool {
	return g.Visitor == other.Visitor && slices.Equal(g.Apps, other.Apps)
}

// days cuts what Pendo still keeps of the gap into what one call gives.
func (g gap) days(keptFrom time.Time) (days []span.Range) {
	for _, whole := range g.Ranges {
		for rest := whole.Since(keptFrom); !rest.Empty(); rest = rest.Since(rest.From.Add(day)) {
			days = append(days, rest.Until(rest.From.Add(day)))
		}
	}
	return days
}

// refusedHistories remembers what Pendo refused across runs, so that the
// windows can be finished without them. It is safe for concurrent use.
type refusedHistories struct {
	client *client

	mu sync.Mutex
	// noted means that the plan tells of gaps or is about to, and asked that a read of it has taken them on.
	noted, asked bool
}

// key keeps an extract from filling, into its own table, a gap that is the sync's.
func (r *refusedHistories) key() string {
	if r.client.extract {
		return refusalsKey + "_of_extracts"
	}
	return refusalsKey
}

func (r *refusedHistories) gaps() []gap { return sources.Recall(r.client.memory, r.key(), []gap(nil)) }

// openPass returns the plan's note.
func (r *refusedHistories) openPass() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	gaps := r.gaps()
	r.noted, r.asked = len(gaps) > 0, false
	if !r.noted {
		return ""
	}
	who := fmt.Sprintf("visitor %.60q", gaps[0].Visitor)
	if len(gaps) > 1 {
		who += fmt.Sprintf(" and %d more", len(gaps)-1)
	}
	return fmt.Sprintf("fetched days may lack the history of %s, which Pendo refused; each sync asks again", who)
}

// needsExtraRead reports whether a gap can be filled, but end_date leaves the pass no read in which to do it.
func (r *refusedHistories) needsExtraRead(ctx context.Context, w sources.Watcher) bool {
	c := r.client
	if c.End.IsZero() || c.End.After(c.gate.Now().Add(-c.Lag)) {
		return false
	}
	return slices.ContainsFunc(r.gaps(), func(g gap) bool {
		return c.eachListed(ctx, w, historyPath(g.Visitor, g.Ranges[0].From), receiver{row: func([]byte) error { return nil }}, false) == nil
	})
}

// due returns the gaps to the first read of a pass, and none to the others.
func (r *refusedHistories) due() []gap {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.asked {
		return nil
	}
	r.asked = true
	return r.gaps()
}

// add asks for a new plan if this one has no note, so that the pass does not end without it.
func (r *refusedHistories) add(ctx context.Context, g gap, refusal error) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	gaps := r.gaps()
	switch i := slices.IndexFunc(gaps, g.same); {
	case i >= 0:
		gaps[i].Ranges = gaps[i].Ranges.With(g.Ranges...)
	case len(gaps) < mostGaps:
		gaps = append(gaps, g)
	default:
		return &problem.Problem{
			What: fmt.Sprintf("the histories of more than %d visitors are refused: %s", mostGaps, problem.WhatOf(refusal)),
			Next: "retry later, or leave this stream out",
		}
	}
	if err := sources.Remember(ctx, r.client.memory, r.key(), gaps); err != nil || r.noted {
		return err
	}
	r.noted = true
	return fmt.Errorf("%w: %s", sources.ErrPlanOutdated, problem.WhatOf(refusal))
}

func (r *refusedHistories) remove(ctx context.Context, g gap, filled span.Ranges) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	gaps := r.gaps()
	if i := slices.IndexFunc(gaps, g.same); i >= 0 {
		gaps[i].Ranges = gaps[i].Ranges.Without(filled...)
	}
	return sources.Remember(ctx, r.client.memory, r.key(), slices.DeleteFunc(gaps, func(g gap) bool { return len(g.Ranges) == 0 }))
}
