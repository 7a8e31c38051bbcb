package query_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"tapdeck/sources"
	"tapdeck/sources/row"
	"tapdeck/storage/query"
	"tapdeck/sync/enginetest"
)

// december has events around the ends of December 2025, one of an hour ago and one of 30 hours ago, and tables of the user's.
func december(t *testing.T, zone string) string {
	f := newFile(t, sources.Stream{Name: "e", Key: []string{"id"}, TimeColumn: "at", Columns: []row.Column{
		{Name: "id", Type: row.Integer}, {Name: "at", Type: row.Time}, {Name: "ms", Type: row.TimeMillis},
		{Name: "ok", Type: row.Boolean}, {Name: "day", Type: row.Date}, {Name: "note", Type: row.Text}, {Name: "props", Type: row.JSON},
	}})
	ago := func(hours time.Duration) string { return time.Now().Add(-hours * time.Hour).UTC().Format(time.RFC3339) }
	for i, at := range []string{"2025-11-30T20:00:00Z", "2025-12-01T00:00:00Z", "2025-12-15T10:00:00Z", "2025-12-31T23:59:59Z", ago(30), ago(1)} {
		note := []string{at, "50", "New"}[i%3]
		f.Put(1, fmt.Sprintf(`{"id":%d,"at":%q,"ms":%[2]q,"ok":%v,"day":%q,"note":%q,"props":{"paid":%[3]v,"word":"true"}}`, i+1, at, i%2 == 0, at[:10], note))
	}
	f.Install(zone)
	enginetest.Exec(t, f.Path(), `CREATE TABLE own (seen, ends, flag, said, epoch, score TEXT);
		INSERT INTO own VALUES ('2025-12-15 09:00:00', '2025-12-15', 1, 'TRUE', 1765792800, 10), ('2025-12-15 11:00:00', NULL, 0, 'false', 1, 7);
		CREATE VIEW renamed (n, time, yes) AS SELECT id, at, ok FROM s_e;
		CREATE VIEW last_day AS SELECT id FROM s_e WHERE at <= '2025-12-31';
		INSERT INTO _coverage (stream, from_time, to_time) VALUES ('s_e', '2025-11-01T00:00:00Z', '2026-01-10T00:00:00Z'), ('s_e', '2026-01-20T00:00:00Z', '`+ago(0)+`')`)
	return f.Path()
}

// whole makes a query of a condition.
func whole(query string) string {
	if strings.HasPrefix(query, "SELECT") || strings.HasPrefix(query, "WITH") {
		return query
	}
	return "SELECT id FROM s_e e WHERE " + query
}

func answer(t *testing.T, path, query string) (rows string, warnings []string, err error) {
	const defaults = "-- :day = 2025-12-15\n-- :us = 12/31/2025\n-- :yes = true\n-- :age = 1d\n-- :none =\n-- :all = all\n-- :first = 2025-12-01\n"
	page, err := firstPage(t, path, defaults+whole(query))
	return strings.NewReplacer("[", "", "]", "").Replace(fmt.Sprint(page.Rows)), page.Warnings, err
}

