package importer

// verdict is whether a row is a total.
type verdict uint8

const (
	aRow verdict = iota
	// aRowUnlessLast is a total in doubt if the table ends with it.
	aRowUnlessLast
	inDoubt
	aTotal
)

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
