package query

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"tapdeck/internal/names"
	"tapdeck/internal/parse"
	"tapdeck/storage/internal/file"
	"tapdeck/storage/sqltext"
)

// How SQLite's messages start.
const noSuchColumn, noSuchTable = "no such column: ", "no such table: "

// UnknownTableError is an Error for a table that the file lacks. Known are the tables and views that it has.
type UnknownTableError struct {
	Name  string
	Known []string
	// Lacking has the streams that each model not yet made is waiting for.
	Lacking map[string][]string
}

func (e *UnknownTableError) Error() string {
	if nearest, found := parse.NearestName(e.Name, e.Known); found {
		return fmt.Sprintf("%s%s; did you mean %s?", noSuchTable, e.Name, nearest)
	}
	return noSuchTable + e.Name + "; SELECT name FROM sqlite_schema lists what the file has"
}

func (e *UnknownTableError) Unwrap() error { return &Error{e.Error()} }

// unknownName returns what follows the start of an Error's message.
func unknownName(err error, start string) (name string, found bool) {
	if mistake, ok := errors.AsType[*Error](err); ok {
		return strings.CutPrefix(mistake.Message, start)
	}
	return "", false
}

// advise adds to an error about an unknown name what was probably meant.
func (r *Reader) advise(err error, s schema, query string) error {
	if name, found := unknownName(err, noSuchTable); found {
		unknown := &UnknownTableError{Name: strings.TrimPrefix(name, "main.")}
		for _, d := range s {
			unknown.Known = append(unknown.Known, d.name)
		}
		slices.Sort(unknown.Known)
		unknown.Lacking, _ = MissingModels(r.conn.Path) // The name is unknown either way.
		return unknown
	}
	name, found := unknownName(err, noSuchColumn)
	if rest, joining := unknownName(err, "cannot join using column "); joining {
		name, _, found = strings.Cut(rest, " - ")
	}
	if hint := dialectHint(query); hint != "" && errors.As(err, new(*Error)) {
		return &Error{err.Error() + "; " + hint}
	}
	if near, unparsed := unknownName(err, "near "); unparsed {
		return &Error{err.Error() + "; " + syntaxAdvice(query, near)}
	}
	if !found {
		return err
	}
	named := s.addNamed(nil, query)
	if len(named) == 0 {
		return err
	}
	return &Error{err.Error() + "; " + r.vocabularyOf(named).advice(name, named[0].name)}
}

// syntaxAdvice looks for a mistyped keyword at the word that SQLite names, or just before it.
func syntaxAdvice(query, near string) string {
	clauses := []string{"SELECT", "FROM", "WHERE", "GROUP", "ORDER", "HAVING", "LIMIT", "DISTINCT"}
	code := sqltext.Code(query)
	for i, t := range code {
		if !strings.HasPrefix(near, `"`+t.Source+`"`) {
			continue
		}
		for _, word := range slices.Backward(code[max(i-1, 0) : i+1]) {
			clause, found := parse.Nearest(word.Source, clauses)
			if found && len(word.Source) >= len(clause)-1 && strings.EqualFold(word.Source[:1], clause[:1]) && !slices.ContainsFunc(code, func(t sqltext.Token) bool { return t.Is(clause) }) {
				return "did you mean " + clause + "?"
			}
		}
	}
	return "look there, and just before it, for a missing or extra comma, bracket or word"
}

// dialectHint knows how other databases spell dates.
func dialectHint(query string) string {
	code := sqltext.Code(query)
	for i := 1; i < len(code); i++ {
		switch before, t := code[i-1], code[i]; {
		case before.Is("INTERVAL") && (t.Kind == sqltext.Text || t.Kind == sqltext.Number):
			return "SQLite has no INTERVAL: for a time before now, write such as ago('7d')"
		case before.Is(":") && strings.EqualFold(t.Source, ":date"):
			return "SQLite has no ::date: put the time in local_day()"
		}
	}
	return ""
}

// advice takes a name that may have a table before it, and dots of its own.
func (v vocabulary) advice(name, firstRelation string) string {
	last := name
	for rest, more := name, true; more; _, rest, more = strings.Cut(rest, ".") {
		if p, found := v.spellings[strings.ToLower(rest)]; found {
			return p.advice(rest)
		}
		last = rest
	}
	for _, word := range []string{last, name} {
		if nearest, found := parse.NearestName(names.SnakeCase(word), v.columns); found && !strings.EqualFold(nearest, last) {
			return "did you mean " + sqltext.Name(nearest) + "?"
		}
	}
	return fmt.Sprintf("SELECT name FROM pragma_table_info(%s) lists the columns", file.Literal(firstRelation))
}

func (p columnRef) advice(spelling string) string {
	if strings.EqualFold(spelling, p.column) {
		return fmt.Sprintf("%s is a column of %s, which this part of the query does not read", p.column, p.relation)
	}
	return fmt.Sprintf("that is the API's spelling; the column of %s is %s", p.relation, p.column)
}

// checkQuotes refuses a name in double quotes that SQLite would take as text, because no column has it:
// in the query, or in a view of the user's that it reads.
func (r *Reader) checkQuotes(s schema, query string, ourViews []string) error {
	for _, part := range append([]definition{{query: query}}, s.namedIn(query)...) {
		if slices.Contains(ourViews, part.name) {
			continue
		}
		quoted := slices.DeleteFunc(sqltext.Code(part.query), func(t sqltext.Token) bool { return t.Source[0] != '"' })
		name, found := r.firstText(part.query, quoted)
		if !found {
			continue
		}
		message := fmt.Sprintf("%s%.200s", noSuchColumn, sqltext.Quote(name))
		if part.name != "" {
			message += " in the view " + part.name
		}
		return &Error{message + "; " + r.vocabularyOf(s.addNamed(nil, part.query)).quotedAdvice(name)}
	}
	return nil
}

func (v vocabulary) quotedAdvice(name string) string {
	if p, found := v.spellings[strings.ToLower(name)]; found {
		return p.advice(name)
	}
	// Any two short words are near each other.
	const longEnough = 4
	if nearest, found := parse.NearestName(names.SnakeCase(name), v.columns); found && len(name) >= longEnough && !strings.EqualFold(nearest, name) {
		return fmt.Sprintf("did you mean %s? If it is text, write it in single quotes", sqltext.Name(nearest))
	}
	return "text goes in single quotes: write " + file.Literal(name)
}

// firstText asks SQLite which of the tokens it takes as text, by putting them in backticks, where it never does.
func (r *Reader) firstText(query string, quoted []sqltext.Token) (text string, found bool) {
	if len(quoted) == 0 {
		return "", false
	}
	var strict strings.Builder
	from := 0
	for _, t := range quoted {
		strict.WriteString(query[from:t.Start] + " `" + strings.ReplaceAll(t.Value(), "`", "``") + "` ")
		from = t.End
	}
	text, found = unknownName(r.tryPrepare(strict.String()+query[from:]), noSuchColumn)
	return text, found && slices.ContainsFunc(quoted, func(t sqltext.Token) bool { return t.Value() == text })
}
