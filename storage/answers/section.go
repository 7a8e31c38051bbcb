package answers

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"sync"
	"time"

	"tapdeck/internal/period"
	"tapdeck/storage/query"
)

// Section is an answer worked out for one period, as the Answers view and the dashboard show it.
type Section struct {
	Answer
	Period, Before           period.Period
	Coverage, CoverageBefore Coverage
	Headlines                []Headline
	// Timeless is a saved query that takes no period.
	Timeless bool
	// Days are the pieces of the period that the headlines' trends follow: days, or weeks or months of a long one.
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

// Sections works out answers side by side, and returns them in order.
func (f File) Sections(ctx context.Context, all []Answer, p period.Period) []Section {
	sections, waiting := make([]Section, len(all)), make(chan int, len(all))
	for i := range all {
		waiting <- i
	}
	close(waiting)
	var working sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0), len(all)) {
		working.Go(func() { f.fillSections(ctx, all, p, waiting, sections) })
	}
	working.Wait()
	return sections
}

// Section works out an answer. A saved query without a period is run as it is.
func (f File) Section(ctx context.Context, a Answer, p period.Period) Section {
	return f.Sections(ctx, []Answer{a}, p)[0]
}

// fillSections takes answers until none is waiting. They use one connection, and so share the steps that they have in common.
func (f File) fillSections(ctx context.Context, all []Answer, p period.Period, waiting <-chan int, sections []Section) {
	reader, err := query.OpenReader(f.Path)
	if err == nil {
		defer func() { _ = reader.Close() }()
		if f.AsOf.IsZero() {
			reader.ShareSteps()
		}
	}
	for i := range waiting {
		s := &sections[i]
		*s = Section{Answer: all[i], Period: p, Before: p.Before(f.Now), Err: err}
		if err == nil {
			s.Err = (&runner{File: f, reader: reader, answer: all[i]}).fill(ctx, s)
		}
		if unknown, ok := errors.AsType[*query.UnknownTableError](s.Err); ok && unknown.Lacking[unknown.Name] != nil {
			s.Lacking, s.Err = unknown.Lacking[unknown.Name], nil
		}
	}
}

func (r *runner) fill(ctx context.Context, s *Section) (err error) {
	if !takesPeriod(s.SQL) {
		s.Timeless = true
		s.Table, err = r.run(ctx, s.SQL, period.Period{Zone: s.Period.Zone})
		return err
	}
	if s.Table, err = r.run(ctx, s.SQL, s.Period); err != nil {
		return err
	}
	s.Table.Warnings = nil // Those on missing dates would repeat the coverage.
	s.Coverage = r.fetched.coverage(s.Period, r.Now)
	s.Before = s.Period.Before(s.Coverage.Until)
	s.CoverageBefore = r.fetched.coverage(s.Before, r.Now)
	if s.Totals == "" {
		return nil
	}
	totals, err := r.run(ctx, s.Totals, s.Period)
	var before Table
	if err == nil && s.Coverage.Whole() && s.CoverageBefore.Whole() && !s.Before.Empty() {
		before, err = r.run(ctx, s.Totals, s.Before)
	}
	if err != nil {
		return err
	}
	for i, name := range totals.Names {
		h := Headline{Column: name, Format: FormatOf(name), Before: before.first(i)}
		// Nothing fetched is not a zero.
		if s.Coverage.Missing.Length() < s.Period.Until(s.Coverage.Until).Length() {
			h.Value = totals.first(i)
		}
		s.Headlines = append(s.Headlines, h)
	}
	return r.addTrends(ctx, s)
}

// addTrends follows a period by the day or, if it is long, by the week or month.
func (r *runner) addTrends(ctx context.Context, s *Section) error {
	const day, mostPoints = 24 * time.Hour, 100
	unit := period.Day
	if length := s.Period.Until(r.Now).Length(); length > 7*mostPoints*day {
		unit = period.Month
	} else if length > mostPoints*day {
		unit = period.Week
	}
	s.Days = s.Period.Split(unit, r.Now)
	figuresOf := func(piece period.Period) (Table, error) { return r.run(ctx, s.Totals, piece) }
	if s.Trend != "" && unit == period.Day {
		all, err := r.run(ctx, s.Trend, s.Period)
		if err != nil {
			return err
		}
		figuresOf = func(piece period.Period) (Table, error) {
			return all.on(piece.From.In(piece.Zone).Format(time.DateOnly)), nil
		}
	}
	for _, piece := range s.Days {
		var figures Table
		if c := r.fetched.coverage(piece, r.Now); c.Whole() && !c.Running && piece.Unit != "" {
			var err error
			if figures, err = figuresOf(piece); err != nil {
				return err
			}
		}
		for i, h := range s.Headlines {
			var value query.Value
			// A figure that the period lacks was not fetched, so its days are no zeros.
			if h.Value.IsNumber() {
				value = figures.first(figures.Column(h.Column))
			}
			s.Headlines[i].Trend = append(s.Headlines[i].Trend, value)
		}
	}
	return nil
}

// on is a trend's row for a day. Without one, nothing happened, and its counts are 0.
func (t Table) on(day string) Table {
	if at := slices.IndexFunc(t.Rows, func(row []query.Value) bool { return row[0].String() == day }); at >= 0 {
		return Table{Names: t.Names, Rows: t.Rows[at : at+1]}
	}
	row := make([]query.Value, len(t.Names))
	for i, name := range t.Names {
		if FormatOf(name) == Figure {
			row[i] = query.IntegerValue(0)
		}
	}
	return Table{Names: t.Names, Rows: [][]query.Value{row}}
}

func (t Table) first(column int) query.Value {
	if len(t.Rows) == 0 || column < 0 {
		return query.Value{}
	}
	return t.Rows[0][column]
}
