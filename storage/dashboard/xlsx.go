package dashboard

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"regexp"
	"slices"
	"strings"
	"unicode/utf16"

	"github.com/xuri/excelize/v2"

	"tapdeck/storage/answers"
	"tapdeck/storage/export"
	"tapdeck/storage/query"
)

const workbookAccent = "1F5FA8"

// workbook is a dashboard with a sheet for each answer.
type workbook struct {
	*export.Workbook
	styles struct{ title, note, warning, heading, numberHeading, change, rate, score, count, amount int }
	// taken are the names of sheets, in lower case.
	taken map[string]bool
}

func writeXLSX(out io.Writer, d Dashboard) (err error) {
	b := newWorkbook()
	defer func() { err = errors.Join(err, b.Close()) }()
	sections := slices.Clone(d.Sections)
	// Those without an answer go last.
	slices.SortStableFunc(sections, func(a, b answers.Section) int { return min(len(Problem(a)), 1) - min(len(Problem(b)), 1) })
	for i, s := range sections {
		name := b.sheetName(s.Title)
		if i == 0 {
			err = b.SetSheetName(b.GetSheetName(0), name)
		} else {
			_, err = b.NewSheet(name)
		}
		if err == nil {
			err = (&sheet{book: b, name: name, Section: s}).write(d)
		}
		if err != nil {
			return fmt.Errorf("cannot write the sheet %s: %w", name, err)
		}
	}
	return b.Send(out)
}

func newWorkbook() *workbook {
	// Excel keeps the name History for itself.
	b := &workbook{Workbook: export.NewWorkbook(""), taken: map[string]bool{"history": true}}
	font := func(size float64, bold bool, color string) *excelize.Font {
		return &excelize.Font{Family: "Calibri", Size: size, Bold: bold, Color: color}
	}
	heading := func(side string) int {
		return b.Style(excelize.Style{Font: font(11, true, "FFFFFF"), Fill: solid(workbookAccent), Alignment: &excelize.Alignment{Horizontal: side}})
	}
	wrapped, s := &excelize.Alignment{WrapText: true, Vertical: "top"}, &b.styles
	s.title = b.Style(excelize.Style{Font: font(16, true, workbookAccent)})
	s.note = b.Style(excelize.Style{Font: font(11, false, "595959"), Alignment: wrapped})
	s.warning = b.Style(excelize.Style{Font: font(11, true, "B3261E"), Alignment: wrapped})
	s.heading, s.numberHeading = heading("left"), heading("right")
	s.change = b.Style(excelize.Style{Alignment: &excelize.Alignment{Horizontal: "right"}})
	s.rate, s.score, s.count, s.amount = b.NumberStyle("0.0%"), b.NumberStyle("0.0"), b.NumberStyle("#,##0"), b.NumberStyle("#,##0.00")
	return b
}

func solid(color string) excelize.Fill {
	return excelize.Fill{Type: "pattern", Pattern: 1, Color: []string{color}}
}

// Excel allows an apostrophe within a name, and _x, but both would need escaping.
var notInSheetName = regexp.MustCompile(`[:\\/?*\[\]'\pC]|_(x)`)

// sheetName is the title as far as Excel allows, and differs from those before.
func (b *workbook) sheetName(title string) string {
	title = cmp.Or(plain(notInSheetName.ReplaceAllString(title, " $1")), "Answer")
	for n, suffix := 2, ""; ; n, suffix = n+1, fmt.Sprint(" ", n) {
		letters := []rune(title)
		for len(utf16.Encode(letters))+len(suffix) > excelize.MaxSheetNameLength {
			letters = letters[:len(letters)-1]
		}
		if name := strings.TrimSpace(string(letters)) + suffix; !b.taken[strings.ToLower(name)] {
			b.taken[strings.ToLower(name)] = true
			return name
		}
	}
}

func (b *workbook) text(style int, text string) excelize.Cell {
	return excelize.Cell{StyleID: style, Value: b.Text(text)}
}

// figure is a number in its format with all of its digits, or else the cell as an export has it.
func (b *workbook) figure(f answers.Format, v query.Value, exported any) any {
	const firstRounded = 1e15
	style := b.styles.amount
	switch {
	case !v.IsNumber() || f == answers.ID || math.Abs(v.Float()) >= firstRounded:
		return exported
	case f == answers.Rate:
		style = b.styles.rate
	case v.Kind == query.Integer:
		style = b.styles.count
	case f == answers.Score:
		style = b.styles.score
	}
	return excelize.Cell{StyleID: style, Value: b.Number(v.Float())}
}
