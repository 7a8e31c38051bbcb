package sync

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/dustin/go-humanize"

	"tapdeck/internal/names"
	"tapdeck/internal/problem"
	"tapdeck/internal/span"
	"tapdeck/sources"
	"tapdeck/sources/row"
	"tapdeck/storage"
	"tapdeck/sync/internal/commit"
	"tapdeck/sync/internal/plan"
)

// explaining says which differences are looked into by a read that stores nothing.
type explaining int

const (
	// trustCounts is for differences that will be read again anyway.
	trustCounts explaining = iota
	// explainExtra tells rows that the file rightly lacks from those that it should have.
	explainExtra
	// explainAll follows a repair, after which a difference may be the count's own fault.
	explainAll
)

// comparison finds the ranges in which the file does not agree with the source's counts.
type comparison struct {
	stream     sources.Stream
	tables     *commit.Tables
	stored     storedRows
	privacy    privacy
	reader     *reader
	clock      serverClock
	ahead      sources.Plan
	explaining explaining
	locate     bool
	// required means that a count which keeps failing is an error, as it is when verifying.
	required bool
	// settled, if set, ends what will not be compared again. That is counted apart, so that no later change can cancel one in it.
	settled time.Time

	rows        int64
	differences []Difference
	// byKey means that the connector has looked up the rows itself, which a second count would only repeat.
	byKey bool
}

func newComparison(rd *reader, ahead sources.Plan, explaining explaining) *comparison {
	dest := rd.dest
	return &comparison{
		stream: rd.stream, tables: dest.tables, stored: storedRows{dest.writer, dest.tables}, privacy: dest.privacy,
		reader: rd, clock: rd.clock, ahead: ahead, explaining: explaining,
	}
}

func (c *comparison) differing() (ranges span.Ranges) {
	for _, d := range c.differences {
		ranges = append(ranges, d.Window)
	}
	return ranges.With()
}

// run takes no ranges for a stream that is not windowed.
func (c *comparison) run(ctx context.Context, ranges span.Ranges) error {
	book := c.tables.Bookmark()
	windows := book.CountWindows(ranges, c.ahead)
	if c.stream.Kind != sources.Windowed {
		windows = []plan.PendingRead{{Position: book.Cursor}}
	}
	for _, window := range windows {
		pieces, err := c.count(ctx, window)
		if err != nil {
			return err
		}
		for _, piece := range pieces {
			c.rows += piece.Rows
		}
		if err := c.judgeAll(ctx, window, pieces); err != nil {
			return err
		}
	}
	return nil
}

func (c *comparison) count(ctx context.Context, of plan.PendingRead) (pieces []sources.RowCount, err error) {
	err = c.reader.aside(ctx, c.ahead, of, "count", func(_ *read, task sources.Task) (err error) {
		pieces, err = c.stream.Count(ctx, sources.CountRequest{
			Window: task.Window, Parts: task.Parts, Position: task.Position, Plan: task.Plan,
			Stored: task.Stored, Forgotten: task.Forgotten, Watcher: task.Watcher,
			Locate: c.locate, ChangesFrom: task.Windowed.ChangesFrom, ExpectedBytes: c.tables.Bookmark().CostOf(of.Window) / plan.CountShare,
		})
		return err
	})
	// A pass whose reads have worked can do without a count that keeps failing. Verifying cannot.
	if known, failed := errors.AsType[*problem.Problem](err); failed && !c.required && c.ahead.Metered.Quota == nil && !errors.Is(err, storage.ErrUnavailable) {
		err = errors.Join(known, sources.ErrUncountable)
	}
	var tiled span.Ranges
	for _, piece := range pieces {
		tiled, c.byKey = append(tiled, piece.Window), piece.ByKey
	}
	if err == nil && (len(pieces) == 0 || tiled.Length() != of.Window.Length() || len(span.Ranges{of.Window}.Without(tiled...)) > 0) {
		err = fmt.Errorf("its count does not fit the range asked for, so it %w", sources.ErrUncountable)
	}
	return pieces, err
}

// judgeAll has the file count all pieces in one go, since a source may give one for every hour.
func (c *comparison) judgeAll(ctx context.Context, of plan.PendingRead, pieces []sources.RowCount) error {
	var scopes []row.Scope
	for _, source := range pieces {
		if !source.ByKey {
			scopes = append(scopes, source.Scope)
		}
	}
	files, err := c.stored.count(scopes...)
	for _, source := range pieces {
		switch {
		case err != nil:
			return err
		case !source.ByKey:
			err, files = c.judge(ctx, of, source, files[0]), files[1:]
		case source.Missing > 0:
			c.differences = append(c.differences, Difference{Window: source.Window, Source: source.Rows, File: source.Rows - source.Missing})
		}
	}
	return err
}

