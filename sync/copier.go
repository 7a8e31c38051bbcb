package sync

import (
	"slices"

	"tapdeck/internal/span"
	"tapdeck/sources"
	"tapdeck/storage"
	"tapdeck/sync/internal/commit"
	"tapdeck/sync/internal/plan"
)

// copier copies rows between a stream's table and those of its extracts, so that neither fetches what the other has.
type copier struct {
	goal  goal
	ahead sources.Plan
	// dest is the table that the pass fills.
	dest     *destination
	extracts *extractTables
	clock    serverClock
}

// lends reports whether another table's rows can stand for those that a pass would read. Events with a note may have holes.
func lends(lender *plan.Bookmark, stream sources.Stream, ahead sources.Plan) bool {
	return plan.HasFields(lender, ahead) && (stream.Entity || lender.Note == "")
}

// relied is a table's bookmark, or an empty one if the table was edited, lacks a field that is new or no longer excluded, or is another account's.
func (c copier) relied(tables *commit.Tables) (*plan.Bookmark, error) {
	edited, err := c.dest.writer.Edited()
	if err != nil {
		return nil, err
	}
	var keptOut sources.Exclusion
	var original []string
	err = c.dest.writer.CommitAlone(func(commit.Sink) (err error) {
		keptOut, err = c.dest.writer.File.Privacy.KeptOut(tables.Own.Name)
		if err == nil {
			original, err = c.dest.writer.File.Stored.OriginalFields(tables.Own.Name)
		}
		return err
	})
	book, excluded := tables.Bookmark(), c.goal.excluded
	if slices.Contains(edited, tables.Own.Name) || len(slices.DeleteFunc(keptOut, excluded.Has)) > 0 || !plan.KnowsFields(book, c.ahead, excluded, original) ||
		(book.Account != "" && book.Account != c.dest.tables.Bookmark().Account) {
		return &plan.Bookmark{}, err
	}
	return book, err
}

// borrow copies into an extract's table what the sync's has of its range and selection, and what an extract of all fields has fetched.
func (c copier) borrow(synced *commit.Tables) error {
	// An interrupted extract may have left a loan. Its rows can stay: no answer has a range before it is copied or read again.
	err := c.dest.tables.Move(func(b *plan.Bookmark, m *commit.Mover) {
		plan.Repay(b)
		if b.Restarting {
			b.Restarting = false
			m.Remove(c.dest.tables, storage.Excerpt{Table: c.dest.tables.Of}) // They may be another account's.
		}
		m.MarkDeleted(c.dest.tables)
	})
	if err != nil || c.goal.extract.Fresh {
		return err
	}
	if c.goal.stream.Kind != sources.Windowed {
		return c.borrowCursor(synced)
	}
	lenders := []*commit.Tables{synced}
	if c.dest.tables.Of.Suffix != "" {
		wider, err := c.extracts.open(extractTable(synced.Of, sources.Plan{}), c.dest.log)
		if err != nil {
			return err
		}
		lenders = append(lenders, wider)
	}
	for _, lender := range lenders {
		if err := c.borrowFrom(lender); err != nil {
			return err
		}
	}
	return nil
}

func (c copier) borrowFrom(lender *commit.Tables) error {
	book, err := c.relied(lender)
	if err != nil || book.Wanted.Empty() || !lends(book, c.goal.stream, c.ahead) {
		return err
	}
	wanted, opened := plan.Wanted(c.goal.rules(), c.dest.tables.Bookmark(), c.ahead, c.clock.read())
	return c.dest.tables.Move(func(b *plan.Bookmark, m *commit.Mover) {
		copied := plan.Borrow(b, book, c.ahead, wanted, c.goal.stream.Entity)
		if c.goal.stream.Entity {
			// An entity is not always read by the time that dates it.
			m.Transfer(lender, c.dest.tables, storage.Transfer{Rows: c.goal.excerpt(c.ahead, lender.Of, c.goal.bounds(c.ahead, opened)), Refresh: true})
			m.MarkDeleted(c.dest.tables)
			return
		}
		for _, window := range copied {
			m.Transfer(lender, c.dest.tables, storage.Transfer{Rows: c.goal.excerpt(c.ahead, lender.Of, window), Replace: true})
		}
	})
}

func (c copier) borrowCursor(synced *commit.Tables) error {
	if c.goal.stream.Kind != sources.Cursor || !plan.WantsCursor(c.dest.tables.Bookmark(), c.goal.extract.synced, c.ahead) {
		return nil
	}
	return c.dest.tables.Move(func(b *plan.Bookmark, m *commit.Mover) {
		plan.TakeCursor(b, c.goal.extract.synced)
		m.Transfer(synced, c.dest.tables, storage.Transfer{Rows: c.goal.excerpt(c.ahead, synced.Of, span.Range{}), Replace: true})
	})
}

// returnLoan follows the answer, so that the file does not keep events twice.
func (c copier) returnLoan() error {
	if len(c.dest.tables.Bookmark().Loan.Ranges) == 0 {
		return nil
	}
	return c.dest.tables.Move(func(b *plan.Bookmark, m *commit.Mover) {
		if loan := plan.Repay(b); !c.goal.stream.Entity {
			for _, window := range loan.Ranges {
				m.Remove(c.dest.tables, c.goal.excerpt(c.ahead, c.dest.tables.Of, window))
			}
		}
	})
}

// takeExtracted spares the sync the events that extracts have fetched for all of its selection.
func (c copier) takeExtracted() error {
	if !c.goal.takesExtracted() {
		return nil
	}
	extract, err := c.extracts.open(extractTable(c.dest.tables.Of, c.ahead), c.dest.log)
	if err != nil || len(extract.Bookmark().Checks) == 0 {
		return err
	}
	book, err := c.relied(extract)
	if err != nil || !lends(book, c.goal.stream, c.ahead) {
		return err
	}
	wanted, _ := plan.Wanted(c.goal.rules(), c.dest.tables.Bookmark(), c.ahead, c.clock.read())
	offered := plan.Offered(book, c.ahead.Parts.Names, wanted)
	if len(offered) == 0 {
		return nil
	}
	err = c.dest.tables.Move(func(b *plan.Bookmark, m *commit.Mover) {
		for _, window := range plan.TakeOffered(b, book, c.ahead.Parts.Names, offered) {
			m.Transfer(extract, c.dest.tables, storage.Transfer{Rows: c.goal.excerpt(c.ahead, extract.Of, window)})
			c.dest.carried.unwritten = c.dest.carried.unwritten.Without(window)
		}
	})
	if err != nil {
		return err
	}
	return extract.Update(nil, func(b *plan.Bookmark) { b.HandOver(offered) })
}
