package importer

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
	"time"
)

// columnCase is a column of a file that commas separate. Its values are separated by |, and the stored ones by " / ".
type columnCase struct{ values, stored, said string }

func checkColumns(t *testing.T, header string, options Options, cases []columnCase) {
	options.HeaderRow, options.KeepAll = 1, true
	for _, c := range cases {
		content := "k," + header + "\nx,\"" + strings.ReplaceAll(c.values, "|", "\"\nx,\"") + "\"\n"
		table, said := imported(t, content, options)
		_, stored, _ := strings.Cut(strings.ReplaceAll(table, "'x' ", ""), ": ")
		if stored != c.stored || !strings.Contains(said, c.said) {
			t.Errorf("%s:\ngot  %s\n     %s\nwant %s\n     %s", c.values, stored, said, c.stored, c.said)
		}
	}
}

func TestAmounts(t *testing.T) {
	checkColumns(t, "a", Options{}, []columnCase{
		{"$1,200.50|-$5|$-5|($5)|$ (5.25)| $ -   |7|5-|−3", "1200.5 / -5 / -5 / -5 / -5.25 / 0 / 7 / -5 / -3", "amounts in $"},
		{"1.200,50\u00a0€|EUR 3|-   €|1\u2009000 EUR", "1200.5 / 3 / 0 / 1000", "amounts in EUR"},
		{"CHF 1'234.50|CHF-2.50|+80.25|1.50+", "1234.5 / -2.5 / 80.25 / 1.5", "CHF"},
		{"$5|€5", "'$5' / '€5'", `mixes currencies or units: "$5" on line 2, "€5" on line 3`},
		{"€1.234", "", "--decimal comma"},
		{"25,000|750", "25000 / 750", "as thousands"},
		{"9,5%|12 %|100%|0|-1,1%", "0.095 / 0.12 / 1 / 0 / -0.011", "fractions"},
		{"12%|0.5", "'12%' / '0.5'", `"0.5" on line 3 could be`},
		{"5.00 CR|2.50 DR", "5 / -2.5", "DR in a as negative"},
		{"5.00 CR|2.50", "'5.00 CR' / '2.50'", "plus or minus"},
		{"900|#N/A|#DIV/0!|#¡VALOR!|#NV|--|NULL", "900 / NULL / NULL / NULL / NULL / NULL / NULL", `left 6 values in a empty: "#N/A" on line 3`},
		{"NA|DE|-", "'NA' / 'DE' / '-'", ""},
		{"1|2|3|tbd|<10", "'1' / '2' / '3' / 'tbd' / '<10'", `"tbd" on line 5, "<10" on line 6`},
		{"+5|-3", "5 / -3", ""},
		{"+49|+1", "'+49' / '+1'", "dialling"},
		{"(415)|(212)", "'(415)' / '(212)'", "code"},
		{"4 Dr|2dr", "'4 Dr' / '2dr'", "code"},
		{"1-|2+|3-", "'1-' / '2+' / '3-'", "code"},
		{"$1.2M|$5", "'$1.2M' / '$5'", "digits are left out"},
	})
}

