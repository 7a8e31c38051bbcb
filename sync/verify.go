package sync

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"tapdeck/internal/show"
	"tapdeck/internal/span"
	"tapdeck/sources"
	"tapdeck/sync/internal/plan"
)

// verification takes the place of a pass. Unless it repairs, it changes no row and no coverage.
func (p *pass) verification(ctx context.Context) error {
	book := p.tables.Bookmark()
	v := Verdict{Compared: book.Countable().Within(book.Wanted.Since(p.verify.Since))}
	var err error
	switch {
	case p.stream.Count == nil || p.writer.File == nil:
		v.Unchecked = "The source offers no count of it"
	case p.stream.Kind == sources.Windowed && len(v.Compared) == 0, p.stream.Kind != sources.Windowed && len(book.Cursor) == 0 && book.LastPass.IsZero():
		v.Unchecked = "The file holds nothing of it that has settled"
	case p.stream.Kind == sources.Cursor && len(book.Cursor) == 0 && !p.verify.Repair:
		v.Unchecked = "It is due to be read whole again, which a sync or a repair does"
	default:
		err = p.compareAndRepair(ctx, &v)
		if errors.Is(err, sources.ErrUncountable) {
			v.Unchecked, err = "The source's counts cannot be used ("+uncountableReason(err)+")", nil
		}
	}
	if v.Unchecked != "" {
		v.Compared, v.Rows = nil, 0
	}
	// What was found before a failure is still worth telling.
	v.At = p.clock.Now()
	if err == nil || len(v.Differences) > 0 {
		p.verdict.Store(&v)
	}
	return err
}

func (p *pass) compareAndRepair(ctx context.Context, v *Verdict) error {
	if _, err := p.source.account.identify(ctx, p.progress.Own); err != nil {
		return err
	}
	ahead, err := p.planAhead(ctx)
	// A repair that was cut short has given up the cursor, without which nothing can be counted.
	if err == nil && p.stream.Kind == sources.Cursor && len(p.tables.Bookmark().Cursor) == 0 {
		err = p.readForRepair(ctx)
	}
	if err != nil {
		return err
	}
	// Only now has a reply shown the server's time.
	v.Compared = p.tables.Bookmark().CountableBy(p.readClock()).Within(p.tables.Bookmark().Wanted.Since(p.verify.Since))
	p.log.Info(p.priceOfCounting(v.Compared, ahead))
	c := &comparison{pass: p, ahead: ahead, scrutiny: explainSurplus, locate: p.verify.Repair}
	err = c.run(ctx, v.Compared)
	v.Rows, v.Differences = c.rows, joined(c.differences)
	if err != nil {
		return err
	}
	edited, err := p.writer.Edited()
	if err != nil {
		return err
	}
	isEdited := slices.Contains(edited, p.tables.Own.Name)
	if isEdited && len(v.Differences) == 0 {
		rows := p.tables.Own.Rows.Load()
		v.Differences = []Difference{{Source: c.rows, File: rows, Note: "the table was edited by hand, which counts cannot show"}}
	}
	if p.verify.Repair && len(v.Differences) > 0 {
		if c, err = p.repairDifferences(ctx, c, v); err != nil {
			return err
		}
	} else if isEdited {
		return nil
	}
	if p.stream.Kind != sources.Windowed {
		return nil
	}
	return p.tables.Update(nil, func(b *plan.Bookmark) {
		b.Confirm(v.Compared, p.readClock().Likely)
		b.Unconfirm(c.differing())
	})
}

// repairDifferences makes a pass that reads them again, and compares them once more.
func (p *pass) repairDifferences(ctx context.Context, found *comparison, v *Verdict) (*comparison, error) {
	err := p.tables.Update(nil, func(b *plan.Bookmark) {
		b.ReadAgain(found.differing())
		if p.stream.Kind == sources.Cursor {
			b.Cursor, b.Pending = nil, nil
		}
	})
	if err == nil {
		err = p.readForRepair(ctx)
	}
	if err != nil {
		return nil, err
	}
	again := &comparison{pass: p, ahead: found.ahead, scrutiny: explainAll}
	before := v.Differences
	err = again.run(ctx, found.differing())
	if err == nil || errors.Is(err, sources.ErrUncountable) {
		v.Differences = joined(again.differences)
	}
	v.Repaired = slices.DeleteFunc(slices.Clone(before), func(d Difference) bool {
		return len(v.Differences) > 0 && (d.Window.Empty() || len(again.differing().Within(d.Window)) > 0 || err != nil)
	})
	for i, d := range v.Differences {
		if book := p.tables.Bookmark(); len(book.PendingDeletions) > 0 && (d.Window.Empty() || len(book.Disputed().Within(d.Window)) > 0) {
			v.Differences[i].Note = "the file's rows are kept until you accept their deletion (sync --accept-deletions)"
		}
	}
	return again, err
}

func (p *pass) readForRepair(ctx context.Context) error {
	if err := p.fillDespiteEdits(ctx); err != nil {
		return err
	}
	return p.record(result{state: Done, at: p.clock.Now()})
}

func (p *pass) priceOfCounting(ranges span.Ranges, ahead sources.Plan) string {
	book := p.tables.Bookmark()
	counts := int64(max(len(book.CountWindows(ranges, ahead)), 1))
	if ahead.Metered.Quota == nil {
		return fmt.Sprintf("verifying with about %s, and more where they differ", show.Plural(counts, "count"))
	}
	price := "verifying with " + show.Plural(counts, "narrow export")
	if bytes := book.Cost(ranges.Length()); bytes > 0 {
		price += fmt.Sprintf(", at most about %s of the quota", show.Bytes(bytes/plan.CountShare))
	}
	return price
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
