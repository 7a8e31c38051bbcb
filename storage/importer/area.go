package importer

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/xuri/excelize/v2"
)

// area is a range of cells. Rows and columns count from 1.
type area struct{ left, top, right, bottom int }

// parseArea takes A1, A1:C9 or $A$1:$C$9.
func parseArea(ref string) (a area, ok bool) {
	from, to, isRange := strings.Cut(ref, ":")
	if !isRange {
		to = from
	}
	a.left, a.top = parsePlace(from)
	a.right, a.bottom = parsePlace(to)
	return a, a.left > 0 && a.top > 0 && a.left <= a.right && a.top <= a.bottom && a.right <= maxFields && a.bottom <= maxRowNumber
}

// parsePlace gives zeros for what is not a cell's name.
func parsePlace(place string) (column, line int) {
	place = strings.TrimPrefix(place, "$")
	for ; place != "" && place[0]|0x20 >= 'a' && place[0]|0x20 <= 'z' && column <= maxFields; place = place[1:] {
		column = column*26 + int(place[0]|0x20-'a') + 1
	}
	line, err := strconv.Atoi(strings.TrimPrefix(place, "$"))
	if err != nil {
		return 0, 0
	}
	return column, line
}

func placeName(column, line int) string {
	letters, _ := excelize.ColumnNumberToName(column) // Columns are checked as they are read.
	return fmt.Sprint(letters, line)
}

func (a area) String() string { return placeName(a.left, a.top) + ":" + placeName(a.right, a.bottom) }

// cut gives those of a row's cells that are in the area's columns.
func (a area) cut(cells []cell) []cell {
	return cells[min(a.left-1, len(cells)):min(a.right, len(cells))]
}

func countFilled(cells []cell) (n int) {
	for _, c := range cells {
		if !c.blank() {
			n++
		}
	}
	return n
}

// cellAt counts from 0, and is empty past the row's end.
func cellAt(cells []cell, i int) *cell {
	if i < len(cells) {
		return &cells[i]
	}
	return &cell{}
}
