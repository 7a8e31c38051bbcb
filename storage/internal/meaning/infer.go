package meaning

import (
	"regexp"
	"slices"
	"strings"

	"tapdeck/storage/sqltext"
)

var (
	// steady functions give the same for the same arguments, throughout a query.
	steady = strings.Fields(`date time datetime strftime unixepoch julianday now ago date_trunc local_time local_day
		coalesce ifnull nullif iif substr substring replace trim lower upper concat printf format round abs`)
	counting = strings.Fields("count sum total avg length round instr row_number rank dense_rank")

	formatForms = []struct {
		form    form
		pattern *regexp.Regexp
	}{
		{day, regexp.MustCompile(`^(%Y-%m-(%d|\d\d)|%F)$`)},
		{month, regexp.MustCompile(`^%Y-%m$`)},
		{utcTime, regexp.MustCompile(`^(%Y-%m-%d|%F)T[%\d].*Z$`)},
		{clockTime, regexp.MustCompile(`^(%Y-%m-%d|%F)T[%\w:]+$`)},
		{spacedTime, regexp.MustCompile(`^(%Y-%m-%d|%F) [%\d]`)},
		{digits, regexp.MustCompile(`^(%[YmdHMSjswWuVG])+$`)},
	}
	movesForward = regexp.MustCompile(`(?i)^\+?[1-9]\d* (day|month|year)s?$`)
)

func (c *checker) valueOf(e *sqltext.Expr, s *scope) value {
	v, found := c.values[e]
	if !found {
		// A recursive query's column is what its other parts give.
		c.values[e] = value{form: blank}
		v = c.infer(e, s)
		c.values[e] = v
	}
	return v
}

func (c *checker) valuesOf(list []*sqltext.Expr, s *scope) []value {
	values := make([]value, len(list))
	for i, e := range list {
		values[i] = c.valueOf(e, s)
	}
	return values
}

func (c *checker) infer(e *sqltext.Expr, s *scope) (v value) {
	switch e.Shape {
	case sqltext.Atom:
		return c.atom(e.Token)
	case sqltext.Column:
		return c.named(e, s)
	case sqltext.Case:
		return oneOf(append(c.valuesOf(e.Args, s), value{form: blank}), s.text.ours)
	case sqltext.Row:
		if len(e.Args) == 1 {
			return c.valueOf(e.Args[0], s)
		}
		return value{}
	case sqltext.Subquery:
		r := new(relation)
		c.query(e.Select, s, r)
		if len(r.columns) == 1 && !r.open {
			return r.columns[0].value()
		}
		return value{}
	case sqltext.Cast:
		v = cast(e.Op, c.valueOf(e.Args[0], s))
	case sqltext.Call:
		v = c.call(e, s)
		if !slices.Contains(steady, e.Op) {
			v.constant, v.known = "", false
			return v
		}
	case sqltext.Operation:
		v = c.operation(e, s)
		if !isOperation(e, "+", "-", "*", "/", "%", "||") {
			return v
		}
	}
	v.constant, v.typed = c.constantOf(e, s)
	v.known = false
	return v
}

// constantOf is the expression with constants in place of its arguments, if all are such.
func (c *checker) constantOf(e *sqltext.Expr, s *scope) (sql string, typed bool) {
	const longest = 2000
	from := e.Start
	for _, argument := range e.Args {
		v := c.valueOf(argument, s)
		if v.constant == "" || len(sql)+len(v.constant) > longest {
			return "", false
		}
		sql, from, typed = sql+s.text.sql[from:argument.Start]+"("+v.constant+")", argument.End, typed || v.typed
	}
	return sql + s.text.sql[from:e.End], typed
}

func (c *checker) atom(t sqltext.Token) value {
	switch {
	case t.Kind == sqltext.Text:
		return valueFrom(t.Value())
	case t.Kind == sqltext.Number:
		return value{form: number, constant: t.Source, text: t.Source, known: true}
	case t.Kind == sqltext.Parameter:
		bound := sqltext.Code(c.Params[t.Source[1:]])
		if len(bound) == 0 {
			return value{}
		}
		v := c.atom(bound[len(bound)-1])
		v.constant, v.typed = c.Params[t.Source[1:]], true
		return v
	case t.Is("NULL"):
		return valueFrom(nil)
	case t.Is("CURRENT_DATE"):
		return value{form: day, constant: t.Source}
	case t.Is("CURRENT_TIMESTAMP"):
		return value{form: spacedTime, constant: t.Source}
	default:
		return value{}
	}
}

func (c *checker) named(e *sqltext.Expr, s *scope) value {
	v, absent := s.lookUp(e.Table, e.Token.Value())
	switch {
	case !absent:
		return v
	case e.Token.Is("TRUE"):
		return valueFrom(int64(1))
	case e.Token.Is("FALSE"):
		return valueFrom(int64(0))
	}
	// SQLite takes an unknown name in double quotes as text. Words are left to the check of names, which may know a near one.
	if text := valueFrom(e.Token.Value()); e.Token.Source[0] == '"' && (text.form != words || strings.IndexAny(text.text, "0123456789") == 0) {
		return text
	}
	return value{}
}

