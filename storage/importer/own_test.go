package importer

import (
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"tapdeck/storage/export"
	"tapdeck/storage/query"
	"tapdeck/sync/enginetest"
)

type givenRows struct {
	columns []query.Column
	values  []query.Value
}

func (r *givenRows) Columns() []query.Column { return r.columns }

func (r *givenRows) Next() (values []query.Value, err error) {
	values, r.values = r.values, nil
	if len(values) == 0 {
		return nil, io.EOF
	}
	return values, nil
}

func texts(all ...string) (values []query.Value) {
	for _, text := range all {
		values = append(values, query.Value{Kind: query.Text, Bytes: []byte(text)})
	}
	return values
}

// valueFamilies are what a column may hold. A column takes one value, one family or all.
var valueFamilies = [][]query.Value{
	texts("+14155550101", "+44 20 7946 0000", "=1+1", "-5", "@ann", "\tx", " =x", "=a,b", `="007"`, "-"),
	texts("'", "'=x", "''+1", "'=a,b", "'tis", "'-\"", "O'Hara"),
	texts("007", "1.10", "12%", "$5", "25,000", "1,5", "12", "1e5", "(80.25)", "USD 5", "R$5", "€5", "1:30:00"),
	texts("N/A", "#N/A", "true", "FALSE", "null", "NaN", "", " ", "yes"),
	texts("1/2/2026", "2026-01-31 08:00:00", "2026-01-31T08:00:00", "Jan 2, 2026", "January 2, 2026", "Jan-26", "2026-13-45", "2026-01"),
	texts("2026-01-31", "2026-01-31T08:00:00Z", "2026-01-31T08:00:00.000Z", "2026-01-31T08:00:00.000250Z"),
	texts(" ann@example.com ", "Ann@example.com", "a\nb", "a\r\nb", "a\r", `5"`, `"`, "a;b", "a|b", "a, b", "x\u00a0", "\ufeffx"),
	texts("Total", "Grand Total", "Subtotal", "East Total", "name", "Ann", "Zoë", "Overall", "Итого", "Totaux", "Closing balance", "Source: CRM", "Page 1 of 2"),
	{query.IntegerValue(0), query.IntegerValue(-7), query.IntegerValue(2026), query.IntegerValue(math.MaxInt64), query.IntegerValue(math.MinInt64)},
	{query.RealValue(1.234), query.RealValue(-0.5), query.RealValue(math.Pi), query.RealValue(1e300), query.RealValue(5e-324), query.RealValue(math.Inf(1))},
}

func randomRows(random *rand.Rand) *givenRows {
	names, rows := []string{"name", "_as_of", "amount", "total", "_extra"}, &givenRows{}
	random.Shuffle(len(names), func(a, b int) { names[a], names[b] = names[b], names[a] })
	var choices [][]query.Value
	for _, name := range names[:2+random.IntN(3)] {
		family := slices.Clone(valueFamilies[random.IntN(len(valueFamilies))])
		switch random.IntN(5) {
		case 0:
			family = slices.Concat(valueFamilies...)
		case 1:
			family = append(family, make([]query.Value, len(family))...)
		case 2, 3:
			family = family[random.IntN(len(family)):][:1]
		}
		rows.columns, choices = append(rows.columns, query.Column{Name: name}), append(choices, family)
	}
	for range random.IntN(6) {
		for _, family := range choices {
			rows.values = append(rows.values, family[random.IntN(len(family))])
		}
	}
	return rows
}

func describe(t *testing.T, rows query.Rows) string {
	var text strings.Builder
	for _, c := range rows.Columns() {
		text.WriteString(c.Name + " ")
	}
	must(t, query.EachRow(rows, func(row []query.Value) error {
		for _, v := range row {
			fmt.Fprintf(&text, "%d:%q ", v.Kind, v.String())
		}
		return nil
	}))
	return text.String()
}

