package rolling

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"time"

	"tapdeck/internal/parse"
	"tapdeck/storage/query"
)

// MaxTimeWindows is the most windows that one result may span.
const MaxTimeWindows = 100_000_000

// sortedWindows is how many windows of several groups are gathered, and given group by group.
const sortedWindows = 100_000

// OverTime gives a row for each window [start, start+period) of each group, with the figures of the last column
// over the rows whose first column lies in it. Starts are the multiples of every on the zone's clocks, from the last one
// at or before the group's first row through the last one at or before its last row. Both lengths are whole milliseconds.
// every is either months or a length, and is on the calendar if period has months.
func OverTime(rows query.Rows, every, period parse.Span, options Options) query.Rows {
	o := &overTime{input: newInput(rows, options, "--every"), every: every, period: period, layout: "2006-01-02T15:04:05"}
	if every.Length%time.Second != 0 || period.Length%time.Second != 0 {
		o.layout += ".000"
	}
	if options.plain() {
		o.limits.memory = math.MaxInt
	}
	return o
}

// overTime counts time in microseconds.
type overTime struct {
	*input
	every, period parse.Span
	// grid and the end of layout wait for the first row.
	grid   *grid
	layout string

	// pending has been read, and is not in its group's window yet.
	pending entry
	// finished counts the groups whose last window has been given.
	finished int
	// spans is how many steps each group's rows span, and spanned their sum.
	spans   []int64
	spanned int64

	out []query.Value
	// owners are the groups of the rows in out.
	owners []int
}

func (o *overTime) Columns() []query.Column {
	columns := []query.Column{{Name: "window_start"}, {Name: "window_end"}}
	if o.by >= 0 {
		columns = append(columns, o.source.Columns()[o.by])
	}
	return append(columns, o.options.columns()...)
}

func (o *overTime) Next() (_ []query.Value, err error) {
	o.out, o.owners = o.out[:0], o.owners[:0]
	for err == nil && (len(o.out) < batchValues || (o.by >= 0 && len(o.owners) < sortedWindows)) {
		switch g := o.pending.group; {
		case g != nil && o.pending.at < g.end:
			if o.pending.at >= g.start {
				g.push(o.pending.at, o.pending.value)
			}
			o.pending.group = nil
		case g != nil:
			err = o.giveWindow(g)
		case !o.ended:
			err = o.takeRow()
		case o.finished == len(o.groups):
			err = io.EOF
		case o.groups[o.finished].start <= o.groups[o.finished].last:
			err = o.giveWindow(o.groups[o.finished])
		default:
			o.finished++
		}
	}
	if err != nil && (!errors.Is(err, io.EOF) || len(o.out) == 0) {
		return nil, err
	}
	return o.groupByGroup(), nil
}

func (o *overTime) groupByGroup() []query.Value {
	if slices.IsSorted(o.owners) {
		return o.out
	}
	order := make([]int, len(o.owners))
	for i := range order {
		order[i] = i
	}
	slices.SortFunc(order, func(a, b int) int { return cmp.Or(o.owners[a]-o.owners[b], a-b) })
	sorted, width := make([]query.Value, 0, len(o.out)), len(o.out)/len(order)
	for _, row := range order {
		sorted = append(sorted, o.out[row*width:][:width]...)
	}
	return sorted
}

func (o *overTime) giveWindow(g *group) (err error) {
	start := o.timeValue(g.start)
	o.out, o.owners = append(o.out, start, o.timeValue(g.end)), append(o.owners, g.index)
	if o.by >= 0 {
		o.out = append(o.out, g.name)
	}
	if o.out, err = g.appendFigures(o.out); err != nil {
		return mistakef("the sum of the window from %s %v", start, err)
	}
	g.step++
	g.start, g.end = o.grid.window(g.step)
	g.dropBefore(g.start)
	return nil
}

func (o *overTime) timeValue(at int64) query.Value {
	return query.Value{Kind: query.Text, Bytes: time.UnixMicro(at).In(o.calendar.zone).AppendFormat(nil, o.layout)}
}

func (o *overTime) takeRow() error {
	e, err := o.take()
	if err != nil || o.ended {
		return err
	}
	g := e.group
	if o.grid == nil {
		o.grid = newGrid(o.calendar, o.every, o.period, e.at)
		o.layout += o.calendar.suffix
	}
	if g.rows == 1 {
		g.step = o.grid.last(e.at)
		g.start, g.end = o.grid.window(g.step)
		o.spans = append(o.spans, 0)
	}
	span := (e.at - g.first) / o.every.Nominal().Microseconds()
	o.spanned, o.spans[g.index] = o.spanned+span-o.spans[g.index], span
	if o.spanned > MaxTimeWindows {
		return o.wrongTime(e, fmt.Sprintf("which is past the limit of %d windows from the first row; use a longer --every", MaxTimeWindows))
	}
	o.pending = e
	return nil
}
