package sync

import (
	"context"
	"log/slog"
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

// separation moves the rows of such extracts out of one stream's table.
type separation struct {
	goal     goal
	ahead    sources.Plan
	dest     *destination
	extracts *extractTables
}

// run follows the definition of the sync's table.
func (s separation) run(now plan.ClockReading) (err error) {
	switch {
	case s.dest.tables.Bookmark().Format2Extract == nil:
		return nil
	case s.goal.stream.Kind != sources.Windowed && (s.ahead.Selection != "" || s.ahead.Skipped):
		// Only a whole read shows which rows are the selection's.
		return s.dest.tables.Update(nil, func(b *plan.Bookmark) { b.Cursor = nil })
	case s.goal.stream.Kind != sources.Windowed:
	case s.goal.stream.Entity:
		err = s.separateBlanks()
	default:
		wanted, _ := plan.Wanted(s.goal.rules(), s.dest.tables.Bookmark(), s.ahead, now)
		err = s.separateEvents(wanted)
	}
	if err != nil {
		return err
	}
	return s.dest.tables.Update(nil, plan.ForgetFormat2Extract)
}

// extractFor defines the table of the extracts with a plan.
func (s separation) extractFor(ahead sources.Plan) (*commit.Tables, error) {
	own, err := s.extracts.open(extractTable(s.dest.tables.Of, ahead), s.dest.log)
	if err != nil {
		return nil, err
	}
	if _, err := own.Repair(); err != nil {
		return nil, err
	}
	_, err = s.dest.forExtract(own).define(storage.Table{Stream: s.goal.stream, Columns: ahead.Columns})
	return own, err
}

// everything is all that the sync's table has in a window.
func (s separation) everything(window span.Range) storage.Excerpt {
	x := s.goal.excerpt(s.ahead, s.dest.tables.Of, window)
	return storage.Excerpt{Table: x.Table, Window: window}
}

func (s separation) separateEvents(wanted span.Range) error {
	book := s.dest.tables.Bookmark()
	strays := plan.FindStrays(book, s.ahead.Parts.Names, wanted)
	if len(strays.Partial) == 0 && !strays.Wider {
		return nil
	}
	own, err := s.extractFor(s.ahead)
	if err != nil {
		return err
	}
	err = own.Move(func(b *plan.Bookmark, m *commit.Mover) {
		copied := strays.Partial.With(strays.Foreign...)
		plan.Inherit(b, book, nil, copied)
		for _, window := range copied {
			m.Transfer(s.dest.tables, own, storage.Transfer{Rows: s.everything(window)})
		}
	})
	if err != nil {
		return err
	}
	return s.dest.tables.Move(func(b *plan.Bookmark, m *commit.Mover) {
		b.Disown(strays, s.ahead.Parts.Names)
		for _, window := range strays.Partial {
			m.Remove(s.dest.tables, s.everything(window))
		}
		if strays.Wider {
			m.Transfer(s.dest.tables, own, storage.Transfer{Rows: s.goal.excerpt(s.ahead, s.dest.tables.Of, span.Range{}), Others: true, Move: true})
		}
	})
}

// separateBlanks moves the entities that have only the fields of some extract.
func (s separation) separateBlanks() error {
	book := s.dest.tables.Bookmark()
	choices := plan.FieldChoices(book)
	for _, choice := range choices {
		narrow, lacked := sources.Plan{Offered: s.ahead.Offered, Selection: "some fields"}, []string(nil)
		for _, c := range s.ahead.Offered {
			if slices.Contains(choice.Fields, c.Name) {
				narrow.Columns = append(narrow.Columns, c)
			} else {
				lacked = append(lacked, c.Name)
			}
		}
		// A read that only added fields to an earlier one names no key.
		if lacked == nil || !slices.Contains(choice.Fields, s.goal.stream.Key[0]) {
			continue
		}
		own, err := s.extractFor(narrow)
		if err != nil {
			return err
		}
		err = own.Move(func(b *plan.Bookmark, m *commit.Mover) {
			plan.InheritFields(b, book, choice)
			rows := s.everything(span.Range{})
			rows.Fields = narrow.Columns
			for _, rows.Window = range choice.Held {
				m.Transfer(s.dest.tables, own, storage.Transfer{Rows: rows})
			}
			for _, rows.Window = range choice.Alone {
				m.Transfer(s.dest.tables, own, storage.Transfer{Rows: rows, Blank: lacked, Move: true})
			}
		})
		if err != nil {
			return err
		}
	}
	return s.dest.tables.Update(nil, func(b *plan.Bookmark) { plan.DisownFields(b, choices) })
}

// separateUndelivered follows a whole read, and moves the rows of other lists, programs and apps than the config's.
// It leaves them to the next one if this one has missed any rows of the selection.
func (p *wholePass) separateUndelivered(r *read, ahead sources.Plan) error {
	book := p.tables.Bookmark()
	if book.Format2Extract == nil || !p.looksBack || len(book.Cursor) > 0 || len(book.PendingDeletions) > 0 ||
		(r.swept == nil && p.goal.stream.Kind == sources.Snapshot && !ahead.Skipped) {
		return nil
	}
	s := separation{goal: p.goal, ahead: ahead, dest: p.dest, extracts: p.extracts}
	own, err := s.extractFor(ahead)
	if err != nil {
		return err
	}
	r.stamp()
	err = own.Move(func(b *plan.Bookmark, m *commit.Mover) {
		b.WholeRead, b.Cursor = plan.WholeRead{}, nil
		m.Transfer(p.tables, own, storage.Transfer{Rows: s.everything(span.Range{}), Before: r.since, Move: true})
	})
	if err != nil {
		return err
	}
	return p.tables.Update(nil, plan.ForgetFormat2Extract)
}

// separateUnsynced serves the events that only extracts have read and that the config leaves out, so that no pass will come.
// Whole days of all their parts stay.
func separateUnsynced(ctx context.Context, all []*source, saved storage.Saved, open func(*source, storage.Table) (*destination, error), log *slog.Logger) {
	for _, src := range all {
		chosen, _ := sources.Select(src.Streams, src.settings.Streams)
		for _, stream := range src.Streams {
			table := storage.Table{Source: src.name, Stream: stream}
			if ctx.Err() != nil || stream.Kind != sources.Windowed || stream.Entity ||
				slices.ContainsFunc(chosen, func(s sources.Stream) bool { return s.Name == stream.Name }) {
				continue
			}
			if book, _, err := storedIn(saved, table.Name()); err != nil || !plan.OnlyExtracted(book) {
				continue
			}
			dest, err := open(src, table)
			if err == nil {
				err = separateAll(dest, &src.extracts, table)
			}
			if err != nil {
				log.Warn("could not move the rows of earlier extracts out of "+table.Name(), "error", err)
			}
		}
	}
}

func separateAll(dest *destination, extracts *extractTables, table storage.Table) error {
	s := separation{goal: goal{stream: table.Stream, excluded: dest.privacy.excluded}, dest: dest, extracts: extracts}
	if last := dest.tables.Bookmark().Format2Extract; last.Selection == "" {
		s.ahead.Parts.Names = last.Parts
	}
	if _, err := dest.define(table); err != nil {
		return err
	}
	return s.separateEvents(span.Range{})
}

// destinationOf serves a stream whether or not it is in the list.
func (e *Engine) destinationOf(src *source, table storage.Table) (_ *destination, err error) {
	log := e.options.Log.With("stream", table.Name())
	var tables *commit.Tables
	if entry := e.streams.find(table.Name()); entry != nil {
		tables = entry.runner.tables
	} else if tables, err = e.writer.Tables(table, e.saved, e.options.Clock, log); err != nil {
		return nil, err
	}
	return newDestination(src, e.writer, tables, &carryOver{}, log), nil
}
