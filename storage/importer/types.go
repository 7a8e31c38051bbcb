package importer

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"tapdeck/internal/parse"
	"tapdeck/sources/row"
)

// Types are those that a column can be given.
var Types = []row.Type{row.Text, row.Integer, row.Number, row.Boolean, row.Date, row.Time}

// ErrMisfit is wrapped by the refusal of a type that one of the column's values does not fit.
var ErrMisfit = errors.New("a value does not fit the type")

// givenType is a type that the user has given to a column.
type givenType struct {
	*column
	wanted row.Type
}

// SplitType takes apart one of Options.Types. A header may itself hold an equals sign.
func SplitType(given string) (name string, kind row.Type) {
	at := strings.LastIndex(given, "=")
	return given[:max(at, 0)], row.Type(strings.ToLower(given[at+1:]))
}

// settleGiven is settle, with the types that the user has given.
func (c *contents) settleGiven(ctx context.Context, all []*column) (err error) {
	if err := c.findGiven(all); err != nil {
		return err
	}
	if len(c.given) > 0 {
		var seen reading
		for r, err := range c.spooled(ctx) {
			if err != nil {
				return err
			}
			for _, g := range c.given {
				if v := g.cellIn(r); !v.blank() {
					g.observe(&v, r.Line, c.zone, &seen)
				}
			}
		}
	}
	if c.columns, err = c.settle(all); err != nil {
		return err
	}
	for _, g := range c.given {
		if err := c.convert(ctx, g); err != nil {
			return err
		}
	}
	return nil
}

// findGiven puts a column that has seen no values in place of each that is given a type other than text.
func (c *contents) findGiven(all []*column) error {
	named := make([]*column, len(all))
	for i, each := range all {
		named[i] = unseen(each)
	}
	c.aside().nameColumns(named)
	wanted := make([]row.Type, len(all))
	for _, given := range c.Types {
		name, kind := SplitType(given)
		if name == "" || !slices.Contains(Types, kind) && kind != minutesSeconds && kind != hoursMinutes {
			return refuseOption("write NAME=TYPE, with text, integer, number, boolean, date or time, or m:ss or h:mm for durations", "--type cannot be %s", quote(given))
		}
		at := slices.IndexFunc(named, func(n *column) bool { return n.name == name })
		if at < 0 {
			at = slices.IndexFunc(named, func(n *column) bool { return n.header == name })
		}
		if at < 0 {
			return refuseOption("give a name from its header", "--type %s is no column of %s", quote(name), c.name)
		}
		if slices.Contains(c.Text, named[at].name) || slices.Contains(c.Text, named[at].header) {
			wanted[at] = row.Text
		}
		if wanted[at] != "" && wanted[at] != kind {
			return refuse("give one of them", "column %s cannot be both %s and %s", named[at].name, wanted[at], kind)
		}
		wanted[at] = kind
	}
	for at, kind := range wanted {
		if kind == row.Text {
			c.Text = append(slices.Clip(c.Text), named[at].name)
		} else if kind != "" {
			all[at] = unseen(all[at])
			if kind == minutesSeconds || kind == hoursMinutes {
				all[at].spelling, kind = kind, row.Number
			}
			c.given = append(c.given, givenType{all[at], kind})
		}
	}
	return nil
}

func unseen(c *column) *column {
	return &column{index: c.index, header: c.header, spelling: c.spelling}
}

// aside is a job whose notes reach no one.
func (j *job) aside() *job {
	other := *j
	other.notes, other.Text, other.spare = nil, nil, nil
	return &other
}

func (g givenType) cellIn(r record) (v cell) {
	if g.index < len(r.Cells) {
		return r.Cells[g.index]
	}
	return v
}

