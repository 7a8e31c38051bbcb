package sync

import (
	"fmt"
	"hash/crc32"
	"slices"
	"strings"
	"sync"

	"tapdeck/internal/span"
	"tapdeck/sources"
	"tapdeck/storage"
	"tapdeck/sync/internal/commit"
	"tapdeck/sync/internal/plan"
)

// An extract never writes to the sync's table. It fills one of its own, into which it first copies what the sync holds of its question.

// extractTable is where the extracts with a plan keep a stream's rows. Each choice of fields has its own, so that no row lacks one.
func extractTable(synced storage.Table, ahead sources.Plan) storage.Table {
	synced.Extract = true
	if synced.Stream.Kind == sources.Windowed && narrowsFields(ahead) {
		var fields []string
		for _, c := range ahead.Columns {
			fields = append(fields, c.Name)
		}
		slices.Sort(fields)
		synced.Suffix = fmt.Sprintf("_%08x", crc32.ChecksumIEEE([]byte(strings.Join(fields, ","))))
	}
	return synced
}

func narrowsFields(ahead sources.Plan) bool { return ahead.Offered != nil && ahead.Selection != "" }

// extractTables are those of one source that a run has used. They are safe for concurrent use.
type extractTables struct {
	saved storage.Saved

	mu     sync.Mutex
	opened map[string]*commit.Tables
}

func (x *extractTables) open(table storage.Table, r *runner) (*commit.Tables, error) {
	x.mu.Lock()
	defer x.mu.Unlock()
	if x.opened[table.Name()] == nil {
		tables, err := r.writer.Tables(table, x.saved, r.clock, r.log)
		if err != nil {
			return nil, err
		}
		if x.opened == nil {
			x.opened = map[string]*commit.Tables{}
		}
		x.opened[table.Name()] = tables
	}
	return x.opened[table.Name()], nil
}

// stored gives a copy of a table's bookmark, and its size.
func (x *extractTables) stored(table string) (*plan.Bookmark, int64, error) {
	x.mu.Lock()
	defer x.mu.Unlock()
	if tables := x.opened[table]; tables != nil {
		return tables.Bookmark().Clone(), tables.Own.Rows.Load(), nil
	}
	return storedIn(x.saved, table)
}

// lends reports whether another table's rows can stand for those that a pass would read. Events with a note may have holes.
func lends(lender *plan.Bookmark, stream sources.Stream, ahead sources.Plan) bool {
	return plan.HasFields(lender, ahead) && (stream.Entity || lender.Note == "")
}

// exchange copies rows between a stream's table and those of its extracts, once in a pass. The pass's own table is defined.
func (p *pass) exchange() error {
	if p.exchanged || p.writer.File == nil || p.verify != nil {
		return nil
	}
	p.exchanged = true
	if p.ask != nil {
		return p.borrow()
	}
	if err := p.separate(); err != nil {
		return err
	}
	return p.takeExtracted()
}

// relied is a table's bookmark, or an empty one if the table was edited, lacks a field that is new or no longer excluded, or is another account's.
func (p *pass) relied(tables *commit.Tables) (*plan.Bookmark, error) {
	edited, err := p.writer.Edited()
	if err != nil {
		return nil, err
	}
	var keptOut sources.Exclusion
	var original []string
	err = p.writer.CommitAlone(func(commit.Sink) (err error) {
		keptOut, err = p.writer.File.KeptOut(tables.Own.Name)
		if err == nil {
			original, err = p.writer.File.OriginalFields(tables.Own.Name)
		}
		return err
	})
	book, excluded := tables.Bookmark(), p.source.settings.Exclude
	if slices.Contains(edited, tables.Own.Name) || len(slices.DeleteFunc(keptOut, excluded.Has)) > 0 || !plan.KnowsFields(book, p.planned, excluded, original) ||
		(book.Account != "" && book.Account != p.tables.Bookmark().Account) {
		return &plan.Bookmark{}, err
	}
	return book, err
}

