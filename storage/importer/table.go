package importer

import (
	"bufio"
	"context"
	"encoding/gob"
	"fmt"
	"io"
	"iter"
	"regexp"
	"slices"
	"strings"

	"tapdeck/internal/show"
)

// sampleRows are looked at to find the separator and the header.
const sampleRows = 100

var totalWord = regexp.MustCompile(`(?i)^\s*((grand |sub)?totals?|sum|summe|gesamt)\b`)

// table takes the rows below the header.
type table struct {
	*job
	header record
	// width is the number of fields that a row must have.
	width   int
	columns []*column
	spool   *gob.Encoder
	spaced  bool
	// latest are the latest rows, which may turn out to be the footer.
	latest                       []record
	last                         record
	rows, blank, padded, headers int64
}

// extent is the number of cells up to the last one with a value.
func (r record) extent() int {
	n := len(r.Cells)
	for n > 0 && r.Cells[n-1].blank() {
		n--
	}
	return n
}

func (r record) filled() []cell { return slices.DeleteFunc(slices.Clone(r.Cells), cell.blank) }

func (j *job) readTable(ctx context.Context, records iter.Seq2[record, error], spool io.Writer) (*table, error) {
	buffered := bufio.NewWriter(spool)
	t := &table{job: j, spool: gob.NewEncoder(buffered)}
	var sample []record
	started, sampled, lastLine := false, 0, 0
	for r, err := range records {
		switch {
		case err != nil:
			return nil, err
		case ctx.Err() != nil:
			return nil, ctx.Err()
		case r.Line < j.HeaderRow:
			continue
		case r.extent() == 0:
			t.blank++
			continue
		case started:
			err = t.hold(r)
		default:
			for _, c := range r.Cells {
				sampled += len(c.Text)
			}
			sample = append(sample, r)
			if len(sample) == sampleRows || sampled > maxRowBytes {
				started, err = true, t.start(sample)
			}
		}
		lastLine = r.Line
		if err != nil {
			return nil, err
		}
	}
	if lastLine == 0 {
		return nil, refuse("check the file, and --sheet or --header-row if you gave them", "%s is empty: it has no header and no rows", j.name)
	}
	if !started {
		if err := t.start(sample); err != nil {
			return nil, err
		}
	}
	t.noteSkipped()
	if err := buffered.Flush(); err != nil {
		return nil, noScratch(err)
	}
	return t, nil
}

// start finds the header among the first rows, and takes those below it.
func (t *table) start(sample []record) error {
	switch {
	case t.NoHeader:
		t.header = record{Line: sample[0].Line, Cells: make([]cell, len(sample[0].Cells))}
	case t.HeaderRow > 0 && sample[0].Line != t.HeaderRow:
		return refuse("give the header's line with --header-row", "no row with values starts on %s of %s", t.at(t.HeaderRow), t.name)
	case t.HeaderRow > 0:
		t.header, sample = sample[0], sample[1:]
		if t.HeaderRow > 1 {
			t.note("skipped what is above the header on %s", t.at(t.HeaderRow))
		}
	default:
		at, sure := findHeader(sample)
		if !sure {
			return refuse(fmt.Sprintf("give --header-row %d or --header-row %d", sample[0].Line, sample[at].Line),
				"%s of %s, %s, could be a title or the header", t.at(sample[0].Line), t.name, quote(sample[0].filled()[0].Text))
		}
		for _, title := range sample[:at] {
			t.note("skipped %s, %s, as a title; if it is the header, give --header-row %d", t.at(title.Line), quote(title.filled()[0].Text), title.Line)
		}
		t.header, sample = sample[at], sample[at+1:]
		if t.header.looksLikeData() {
			return refuse("give --no-header, or the header's line with --header-row", "%s of %s, which starts with %s, looks like data and not like a header",
				t.at(t.header.Line), t.name, quote(t.header.filled()[0].Text))
		}
	}
	t.spaced = t.separator != 0 && t.header.isSpaced()
	if t.spaced {
		t.note("dropped the space that follows each separator")
	}
	t.width = t.header.extent()
	t.widen(t.width)
	if t.NoHeader {
		t.width = len(t.header.Cells)
	}
	for _, r := range sample {
		if err := t.hold(r); err != nil {
			return err
		}
	}
	return nil
}

func (t *table) widen(width int) {
	for i := len(t.columns); i < width; i++ {
		c := &column{index: i, trials: make([]trial, len(readings))}
		if i < len(t.header.Cells) {
			c.header = strings.TrimSpace(t.header.Cells[i].Text)
		}
		t.columns = append(t.columns, c)
	}
}

func (t *table) hold(r record) error {
	t.latest = append(t.latest, r)
	if len(t.latest) <= t.SkipFooter {
		return nil
	}
	r = t.latest[0]
	t.latest = slices.Delete(t.latest, 0, 1)
	return t.add(r)
}

func (t *table) add(r record) error {
	extent, width := r.extent(), t.width
	switch isText := t.separator != 0; {
	case isText && extent > len(t.header.Cells):
		return refuse("put quotes around a value that holds the separator, or give --delimiter or --header-row",
			"line %d of %s has %d fields, but line %d has %d", r.Line, t.name, len(r.Cells), t.header.Line, len(t.header.Cells))
	case isText && len(r.Cells) < width && !t.PadRows:
		return refuse("give --pad-rows to leave the rest empty, or --skip-footer N if it is among N closing rows",
			"line %d of %s has only %s, but line %d has %d", r.Line, t.name, show.Plural(int64(len(r.Cells)), "field"), t.header.Line, width)
	case isText && len(r.Cells) < width:
		t.padded++
	case width > 1 && slices.Equal(r.Cells[:extent], t.header.Cells[:width]):
		t.headers++
		return nil
	}
	t.widen(extent)
	for i, c := range r.Cells[:min(len(r.Cells), len(t.columns))] {
		if t.spaced && i > 0 {
			r.Cells[i].Text = strings.TrimPrefix(c.Text, " ")
		}
		if slices.Contains(t.Null, strings.TrimSpace(c.Text)) {
			r.Cells[i] = cell{}
		} else if !c.blank() {
			t.columns[i].observe(c, r.Line, t.zone)
		}
	}
	t.rows, t.last = t.rows+1, r
	if err := t.spool.Encode(r.Cells); err != nil {
		return noScratch(err)
	}
	return nil
}

func (t *table) noteSkipped() {
	count := func(n int64, format string) {
		if n > 0 {
			t.note(format, show.Plural(n, "row"))
		}
	}
	count(t.blank, "skipped %s without values")
	count(t.headers, "skipped %s repeating the header")
	count(int64(len(t.latest)), "skipped %s at the end")
	count(t.padded, "padded %s with empty values")
	if cells := t.last.filled(); len(cells) > 0 && totalWord.MatchString(cells[0].Text) {
		t.note("kept %s, %s, which looks like a total; --skip-footer %d leaves it out", t.at(t.last.Line), quote(cells[0].Text), t.SkipFooter+1)
	}
}