func TestTimesAndDurations(t *testing.T) {
	checkColumns(t, "a", Options{}, []columnCase{
		{"2025-01-05T23:30:00.120643808-05:00|N/A", `'2025-01-06T04:30:00.120643Z' '{"a":"2025-01-06T04:30:00.120643808Z"}' / NULL NULL`, "six decimals"},
		{"2025-01-05 10:00 IST", "", "--timezone Asia/Kolkata"},
		{"2025-01-05 10:00 CST|2025-07-05 10:00 CDT", "'2025-01-05T16:00:00Z' / '2025-07-05T15:00:00Z'", "North America"},
		{"13/01/2025|01/13/2025", "'13/01/2025' / '01/13/2025'", "only month first"},
		{"05.01.25|13.11.25", "'2025-01-05' / '2025-11-13'", "two-digit"},
		{"10.11.12|12.10.11", "'10.11.12' / '12.10.11'", "code"},
		{"1:05:30|27:15:00|3:45|-0:00:01.5", "3930 / 98100 / 225 / -1.5", "in seconds"},
		{"1:05:30|17:15:00", "3930 / 62100", "in seconds"},
		{"00:05:30|01:15:00", "330 / 4500", "in seconds"},
		{"09:05:30|17:15:00", "'09:05:30' / '17:15:00'", "--type a=number"},
		{"3:45|12:10", "'3:45' / '12:10'", "--type a=m:ss"},
		{"27:15|3:45", "'27:15' / '3:45'", "hours or minutes"},
		{"9:30 AM|12:05 am|1:00 PM", "'09:30:00' / '00:05:00' / '13:00:00'", "times of day"},
	})
	checkColumns(t, "Call duration", Options{}, []columnCase{{"00:02:13", "133", "in seconds"}})
	checkColumns(t, "Length (m:ss)", Options{}, []columnCase{{"3:45", "225", "minutes and seconds"}})
	checkColumns(t, "Opening hours", Options{}, []columnCase{{"09:00|10:30", "'09:00' / '10:30'", ""}, {"9:00|10:30", "'09:00:00' / '10:30:00'", "times of day"}})
	checkColumns(t, "Time", Options{}, []columnCase{
		{"9:05:00|10:00:00", "'09:05:00' / '10:00:00'", "times of day"}, {"00:00:01", "'00:00:01'", ""}, {"1:05:30", "3930", "in seconds"},
	})
	checkColumns(t, "Duration", Options{}, []columnCase{{"3:45", "", "--type duration=h:mm"}})
	checkColumns(t, "a", Options{Types: []string{"a=m:ss"}}, []columnCase{{"3:45|12:10", "225 / 730", "minutes and seconds"}})
	checkColumns(t, "a", Options{Types: []string{"a=h:mm"}}, []columnCase{{"3:45", "13500", "hours and minutes"}})
	checkColumns(t, "Hours", Options{}, []columnCase{{"3:45", "13500", "hours and minutes"}})
	checkColumns(t, "a", Options{Timezone: "Europe/Dublin"}, []columnCase{{"2025-07-05 10:00 IST", "'2025-07-05T09:00:00Z'", ""}})
	newYork := eastern()
	for _, options := range []Options{{Timezone: "America/New_York"}, {UsualZone: newYork}} {
		checkColumns(t, "a", options, []columnCase{
			{"2025-03-09 01:30|2025-03-09 02:30", "'2025-03-09T06:30:00Z' / '2025-03-09T07:00:00Z'", `skipped "2025-03-09 02:30" on line 3 in a`},
			{"2025-11-02 00:59|2025-11-02 01:30", "'2025-11-02T04:59:00Z' / '2025-11-02T05:30:00Z'", `showed "2025-11-02 01:30" on line 3 in a twice`},
		})
	}
}

func TestEmails(t *testing.T) {
	checkColumns(t, "a", Options{}, []columnCase{
		{" a@b.co\u00a0|\u200bc@d.co| no ", "'a@b.co' / 'c@d.co' / ' no '", "around 2 emails"},
		{"Ann@b.co|c@d.co", "'Ann@b.co' / 'c@d.co'", "lower(a)"},
	})
	checkColumns(t, "a", Options{Text: []string{"a"}}, []columnCase{{" a@b.co", "' a@b.co'", ""}})
}

var spellingsOfOneTime = []string{
	"2025-07-04 15:00:00 CEST", "2025-07-04 6:00 AM PDT", "2025-07-04 15:00 UTC+2", "2025-07-04T18:30+05:30", "July 4th, 2025 at 9:00\u202fa.m. ET",
	"Fri, 04 Jul 2025 13:00:00 +0000 (UTC)", "Fri Jul 04 2025 15:00:00 GMT+0200 (Central European Summer Time)", "Fri Jul  4 13:00:00 UTC 2025",
	"Fri Jul 04 13:00:00 +0000 2025", "04/Jul/2025:06:00:00 -0700", "4. Juli 2025 um 15:00 Uhr MESZ", "4 de julio de 2025 13:00", "04-JUL-25 1PM",
	"2025-07-04 15:00:00 +0200 CEST", "2025-07-04T13:00:00.0000000Z", "2025-07-04 14:00 BST", "Jul 4, 2025, 3:00:00 PM GMT+02:00",
}

