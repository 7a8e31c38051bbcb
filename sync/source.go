package sync

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"time"

	"tapdeck/internal/guard"
	"tapdeck/sources"
	"tapdeck/sync/internal/progress"
	"tapdeck/sync/internal/quota"
)

// A survey costs calls, so it is repeated seldom unless calls are being refused.
const surveyEvery, surveyWhileRefused = 5 * time.Minute, 30 * time.Second

const longestRecap = 30 * time.Second

// source is an open Source.
type source struct {
	sources.Source
	name     string
	settings sources.Settings
	// env opened it. current is the variant that the next passes read.
	env      sources.Env
	current  atomic.Pointer[variant]
	backlogs quota.Queue
	split    progress.TimeSplit
	// surveys takes requests for one; true means however recent the last was.
	surveys  chan bool
	refused  atomic.Bool
	calls    callCounts
	account  *account
	extracts extractTables
	zone     *time.Location
	// leadWarnedOf is the lead of the server's clock that the log last named.
	leadWarnedOf atomic.Int64
}

func (e *Engine) openSource(c Source) *source {
	src := &source{name: c.Name, settings: c.Settings, zone: cmp.Or(e.options.Timezone, time.UTC), surveys: make(chan bool, 1)}
	src.extracts = extractTables{saved: e.saved, writer: e.writer, clock: e.options.Clock}
	facts := e.writer.Memory(c.Name, e.saved.Memory[c.Name])
	var keepUsage func(sources.DayUsage)
	if e.writer.File != nil {
		keepUsage = func(d sources.DayUsage) { e.journal.AddUsage(c.Name, d) }
	}
	src.env = sources.Env{
		Name:      c.Name,
		Streams:   c.Settings.Streams,
		Clock:     e.options.Clock,
		SpoolDir:  e.options.SpoolDir,
		Memory:    facts,
		Session:   &sources.Session{},
		PastUsage: e.saved.Usage[c.Name],
		KeepUsage: keepUsage,
		Observe: func(r sources.Request) {
			src.refused.CompareAndSwap(false, r.Refused)
			src.calls.note(r)
			e.journal.AddRequest(r)
			if e.options.Observe != nil {
				e.options.Observe(r)
			}
		},
	}
	src.Source = c.Open(src.env)
	src.current.Store(&variant{open: c.Open, settings: c.Settings})
	if src.Now == nil {
		src.Now = e.options.Clock.Now
	}
	src.account = newAccount(src, facts, e.writer, e.saved)
	src.account.vouched.Store(slices.Contains(e.options.SameAccount, c.Name))
	return src
}

// entitiesOf returns the stream whose deletions or merges the named one reports, or nil.
func (src *source) entitiesOf(feed string) *sources.Stream {
	for _, stream := range src.Streams {
		for _, by := range []*sources.Tombstones{stream.DeletedBy, stream.MergedBy} {
			if by != nil && by.Stream == feed {
				return &stream
			}
		}
	}
	return nil
}

// RefreshUsage has the vendor asked for its own counts, if those at hand are old or if forced.
func (e *Engine) RefreshUsage(source string, force bool) {
	if src := e.source(source); src != nil {
		select {
		case src.surveys <- force:
		default:
		}
	}
}

// SetPace changes a source's calls per window and calls at once, for this run. A 0 changes nothing.
func (e *Engine) SetPace(source string, calls, concurrency int) {
	src := e.source(source)
	if src == nil || src.Throttle == nil {
		return
	}
	if calls > 0 {
		src.Throttle.SetCalls(calls)
	}
	if concurrency > 0 {
		src.Throttle.SetConcurrency(concurrency)
	}
}

func (e *Engine) source(name string) *source {
	for _, src := range e.sources {
		if src.name == name {
			return src
		}
	}
	return nil
}

func (e *Engine) serveSurveys(ctx context.Context, src *source) {
	w := sources.LogWatcher(src.name, e.options.Log, e.options.Clock)
	for last := (time.Time{}); ; {
		select {
		case <-ctx.Done():
			return
		case forced := <-src.surveys:
			if age := e.options.Clock.Now().Sub(last); !forced && age < surveyEvery && (age < surveyWhileRefused || !src.refused.Load()) {
				continue
			}
		}
		if err := guard.Run(func() error { return src.RefreshUsage(ctx, w) }); err != nil && ctx.Err() == nil {
			w.Log().Warn("could not read the account's usage", "error", err)
		}
		last = e.options.Clock.Now()
		src.refused.Store(false)
	}
}

// recap completes the vendors' own counts in the file. The run's result does not depend on it, so it is not waited for long.
func (e *Engine) recap(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, longestRecap)
	defer cancel()
	for _, src := range e.sources {
		if src.Recap == nil || e.writer.File == nil || ctx.Err() != nil {
			continue
		}
		w := sources.LogWatcher(src.name, e.options.Log, e.options.Clock)
		if err := guard.Run(func() error { return src.Recap(ctx, w, src.refused.Load()) }); err != nil && !errors.Is(ctx.Err(), context.Canceled) {
			w.Log().Warn("could not read the account's usage", "error", err)
		}
	}
}

func (src *source) status(now time.Time) SourceStatus {
	s := SourceStatus{Name: src.name, Time: src.split.Until(now)}
	if src.Throttle != nil {
		s.Pace = src.Throttle.Pace()
	}
	if src.Usage != nil {
		s.Usage = src.Usage()
	}
	return s
}

func (src *source) intervalOf(stream sources.Stream) time.Duration {
	if stream.Daily {
		return max(src.settings.Interval, day)
	}
	return src.settings.Interval
}
