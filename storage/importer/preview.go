package importer

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"slices"
	"strconv"
	"strings"
)

// A preview has so many of a file's first and last rows, and so much of each value.
const firstLines, lastLines, shownBytes = 100, 20, 200

// Preview is a file that is read to its end and not yet imported. It holds the rows, so later changes to the file do not reach it.
type Preview struct {
	Result
	// Lines are the file's first and last rows that have values.
	Lines []Line
	// read is nil if the file was refused.
	read *contents
}

// Line is a row of the file. Long values are cut.
type Line struct {
	// Number is the line on which the row starts, or its row in the sheet.
	Number  int
	Written []string
	// Values are as they will be stored, with nil for null. A row that is not stored has none.
	Values []*string
	Header bool
	// AfterGap means that the rows before this one are not shown.
	AfterGap bool
}

// Read does all that File does, short of changing the database. With a refusal it still gives the Lines that it has read.
func Read(ctx context.Context, dbPath, file string, options Options) (*Preview, error) {
	j, err := newJob(file, options)
	if err != nil {
		return &Preview{}, err
	}
	var ends fileEnds
	read, err := j.read(ctx, dbPath, file, ends.watch)
	refused := &Preview{Lines: ends.lines()}
	if err != nil {
		return refused, err
	}
	p := &Preview{Result: read.result(""), Lines: slices.Clone(refused.Lines), read: read}
	if err := p.fill(ctx); err != nil {
		p.Close()
		return refused, err
	}
	return p, nil
}

// Load imports the rows as they were read. After a failure it may be called again.
func (p *Preview) Load(ctx context.Context, table string, replace bool) (Result, error) {
	target, err := p.read.target(p.read.dbPath, table, replace)
	if err != nil {
		return Result{}, err
	}
	return p.read.load(ctx, target)
}

// Close drops the rows. p may be nil.
func (p *Preview) Close() {
	if p != nil && p.read != nil {
		p.read.close()
	}
}

func (p *Preview) fill(ctx context.Context) error {
	if p.read.own != nil {
		return p.fillOwn(ctx)
	}
	lines, convert := p.Lines, newConverter(p.read.columns)
	for i := range lines {
		lines[i].Header = !p.read.NoHeader && lines[i].Number == p.read.headerLine
	}
	for r, err := range p.read.spooled(ctx) {
		if err != nil {
			return err
		}
		at, shown := slices.BinarySearchFunc(lines, r.Line, func(l Line, number int) int { return l.Number - number })
		if !shown {
			continue
		}
		var values valueList
		convert.readAndPut(&values, r.Cells)
		for _, v := range values {
			lines[at].Values = append(lines[at].Values, spell(v))
		}
	}
	return nil
}

// fillOwn is fill for a CSV that tapdeck wrote.
func (p *Preview) fillOwn(ctx context.Context) error {
	header := Line{Number: 1, Header: true}
	for _, c := range p.Columns {
		header.Written = append(header.Written, c.Name)
	}
	p.Lines = []Line{header}
	own := p.read.own
	left := own.rows
	for r, err := range own.all() {
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
		if left--; len(p.Lines) >= firstLines && left >= lastLines {
			continue
		}
		var values valueList
		if err := own.put(&values, r.fields); err != nil {
			return err
		}
		line := Line{Number: r.line, AfterGap: left == lastLines-1 && own.rows >= firstLines+lastLines}
		for i, v := range values {
			if r.skipped {
				line.Written = append(line.Written, shorten(string(r.fields[i].Bytes)))
			} else {
				line.Values = append(line.Values, spell(v))
			}
		}
		p.Lines = append(p.Lines, line)
	}
	return nil
}

func spell(v any) *string {
	switch v := v.(type) {
	case nil:
		return nil
	case float64:
		return new(strconv.FormatFloat(v, 'f', -1, 64))
	default:
		return new(shorten(fmt.Sprint(v)))
	}
}

func shorten(text string) string {
	if len(text) > shownBytes {
		return strings.ToValidUTF8(text[:shownBytes], "") + "…"
	}
	return strings.Clone(text)
}

// fileEnds keeps the first and last rows that pass.
type fileEnds struct {
	first []Line
	// last is a ring, and later counts the rows that went into it.
	last  [lastLines]record
	later int
}

func (e *fileEnds) watch(r record) {
	switch {
	case r.extent() == 0:
	case len(e.first) < firstLines:
		e.first = append(e.first, writtenLine(r))
	default:
		slot := &e.last[e.later%lastLines]
		slot.Line, slot.Cells = r.Line, append(slot.Cells[:0], r.Cells...)
		e.later++
	}
}

func (e *fileEnds) lines() []Line {
	lines, from := slices.Clone(e.first), max(e.later-lastLines, 0)
	for n := from; n < e.later; n++ {
		line := writtenLine(e.last[n%lastLines])
		line.AfterGap = n == from && from > 0
		lines = append(lines, line)
	}
	return lines
}

func writtenLine(r record) Line {
	line := Line{Number: r.Line}
	for _, c := range r.Cells[:min(r.extent(), maxColumns)] {
		line.Written = append(line.Written, shorten(c.Text))
	}
	return line
}

// chosen gives the records that SkipRows does not name. watch, if not nil, sees those too.
func (j *job) chosen(records iter.Seq2[record, error], watch func(record)) iter.Seq2[record, error] {
	return func(yield func(record, error) bool) {
		skip := slices.Compact(slices.Sorted(slices.Values(j.SkipRows)))
		var skipped []string
		defer func() {
			if len(skipped) > 0 {
				j.note("skipped %s, as asked", strings.Join(skipped, ", "))
			}
		}()
		for r, err := range records {
			if err == nil && watch != nil {
				watch(r)
			}
			if err == nil && len(skip) > 0 && skip[0] == r.Line {
				skip, skipped = skip[1:], append(skipped, j.at(r.Line))
			} else if !yield(r, err) || err != nil {
				return
			}
		}
		if len(skip) > 0 {
			yield(record{}, refuse("correct --skip-rows", "no row starts on %s of %s", j.at(skip[0]), j.name).
				settledBy(Answer{Flag: "skip-rows"}))
		}
	}
}
