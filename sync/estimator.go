package sync

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"

	"tapdeck/internal/guard"
	"tapdeck/internal/span"
	"tapdeck/sources"
	"tapdeck/storage"
	"tapdeck/sync/internal/plan"
)

// Proposal is a command that is yet to be given. The zero value is the stream's next pass, whether it is on or off.
type Proposal struct {
	Restart bool
	// Refetch, if set, is read again, and only that is estimated.
	Refetch span.Range
	// Source, if set, takes the place of the configured one. An Extract brings its own.
	Source  *Source
	Extract *Extract
}

// EstimateAll estimates one pass of each selected stream, in order of priority. It makes a few calls, creates nothing at the sources and writes nothing.
func EstimateAll(ctx context.Context, saved storage.Saved, configured []Source, options Options) []Estimate {
	estimates := make([][]Estimate, len(configured))
	var asking sync.WaitGroup
	for i, c := range configured {
		p := newEstimator(c, sources.NewScratch(saved.Memory[c.Name]), nil, options)
		p.stored = func(table string) (*plan.Bookmark, int64, error) { return storedIn(saved, table) }
		asking.Go(func() {
			estimates[i] = p.estimateAll(ctx, c.Settings.Streams, Proposal{Restart: options.RestartBackfill, Extract: options.Extract})
		})
	}
	asking.Wait()
	return slices.Concat(estimates...)
}

// Estimate says what a stream would do next, and at what cost. It reads no rows and moves no bookmark, and unlike a command it blocks.
func (e *Engine) Estimate(ctx context.Context, stream string, proposed Proposal) (Estimate, error) {
	entry := e.streams.find(stream)
	if entry == nil {
		return Estimate{}, fmt.Errorf("there is no stream %s", stream)
	}
	src := entry.runner.source
	v := src.current.Load()
	configured := cmp.Or(proposed.Source, &Source{Name: src.name, Settings: v.settings, Open: v.open})
	if proposed.Extract != nil {
		configured = &proposed.Extract.Source
	}
	var running *source
	if e.policy.watched {
		running = src
	}
	p := newEstimator(*configured, src.env.Memory, running, e.options)
	p.backlog = func(quota sources.Quota) int64 { return entry.runner.place.Allowance(quota).Ahead }
	p.stored = func(table string) (*plan.Bookmark, int64, error) {
		for _, other := range e.streams.all() {
			if tables := other.runner.tables; tables.Own.Name == table {
				return tables.Bookmark().Clone(), tables.Own.Rows.Load(), nil
			}
		}
		return src.extracts.stored(table)
	}
	estimates := p.estimateAll(ctx, []string{entry.runner.stream.Name}, proposed)
	for _, est := range estimates {
		if len(estimates) == 1 || est.Err != nil {
			return est, est.Err
		}
	}
	total := Total(estimates) // It is a wildcard.
	total.Stream, total.Source = stream, src.name
	return total, nil
}

func storedIn(saved storage.Saved, table string) (*plan.Bookmark, int64, error) {
	book, err := plan.Decode(table, saved.Bookmarks[table].State)
	if err != nil {
		return nil, 0, err
	}
	book = book.Clone()
	if saved.Edited[table] != "" {
		book.Restart()
	}
	return book, saved.Rows[table], nil
}

// estimator serves the streams of one source, which it opens for itself: preparing a pass would disturb one that is under way.
type estimator struct {
	source  *source
	options Options
	// stored gives a copy of a table's bookmark, and its size.
	stored func(table string) (*plan.Bookmark, int64, error)
	// backlog, if set, is what streams that are not being estimated will take of a quota first.
	backlog func(sources.Quota) int64

	// made counts the calls made through the watcher.
	watcher  sources.Watcher
	made     *atomic.Int64
	calendar plan.Calendar
}

// newEstimator shares the pace and the budgets of a source that is running, if one is given, so that the two stay within them together.
func newEstimator(c Source, facts sources.Memory, running *source, options Options) *estimator {
	p := &estimator{source: &source{name: c.Name, settings: c.Settings}, options: options}
	p.watcher = sources.LogWatcher(c.Name+" estimate", cmp.Or(options.Log, slog.New(slog.DiscardHandler)), options.Clock)
	p.made = cmp.Or(running, p.source).calls.of(p.watcher.Stream())
	env := sources.Env{
		Name: c.Name, Streams: c.Settings.Streams, Clock: options.Clock, Memory: &draftMemory{kept: facts}, Estimating: true, Held: p.held,
		Observe: func(r sources.Request) {
			p.source.calls.note(r)
			if options.Observe != nil {
				options.Observe(r)
			}
		},
	}
	if running != nil {
		env.Session = running.env.Session
	}
	p.source.Source = c.Open(env)
	if p.source.Throttle != nil {
		p.source.settings.RateLimit = p.source.Throttle.Pace().Set
	}
	if p.source.Now == nil {
		p.source.Now = options.Clock.Now
	}
	return p
}

// draftMemory recalls what is kept, and keeps nothing.
type draftMemory struct {
	sources.Scratch
	kept sources.Memory
}

