package meaning

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"tapdeck/internal/parse"
	"tapdeck/storage/sqltext"
)

// shown is SQL for a message, on one line.
func shown(sql string) string {
	const longest = 100
	if line := []rune(strings.Join(strings.Fields(sql), " ")); len(line) > longest {
		return string(line[:longest]) + "…"
	}
	return strings.Join(strings.Fields(sql), " ")
}

// dayOf is the SQL for the day that a time falls on.
func dayOf(e *sqltext.Expr, s *scope, v value) string {
	switch v.form {
	case day:
		return s.source(e)
	case utcTime:
		return "local_day(" + s.source(e) + ")"
	default:
		return "date(" + s.source(e) + ")"
	}
}

// checkCast refuses the types of other databases, which SQLite takes for numbers.
func (c *checker) checkCast(e *sqltext.Expr, s *scope) {
	of := e.Args[0]
	v, spelling := c.valueOf(of, s), s.source(of)
	if of.Shape == sqltext.Operation {
		spelling = "(" + spelling + ")"
	}
	switch {
	case e.Op == "string":
		spelling = "CAST(" + s.source(of) + " AS TEXT)"
	case v.form == number || v.form == digits || v.form == blank:
		return
	case e.Op == "date":
		spelling = dayOf(of, s, v)
	case e.Op == "time" && v.form == utcTime:
		spelling = "time(local_time(" + s.source(of) + "))"
	case e.Op == "time":
		spelling = "time(" + s.source(of) + ")"
	case strings.HasPrefix(e.Op, "timestamp") || strings.HasPrefix(e.Op, "datetime"):
	case strings.HasPrefix(e.Op, "bool") && v.form == truth:
		spelling = "(lower(" + s.source(of) + ") = 'true')"
	default:
		return
	}
	c.refuse(e, s, nil, fmt.Sprintf("SQLite has no type %s, so %s keeps only the digits that it starts with", strings.ToUpper(e.Op), shown(s.source(e))), spelling)
}

var (
	wholeNumber = regexp.MustCompile(`^\d+$`)
	recentYear  = regexp.MustCompile(`^(19|20)\d\d$`)
)

// checkArithmetic refuses sums of dates, which SQLite does on their years.
func (c *checker) checkArithmetic(e *sqltext.Expr, s *scope) {
	if !isOperation(e, "+", "-") || len(e.Args) != 2 {
		return
	}
	date, other := e.Args[0], e.Args[1]
	if e.Op == "+" && !c.valueOf(date, s).form.isDate() {
		date, other = other, date
	}
	d := c.valueOf(date, s)
	if !d.form.isDate() {
		return
	}
	o := c.valueOf(other, s)
	if o.form == number {
		o = c.workedOut(o)
	}
	// Nobody means ten years by 3600.
	const fewestSeconds = 3600
	unit := "days"
	if n, _ := strconv.Atoi(o.text); n >= fewestSeconds && n%60 == 0 {
		unit = "seconds"
	}
	step := fmt.Sprintf("(%s(%s)) || ' %s'", e.Op, s.source(other), unit)
	plain := wholeNumber.MatchString(o.text) && !o.typed
	if plain {
		step = "'" + e.Op + o.text + " " + unit + "'"
	}
	var spelling string
	switch {
	case o.text == "0", d.constant == "" && o.form == number && recentYear.MatchString(o.text):
		return // The year is what is wanted.
	case o.form.isDate() && e.Op == "-":
		spelling = fmt.Sprintf("(julianday(%s) - julianday(%s))", s.source(date), s.source(other))
	case o.form == words && o.known:
		spelling = c.moved(date, s, sqltext.Literal(e.Op+o.text))
	case o.form != number:
		return
	case e.Op == "-" && plain && slices.Contains([]string{"now()", "current_timestamp", "datetime('now')"}, strings.ToLower(s.source(date))):
		spelling = "ago('" + o.text + unit[:1] + "')"
	default:
		spelling = c.moved(date, s, step)
	}
	c.refuse(e, s, []value{d, o}, fmt.Sprintf("%s takes only the year of %s, since dates are text", shown(s.source(e)), shown(s.source(date))), spelling)
}

func (c *checker) moved(date *sqltext.Expr, s *scope, modifier string) string {
	switch v := c.valueOf(date, s); v.form {
	case day:
		return fmt.Sprintf("date(%s, %s)", s.source(date), modifier)
	case utcTime:
		return asStored(s.source(date)+", "+modifier, v.layout)
	default:
		return fmt.Sprintf("datetime(%s, %s)", s.source(date), modifier)
	}
}

// asStored is the SQL for a time in a column's layout, given the arguments of SQLite's datetime().
func asStored(arguments, layout string) string {
	if strings.Contains(layout, ".") {
		return "strftime('%FT%R:%fZ', " + arguments + ")"
	}
	return "strftime('%FT%TZ', " + arguments + ")"
}

func (c *checker) checkCall(e *sqltext.Expr, s *scope) {
	if e.Op == "ago" && len(e.Args) == 1 {
		c.checkAge(e, s)
	}
	if e.Op != "date" || len(e.Args) != 1 || c.inUTC() {
		return
	}
	if v := c.valueOf(e.Args[0], s); v.form == utcTime && v.constant == "" {
		c.warn("%s is the day in UTC; for the day in %s, write %s", shown(s.source(e)), c.Zone, shown(dayOf(e.Args[0], s, v)))
	}
}

// checkAge takes :since as --since is taken, where days are meant. Elsewhere 3m may well be minutes.
func (c *checker) checkAge(e *sqltext.Expr, s *scope) {
	v, source := c.valueOf(e.Args[0], s), s.source(e.Args[0])
	switch isSince, inMinutes := v.typed && source[1:] == "since", parse.NotMinutes(v.text) != nil; {
	case isSince && inMinutes:
		c.refuse(e, s, nil, source+" is "+v.text+", and m is a minute", "since="+v.text+"o for months", "since="+v.text+"in for minutes")
	case isSince && v.form == words && yearLast.MatchString(v.text):
		c.refuse(e, s, nil, source+" is "+shown(v.text), "the date year first, as in since=2026-01-31")
	case inMinutes:
		c.warn("in ago(), %s is minutes; for months, write %[1]so", v.text)
	}
}
