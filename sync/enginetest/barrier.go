package enginetest

import (
	"sync/atomic"
	"testing"
	"time"
)

// Barrier returns a function that holds its first n callers until all are there. The test fails if they never are.
func Barrier(tb testing.TB, n int64) (arrive func()) {
	var arrived atomic.Int64
	all := make(chan struct{})
	tb.Cleanup(func() {
		if arrived.Load() < n {
			tb.Errorf("%d calls came to a barrier for %d", arrived.Load(), n)
		}
	})
	return func() {
		if arrived.Add(1) == n {
			close(all)
		}
		select {
		case <-all:
		case <-time.After(20 * time.Second):
			tb.Errorf("%d calls were never under way at once", n)
		}
	}
}
