package importer

import "testing"

func TestGivenTypes(t *testing.T) {
	as := func(types ...string) Options { return Options{Types: types} }
	check(t, []fileCase{
		{"text", "V\n1.10\n", as("v=text"), "v: '1.10'", ""},
		{"text settles an ambiguity", "Due on\n01/02/2024\n", as("Due on=text"), "due_on: '01/02/2024'", ""},
		{"codes as integers", "a,b\n007,x\n+5,y\n ,z\n0,w\n", as("a=integer"), "a b: 7 'x' / 5 'y' / NULL 'z' / 0 'w'", ""},
		{"whole numbers", "a\n1.0\n2.00\n", as("a=integer"), "a: 1 / 2", ""},
		{"a fraction", "a\n1.0\n2.5\n", as("a=integer"), "", `a cannot be of type integer, because of "2.5" on line 3`},
		{"a word", "a\n007\n2\nsoon\n3\n", as("a=number"), "", `"soon" on line 4`},
		{"a long id", "a\n1\n12345678901234567890\n", as("a=integer"), "", `"12345678901234567890" on line 3`},
		{"a word that stands for none", "a\n1\nsoon\n", Options{Types: []string{"a=number"}, Null: []string{"soon"}}, "a: 1 / NULL", ""},
		{"clock times as seconds", "a\n1:05:30\n", as("a=number"), "a: 3930", ""},
		{"two currencies", "a\nN/A\n$5\n€6\n", as("a=number"), "", `"€6" on line 4`},
		{"booleans", "a\nYes\n0\ntrue\n", as("a=boolean"), "a: 1 / 0 / 1", ""},
		{"no boolean", "a\n1\n2\n", as("a=boolean"), "", `"2" on line 3`},
		{"dates as times", "a\n2024-01-31\n", Options{Types: []string{"a=time"}, Timezone: "Europe/Berlin"}, "a: '2024-01-30T23:00:00Z'", "midnight"},
		{"midnights as dates", "a\n2024-01-31 00:00\n", Options{Types: []string{"a=date"}, Timezone: "Europe/Berlin"}, "a: '2024-01-31'", ""},
		{"a time of day", "a\n2024-01-31 00:00\n2024-02-01 09:30\n", as("a=date"), "", `"2024-02-01 09:30" on line 3`},
		{"dates in both orders", "a\n01/02/2024\n31/01/2024\n01/31/2024\n", as("a=date"), "", `"01/31/2024" on line 4`},
		{"numbers as dates", "a\n45000\n", as("a=date"), "", `"45000" on line 2`},
		{"still ambiguous", "a\n01/02/2024\n", as("a=date"), "", "--dates dmy"},
		{"no values", "a,b\nx,\n", as("b=date"), "a b: 'x' NULL", ""},
		{"no such column", "a\n1\n", as("b=text"), "", `--type "b" is no column`},
		{"no such type", "a\n1\n", as("a=money"), "", "NAME=TYPE"},
		{"two types", "a\n1\n", Options{Types: []string{"a=number"}, Text: []string{"a"}}, "", "both text and number"},
	})
}

func TestSkippedRows(t *testing.T) {
	const content = "a,b\n1,\"x\ny\"\nsoon,z,z\n3,w\n"
	check(t, []fileCase{
		{"do not count for the types", content, Options{SkipRows: []int{4, 2, 4}}, "a b: 3 'w'", "skipped line 2, line 4"},
		{"inside a row", "a,b\n1,\"x\ny\"\n2,z\n", Options{SkipRows: []int{3}}, "", "no row starts on line 3"},
	})
}
