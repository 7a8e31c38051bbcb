package row

import (
	"bytes"
	"math"
	"math/big"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-faster/jx"
)

// A converter sets the value that text spells, and reports whether it spells one.
type converter func(r *Rows, column int, text []byte) bool

func converterFor(t Type) converter {
	switch t {
	case Integer:
		return convertInteger
	case Number:
		return convertNumber
	case Boolean:
		return convertBoolean
	case Time, TimeMillis, TimeMicros:
		return convertTime
	case Date:
		return convertDate
	case JSON:
		return convertJSON
	default:
		return convertText
	}
}

func convertText(r *Rows, column int, text []byte) bool {
	r.Text(column, text)
	return true
}

func convertInteger(r *Rows, column int, text []byte) bool {
	n, ok := ParseInteger(text)
	if ok {
		r.Int(column, n)
	}
	return ok
}

func convertNumber(r *Rows, column int, text []byte) bool {
	if convertInteger(r, column, text) {
		return true
	}
	f, ok := ParseDecimal(text)
	if ok {
		r.Float(column, f)
	}
	return ok || r.LongFraction(column, text)
}

// LongFraction sets a number that ParseDecimal has refused, and reports whether the text spells one with a fraction.
// It takes no whole number, which may be an id.
func (r *Rows) LongFraction(column int, text []byte) bool {
	_, fraction, _ := bytes.Cut(text, []byte("."))
	_, err := strconv.ParseFloat(string(text), 64)
	if err != nil || len(bytes.TrimRight(fraction, "0")) == 0 || !decimalSyntax.Match(text) {
		return false
	}
	r.addText(column, LongFraction, text)
	if !slices.Contains(r.batch.Rounded, column) {
		r.batch.Rounded = append(r.batch.Rounded, column)
	}
	return true
}

func convertBoolean(r *Rows, column int, text []byte) bool {
	switch {
	case string(text) == "true":
		r.Bool(column, true)
	case string(text) == "false" || string(text) == "0" || bytes.EqualFold(text, []byte("false")):
		r.Bool(column, false)
	case string(text) == "1" || bytes.EqualFold(text, []byte("true")):
		r.Bool(column, true)
	default:
		return false
	}
	return true
}

// convertTime and convertDate take most values as they are: they come in the stored form.
func convertTime(r *Rows, column int, text []byte) bool {
	if r.columns[column].Type == Time && isStoredTime(text) {
		return convertText(r, column, text)
	}
	t, ok := ParseTime(text)
	if ok {
		r.Time(column, t)
	}
	return ok
}

func convertDate(r *Rows, column int, text []byte) bool {
	return len(text) == len(time.DateOnly) && startsWithDate(text) && convertText(r, column, text)
}

func convertJSON(r *Rows, column int, text []byte) bool {
	ok := jx.Valid(text)
	if ok {
		r.JSON(column, text)
	}
	return ok
}

// ParseInteger reads a whole number, `65.00` included, without using a float.
func ParseInteger(text []byte) (int64, bool) {
	if n, plain := shortDigits(text); plain {
		return n, true
	}
	whole, fraction, _ := bytes.Cut(text, []byte("."))
	if len(bytes.TrimRight(fraction, "0")) > 0 {
		return 0, false
	}
	n, err := strconv.ParseInt(string(whole), 10, 64)
	return n, err == nil
}

var decimalSyntax = regexp.MustCompile(`^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d{1,3})?$`)

// ParseDecimal reads a decimal number. It refuses one that a float would change:
// a whole number that it cannot hold, or more digits than it has.
func ParseDecimal(text []byte) (float64, bool) {
	if f, plain := shortDecimal(text); plain {
		return f, true
	}
	const floatDigits, longest = 17, 400
	f, err := strconv.ParseFloat(string(text), 64)
	var shortest [32]byte
	switch {
	case err != nil || len(text) > longest:
		return 0, false
	case !math.IsInf(f, 0) && !math.IsNaN(f) && bytes.Equal(text, strconv.AppendFloat(shortest[:0], f, 'f', -1, 64)):
		return f, true
	case !decimalSyntax.Match(text):
		return 0, false
	}
	sent, _ := new(big.Rat).SetString(string(text))
	// Senders print a float in its shortest form or in all its digits.
	for _, digits := range []int{-1, floatDigits} {
		if kept, _ := new(big.Rat).SetString(strconv.FormatFloat(f, 'g', digits, 64)); sent.Cmp(kept) == 0 {
			return f, true
		}
	}
	return 0, false
}

// timeLayouts are the spellings besides RFC 3339. A time without a zone is UTC.
var timeLayouts = []string{"2006-01-02T15:04:05Z0700", "2006-01-02T15:04:05Z07:00", "2006-01-02T15:04:05"}

// timeQuirks corrects the Z+0000 of Marketo's assets, and a space in place of the T.
var timeQuirks = strings.NewReplacer("Z+", "+", "Z-", "-", " ", "T")

// ParseTime reads RFC 3339 and the variations on it that sources send.
func ParseTime(text []byte) (time.Time, bool) {
	var t time.Time
	err := t.UnmarshalText(text)
	if err != nil {
		spelled := timeQuirks.Replace(string(text))
		for i := 0; err != nil && i < len(timeLayouts); i++ {
			t, err = time.Parse(timeLayouts[i], spelled)
		}
	}
	t = t.UTC()
	return t, err == nil && t.Year() >= 0 && t.Year() <= 9999
}
