package cli_test

import (
	"fmt"
	"strings"
	"testing"
)

func TestRollingByGroupAgreesWithSQL(t *testing.T) {
	d := newDesk(t)
	d.run("sync").succeeds()
	const rows = `WITH RECURSIVE n(i) AS (SELECT 0 UNION ALL SELECT i+1 FROM n WHERE i < 3000)
		SELECT date('2026-01-01', (i/9) || ' days') AS t, i, CASE i*i%7 WHEN 0 THEN 1 WHEN 1 THEN 1.0 WHEN 2 THEN '1' END AS g, nullif(i*37%11, 3) AS v FROM n`
	for flags, frame := range map[string]string{"--trailing 7d": "julianday(t) RANGE 6 PRECEDING", "--window 5": "i ROWS 4 PRECEDING"} {
		got := d.run(append([]string{"rolling", rows, "--by", "g", "--agg", "sum,mean,max"}, strings.Fields(flags)...)...).succeeds().out
		want := d.run("query", fmt.Sprintf(`SELECT *, sum(v) OVER w AS rolling_sum, avg(v) OVER w AS rolling_mean, max(v) OVER w AS rolling_max
			FROM (%s) WINDOW w AS (PARTITION BY g ORDER BY %s) ORDER BY i`, rows, frame)).succeeds().out
		if got != want {
			t.Errorf("%s:\n got %.800s\nwant %.800s", flags, got, want)
		}
	}
	const two = "SELECT '2026-01-02' AS t, 'a' AS kind, 9223372036854775807 AS v UNION ALL SELECT '2026-01-02', 'a', 1"
	for flags, words := range map[string]string{
		"--window 2 --agg sum":                "sum at row 2 does not fit",
		"--window 2 --agg summ":               "sum",
		"--window 2 --agg=":                   "--agg is empty",
		"--window 2 --by kin":                 "kind",
		"--window 2 --by v":                   "last column",
		"--trailing 1d --by t":                "first column",
		"--trailing 1d --window 2":            "either",
		"--trailing 0d":                       "--trailing",
		"--every 1d --period 1d --agg sum":    "window from 2026-01-02",
		"--every 1d --period 1d --trailing 1": "either",
	} {
		d.run(append([]string{"rolling", two}, strings.Fields(flags)...)...).fails(2, words)
	}
}