func TestWhatCannotBeMeantIsRefusedWithASpellingThatIsRight(t *testing.T) {
	path := december(t, "UTC")
	// What is in braces gives way to the spelling.
	for sql, want := range map[string]string{
		"{at >= datetime('now', '-1 day')}":                          "6",
		"{DATETIME ('now', '-2 hours', '-1 minute') /* ) */ < e.ms}": "6",
		"{at NOT BETWEEN ago('1d') AND CURRENT_TIMESTAMP}":           "1 2 3 4 5",
		"{at > strftime('%Y-%m-%d %H:%M:%S', 'now', '-1 day')}":      "6",
		"{at > (SELECT datetime(max(at), '-1 day') FROM s_e)}":       "6",
		"{at < '2025-12-15 11:00:00'}":                               "1 2 3",
		"{datetime(at) >= ago('1d')}":                                "6",
		"at >= {now() - 1}":                                          "6",
		"{at + 1} > now()":                                           "6",
		"{at <= current_date - 3}":                                   "1 2 3 4",
		"{now() - at} < 1":                                           "6",
		"{at >= 2025-12-15}":                                         "3 4 5 6",
		"{20251215 = at}":                                            "3",
		"{at < 12/31/2025}":                                          "1 2 3",
		"{at >= '12/01/2025'}":                                       "2 3 4 5 6",
		"{day = '15.12.25'}":                                         "3",
		"{at < '2025/12/15'}":                                        "1 2",
		"{at >= '2025-12-2'}":                                        "3 4 5 6",
		"{at >= '2025-2-1'}":                                         "1 2 3 4 5 6",
		"{at <= 'Dec 15, 2025'}":                                     "1 2 3",
		"{at >= '2025-12-15T18:00:00+09:00'}":                        "3 4 5 6",
		"{at > 1765792800}":                                          "4 5 6",
		"{at > unixepoch('now') - 86400}":                            "6",
		"{at > strftime('%s', 'now', '-1 day')}":                     "6",
		"{at >= date('now', '-1 week')}":                             "5 6",
		"{at >= date('12/31/2025')}":                                 "4 5 6",
		"{at >= :age}":                                               "6",
		"{at = '2025-12-15'}":                                        "3",
		`{at = "2025-12-15"}`:                                        "3",
		"{at = :day}":                                                "3",
		"{at <= :us}":                                                "1 2 3 4",
		"{at <> '2025-12-15'}":                                       "1 2 4 5 6",
		"{at IS date('2025-12-15')}":                                 "3",
		"{at LIKE '12/15/2025%'}":                                    "3",
		"{day NOT LIKE '2025/12/15%'}":                               "1 2 4 5 6",
		"at LIKE {'2025-12-15 10%'}":                                 "3",
		"id < 5 AND {strftime('%d', at) IN ('1', '15')}":             "2 3",
		"id < 5 AND {strftime('%H', at) BETWEEN '9' AND '17'}":       "3",
		"{id * 1000 > '$4,000'}":                                     "5 6",
		"{id < '1,000'}":                                             "1 2 3 4 5 6",
		"{at LIKE '2025-12-15'}":                                     "3",
		"{at = '2025-12-15T10:00'}":                                  "3",
		"{at = '2025-12'}":                                           "2 3 4",
		"{at <= 2025}":                                               "1 2 3 4",
		"{at IN ('2025-12-15', '2025-12-01')}":                       "2 3",
		"{at IN (SELECT ends FROM own)}":                             "3",
		"{at BETWEEN '2025-12-01' AND '2025-12-31'}":                 "2 3 4",
		"{at BETWEEN '2025-12-01T01:00:00Z' AND '2025-12-31'}":       "3 4",
		"{ms NOT BETWEEN :first AND :day}":                           "1 4 5 6",
		"{'2025-12-15' >= (at)}":                                     "1 2 3",
		"{'12/15/2025' BETWEEN at AND ago('1d')}":                    "1 2 3",
		"{(at, id) = ('2025-12-15', 3)}":                             "3",
		"CASE {at WHEN '2025-12-15'} THEN 1 END":                     "3",
		"{day >= '2025-12-01T00:00:00Z'}":                            "2 3 4 5 6",
		"{day < date_trunc('month', '2025-12-09')}":                  "1",
		"{strftime('%Y', at) = 2025}":                                "1 2 3 4",
		"{unixepoch(at) < '2025-12-15'}":                             "1 2",
		"{ok = 'true'}":                                              "1 3 5",
		`{"FALSE" = ok}`:                                             "2 4 6",
		"{ok IN ('yes', :yes)}":                                      "1 3 5",
		"{coalesce(ok, 0) != 'true'}":                                "2 4 6",
		"{props ->> 'paid' = 'true'}":                                "1 3 5",
		"at > {now() - 24 * 3600}":                                   "6",
		"{at <= 'December 2025'}":                                    "1 2 3 4",
		"{lower(ok) = 'true'}":                                       "1 3 5",
		"{CAST(ok AS text) = 'false'}":                               "2 4 6",
		"{coalesce(at, '1970-01-01') = '2025-12-15'}":                "3",
		"{'id'} > 4":                                                 "5 6",
		"{note != NULL}":                                             "1 2 3 4 5 6",
		"{cast(at AS date)} = '2025-12-15'":                          "3",
		"at < {CAST('2025-12-15' AS DATE)}":                          "1 2",
		"{CAST(at AS timestamp)} > ago('1d')":                        "6",

		"SELECT id FROM s_e GROUP BY 1 HAVING {count(*) < '1'}":                                                                                   "",
		"SELECT n FROM renamed r WHERE {r.time = '2025-12-15'}":                                                                                   "3",
		"SELECT n FROM (SELECT * FROM renamed) WHERE {yes = 'true'}":                                                                              "1 3 5",
		"SELECT count(*) FILTER (WHERE {at = '2025-12-15'}) FROM s_e":                                                                             "1",
		"SELECT max(at) latest FROM s_e WHERE id < 4 HAVING {latest = '2025-12-15'}":                                                              "2025-12-15T10:00:00Z",
		"SELECT count(*) FROM s_e JOIN own ON {seen < at} AND id = 3":                                                                             "1",
		"SELECT id FROM s_e JOIN own o ON {o.ends = at}":                                                                                          "3",
		"SELECT id FROM s_e WHERE EXISTS (SELECT 1 FROM own WHERE {at <= ends})":                                                                  "1 2 3",
		"SELECT flag FROM own WHERE {flag = 'true'}":                                                                                              "1",
		"SELECT flag FROM own WHERE {score >= 9}":                                                                                                 "1",
		"SELECT flag FROM own WHERE {said = true}":                                                                                                "1",
		"SELECT flag FROM own WHERE {epoch >= '2025-12-15'}":                                                                                      "1",
		"SELECT flag FROM own WHERE {seen = '2025-12-15'}":                                                                                        "1 0",
		"WITH a AS (SELECT * FROM b), b (t, n) AS (SELECT at, id FROM s_e) SELECT n FROM a WHERE {t = :day}":                                      "3",
		"WITH p AS (SELECT datetime('now', '-1 day') AS since) SELECT id FROM p, s_e WHERE {since < at}":                                          "6",
		"SELECT count(*) FROM (SELECT at FROM s_e UNION ALL SELECT ms FROM s_e) WHERE {at = '2025-12-15'}":                                        "2",
		"WITH RECURSIVE d (x) AS (SELECT :first UNION SELECT date(x, '+1 day') FROM d LIMIT 15) SELECT id FROM d JOIN s_e ON {x = at} ORDER BY 1": "2 3",
	} {
		before, rest, _ := strings.Cut(sql, "{")
		typed, after, _ := strings.Cut(rest, "}")
		_, _, err := answer(t, path, before+typed+after)
		if _, refused := errors.AsType[*query.Error](err); !refused {
			t.Errorf("%s gave %v", sql, err)
			continue
		}
		_, spelling, _ := strings.Cut(err.Error(), "; write ")
		spelling, _, _ = strings.Cut(spelling, " or ")
		if got, _, rerun := answer(t, path, before+spelling+after); got != want || rerun != nil {
			t.Errorf("%s\n%v\nwhich gives %q, %v; want %q", sql, err, got, rerun, want)
		}
	}
	_, _, err := answer(t, path, "SELECT * FROM last_day")
	wantError(t, err, "in the view last_day", "local_day(at) <= '2025-12-31'")
	_, _, err = answer(t, path, "at >= '12/01/2025'")
	wantError(t, err, "'2025-12-01' or local_day(at) >= '2025-01-12'")
	_, _, err = answer(t, path, "SELECT id FROM s_e JOIN (SELECT ends AS at FROM own) USING (at)")
	wantError(t, err, "local_day(")
}

