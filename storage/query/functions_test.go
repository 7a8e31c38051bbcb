package query_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"tapdeck/sources/row"
	"tapdeck/storage/query"
	"tapdeck/sync/enginetest"
)

func TestFunctions(t *testing.T) {
	path := numbered(t, 10)
	const la, over = ", 'America/Los_Angeles')", " FROM (VALUES (2), (4.0), ('4'), (4), (NULL), (5), (5), (7), (9))"
	for expression, want := range map[string]string{
		"median(n), percentile(n, 25), percentile_cont(n, 1), percentile_disc(n, 0.5) FROM t":       "5.5 3.25 10.0 5.0",
		"stddev_pop(column1), round(pow(stddev(column1), 2) * 7), median(column1)" + over:           "2.0 32.0 4.5",
		"stddev_pop(column1 + 1e15)" + over:                                                         "2.0",
		"quote(median(NULL)), quote(stddev_samp(1)), stddev_pop(1)":                                 "NULL NULL 0.0",
		"quote(median(n)), quote(stddev(n)) FROM t WHERE 0":                                         "NULL NULL",
		"floor(-1.5), ceil(9007199254740993), trunc('2.7'), log(1000), log(2, 8), mod(7.5, 2)":      "-2.0 9007199254740993 2.0 3.0 3.0 1.5",
		"quote(sqrt(-1)), quote(ln(0)), quote(exp('x')), quote(mod(1, 0)), degrees(pi())":           "NULL NULL NULL NULL 180.0",
		`'Ann@x.io' REGEXP '(?i)^ann@', regexp('^\d+$', 12), '' REGEXP 'a', quote(NULL REGEXP 'a')`: "1 1 0 NULL",

		"split_part('a@b@c', '@', 2), split_part('a→b', '→', -2), quote(split_part('a', '@', 2)), split_part('ab', '', 1)": "b a '' ab",
		"casefold('STRAẞE É') = casefold('strasse e' || char(769)), casefold('ΟΔΟΣ') = casefold('οδος'), lower('ÉA')":      "1 1 Éa",

		"local_time('2026-03-08T09:59:59Z'" + la + ", local_time('2026-03-08T10:00:00.250Z'" + la: "2026-03-08T01:59:59 2026-03-08T03:00:00.250",
		"date_trunc('day', '2026-03-09T06:59:59Z'" + la:                                           "2026-03-08T08:00:00Z",
		"date_trunc('hour', '2026-11-01T09:30:00Z'" + la:                                          "2026-11-01T09:00:00Z",
		"date_trunc('week', '2026-03-09'" + la:                                                    "2026-03-09T07:00:00Z",
		"date_trunc('hour', '2026-01-01T00:10:00.123456Z', 'Asia/Kolkata')":                       "2025-12-31T23:30:00.000000Z",
		"date_trunc('day', '2018-11-04T15:00:00Z', 'America/Sao_Paulo')":                          "2018-11-04T03:00:00Z",
		"date_trunc('day', '2026-03-29T12:00:00Z', 'Asia/Beirut')":                                "2026-03-28T22:00:00Z",
		"date_trunc('day', '2026-11-01T15:00:00Z', 'America/Havana')":                             "2026-11-01T04:00:00Z",
		"date_trunc('day', '2021-10-29T12:00:00Z', 'Asia/Amman')":                                 "2021-10-28T21:00:00Z",
		"date_trunc('week', '2026-01-04 23:00:00'), date_trunc('Quarter', '2026-06-30')":          "2025-12-29T00:00:00Z 2026-04-01T00:00:00Z",
		"unixepoch(now()) - unixepoch(ago('1d 2h')), now() GLOB '????-??-??T??:??:??Z'":           "93600 1",
		"quote(local_time('soon')), quote(date_trunc('day', NULL))":                               "NULL NULL",
	} {
		if page, err := firstPage(t, path, "SELECT "+expression); err != nil || fmt.Sprint(page.Rows) != "[["+want+"]]" {
			t.Errorf("%s gave %v, %v; want %s", expression, page.Rows, err, want)
		}
	}
	for expression, words := range map[string]string{
		"median('x')": "takes numbers", "percentile(1, 101)": "0 to 100", "percentile_cont(n, n / 10.0) FROM t": "the same for every row",
		"'a' REGEXP '(?=a)'": "Go's", "split_part('a', ',', 0)": "from 1", "ago('1M')": "minutes or months",
		"date_trunc('dya', now())": "did you mean day?", "local_time(now(), 'Mars')": "no time zone", "local_time(1767225600)": "unixepoch",
	} {
		_, err := firstPage(t, path, "SELECT "+expression)
		wantError(t, err, words)
	}
}

func TestTheDefaultZoneIsTheFiles(t *testing.T) {
	f := newFile(t, things)
	f.Install("Asia/Tokyo")
	page, err := firstPage(t, f.Path(), "SELECT local_time('2026-01-01T20:00:00Z'), date_trunc('month', '2026-01-31T20:00:00Z')")
	if got := fmt.Sprint(page.Rows, err); got != "[[2026-01-02T05:00:00 2026-01-31T15:00:00Z]] <nil>" {
		t.Error(got)
	}
}

