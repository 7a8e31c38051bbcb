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
	// slots[:at] are the values of the current block, and head is their extrema. Each of slots[at:] is the
	// extrema of what followed its place in the previous block. A block's last place needs no slot.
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
	for len(f.slots) < min(f.size-1, f.at+len(values)) {
		f.slots = append(f.slots, nothing)
	}
	if nulls == nil {
		f.at, f.head = pushAll(f.slots, f.at, f.head, values, lows, highs)
	} else {
		f.pushSome(values, nulls, lows, highs)
	}
}

// keyOf is an integer that orders as the value does. The test for whole numbers is compiled away.
func keyOf[T Number](value T) int64 {
	if T(1)/2 == 0 {
		return int64(value)
	}
	return flipNegative(int64(math.Float64bits(float64(value))))
}

func valueOf[T Number](key int64) T {
	if T(1)/2 == 0 {
		return T(key)
	}
	return T(math.Float64frombits(uint64(flipNegative(key))))
}

func flipNegative(bits int64) int64 { return bits ^ int64(uint64(bits>>63)>>1) }

// pushAll is pushSome without the nulls. It is one loop that calls nothing and keeps its
// state in registers, because whatever a block costs, a short window pays every few values.
func pushAll[T Number](slots []span, at int, head span, values, lows, highs []T) (int, span) {
	lows, highs = lows[:len(values)], highs[:len(values)]
	for i, number := range values {
		key := keyOf(number)
		value := span{key, key}
		head = head.with(value)
		if uint(at) < uint(len(slots)) {
			tail := slots[at]
			slots[at] = value
			lows[i] = valueOf[T](min(tail.low, head.low))
			highs[i] = valueOf[T](max(tail.high, head.high))
			at++
			continue
		}
		lows[i], highs[i] = valueOf[T](head.low), valueOf[T](head.high)
		sweep(slots, value)
		at, head = 0, nothing
	}
	return at, head
}

func (f *Fixed[T]) pushSome(values []T, nulls []bool, lows, highs []T) {
	for i, number := range values {
		value := span{keyOf(number), keyOf(number)}
		if nulls[i] {
			value = nothing
		}
		f.head = f.head.with(value)
		window := f.head
		if f.at < len(f.slots) {
			window, f.slots[f.at] = window.with(f.slots[f.at]), value
			f.at++
		} else {
			sweep(f.slots, value)
			f.at, f.head = 0, nothing
		}
		lows[i], highs[i] = valueOf[T](window.low), valueOf[T](window.high)
	}
}

func (s span) with(other span) span { return span{min(s.low, other.low), max(s.high, other.high)} }

// sweep turns a full block's values into the extrema of its tails, of which the shortest is given.
func sweep(slots []span, tail span) {
	for i := len(slots) - 1; i >= 0; i-- {
		slots[i], tail = tail, tail.with(slots[i])
	}
}
