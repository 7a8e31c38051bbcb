package importer

import (
	"slices"
	"strings"
)

func isData(c cell) bool {
	return slices.ContainsFunc(readings, func(r reading) bool { return r.fits(c) })
}

func isMissing(c cell) bool {
	return slices.Contains([]string{"#N/A", "N/A", "-", "NULL"}, strings.TrimSpace(c.Text))
}

func numbersOf(c cell) (withPoint, withComma float64, ok bool) {
	a, isPoint := pointNumbers.read(c, nil)
	b, isComma := commaNumbers.read(c, nil)
	if !isPoint {
		a = b
	} else if !isComma {
		b = a
	}
	return a.number, b.number, isPoint || isComma
}
