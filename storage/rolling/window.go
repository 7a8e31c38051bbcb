package rolling

import (
	"math"
	"slices"

	"tapdeck/storage/query"
)

// sample is a number and its place: a time in microseconds, or a count of rows.
type sample struct {
	at, bits int64
	isReal   bool
}

const sampleBytes = 24

func sampleOf(at int64, v query.Value) sample {
	if v.Kind == query.Real {
		return sample{at, int64(math.Float64bits(v.Float())), true}
	}
	return sample{at, v.Int(), false}
}

func (s sample) value() query.Value {
	if s.isReal {
		return query.RealValue(math.Float64frombits(uint64(s.bits)))
	}
	return query.IntegerValue(s.bits)
}

// queue is a monotonic queue. A value that a later one beats can never be the extremum again and is
// dropped, so what is left is sorted, with the extremum first. Each value enters and leaves once.
type queue []sample

// push takes a sign of 1 for the least, and -1 for the most.
func (q *queue) push(s sample, sign int) {
	kept := len(*q)
	for kept > 0 && sign*compare((*q)[kept-1].value(), s.value()) >= 0 {
		kept--
	}
	*q = append((*q)[:kept], s)
}

func (q *queue) dropBefore(start int64) {
	for len(*q) > 0 && (*q)[0].at < start {
		*q = (*q)[1:]
	}
}

func (q *queue) extremum() query.Value {
	if len(*q) == 0 {
		return query.Value{}
	}
	return (*q)[0].value()
}

// window takes values at one end and drops them at the other. It keeps only what its figures need.
type window struct {
	figures     []Figure
	memory      *memory
	lows, highs queue
	summed      []sample
	total       total
}

func (w *window) bytes() int { return (len(w.lows) + len(w.highs) + len(w.summed)) * sampleBytes }

// push skips a null.
func (w *window) push(at int64, v query.Value) {
	if v.Kind == query.Null {
		return
	}
	s, before := sampleOf(at, v), w.bytes()
	if slices.Contains(w.figures, Min) {
		w.lows.push(s, 1)
	}
	if slices.Contains(w.figures, Max) {
		w.highs.push(s, -1)
	}
	if slices.Contains(w.figures, Sum) || slices.Contains(w.figures, Mean) {
		w.summed = append(w.summed, s)
		w.total.add(v, 1)
	}
	w.memory.used += w.bytes() - before
}

func (w *window) dropBefore(start int64) {
	before := w.bytes()
	w.lows.dropBefore(start)
	w.highs.dropBefore(start)
	for ; len(w.summed) > 0 && w.summed[0].at < start; w.summed = w.summed[1:] {
		w.total.add(w.summed[0].value(), -1)
	}
	w.memory.used += w.bytes() - before
}

// appendFigures fails only if the sum overflows.
func (w *window) appendFigures(out []query.Value) (_ []query.Value, err error) {
	for _, figure := range w.figures {
		var v query.Value
		switch figure {
		case Min:
			v = w.lows.extremum()
		case Max:
			v = w.highs.extremum()
		case Sum:
			v, err = w.total.sum()
		case Mean:
			v = w.total.mean()
		}
		out = append(out, v)
	}
	return out, err
}
