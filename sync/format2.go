package sync

import (
	"context"
	"slices"

	"tapdeck/internal/span"
	"tapdeck/sources"
	"tapdeck/storage"
	"tapdeck/sync/internal/commit"
	"tapdeck/sync/internal/plan"
)

// In format 2, extracts wrote to the sync's table. Which rows do not belong there depends on the config's
// selection, so a stream's next pass moves them, rather than a migration. Each is copied with its coverage
// in one commit and removed in a later one, so that a kill loses nothing.

// separate follows the definition of the sync's table.
func (p *pass) separate() (err error) {
	switch {
	case p.tables.Bookmark().Format2Extract == nil:
		return nil
	case p.stream.Kind != sources.Windowed && (p.planned.Selection != "" || p.planned.Skipped):
		// Only a whole read shows which rows are the selection's.
		return p.tables.Update(nil, func(b *plan.Bookmark) { b.Cursor = nil })
	case p.stream.Kind != sources.Windowed:
	case p.stream.Entity:
		err = p.separateBlanks()
	default:
		wanted, _ := plan.Wanted(p.rules(), p.tables.Bookmark(), p.planned, p.readClock())
		err = p.separateEvents(wanted)
	}
	if err != nil {
		return err
	}
	return p.tables.Update(nil, plan.ForgetFormat2Extract)
}

// extractFor defines the table of the extracts with a plan.
func (p *pass) extractFor(ahead sources.Plan) (*commit.Tables, error) {
	own, err := p.source.extracts.open(extractTable(p.tables.Of, ahead), p.runner)
	if err != nil {
		return nil, err
	}
	if _, err := own.Repair(); err != nil {
		return nil, err
	}
	_, err = p.into(own, ahead).define(storage.Table{Stream: p.stream, Columns: ahead.Columns})
	return own, err
}

// everything is all that the sync's table has in a window.
func (p *pass) everything(window span.Range) storage.Excerpt {
	x := p.excerpt(p.tables.Of, window)
	return storage.Excerpt{Table: x.Table, Window: window}
}

func (p *pass) separateEvents(wanted span.Range) error {
	book := p.tables.Bookmark()
	strays := plan.FindStrays(book, p.planned.Parts.Names, wanted)
	if len(strays.Partial) == 0 && !strays.Wider {
		return nil
	}
	own, err := p.extractFor(p.planned)
	if err != nil {
		return err
	}
	err = own.Move(func(b *plan.Bookmark, m *commit.Mover) {
		copied := strays.Partial.With(strays.Foreign...)
		plan.Inherit(b, book, nil, copied)
		for _, window := range copied {
			m.Transfer(p.tables, own, storage.Transfer{Rows: p.everything(window)})
		}
	})
	if err != nil {
		return err
	}
	return p.tables.Move(func(b *plan.Bookmark, m *commit.Mover) {
		b.Disown(strays, p.planned.Parts.Names)
		for _, window := range strays.Partial {
			m.Remove(p.tables, p.everything(window))
		}
		if strays.Wider {
			m.Transfer(p.tables, own, storage.Transfer{Rows: p.excerpt(p.tables.Of, span.Range{}), Others: true, Move: true})
		}
	})
}

// separateBlanks moves the entities that have only the fields of some extract.
func (p *pass) separateBlanks() error {
	book := p.tables.Bookmark()
	choices := plan.FieldChoices(book)
	for _, choice := range choices {
		narrow, lacked := sources.Plan{Offered: p.planned.Offered, Selection: "some fields"}, []string(nil)
		for _, c := range p.planned.Offered {
			if slices.Contains(choice.Fields, c.Name) {
				narrow.Columns = append(narrow.Columns, c)
			} else {
				lacked = append(lacked, c.Name)
			}
		}
		// A read that only added fields to an earlier one names no key.
		if lacked == nil || !slices.Contains(choice.Fields, p.stream.Key[0]) {
			continue
		}
		own, err := p.extractFor(narrow)
		if err != nil {
			return err
		}
		err = own.Move(func(b *plan.Bookmark, m *commit.Mover) {
			plan.InheritFields(b, book, choice)
			rows := p.everything(span.Range{})
			rows.Fields = narrow.Columns
			for _, rows.Window = range choice.Held {
				m.Transfer(p.tables, own, storage.Transfer{Rows: rows})
			}
			for _, rows.Window = range choice.Alone {
				m.Transfer(p.tables, own, storage.Transfer{Rows: rows, Blank: lacked, Move: true})
			}
		})
		if err != nil {
			return err
		}
	}
	return p.tables.Update(nil, func(b *plan.Bookmark) { plan.DisownFields(b, choices) })
}

// separateUndelivered follows a whole read, and moves the rows of other lists, programs and apps than the config's.
// It leaves them to the next one if this one has missed any rows of the selection.
func (r *read) separateUndelivered() error {
	book := r.tables.Bookmark()
	if book.Format2Extract == nil || r.writer.File == nil || r.verify != nil || len(book.Cursor) > 0 || len(book.PendingDeletions) > 0 ||
		(r.swept == nil && r.stream.Kind == sources.Snapshot && !r.planned.Skipped) {
		return nil
	}
	own, err := r.extractFor(r.planned)
	if err != nil {
		return err
	}
	r.stamp()
	err = own.Move(func(b *plan.Bookmark, m *commit.Mover) {
		b.WholeRead, b.Cursor = plan.WholeRead{}, nil
		m.Transfer(r.tables, own, storage.Transfer{Rows: r.everything(span.Range{}), Before: r.since, Move: true})
	})
	if err != nil {
		return err
	}
	return r.tables.Update(nil, plan.ForgetFormat2Extract)
}

// separateUnsynced serves the events that only extracts have read and that the config leaves out, so that no pass will come.
// Whole days of all their parts stay.
func (e *Engine) separateUnsynced(ctx context.Context) {
	for _, src := range e.sources {
		chosen, _ := sources.Select(src.Streams, src.settings.Streams)
		for _, stream := range src.Streams {
			table := storage.Table{Source: src.name, Stream: stream}
			if e.writer.File == nil || e.options.Extract != nil || e.options.Verify != nil || ctx.Err() != nil || stream.Kind != sources.Windowed || stream.Entity ||
				slices.ContainsFunc(chosen, func(s sources.Stream) bool { return s.Name == stream.Name }) {
				continue
			}
			if book, _, err := storedIn(e.saved, table.Name()); err != nil || !plan.OnlyExtracted(book) {
				continue
			}
			if err := e.separateOne(src, table); err != nil {
				e.options.Log.Warn("could not move the rows of earlier extracts out of "+table.Name(), "error", err)
			}
		}
	}
}

func (e *Engine) separateOne(src *source, table storage.Table) (err error) {
	r := &runner{source: src, stream: table.Stream, policy: e.policy, clock: e.options.Clock, writer: e.writer, log: e.options.Log.With("stream", table.Name())}
	if entry := e.entryOf(table.Name()); entry != nil {
		r = entry.runner
	} else if r.tables, err = e.writer.Tables(table, e.saved, r.clock, r.log); err != nil {
		return err
	}
	p := &pass{runner: r, stream: table.Stream}
	if q := r.tables.Bookmark().Format2Extract; q.Selection == "" {
		p.planned.Parts.Names = q.Parts
	}
	if _, err := p.define(table); err != nil {
		return err
	}
	return p.separateEvents(span.Range{})
}
