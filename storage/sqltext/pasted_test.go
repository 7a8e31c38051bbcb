package sqltext_test

import (
	"errors"
	"math/rand/v2"
	"strings"
	"testing"

	"tapdeck/storage/sqltext"
)

func TestPlainMendsWhatCanMeanOneThing(t *testing.T) {
	for pasted, want := range map[string]string{
		"SELECT\u00a0count(*)\u2009FROM\u202ft\u3000x":     "SELECT count(*) FROM t x",
		"\ufeffSE\u00adLECT \u200ba\u200b, b\u200e FROM t": "SELECT a, b FROM t",
		"SELECT a≥1, a ≤ 2, a≠b, 2×3, −4":                  "SELECT a>=1, a <= 2, a<>b, 2*3, -4",
		"SELECT 1 -- it’s one\r+ 2 -- two\u2028+ 3\v\r\n":  "SELECT 1 -- it’s one\n+ 2 -- two\n+ 3\n\r\n",
		"--\u00a0:a\u00a0= x\u00a0y\nSELECT :a\u00a0b":     "-- :a = x\u00a0y\nSELECT :a b",
		"a IN (‘x\u00a0– “y”’,’z’, ‘’)":                    "a IN ('x\u00a0– “y”','z', '')",
		"```sql\nSELECT `a`;\n```\n":                       "\nSELECT `a`;\n\n",
		"```SELECT 1```":                                   "SELECT 1",
	} {
		if got, err := sqltext.Plain(pasted); got != want || err != nil {
			t.Errorf("%q became %q, not %q: %v", pasted, got, want, err)
		}
	}
}

func TestPlainLeavesQuotesAndNamesAlone(t *testing.T) {
	for _, sql := range []string{
		"SELECT 'it''s “a”\u00a0–\r\u200b ≥ ```', \"a\u00a0’b\", [c×d], `e，f` /* — ‘ */",
		"SELECT größe, 売上１, umsatz_€, m², می\u200cخواهم FROM t -- “a” — b",
	} {
		if got, err := sqltext.Plain(sql); got != sql || err != nil {
			t.Errorf("%q became %q: %v", sql, got, err)
		}
	}
}

func TestPlainNamesWhatItCannotMend(t *testing.T) {
	for pasted, want := range map[string]string{
		"SELECT é,\r\n  “x”":        `line 2, column 3 of the SQL has “, the left double quotation mark (U+201C); type ' around text, or " around a name`,
		"SELECT a –b":               "en dash (U+2013); type - for a minus, or -- to start",
		"SELECT 1\r— note":          "line 2, column 1 of the SQL has —",
		"SELECT 5−−3":               "U+2212",
		"SELECT a，b":                "fullwidth comma (U+FF0C); type ,",
		"SELECT a\u200b\u200bb":     "column 9 of the SQL has a zero width space (U+200B)",
		"SELECT 1\u202f000":         "U+202F",
		"SELECT ‘O’Brien’":          "column 8 of the SQL has ‘",
		"SELECT ‘the Smiths’ dog’":  "column 24 of the SQL has ’",
		"SELECT 'it’s’ FROM t":      "column 13 of the SQL has ’",
		"SELECT 'x’, 'y'":           "column 10 of the SQL has ’",
		"SELECT 1 LIMIT １０":         "U+FF11",
		"```\nSELECT 1\n```\nEnjoy": "line 3, column 1",
	} {
		got, err := sqltext.Plain(pasted)
		if !errors.As(err, new(*sqltext.CharacterError)) || !strings.Contains(err.Error(), want) || got != pasted {
			t.Errorf("%q became %q with %v, not %s", pasted, got, err, want)
		}
	}
}

func TestPlainChangesNoNameOrTextThatWeSpell(t *testing.T) {
	random, letters := rand.New(rand.NewPCG(1, 2)), []rune("ab1１ '\"`-\r\n\u00a0\u200b\u00ad‘’“–×，é")
	for range 5000 {
		var name string
		for range 1 + random.IntN(4) {
			name += string(letters[random.IntN(len(letters))])
		}
		sql := "SELECT " + sqltext.Name(name) + ", " + sqltext.Literal(name)
		if got, err := sqltext.Plain(sql); got != sql || err != nil {
			t.Fatalf("%q became %q: %v", sql, got, err)
		}
	}
}
