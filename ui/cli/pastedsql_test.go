package cli_test

import (
	"testing"

	"tapdeck/storage/query"
)

func TestPastedSQLRunsOrItsOddCharacterIsNamed(t *testing.T) {
	d := synced(t)
	const pasted = "--\u00a0:n = 3\r```sql\rSELECT\u00a0:n\u00a0×\u200b2 -- twice\u2028+ 1 AS n, ‘a\u00a0b’ AS t\r```"
	d.write("pasted.sql", "\ufeff"+pasted)
	if err := query.SaveQuery(d.path("tapdeck.db"), "pasted", pasted); err != nil {
		t.Fatal(err)
	}
	for _, args := range [][]string{{pasted}, {"-f", d.path("pasted.sql")}, {"@pasted"}} {
		if got := d.run(append([]string{"query", "--format", "csv"}, args...)...).succeeds().out; got != "n,t\n7,a\u00a0b\n" {
			t.Errorf("%q gave %q", args, got)
		}
	}
	d.run("query", "SELECT 1\n, 2 –x").fails(2, "line 2, column 5", "en dash (U+2013)", "type -")
	d.run("rolling", "SELECT 1 “x”", "--window", "2").fails(2, "U+201C")
}
