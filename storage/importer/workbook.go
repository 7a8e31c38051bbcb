package importer

import (
	"bufio"
	"context"
	"encoding/binary"
	"encoding/xml"
	"errors"
	"fmt"
	"os"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/xuri/excelize/v2"

	"tapdeck/internal/problem"
	"tapdeck/internal/scratch"
	"tapdeck/internal/show"
)

// workbook streams the XML itself: excelize's row reader gives neither a cell's type nor its format, and ends in silence at damage.
type workbook struct {
	*archive
	// cells is what the rows cost, as they are read.
	cells budget
	// parts are the paths of the workbook's parts, by their id and by their kind.
	parts    map[string]string
	sheets   []sheet
	from1904 bool
	formats  []cellFormat
	// texts holds the shared strings end to end, and ends their bounds.
	texts, ends *os.File
}

type sheet struct {
	Name  string
	State string
	ID    string
}

type richText struct {
	Plain string   `xml:"t"`
	Runs  []string `xml:"r>t"`
}

type sheetCell struct {
	Place   string   `xml:"r,attr"`
	Type    string   `xml:"t,attr"`
	Style   int      `xml:"s,attr"`
	Value   *string  `xml:"v"`
	Formula *string  `xml:"f"`
	Inline  richText `xml:"is"`
}

var (
	errEnough     = errors.New("no more rows are wanted")
	escapedLetter = regexp.MustCompile(`_x[0-9A-Fa-f]{4}_`)
)

func (t richText) String() string {
	return escapedLetter.ReplaceAllStringFunc(t.Plain+strings.Join(t.Runs, ""), func(escape string) string {
		code, _ := strconv.ParseUint(escape[2:6], 16, 16)
		return string(rune(code))
	})
}

func (j *job) readWorkbook(ctx context.Context, input *os.File, emit func(record) bool) error {
	w := &workbook{parts: map[string]string{}}
	defer func() { _, _ = w.texts.Close(), w.ends.Close() }()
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
	var hidden, merged int64
	err = w.eachRow(ctx, chosen, emit, func(e xml.StartElement) {
		if e.Name.Local == "mergeCell" {
			merged++
		} else if e.Name.Local == "row" && isTrue(attribute(e, "hidden")) {
			hidden++
		}
	})
	if hidden > 0 {
		j.note("kept %s that the sheet hides", show.Plural(hidden, "row"))
	}
	if merged > 0 {
		j.note("the sheet has %s of merged cells; only the first cell of each has the value", show.Plural(merged, "range"))
	}
	return err
}

// chooseSheet needs no name where one visible sheet has values.
func (j *job) chooseSheet(ctx context.Context, w *workbook) (sheet, error) {
	var all, filled []string
	var chosen sheet
	for _, s := range w.sheets {
		all = append(all, quote(s.Name))
		if strings.EqualFold(s.Name, j.Sheet) {
			return s, nil
		}
		if j.Sheet != "" || (s.State != "" && s.State != "visible") {
			continue
		}
		err := w.eachRow(ctx, s, func(r record) bool { return r.extent() == 0 }, func(xml.StartElement) {})
		if errors.Is(err, errEnough) {
			chosen, filled = s, append(filled, quote(s.Name))
		} else if err != nil {
			return s, err
		}
	}
	switch {
	case j.Sheet != "":
		return chosen, refuse("give one of "+strings.Join(all, ", "), "%s has no sheet %s", j.name, quote(j.Sheet))
	case len(filled) == 0:
		return chosen, refuse("check the file, or name a hidden sheet with --sheet", "%s is empty: no visible sheet has values", j.name)
	case len(filled) > 1:
		return chosen, refuse("choose one with --sheet", "%s has several sheets: %s", j.name, strings.Join(filled, ", "))
	case len(all) > 1:
		j.note("read the sheet %s; the others are empty or hidden", filled[0])
	}
	return chosen, nil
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
	err = w.walk(ctx, "xl/_rels/workbook.xml.rels", maxRowBytes, func(e xml.StartElement, _ decode) error {
		target, absolute := strings.CutPrefix(attribute(e, "Target"), "/")
		if !absolute {
			target = path.Join("xl", target)
		}
		w.parts[attribute(e, "Id")], w.parts[path.Base(attribute(e, "Type"))] = target, target
		return nil
	})
	if err != nil {
		return err
	}
	err = w.walk(ctx, "xl/workbook.xml", maxRowBytes, func(e xml.StartElement, _ decode) error {
		if e.Name.Local == "sheet" {
			w.sheets = append(w.sheets, sheet{attribute(e, "name"), attribute(e, "state"), attribute(e, "id")})
		}
		if len(w.sheets) > maxSheets {
			return pastLimit("%d sheets", maxSheets)
		}
		w.from1904 = w.from1904 || isTrue(attribute(e, "date1904"))
		return nil
	})
	if err == nil && w.parts["styles"] != "" {
		err = w.readFormats(ctx)
	}
	if err == nil && w.parts["sharedStrings"] != "" {
		err = w.readTexts(ctx)
	}
	return err
}

