package query

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize/english"

	"tapdeck/sources/row"
	"tapdeck/storage"
	"tapdeck/storage/internal/file"
	"tapdeck/storage/internal/models"
	"tapdeck/storage/sqltext"
)

// past puts temporary views of the tables as they were in front of the file's own.
// A stored view would ignore them, so each of those is made again as a temporary one too.
type past struct {
	conn *file.Conn
	at   time.Time
	zone *time.Location
	// reached is what the statement can read, and older the views that were temporary already.
	reached schema
	older   []string
	// tables are those of the streams, by name. versionsOf leads to one from the name of its versions.
	tables     map[string]tableHistory
	versionsOf map[string]string
	// shadowed are the names, in lower case, that now lead to the past.
	shadowed map[string]bool
}

// numbered starts the name of a view of events that has their rowid as a column, for the models that use it.
const numbered = "_numbered_"

// goBack has the connection answer as of a time from now on, and returns the statement to run in place of run.
func (r *Result) goBack(at time.Time, s schema, run string) (string, error) {
	conn := r.reader.conn
	records, err := streamTables(conn)
	if err != nil {
		return "", err
	}
	p := past{conn: conn, at: at, zone: r.Zone(), tables: map[string]tableHistory{}, versionsOf: map[string]string{}, shadowed: map[string]bool{}}
	if p.reached, p.older, err = reachedBy(conn, s, run); err != nil {
		return "", conn.Explain(err)
	}
	for name, record := range records {
		if p.reached[name].name == "" && p.reached[record.Layout.Versions].name == "" {
			continue
		}
		if p.tables[name], err = historyOf(conn, record); err != nil {
			return "", conn.Explain(err)
		}
		if record.Layout.Versions != "" {
			p.versionsOf[record.Layout.Versions] = name
		}
	}
	streams, others := p.sort(r.Tables, s)
	if err := p.check(streams); err != nil {
		return "", err
	}
	if len(others) > 0 {
		r.Warnings = append(r.Warnings, "no sync fills "+english.WordSeries(others, "or")+", so the rows there are today's")
	}
	if r.Note, err = p.betweenSyncs(streams); err != nil {
		return "", conn.Explain(err)
	}
	// What the file says of its streams is about the tables themselves, which are about to be hidden.
	saved, filling, savedErr := r.readSaved()
	r.saved = func() (storage.Saved, []string, error) { return saved, filling, savedErr }
	err = r.reader.unconfined(func() error {
		return errors.Join(p.shadowTables(), p.shadowCoverage(), p.shadowTotals(), p.shadowViews())
	})
	return p.respell(run, false), conn.Explain(err)
}

// reachedBy takes every word or text in a statement, and in the views that it names, for a name: it must miss none.
// In an older tapdeck's file, today's models already stand in front of the stored ones.
func reachedBy(conn *file.Conn, stored schema, sql string) (reached schema, temporary []string, err error) {
	var d definition
	all := maps.Clone(stored)
	err = conn.Each("SELECT name, sql FROM sqlite_temp_schema WHERE type = 'view'", nil, []any{&d.name, &d.query}, func() error {
		all[strings.ToLower(d.name)], temporary = d, append(temporary, d.name)
		return nil
	})
	reached = schema{}
	for texts := []string{sql}; len(texts) > 0; texts = texts[1:] {
		for _, t := range sqltext.Code(texts[0]) {
			name := strings.ToLower(t.Value())
			if named, found := all[name]; found && reached[name].name == "" {
				reached[name], texts = named, append(texts, named.query)
			}
		}
	}
	return reached, temporary, err
}

// sort divides the tables that a statement reads into the streams' and the user's.
func (p past) sort(tables []string, s schema) (streams, others []string) {
	for _, name := range tables {
		d, stored := s[strings.ToLower(name)]
		name = cmp.Or(p.versionsOf[name], name)
		if _, ours := p.tables[name]; ours {
			streams = append(streams, name)
		} else if stored && d.query == "" && !strings.HasPrefix(name, "_") {
			others = append(others, name)
		}
	}
	return streams, others
}

