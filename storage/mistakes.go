package storage

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"tapdeck/internal/parse"
	"tapdeck/sources"
)

// How SQLite's messages start.
const noSuchColumn, noSuchTable = "no such column: ", "no such table: "

// UnknownTableError is a QueryError for a table that the file lacks. Known are the tables and views that it has.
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

func (e *UnknownTableError) Unwrap() error { return &QueryError{e.Error()} }

// unknownName returns what follows the start of a QueryError's message.
func unknownName(err error, start string) (name string, found bool) {
	if mistake, ok := errors.AsType[*QueryError](err); ok {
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
		unknown.Lacking, _ = MissingModels(r.path) // The name is unknown either way.
		return unknown
	}
	name, found := unknownName(err, noSuchColumn)
	if rest, joining := unknownName(err, "cannot join using column "); joining {
		name, _, found = strings.Cut(rest, " - ")
	}
	if !found {
		return err
	}
	named := s.namedIn(query)
	if len(named) == 0 {
		return err
	}
	return &QueryError{err.Error() + "; " + r.vocabularyOf(named).advice(name, named[0].name)}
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
		if nearest, found := parse.NearestName(sources.SnakeCase(word), v.columns); found && !strings.EqualFold(nearest, last) {
			return "did you mean " + nearest + "?"
		}
	}
	return fmt.Sprintf("SELECT name FROM pragma_table_info(%s) lists the columns", literal(firstRelation))
}

func (p columnRef) advice(spelling string) string {
	if strings.EqualFold(spelling, p.column) {
		return fmt.Sprintf("%s is a column of %s, which this part of the query does not read", p.column, p.relation)
	}
	return fmt.Sprintf("that is the API's spelling; the column of %s is %s", p.relation, p.column)
}

// checkQuotes deals with the names in double quotes that SQLite takes as text, because no column has them.
// It refuses an API's spelling and warns of the others, in the query and in the views that it reads.
func (r *Reader) checkQuotes(s schema, query string) (warnings []string, err error) {
	named := s.namedIn(query)
	for _, part := range append([]definition{{query: query}}, named...) {
		quoted := slices.DeleteFunc(tokensOf(part.query), func(t token) bool { return t.quote != '"' })
		text, found := r.firstText(part.query, quoted)
		if !found {
			continue
		}
		v, where := r.vocabularyOf(s.namedIn(part.query)), ""
		if part.name != "" {
			where = " in the view " + part.name
		}
		spellings := slices.DeleteFunc(slices.Clone(quoted), func(t token) bool { return v.spellings[strings.ToLower(t.text)] == columnRef{} })
		if spelling, found := r.firstText(part.query, spellings); found {
			return nil, &QueryError{noSuchColumn + Quote(spelling) + where + "; " + v.spellings[strings.ToLower(spelling)].advice(spelling)}
		}
		// Each costs a pass over the query.
		const mostNamed = 5
		for n := 0; found && n < mostNamed; n++ {
			advice := "put text in single quotes"
			// Any two short words are near each other.
			const longEnough = 4
			if nearest, found := parse.Nearest(sources.SnakeCase(text), v.columns); found && len(text) >= longEnough {
				advice = fmt.Sprintf("did you mean %s? If not, %s", nearest, advice)
			}
			warnings = append(warnings, fmt.Sprintf(`"%.60s"%s is no column, so it is taken as text; %s`, text, where, advice))
			quoted = slices.DeleteFunc(quoted, func(t token) bool { return t.text == text })
			text, found = r.firstText(part.query, quoted)
		}
		if found {
			warnings = append(warnings, "more names in double quotes"+where+" are taken as text")
		}
	}
	return warnings, nil
}

// firstText asks SQLite which of the tokens it takes as text, by putting them in backticks, where it never does.
func (r *Reader) firstText(query string, quoted []token) (text string, found bool) {
	if len(quoted) == 0 {
		return "", false
	}
	var strict strings.Builder
	from := 0
	for _, t := range quoted {
		strict.WriteString(query[from:t.start] + " `" + strings.ReplaceAll(t.text, "`", "``") + "` ")
		from = t.end
	}
	text, found = unknownName(r.tryPrepare(strict.String()+query[from:]), noSuchColumn)
	return text, found && slices.ContainsFunc(quoted, func(t token) bool { return t.text == text })
}
