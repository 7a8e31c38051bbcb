package importer

import (
	"cmp"
	"context"
	"encoding/xml"
	"errors"
	"os"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf16"

	"tapdeck/internal/problem"
	"tapdeck/internal/show"
)

// workbook streams the XML itself: excelize's row reader gives neither a cell's type nor its format, and ends in silence at damage.
type workbook struct {
	*archive
	// cells is what the rows cost, as they are read.
	cells    budget
	sheets   []sheet
	from1904 bool
	// lostStyles means that the workbook names a part for its formats, and lacks it.
	lostStyles bool
	formats    []cellFormat
	texts      sharedTexts
}

type sheet struct{ name, state, part string }

type richText struct {
	Plain string   `xml:"t"`
	Runs  []string `xml:"r>t"`
}

var (
	errEnough = errors.New("no more rows are wanted")
	// escapes takes a run of them, because a character may need two.
	escapes = regexp.MustCompile(`(?:_x[0-9A-Fa-f]{4}_)+`)
)

func (t richText) String() string { return unescape(t.Plain + strings.Join(t.Runs, "")) }

// unescape decodes UTF-16 units that are spelled as in _x000D_.
func unescape(text string) string {
	if !strings.Contains(text, "_x") {
		return text
	}
	return escapes.ReplaceAllStringFunc(text, func(run string) string {
		var units []uint16
		for ; run != ""; run = run[len("_x0000_"):] {
			unit, _ := strconv.ParseUint(run[2:6], 16, 16)
			units = append(units, uint16(unit))
		}
		return string(utf16.Decode(units))
	})
}

func (j *job) readWorkbook(ctx context.Context, input *os.File, emit func(record) bool) error {
	w := &workbook{}
	defer w.texts.close()
	err := w.open(ctx, input)
	if err == nil {
		err = j.readSheet(ctx, w, emit)
	}
	if _, explained := errors.AsType[*problem.Problem](err); explained || ctx.Err() != nil && !errors.Is(err, errEnough) {
		return err
	} else if err == nil || errors.Is(err, errEnough) {
		return nil
	}
	return refuse("save it again as .xlsx or CSV UTF-8", "%s is damaged, or is not an xlsx workbook (%v)", j.name, err)
}

func (j *job) readSheet(ctx context.Context, w *workbook, emit func(record) bool) error {
	chosen, err := j.chooseSheet(ctx, w)
	if err != nil {
		return err
	}
	declared, err := w.declarationsOf(ctx, chosen)
	if err != nil {
		return err
	}
	table, err := j.chooseTable(declared.tables)
	if err != nil {
		return err
	}
	var hidden int64
	pass := func(r sheetRow) error {
		// A sum beside numbers that were typed in is a calculation next to the data.
		r.Total = r.Total || len(r.sums) > 0 && len(r.constants) == 0 || table == nil && declared.isTotal(r.record)
		if len(r.unsaved) > 0 && !r.Total {
			return refuse("open the workbook in Excel or LibreOffice and save it again", "the formula in cell %s has no saved result", placeName(r.unsaved[0], r.Line))
		}
		if r.hidden {
			hidden++
		}
		if !emit(r.record) {
			return errEnough
		}
		return nil
	}
	if table != nil {
		cutter := j.newTableCutter(*table, declared.tables, pass)
		err = w.eachRow(ctx, chosen, cutter.take)
		cutter.finish()
	} else {
		err = j.readUnmerged(ctx, w, chosen, pass)
	}
	if hidden > 0 {
		j.note("kept %s that the sheet hides", show.Plural(hidden, "row"))
	}
	if w.lostStyles {
		j.note("the workbook lacks its formats, so any dates are numbers of days")
	}
	return err
}

func (j *job) readUnmerged(ctx context.Context, w *workbook, s sheet, emit func(sheetRow) error) error {
	merges, err := w.mergesOf(ctx, s)
	if err != nil {
		return err
	} else if len(merges) == 0 {
		return w.eachRow(ctx, s, emit)
	}
	u := &unmerger{job: j, cells: &w.cells, emit: emit, coming: merges}
	if err := w.eachRow(ctx, s, u.take); err != nil {
		return err
	}
	return u.finish()
}

