// Package rolling finds the minimum and maximum of sliding windows, in time
// linear in the data whatever its shape, and in memory linear in the window.
package rolling

import (
	"math"
	"unsafe"
)

// Number is what a Fixed window holds. A float must not be NaN.
type Number interface{ int64 | float64 }

// Fixed is a window over the last few values of a sequence.
//
// It is the method of van Herk, Gil and Werman. Cut the sequence into blocks as
// long as the window. Any window is then the tail of one block and the head of
// the next, so its extrema are those of two parts. The head's are kept as values
// arrive; the tails' are found in one backward sweep when a block is full. Each
// value is thus visited twice, and no step depends on how values compare. Caching
// the extremum instead would rescan the window all along a sorted run.
//
// Values are compared as integers, which needs no branch: a float's bits order
// as the float does once those of a negative one are flipped.
type Fixed[T Number] struct {
	size int
	// slots[:at] are the values of the current block, and head is their extrema.
	// slots[at:] are the extrema of the previous block's tails. The last is always empty.
	slots []span
	at    int
	head  span
}

type span struct{ low, high int64 }

var nothing = span{math.MaxInt64, math.MinInt64}

// NewFixed returns an empty window of size values, at least one.
func NewFixed[T Number](size int) *Fixed[T] { return &Fixed[T]{size: max(size, 1), head: nothing} }

// Empty reports whether the extrema are those of a window without a value.
func Empty[T Number](low, high T) bool { return low > high || math.IsNaN(float64(low)) }

// Push takes the next values and writes the extrema of the window that ends at
// each. A value counts as absent if it is marked in nulls, which may be nil.
func (f *Fixed[T]) Push(values []T, nulls []bool, lows, highs []T) {
	// Slots are made as they are needed, so a huge window over little data stays small.
	for len(f.slots) <= min(f.size, f.at+len(values)) {
		f.slots = append(f.slots, nothing)
	}
	var flip int64
	if _, floats := any(T(0)).(float64); floats {
		flip = math.MaxInt64
	}
	if nulls == nil {
		f.pushAll(bitsOf(values), flip, bitsOf(lows), bitsOf(highs))
	} else {
		f.pushSome(bitsOf(values), nulls, flip, bitsOf(lows), bitsOf(highs))
	}
}

func bitsOf[T Number](values []T) []int64 {
	return unsafe.Slice((*int64)(unsafe.Pointer(unsafe.SliceData(values))), len(values))
}

// ordered turns a number's bits into an integer of the same order, and back.
func ordered(bits, flip int64) int64 { return bits ^ (bits >> 63 & flip) }

// pushAll is pushSome without the nulls, block by block.
func (f *Fixed[T]) pushAll(values []int64, flip int64, lows, highs []int64) {
	for done := 0; done < len(values); {
		end := min(done+f.size-f.at, len(values))
		f.head = advance(f.head, f.slots[f.at:], values[done:end], flip, lows[done:], highs[done:])
		if f.at, done = f.at+end-done, end; f.at == f.size {
			f.at, f.head = 0, nothing
			sweep(f.slots)
		}
	}
}

// advance is a function of its own so that its loop stays in registers.
func advance(head span, slots []span, values []int64, flip int64, lows, highs []int64) span {
	tails := slots[1:][:len(values)]
	slots, lows, highs = slots[:len(values)], lows[:len(values)], highs[:len(values)]
	low, high := head.low, head.high
	for i, bits := range values {
		key := ordered(bits, flip)
		low, high = min(low, key), max(high, key)
		lows[i] = ordered(min(low, tails[i].low), flip)
		highs[i] = ordered(max(high, tails[i].high), flip)
		slots[i] = span{key, key}
	}
	return span{low, high}
}

func (f *Fixed[T]) pushSome(values []int64, nulls []bool, flip int64, lows, highs []int64) {
	for i, bits := range values {
		value := span{ordered(bits, flip), ordered(bits, flip)}
		if nulls[i] {
			value = nothing
		}
		f.head = f.head.with(value)
		window := f.head.with(f.slots[f.at+1])
		lows[i], highs[i] = ordered(window.low, flip), ordered(window.high, flip)
		f.slots[f.at] = value
		if f.at++; f.at == f.size {
			f.at, f.head = 0, nothing
			sweep(f.slots)
		}
	}
}

func (s span) with(other span) span { return span{min(s.low, other.low), max(s.high, other.high)} }

// sweep turns a full block's values into the extrema of its tails.
func sweep(slots []span) {
	tail := nothing
	for i := len(slots) - 2; i > 0; i-- {
		tail = tail.with(slots[i])
		slots[i] = tail
	}
}
