package rolling

import (
	"io"

	"tapdeck/internal/parse"
	"tapdeck/storage/query"
)

// Trailing adds to each row the figures of its last column over the rows of its group whose time,
// the first column, is in (t-length, t]. Rows keep their order.
func Trailing(rows query.Rows, length parse.Span, options Options) query.Rows {
	return &trailing{input: newInput(rows, options, "--trailing"), length: length}
}

// trailing holds a row back until its group has moved on, as a later row of the same time counts too.
// A group that has ended never moves on, so its last rows are let go after the lookahead.
type trailing struct {
	*input
	length       parse.Span
	waiting      []waitingRow
	waitingBytes int
	// latest is the time of the row last read.
	latest int64
	out    []query.Value
}

type waitingRow struct {
	row  []query.Value
	ties *ties
}

// ties are a group's rows of one time, which share their figures. Those are nil until the rows are complete.
type ties struct {
	group    *group
	firstRow int64
	figures  []query.Value
}

func (t *ties) complete() (err error) {
	if t == nil || t.figures != nil {
		return nil
	}
	if t.figures, err = t.group.appendFigures(make([]query.Value, 0, len(t.group.figures))); err != nil {
		return mistakef("the sum at row %d %v", t.firstRow, err)
	}
	return nil
}

func (o *trailing) Next() (_ []query.Value, err error) {
	for o.out = o.out[:0]; len(o.out) < batchValues && err == nil; {
		switch {
		case len(o.waiting) > 0 && o.isDue(o.waiting[0].ties):
			err = o.giveRow()
		case !o.ended:
			err = o.takeRow()
		case len(o.out) == 0:
			return nil, io.EOF
		default:
			return o.out, nil
		}
	}
	if err != nil {
		return nil, err
	}
	return o.out, nil
}

func (o *trailing) isDue(t *ties) bool {
	return t.figures != nil || o.ended || (o.waitingBytes > o.limits.lookahead && t.group.last != o.latest)
}

func (o *trailing) giveRow() error {
	first := o.waiting[0]
	o.waiting[0], o.waiting = waitingRow{}, o.waiting[1:]
	o.countWaiting(-query.KeptBytes(first.row))
	err := first.ties.complete()
	o.out = append(append(o.out, first.row...), first.ties.figures...)
	return err
}

func (o *trailing) takeRow() error {
	e, err := o.take()
	if err != nil || o.ended {
		return err
	}
	g := e.group
	if !e.tied {
		if err := g.ties.complete(); err != nil {
			return err
		}
		g.ties = &ties{group: g, firstRow: o.read}
		g.dropBefore(o.calendar.before(e.at, o.length) + 1)
	} else if g.ties.figures != nil {
		return o.wrongTime(e, "as has a row of its group too far before it; sort the rows by time with ORDER BY 1")
	}
	g.push(e.at, e.value)
	o.latest, o.waiting = e.at, append(o.waiting, waitingRow{query.Keep(e.row), g.ties})
	o.countWaiting(query.KeptBytes(e.row))
	return nil
}

func (o *trailing) countWaiting(bytes int) {
	o.waitingBytes += bytes
	o.memory.used += bytes
}
