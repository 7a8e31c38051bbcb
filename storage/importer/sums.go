package importer

import (
	"math"
	"slices"
)

// maxMarks is how many earlier groups a subtotal can span.
const maxMarks = 256

// figure is a cell's content, and its amount under both decimal marks.
type figure struct {
	kind   content
	amount [2]float64
}

// mark is the sums of the columns, up to some row.
type mark struct {
	rows int
	sums [][2]float64
}

// sums adds up the rows, and remembers where groups began.
type sums struct {
	mark
	marks []mark
}

// match is how well a row's amounts are the sums of the rows since a mark.
type match struct {
	mark, rows    int
	agree, differ int
	// striking means that a sum has too many digits to agree by chance.
	striking bool
	largest  float64
}

// byChance is true of one small count that agrees while other columns do not.
func (m match) byChance() bool { return m.agree == 1 && m.differ > 0 && m.largest < 20 }

func (s *sums) add(figures []figure) {
	s.rows++
	for i, f := range figures {
		s.sums[i][0] += f.amount[0]
		s.sums[i][1] += f.amount[1]
	}
}

// best tries the latest marks, up to depth, and the table's start.
func (s *sums) best(figures []figure, depth int) match {
	best := s.since(s.marks[0], figures)
	for i := max(1, len(s.marks)-depth); i < len(s.marks); i++ {
		if m := s.since(s.marks[i], figures); m.agree > 0 && m.agree >= best.agree {
			best, best.mark = m, i
		}
	}
	return best
}

func (s *sums) since(from mark, figures []figure) match {
	m := match{rows: s.rows - from.rows}
	for i, f := range figures {
		if f.kind != amount || f.amount[0] == 0 {
			continue
		}
		agrees := false
		for way, v := range f.amount {
			// Each row may have been rounded, to cents or to whole units.
			size, rounding := math.Abs(v), 0.005
			if v == math.Trunc(v) && size >= 1000 {
				rounding = 0.5
			}
			agrees = agrees || math.Abs(s.sums[i][way]-from.sums[i][way]-v) <= min(rounding*float64(m.rows+1), size/1000)+size*1e-9
		}
		if !agrees {
			m.differ++
			continue
		}
		m.agree++
		v := math.Abs(f.amount[0])
		m.largest = max(m.largest, v)
		m.striking = m.striking || (m.rows > 2 && ((v > 1000 && math.Mod(v, 10) != 0) || (v > 100 && v != math.Trunc(v))))
	}
	return m
}

// close ends the groups since a mark, and begins the next.
func (s *sums) close(at int) {
	s.marks = append(s.marks[:at+1], mark{s.rows, slices.Clone(s.sums)})
	if len(s.marks) > maxMarks {
		s.marks = slices.Delete(s.marks, 1, 2)
	}
}

// share is true if, in some column, the sum since a mark is between low and high times the figure.
func (s *sums) share(from mark, figures []figure, low, high float64) bool {
	for i, f := range figures {
		if times := (s.sums[i][0] - from.sums[i][0]) / f.amount[0]; times > low && times <= high {
			return true
		}
	}
	return false
}
