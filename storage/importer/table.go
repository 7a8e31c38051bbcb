package importer

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"slices"
	"strings"

	"tapdeck/internal/show"
)

// sampleRows are looked at to find the separator and the header.
const sampleRows = 100

// table takes the rows below the header. They pass through footer and totals, which leave out what is not data.
type table struct {
	*job
	header line
	// width is the number of fields that a row must have.
	width int
	// intake gets the rows that are kept, in batches.
	intake  *intake
	batches *worker[[]record]
	size    int
	spaced  bool
	// latest are the rows that --skip-footer may still leave out.
	latest []line
	// footer is nil where every row is kept.
	footer              *footer
	rows, blank, padded int64
}

// leftOut lists rows for a note.
type leftOut struct {
	rows  int64
	first []example
}

func (o *leftOut) add(l line) {
	const listed = 8
	if o.rows++; o.rows <= listed {
		o.first = append(o.first, example{text: quote(l.lead()), line: l.Line})
	}
}

// note takes a format for the count and the list.
func (o *leftOut) note(j *job, format string) {
	if o.rows == 0 {
		return
	}
	slices.SortFunc(o.first, func(a, b example) int { return a.line - b.line })
	var list []string
	for _, e := range o.first {
		list = append(list, j.at(e.line)+", "+e.text)
	}
	if more := o.rows - int64(len(list)); more > 0 {
		list = append(list, fmt.Sprint("and ", more, " more"))
	}
	j.note(format, show.Plural(o.rows, "row"), strings.Join(list, ", "))
}

func (j *job) readTable(ctx context.Context, records iter.Seq2[record, error], in *intake) (*table, error) {
	if !slices.Contains([]string{"", keepTotals, skipTotals}, j.Totals) {
		return nil, refuseOption("give keep or skip", "--totals cannot be %s", quote(j.Totals))
	}
	t := &table{job: j, intake: in}
	t.batches = startWorker(func(rows *[]record) error { return in.take(*rows) })
	err := t.read(ctx, records)
	if err == nil && t.size > 0 {
		err = t.send()
	}
	return t, cmp.Or(err, t.batches.finish())
}

func (t *table) read(ctx context.Context, records iter.Seq2[record, error]) error {
	j := t.job
	var sample []line
	var started, gap, above bool
	var sampled, lastLine, lines, gaps int
	for r, err := range records {
		if err != nil {
			return err
		} else if ctx.Err() != nil {
			return ctx.Err()
		}
		if j.LastRow != 0 && r.Line > j.LastRow {
			j.note("skipped what is below %s", j.at(j.LastRow))
			break
		}
		l := lineOf(r)
		if r.Line < j.HeaderRow {
			if l.filled > 0 && !above {
				above = true
				t.note("skipped what is above the header on %s", t.at(t.HeaderRow))
			}
			continue
		} else if l.filled == 0 {
			t.blank, gap = t.blank+1, true
			continue
		}
		// A workbook does not list its empty rows. Where most rows have one above them, it sets nothing apart.
		if lines++; gap || (j.separator == 0 && lastLine > 0 && r.Line > lastLine+1) {
			gaps++
			l.gap = gaps < 6 || gaps*4 < lines*3
		}
		gap, lastLine = false, r.Line
		if started {
			err = t.hold(l)
		} else if sample, sampled = append(sample, l), sampled+l.size; len(sample) == sampleRows || sampled > maxRowBytes {
			started, err = true, t.start(sample)
		}
		if err != nil {
			return err
		}
	}
	if lastLine == 0 {
		return refuse("check the file, and --sheet, --header-row or --last-row if you gave them", "%s is empty: it has no header and no rows", j.name).
			settledBy(Answer{Flag: "sheet"}, Answer{Flag: "header-row"}, Answer{Flag: "last-row"})
	}
	if !started {
		if err := t.start(sample); err != nil {
			return err
		}
	}
	if t.footer != nil {
		if err := t.footer.finish(); err != nil {
			return err
		}
	}
	t.noteSkipped()
	return nil
}

