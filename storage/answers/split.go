package answers

import (
	"context"
	"slices"
	"strings"
	"time"

	"tapdeck/internal/period"
	"tapdeck/internal/span"
	"tapdeck/storage/query"
)

// Split says for which periods to give an answer.
type Split struct {
	// Period may be empty but for its zone if there is a By. It is then all that the file has.
	Period  period.Period
	By      period.Unit
	Compare bool
}

// maxPieces is ten years by day.
const maxPieces = 3660

// piece is an answer for one period, and perhaps for the one before.
type piece struct {
	name             string
	now, before      Table
	coverage, behind Coverage
	// cut means that the period asked for takes in only part of its unit.
	cut bool
}

// Table gives an answer's rows for each period, with the columns period, if it is split, and complete.
// A comparison adds NAME_before and NAME_change beside each figure.
func (f File) Table(ctx context.Context, a Answer, params query.Params, s Split) (Table, error) {
	r, err := f.open(a, params)
	if err != nil {
		return Table{}, err
	}
	defer r.close()
	periods, err := r.periodsOf(ctx, s)
	if err != nil {
		return Table{}, err
	}
	var pieces []piece
	var rows int
	for _, p := range periods {
		one := piece{name: p.String()}
		if s.By != "" {
			// A week goes by its Monday, and a piece that is cut short by its unit.
			one.name, _, _ = strings.Cut(s.By.Around(p.From, p.Zone).String(), "..")
		}
		if one.now, err = r.run(ctx, a.SQL, p); err != nil {
			return Table{}, err
		}
		one.coverage = r.fetched.coverage(p, f.Now)
		one.cut = s.By != "" && p.Unit == "" && !one.coverage.Running
		if before := p.Before(one.coverage.Until); s.Compare && !before.Empty() {
			if one.before, err = r.run(ctx, a.SQL, before); err != nil {
				return Table{}, err
			}
			one.behind = r.fetched.coverage(before, f.Now)
		} else if s.Compare {
			one.behind.Note = "the period before has no such part"
		}
		pieces, rows = append(pieces, one), rows+len(one.now.Rows)+len(one.before.Rows)
		if rows > maxRows {
			return Table{}, errTooManyRows
		}
	}
	c := newComparison(pieces, a.Keys)
	if s.Compare && slices.ContainsFunc(pieces, c.confuses) {
		return Table{}, errNoKeys
	}
	return join(pieces, c, s), nil
}

func (r *runner) periodsOf(ctx context.Context, s Split) ([]period.Period, error) {
	p := s.Period
	if s.By == "" {
		return []period.Period{p}, nil
	}
	if p.Empty() {
		p.Range = span.Range{From: r.Now.Add(-time.Second), To: s.By.Around(r.Now, p.Zone).To}
		if _, err := r.run(ctx, r.answer.SQL, p); err != nil {
			return nil, err
		}
		if r.fetched.start().IsZero() {
			return nil, &query.Error{Message: "say which period to split, as in --during 12mo"}
		}
		p.From = s.By.Around(r.fetched.start(), p.Zone).From
	}
	if p.Until(r.Now).Length()/s.By.Around(p.From, p.Zone).Length() > maxPieces {
		return nil, &query.Error{Message: "that is over 3,660 periods; choose a shorter one, or a longer unit"}
	}
	if pieces := p.Split(s.By, r.Now); pieces != nil {
		return pieces, nil
	}
	return []period.Period{p}, nil
}

func text(s string) query.Value { return query.Value{Kind: query.Text, Bytes: []byte(s)} }

func join(pieces []piece, c comparison, s Split) (t Table) {
	t.Names = pieces[0].now.Names
	if s.Compare {
		t.Names = c.names()
	}
	width := len(t.Names)
	t.Names = slices.Concat(t.Names, []string{"complete"})
	for _, one := range pieces {
		rows := one.now.Rows
		if s.Compare {
			rows = c.rows(one)
		}
		// A period without rows must not pass for one in which nothing happened.
		if len(rows) == 0 && !one.coverage.Whole() {
			rows = [][]query.Value{make([]query.Value, width)}
		}
		for _, row := range rows {
			row = slices.Concat(row, []query.Value{text(one.word())})
			if s.By != "" {
				row = slices.Insert(row, 0, text(one.name))
			}
			t.Rows = append(t.Rows, row)
		}
	}
	if s.By != "" {
		t.Names = slices.Insert(t.Names, 0, "period")
	}
	t.Warnings = notes(pieces)
	return t
}

// word tells a unit that the period cuts short from one that is whole.
func (p piece) word() string {
	if p.cut && p.coverage.Whole() {
		return "part"
	}
	return p.coverage.Word()
}

// notes name the first period that is not whole, and the first that cannot be compared.
func notes(pieces []piece) (warnings []string) {
	if at := slices.IndexFunc(pieces, func(p piece) bool { return !p.coverage.Whole() }); at >= 0 {
		warnings = append(warnings, pieces[at].name+" is incomplete: "+pieces[at].coverage.Note)
	}
	if at := slices.IndexFunc(pieces, func(p piece) bool { return p.coverage.Whole() && !p.behind.Whole() }); at >= 0 {
		warnings = append(warnings, "the period before "+pieces[at].name+" is incomplete, so it is not compared: "+pieces[at].behind.Note)
	}
	return warnings
}