// check refuses a time at which one of the tables is not known.
func (p past) check(streams []string) error {
	first, err := file.Scalar[string](p.conn, "SELECT coalesce(min(since), '') FROM _history")
	if err != nil {
		return p.conn.Explain(err)
	}
	subject := "the file's history"
	earliest, _ := row.ParseTime([]byte(first))
	for _, name := range streams {
		h := p.tables[name]
		if !h.hasPast() {
			return h.errNoHistory()
		}
		if !h.since.Before(earliest) && h.versions != "" {
			subject, earliest = "the history of "+name, h.since
		}
	}
	if p.at.Before(earliest) {
		return &Error{fmt.Sprintf("%s is before %s begins; the earliest time is %s", spellMoment(p.at, p.zone), subject, spellMoment(earliest, p.zone))}
	}
	return nil
}

// betweenSyncs says how near to the time the tables were read.
func (p past) betweenSyncs(streams []string) (string, error) {
	var before, after string
	var during bool
	err := p.conn.Scan(fmt.Sprintf(`SELECT coalesce(max(ended_at) FILTER (WHERE ended_at <= %[1]s), ''), coalesce(min(ended_at) FILTER (WHERE ended_at > %[1]s), ''),
		coalesce(max(started_at <= %[1]s AND ended_at > %[1]s), 0) FROM _syncs WHERE table_name IN (%[2]s) OR ?`, stamp(p.at), file.TextList(streams)),
		[]any{len(streams) == 0}, &before, &after, &during)
	spell := func(ended string) string {
		t, _ := row.ParseTime([]byte(ended))
		return spellMoment(t, p.zone)
	}
	note := "as of " + spellMoment(p.at, p.zone)
	switch {
	case before != "" && after != "":
		note += ", between the syncs of " + spell(before) + " and " + spell(after)
	case before != "":
		note += ", after the last sync, of " + spell(before)
	case after != "":
		note += ", before the sync of " + spell(after)
	}
	if during {
		note += ", which was under way"
	}
	return note, err
}

func (p past) shadow(name, query string) error {
	p.shadowed[strings.ToLower(name)] = true
	return p.conn.Exec("CREATE TEMP VIEW " + sqltext.Quote(name) + " AS " + query)
}

func (p past) shadowTables() (err error) {
	for name, h := range p.tables {
		if !h.hasPast() {
			continue
		}
		err = errors.Join(err, p.shadow(name, h.rowsAt(p.at, "")))
		if h.versions != "" {
			err = errors.Join(err, p.shadow(h.versions, fmt.Sprintf("SELECT * FROM main.%s WHERE +_valid_to <= %s", sqltext.Quote(h.versions), stamp(p.at))))
		} else {
			err = errors.Join(err, p.shadow(numbered+name, h.rowsAt(p.at, ", _rowid_ AS rowid")))
		}
	}
	return err
}

// shadowCoverage ends what was fetched at the time, so that no model takes a day that it cuts short for a whole one.
func (p past) shadowCoverage() error {
	if p.reached["_coverage"].name == "" && p.reached["_bookmarks"].name == "" {
		return nil
	}
	end := file.Literal(p.end().Format(row.SecondsLayout))
	err := errors.Join(
		p.shadow("_coverage", fmt.Sprintf("SELECT stream, from_time, min(to_time, %s) AS to_time, selection FROM main._coverage WHERE from_time < %[1]s", end)),
		p.conn.Exec("CREATE TEMP TABLE _bookmarks AS SELECT * FROM main._bookmarks"))
	p.shadowed["_bookmarks"] = true
	var next struct{ stream, state string }
	bookmarks, readErr := file.Collect(p.conn, &next, "SELECT stream, state FROM main._bookmarks", nil, &next.stream, &next.state)
	for _, b := range bookmarks {
		err = errors.Join(err, p.conn.Exec("UPDATE temp._bookmarks SET state = ? WHERE stream = ?", string(p.cutRanges([]byte(b.state))), b.stream))
	}
	return errors.Join(err, readErr)
}

// shadowTotals hides the marks by which models take their stored totals, which are today's.
func (p past) shadowTotals() error {
	if p.reached["_memory"].name == "" {
		return nil
	}
	return p.shadow("_memory", "SELECT * FROM main._memory WHERE key NOT GLOB "+file.Literal(models.TotalsPrefix+"*"))
}

