//go:build linux

package rolling_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"runtime"
	"testing"

	"golang.org/x/sys/unix"

	"tapdeck/storage/rolling"
)

// shapes are also in testdata/peers.py, which times Polars and bottleneck on them.
var shapes = []struct {
	name  string
	value func(i int, random *rand.Rand) float64
}{
	{"random", func(_ int, r *rand.Rand) float64 { return r.Float64() }},
	{"stepped", func(i int, _ *rand.Rand) float64 { return float64(i / 1000 * 7919 % 101) }},
	{"ascending", func(i int, _ *rand.Rand) float64 { return float64(i) }},
	{"descending", func(i int, _ *rand.Rand) float64 { return float64(-i) }},
	{"sawtooth_up", func(i int, _ *rand.Rand) float64 { return float64(i % 10_000) }},
	{"sawtooth_down", func(i int, _ *rand.Rand) float64 { return float64(-(i % 10_000)) }},
	{"ascending_zeros", func(i int, r *rand.Rand) float64 { return float64(i * min(r.IntN(10), 1)) }},
}

// BenchmarkKernel finds both extrema of a million floats, so that ms/op is also ns per value. It reports the least CPU time of its runs.
func BenchmarkKernel(b *testing.B) {
	const n = 1_000_000
	values, lows, highs := make([]float64, n), make([]float64, n), make([]float64, n)
	for _, shape := range shapes {
		random := rand.New(rand.NewPCG(1, 1))
		for i := range values {
			values[i] = shape.value(i, random)
		}
		for _, window := range []int{5, 200, 7500} {
			b.Run(fmt.Sprint(shape.name, "/", window), func(b *testing.B) {
				runtime.LockOSThread()
				defer runtime.UnlockOSThread()
				best := int64(math.MaxInt64)
				for b.Loop() {
					began := threadNanoseconds(b)
					rolling.NewFixed[float64](window).Push(values, nil, lows, highs)
					best = min(best, threadNanoseconds(b)-began)
				}
				b.ReportMetric(float64(best), "ns/op")
			})
		}
	}
}

func threadNanoseconds(b *testing.B) int64 {
	var used unix.Timespec
	if err := unix.ClockGettime(unix.CLOCK_THREAD_CPUTIME_ID, &used); err != nil {
		b.Fatal(err)
	}
	return used.Nano()
}
