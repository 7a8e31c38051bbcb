package importer

import (
	"cmp"
	"context"
	"io"
	"iter"
	"math"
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
	dbPath string
	spool  spool
	// spaced means that a space follows each separator.
	spaced     bool
	rows       int64
	headerLine int
	columns    []*column
	given      []givenType
	// own is set, in place of columns, for a CSV that tapdeck wrote. spool is then a copy of it.
	own *ownFile
	// guess, if not nil, has staged the rows under the types that the first of them had.
	guess *guess
}

// read leaves nothing to close if it fails. watch, if not nil, sees every row of the file, for a preview.
func (j *job) read(ctx context.Context, dbPath, file string, watch func(record)) (*contents, error) {
	input, err := os.Open(file)
	if err != nil {
		return nil, unreadable(err)
	}
	defer func() { _ = input.Close() }()
	c := &contents{job: j, dbPath: dbPath}
	if c.spool.File, err = scratch.File(filepath.Dir(dbPath)); err != nil {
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
	in := &intake{spool: &c.spool}
	// A pipe has no size to compare the table's with.
	limit := budget{free: math.MaxInt64}
	if info, err := input.Stat(); err == nil && info.Mode().IsRegular() {
		limit = budget{free: freeBytes, fileBytes: info.Size()}
	}
	if watch == nil {
		c.guess = &guess{dbPath: c.dbPath, limit: limit}
		in.guess = c.guess
	}
	t, err := c.readTable(ctx, c.chosen(c.records(ctx, input), watch), in)
	if err != nil {
		return err
	}
	c.rows, c.headerLine, c.spaced = t.rows, t.header.Line, t.spaced
	if err := c.settleGiven(ctx, in.columns); err != nil {
		return err
	}
	// Short rows are padded to the table's width.
	return limit.check(c.rows * int64(len(c.columns)) * cellBytes)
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
	if _, err := io.Copy(c.spool.File, input); err != nil {
		return noScratch(err)
	}
	own.input = c.spool.File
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

func (c *contents) close() {
	c.guess.drop()
	_ = c.spool.Close()
}

func (c *contents) result(table string) Result {
	result := Result{Table: table, Rows: c.rows, Notes: c.notes, Units: map[string]string{}}
	result.Columns = columnsOf(c.columns)
	if c.own != nil {
		result.Columns = c.own.columns
	}
	for _, each := range c.columns {
		if each.unit != "" {
			result.Units[each.name] = each.unit
		}
	}
	return result
}

func (c *contents) load(ctx context.Context, target storage.Import) (Result, error) {
	result := c.result(target.Table)
	target.Columns = result.Columns
	rows, err := c.stage(ctx, result.Columns)
	if err != nil {
		return Result{}, err
	}
	defer rows.close()
	if err := cmp.Or(rows.finish(), ctx.Err()); err != nil {
		return Result{}, err
	}
	if err := target.Load(ctx, rows.stage); err != nil {
		return Result{}, err
	}
	return result, nil
}

// stage converts the spooled rows, unless the guess was right.
func (c *contents) stage(ctx context.Context, columns []row.Column) (*stager, error) {
	if rows := c.guess.confirm(c.columns); rows != nil {
		// What follows can use its pages.
		scratch.Drop(c.spool.File)
		return rows, nil
	}
	rows, err := startStager(c.dbPath, columns)
	if err != nil {
		return nil, err
	}
	if c.own != nil {
		err = c.own.stage(ctx, rows)
	} else {
		err = c.stageSpooled(ctx, rows)
	}
	if err != nil {
		rows.close()
	}
	return rows, err
}

func (c *contents) stageSpooled(ctx context.Context, rows *stager) error {
	convert := newConverter(c.columns)
	for r, err := range c.spooled(ctx) {
		if err != nil {
			return err
		}
		convert.readAndPut(rows.batch, r.Cells)
		if err := rows.endRow(); err != nil {
			return err
		}
	}
	return nil
}

// written reads the table's rows back.
func (c *contents) written(ctx context.Context) iter.Seq2[record, error] {
	if c.own != nil {
		return c.own.records(ctx)
	}
	return func(yield func(record, error) bool) {
		for r, err := range c.spool.rows(ctx, c.rows) {
			if c.spaced {
				dropSpaces(r.Cells)
			}
			if !yield(r, err) {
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