func TestWhatMayBeMeantRunsAndIsRight(t *testing.T) {
	path := december(t, "UTC")
	for query, want := range map[string]string{
		"at >= '2025-12-01' AND at < '2026-01-01'":                                "2 3 4",
		"at >= '2025-12' AND at < '2026'":                                         "2 3 4",
		"at < 2026 AND at > 0 AND at != '' AND at != 'never'":                     "1 2 3 4",
		"at BETWEEN :day AND date(:day, '+1 day')":                                "3",
		"at BETWEEN '2025-12-15' AND '9999-12-31'":                                "3 4 5 6",
		"at BETWEEN '2025-11-01' AND '2025-11-31'":                                "1",
		"at BETWEEN '2025-12-01' AND '2025-12-31T23:59:59'":                       "2 3 4",
		"at BETWEEN '2025-12-01T00:00:00.000Z' AND '2025-12-31T23:59:59.999Z'":    "2 3 4",
		"at >= '2025-12-01T00:00:00.500Z' AND at <= '2025-12-31T24'":              "3 4",
		"ms >= '2025-12-01T00:00:00Z' AND ms < '2025-12-15T10:00:00+00:00'":       "2",
		"ms IN ('2025-12-15T10:00:00Z', '2025-12-01T00:00:00')":                   "2 3",
		"at <= :day || 'T23:59:59Z' AND at >= '2025-12-01 00:00:00'":              "2 3",
		"at >= datetime('now', '-9 days', 'start of day')":                        "5 6",
		"at > date('now', '-9 days') AND day >= ago('9d')":                        "5 6",
		"datetime(at) >= datetime('now', '-1 day')":                               "6",
		"at > strftime('%FT%TZ', 'now', '-1 day') AND at > ago('1d')":             "6",
		"at > replace(datetime('now', '-1 day'), ' ', 'T')":                       "6",
		"julianday(datetime('now')) - julianday(at) < 1 -- at > datetime()":       "6",
		"strftime('%s', 'now') - strftime('%s', at) < 86400":                      "6",
		"date(at) = :day AND substr(at, 1, 10) = day AND at LIKE '2025-12-15%'":   "3",
		"local_day(at) BETWEEN '2025-12-01' AND '2025-12-31'":                     "2 3 4",
		"day IN ('2025-12-15') AND strftime('%Y-%m', at) = '2025-12'":             "3",
		"strftime('%d', at) = '15' AND cast(at AS integer) = 2025 AND at + 0 > 1": "3",
		"date_trunc('day', at) = date_trunc('day', :day)":                         "3",
		"(:none = '' OR at >= date(:none)) AND (:all = 'all' OR at >= :all)":      "1 2 3 4 5 6",
		"coalesce(nullif(at, ms), '1970-01-01') = '1970-01-01'":                   "",
		"at <= :day AND (ms IS NULL OR :day < ms)":                                "",
		"ok IN (1, 'true') AND (id + 0 = '3' OR id + 0 = 3)":                      "3",
		"ok = true AND ok = 1 AND ok = '1' AND ok IS NOT FALSE AND id != '3'":     "1 5",
		"note = 50 OR note = 'true' OR note = '2025-12-15' OR note - 1 = 7":       "2 5",
		"props ->> 'word' = 'true' AND props ->> 'paid' AND note IS NOT NULL":     "1 3 5",

		"SELECT at FROM (SELECT date(at) AS at FROM s_e) WHERE at = '2025-12-15'":                 "2025-12-15",
		"WITH s_e AS (SELECT '2025-12-15' AS at FROM own) SELECT 1 FROM s_e WHERE at = :day":      "1 1",
		"SELECT (SELECT count(*) FROM (SELECT day at FROM s_e) WHERE at = :day) FROM s_e LIMIT 1": "1",
		"SELECT flag FROM own WHERE seen > datetime('2025-12-15 10:00') AND said = 'false'":       "0",
		"SELECT 1 FROM json_each('[\"true\"]') WHERE value = 'true'":                              "1",
		"SELECT flag FROM own WHERE score = 10 AND score > 0 AND score < '7'":                     "1",
		"WITH RECURSIVE d (x) AS (SELECT 1 UNION SELECT * FROM d) SELECT x FROM d WHERE x = 1":    "1",
		"SELECT NULL = NULL, 'at = ''2025-12-15'''":                                               " at = '2025-12-15'",
	} {
		if got, warnings, err := answer(t, path, query); got != want || err != nil || len(warnings) > 0 && !strings.Contains(warnings[0], "not fetched") {
			t.Errorf("%s gave %q, %q, %v; want %q", query, got, warnings, err, want)
		}
	}
}