func wantRoundTrip(t *testing.T, dir string, rows givenRows, options export.Options) {
	t.Helper()
	file, path := filepath.Join(dir, "t.csv"), filepath.Join(dir, "a.db")
	options.Format = export.CSV
	_, err := export.ToFile(file, query.Inputs{}, new(rows), options)
	must(t, err)
	var got string
	if _, err = File(t.Context(), path, file, Options{Replace: true}); err == nil {
		err = query.Read(t.Context(), path, query.Request{SQL: "SELECT * FROM t"}, func(result *query.Result) error {
			got = describe(t, result)
			return nil
		})
	}
	if want := describe(t, &rows); err != nil || got != want {
		content, _ := os.ReadFile(file)
		t.Errorf("%.300q: %v\ngot  %.300s\nwant %.300s", content, err, got, want)
	}
}

func TestOurOwnCSVComesBackUnchanged(t *testing.T) {
	enginetest.Slow(t)
	dir, random := t.TempDir(), rand.New(rand.NewPCG(27, 1))
	for range 150 {
		wantRoundTrip(t, dir, *randomRows(random), export.Options{KeepFormulas: random.IntN(3) == 0, BOM: random.IntN(3) == 0})
	}
	// Beside a number, each value alone decides whether the file needs the mark.
	for _, v := range slices.Concat(valueFamilies...) {
		one, two := query.IntegerValue(1), query.IntegerValue(2)
		wantRoundTrip(t, dir, givenRows{[]query.Column{{Name: "label"}, {Name: "n"}}, []query.Value{v, one, v, one, v, two}}, export.Options{})
		wantRoundTrip(t, dir, givenRows{[]query.Column{{Name: "label"}, {Name: "n"}}, append(texts("Ann"), one, texts("Bo")[0], one, v, two)}, export.Options{})
	}
}

func TestOurOwnCSVKeepsLoneNullsAndALateTotal(t *testing.T) {
	dir := t.TempDir()
	wantRoundTrip(t, dir, givenRows{[]query.Column{{Name: "phone"}}, append(texts("+1415", "007", "a,b"), query.Value{})}, export.Options{})
	many := append(slices.Repeat(texts("Ann", "Bonn"), 8000), texts("Total", "")...)
	wantRoundTrip(t, dir, givenRows{[]query.Column{{Name: "name"}, {Name: "city"}}, many}, export.Options{})
}

func TestTheQuotesOfOtherProgramsMakeNoText(t *testing.T) {
	check(t, []fileCase{
		{name: "all", content: "\"id\",\"n\"\n\"1\",\"2.50\"\n", table: "id n: 1 2.5"},
		{name: "values", content: "id,n\n1,\"2.50\"\n", table: "id n: 1 2.5"},
		{name: "one column", content: "\"n\"\n\"2.50\"\n", table: "n: 2.5"},
		{name: "spaces", content: "id,\"Net n\"\n1,\"2.50\"\n", table: "id net_n: 1 2.5"},
		{name: "ours, edited", content: "id,\"n\"\n1,\"2.50\"\n2,3.50\n", table: "id n: 1 2.5 / 2 3.5"},
		{name: "ours, through a pipe", content: "id,n\n1,'+1415\n2,'tis\n", table: "id n: 1 '+1415' / 2 '''tis'"},
		{name: "ours", content: "id,\"n\"\n1,\"2.50\"\n", table: "id n: 1 '2.50'"},
		{name: "ours, with --skip-rows", content: "id,\"n\"\n1,\"a\nb\"\n2,\"3.50\"\n3,\"2.50\"\n", options: Options{SkipRows: []int{2, 4}}, table: "id n: 3 '2.50'"},
		{name: "ours, with --type", content: "id,\"n\"\n\"007\",\"2.50\"\n", options: Options{Types: []string{"id=integer"}}, table: "id n: 7 '2.50'"},
		{"ours, read like any other", "id,\"n\"\n1,\"2.50\"\n", Options{Timezone: "UTC"}, "id n: 1 2.5", "like any other"},
		{name: "ours, with --text", content: "id,\"n\"\n1,'+1\n", options: Options{Text: []string{"id"}}, table: "id n: '1' '+1'"},
	})
}
