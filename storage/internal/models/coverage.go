package models

import (
	"strings"
	"text/template"

	"tapdeck/storage/internal/file"
)

// coverageSQL is what a model can ask about the reading of :stream; sources.Model describes each.
// They read the bookmark as the query runs, so a view needs no update when a range is fetched.
// A stream that only extracts have read has no start, and lacks nothing that was wanted.
var coverageSQL = map[string]string{
	// The tail is fetched though it has yet to settle. With a long lag it is all there is.
	"fetched": `SELECT from_time, coalesce((SELECT max(:to) FROM json_each(:state, '$.provisional')
      WHERE :from <= c.to_time AND :to > c.to_time), c.to_time) AS to_time
    FROM _coverage c WHERE stream = :stream
    UNION ALL SELECT :from, :to FROM json_each(:state, '$.provisional')
    WHERE :from <= :start AND NOT EXISTS (SELECT 1 FROM _coverage WHERE stream = :stream)`,
	// A tail that an unfinished pass has left apart from the rest would look like a gap.
	"fetchedParts": `WITH book(state) AS (SELECT :state), covered AS (
      SELECT part, :from AS from_time, :to AS to_time
      FROM (SELECT p.key AS part, r.value FROM book, json_each(state, '$.covered') p, json_each(p.value) r WHERE r.type = 'object')
    ), others AS (
      SELECT value FROM book, json_each(state, '$.expired')
      UNION ALL SELECT value FROM book, json_each(state, '$.provisional') WHERE coalesce(:from <= (SELECT max(to_time) FROM covered), 1)
    ), selected(part) AS (
      SELECT p.value FROM book, json_each(coalesce(json_extract(state, '$.parts'), '["*"]')) p
    )
    SELECT * FROM covered UNION ALL SELECT part, :from, :to FROM others, selected`,
	"start": `:start`,
	// No vendor's purge is exact to the hour, and a start at its limit always grazes it.
	"expiredTo": `(SELECT max(:to) FROM (
      SELECT value FROM json_each(:state, '$.faded')
      UNION ALL SELECT value FROM json_each(:state, '$.expired'))
    WHERE strftime('%s', :to) - strftime('%s', :from) >= 3600)`,
	"gapless": `(SELECT start IS NULL OR EXISTS (SELECT 1 FROM json_each(state, '$.provisional') WHERE :from <= start)
      OR (SELECT max(from_time) <= start FROM _coverage WHERE stream = :stream AND from_time < strftime(:layout, json_extract(state, '$.wanted.to')))
    FROM (SELECT state, strftime(:layout, json_extract(state, '$.wanted.from')) AS start FROM (SELECT :state AS state)))`,
	"finished": `(SELECT json_extract(state, '$.start_at') IS NULL OR json_extract(state, '$.last_pass') IS NOT NULL FROM (SELECT :state AS state))`,
	"narrowed": `(json_extract(:state, '$.selection') IS NOT NULL)`,
}

// coverageFunctions are the template functions of coverageSQL, for one source's streams.
func coverageFunctions(source string) template.FuncMap {
	const layout = "'%Y-%m-%dT%H:%M:%SZ'"
	timeIn := func(object, path string) string {
		return "strftime(" + layout + ", json_extract(" + object + ", '" + path + "'))"
	}
	functions := template.FuncMap{}
	for name, sql := range coverageSQL {
		functions[name] = func(stream string) string {
			stream = file.Literal(source + "_" + stream)
			state := "(SELECT state FROM _bookmarks WHERE stream = " + stream + " AND json_valid(state))"
			return strings.NewReplacer(":stream", stream, ":state", state, ":layout", layout, ":start", timeIn(state, "$.wanted.from"),
				":from", timeIn("value", "$.from"), ":to", timeIn("value", "$.to")).Replace(sql)
		}
	}
	return functions
}