// borrow copies into an extract's table what the sync's holds of its question, and what an extract of all fields has fetched.
func (p *pass) borrow() error {
	// An interrupted extract may have left a loan. Its rows can stay: no answer has a range before it is copied or read again.
	err := p.tables.Move(func(b *plan.Bookmark, m *commit.Mover) {
		plan.Repay(b)
		if b.Restarting {
			b.Restarting = false
			m.Remove(p.tables, storage.Excerpt{Table: p.tables.Of}) // They may be another account's.
		}
		m.MarkDeleted(p.tables)
	})
	if err != nil || p.ask.Fresh {
		return err
	}
	if p.stream.Kind != sources.Windowed {
		return p.borrowCursor()
	}
	lenders := []*commit.Tables{p.synced}
	if p.tables.Of.Suffix != "" {
		wider, err := p.source.extracts.open(extractTable(p.synced.Of, sources.Plan{}), p.runner)
		if err != nil {
			return err
		}
		lenders = append(lenders, wider)
	}
	for _, lender := range lenders {
		if err := p.borrowFrom(lender); err != nil {
			return err
		}
	}
	return nil
}

func (p *pass) borrowFrom(lender *commit.Tables) error {
	book, err := p.relied(lender)
	if err != nil || book.Wanted.Empty() || !lends(book, p.stream, p.planned) {
		return err
	}
	wanted, opened := plan.Wanted(p.rules(), p.tables.Bookmark(), p.planned, p.readClock())
	return p.tables.Move(func(b *plan.Bookmark, m *commit.Mover) {
		copied := plan.Borrow(b, book, p.planned, wanted, p.stream.Entity)
		if p.stream.Entity {
			// An entity is not always read by the time that dates it.
			m.Transfer(lender, p.tables, storage.Transfer{Rows: p.excerpt(lender.Of, p.bounds(opened)), Refresh: true})
			m.MarkDeleted(p.tables)
			return
		}
		for _, window := range copied {
			m.Transfer(lender, p.tables, storage.Transfer{Rows: p.excerpt(lender.Of, window), Replace: true})
		}
	})
}

func (p *pass) borrowCursor() error {
	if p.stream.Kind != sources.Cursor || !plan.WantsCursor(p.tables.Bookmark(), p.ask.synced, p.planned) {
		return nil
	}
	return p.tables.Move(func(b *plan.Bookmark, m *commit.Mover) {
		plan.TakeCursor(b, p.ask.synced)
		m.Transfer(p.synced, p.tables, storage.Transfer{Rows: p.excerpt(p.synced.Of, span.Range{}), Replace: true})
	})
}

// returnLoan follows the answer, so that the file does not keep events twice.
func (p *pass) returnLoan() error {
	if len(p.tables.Bookmark().Loan.Ranges) == 0 {
		return nil
	}
	return p.tables.Move(func(b *plan.Bookmark, m *commit.Mover) {
		if loan := plan.Repay(b); !p.stream.Entity {
			for _, window := range loan.Ranges {
				m.Remove(p.tables, p.excerpt(p.tables.Of, window))
			}
		}
	})
}

// takesExtracted is false of entities and their deletions, whose changes only the sync's own reads follow.
func (p *pass) takesExtracted() bool {
	return p.stream.Kind == sources.Windowed && !p.stream.Entity && p.source.entitiesOf(p.stream.Name) == nil
}

// takeExtracted spares the sync the events that extracts have fetched for all of its selection.
func (p *pass) takeExtracted() error {
	if !p.takesExtracted() {
		return nil
	}
	extract, err := p.source.extracts.open(extractTable(p.tables.Of, p.planned), p.runner)
	if err != nil || len(extract.Bookmark().Checks) == 0 {
		return err
	}
	book, err := p.relied(extract)
	if err != nil || !lends(book, p.stream, p.planned) {
		return err
	}
	wanted, _ := plan.Wanted(p.rules(), p.tables.Bookmark(), p.planned, p.readClock())
	offered := plan.Offered(book, p.planned.Parts.Names, wanted)
	if len(offered) == 0 {
		return nil
	}
	err = p.tables.Move(func(b *plan.Bookmark, m *commit.Mover) {
		for _, window := range plan.TakeOffered(b, book, p.planned.Parts.Names, offered) {
			m.Transfer(extract, p.tables, storage.Transfer{Rows: p.excerpt(extract.Of, window)})
			p.unwritten = p.unwritten.Without(window)
		}
	})
	if err != nil {
		return err
	}
	return extract.Update(nil, func(b *plan.Bookmark) { b.HandOver(offered) })
}