// loosen respells what has the type only because the user says so: 007 and +5 as numbers, 1:05:30 as seconds, and yes and 0 as booleans.
func (g givenType) loosen(v cell) cell {
	text := strings.TrimSpace(v.Text)
	switch {
	case text == "":
		return cell{}
	case g.wanted == row.Boolean && (text == "1" || strings.EqualFold(text, "yes") || strings.EqualFold(text, "y")):
		return cell{Text: "true"}
	case g.wanted == row.Boolean && (text == "0" || strings.EqualFold(text, "no") || strings.EqualFold(text, "n")):
		return cell{Text: "false"}
	case family(g.wanted) == row.Number:
		v.Duration = v.Duration || strings.Contains(text, ":")
		digits := strings.TrimPrefix(text, "+")
		if digits != "" && strings.Trim(digits, "0123456789.,") == "" {
			for len(digits) > 1 && digits[0] == '0' && digits[1] >= '0' {
				digits = digits[1:]
			}
			v.Text = digits
		}
	}
	return v
}

// family is the same for types that are read alike.
func family(kind row.Type) row.Type {
	switch kind {
	case row.Integer:
		return row.Number
	case row.Date, row.TimeMillis, row.TimeMicros:
		return row.Time
	default:
		return kind
	}
}

// convert gives a settled column the wanted type, if no value loses by it.
func (c *contents) convert(ctx context.Context, g givenType) error {
	var fits func(v cell, line int) bool
	switch {
	case g.values == 0, g.kind == g.wanted, g.kind == row.Integer && g.wanted == row.Number:
	case g.kind == row.Date && g.wanted == row.Time:
		c.note("took the dates in %s as midnight in %s; for another zone, give --timezone", g.name, c.zone)
	case g.wanted == row.Time && family(g.kind) == row.Time:
		return nil // It keeps its fractions of a second.
	case g.wanted == row.Integer && g.kind == row.Number:
		fits = func(v cell, _ int) bool {
			number, _ := g.value(v, c.zone).(float64)
			return number == math.Trunc(number)
		}
	case g.wanted == row.Date && family(g.kind) == row.Time:
		fits = c.atMidnight(g.column)
	default:
		fits = c.keepsFamily(g)
	}
	if fits != nil {
		if err := c.refuseMisfit(ctx, g, fits); err != nil {
			return err
		}
	}
	g.kind = g.wanted
	return nil
}

func (c *contents) atMidnight(times *column) func(cell, int) bool {
	dates := *times
	dates.kind = row.Date
	return func(v cell, _ int) bool {
		stored, isTime := times.value(v, c.zone).(string)
		if !isTime {
			return true
		}
		at, _ := time.Parse(time.RFC3339Nano, stored)
		day, err := time.Parse(time.DateOnly, fmt.Sprint(dates.value(v, c.zone)))
		return err == nil && (at.Equal(parse.FromWall(day, c.zone)) || at.Equal(day) && times.value(v, time.UTC) == stored)
	}
}

// keepsFamily goes through the values again, to find the one at which they stop having the type. Each may have it alone, as $5 and €5 do.
func (c *contents) keepsFamily(g givenType) func(cell, int) bool {
	seen, j := unseen(g.column), c.aside()
	return func(v cell, line int) bool {
		seen.observe(&v, line, c.zone, new(reading))
		settled := *seen
		j.notes = j.notes[:0]
		_, ambiguous := j.settle([]*column{&settled})
		return ambiguous != nil || isMissing(v) || family(settled.kind) == family(g.wanted)
	}
}

func (c *contents) refuseMisfit(ctx context.Context, g givenType, fits func(cell, int) bool) error {
	refusal := func(what string) error {
		r := refuse("correct the value, name it with --null if it stands for none, or leave its row out with --skip-rows",
			"%s cannot be of type %s, because of %s", g.name, g.wanted, what)
		r.Err = ErrMisfit
		return r.settledBy(Answer{Flag: "null"}, Answer{Flag: "skip-rows"})
	}
	for r, err := range c.written(ctx) {
		if err != nil {
			return err
		}
		if v := g.cellIn(r); !v.blank() && !fits(g.loosen(v), r.Line) {
			return refusal(quote(v.Text) + " on " + c.at(r.Line))
		}
	}
	if family(g.kind) != family(g.wanted) {
		return refusal("the way in which its values are written")
	}
	return nil
}
