package importer

import (
	"bufio"
	"context"
	"encoding/gob"
	"io"
	"iter"
	"os"
	"path/filepath"
	"slices"

	"tapdeck/internal/scratch"
	"tapdeck/internal/show"
	"tapdeck/sources/row"
	"tapdeck/storage"
)

// contents is a file that is read to its end. A column's type is known only there, so the rows wait in spool.
type contents struct {
	*job
	dbPath     string
	spool      *os.File
	rows       int64
	headerLine int
	columns    []*column
	given      []givenType
	// own is set, in place of columns, for a CSV that tapdeck wrote. spool is then a copy of it.
	own *ownFile
}

// read leaves nothing to close if it fails. watch, if not nil, sees every row of the file.
func (j *job) read(ctx context.Context, dbPath, file string, watch func(record)) (*contents, error) {
	input, err := os.Open(file)
	if err != nil {
		return nil, unreadable(err)
	}
	defer func() { _ = input.Close() }()
	c := &contents{job: j, dbPath: dbPath}
	if c.spool, err = scratch.File(filepath.Dir(dbPath)); err != nil {
		return nil, noScratch(err)
	}
	if err := c.fill(ctx, input, watch); err != nil {
		c.close()
		return nil, err
	}
	return c, nil
}

func (c *contents) fill(ctx context.Context, input *os.File, watch func(record)) error {
	if err := c.copyOwn(ctx, input); err != nil || c.own != nil {
		return err
	}
	t, err := c.readTable(ctx, c.chosen(c.records(ctx, input), watch), c.spool)
	if err != nil {
		return err
	}
	c.rows, c.headerLine = t.rows, t.header.Line
	if err := c.settleGiven(ctx, t.columns); err != nil {
		return err
	}
	// Short rows are padded to the table's width. A pipe has no size to compare that with.
	if info, err := input.Stat(); err == nil && info.Mode().IsRegular() {
		return (&budget{free: freeBytes, fileBytes: info.Size()}).check(c.rows * int64(len(c.columns)) * cellBytes)
	}
	return nil
}

// copyOwn sets own, unless the options ask for another reading.
func (c *contents) copyOwn(ctx context.Context, input *os.File) error {
	j := c.aside()
	j.Text = slices.Clone(c.Text)
	for _, given := range c.Types {
		if name, kind := SplitType(given); kind == row.Text {
			j.Text = append(j.Text, name)
		}
	}
	own, err := j.readOwn(ctx, input)
	if own == nil {
		return err
	}
	if c.saysHowToRead() {
		c.note("tapdeck wrote this file, but the flags have it read like any other, so text can become numbers or times; with only --type, --text or --skip-rows the other values stay as they were")
		return nil
	}
	c.separator = ','
	if _, err := io.Copy(c.spool, input); err != nil {
		return noScratch(err)
	}
	own.input = c.spool
	c.own, c.rows, c.headerLine = own, own.rows-int64(len(own.skip)), 1
	if len(own.skip) > 0 {
		c.note("skipped %s, as asked", show.Plural(int64(len(own.skip)), "row"))
	}
	return c.retypeOwn(ctx)
}

// retypeOwn reads only the columns that are given a type as those of any other file.
func (c *contents) retypeOwn(ctx context.Context) error {
	if !slices.ContainsFunc(c.Types, func(given string) bool { _, kind := SplitType(given); return kind != row.Text }) {
		return nil
	}
	all := make([]*column, len(c.own.headers))
	for i, header := range c.own.headers {
		all[i] = &column{index: i, header: header}
	}
	if err := c.settleGiven(ctx, all); err != nil {
		return err
	}
	c.columns, c.own.given = nil, c.given
	for _, g := range c.given {
		if g.long {
			return refuse("leave out its --type", "%s has more digits than type %s holds", g.name, g.wanted)
		}
		c.own.columns[g.index].Type = g.kind
	}
	return nil
}

func (c *contents) close() { _ = c.spool.Close() }

func (c *contents) result(table string) Result {
	result := Result{Table: table, Rows: c.rows, Notes: c.notes, Units: map[string]string{}}
	if c.own != nil {
		result.Columns = c.own.columns
	}
	for _, each := range c.columns {
		result.Columns = append(result.Columns, row.Column{Name: each.name, Type: each.kind})
		if each.unit != "" {
			result.Units[each.name] = each.unit
		}
	}
	if needExtra(c.columns) {
		result.Columns = append(result.Columns, storage.ExtraColumn())
	}
	return result
}

func (c *contents) load(ctx context.Context, target storage.Import) (Result, error) {
	result := c.result(target.Table)
	target.Columns = result.Columns
	rows := func(yield func([]any, error) bool) {
		values := make([]any, len(result.Columns))
		for r, err := range c.spooled(ctx) {
			if err == nil {
				err = c.store(r, values)
			}
			if !yield(values, err) {
				return
			}
		}
	}
	if c.own != nil {
		rows = c.own.values()
	}
	if err := target.Load(ctx, c.dbPath, rows); err != nil {
		return Result{}, err
	}
	return result, nil
}

// written reads the table's rows back.
func (c *contents) written(ctx context.Context) iter.Seq2[record, error] {
	if c.own != nil {
		return c.own.records(ctx)
	}
	return func(yield func(record, error) bool) {
		decoder := gob.NewDecoder(bufio.NewReader(io.NewSectionReader(c.spool, 0, 1<<62)))
		var r record
		for range c.rows {
			r = record{}
			err := ctx.Err()
			if failed := decoder.Decode(&r); failed != nil {
				err = noScratch(failed)
			}
			if !yield(r, err) || err != nil {
				return
			}
		}
	}
}

// spooled is written, with the values respelled for the types that the user has given.
func (c *contents) spooled(ctx context.Context) iter.Seq2[record, error] {
	return func(yield func(record, error) bool) {
		for r, err := range c.written(ctx) {
			for _, g := range c.given {
				if g.index < len(r.Cells) {
					r.Cells[g.index] = g.loosen(r.Cells[g.index])
				}
			}
			if !yield(r, err) {
				return
			}
		}
	}
}

// store sets the values that the table gets for a row.
func (c *contents) store(r record, values []any) (err error) {
	for i, each := range c.columns {
		values[i] = nil
		if each.index < len(r.Cells) {
			values[i] = each.value(r.Cells[each.index], c.zone)
		}
	}
	if len(values) > len(c.columns) {
		values[len(c.columns)], err = extra(c.columns, r.Cells)
	}
	return err
}
