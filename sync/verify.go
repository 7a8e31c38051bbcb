package sync

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync/atomic"

	"tapdeck/internal/problem"
	"tapdeck/internal/show"
	"tapdeck/internal/span"
	"tapdeck/sources"
	"tapdeck/sync/internal/commit"
	"tapdeck/sync/internal/plan"
	"tapdeck/sync/internal/progress"
)

// verifier compares a stream with its source, in place of a pass.
type verifier struct {
	asked   Verification
	stream  sources.Stream
	account *account
	writer  *commit.Writer
	tables  *commit.Tables
	reader  *reader
	clock   serverClock
	watcher *progress.Watcher
	log     *slog.Logger
	// readForRepair makes a pass.
	readForRepair func(context.Context) error
	// verdict takes the result.
	verdict *atomic.Pointer[Verdict]
}

func (v *verifier) newComparison(ahead sources.Plan, explaining explaining) *comparison {
	c := newComparison(v.reader, ahead, explaining)
	c.required = true
	return c
}

// run changes no row and no coverage, unless it repairs.
func (v *verifier) run(ctx context.Context) error {
	book := v.tables.Bookmark()
	verdict := Verdict{Compared: book.Countable().Within(book.Wanted.Since(v.asked.Since))}
	var err error
	switch {
	case v.stream.Count == nil || v.writer.File == nil:
		verdict.Unchecked = "The source offers no count of it"
	case v.stream.Kind == sources.Windowed && len(verdict.Compared) == 0, v.stream.Kind != sources.Windowed && len(book.Cursor) == 0 && book.LastPass.IsZero():
		verdict.Unchecked = "The file holds nothing of it that has settled"
	case v.stream.Kind == sources.Cursor && len(book.Cursor) == 0 && !v.asked.Repair:
		verdict.Unchecked = "It is due to be read whole again, which a sync or a repair does"
	default:
		err = v.compareAndRepair(ctx, &verdict)
		if errors.Is(err, sources.ErrUncountable) {
			verdict.Unchecked, err = "The source's counts cannot be used ("+problem.WhatOf(err)+")", nil
		}
	}
	if verdict.Unchecked != "" {
		verdict.Compared, verdict.Rows = nil, 0
	}
	// What was found before a failure is still worth telling.
	verdict.At = v.clock.local.Now()
	if err == nil || len(verdict.Differences) > 0 {
		v.verdict.Store(&verdict)
	}
	return err
}

func (v *verifier) compareAndRepair(ctx context.Context, verdict *Verdict) error {
	if _, err := v.account.identify(ctx, v.watcher); err != nil {
		return err
	}
	ahead, err := planAhead(ctx, v.stream, v.watcher)
	// A repair that was cut short has given up the cursor, without which nothing can be counted.
	if err == nil && v.stream.Kind == sources.Cursor && len(v.tables.Bookmark().Cursor) == 0 {
		err = v.readForRepair(ctx)
	}
	if err != nil {
		return err
	}
	// Only now has a reply shown the server's time.
	verdict.Compared = v.tables.Bookmark().CountableBy(v.clock.read()).Within(v.tables.Bookmark().Wanted.Since(v.asked.Since))
	v.log.Info(v.costOfCounting(verdict.Compared, ahead))
	c := v.newComparison(ahead, explainExtra)
	c.locate = v.asked.Repair
	err = c.run(ctx, verdict.Compared)
	verdict.Rows, verdict.Differences = c.rows, joined(c.differences)
	if err != nil {
		return err
	}
	edited, err := v.writer.Edited()
	if err != nil {
		return err
	}
	isEdited := slices.Contains(edited, v.tables.Own.Name)
	if isEdited && len(verdict.Differences) == 0 {
		rows := v.tables.Own.Rows.Load()
		verdict.Differences = []Difference{{Source: c.rows, File: rows, Note: "the table was edited by hand, which counts cannot show"}}
	}
	if v.asked.Repair && len(verdict.Differences) > 0 {
		if c, err = v.repairDifferences(ctx, c, verdict); err != nil {
			return err
		}
	} else if isEdited {
		return nil
	}
	if v.stream.Kind != sources.Windowed {
		return nil
	}
	return v.tables.Update(nil, func(b *plan.Bookmark) {
		b.Confirm(verdict.Compared, v.clock.read().Likely)
		b.Unconfirm(c.differing())
	})
}

// repairDifferences makes a pass that reads them again, and compares them once more.
func (v *verifier) repairDifferences(ctx context.Context, found *comparison, verdict *Verdict) (*comparison, error) {
	err := v.tables.Update(nil, func(b *plan.Bookmark) {
		b.ReadAgain(found.differing())
		if v.stream.Kind == sources.Cursor {
			b.Cursor, b.Pending = nil, nil
		}
	})
	if err == nil {
		err = v.readForRepair(ctx)
	}
	if err != nil {
		return nil, err
	}
	again := v.newComparison(found.ahead, explainAll)
	before := verdict.Differences
	err = again.run(ctx, found.differing())
	if err == nil || errors.Is(err, sources.ErrUncountable) {
		verdict.Differences = joined(again.differences)
	}
	verdict.Repaired = slices.DeleteFunc(slices.Clone(before), func(d Difference) bool {
		return len(verdict.Differences) > 0 && (d.Window.Empty() || len(again.differing().Within(d.Window)) > 0 || err != nil)
	})
	for i, d := range verdict.Differences {
		if book := v.tables.Bookmark(); len(book.PendingDeletions) > 0 && (d.Window.Empty() || len(book.Disputed().Within(d.Window)) > 0) {
			verdict.Differences[i].Note = "the file's rows are kept until you accept their deletion (sync --accept-deletions)"
		}
	}
	return again, err
}

func (v *verifier) costOfCounting(ranges span.Ranges, ahead sources.Plan) string {
	book := v.tables.Bookmark()
	counts := int64(max(len(book.CountWindows(ranges, ahead)), 1))
	if ahead.Metered.Quota == nil {
		return fmt.Sprintf("verifying with about %s, and more where they differ", show.Plural(counts, "count"))
	}
	cost := "verifying with " + show.Plural(counts, "narrow export")
	if bytes := book.Cost(ranges.Length()); bytes > 0 {
		cost += fmt.Sprintf(", at most about %s of the quota", show.Bytes(bytes/plan.CountShare))
	}
	return cost
}

// joined makes one difference of neighbours in which the file is off the same way.
func joined(differences []Difference) (all []Difference) {
	for _, d := range differences {
		last := len(all) - 1
		if last < 0 || !all[last].Window.To.Equal(d.Window.From) || d.Note+all[last].Note != "" || (d.Source > d.File) != (all[last].Source > all[last].File) {
			all = append(all, d)
			continue
		}
		all[last].Window.To, all[last].Source, all[last].File = d.Window.To, all[last].Source+d.Source, all[last].File+d.File
	}
	return all
}
