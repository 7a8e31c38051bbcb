package sync

import (
	"slices"

	"tapdeck/sources"
	"tapdeck/storage"
)

// lender returns the table of a stream that others may take their keys from: one that the config keeps current.
func (src *source) lender(stream string, options Options) (storage.Table, bool) {
	chosen, _ := sources.Select(src.Streams, src.settings.Streams)
	at := slices.IndexFunc(chosen, func(s sources.Stream) bool { return s.Name == stream })
	if at < 0 || (options.RestartBackfill && !options.Continuous) {
		return storage.Table{}, false
	}
	return storage.Table{Source: src.name, Stream: chosen[at]}, true
}

// held is Env.Held for a run.
func (e *Engine) held(src *source, stream string) (sources.Held, error) {
	table, lends := src.lender(stream, e.options)
	if !lends || e.writer.File == nil {
		return sources.Held{}, nil
	}
	entry := e.streams.find(table.Name())
	edited, err := e.writer.Edited()
	if err != nil || entry == nil || slices.Contains(edited, table.Name()) {
		return sources.Held{}, err
	}
	tables := entry.runner.tables
	held := tables.Bookmark().HeldForOthers(src.settings.Exclude)
	held.Rows = tables.Own.Rows.Load()
	held.Page = func(page sources.HeldPage) ([][]string, error) {
		return look(e.writer, func(file *storage.DB) ([][]string, error) { return file.Stored.Page(tables.Of, page) })
	}
	return held, nil
}

// held is Env.Held for an estimate.
func (p *estimator) held(stream string) (sources.Held, error) {
	table, lends := p.source.lender(stream, p.options)
	if !lends {
		return sources.Held{}, nil
	}
	book, rows, err := p.stored(table.Name())
	if err != nil {
		return sources.Held{}, err
	}
	held := book.HeldForOthers(p.source.settings.Exclude)
	held.Rows = rows
	return held, nil
}