func TestSpellings(t *testing.T) {
	for _, text := range spellingsOfOneTime {
		if r := read(cell{Text: text}); r.category != moment || !r.utc(0, time.UTC, new(offsets)).Equal(time.Date(2025, 7, 4, 13, 0, 0, 0, time.UTC)) {
			t.Errorf("%q is %v", text, r.utc(0, time.UTC, new(offsets)))
		}
	}
	for text, want := range map[string]float64{"₹12,34,567.50": 1234567.5, "R$ 1.234,50": 1234.5, "US$5": 5, "$5 USD": 5, "1 234 567 kr.": 1234567, "1.5E+3": 1500} {
		if a, b, ok := numbersOf(cell{Text: text}); !ok || a != want || b != want {
			t.Errorf("%q is %v or %v", text, a, b)
		}
	}
	for _, text := range []string{
		"01234", "+4930123", "+49 30 123", "612 345 678", "415.555.0101", "(415) 555-0101", "555-0101", "1234567890123456", "1.2.3", "1.2.10", "10.100.200.255",
		"TOP 10", "CAD101", "AUD-12", "PHP 8.1", "10-20", "$5-$10", "--5", "(5", "$5%", "1,23,4", "1.", "$", "May", "March 2025", "2025-01", "2025-13-01",
		"2025-01-01 25:00", "2025-01-01 10:00 XYZ", "2025-01-01 10:00-11:00 PM", "20-11-12", "16:9", "#1", "#Sale!",
	} {
		if r := read(cell{Text: text}); r.category != freeText {
			t.Errorf("%q is of category %d", text, r.category)
		}
	}
}

func TestNumbersMatchTheStandardLibrary(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 5000 {
		text := fmt.Sprintf("%d.%d", random.Int64N(1<<random.IntN(48)), random.Int64N(1<<random.IntN(40)))
		for suffix, exponent := range map[string]string{"": "", "%": "e-2"} {
			want, _ := strconv.ParseFloat(text+exponent, 64)
			if got, _, ok := numbersOf(cell{Text: text + suffix}); !ok || got != want {
				t.Fatalf("%s%s is %v", text, suffix, got)
			}
		}
	}
}

func TestReadingAllocatesNothing(t *testing.T) {
	for _, text := range append([]string{"($1,200.50)", "9,5 %", "0.30000000000000004", "27:15:00", "Ann@b.co", "#N/A", "plain words"}, spellingsOfOneTime...) {
		if n := testing.AllocsPerRun(3, func() { read(cell{Text: text}) }); n > 0 {
			t.Errorf("%q allocates %v times", text, n)
		}
	}
}

func TestStepsAsHeaders(t *testing.T) {
	check(t, []fileCase{
		{"percentages", "Ad,25%,50%\na,9,7\nb,8,6\n", Options{}, "ad 25 50: 'a' 9 7 / 'b' 8 6", ""},
		{"hours", "Day,09:00,10:00\nMon,1,2\nTue,3,4\n", Options{}, "day column_09_00 column_10_00: 'Mon' 1 2 / 'Tue' 3 4", ""},
		{"no header", "a,25%,50%\nb,9%,7%\n", Options{}, "", "--no-header"},
	})
}

func TestCurrenciesOfAWorkbook(t *testing.T) {
	c, euros := &column{header: "a"}, cell{Text: "5", Typed: true, Currency: "€"}
	c.observe(&euros, 2, time.UTC, new(reading))
	c.observe(&cell{Text: "7", Typed: true, Currency: "CHF"}, 3, time.UTC, new(reading))
	j := &job{zone: time.UTC}
	_, err := j.settle([]*column{c})
	must(t, err)
	if got := c.value(euros, time.UTC); got != "€ 5" || !strings.Contains(strings.Join(j.notes, ""), "mixes currencies") {
		t.Errorf("stored %v, and noted %q", got, j.notes)
	}
}

func numbersOf(c cell) (withPoint, withComma float64, ok bool) {
	ways, ok := new(read(c)).numbers()
	return ways[0], ways[1], ok
}
