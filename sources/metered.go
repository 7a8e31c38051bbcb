package sources

import (
	"context"
	"time"
)

// Metered describes reads that are charged against a daily quota of bytes. The zero value is a stream that has none.
type Metered struct {
	Quota Quota
	// Probe is the length of the window that is read first. Later ones are sized from the bytes seen.
	Probe time.Duration
	// Fallback, if set, is how windows are read once the quota is spent.
	Fallback Fallback
}

// Quota is a daily allowance of bytes that streams share.
type Quota interface {
	// Daily is the whole allowance.
	Daily() int64
	// Left is what remains today, less what work under way has reserved.
	Left() int64
	// Reset is when the next day's allowance starts, on the local clock.
	Reset() time.Time
}

// Fallback is a second way to read a window, which spends calls in place of the Quota. The zero value is none.
type Fallback struct {
	// Key is the source's config key that turns it on, and On its value.
	Key string
	On  bool
	// Through names the way, such as "the REST feed". Lacks, if set, is what its rows come without.
	Through, Lacks string
	// WindowBytes is what a window should be worth in bytes of the Quota.
	WindowBytes int64
	// RowsPerCall and CallsPerWindow give its cost.
	RowsPerCall, CallsPerWindow int
}

// MeteredTask is what a Task says about the quota. A stream that is not Metered ignores it.
type MeteredTask struct {
	// ExpectedBytes estimates the window's charge from earlier ones, or is 0.
	ExpectedBytes int64
	// Fallback means that the quota is spent, and the window is to be read by Metered.Fallback.
	Fallback bool
	// GiveWay is for a read that is not windowed. It returns once the streams listed earlier have no need of what is left.
	GiveWay func(context.Context) error
	// Charged, if set, hears of the bytes that a read that is not windowed takes, from which its next one is estimated.
	Charged func(bytes int64)
}