func TestAParametersDayIsLocalAndOneInTheSQLIsUTC(t *testing.T) {
	path := december(t, "Asia/Tokyo")
	for query, want := range map[string]string{
		"ms >= :first AND ms < date(:day, '+1 day')":                 "1 2 3 []",
		"local_day(at) = '2025-12-01'":                               "1 2 []",
		"at >= '2025-12-01' AND at < '2025-12-16'":                   "2 3 [at is in UTC, and so are the dates that it is compared with; for those of Asia/Tokyo, compare local_day(at)]",
		"SELECT date(at) FROM s_e WHERE at < '2025-12-01T00:00:00Z'": "2025-11-30 [date(at) is the day in UTC; for the day in Asia/Tokyo, write local_day(at)]",
	} {
		if got, warnings, err := answer(t, path, query); fmt.Sprint(got, " ", warnings) != want || err != nil {
			t.Errorf("%s gave %q, %q, %v", query, got, warnings, err)
		}
	}
	_, _, err := answer(t, path, "local_time(at) > ago('1d')")
	wantError(t, err, "write local_time(at) > local_time(ago('1d'))")
	_, _, err = answer(t, path, "at BETWEEN date('now', '-7 days') AND CURRENT_DATE")
	wantError(t, err, "write local_day(at) BETWEEN date(local_day(now()), '-7 days') AND local_day(now())")
	_, _, err = answer(t, path, "at < '2025-12-15 11:00'")
	wantError(t, err, "write at < '2025-12-15T02:00:00Z'")
}

