package storage

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// term is a word, a text or an operator of a query, with what follows it in parentheses. Bare parentheses have no word.
type term struct {
	// word is in lower case and without its quotes.
	word   string
	quote  byte
	source string
	called bool
	inner  []term
}

var termOrComment = regexp.MustCompile(`[:@]\w+|` + tokenOrComment.String() + `|[<>!=]=|<>|->>?|\|\||\S`)

func wordSet(words string) map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		set[word] = true
	}
	return set
}

var (
	comparing = wordSet("< <= > >= = == != <> between in is")
	// operandEnds are the words at which one side of a comparison stops.
	operandEnds = wordSet(`< <= > >= = == != <> between in is , and or not as on where having when then else case end
		select distinct from join left inner cross group order limit union except intersect values by`)
	// passing functions give one of their arguments.
	passing = wordSet("min max coalesce ifnull nullif iif lead lag first_value last_value")

	ourTime      = regexp.MustCompile(`^\d{4}-\d\d-\d\dT\d\d:`)
	spacedTime   = regexp.MustCompile(`^\d{4}-\d\d-\d\d \d\d:`)
	spacedFormat = regexp.MustCompile(`^(%y-%m-%d|%f) [%\d]`)
	ourFormat    = regexp.MustCompile(`^(%y-%m-%d|%f)t[%\d]`)
)

func termsOf(query string) []term {
	type level struct {
		terms []term
		start int
	}
	open := []level{{}}
	for _, at := range termOrComment.FindAllStringIndex(query, -1) {
		source, top := query[at[0]:at[1]], &open[len(open)-1]
		switch {
		case strings.HasPrefix(source, "--") || strings.HasPrefix(source, "/*"):
		case source == "(":
			if n := len(top.terms); n == 0 || !top.terms[n-1].isFunctionName() {
				top.terms = append(top.terms, term{})
			}
			open = append(open, level{start: at[0]})
		case source == ")" && len(open) > 1:
			outer := open[len(open)-2].terms
			call := &outer[len(outer)-1]
			call.called, call.inner = true, top.terms
			call.source += query[top.start:min(at[1], top.start+80)]
			open = open[:len(open)-1]
		case len(source) > 1 && strings.ContainsAny(source[:1], "'\"`["):
			top.terms = append(top.terms, term{word: strings.ToLower(source[1 : len(source)-1]), quote: source[0], source: source})
		default:
			top.terms = append(top.terms, term{word: strings.ToLower(source), source: source})
		}
	}
	return open[0].terms
}

func (t term) is(word string) bool { return t.quote == 0 && t.word == word }
func (t term) endsOperand() bool   { return t.quote == 0 && operandEnds[t.word] }

func (t term) isFunctionName() bool {
	return !t.called && t.quote == 0 && !t.endsOperand() && t.word[0] >= 'a' && t.word[0] <= 'z'
}

func operandAfter(terms []term) []term {
	if end := slices.IndexFunc(terms, term.endsOperand); end >= 0 {
		return terms[:end]
	}
	return terms
}

func operandBefore(terms []term) []term {
	start := len(terms)
	for start > 0 && !terms[start-1].endsOperand() {
		start--
	}
	return terms[start:]
}

// timeForm names what makes an expression a time with our T, and what makes it one with SQLite's space.
type timeForm struct{ ours, spaced string }

func (f timeForm) or(other timeForm) timeForm {
	return timeForm{cmp.Or(f.ours, other.ours), cmp.Or(f.spaced, other.spaced)}
}

func formOfText(text, name string) (f timeForm) {
	if ourTime.MatchString(text) {
		f.ours = name
	} else if spacedTime.MatchString(text) {
		f.spaced = name
	}
	return f
}

// timeCheck follows names by their spelling alone, without SQL's scopes.
type timeCheck struct {
	reader *Reader
	params Params
	// tablesWith lists, for each column, those of the query's tables that have it.
	tablesWith map[string][]string
	// aliases are the expressions before AS.
	aliases  map[string][]term
	known    map[string]timeForm
	warnings []string
}

// checkTimes warns of comparisons between the two forms of a time, in the query and in the user's views that it reads.
// A space sorts before a T, so within a day they give wrong answers.
func (r *Reader) checkTimes(s schema, query string, params Params) []string {
	c := &timeCheck{reader: r, params: params.withDefaults(query), tablesWith: map[string][]string{}, aliases: map[string][]term{}, known: map[string]timeForm{}}
	ourViews, _ := column[string](&r.session, "SELECT view_name FROM _views") // It may be any SQLite file.
	parts := append([]definition{{query: query}}, s.namedIn(query)...)
	for _, part := range parts {
		if part.query == "" {
			columns, _ := column[string](&r.session, "SELECT lower(name) FROM pragma_table_info(?)", part.name)
			for _, name := range columns {
				c.tablesWith[name] = append(c.tablesWith[name], part.name)
			}
		}
	}
	terms := make([][]term, len(parts))
	for i, part := range parts {
		terms[i] = termsOf(part.query)
		c.noteAliases(terms[i], i == 0)
	}
	for i, part := range parts {
		if i == 0 {
			c.compare(terms[i], "")
		} else if !slices.Contains(ourViews, part.name) {
			c.compare(terms[i], " in the view "+part.name)
		}
	}
	return c.warnings
}