func cast(to string, v value) value {
	switch {
	case slices.Contains([]string{"text", "varchar", "char"}, to) && v.form.isDate():
		return v
	case slices.Contains([]string{"text", "varchar", "char"}, to) && v.boolean:
		return value{form: digits, boolean: true, converts: true}
	case slices.Contains([]string{"integer", "int", "real", "numeric"}, to):
		return value{form: number, converts: true, counts: v.counts}
	default:
		return value{}
	}
}

func (c *checker) operation(e *sqltext.Expr, s *scope) value {
	switch e.Op {
	case "+", "-":
		// A count of seconds stays one when some are added, but not when another is taken from it.
		left, right := c.valueOf(e.Args[0], s), c.valueOf(e.Args[len(e.Args)-1], s)
		if len(e.Args) == 1 && e.Op == "+" {
			return left
		} else if right.counts != "" {
			left.counts = ""
		}
		return value{form: number, counts: left.counts}
	case "*", "/", "%":
		return value{form: number}
	case "collate":
		return c.valueOf(e.Args[0], s)
	case "->>":
		return c.member(e, s)
	case "||", "->", "&", "|", "<<", ">>", "~":
		return value{}
	default:
		return value{form: number, boolean: true}
	}
}

// member samples the JSON of a column.
func (c *checker) member(e *sqltext.Expr, s *scope) value {
	if s.text.ours || len(e.Args) != 2 || e.Args[1].Token.Kind != sqltext.Text || e.Args[1].Shape != sqltext.Atom {
		return value{}
	}
	of := c.valueOf(e.Args[0], s)
	if len(of.origins) != 1 || of.form != unknown {
		return value{}
	}
	o := of.origins[0]
	o.member += " ->> " + e.Args[1].Token.Source
	return c.sample(o)
}

func (c *checker) call(e *sqltext.Expr, s *scope) value {
	// An argument is looked at only if it matters, since that may read a table.
	argument := func(i int) value {
		if i >= len(e.Args) {
			return value{}
		}
		return c.valueOf(e.Args[i], s)
	}
	derived := func(f form, i int) value {
		if from := argument(i); from.form.isDate() {
			return value{form: f, origins: from.origins}
		}
		if s.text.ours && f == day {
			return value{form: f, origins: []Origin{{Table: s.text.view}}}
		}
		return value{form: f}
	}
	switch e.Op {
	case "now", "ago":
		return value{form: utcTime}
	case "date_trunc":
		v := derived(utcTime, 1)
		v.midnight = !slices.Contains([]string{"second", "minute", "hour"}, strings.TrimSuffix(strings.ToLower(argument(0).text), "s"))
		return v
	case "local_time":
		return derived(localTime, 0)
	case "local_day":
		return derived(day, 0)
	case "datetime":
		return derived(spacedTime, 0)
	case "date":
		v := derived(day, 0)
		if len(e.Args) > 1 {
			last := argument(len(e.Args) - 1)
			v.dayAfter = !last.known || movesForward.MatchString(last.text)
		}
		return v
	case "strftime":
		for _, f := range formatForms {
			if format := argument(0).text; f.pattern.MatchString(format) {
				v := derived(f.form, 1)
				v.counts, v.dayAfter = map[string]string{"%s": "unixepoch(%s)"}[format], len(e.Args) > 2
				return v
			}
		}
	case "substr", "substring":
		if argument(1).text == "1" && (argument(0).form.isDate() || s.text.ours) {
			v := derived(map[string]form{"4": digits, "7": month, "10": day}[argument(2).text], 0)
			if argument(0).sampled {
				v.form, v.origins = unknown, nil
			}
			return v
		}
	case "unixepoch", "julianday":
		return value{form: number, counts: e.Op + "(%s)"}
	case "lower", "upper", "trim":
		if argument(0).boolean {
			return value{form: digits, boolean: true}
		}
	case "json_extract":
		return c.member(e, s)
	case "min", "max", "coalesce", "ifnull":
		return oneOf(append(c.valuesOf(e.Args, s), value{form: blank}), s.text.ours)
	case "iif", "if":
		if len(e.Args) == 3 {
			return oneOf(c.valuesOf(e.Args[1:], s), s.text.ours)
		}
	case "lead", "lag", "nullif", "first_value", "last_value", "nth_value":
		if len(e.Args) < 3 {
			return oneOf([]value{argument(0), {form: blank}}, false)
		}
	default:
		if slices.Contains(counting, e.Op) {
			return value{form: number}
		}
	}
	return value{}
}