func TestDatesOutsideTheFileAreSaid(t *testing.T) {
	path := december(t, "UTC")
	for query, want := range map[string]string{
		"at >= '2025-10-01' AND at < '2025-12-01'":                                      "before 2025-11-01, which are not fetched for s_e",
		"at < '2025-10-01'":                                                             "before 2025-11-01,",
		"at >= '2090-01-01'":                                                            "dates after ",
		"SELECT 1 FROM renamed WHERE local_day(time) = '2026-01-15'":                    "from 2026-01-15 to 2026-01-15,",
		"at > '2026-01-01'":                                                             "from 2026-01-10 to 2026-01-19,",
		"at >= '2025-11-01' AND (id > 0 AND at < '2026-01-10')":                         "",
		"date(at) BETWEEN '2025-12-01' AND '2026-01-09' OR at >= '2026-01-20'":          "",
		"at >= ago('1d') AND date(at) != '2020-01-01'":                                  "",
		"SELECT sum(at > '2020-01-01') FROM s_e JOIN own WHERE own.ends > '2020-01-01'": "",
	} {
		if _, warnings, err := answer(t, path, query); err != nil || (want == "") != (warnings == nil) || !strings.Contains(fmt.Sprint(warnings), want) {
			t.Errorf("%s gave %q, %v", query, warnings, err)
		}
	}
}

