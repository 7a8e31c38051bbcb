package importer

import "slices"

// holdBackTop keeps the first row from being stored with the first queue, if it may be the total of a longer table.
func (t *totals) holdBackTop() {
	if t.lookAtTop(); t.top.label == onlyTotal || ((t.top.label != noLabel || t.top.sparse) && t.sums.share(t.belowTop, t.top.figures, 0, 1.001) && !t.top.keyed) {
		t.queue = t.queue[1:]
	} else {
		t.top = nil
	}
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
