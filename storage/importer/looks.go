package importer

import "strings"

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

// suspect is a row that may be a total.
type suspect struct {
	line
	looks
	figures []figure
	// texts are its trimmed values, by column.
	texts []string
}

// look compares a row with those above it.
func (t *totals) look(s *suspect) {
	s.looks = looks{}
	for i := range t.columns {
		c, f, v := &t.columns[i], &s.figures[i], cellAt(s.Cells, i)
		text := v.trimmed()
		s.texts[i] = text
		// A column that has long held only words or only dates is not read again.
		switch settled := t.sums.rows > sampleRows && c.count[amount] == 0 && text != "" && text[0] != '-'; {
		case settled && c.count[words] > sampleRows:
			*f = figure{kind: words}
		case settled && c.count[otherData] > sampleRows && len(text) == len(c.latest) && text[0] == c.latest[0]:
			*f = figure{kind: otherData}
		default:
			f.kind, f.amount = v.content()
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
