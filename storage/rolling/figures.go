package rolling

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"tapdeck/internal/parse"
	"tapdeck/storage/query"
)

// Figure is something that is found for each window. Its column is rolling_ and its name.
type Figure string

// The figures.
const (
	Min  Figure = "min"
	Max  Figure = "max"
	Sum  Figure = "sum"
	Mean Figure = "mean"
)

// FigureNames are those that ParseFigures takes.
var FigureNames = []string{string(Min), string(Max), string(Sum), string(Mean)}

var extremaAlone = []Figure{Min, Max}

// ParseFigures keeps the order of the names, and drops repeats.
func ParseFigures(names []string) (figures []Figure, err error) {
	for _, name := range names {
		figure := Figure(strings.ToLower(strings.TrimSpace(name)))
		if figure == "avg" {
			figure = Mean
		}
		if !slices.Contains(FigureNames, string(figure)) {
			return nil, fmt.Errorf("%.40q is unknown; %s", name, parse.Suggest(name, FigureNames))
		}
		if !slices.Contains(figures, figure) {
			figures = append(figures, figure)
		}
	}
	return figures, nil
}

// Options is what every kind of window takes. The zero value finds the min and max of all rows together.
type Options struct {
	Figures []Figure
	// By names the column whose values each have windows of their own.
	By string
	// Zone is that of days and months. Nil is UTC.
	Zone *time.Location
	// IfDays is the mistake to report if the times turn out to be days.
	IfDays error
}

func (o Options) figures() []Figure {
	if len(o.Figures) == 0 {
		return extremaAlone
	}
	return o.Figures
}

// plain means one group's extrema, for which a window need not keep every value.
func (o Options) plain() bool { return o.By == "" && slices.Equal(o.figures(), extremaAlone) }

func (o Options) columns() (columns []query.Column) {
	for _, figure := range o.figures() {
		columns = append(columns, query.Column{Name: "rolling_" + string(figure)})
	}
	return columns
}
