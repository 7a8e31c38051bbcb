package row_test

import (
	"context"
	"errors"
	"fmt"
	"math/big"
	"math/rand/v2"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"tapdeck/sources/row"
)

// lastValue is an output that keeps the last value that it was given.
type lastValue struct {
	row.Output
	text   string
	misfit bool
}

func (o *lastValue) Write(_ context.Context, batch *row.Batch) error {
	if cell := batch.Row(batch.Len() - 1)[0]; cell.Kind == row.TextValue {
		o.text, o.misfit = string(batch.Bytes(cell)), len(batch.Misfits) > 0
	}
	batch.Release()
	return nil
}

func converted(t *testing.T, kind row.Type, text string) (stored string, fits bool) {
	out := &lastValue{}
	rows := row.NewRows(out)
	column, _ := rows.Column(row.Column{Name: "c", Type: kind})
	rows.Parse(column, []byte(text))
	if err := errors.Join(rows.EndRow(t.Context()), rows.Flush(t.Context())); err != nil {
		t.Fatal(err)
	}
	return out.text, !out.misfit
}

// mistyped changes up to two characters of the text.
func mistyped(random *rand.Rand, text, alphabet string) string {
	spelled := []byte(text)
	for range random.IntN(3) {
		spelled[random.IntN(len(spelled))] = alphabet[random.IntN(len(alphabet))]
	}
	return string(spelled)
}

func TestTimesAndDatesAgreeWithTheTimePackage(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for i := range 30_000 {
		at := time.Date(random.IntN(100)*[]int{1, 4, 100}[i%3], time.Month(1+random.IntN(12)), 1-random.IntN(4), 0, 0, random.IntN(86400), random.IntN(1e9), time.UTC)
		if at.Year() < 0 {
			continue
		}
		for _, kind := range []row.Type{row.Time, row.TimeMillis, row.TimeMicros} {
			if got, _ := converted(t, kind, at.Format(time.RFC3339Nano)); got != at.Format(kind.Layout()) {
				t.Fatalf("%s as %s is %s", at, kind, got)
			}
		}
		for kind, layout := range map[row.Type]string{row.Time: row.SecondsLayout, row.Date: time.DateOnly} {
			text := mistyped(random, at.Format(layout), "0123456789999-:x")
			_, err := time.Parse(layout, text)
			if got, fits := converted(t, kind, text); got != text || fits != (err == nil) {
				t.Fatalf("%s as %s is %s, and fits: %t; the time package says %v", text, kind, got, fits, err)
			}
		}
	}
}

func TestNumbersAgreeWithExactArithmetic(t *testing.T) {
	random, syntax := rand.New(rand.NewPCG(5, 6)), regexp.MustCompile(`^[+-]?(\d+\.?\d*|\.\d+)$`)
	for range 30_000 {
		text := mistyped(random, fmt.Sprint(random.Uint64(), random.Uint64())[:1+random.IntN(17)]+"000"[:random.IntN(4)], "-..0x")
		exact, valid := new(big.Rat).SetString(text)
		valid = valid && syntax.MatchString(text)
		n, whole := row.ParseInteger([]byte(text))
		if want := valid && exact.IsInt() && exact.Num().IsInt64() && !strings.HasPrefix(strings.TrimLeft(text, "-"), "."); whole != want || (whole && n != exact.Num().Int64()) {
			t.Fatalf("%s as an integer is %d, %t", text, n, whole)
		}
		f, kept := row.ParseDecimal([]byte(text))
		nearest, _ := strconv.ParseFloat(text, 64)
		spells := func(digits int) bool {
			back, _ := new(big.Rat).SetString(strconv.FormatFloat(nearest, 'g', digits, 64))
			return back.Cmp(exact) == 0
		}
		if kept != (valid && (spells(-1) || spells(17))) || (kept && f != nearest) {
			t.Fatalf("%s as a decimal is %v, %t", text, f, kept)
		}
	}
}

// BenchmarkConvert is the cost of one value, from its text into a batch.
func BenchmarkConvert(b *testing.B) {
	for _, c := range []struct {
		name string
		kind row.Type
		text string
	}{
		{"text", row.Text, "Juniper Robotics"}, {"integer", row.Integer, "1048576"}, {"number", row.Number, "48211.75"},
		{"boolean", row.Boolean, "false"}, {"date", row.Date, "2026-01-31"}, {"time", row.Time, "2026-01-31T08:00:00Z"},
		{"time_with_offset", row.Time, "2026-01-31T08:00:00-08:00"}, {"json", row.JSON, `{"Campaign Run ID":329,"Step ID":12}`},
	} {
		b.Run(c.name, func(b *testing.B) {
			rows, text, ctx := row.NewRows(&lastValue{}), []byte(c.text), b.Context()
			column, _ := rows.Column(row.Column{Name: "c", Type: c.kind})
			for b.Loop() {
				rows.Parse(column, text)
				_ = rows.EndRow(ctx)
			}
		})
	}
}