func TestATruncatedTimeIncludesTheFirstRowOfAColumnWithMilliseconds(t *testing.T) {
	hourly := things
	hourly.Columns = []row.Column{things.Columns[0], {Name: "at", Type: row.TimeMillis}}
	f := newFile(t, hourly)
	f.Put(1, `{"id":1,"at":"2026-03-01T00:00:00Z"}`)
	page, err := firstPage(t, f.Path(), "SELECT at = date_trunc('month', '2026-03-20'), length(ago('1d')) = length(at) FROM s_things")
	if got := fmt.Sprint(page.Rows, err); got != "[[1 1]] <nil>" {
		t.Error(got)
	}
}

func TestStatisticsOverAWindowAgreeWithTheirDefinitions(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	values, rows := make([]float64, 200), make([]string, 200)
	for i := range values {
		values[i] = float64(random.IntN(40)) / 4
		if i%50 == 0 {
			values[i] = 1e9
		}
		rows[i] = fmt.Sprintf("(%d, %v)", i, values[i])
	}
	page, err := firstPage(t, numbered(t, 1), "SELECT median(column2) OVER w, stddev_pop(column2) OVER w FROM (VALUES "+strings.Join(rows, ",")+") WINDOW w AS (ORDER BY column1 ROWS 5 PRECEDING)")
	must(t, err)
	for i := range values {
		window := slices.Sorted(slices.Values(values[max(i-5, 0) : i+1]))
		n, mean, variance := len(window), 0.0, 0.0
		for _, x := range window {
			mean += x / float64(n)
		}
		for _, x := range window {
			variance += (x - mean) * (x - mean) / float64(n)
		}
		if got := page.Rows[i]; got[0].Float() != (window[n/2]+window[(n-1)/2])/2 || math.Abs(got[1].Float()-math.Sqrt(variance)) > 1e-9*(1+mean) {
			t.Fatalf("%v gave %v", window, got)
		}
	}
}

func TestParametersKeepTheirTypes(t *testing.T) {
	path := numbered(t, 3)
	for value, want := range map[string]string{
		"42": "42", "-1.5": "-1.5", "0": "0", "007": "'007'", "'42'": "'42'", "": "''", "1e5": "'1e5'", "+1": "'+1'",
		"12345678901234567890": "'12345678901234567890'", "' OR 1 --'": "''' OR 1 --'''",
	} {
		subject := query.Subject{SQL: "-- :v = 1\r\n-- :n = 2\r\nSELECT quote(:v), @v IS :v FROM t WHERE n = $n", Params: &query.Params{"v": value}}
		page, err := query.Browse(t.Context(), path, subject, query.Page{}, query.ToEnd)
		page, _ = query.Browse(t.Context(), path, subject, page, query.ToStart)
		if err != nil || fmt.Sprint(page.Rows, page.Tables) != "[["+want+" 1]] [t]" {
			t.Errorf("%q gave %v of %v, %v", value, page.Rows, page.Tables, err)
		}
	}
}

func TestAQueryIsSavedBesideABusyWriter(t *testing.T) {
	f := newFile(t, things)
	f.Put(1, `{"id":0}`)
	saved := make(chan error, 1)
	go func() { saved <- query.SaveQuery(f.Path(), "Weekly", "SELECT 1") }()
	for id := 1; len(saved) == 0; id++ {
		f.Put(1, fmt.Sprintf(`{"id":%d}`, id))
	}
	must(t, <-saved)
	must(t, query.SaveQuery(f.Path(), "weekly", "SELECT 2"))
	must(t, query.SaveQuery(f.Path(), "gone", "SELECT 3"))
	must(t, query.SaveQuery(f.Path(), "gone", ""))
	wantError(t, query.SaveQuery(f.Path(), " ", "SELECT 4"), "give the query a name")
	f.Put(1, `{"id":-1}`)
	queries, err := query.SavedQueries(f.Path())
	must(t, err)
	if edited, err := f.Edits.Edited(); fmt.Sprint(queries, edited, err) != "[{weekly SELECT 2}] [] <nil>" {
		t.Error(queries, edited, err)
	}
}

func TestAFileWithAFullTextTableWorksInEitherBuild(t *testing.T) {
	f := newFile(t, things)
	must(t, f.Close())
	page, err := firstPage(t, f.Path(), "SELECT sqlite_compileoption_used('ENABLE_FTS5')")
	must(t, err)
	built := page.Rows[0][0].Int() == 1
	if built {
		enginetest.Exec(t, f.Path(), "CREATE VIRTUAL TABLE notes USING fts5(body); INSERT INTO notes VALUES ('slow export')")
	} else {
		enginetest.Exec(t, f.Path(), `PRAGMA writable_schema = ON;
			INSERT INTO sqlite_schema VALUES ('table', 'notes', 'notes', 0, 'CREATE VIRTUAL TABLE notes USING fts5(body)')`)
	}
	f.Open(f.Table)
	f.Put(1, `{"id":1,"new":2}`)
	f.Install("UTC")
	_, err = query.Catalog(f.Path())
	must(t, err)
	page, err = firstPage(t, f.Path(), "SELECT body FROM notes('export')")
	if !built {
		wantError(t, err, "-tags sqlite_fts5")
	} else if fmt.Sprint(page.Rows) != "[[slow export]]" {
		t.Error(page.Rows, err)
	}
}
