package answers

import (
	"cmp"
	"slices"
	"time"

	"tapdeck/internal/period"
	"tapdeck/internal/span"
	"tapdeck/storage/query"
)

// Coverage says how much of a period the file has, for the tables that an answer reads.
type Coverage struct {
	// Missing are the parts of the period that some table lacks.
	Missing span.Ranges
	// Running means that the period has not ended. Until is then how far the file has it, and otherwise its end.
	Running bool
	Until   time.Time
	// Note says in a sentence what is missing, or is empty.
	Note string
	// Synced is when the least fresh of the tables was last brought up to date, if known.
	Synced time.Time
}

// Whole reports whether nothing is missing so far.
func (c Coverage) Whole() bool { return c.Note == "" }

// Word is yes, no or, for a running period, so far.
func (c Coverage) Word() string {
	switch {
	case !c.Whole():
		return "no"
	case c.Running:
		return "so far"
	default:
		return "yes"
	}
}

// fetched is what the file has of the tables that an answer rests on.
type fetched []query.Fetched

// fetchedFor leaves out the tables of events that the answer does not go by.
func fetchedFor(a Answer, result *query.Result) fetched {
	return slices.DeleteFunc(result.Fetched(), func(t query.Fetched) bool {
		return t.ByTime && len(a.Events) > 0 && !slices.Contains(a.Events, t.Table)
	})
}

func (tables fetched) coverage(p period.Period, now time.Time) Coverage {
	c := Coverage{Running: p.To.After(now.Add(-time.Second)), Until: p.Until(now).To}
	if !p.From.Before(now) {
		c.Note = p.Title() + " has not begun"
		return c
	}
	for _, t := range tables {
		if !t.LastPass.IsZero() && (c.Synced.IsZero() || t.LastPass.Before(c.Synced)) {
			c.Synced = t.LastPass
		}
		// What has happened since the last sync is no gap in a running period.
		if end := endOf(t); c.Running && end.After(p.From) && end.Before(c.Until) {
			c.Until = end
		}
	}
	for _, t := range tables {
		missing, why := lacks(t, p.Until(c.Until))
		c.Missing = c.Missing.With(missing...)
		if len(missing) > 0 {
			c.Note = cmp.Or(c.Note, t.Table+why+period.Period{Range: span.Range{From: missing[0].From, To: missing[len(missing)-1].To}, Zone: p.Zone}.Title())
		}
	}
	return c
}

// endOf is the time up to which a table is known.
func endOf(t query.Fetched) time.Time {
	if t.ByTime && len(t.Ranges) > 0 {
		return t.Ranges[len(t.Ranges)-1].To
	}
	return t.LastPass
}

func lacks(t query.Fetched, wanted span.Range) (missing span.Ranges, why string) {
	const notFetched = " is not fetched for "
	if !t.ByTime {
		return span.Ranges{wanted}.Without(span.Range{To: t.LastPass}), notFetched
	}
	missing = span.Ranges{wanted}.Without(t.Ranges...)
	if t.NothingOlder {
		missing = missing.Without(span.Range{To: t.Ranges[0].From})
	}
	if len(missing) > 0 {
		return missing, notFetched
	}
	// No vendor's purge is exact to the hour, and a start at its limit always grazes it.
	if expired := t.PartlyExpired.Within(wanted); expired.Length() >= time.Hour {
		return expired, " had partly expired when it was fetched for "
	}
	return nil, ""
}

// start is the earliest time from which all of the tables of events have rows, or zero.
func (tables fetched) start() (start time.Time) {
	for _, t := range tables {
		if t.ByTime && len(t.Ranges) > 0 && t.Ranges[0].From.After(start) {
			start = t.Ranges[0].From
		}
	}
	return start
}