// start finds the header among the first rows, and takes those below it.
func (t *table) start(sample []line) error {
	switch {
	case t.NoHeader:
		t.header = line{record: record{Line: sample[0].Line, Cells: make([]cell, len(sample[0].Cells))}}
	case t.HeaderRow > 0 && sample[0].Line != t.HeaderRow:
		return refuse("give the header's line with --header-row", "no row with values starts on %s of %s", t.at(t.HeaderRow), t.name).
			settledBy(Answer{Flag: "header-row"})
	case t.HeaderRow > 0:
		t.header, sample = sample[0], sample[1:]
	default:
		at, rival := findHeader(sample)
		if other := sample[rival]; rival != at {
			return refuse(fmt.Sprintf("give --header-row %d or --header-row %d", other.Line, sample[at].Line),
				"%s of %s, %s, could be a title or the header", t.at(other.Line), t.name, quote(other.lead())).
				settledBy(atLine("header-row", other.Line), atLine("header-row", sample[at].Line))
		}
		for _, title := range sample[:at] {
			t.note("skipped %s, %s, as a title; if it is the header, give --header-row %d", t.at(title.Line), quote(title.lead()), title.Line)
		}
		t.header, sample = sample[at], sample[at+1:]
		if t.header.looksLikeData(block(sample)) {
			return refuse("give --no-header, or the header's line with --header-row", "%s of %s, which starts with %s, looks like data and not like a header",
				t.at(t.header.Line), t.name, quote(t.header.lead())).
				settledBy(Answer{Flag: "no-header"}, Answer{Flag: "header-row"})
		}
	}
	t.spaced = t.separator != 0 && t.header.isSpaced()
	if t.spaced {
		t.note("dropped the space that follows each separator")
	}
	t.width = t.header.extent
	t.intake.start(t.job, t.header, t.spaced)
	if t.NoHeader {
		t.width = len(t.header.Cells)
	}
	if !t.KeepAll {
		shape := t.header
		if t.NoHeader {
			shape.filled, shape.extent = sample[0].filled, t.width
		}
		t.footer = &footer{job: t.job, header: shape, totals: newTotals(t.job, shape.first, t.width, t.add), ledger: repeatsBalance(sample)}
		if len(sample) > 1 && sample[0].isUnits(block(sample[1:])) {
			t.footer.skipped.add(sample[0])
			sample = sample[1:]
		}
	}
	for _, l := range sample {
		if err := t.hold(l); err != nil {
			return err
		}
	}
	return nil
}

func (t *table) hold(l line) error {
	if t.SkipFooter > 0 {
		if t.latest = append(t.latest, l); len(t.latest) <= t.SkipFooter {
			return nil
		}
		l = t.latest[0]
		t.latest = slices.Delete(t.latest, 0, 1)
	}
	if t.footer == nil {
		return t.add(l)
	}
	return t.footer.take(l)
}

func (t *table) add(r line) error {
	switch isText := t.separator != 0; {
	case isText && r.extent > len(t.header.Cells):
		return refuse("put quotes around a value that holds the separator, or give --delimiter, --header-row or --last-row",
			"line %d of %s has %d fields, but line %d has %d", r.Line, t.name, len(r.Cells), t.header.Line, len(t.header.Cells)).
			settledBy(Answer{Flag: "delimiter"}, Answer{Flag: "header-row"}, Answer{Flag: "last-row"})
	case isText && len(r.Cells) < t.width && !t.PadRows && !t.KeepAll:
		return refuse("give --pad-rows to leave the rest empty, or --skip-footer N if it is among N closing rows",
			"line %d of %s has only %s, but line %d has %d", r.Line, t.name, show.Plural(int64(len(r.Cells)), "field"), t.header.Line, t.width).
			settledBy(Answer{Flag: "pad-rows"}, Answer{Flag: "skip-footer"})
	case isText && len(r.Cells) < t.width:
		t.padded++
	}
	t.rows++
	*t.batches.batch = append(*t.batches.batch, r.record)
	if t.size += r.size; t.size < batchBytes {
		return nil
	}
	return t.send()
}

func (t *table) send() error {
	err := t.batches.send(t.size)
	for _, r := range *t.batches.batch {
		if t.separator != 0 {
			t.spare.give(r.Cells)
		}
	}
	clear(*t.batches.batch)
	*t.batches.batch, t.size = (*t.batches.batch)[:0], 0
	return err
}

func (t *table) noteSkipped() {
	count := func(n int64, format string) {
		if n > 0 {
			t.note(format, show.Plural(n, "row"))
		}
	}
	count(t.blank, "skipped %s without values")
	count(int64(len(t.latest)), "skipped %s at the end")
	count(t.padded, "padded %s with empty values")
}