// noteAliases lets a column win over a name that the outermost SELECT gives, as WHERE does.
func (c *timeCheck) noteAliases(terms []term, outermost bool) {
	for i, t := range terms {
		c.noteAliases(t.inner, false)
		if !t.is("as") || i+1 == len(terms) || terms[i+1].called {
			continue
		}
		if name := terms[i+1].word; !outermost || c.tablesWith[name] == nil {
			c.aliases[name] = append(c.aliases[name], term{called: true, inner: operandBefore(terms[:i])})
		}
	}
}

func (c *timeCheck) compare(terms []term, where string) {
	for i, t := range terms {
		c.compare(t.inner, where)
		if t.is("date_trunc") && len(t.inner) == 3 && t.inner[2].is("local_time") {
			c.warn("date_trunc() works in the file's time zone itself, so local_time() inside it%s shifts the time twice; write local_time(date_trunc(…))", where)
		}
		if t.quote != 0 || !comparing[t.word] {
			continue
		}
		before, after := terms[:i], terms[i+1:]
		if i > 0 && before[i-1].is("not") {
			before = before[:i-1]
		}
		if len(after) > 0 && after[0].is("not") {
			after = after[1:]
		}
		left, right := operandBefore(before), operandAfter(after)
		c.judge(left, right, where)
		if t.is("between") && len(right) < len(after) {
			c.judge(left, operandAfter(after[len(right)+1:]), where)
		}
	}
}

func (c *timeCheck) judge(left, right []term, where string) {
	a, b := c.formOf(left), c.formOf(right)
	if a.ours == "" || b.spaced == "" {
		a, b = b, a
	}
	if a.ours != "" && a.spaced == "" && b.spaced != "" {
		c.warn("%.80s is compared with %.80s%s, which has a space where stored times have a T, so rows of the same day compare wrongly; "+
			"use ago('1d'), now() or strftime('%%FT%%TZ', …), or put datetime() around both sides", a.ours, b.spaced, where)
	}
}

func (c *timeCheck) warn(format string, args ...any) {
	const most = 3
	if warning := fmt.Sprintf(format, args...); len(c.warnings) < most && !slices.Contains(c.warnings, warning) {
		c.warnings = append(c.warnings, warning)
	}
}

func (c *timeCheck) formOf(terms []term) (f timeForm) {
	for i, t := range terms {
		switch {
		case t.is("from"):
			return f
		case t.is("||"), t.is("-"), t.is("+"):
			return timeForm{}
		case t.is("over"), i > 0 && terms[i-1].is("as"), i+1 < len(terms) && terms[i+1].is("."):
		default:
			f = f.or(c.formOfTerm(t))
		}
	}
	return f
}

func (c *timeCheck) formOfTerm(t term) timeForm {
	hasFormat := func(format *regexp.Regexp) bool {
		return t.word == "strftime" && len(t.inner) > 0 && format.MatchString(t.inner[0].word)
	}
	switch {
	case t.is("current_timestamp"), t.called && t.word == "datetime", hasFormat(spacedFormat):
		return timeForm{spaced: t.source}
	case t.called && slices.Contains([]string{"now", "ago", "local_time", "date_trunc"}, t.word), hasFormat(ourFormat):
		return timeForm{ours: t.source}
	case t.called && (t.word == "" || passing[t.word]):
		return c.formOf(t.inner)
	case t.called, t.endsOperand(), t.word == "":
		return timeForm{}
	case t.quote == '\'':
		return formOfText(strings.ToUpper(t.word), t.source)
	case t.quote == 0 && strings.ContainsAny(t.word[:1], ":@$"):
		return formOfText(c.params[t.source[1:]], t.source)
	}
	f, known := c.known[t.word]
	if !known {
		// An alias may be defined by the column of its own name.
		c.known[t.word] = c.columnForm(t.word)
		if f = c.known[t.word]; c.aliases[t.word] != nil {
			f = c.formOf(c.aliases[t.word])
		}
		if f.ours != "" {
			f.ours = t.word
		}
		c.known[t.word] = f
	}
	return f
}

// columnForm goes by the type of a column of ours, and by the first rows of any other.
func (c *timeCheck) columnForm(name string) (f timeForm) {
	file := &c.reader.session
	for _, table := range c.tablesWith[name] {
		if isTime, _ := scalar[bool](file, "SELECT type GLOB 'time*' FROM _columns WHERE table_name = ? AND column_name = ?", table, name); isTime {
			f.ours = name
			continue
		}
		sample, _ := scalar[string](file, fmt.Sprintf("SELECT substr(v, 1, 20) FROM (SELECT %s AS v FROM %s LIMIT 100) WHERE v != '' LIMIT 1", Quote(name), Quote(table)))
		f = f.or(formOfText(sample, name))
	}
	return f
}
