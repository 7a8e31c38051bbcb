package rolling

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"tapdeck/sources"
	"tapdeck/storage"
)

// MaxTimeWindows is the most windows that one result may span.
const MaxTimeWindows = 100_000_000

const week = 7 * 24 * time.Hour

// OverTime gives a row for each window [start, start+period), with the extrema of the last column over
// the rows whose first column lies in it. Starts are the multiples of every, from the last one at or
// before the first row through the last one at or before the last row. Both lengths are whole milliseconds.
func OverTime(rows storage.Rows, every, period time.Duration) storage.Rows {
	o := &overTime{source: rows, every: every.Microseconds(), period: period.Microseconds(), layout: sources.SecondsLayout, highs: queue{sign: -1}, lows: queue{sign: 1}}
	if every%time.Second != 0 || period%time.Second != 0 {
		o.layout = sources.MillisLayout
	}
	if every%week == 0 {
		o.origin = time.Date(1970, 1, 5, 0, 0, 0, 0, time.UTC).UnixMicro() // A Monday.
	}
	return o
}

// overTime counts time in microseconds.
type overTime struct {
	source                storage.Rows
	every, period, origin int64
	layout                string
	lows, highs           queue

	unread []storage.Value
	read   int64
	// next is the row that has been read and is not in the queues yet.
	next    sample
	waiting bool
	ended   bool
	// start is that of the next window to give.
	first, start int64
	out          []storage.Value
}

type sample struct {
	at    int64
	value storage.Value
}

// queue is a monotonic queue. A value that a later one beats can never be the extremum again and is
// dropped, so what is left is sorted, with the extremum first. Each value enters and leaves once.
type queue struct {
	sign    int
	samples []sample
}

func (q *queue) push(s sample) {
	kept := len(q.samples)
	for kept > 0 && q.sign*compare(q.samples[kept-1].value, s.value) >= 0 {
		kept--
	}
	q.samples = append(q.samples[:kept], s)
}

func (q *queue) extremumSince(start int64) storage.Value {
	for ; len(q.samples) > 0; q.samples = q.samples[1:] {
		if q.samples[0].at >= start {
			return q.samples[0].value
		}
	}
	return storage.Value{}
}

func (o *overTime) Columns() []storage.Column {
	return slices.Concat([]storage.Column{{Name: "window_start"}, {Name: "window_end"}}, extremaColumns)
}

func (o *overTime) Next() ([]storage.Value, error) {
	const batchValues = 4096
	for o.out = o.out[:0]; len(o.out) < batchValues; {
		switch {
		case !o.waiting && !o.ended:
			if err := o.readRow(); err != nil {
				return nil, err
			}
		case o.waiting && o.next.at < o.start+o.period:
			if o.waiting = false; o.next.value.Kind != storage.Null && o.next.at >= o.start {
				o.lows.push(o.next)
				o.highs.push(o.next)
			}
		case o.read > 0 && o.start <= o.next.at:
			o.out = append(o.out, o.timeValue(o.start), o.timeValue(o.start+o.period), o.lows.extremumSince(o.start), o.highs.extremumSince(o.start))
			o.start += o.every
		case len(o.out) == 0:
			return nil, io.EOF
		default:
			return o.out, nil
		}
	}
	return o.out, nil
}

func (o *overTime) timeValue(at int64) storage.Value {
	return storage.Value{Kind: storage.Text, Bytes: time.UnixMicro(at).UTC().AppendFormat(nil, o.layout)}
}

func (o *overTime) readRow() (err error) {
	width := len(o.source.Columns())
	if width < 2 {
		return &storage.QueryError{Message: "--every needs two columns: the time first, and the value last"}
	}
	if len(o.unread) == 0 {
		if o.unread, err = o.source.Next(); errors.Is(err, io.EOF) {
			o.ended = true
			return nil
		} else if err != nil {
			return err
		}
	}
	when, value := o.unread[0], o.unread[width-1]
	o.unread, o.read = o.unread[width:], o.read+1
	mistake := func(what string) error {
		return &storage.QueryError{Message: fmt.Sprintf("row %d has %.40q in %.40q, the first column, %s", o.read, cmp.Or(when.String(), "NULL"), o.source.Columns()[0].Name, what)}
	}
	t, isTime := when.Time()
	at := t.UnixMicro()
	if o.read == 1 {
		o.first, o.next.at = at, at
		o.start = at - ((at-o.origin)%o.every+o.every)%o.every
	}
	switch {
	case !isTime:
		return mistake("which must hold times such as 2026-01-31T08:00:00Z; for epoch seconds use datetime(t, 'unixepoch')")
	case at < o.next.at:
		return mistake("which is earlier than the row before; sort the rows by time with ORDER BY 1")
	case (at-o.first)/o.every > MaxTimeWindows:
		return mistake(fmt.Sprintf("which is past the limit of %d windows from the first row; use a longer --every", MaxTimeWindows))
	case value.Kind >= storage.Text:
		return notANumber(o.source, o.read, value)
	}
	o.next, o.waiting = sample{at, value}, true
	return nil
}
