package sync

import (
	"fmt"
	"log/slog"
	"sync/atomic"
	"time"

	"tapdeck/internal/clock"
	"tapdeck/internal/show"
	"tapdeck/sync/internal/plan"
)

// serverClock tells a pass the time at the source.
type serverClock struct {
	// note is the one that the pass began with, so that it never confirms itself.
	note   plan.ClockNote
	server func() time.Time
	local  clock.Clock
	// leadWarnedOf is shared by all of a source's streams.
	leadWarnedOf *atomic.Int64
	log          *slog.Logger
}

func (c serverClock) read() plan.ClockReading { return c.note.Read(c.server(), c.local.Now()) }

// check is read with a warning, given once for all of a source's streams.
func (c serverClock) check() plan.ClockReading {
	r := c.read()
	if r.OutOfStep && !plan.Agree(r.Heard, time.Duration(c.leadWarnedOf.Swap(int64(r.Heard)))) {
		side := "ahead of"
		if r.Heard < 0 {
			side = "behind"
		}
		c.log.Warn(fmt.Sprintf("the server's clock is %s %s this machine's, which no earlier sync has seen; nothing stored is lost, and the next sync settles what is in doubt",
			show.Duration(r.Heard.Abs()), side))
	}
	return r
}
