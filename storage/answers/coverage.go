package answers

import (
	"time"

	"tapdeck/internal/period"
	"tapdeck/internal/span"
	"tapdeck/storage/query"
)

// Coverage says how much of a period the file has, for the tables that an answer reads.
type Coverage struct {
	// Missing are the parts of the period, up to now, that some table lacks.
	Missing span.Ranges
	// Running means that the period has not ended.
	Running bool
	// Note says in a sentence what is missing, or is empty.
	Note string
	// Synced is when the least fresh of the tables was last brought up to date, if known.
	Synced time.Time
}

// Whole reports whether nothing is missing so far.
func (c Coverage) Whole() bool { return c.Note == "" }

func coverageOf(result *query.Result, p period.Period, now time.Time) Coverage {
	c := Coverage{Running: p.Running(now), Missing: result.Lacks(p.Until(now))}
	if len(c.Missing) > 0 {
		c.Note = period.Period{Range: c.Missing[0], Zone: p.Zone}.Title() + " is not fetched"
	}
	return c
}
