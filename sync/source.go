package sync

import (
	"cmp"
	"slices"
	"sync/atomic"
	"time"

	"tapdeck/sources"
	"tapdeck/storage"
	"tapdeck/sync/internal/commit"
	"tapdeck/sync/internal/progress"
	"tapdeck/sync/internal/quota"
)

// source is an open Source.
type source struct {
	sources.Source
	name     string
	settings sources.Settings
	// env opened it. current is the selection that the next passes read.
	env      sources.Env
	current  atomic.Pointer[selection]
	backlogs quota.Queue
	split    progress.TimeSplit
	usage    usageRefresher
	calls    callCounts
	account  *account
	extracts extractTables
	zone     *time.Location
	// leadWarnedOf is the lead of the server's clock that the log last named.
	leadWarnedOf atomic.Int64
}

func openSource(c Source, options Options, writer *commit.Writer, journal *commit.Journal, saved storage.Saved, held func(*source, string) (sources.Held, error)) *source {
	src := &source{name: c.Name, settings: c.Settings, zone: cmp.Or(options.Timezone, time.UTC)}
	src.usage.requests = make(chan bool, 1)
	src.extracts = extractTables{saved: saved, writer: writer, clock: options.Clock}
	facts := writer.Memory(c.Name, saved.Memory[c.Name])
	var keepUsage func(sources.DayUsage)
	if writer.File != nil {
		keepUsage = func(d sources.DayUsage) { journal.AddUsage(c.Name, d) }
	}
	src.env = sources.Env{
		Name:      c.Name,
		Streams:   c.Settings.Streams,
		Clock:     options.Clock,
		SpoolDir:  options.SpoolDir,
		Memory:    facts,
		Session:   &sources.Session{},
		PastUsage: saved.Usage[c.Name],
		KeepUsage: keepUsage,
		Held:      func(stream string) (sources.Held, error) { return held(src, stream) },
		Observe: func(r sources.Request) {
			src.usage.rateLimited.CompareAndSwap(false, r.Refused)
			src.calls.note(r)
			journal.AddRequest(r)
			if options.Observe != nil {
				options.Observe(r)
			}
		},
	}
	src.Source = c.Open(src.env)
	src.current.Store(&selection{open: c.Open, settings: c.Settings})
	if src.Now == nil {
		src.Now = options.Clock.Now
	}
	src.account = newAccount(src, facts, writer, saved)
	src.account.saidSame.Store(slices.Contains(options.SameAccount, c.Name))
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
	for _, src := range e.opened() {
		if src.name == name {
			return src
		}
	}
	return nil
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
