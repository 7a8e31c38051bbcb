package plan

import (
	"time"

	"tapdeck/internal/span"
)

// Costs is what reading has cost, for sizing windows and for estimates.
type Costs struct {
	// BytesPerHour is what a window has been costing, once one has shown it.
	BytesPerHour *float64 `json:"bytes_per_hour,omitempty"`
	// Charged is what this selection has cost so far.
	Charged Charged `json:"charged,omitzero"`
}

// Charged is what earlier reads cost: windows that add up to so many Seconds, or else the last whole read.
type Charged struct {
	Seconds int64 `json:"seconds,omitempty"`
	Bytes   int64 `json:"bytes,omitempty"`
	Calls   int   `json:"calls,omitempty"`
}

func (c *Charged) add(length time.Duration, bytes int64) {
	c.Seconds, c.Bytes = c.Seconds+int64(length/time.Second), c.Bytes+bytes
}

// Rate is the bytes that an hour has cost on average, or nil. BytesPerHour follows the latest window, which may have been an odd one.
func (c *Costs) Rate() *float64 {
	if read := time.Duration(c.Charged.Seconds) * time.Second; c.BytesPerHour != nil && read >= day {
		return new(float64(c.Charged.Bytes) / read.Hours())
	}
	return c.BytesPerHour
}

// Cost estimates the bytes that reading so much time will be charged, or is 0.
func (c *Costs) Cost(length time.Duration) int64 {
	if c.BytesPerHour == nil {
		return 0
	}
	return int64(*c.BytesPerHour * length.Hours())
}

// CostOf is the Cost of a window. Nothing foretells that of the remainder's.
func (b *Bookmark) CostOf(window span.Range) int64 {
	if b.InRemainder(window) {
		return 0
	}
	return b.Cost(window.Length())
}
