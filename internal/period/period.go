// Package period reads, steps and splits the periods that answers are given for.
package period

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"tapdeck/internal/parse"
	"tapdeck/internal/span"
)

// Period is a half-open range in UTC, whose days are those of a zone. The zero value is all time.
type Period struct {
	span.Range
	Zone *time.Location
	// Unit is set if the period is exactly one.
	Unit Unit
	// pieceOf is the unit that Split has cut it from.
	pieceOf Unit
}

const examples = "such as 2026-12, 2026-Q4, 2026, last-month, this-week, yesterday, 30d or 2026-12-01..2026-12-15"

var (
	numbered = regexp.MustCompile(`^(\d{4})(?:[-/ ]?q([1-4])|[-/](0?[1-9]|1[0-2]))?$`)
	relative = regexp.MustCompile(`^(this|last)[-_ ](day|week|month|quarter|year)$`)
	joint    = regexp.MustCompile(`\s*\.\.+\s*|\s+to\s+`)
)

// Parse reads a period in now's zone. Both ends of A..B count whole, and an age such as 30d runs to now.
func Parse(text string, now time.Time) (Period, error) {
	ends := joint.Split(strings.ToLower(strings.TrimSpace(text)), 2)
	p, err := parseOne(ends[0], now)
	if err == nil && len(ends) == 2 {
		var last Period
		last, err = parseOne(ends[1], now)
		p.To, p.Unit = last.To, ""
		if parse.IsAge(ends[1]) && last.Unit == "" {
			p.To = last.From
		}
	}
	if err == nil && p.Empty() {
		err = fmt.Errorf("%.60q does not end after it starts; write a period %s", text, examples)
	}
	return p, err
}

// parseOne gives a time of day as an empty period.
func parseOne(text string, now time.Time) (Period, error) {
	zone := now.Location()
	text = strings.NewReplacer("today", "this-day", "yesterday", "last-day").Replace(text)
	if parts := relative.FindStringSubmatch(text); parts != nil {
		p := Unit(parts[2]).Around(now, zone)
		if parts[1] == "last" {
			p = p.Step(-1)
		}
		return p, nil
	}
	if parts := numbered.FindStringSubmatch(text); parts != nil {
		year, _ := strconv.Atoi(parts[1])
		unit, month := Year, 1
		if quarter, err := strconv.Atoi(parts[2]); err == nil {
			unit, month = Quarter, 3*quarter
		} else if n, err := strconv.Atoi(parts[3]); err == nil {
			unit, month = Month, n
		}
		return unit.Around(time.Date(year, time.Month(month), 15, 12, 0, 0, 0, zone), zone), nil
	}
	for _, layout := range []string{"January 2006", "Jan 2006"} {
		if month, err := time.Parse(layout, text); err == nil {
			return Month.Around(month.AddDate(0, 0, 14), zone), nil
		}
	}
	if parse.IsAge(text) {
		from, err := parse.Since(text, now)
		return Period{Range: span.Range{From: from, To: now.UTC().Truncate(time.Second)}, Zone: zone}, err
	}
	t, wholeDay, err := parse.Date(text, zone)
	switch {
	case err != nil && strings.Contains(err.Error(), "ambiguous"):
		return Period{}, err
	case err != nil:
		return Period{}, fmt.Errorf("%.60q is not a period; write one %s", text, examples)
	case wholeDay:
		return Day.Around(t, zone), nil
	}
	t = t.Truncate(time.Second)
	return Period{Range: span.Range{From: t, To: t}, Zone: zone}, nil
}

// Step is the period of the same length so many later, or earlier if n is negative.
func (p Period) Step(n int) Period {
	from, to := parse.Wall(p.From.In(p.Zone)), parse.Wall(p.To.In(p.Zone))
	if p.Unit != "" {
		from = p.Unit.start(from)
		return p.Unit.at(p.Unit.add(from, n), p.Zone)
	}
	move := func(t time.Time) time.Time { return t.Add(time.Duration(n) * to.Sub(from)) }
	if from.Equal(Month.start(from)) && to.Equal(Month.start(to)) {
		months := 12*(to.Year()-from.Year()) + int(to.Month()-from.Month())
		move = func(t time.Time) time.Time { return t.AddDate(0, n*months, 0) }
	}
	p.From, p.To = parse.FromWall(move(from), p.Zone), parse.FromWall(move(to), p.Zone)
	return p
}

// Running reports whether the period has begun and not ended.
func (p Period) Running(now time.Time) bool { return p.From.Before(now) && now.Before(p.To) }

// Before is what the period is compared with: the one before or, while it is running, the same part of that.
// A piece that Split has cut short is compared with the same part of the unit before.
func (p Period) Before(now time.Time) Period {
	whole := p
	if p.pieceOf != "" {
		whole = p.pieceOf.Around(p.From, p.Zone)
	}
	before := whole.Step(-1)
	like := func(t time.Time) time.Time {
		passed := parse.Wall(t.In(p.Zone)).Sub(parse.Wall(whole.From.In(p.Zone))).Truncate(time.Second)
		return parse.FromWall(parse.Wall(before.From.In(p.Zone)).Add(passed), p.Zone)
	}
	part := before.Since(like(p.From))
	if p.Running(now) {
		p.To = now
	}
	if p.To.Before(whole.To) {
		part = part.Until(like(p.To))
	}
	if part.Length() < before.Length() {
		before.Range, before.Unit = part, ""
	}
	return before
}

// Split cuts the period where a unit ends, and leaves out what has not begun by now. A piece that is less than its unit has none.
func (p Period) Split(unit Unit, now time.Time) (pieces []Period) {
	for piece := unit.Around(p.From, p.Zone); piece.From.Before(p.To) && piece.From.Before(now); piece = piece.Step(1) {
		cut := piece
		cut.Range = piece.Intersect(p.Range)
		if cut.Length() < piece.Length() {
			cut.Unit, cut.pieceOf = "", unit
		}
		pieces = append(pieces, cut)
	}
	return pieces
}

// String spells the period as Parse reads it.
func (p Period) String() string {
	from := p.From.In(p.Zone)
	switch p.Unit {
	case Year:
		return from.Format("2006")
	case Quarter:
		return fmt.Sprintf("%d-Q%d", from.Year(), (from.Month()+2)/3)
	case Month:
		return from.Format("2006-01")
	case Day:
		return from.Format(time.DateOnly)
	default:
		return strings.Join(slices.Compact([]string{p.spell(p.From, p.From), p.spell(p.To, p.To.Add(-time.Second))}), "..")
	}
}

// spell gives a bound at midnight as the day that it stands for, and any other to the minute.
func (p Period) spell(bound, within time.Time) string {
	if Day.Around(bound, p.Zone).From.Equal(bound) {
		return within.In(p.Zone).Format(time.DateOnly)
	}
	return bound.In(p.Zone).Format("2006-01-02 15:04")
}

// Title spells the period for a heading.
func (p Period) Title() string {
	switch p.Unit {
	case Quarter:
		year, quarter, _ := strings.Cut(p.String(), "-")
		return quarter + " " + year
	case Month:
		return p.From.In(p.Zone).Format("January 2006")
	default:
		return strings.Replace(p.String(), "..", " to ", 1)
	}
}
