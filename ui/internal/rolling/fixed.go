// Package rolling finds the min, max, sum and mean of sliding windows, in time
// linear in the data whatever its shape, and in memory linear in the window.
package rolling

import "math"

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
	if nulls == nil {
		f.pushAll(values, lows, highs)
	} else {
		f.pushSome(values, nulls, lows, highs)
	}
}

// keyOf is an integer that orders as the value does. The test for whole numbers is compiled away.
func keyOf[T Number](value T) int64 {
	if T(1)/2 == 0 {
		return int64(value)
	}
	bits := int64(math.Float64bits(float64(value)))
	return bits ^ (bits >> 63 & math.MaxInt64)
}

func valueOf[T Number](key int64) T {
	if T(1)/2 == 0 {
		return T(key)
	}
	return T(math.Float64frombits(uint64(key ^ (key >> 63 & math.MaxInt64))))
}

// pushAll is pushSome without the nulls, block by block.
func (f *Fixed[T]) pushAll(values, lows, highs []T) {
	for done := 0; done < len(values); {
		end := min(done+f.size-f.at, len(values))
		f.head = advance(f.head, f.slots[f.at:], values[done:end], lows[done:], highs[done:])
		if f.at, done = f.at+end-done, end; f.at == f.size {
			f.at, f.head = 0, nothing
			sweep(f.slots)
		}
	}
}

// advance is a function of its own so that its loop stays in registers.
func advance[T Number](head span, slots []span, values, lows, highs []T) span {
	tails := slots[1:][:len(values)]
	slots, lows, highs = slots[:len(values)], lows[:len(values)], highs[:len(values)]
	low, high := head.low, head.high
	for i, value := range values {
		key := keyOf(value)
		low, high = min(low, key), max(high, key)
		lows[i] = valueOf[T](min(low, tails[i].low))
		highs[i] = valueOf[T](max(high, tails[i].high))
		slots[i] = span{key, key}
	}
	return span{low, high}
}

func (f *Fixed[T]) pushSome(values []T, nulls []bool, lows, highs []T) {
	for i, number := range values {
		value := span{keyOf(number), keyOf(number)}
		if nulls[i] {
			value = nothing
		}
		f.head = f.head.with(value)
		window := f.head.with(f.slots[f.at+1])
		lows[i], highs[i] = valueOf[T](window.low), valueOf[T](window.high)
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
