package plan

import "time"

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
func (b *Bookmark) Rate() *float64 {
	if read := time.Duration(b.Charged.Seconds) * time.Second; b.BytesPerHour != nil && read >= day {
		return new(float64(b.Charged.Bytes) / read.Hours())
	}
	return b.BytesPerHour
}
