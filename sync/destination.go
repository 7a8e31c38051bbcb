package sync

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"strings"
	"time"

	"tapdeck/internal/span"
	"tapdeck/sources"
	"tapdeck/storage"
	"tapdeck/sync/internal/commit"
	"tapdeck/sync/internal/plan"
)

// carryOver is what one pass over a table leaves to the next.
type carryOver struct {
	sizer plan.Sizer
	// unwritten is the time in which the table is known to have no rows.
	unwritten span.Ranges
	// accepting lets any number of rows go, until a pass is complete.
	accepting bool
}

// destination is the tables that one pass fills. It defines and indexes them, and fits the models to them.
type destination struct {
	source  string
	models  []sources.Model
	zone    *time.Location
	history sources.Histories
	// entitiesOf returns the stream whose deletions a feed reports, or nil.
	entitiesOf func(feed string) *sources.Stream

	writer  *commit.Writer
	tables  *commit.Tables
	privacy privacy
	carried *carryOver
	log     *slog.Logger

	// start is set in a sync.
	start *sources.Start
	// defined means that this pass has defined the stream's own table.
	defined bool
	// columns is how many the table had when the models were last fitted to it.
	columns int
}

func newDestination(src *source, writer *commit.Writer, tables *commit.Tables, carried *carryOver, log *slog.Logger) *destination {
	return &destination{
		source: src.name, models: src.Models, zone: src.zone, history: src.settings.History, entitiesOf: src.entitiesOf,
		writer: writer, tables: tables, carried: carried, log: log,
		privacy: privacy{writer: writer, source: src.name, stream: tables.Of.Stream, excluded: src.settings.Exclude, declared: src.Streams},
	}
}

// forExtract returns the destination that is an extract's table of the same stream.
func (d *destination) forExtract(own *commit.Tables) *destination {
	own.Own.Loaded.Store(0)
	own.Own.Added.Store(0)
	x := *d
	x.tables, x.defined, x.columns = own, false, 0
	// Nothing waits for the user's word: an extract writes what the source sends, and the sync's rows are not at stake.
	x.carried = &carryOver{sizer: d.carried.sizer, accepting: true}
	return &x
}

// defineOwn shapes the stream's own table for a plan.
func (d *destination) defineOwn(stream sources.Stream, ahead sources.Plan) error {
	_, err := d.define(storage.Table{Stream: stream, Columns: ahead.Columns, Views: ahead.Views, Selection: d.selection(ahead)})
	d.defined, d.columns = err == nil, len(d.tables.Own.Columns())
	return err
}

// selection changes whenever the config asks for other rows.
func (d *destination) selection(ahead sources.Plan) string {
	if d.start == nil {
		return ""
	}
	from, _ := json.Marshal(d.start)
	return strings.TrimSpace(ahead.Selection + ahead.SelectionHash + " start_date: " + string(from))
}

// finishPass records a complete pass in the file's history.
func (d *destination) finishPass(started, ended time.Time) error {
	if d.writer.File == nil {
		return nil
	}
	return d.writer.Commit(nil, func(commit.Sink) (err error) {
		for _, t := range d.tables.All() {
			err = errors.Join(err, d.writer.File.Versions.FinishPass(t.Name, started, ended))
		}
		return err
	})
}

func (d *destination) define(wanted storage.Table) (*commit.Table, error) {
	if err := wanted.Stream.ValidateTable(wanted.Columns...); err != nil {
		return nil, err
	}
	if err := d.privacy.screenTable(&wanted); err != nil {
		return nil, err
	}
	wanted.Source, wanted.Deletes = d.source, d.entitiesOf(wanted.Stream.Name)
	wanted.History = d.history.Of(wanted.Stream.Name)
	if own := d.tables.Of; own.Extract && wanted.Stream.Name == own.Stream.Name {
		wanted.Extract, wanted.Suffix, wanted.Deletes, wanted.Views = true, own.Suffix, nil, nil
	}
	t, err := d.tables.Define(wanted)
	if err == nil {
		d.installModels()
	}
	return t, err
}

// installModels fits the source's models to its tables. Rows matter more, so a failure is only a warning.
func (d *destination) installModels() {
	if d.writer.File == nil {
		return
	}
	var warnings []string
	err := d.writer.CommitAlone(func(commit.Sink) (err error) {
		warnings, err = d.writer.File.Views.InstallModels(d.source, d.models, d.zone)
		return err
	})
	if err != nil {
		warnings = append(warnings, "the models could not be brought up to date: "+err.Error())
	}
	for _, warning := range warnings {
		d.log.Warn(warning)
	}
}

// consolidate follows reads. It indexes their rows, which will be queried even if the reads failed, and otherwise lets go of those that are due.
func (d *destination) consolidate(ctx context.Context, w sources.Watcher, err error) error {
	if d.defined && ctx.Err() == nil {
		over := w.Waiting(sources.Wait{Cause: Working, Reason: "Indexing the table"})
		err = cmp.Or(err, d.refreshTotals(ctx, func(sink commit.Sink) error { return sink.Index(ctx, d.tables.Own.Name) }))
		over()
		if columns := len(d.tables.Own.Columns()); columns != d.columns {
			d.columns = columns
			d.installModels()
		}
	}
	if err == nil {
		err = d.removeDue()
	}
	if ctx.Err() != nil {
		return err
	}
	return cmp.Or(err, d.refreshTotals(ctx, func(commit.Sink) error { return nil }))
}

// refreshTotals brings the models' stored totals up to date, beside other work. The models are right without them, so a failure is only a warning.
func (d *destination) refreshTotals(ctx context.Context, meanwhile func(commit.Sink) error) error {
	if d.writer.File == nil || len(d.models) == 0 {
		return d.writer.CommitAlone(meanwhile)
	}
	var names []string
	for _, t := range d.tables.All() {
		names = append(names, t.Name)
	}
	var warning error
	err := d.writer.CommitAlone(func(sink commit.Sink) (err error) {
		warning, err = d.writer.File.Totals.Refresh(ctx, names, func() error { return meanwhile(sink) })
		return err
	})
	if warning != nil && ctx.Err() == nil {
		d.log.Warn("the models' totals could not be stored, so queries of them are slower: " + warning.Error())
	}
	return err
}

func (d *destination) removeDue() error { return d.tables.RemoveDue(d.carried.accepting) }