// chooseSheet needs no name where one visible sheet has values.
func (j *job) chooseSheet(ctx context.Context, w *workbook) (sheet, error) {
	var all, filled, withValues []string
	var chosen sheet
	for _, s := range w.sheets {
		all = append(all, quote(s.name))
		if strings.EqualFold(s.name, j.Sheet) {
			return s, nil
		}
		if j.Sheet != "" || (s.state != "" && s.state != "visible") {
			continue
		}
		err := w.eachRow(ctx, s, func(r sheetRow) error {
			if r.extent() > 0 || len(r.unsaved) > 0 {
				return errEnough
			}
			return nil
		})
		if errors.Is(err, errEnough) {
			chosen, filled, withValues = s, append(filled, quote(s.name)), append(withValues, s.name)
		} else if err != nil {
			return s, err
		}
	}
	switch {
	case j.Sheet != "":
		return j.sheetOfTable(ctx, w, all)
	case len(filled) == 0:
		return chosen, refuse("check the file, or name a hidden sheet with --sheet", "%s is empty: no visible sheet has values", j.name).
			settledBy(Answer{Flag: "sheet"})
	case len(filled) > 1:
		return chosen, refuse("choose one with --sheet", "%s has several sheets: %s", j.name, strings.Join(filled, ", ")).
			settledBy(eachOf("sheet", withValues...)...)
	case len(all) > 1:
		j.note("read the sheet %s; the others are empty or hidden", filled[0])
	}
	return chosen, nil
}

// sheetOfTable takes --sheet for the name of a table, since it is none of the sheets' names.
func (j *job) sheetOfTable(ctx context.Context, w *workbook, names []string) (sheet, error) {
	for _, s := range w.sheets {
		declared, err := w.declarationsOf(ctx, s)
		if err != nil {
			return s, err
		}
		for _, t := range declared.tables {
			if strings.EqualFold(t.name, j.Sheet) {
				return s, nil
			}
			names = append(names, quote(t.name))
		}
	}
	return sheet{}, refuse("give one of "+strings.Join(names, ", "), "%s has no sheet %s", j.name, quote(j.Sheet))
}

func (w *workbook) open(ctx context.Context, input *os.File) error {
	info, err := input.Stat()
	if err != nil {
		return err
	}
	if w.archive, err = openArchive(input, info.Size()); err != nil {
		return err
	}
	w.cells = budget{free: freeBytes, fileBytes: info.Size()}
	links, err := w.linksOf(ctx, "")
	if err != nil {
		return err
	}
	book := cmp.Or(targetOf(links, "officeDocument"), "xl/workbook.xml")
	if links, err = w.linksOf(ctx, book); err != nil {
		return err
	}
	parts := map[string]string{}
	for _, l := range links {
		parts[l.id] = l.target
	}
	err = w.walk(ctx, book, maxRowBytes, func(e xml.StartElement, _ decode) error {
		if e.Name.Local == "sheet" {
			w.sheets = append(w.sheets, sheet{unescape(attribute(e, "name")), attribute(e, "state"), parts[attribute(e, "id")]})
		}
		if len(w.sheets) > maxSheets {
			return pastLimit("%d sheets", maxSheets)
		}
		w.from1904 = w.from1904 || isTrue(attribute(e, "date1904"))
		return nil
	})
	if err == nil && len(w.sheets) == 0 {
		return errors.New("it has no sheets")
	}
	// Writers name these parts even where they had nothing to put in them.
	styles, texts := targetOf(links, "styles"), targetOf(links, "sharedStrings")
	w.lostStyles = styles != "" && !w.has(styles)
	if err == nil && w.has(styles) {
		err = w.readFormats(ctx, styles)
	}
	if err == nil && w.has(texts) {
		err = w.texts.read(ctx, w.archive, texts)
	}
	return err
}

func (w *workbook) readFormats(ctx context.Context, part string) error {
	custom, forCells, count := map[string]cellFormat{}, false, 0
	return w.walk(ctx, part, 4*maxRowBytes, func(e xml.StartElement, _ decode) error {
		switch id := attribute(e, "numFmtId"); e.Name.Local {
		case "numFmt":
			count++
			if code := attribute(e, "formatCode"); len(code) > maxFormatBytes {
				return pastLimit("%d bytes for a number format", maxFormatBytes)
			} else if code != "" {
				custom[id] = formatOf(id, code)
			}
		case "cellXfs", "cellStyleXfs":
			forCells = e.Name.Local == "cellXfs"
		case "xf":
			if forCells {
				format, found := custom[id]
				if !found {
					format = formatOf(id, "")
				}
				w.formats, count = append(w.formats, format), count+1
			}
		}
		if count > maxFormats {
			return pastLimit("%d cell formats", maxFormats)
		}
		return nil
	})
}

func attribute(e xml.StartElement, name string) string {
	for _, a := range e.Attr {
		if a.Name.Local == name {
			return a.Value
		}
	}
	return ""
}

func isTrue(text string) bool { return text == "1" || text == "true" }
