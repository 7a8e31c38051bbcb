package meaning

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"tapdeck/storage/sqltext"
)

// form is what all the values of an expression look like.
type form int

const (
	unknown form = iota
	// blank is null or empty text, which goes with any form.
	blank
	number
	// digits are the text of a number, as strftime gives a year or a month.
	digits
	// truth is true and false as text.
	truth
	// words are any other text that the query spells out.
	words
	month
	day
	// utcTime is as times are stored. A spacedTime is SQLite's, with a space for the T; a clockTime names no zone.
	utcTime
	spacedTime
	clockTime
	// localTime comes from local_time().
	localTime
)

func (f form) isTime() bool { return f >= utcTime }
func (f form) isDate() bool { return f >= day }

// value is what is known of an expression.
type value struct {
	form form
	// constant is SQL that gives it without any row. known says that text is what that gives.
	constant, text string
	known          bool
	// typed says that it comes from a parameter.
	typed bool
	// layout is that of a time, if all have the same.
	layout string
	// boolean is a number that stands for true or false, and converts is one that SQLite compares with text as a number.
	boolean, converts bool
	// counts is the call that turns a time into such a number, with %s for the time.
	counts string
	// dayAfter is a day that was moved forward, as the end of a period is that leaves it out.
	dayAfter bool
	// standIns are the days that the query puts where a time is missing.
	standIns []string
	// midnight is a time at which a day starts.
	midnight bool
	// origins are the stored values that it is one of, or the day of.
	origins []Origin
	// sampled says that the form is that of the origins' first rows.
	sampled bool
	// numeral says that the first of them is the text of a number.
	numeral bool
}

// Origin is a column of a table, or a member of the JSON in one. Without a Column, it is a day that a model works out.
type Origin struct {
	Table, Column string
	member        string
	// glob is what its first value matches, if that gave its form.
	glob string
}

func (o Origin) rows(limit int) string {
	return fmt.Sprintf("(SELECT %s%s AS v FROM %s LIMIT %d)", sqltext.Name(o.Column), o.member, sqltext.Name(o.Table), limit)
}

const dayGlob = "[0-9][0-9][0-9][0-9]-[0-9][0-9]-[0-9][0-9]"

var textForms = []struct {
	form    form
	pattern *regexp.Regexp
	glob    string
}{
	{blank, regexp.MustCompile(`^$`), ""},
	{day, regexp.MustCompile(`^\d{4}-(0\d|1[0-2])-[0-3]\d$`), dayGlob},
	{month, regexp.MustCompile(`^\d{4}-(0\d|1[0-2])$`), "[0-9][0-9][0-9][0-9]-[0-9][0-9]"},
	{utcTime, regexp.MustCompile(`^\d{4}-\d\d-\d\dT\d\d:[\d:.]+(Z|\+00:?00)$`), dayGlob + "t*z"},
	{clockTime, regexp.MustCompile(`^\d{4}-\d\d-\d\dT\d\d(:[\d:.]+)?$`), dayGlob + "t*[0-9]"},
	{spacedTime, regexp.MustCompile(`^\d{4}-\d\d-\d\d \d\d:[\d:.]+$`), dayGlob + " *"},
	{truth, regexp.MustCompile(`^(?i:true|false)$`), "[tf][ra][ul][es]*"},
}

// valueFrom takes what File.Value gives.
func valueFrom(stored any) value {
	v := value{known: true, form: number}
	switch stored := stored.(type) {
	case nil:
		v.form, v.constant = blank, "NULL"
	case int64:
		v.text = strconv.FormatInt(stored, 10)
	case float64:
		v.text = strconv.FormatFloat(stored, 'f', -1, 64)
	case string:
		v.form, v.text, v.constant = words, stored, sqltext.Literal(stored)
		for _, f := range textForms {
			if f.pattern.MatchString(stored) {
				v.form = f.form
			}
		}
		v.midnight = v.form.isTime() && strings.Trim(stored[len("2006-01-02T"):], "0:.Z+") == ""
	default:
		return value{}
	}
	v.constant = cmp.Or(v.constant, v.text)
	return v
}

// countOfTime knows a time that is kept as a number by its size.
func countOfTime(text string) string {
	switch n, _ := strconv.ParseFloat(text, 64); {
	case n > 2.4e6 && n < 2.5e6:
		return "julianday(%s)"
	case n > 1e8 && n < 1e10:
		return "unixepoch(%s)"
	case n > 1e11 && n < 1e13:
		return "unixepoch(%s) * 1000"
	default:
		return ""
	}
}

// oneOf is what a CASE, a coalesce or a UNION gives. In our views, a branch of unknown form passes on what did not fit.
func oneOf(values []value, ours bool) value {
	if len(values) == 1 {
		return values[0]
	}
	values = slices.DeleteFunc(values, func(v value) bool { return v.form == blank || ours && v.form == unknown })
	if len(values) == 0 {
		return value{}
	}
	var standIns []string
	if slices.ContainsFunc(values, func(v value) bool { return v.form == utcTime && v.constant == "" }) {
		values = slices.DeleteFunc(values, func(v value) bool {
			if v.form == day && v.known {
				standIns = append(standIns, v.text)
			}
			return v.form == day && v.known
		})
	}
	all := values[0]
	all.standIns = standIns
	all.constant, all.text, all.known, all.numeral, all.origins = "", "", false, false, nil
	for _, v := range values {
		if v.form != all.form || v.form == words {
			return value{}
		}
		if v.layout != all.layout {
			all.layout = ""
		}
		if v.counts != all.counts {
			all.counts = ""
		}
		all.standIns = append(all.standIns, v.standIns...)
		all.boolean, all.midnight = all.boolean && v.boolean, all.midnight && v.midnight
		all.dayAfter, all.sampled, all.converts = all.dayAfter || v.dayAfter, all.sampled || v.sampled, all.converts || v.converts
		for _, o := range v.origins {
			if !slices.Contains(all.origins, o) {
				all.origins = append(all.origins, o)
			}
		}
	}
	return all
}
