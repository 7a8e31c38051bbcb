package export

import (
	"bytes"
	"fmt"
	"regexp"
	"strings"
	"unicode/utf16"

	"tapdeck/storage/query"
)

// A workbook spells a character that XML cannot hold as _x001B_, and an underscore that would start
// such a spelling as _x005F_. excelize drops the former, and escapes any spelling that it is given. So
// ours pass through it with a stand-in for their underscores, which the archive puts back.
const (
	standIn      = "\x7f"
	escapeLength = len("_x001B_")
	unspellable  = `\x00-\x08\x0b\x0c\x0e-\x1f\x7f\x{fffe}\x{ffff}`
)

var (
	mayNeedEscape = regexp.MustCompile(`[_` + unspellable + `]`)
	needsEscape   = regexp.MustCompile(`^(?:[` + unspellable + `]|_x[[:xdigit:]]{4}[_` + unspellable + `])`)
)

func isPrintableASCII(text []byte) bool {
	for _, c := range text {
		if c < ' ' || c > '~' {
			return false
		}
	}
	return true
}

// cellText may return the value's own bytes.
func cellText(v *query.Value) []byte {
	if v.Kind == query.Text && isPrintableASCII(v.Bytes) && !bytes.Contains(v.Bytes, []byte("_x")) {
		return v.Bytes
	}
	text := strings.ToValidUTF8(v.String(), "\uFFFD")
	if !strings.Contains(text, "_x") && !strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r == 0x7f || r >= 0xfffe }) {
		return []byte(text)
	}
	var escaped strings.Builder
	from := 0
	for _, at := range mayNeedEscape.FindAllStringIndex(text, -1) {
		if needsEscape.MatchString(text[at[0]:]) {
			fmt.Fprintf(&escaped, "%s%sx%04X%[2]s", text[from:at[0]], standIn, []rune(text[at[0]:at[1]])[0])
			from = at[1]
		}
	}
	return []byte(escaped.String() + text[from:])
}

func excelLength(text []byte) (units int) {
	for _, r := range string(text) {
		units += utf16.RuneLen(r)
	}
	return units
}
