package sync

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"tapdeck/internal/span"
	"tapdeck/sources"
	"tapdeck/storage"
	"tapdeck/sync/internal/plan"
)

// ErrNotFetched ends an ExtractStored whose rows would have to be fetched or compared.
var ErrNotFetched = errors.New("the file lacks some of these rows")

// ExtractStored answers options.Extract from a file that another tapdeck writes to. Like an estimate, it makes a few calls and writes nothing.
func ExtractStored(ctx context.Context, database string, saved storage.Saved, c Source, options Options) (Answer, error) {
	p := newEstimator(c, sources.NewScratch(saved.Memory[c.Name]), nil, options)
	chosen, _ := sources.Select(p.source.Streams, c.Settings.Streams)
	if options.Extract.Fresh || len(chosen) != 1 || !ReachedAsBefore(saved, c.Name, p.source.Source) {
		return Answer{}, ErrNotFetched
	}
	streams, err := p.standsFor(ctx, chosen[0], c.Settings.Streams)
	if err != nil || len(streams) != 1 {
		return Answer{}, cmp.Or(err, ErrNotFetched)
	}
	stream := streams[0]
	stream.Kind = cmp.Or(stream.Kind, sources.Snapshot)
	x := storedExtract{database: database, saved: saved}
	if x.ahead, err = planOf(ctx, stream, p.watcher); err != nil {
		return Answer{}, err
	}
	x.serverNow, x.now = p.source.Now(), options.Clock.Now()
	x.goal = newGoal(p.source, &selection{settings: p.source.settings}, stream, options.policy(), &extractOrder{Extract: *options.Extract})
	synced := storage.Table{Source: c.Name, Stream: stream}
	a, err := x.from(synced)
	if errors.Is(err, ErrNotFetched) {
		a, err = x.from(extractTable(synced, x.ahead))
	}
	if err != nil {
		return Answer{}, err
	}
	a.Status.Name, a.Status.Selection = synced.Name(), x.ahead.Selection
	err = a.widen(ctx, p.source, x.ahead, database, p.watcher)
	return a, err
}

// storedExtract looks for all of an extract's rows in one table.
type storedExtract struct {
	database       string
	saved          storage.Saved
	goal           goal
	ahead          sources.Plan
	serverNow, now time.Time
}

func (x storedExtract) from(table storage.Table) (a Answer, err error) {
	book, _, err := storedIn(x.saved, table.Name())
	if err != nil {
		return a, err
	}
	keptOut, err := storage.KeptOut(x.database, table.Name())
	if err != nil {
		return a, err
	}
	excluded, stream := x.goal.excluded, x.goal.stream
	sameExclusion := !slices.ContainsFunc(slices.Concat(keptOut, excluded), func(field string) bool { return keptOut.Has(field) != excluded.Has(field) })
	if pending, _ := book.AwaitingUser(); pending > 0 || !sameExclusion || book.Format2Extract != nil || x.saved.Edited[table.Name()] != "" ||
		(x.ahead.Closed && len(x.ahead.Columns) > 0 && book.Fields.Known == nil) || !plan.KnowsFields(book, x.ahead, excluded, nil) {
		return a, ErrNotFetched
	}
	x.goal.extract.synced = book
	if table.Extract {
		x.goal.extract.synced = &plan.Bookmark{}
	}
	// A running sync's next pass is due one interval after its last, and takes a while.
	patience := x.goal.interval + time.Hour
	current := !table.Extract && x.now.Sub(book.LastPass).Abs() < patience
	opened, held := &plan.Bookmark{Kind: stream.Kind}, false
	var since time.Time
	switch {
	case stream.Kind != sources.Windowed && table.Extract:
		var last plan.WholeRead
		last, held = x.goal.storedAnswer(book, x.ahead, x.serverNow)
		opened, since, a.AsOf = book, last.Since, last.At
	case stream.Kind != sources.Windowed:
		opened.Begin(x.ahead, x.goal.start(), x.serverNow)
		a.AsOf = book.LastPass
		held = current && book.Divided && book.Complete && book.Selection == "" && x.ahead.Selection == "" &&
			(stream.Kind != sources.Cursor || !x.goal.extract.Dated || !opened.StartAt.Before(book.StartAt))
	case lends(book, stream, x.ahead) && !book.Wanted.Empty() && (current || !stream.Entity):
		var lacking span.Ranges
		opened, lacking = plan.Lacking(x.goal.rules(), book, x.ahead, book.KnownClock().Read(x.serverNow, x.now), stream.Entity)
		// A range that has ended must be whole. One that runs to the present can only be as of some time.
		if end := x.goal.settings.End; current && (end.IsZero() || end.After(x.serverNow)) {
			a.AsOf, lacking = book.LastPass, lacking.Without(plan.Tail(book, x.ahead, patience)...)
		} else if stream.Entity {
			a.AsOf = book.LastPass
		}
		held = len(lacking) == 0
	}
	if !held {
		return a, ErrNotFetched
	}
	a.Status, a.Window = statusOf(opened), x.goal.bounds(x.ahead, opened)
	a.Rows = x.goal.excerpt(x.ahead, table, a.Window)
	a.Rows.Since = since
	return a, nil
}
