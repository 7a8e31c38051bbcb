package functions

import (
	"fmt"
	"math"
	"slices"

	"tapdeck/storage/internal/sqlite"
)

// mostValues is how many numbers a median or percentile holds for one group.
const mostValues = 50_000_000

func numberFor(name string, arg sqlite.Argument) (float64, error) {
	x, ok := arg.Number()
	if !ok || math.IsInf(x, 0) {
		return 0, fmt.Errorf("%s() takes numbers, and met %.40q; leave such rows out, or CAST them", name, arg.Text())
	}
	return x, nil
}

// quantile follows SQLite's percentile extension.
type quantile struct {
	name string
	// whole is the second argument's greatest value, or 0 if there is no such argument.
	whole    float64
	discrete bool

	share  float64
	values []float64
	// sorted is set once a window has been asked for its result.
	begun, sorted bool
}

func (q *quantile) arguments() int {
	if q.whole == 0 {
		return 1
	}
	return 2
}

func (q *quantile) Move(args []sqlite.Argument, entering bool) error {
	share, ok := 0.5, true
	if len(args) > 1 {
		share, ok = args[1].Number()
		share /= q.whole
	}
	if !ok || share < 0 || share > 1 || (q.begun && share != q.share) {
		return fmt.Errorf("the second argument of %s() is a number from 0 to %v, the same for every row", q.name, q.whole)
	}
	q.share, q.begun = share, true
	x, err := numberFor(q.name, args[0])
	switch {
	case err != nil:
		return err
	case !entering:
		q.sort()
		if at, found := slices.BinarySearch(q.values, x); found {
			q.values = slices.Delete(q.values, at, at+1)
		}
	case len(q.values) == mostValues:
		return fmt.Errorf("%s() is past its limit of 50 million values in a group; narrow the query", q.name)
	case q.sorted:
		at, _ := slices.BinarySearch(q.values, x)
		q.values = slices.Insert(q.values, at, x)
	default:
		q.values = append(q.values, x)
	}
	return nil
}

func (q *quantile) sort() {
	if !q.sorted {
		slices.Sort(q.values)
		q.sorted = true
	}
}

func (q *quantile) Result() any {
	if len(q.values) == 0 {
		return nil
	}
	q.sort()
	place, between := math.Modf(q.share * float64(len(q.values)-1))
	below := q.values[int(place)]
	if q.discrete || between == 0 {
		return below
	}
	return below + (q.values[int(place)+1]-below)*between
}

// deviation keeps its sums in twice a float's precision, so that neither a large mean nor a row that has left a window blurs it.
type deviation struct {
	name string
	// lost is the degrees of freedom that a sample loses.
	lost float64

	count, origin float64
	sum, squares  wide
}

func (d *deviation) Move(args []sqlite.Argument, entering bool) error {
	x, err := numberFor(d.name, args[0])
	if d.count == 0 {
		d.origin, d.sum, d.squares = x, wide{}, wide{}
	}
	sign := -1.0
	if entering {
		sign = 1
	}
	distance := wide{high: x}.plus(-d.origin)
	d.count += sign
	d.sum, d.squares = d.sum.plusProduct(distance, wide{high: 1}, sign), d.squares.plusProduct(distance, distance, sign)
	return err
}

func (d *deviation) Result() any {
	if d.count <= d.lost {
		return nil
	}
	spread := wide{}.plusProduct(d.squares, wide{high: d.count}, 1).plusProduct(d.sum, d.sum, -1)
	return math.Sqrt(max(spread.high+spread.low, 0) / d.count / (d.count - d.lost))
}

// wide is the number high + low, where low is what rounding took from high.
type wide struct{ high, low float64 }

func (w wide) plus(x float64) wide {
	high := w.high + x
	taken := high - w.high
	low := w.low + ((w.high - (high - taken)) + (x - taken))
	rounded := high + low
	return wide{rounded, low - (rounded - high)}
}

func (w wide) plusProduct(a, b wide, sign float64) wide {
	high := float64(a.high * b.high)
	return w.plus(sign * high).plus(sign * (math.FMA(a.high, b.high, -high) + a.high*b.low + a.low*b.high))
}