// end is the first whole second that the past does not hold all of.
func (p past) end() time.Time { return p.at.Add(time.Millisecond).Truncate(time.Second).UTC() }

// cutRanges ends every listed range in some JSON.
func (p past) cutRanges(value json.RawMessage) json.RawMessage {
	var object map[string]json.RawMessage
	var ranges []map[string]json.RawMessage
	if json.Unmarshal(value, &object) == nil && object != nil {
		for key, member := range object {
			object[key] = p.cutRanges(member)
		}
		value, _ = json.Marshal(object)
	} else if json.Unmarshal(value, &ranges) == nil && ranges != nil {
		reaches := func(bound json.RawMessage) bool {
			var t time.Time
			return json.Unmarshal(bound, &t) == nil && !t.Before(p.end())
		}
		ranges = slices.DeleteFunc(ranges, func(r map[string]json.RawMessage) bool { return reaches(r["from"]) })
		for _, r := range ranges {
			if reaches(r["to"]) {
				r["to"], _ = json.Marshal(p.end())
			}
		}
		value, _ = json.Marshal(ranges)
	}
	return value
}

func (p past) shadowViews() error {
	views := maps.Clone(p.reached)
	maps.DeleteFunc(views, func(_ string, d definition) bool { return d.query == "" })
	for name := range views {
		p.shadowed[name] = true
	}
	ours, err := file.Column[string](p.conn, "SELECT name"+file.OurViews)
	for _, view := range views {
		usesRowids := slices.Contains(slices.Concat(ours, p.older), view.name) && strings.Contains(view.query, "rowid")
		err = errors.Join(err, p.conn.Exec("DROP VIEW IF EXISTS temp."+sqltext.Quote(view.name)),
			p.conn.Exec("CREATE TEMP"+p.respell(view.query[len("CREATE"):], usesRowids)))
	}
	return err
}

// timeArgument is the place of the time among the arguments of SQLite's functions, which take the present without one.
var timeArgument = map[string]int{"date": 0, "time": 0, "datetime": 0, "julianday": 0, "unixepoch": 0, "timediff": 0, "strftime": 1}

// respell closes the ways around the temporary views: the name of the file's own schema, and SQLite's clock.
func (p past) respell(sql string, withRowids bool) string {
	type call struct {
		takesTime bool
		// lacking counts the arguments that have yet to start, up to the time.
		lacking int
	}
	var respelt strings.Builder
	calls, now, done := []call{{}}, stamp(p.at), 0
	code := slices.Concat([]sqltext.Token{{}}, sqltext.Code(sql), []sqltext.Token{{}, {}})
	for i := 1; i < len(code)-2; i++ {
		before, t, inner := code[i-1], code[i], &calls[len(calls)-1]
		text, word := t.Source, strings.ToLower(t.Value())
		if before.Is("(", ",") && !t.Is(")") {
			inner.lacking--
		}
		switch {
		case t.Is("("):
			place, takesTime := timeArgument[strings.ToLower(before.Name())]
			calls = append(calls, call{takesTime, place + 1})
		case t.Is(")") && len(calls) > 1:
			if inner.takesTime && inner.lacking > 0 && before.Is("(") {
				text = now + text
			} else if inner.takesTime && inner.lacking > 0 {
				text = ", " + now + text
			}
			calls = calls[:len(calls)-1]
		case t.Kind == sqltext.Text && word == "now" && before.Is("(", ",") && slices.ContainsFunc(calls, func(c call) bool { return c.takesTime }):
			text = now
		case t.Is("CURRENT_DATE", "CURRENT_TIME", "CURRENT_TIMESTAMP") && !before.Is(".", "AS"):
			text = map[string]string{"current_date": "date", "current_time": "time", "current_timestamp": "datetime"}[word] + "(" + now + ")"
		case word == "main" && code[i+1].Is(".") && p.shadowed[strings.ToLower(code[i+2].Value())]:
			text = " temp"
		case withRowids && before.Is("FROM", "JOIN") && p.shadowed[numbered+word]:
			text = sqltext.Quote(numbered + word)
		}
		respelt.WriteString(sql[done:t.Start] + text)
		done = t.End
	}
	return respelt.String()
}