func (m *draftMemory) Recall(key string) json.RawMessage {
	if fact := m.Scratch.Recall(key); fact != nil {
		return fact
	}
	return m.kept.Recall(key)
}

func (p *estimator) tableOf(stream sources.Stream) string {
	return storage.Table{Source: p.source.name, Stream: stream}.Name()
}

func (p *estimator) estimateAll(ctx context.Context, patterns []string, proposed Proposal) (estimates []Estimate) {
	chosen, _ := sources.Select(p.source.Streams, patterns)
	for _, declared := range chosen {
		streams, err := p.standsFor(ctx, declared, patterns)
		if err != nil {
			estimates = append(estimates, Estimate{Stream: p.tableOf(declared), Source: p.source.name, Kind: declared.Kind, Err: err})
		}
		for _, stream := range streams {
			var est Estimate
			stream.Kind = cmp.Or(stream.Kind, sources.Snapshot)
			if err := guard.Run(func() (err error) {
				est, err = p.estimateStored(ctx, stream, proposed)
				return err
			}); err != nil {
				est = Estimate{Err: err}
			}
			est.Stream, est.Source, est.Kind = p.tableOf(stream), p.source.name, stream.Kind
			estimates = append(estimates, est)
		}
	}
	return estimates
}

// standsFor is the stream itself, or those of a wildcard's that the patterns select.
func (p *estimator) standsFor(ctx context.Context, declared sources.Stream, patterns []string) (streams []sources.Stream, err error) {
	if declared.Discover == nil {
		return []sources.Stream{declared}, nil
	}
	err = guard.Run(func() error {
		found, err := declared.Discover(ctx, p.watcher)
		if err == nil {
			streams, err = selectedOf(p.source.Streams, declared, found, patterns)
		}
		return err
	})
	return streams, err
}

func (p *estimator) estimateStored(ctx context.Context, stream sources.Stream, proposed Proposal) (Estimate, error) {
	book, rows, err := p.stored(p.tableOf(stream))
	if err != nil {
		return Estimate{}, err
	}
	if proposed.Restart {
		book.Restart()
	} else if !proposed.Refetch.Empty() {
		book.ReadAgain(span.Ranges{proposed.Refetch})
	}
	would := newGoal(p.source, &selection{settings: p.source.settings}, stream, p.options.policy(), nil)
	d := dryRun{stream: stream, book: book, storedRows: rows, only: proposed.Refetch}
	d.bookFor = func(ahead sources.Plan) (*plan.Bookmark, error) { return p.taken(would, book, ahead) }
	if proposed.Extract != nil {
		would.extract = &extractOrder{Extract: *proposed.Extract, synced: book}
		d.holds = would.storedAnswer
		d.bookFor = func(ahead sources.Plan) (*plan.Bookmark, error) { return p.borrowed(would, ahead) }
	}
	d.rules = would.rules()
	return p.estimate(ctx, d)
}

// borrowed is the bookmark that an extract would start from, once it has copied what other tables hold.
func (p *estimator) borrowed(would goal, ahead sources.Plan) (*plan.Bookmark, error) {
	synced, lenders := storage.Table{Source: p.source.name, Stream: would.stream}, []*plan.Bookmark{would.extract.synced}
	own := extractTable(synced, ahead)
	book, _, err := p.stored(own.Name())
	if err != nil {
		return nil, err
	}
	book.Kind = would.stream.Kind
	plan.Repay(book)
	book.NoteFields(would.stream.Columns, ahead, p.source.settings.Exclude, plan.Stored{})
	if own.Suffix != "" {
		wider, _, err := p.stored(extractTable(synced, sources.Plan{}).Name())
		if err != nil {
			return nil, err
		}
		lenders = append(lenders, wider)
	}
	for _, lender := range lenders {
		switch {
		case would.extract.Fresh, !plan.KnowsFields(lender, ahead, p.source.settings.Exclude, nil):
		case book.Kind == sources.Cursor && plan.WantsCursor(book, lender, ahead):
			plan.TakeCursor(book, lender)
		case book.Kind == sources.Windowed && lends(lender, would.stream, ahead):
			wanted, _ := plan.Wanted(would.rules(), book, ahead, book.KnownClock().Read(p.source.Now(), p.options.Clock.Now()))
			plan.Borrow(book, lender, ahead, wanted, would.stream.Entity)
		}
	}
	return book, nil
}

// taken is the bookmark that a sync would start from, once it has copied what extracts have fetched.
func (p *estimator) taken(would goal, book *plan.Bookmark, ahead sources.Plan) (*plan.Bookmark, error) {
	if !would.takesExtracted() {
		return book, nil
	}
	extract, _, err := p.stored(extractTable(storage.Table{Source: p.source.name, Stream: would.stream}, ahead).Name())
	if err == nil && lends(extract, would.stream, ahead) {
		wanted, _ := plan.Wanted(would.rules(), book, ahead, book.KnownClock().Read(p.source.Now(), p.options.Clock.Now()))
		plan.TakeOffered(book, extract, ahead.Parts.Names, plan.Offered(extract, ahead.Parts.Names, wanted))
	}
	return book, err
}