func (c *comparison) judge(ctx context.Context, of plan.PendingRead, source, file sources.RowCount) error {
	window, expected := source.Window, c.tables.Bookmark().WithKnownDifferences(file)
	switch agrees := plan.Same(source, expected); {
	case agrees && source.Rows > 0 && window.Length() > c.ahead.Windows.Size.Shortest && window.From.Before(c.settled) && c.settled.Before(window.To):
		of.Window = window.Until(c.settled)
		return c.judgeHalves(ctx, of, source)
	case agrees:
		return nil
	case source.Rows == 0 && file.Rows == 0:
		return c.noteDifference(source, file)
	}
	// Identical rows leave one in the file, and forgotten people none. Equal counts may then hide a deletion.
	mayBeExplained := plan.Same(source, file) || (source.Rows > file.Rows && (file.Rows > 0 || c.privacy.forgotten() != nil))
	middle := window.From.Add(window.Length() / 2).Truncate(c.ahead.Windows.Size.Align)
	if window.Length() > c.ahead.Windows.Size.Shortest && middle.After(window.From) && (mayBeExplained || (source.Rows > 0 && file.Rows > 0)) {
		of.Window = window.Until(middle)
		return c.judgeHalves(ctx, of, source)
	}
	if c.explaining == explainAll || (c.explaining == explainExtra && mayBeExplained) {
		if explained, err := c.explain(ctx, of, source, file); explained || err != nil {
			return err
		}
	}
	d := Difference{Window: window, Source: source.Rows, File: file.Rows}
	if plan.Same(source, file) {
		d.Note = "the source's count includes rows that the file rightly lacks"
	}
	for i := range min(len(source.Sums), len(file.Sums)) {
		if c.stream.Sums[i] == c.stream.TimeColumn {
			if source.Rows == file.Rows {
				d.Note = "the rows are as many, but not the same"
			}
		} else if source.Sums[i] != file.Sums[i] && d.Note == "" {
			d.Note = fmt.Sprintf("%s adds up to %s at the source and %s in the file", names.SnakeCase(c.stream.Sums[i]), humanize.Comma(source.Sums[i]), humanize.Comma(file.Sums[i]))
		}
	}
	c.differences = append(c.differences, d)
	return nil
}

// judgeHalves counts the first half of a window. The second is what that leaves.
func (c *comparison) judgeHalves(ctx context.Context, first plan.PendingRead, whole sources.RowCount) error {
	pieces, err := c.count(ctx, first)
	if err != nil {
		return err
	}
	whole.Window = whole.Window.Since(first.Window.To)
	for _, piece := range pieces {
		whole.Slack += piece.Slack
		whole = plan.Add(whole, piece.Rows, piece.Sums, -1)
		if len(piece.Sums) == 0 {
			whole.Sums = nil
		}
	}
	second := []sources.RowCount{whole}
	// Rows may have arrived between the two counts.
	first.Window = whole.Window
	if whole.Rows < 0 {
		if second, err = c.count(ctx, first); err != nil {
			return err
		}
	}
	return c.judgeAll(ctx, first, append(pieces, second...))
}

// explain reads a piece without storing it. It reports whether the file has all that it should, and then notes the known difference.
func (c *comparison) explain(ctx context.Context, of plan.PendingRead, source, file sources.RowCount) (bool, error) {
	seen := newRecount(c.stream, source.Scope)
	for rest := source.Window; ; rest = rest.Since(of.Window.To) {
		of.Window, of.Position = rest.Until(rest.From.Add(c.ahead.Windows.Size.Longest)), nil
		err := c.reader.aside(ctx, c.ahead, of, "compare", func(r *read, task sources.Task) error {
			r.recount, r.rereading = seen, true
			if task.Window.Empty() {
				task.Window = span.Range{From: c.tables.Bookmark().StartAt, To: c.clock.read().Sure}
			}
			_, err := c.stream.Read(ctx, task)
			return err
		})
		if err != nil {
			return false, err
		} else if !of.Window.To.Before(rest.To) {
			break
		}
	}
	distinct := seen.count()
	switch {
	case !plan.Same(distinct, file):
		return false, nil
	case !plan.Same(source, file) && (source.Rows <= distinct.Rows || source.Rows > seen.delivered):
		return false, fmt.Errorf("its count of %s is not that of the %s rows that it sends, so it %w", humanize.Comma(source.Rows), humanize.Comma(seen.delivered), sources.ErrUncountable)
	default:
		return true, c.noteDifference(source, file)
	}
}

func (c *comparison) noteDifference(source, file sources.RowCount) error {
	return c.tables.Update(nil, func(b *plan.Bookmark) { b.NoteDifference(source, file) })
}
