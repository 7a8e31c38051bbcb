package importer

import (
	"slices"
	"strings"
)

const (
	keepTotals, skipTotals = "keep", "skip"
	// queueRows wait before they are stored, so that a later row can still explain them.
	queueRows = 1000
)

type verdict uint8

const (
	aRow verdict = iota
	// aRowUnlessLast is a total in doubt if the table ends with it.
	aRowUnlessLast
	inDoubt
	aTotal
)

// seen is what a column's rows have held.
type seen struct {
	count [otherData + 1]int
	// latest is the latest value. In a grouped column it stands for the empty cells below it, as does stored among the stored rows.
	latest, stored string
	grouped        bool
}

// looks is what suggests that a row is a total, apart from its amounts.
type looks struct {
	label label
	// group is the column, counted from 1, whose group the label names.
	group int
	// sparse rows lack a text that the others have. own counts the texts and dates that are not the label, and fresh those unlike the row above.
	// keyed rows have an id or a date of their own.
	sparse, keyed       bool
	own, fresh, amounts int
	// dates counts its dates. named rows have an id, or words unlike the row above.
	dates int
	named bool
}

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

type suspect struct {
	line
	looks
	figures []figure
}

func newTotals(j *job, left, width int, store func(line) error) *totals {
	t := &totals{job: j, left: left, store: store, columns: make([]seen, width)}
	t.sums.sums = make([][2]float64, width)
	t.sums.marks = []mark{{sums: make([][2]float64, width)}}
	t.latest.figures = make([]figure, width)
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

func (t *totals) look(s *suspect) {
	s.looks = looks{}
	for i := range t.columns {
		c, f, text := &t.columns[i], &s.figures[i], s.text(i)
		// A column that has long held only words or only dates is not read again.
		switch settled := t.sums.rows > sampleRows && c.count[amount] == 0 && text != "" && text[0] != '-'; {
		case settled && c.count[words] > sampleRows:
			*f = figure{kind: words}
		case settled && c.count[otherData] > sampleRows && len(text) == len(c.latest) && text[0] == c.latest[0]:
			*f = figure{kind: otherData}
		default:
			f.kind, f.amount = s.content(i)
		}
		switch f.kind {
		case nothing:
			always := c.count[nothing] == 0 && t.sums.rows > 0
			s.sparse = s.sparse || (always && (c.count[amount] == 0 || i == t.left))
			continue
		case amount:
			s.amounts++
			s.keyed, s.named = s.keyed || i == t.left, s.named || i == t.left
			continue
		case otherData:
			s.dates++
			s.keyed = s.keyed || (text != c.latest && t.sums.rows > 0)
		case words:
			if s.own < 4 && s.label == noLabel {
				s.label = labelOf(text)
				if s.group == 0 && namesGroup(text, c.latest) {
					s.group = i + 1
					if isAverage(text[strings.LastIndexByte(text, ' ')+1:]) {
						s.label = hasTotal
					}
				}
				if s.label != noLabel {
					continue
				}
			}
		}
		s.own++
		if text != c.latest {
			s.fresh++
			s.named = s.named || f.kind == words
		}
	}
	// Google Analytics puts the label past the last column.
	if s.extent == len(t.columns)+1 && s.label == noLabel {
		s.label = labelOf(s.text(s.extent - 1))
	}
}

// judge weighs how a row looks against how well it adds up: the less of one, the more it needs of the other.
func (t *totals) judge(s *suspect, last bool) (verdict, match) {
	if s.Total || (s.label == onlyTotal && s.filled == 1) {
		return aTotal, t.sums.best(s.figures, maxMarks)
	}
	if rows := float64(t.sums.rows); last && rows > 1 && s.own == 1 && !s.Declared && isAverage(s.lead()) && t.sums.share(t.sums.marks[0], s.figures, rows*0.995, rows*1.005) {
		if rows < 5 {
			return inDoubt, match{} // It may be the middle of a scale.
		}
		return aTotal, match{}
	}
	if s.amounts == 0 || (s.label == noLabel && ((s.keyed && !last) || s.fresh > 2 || (!s.sparse && !last))) {
		return aRow, match{}
	}
	depth := 1
	if s.label != noLabel || s.group > 0 {
		depth = maxMarks
	}
	m := t.sums.best(s.figures, depth)
	v := weigh(s.looks, m, last)
	if v == aRow && s.label == bareTotal && t.sumsItsKind(s) {
		v = inDoubt
	}
	if v == aTotal || !s.Declared {
		return v, m
	}
	return aRow, m
}

// sumsItsKind is true of "Total,EUR,30" where the rows in EUR add up to 30. Many rows called Total are data, and are not tried.
func (t *totals) sumsItsKind(s *suspect) bool {
	kind := -1
	for i, f := range s.figures {
		if f.kind == words && labelOf(s.text(i)) == noLabel {
			kind = i
		}
	}
	if kind < 0 || t.kept.rows > 10 {
		return false
	}
	alike, figures := sums{mark: mark{sums: make([][2]float64, len(s.figures))}}, make([]figure, len(s.figures))
	for _, l := range t.queue {
		if l.text(kind) == s.text(kind) && l.lead() != s.lead() {
			for i := range figures {
				_, figures[i].amount = l.content(i)
			}
			alike.add(figures)
		}
	}
	m := alike.since(t.sums.marks[0], s.figures)
	return m.agree > 0 && m.agree >= m.differ
}

func weigh(l looks, m match, last bool) verdict {
	adds, several := m.agree > 0, m.agree > 0 && m.rows > 1
	surely := several && (m.striking || (m.agree > 1 && m.agree >= m.differ))
	// A row with details of its own is about something called Total.
	detailed := l.fresh > 0 && !l.sparse
	switch {
	case l.label == onlyTotal, l.label != noLabel && l.group > 0 && !detailed:
		if adds {
			return aTotal
		} else if !detailed && (l.label == onlyTotal || l.sparse) {
			return inDoubt
		}
	case l.label < bareTotal && l.group == 0 && m.byChance():
		if several && l.sparse && !l.keyed && l.own == 0 {
			return aRowUnlessLast
		}
	case l.label != noLabel && detailed:
		if l.label == bareTotal && surely {
			return aTotal
		} else if l.label == bareTotal && several && !l.keyed {
			return aRowUnlessLast
		}
	case l.label == bareTotal:
		if several || (adds && (last || l.sparse || l.own > 0 || m.mark > 0)) {
			return aTotal
		}
		if l.sparse {
			return inDoubt
		} else if l.own == 0 {
			return aRowUnlessLast
		}
	case l.label == hasTotal:
		if (surely && !l.keyed) || (several && l.sparse && l.own == 0) {
			return aTotal
		} else if several {
			return aRowUnlessLast
		}
	case l.dates > 1 && !l.named && l.sparse && several && last:
		// The total of an ad report has the report's period, and no name.
		return aTotal
	case l.keyed:
		if l.sparse && surely && (m.striking || m.agree > 2 || !l.named) {
			return aRowUnlessLast
		}
	case l.sparse && l.group > 0 && adds, l.sparse && surely && last, l.sparse && l.own == 0 && (several || (adds && m.mark > 0)):
		return aTotal
	case l.own == 1 && m.striking && m.agree > 1 && last:
		return aTotal
	case l.sparse && several, l.own == 1 && surely && m.rows > 2:
		return aRowUnlessLast
	}
	return aRow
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
		t.top = &suspect{s.line, s.looks, slices.Clone(s.figures)}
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
			return refuse("show the pivot table in tabular form and save it again, or give --keep-all", "the rows of %s add up to twice its total on %s, %s, so some are subtotals without a label", t.name, t.at(s.Line), quote(s.lead()))
		}
		if t.doubts = append(t.doubts, s.line); len(t.doubts) < sampleRows {
			return nil
		}
		return t.settleDoubts()
	}
	return t.keep(s)
}

