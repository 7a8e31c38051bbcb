package query

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/dustin/go-humanize/english"

	"tapdeck/internal/show"
	"tapdeck/internal/span"
	"tapdeck/storage/internal/file"
	"tapdeck/storage/internal/meaning"
	"tapdeck/storage/sqltext"
)

// coverageWarnings names together the tables that lack the same dates.
func (v reviewer) coverageWarnings(tables []string, periods []meaning.Period) (warnings []string) {
	lackedBy := map[string][]string{}
	for _, table := range tables {
		if dates := v.outsideCoverage(table, periods); dates != "" {
			lackedBy[dates] = append(lackedBy[dates], table)
		}
	}
	for _, dates := range slices.Sorted(maps.Keys(lackedBy)) {
		warnings = append(warnings, fmt.Sprintf("the query asks for dates %s, which are not fetched for %s", dates, english.WordSeries(lackedBy[dates], "and")))
	}
	return warnings
}

// outsideCoverage says which of the periods that a query asks of a table of events were never fetched.
func (v reviewer) outsideCoverage(table string, periods []meaning.Period) string {
	if len(periods) == 0 {
		return ""
	}
	covered := v.coverage(table)
	if len(covered) == 0 {
		return ""
	}
	dating, first, last := v.datingColumns(table), covered[0].From, covered[len(covered)-1].To
	var lacking span.Ranges
	for _, p := range periods {
		isOfTable := slices.ContainsFunc(p.Origins, func(o meaning.Origin) bool {
			if o.Column == "" && len(dating) > 0 {
				return slices.ContainsFunc(v.schema.namedIn(sqltext.Quote(o.Table)), func(d definition) bool { return d.name == table })
			}
			return o.Table == table && slices.Contains(dating, o.Column)
		})
		// What has happened since the last sync is no news, unless it is all that is asked for.
		const tail = 24 * time.Hour
		switch {
		case !isOfTable, p.From.IsZero() && p.To.IsZero():
			continue
		case p.From.After(last.Add(tail)):
			return "after " + show.Through(last, v.reader.functions.Zone)
		case p.From.IsZero() && !p.To.After(first):
			return "before " + show.From(first, v.reader.functions.Zone)
		case p.From.IsZero():
			p.From = first
		}
		if p.To.IsZero() || p.To.After(last) {
			p.To = last
		}
		if p.From.Before(p.To) {
			lacking = lacking.With(span.Range{From: p.From, To: p.To})
		}
	}
	return lackingDates(lacking.Without(covered...), first, v.reader.functions.Zone)
}

func lackingDates(lacking span.Ranges, first time.Time, zone *time.Location) string {
	const most = 3
	var spans []string
	for _, gap := range lacking[:min(len(lacking), most)] {
		if gap.From.Before(first) {
			spans = append(spans, "before "+show.From(first, zone))
		} else {
			spans = append(spans, "from "+show.From(gap.From, zone)+" to "+show.Through(gap.To, zone))
		}
	}
	if len(lacking) > most {
		spans = append(spans, "in more gaps")
	}
	return english.WordSeries(spans, "and")
}

func (v reviewer) coverage(table string) (covered span.Ranges) {
	var from, to string
	_ = v.reader.conn.Each("SELECT from_time, to_time FROM _coverage WHERE stream = ?", []any{table}, []any{&from, &to}, func() error {
		start, startErr := time.Parse(time.RFC3339, from)
		end, endErr := time.Parse(time.RFC3339, to)
		if startErr == nil && endErr == nil {
			covered = covered.With(span.Range{From: start, To: end})
		}
		return nil
	})
	return covered
}

// datingColumns are the times of a table of events. A table of entities has none: its rows may be older than its coverage.
func (v reviewer) datingColumns(table string) []string {
	columns, _ := file.Column[string](v.reader.conn, `SELECT column_name FROM _columns WHERE table_name = ?1 AND (type GLOB 'time*' OR type = 'date')
		AND NOT EXISTS (SELECT 1 FROM pragma_table_info(?1) WHERE name = ?2)`, table, file.DeletedColumn)
	return columns
}