func (w *workbook) readFormats(ctx context.Context) error {
	custom, forCells, count := map[string]cellFormat{}, false, 0
	return w.walk(ctx, w.parts["styles"], 4*maxRowBytes, func(e xml.StartElement, _ decode) error {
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

func (w *workbook) readTexts(ctx context.Context) (err error) {
	w.texts, err = scratch.File("")
	if err == nil {
		w.ends, err = scratch.File("")
	}
	if err != nil {
		return noScratch(err)
	}
	texts, ends, end := bufio.NewWriter(w.texts), bufio.NewWriter(w.ends), uint64(0)
	_ = binary.Write(ends, binary.BigEndian, end) // Flush reports a failed write.
	err = w.walk(ctx, w.parts["sharedStrings"], maxPartBytes, func(e xml.StartElement, read decode) error {
		if e.Name.Local != "si" {
			return nil
		}
		var text richText
		err := read(&text)
		n, _ := texts.WriteString(text.String())
		end += uint64(n)
		_ = binary.Write(ends, binary.BigEndian, end)
		return err
	})
	if failed := errors.Join(texts.Flush(), ends.Flush()); failed != nil {
		return noScratch(failed)
	}
	return err
}

func (w *workbook) sharedText(index string) (string, error) {
	var bounds [16]byte
	n, err := strconv.ParseUint(strings.TrimSpace(index), 10, 32)
	if err == nil {
		_, err = w.ends.ReadAt(bounds[:], int64(n)*8)
	}
	if err != nil {
		return "", fmt.Errorf("it has no shared text %s", quote(index))
	}
	start := binary.BigEndian.Uint64(bounds[:8])
	text := make([]byte, binary.BigEndian.Uint64(bounds[8:])-start)
	_, err = w.texts.ReadAt(text, int64(start))
	return string(text), err
}

// eachRow also shows see every element but the cells.
func (w *workbook) eachRow(ctx context.Context, s sheet, emit func(record) bool, see func(xml.StartElement)) error {
	var r record
	var size, next int
	err := w.walk(ctx, w.parts[s.ID], maxPartBytes, func(e xml.StartElement, read decode) (err error) {
		if e.Name.Local == "row" {
			if r.Line > 0 && !emit(r) {
				return errEnough
			}
			line, _ := strconv.Atoi(attribute(e, "r"))
			if line > maxRowNumber || r.Line == maxRowNumber {
				return pastLimit("%d rows", maxRowNumber)
			}
			r, size, next = record{Line: max(line, r.Line+1)}, 0, 1
		}
		if e.Name.Local != "c" || r.Line == 0 {
			see(e)
			return nil
		}
		var c sheetCell
		err = read(&c)
		if err == nil && c.Place != "" {
			next, _, err = excelize.CellNameToCoordinates(c.Place)
		}
		if err != nil {
			return err
		}
		v, err := w.cellOf(c)
		if err != nil {
			return err
		}
		size += len(v.Text)
		if size > maxRowBytes || next < 1 || next > maxFields {
			return refuse("shorten it", "row %d is past the limit of 16 MiB or %d cells", r.Line, maxFields)
		}
		if v.Text != "" {
			added := max(next-len(r.Cells), 0)
			r.Cells = slices.Grow(r.Cells, added)[:len(r.Cells)+added]
			r.Cells[next-1] = v
			err = w.cells.spend(int64(len(v.Text) + added*cellBytes))
		}
		next++
		return err
	})
	if err == nil && r.Line > 0 && !emit(r) {
		return errEnough
	}
	return err
}

func (w *workbook) cellOf(c sheetCell) (cell, error) {
	var stored string
	if c.Value != nil {
		stored = *c.Value
	}
	switch {
	case c.Type == "inlineStr":
		return cell{Text: c.Inline.String()}, nil
	case c.Formula != nil && stored == "" && (c.Value == nil || c.Type != "str"):
		return cell{}, refuse("open the workbook in Excel or LibreOffice and save it again", "the formula in cell %s has no saved result", c.Place)
	case stored == "":
		return cell{}, nil
	case c.Type == "s":
		text, err := w.sharedText(stored)
		return cell{Text: text}, err
	case c.Type == "b":
		return cell{Text: strconv.FormatBool(isTrue(stored)), Typed: true}, nil
	case c.Type != "" && c.Type != "n":
		return cell{Text: richText{Plain: stored}.String()}, nil
	}
	var format cellFormat
	if c.Style >= 0 && c.Style < len(w.formats) {
		format = w.formats[c.Style]
	}
	text, err := format.spell(strings.TrimSpace(stored), w.from1904)
	return cell{Text: text, Typed: true}, err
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