func TestAStepSpeltAlmostLikeAnotherIsRefused(t *testing.T) {
	f := newFile(t, sources.Stream{Name: "pages", Key: []string{"name"}, Columns: []row.Column{{Name: "name", Type: row.Text}}})
	f.Put(1, `{"name":"Report"}`)
	const taken = `["Open Email: Spring", "Click Email: Spring", "Viewed page Reports (2 times)", "Viewed page Plan A"]`
	for step, meant := range map[string]string{
		"Opened Email": "Open Email", "click emial": "Click Email", "Email Open": "Open Email", "Open Email: Sprng": "Open Email: Spring",
		"Viewd page %": "Viewed page %", "Viewed page Reprts": "Viewed page Reports", "Open Email>Click Email": "Open Email > Click Email",
		"Send Email": "", "Click Link": "", "Viewed page Plan B": "", "Viewed page Report": "", "Viewed page % Z": "", "%": "",
	} {
		_, err := firstPage(t, f.Path(), fmt.Sprintf("SELECT check_step('%s', '%s')", step, taken))
		if (meant == "") != (err == nil) || err != nil && !strings.HasSuffix(err.Error(), "; write "+meant) {
			t.Errorf("%s gave %v", step, err)
		}
	}
}

func TestAColumnAddedAfterAQueryStartsShiftsNothing(t *testing.T) {
	path := december(t, "UTC")
	must(t, query.Read(t.Context(), path, query.Request{SQL: "SELECT * FROM own"}, func(r *query.Result) error {
		enginetest.Exec(t, path, "ALTER TABLE own ADD COLUMN more DEFAULT 7")
		values, err := r.Next()
		if len(values) != 12 || values[6].String() != "2025-12-15 11:00:00" {
			t.Errorf("got %v", values)
		}
		return err
	}))
}

func TestEverySpellingThatIsSuggestedRuns(t *testing.T) {
	operands := strings.Split(`at|ms|day|ok|id|note|seen|ends|flag|said|epoch|score|props ->> 'paid'|date(at)|datetime(at)|local_time(at)|strftime('%Y-%m', at)|`+
		`strftime('%s', at)|unixepoch(at)|(SELECT max(at) FROM s_e)|(SELECT ends FROM own)|'2025-12-15'|'2025-12'|'2025'|2025|2025-12-15|'15/12/2025'|'2025-12-15 10:00'|`+
		`'2025-12-15T10:00'|'2025-12-15T00:00:00Z'|'2025-12-15T10:00:00+02:00'|'true'|true|'7'|7|1765792800|''|NULL|'soon'|'today'|:day|:us|:age|:none|`+
		`now()|current_date|current_timestamp|datetime( )|strftime()|date('now', '-2w')|date_trunc('day', now())|unixepoch()`, "|")
	shapes := []string{"%s = %s", "%s != %s", "%s <= %s", "%s > %s", "%s >= %s", "%s IS %s", "%s IN (%s, %s)", "%s NOT BETWEEN %s AND %s", "CASE %s WHEN %s THEN 1 END"}
	random, refused := rand.New(rand.NewPCG(1, 2)), 0
	for _, zone := range []string{"UTC", "Asia/Tokyo"} {
		path := december(t, zone)
		for range 150 {
			shape := shapes[random.IntN(len(shapes))]
			sides := make([]any, strings.Count(shape, "%s"))
			for i := range sides {
				sides[i] = operands[random.IntN(len(operands))]
			}
			typed := fmt.Sprintf(shape, sides...)
			_, _, err := answer(t, path, "SELECT 1 FROM s_e, own WHERE "+typed)
			if err == nil {
				continue
			}
			refused++
			_, spelling, _ := strings.Cut(err.Error(), "; write ")
			spelling = strings.TrimPrefix(spelling, "the date year first, as in ")
			if strings.HasPrefix(shape, "CASE") && strings.Contains(spelling, " WHEN ") {
				spelling = "CASE " + spelling + " THEN 1 END"
			}
			if _, _, again := answer(t, path, "SELECT 1 FROM s_e, own WHERE "+spelling); again != nil {
				t.Errorf("%s\n%v\n%v", typed, err, again)
			}
		}
	}
	if refused < 50 {
		t.Errorf("only %d were refused", refused)
	}
}