func isAverage(label string) bool {
	return slices.ContainsFunc([]string{"average", "avg", "mean", "durchschnitt", "mittelwert", "moyenne", "count"}, func(word string) bool { return strings.EqualFold(label, word) })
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
	return refuse("give --totals skip to leave it out, or --totals keep if it is data", "%s of %s, %s, could be a total or a row, and the sums of the other rows do not settle it", t.at(l.Line), t.name, quote(l.lead()))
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
	for i, f := range s.figures {
		t.columns[i].count[f.kind]++
		if f.kind != nothing {
			t.columns[i].latest = s.text(i)
		}
	}
	t.queue, t.size = append(t.queue, s.line), t.size+s.size
	if len(t.queue) < queueRows && t.size < maxRowBytes {
		return nil
	}
	if t.top != nil && t.sums.rows == len(t.queue) {
		if t.lookAtTop(); t.top.label == onlyTotal || ((t.top.label != noLabel || t.top.sparse) && t.sums.share(t.belowTop, t.top.figures, 0, 1.001) && !t.top.keyed) {
			t.queue = t.queue[1:]
		} else {
			t.top = nil
		}
	}
	return t.flush()
}

// lookAtTop compares the first row with those below it, as the others were with those above.
func (t *totals) lookAtTop() {
	for i, f := range t.top.figures {
		count := t.columns[i].count
		t.top.sparse = t.top.sparse || (f.kind == nothing && count[nothing] == 1 && (count[amount] == 0 || i == t.left))
	}
	if t.top.sparse && t.top.label == noLabel && !slices.ContainsFunc(t.top.figures, func(f figure) bool { return f.kind == words }) {
		t.top.own = 0
	}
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

// settleTop decides on a first row that may be the total of all the others.
func (t *totals) settleTop() error {
	t.lookAtTop()
	top, queued := t.top, t.sums.rows == len(t.queue)
	m := t.sums.since(t.belowTop, top.figures)
	v := weigh(top.looks, m, true)
	// Without a label, only what a row lacks suggests a total. With one, it would be at least as large as the rest.
	if (top.label == noLabel && !top.sparse && v != aTotal) || (v == aRowUnlessLast && m.agree == 0 && !t.sums.share(t.belowTop, top.figures, 0, 1)) {
		v = aRow
	}
	switch {
	case v == aRow && queued:
		return nil
	case v != aTotal && t.Totals != skipTotals:
		return t.doubt(top.line)
	case queued:
		t.queue = t.queue[1:]
	}
	t.skipped.add(top.line)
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
