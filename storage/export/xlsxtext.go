package export

import (
	"archive/zip"
	"bytes"
	"fmt"
	"io"
	"math"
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

func cellText(v query.Value) string {
	text := strings.ToValidUTF8(v.String(), "\uFFFD")
	if !strings.Contains(text, "_x") && !strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r == 0x7f || r >= 0xfffe }) {
		return text
	}
	var escaped strings.Builder
	from := 0
	for _, at := range mayNeedEscape.FindAllStringIndex(text, -1) {
		if needsEscape.MatchString(text[at[0]:]) {
			fmt.Fprintf(&escaped, "%s%sx%04X%[2]s", text[from:at[0]], standIn, []rune(text[at[0]:at[1]])[0])
			from = at[1]
		}
	}
	return escaped.String() + text[from:]
}

func excelLength(text string) (units int) {
	for _, r := range text {
		units += utf16.RuneLen(r)
	}
	return units
}

// archive is a workbook on its way out.
type archive struct{ *zip.Writer }

func newArchive(out io.Writer) archive { return archive{zip.NewWriter(out)} }

func (a archive) Create(name string) (io.Writer, error) {
	entry, err := a.Writer.Create(name)
	return &archiveEntry{out: entry}, err
}

type archiveEntry struct {
	out  io.Writer
	size int64
}

func (e *archiveEntry) Write(xml []byte) (int, error) {
	// Excel takes a larger entry for damaged, unless its size was known before it was written.
	e.size += int64(len(xml))
	if e.size >= math.MaxUint32 {
		return 0, pastExcel("the sheet would pass 4 GiB before compression")
	}
	return e.out.Write(bytes.ReplaceAll(xml, []byte(standIn), []byte("_")))
}
