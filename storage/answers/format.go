package answers

import (
	"math"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"

	"tapdeck/storage/query"
)

// Format is how people read a column, going by its name.
type Format int

// The formats.
const (
	// Figure is a count, an amount or text.
	Figure Format = iota
	// Rate is a fraction, read as a percentage. Its change is in points.
	Rate
	// Score changes in points too.
	Score
	// ID is never added up or grouped by thousands.
	ID
)

// FormatOf goes by the last word of a column's name.
func FormatOf(column string) Format {
	switch strings.ToLower(column[strings.LastIndex(column, "_")+1:]) {
	case "rate", "adoption", "share", "stickiness", "trend":
		return Rate
	case "score", "nps":
		return Score
	case "id", "guid", "key", "year":
		return ID
	default:
		return Figure
	}
}

// Show spells a value for people, and a null as nothing. Text is not made safe for a terminal or a page.
func (f Format) Show(v query.Value) string {
	switch {
	case !v.IsNumber() || f == ID || math.IsInf(v.Float(), 0):
		return v.String()
	case f == Rate:
		return strconv.FormatFloat(100*v.Float(), 'f', 1, 64) + "%"
	case v.Kind == query.Integer:
		return humanize.Comma(v.Int())
	case f == Score:
		return strconv.FormatFloat(v.Float(), 'f', 1, 64)
	case math.Abs(v.Float()) >= 1000:
		return humanize.Commaf(math.Round(v.Float()))
	default:
		return humanize.Commaf(math.Round(100*v.Float()) / 100)
	}
}

// Label turns a column's name into words.
func Label(column string) string {
	words := strings.ReplaceAll(strings.ReplaceAll(column, "_", " "), "nps", "NPS")
	return strings.ToUpper(words[:min(len(words), 1)]) + words[min(len(words), 1):]
}
