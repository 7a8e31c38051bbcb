package importer

import "slices"

const (
	keepTotals, skipTotals = "keep", "skip"
	// queueRows wait before they are stored, so that a later row can still explain them.
	queueRows = 1000
)

// totals leaves out the rows that a label suggests, and arithmetic confirms, to be sums of other rows.
type totals struct {
	*job
	store   func(line) error
	columns []seen
	// left is the table's first column.
	left int
	sums sums

	queue []line
	size  int
	// top is the first row while it may be the total of those below it.
	top      *suspect
	belowTop mark
	// latest is the row that waits to learn whether it is the last one.
	latest  suspect
	waiting bool
	// doubts are the totals since the last row, while none of them adds up. afterTotal means that one did.
	doubts     []line
	afterTotal bool
	// lone is a subtotal that may add up by chance, while no other total shows that the table has groups.
	lone          *line
	skipped, kept leftOut
	filled        int64
}

func newTotals(j *job, left, width int, store func(line) error) *totals {
	t := &totals{job: j, left: left, store: store, columns: make([]seen, width)}
	t.sums.sums = make([][2]float64, width)
	t.sums.marks = []mark{{sums: make([][2]float64, width)}}
	t.latest.figures, t.latest.texts = make([]figure, width), make([]string, width)
	return t
}

// isData is true of a column that has had numbers or dates, and no words.
func (t *totals) isData(i int) bool {
	if i >= len(t.columns) {
		return false
	}
	count := t.columns[i].count
	if t.waiting && t.latest.label == noLabel {
		count[t.latest.figures[i].kind]++
	}
	return count[words] == 0 && count[amount]+count[otherData] > 0
}

func (t *totals) endsInTotal() bool {
	if !t.waiting {
		return false
	}
	v, _ := t.judge(&t.latest, true)
	return v == aTotal
}

func (t *totals) take(l line) error {
	if err := t.settle(false); err != nil {
		return err
	}
	t.latest.line, t.waiting = l, true
	t.look(&t.latest)
	return nil
}

// settle decides on the waiting row.
func (t *totals) settle(last bool) error {
	if !t.waiting {
		return nil
	}
	t.waiting = false
	s := &t.latest
	if t.Totals == keepTotals {
		return t.keep(s)
	}
	if t.sums.rows == 0 && !last && !s.Total && !s.Declared && s.amounts > 0 {
		// It counts as a row until the others show that it is not.
		t.top = &suspect{s.line, s.looks, slices.Clone(s.figures), nil}
		err := t.keep(s)
		t.belowTop = mark{1, slices.Clone(t.sums.sums)}
		if s.label >= bareTotal || s.first > t.left {
			t.sums.close(0)
		}
		return err
	}
	v, m := t.judge(s, last)
	if t.afterTotal && v != aTotal && (s.label == onlyTotal || (s.own == 1 && isAverage(s.lead()))) {
		v, m.mark = aTotal, len(t.sums.marks)-2
	}
	switch {
	case v == aTotal:
		t.lone = nil
		weak := s.label == noLabel || (s.label < onlyTotal && !s.sparse)
		if t.skipped.rows == 0 && weak && (!last || s.group > 0) && !s.Total && m.agree == 1 && !m.striking {
			t.lone = new(s.line)
		}
		if s.group > 0 {
			t.columns[s.group-1].grouped = true
		}
		// A total that includes the first row shows it to be data.
		if m.agree > 0 && m.mark == 0 && t.sums.rows == len(t.queue) && s.label != noLabel {
			t.top = nil
		}
		t.sums.close(m.mark)
		t.afterTotal, t.doubts = true, append(t.doubts, s.line)
		return t.settleDoubts()
	case v == inDoubt || (v == aRowUnlessLast && (last || (t.skipped.rows > 0 && s.label == bareTotal && s.own == 0))):
		if t.Totals == "" && t.sums.share(t.sums.marks[0], s.figures, 1.9999, 2.0001) && s.label == onlyTotal {
			return refuse("show the pivot table in tabular form and save it again, or give --keep-all", "the rows of %s add up to twice its total on %s, %s, so some are subtotals without a label", t.name, t.at(s.Line), quote(s.lead())).
				settledBy(Answer{Flag: "keep-all"})
		}
		if t.doubts = append(t.doubts, s.line); len(t.doubts) < sampleRows {
			return nil
		}
		return t.settleDoubts()
	}
	return t.keep(s)
}

// settleDoubts believes the totals that stand beside one that adds up.
func (t *totals) settleDoubts() error {
	if len(t.doubts) > 0 && !t.afterTotal && t.Totals != skipTotals {
		return t.doubt(t.doubts[0])
	}
	for _, l := range t.doubts {
		t.skipped.add(l)
	}
	t.doubts = t.doubts[:0]
	return nil
}

func (t *totals) doubt(l line) error {
	return refuse("give --totals skip to leave it out, or --totals keep if it is data", "%s of %s, %s, could be a total or a row, and the sums of the other rows do not settle it", t.at(l.Line), t.name, quote(l.lead())).
		settledBy(eachOf("totals", "skip", "keep")...)
}

func (t *totals) keep(s *suspect) error {
	if err := t.settleDoubts(); err != nil {
		return err
	}
	t.afterTotal = false
	if s.label >= bareTotal && t.Totals != keepTotals && t.sums.rows > 0 {
		t.kept.add(s.line)
	}
	t.sums.add(s.figures)
	for i := range s.figures {
		c, kind := &t.columns[i], s.figures[i].kind
		if c.count[kind]++; kind != nothing {
			c.latest = s.texts[i]
		}
	}
	t.queue, t.size = append(t.queue, s.line), t.size+s.size
	if len(t.queue) < queueRows && t.size < maxRowBytes {
		return nil
	}
	if t.top != nil && t.sums.rows == len(t.queue) {
		t.holdBackTop()
	}
	return t.flush()
}

func (t *totals) flush() error {
	for _, l := range t.queue {
		for i := range t.columns[:min(len(t.columns), l.extent)] {
			if c := &t.columns[i]; c.grouped && i >= l.first {
				c.stored = l.Cells[i].Text
			} else if c.grouped && c.stored != "" {
				l.Cells[i] = cell{Text: c.stored}
				t.filled++
			}
		}
		if err := t.store(l); err != nil {
			return err
		}
	}
	t.queue, t.size = t.queue[:0], 0
	return nil
}

func (t *totals) finish() error {
	if err := t.settle(true); err != nil {
		return err
	}
	if err := t.settleDoubts(); err != nil {
		return err
	}
	if t.lone != nil && t.Totals != skipTotals {
		return t.doubt(*t.lone)
	}
	if t.top != nil {
		if err := t.settleTop(); err != nil {
			return err
		}
	}
	if err := t.flush(); err != nil {
		return err
	}
	t.skipped.note(t.job, "skipped %s of totals: %s; --totals keep keeps them")
	t.kept.note(t.job, "kept %s that the sums do not show to be a total: %s")
	if t.filled > 0 {
		t.note("repeated each group's name in the empty cells below it; --keep-all leaves them empty")
	}
	return nil
}
