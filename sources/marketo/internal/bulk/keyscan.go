package bulk

import (
	"tapdeck/internal/problem"
)

// KeyScan passes on some fields of an export's rows, and stores none.
type KeyScan struct {
	Fields []string
	See    func(values []string) error
	// Err is the first that See returned.
	Err error
}

// Layout returns the layout of an export that is only scanned.
func (s *KeyScan) Layout() Layout {
	return Layout{Unstored: true, Scan: func(header []Cell) func([]Cell) {
		cells, values := make([]int, len(s.Fields)), make([]string, len(s.Fields))
		for i, name := range s.Fields {
			cells[i] = CellNamed(header, name)
			if cells[i] < 0 {
				s.Err = &problem.Problem{What: "Marketo left " + name + " out of an export", Next: "retry later", Err: ErrColumnMissing}
			}
		}
		return func(row []Cell) {
			if s.Err != nil {
				return
			}
			for i, at := range cells {
				values[i] = ""
				if !row[at].Null() {
					values[i] = string(row[at].Text)
				}
			}
			s.Err = s.See(values)
		}
	}}
}
