package sync

import (
	"sync"
	"sync/atomic"

	"tapdeck/sources"
)

// callCounts are the calls of each of a source's streams in this run, without their retries. The zero value is ready.
type callCounts struct{ byStream sync.Map }

func (c *callCounts) of(stream string) *atomic.Int64 {
	count, _ := c.byStream.LoadOrStore(stream, &atomic.Int64{})
	return count.(*atomic.Int64)
}

func (c *callCounts) note(r sources.Request) {
	if r.Attempt <= 1 {
		c.of(r.Stream).Add(1)
	}
}
