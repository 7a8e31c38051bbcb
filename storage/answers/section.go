package answers

import (
	"context"
	"errors"
	"fmt"

	"tapdeck/internal/period"
	"tapdeck/storage/query"
)

// Section is an answer worked out for one period, as the Answers view and the dashboard show it.
type Section struct {
	Answer
	Period, Before           period.Period
	Coverage, CoverageBefore Coverage
	Headlines                []Headline
	// Days are the pieces of the period that the headlines' trends follow.
	Days  []period.Period
	Table Table
	// Lacking are the streams that must be switched on before there is an answer. Err is any other reason why there is none.
	Lacking []string
	Err     error
}

// Headline is one figure of a period.
type Headline struct {
	Column string
	Format Format
	// Before is null unless both periods are whole, so that missing days never pass for a drop.
	Value, Before query.Value
	// Trend has a value for each of the section's Days, or null where that is not whole.
	Trend []query.Value
}

// Change spells the change from the period before, such as +12.5% or -1.2 pts, and gives its sign. It is empty if there is none to tell.
func (h Headline) Change() (text string, sign int) {
	if !h.Value.IsNumber() || !h.Before.IsNumber() {
		return "", 0
	}
	by := h.Value.Float() - h.Before.Float()
	switch {
	case by == 0:
		return "no change", 0
	case h.Format == Rate:
		text = fmt.Sprintf("%+.1f pts", 100*by)
	case h.Format == Score:
		text = fmt.Sprintf("%+.1f pts", by)
	case h.Before.Float() <= 0:
		text = "from " + h.Format.Show(h.Before)
	default:
		text = fmt.Sprintf("%+.1f%%", 100*by/h.Before.Float())
	}
	if by < 0 {
		return text, -1
	}
	return text, 1
}

// Section works out an answer.
func (f File) Section(ctx context.Context, a Answer, p period.Period) Section {
	s := Section{Answer: a, Period: p, Before: p.Before(f.Now)}
	s.Table, s.Coverage, s.Err = f.Run(ctx, a.SQL, nil, p)
	if s.Err == nil && a.Totals != "" {
		s.Err = f.addHeadlines(ctx, &s)
	}
	if unknown, ok := errors.AsType[*query.UnknownTableError](s.Err); ok && unknown.Lacking[unknown.Name] != nil {
		s.Lacking, s.Err = unknown.Lacking[unknown.Name], nil
	}
	return s
}

func (f File) addHeadlines(ctx context.Context, s *Section) error {
	totals, _, err := f.Run(ctx, s.Totals, nil, s.Period)
	if err != nil {
		return err
	}
	before, coverage, err := f.Run(ctx, s.Totals, nil, s.Before)
	if err != nil {
		return err
	}
	s.CoverageBefore, s.Days = coverage, s.Period.Split(period.Day, f.Now)
	for i, name := range totals.Names {
		h := Headline{Column: name, Format: FormatOf(name), Value: totals.first(i)}
		if s.Coverage.Whole() && coverage.Whole() {
			h.Before = before.first(i)
		}
		s.Headlines = append(s.Headlines, h)
	}
	for _, day := range s.Days {
		figures, coverage, err := f.Run(ctx, s.Totals, nil, day)
		if err != nil {
			return err
		}
		if !coverage.Whole() {
			figures = Table{}
		}
		for i := range s.Headlines {
			s.Headlines[i].Trend = append(s.Headlines[i].Trend, figures.first(i))
		}
	}
	return nil
}

func (t Table) first(column int) query.Value {
	if len(t.Rows) == 0 {
		return query.Value{}
	}
	return t.Rows[0][column]
}
