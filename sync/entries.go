package sync

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"tapdeck/internal/span"
	"tapdeck/internal/wake"
	"tapdeck/sources"
	"tapdeck/storage"
	"tapdeck/sync/internal/plan"
	"tapdeck/sync/internal/progress"
	"tapdeck/sync/internal/quota"
)

// entry is one stream in the engine's list.
type entry struct {
	*runner
	supervisor *supervisor
}

// newEntries returns entries for the chosen streams and then, in the app, for the others. They take the place of a wildcard, if one is given.
func (e *Engine) newEntries(src *source, chosen, all []sources.Stream, wildcard *entry) (entries []*entry, err error) {
	var before *quota.Place
	var switchedOn bool
	if wildcard != nil {
		before, switchedOn = wildcard.place, !wildcard.selected && !e.standsForOneThatIsOn(wildcard.tables.Own.Name)
	}
	seen := map[string]bool{}
	for i, stream := range slices.Concat(chosen, all) {
		selected := i < len(chosen)
		if seen[stream.Name] || (!selected && (!e.policy.watched || e.ownerOf(src, stream) != src.name || stream.Validate() != nil)) {
			continue
		}
		seen[stream.Name] = true
		r, err := e.newRunner(src, stream, selected, before)
		if err != nil {
			return nil, err
		}
		s := e.newSupervisor(r)
		s.orders.off = s.orders.off && !switchedOn // The user has just switched them all on.
		entries = append(entries, &entry{r, s})
	}
	return entries, nil
}

func (e *Engine) newRunner(src *source, stream sources.Stream, selected bool, before *quota.Place) (r *runner, err error) {
	stream.Kind = cmp.Or(stream.Kind, sources.Snapshot)
	own := storage.Table{Source: src.name, Stream: stream}
	r = &runner{source: src, stream: stream, selected: selected, policy: e.policy, clock: e.options.Clock, writer: e.writer, log: e.options.Log.With("stream", own.Name())}
	if r.tables, err = e.writer.Tables(own, e.saved, r.clock, r.log); err != nil {
		return nil, err
	}
	r.progress, r.place = progress.New(own.Name(), r.clock, &src.split, r.log), src.backlogs.Join(own.Name(), before)
	if r.tables.Own.Rows.Load() == 0 {
		r.carried.unwritten = span.Ranges{{To: r.clock.Now().AddDate(1000, 0, 0)}}
	}
	return r, nil
}

func (e *Engine) newSupervisor(r *runner) *supervisor {
	book, name := r.tables.Bookmark(), r.tables.Own.Name
	s := &supervisor{
		clock: r.clock, log: r.log, policy: e.policy, interval: r.source.intervalOf(r.stream), retryInterval: r.source.settings.Interval, wake: wake.NewBell(),
		orders: orders{restart: e.options.RestartBackfill, accept: e.options.AcceptDeletions, verify: e.options.Verify}, last: result{state: Starting},
	}
	if q := e.options.Extract; q != nil {
		s.orders.ask = &asking{Extract: *q, variant: r.source.vary(q.Source, true), withdrawn: context.Background()}
	}
	if !e.policy.watched {
		return s
	}
	s.orders.paused = book.Paused
	s.orders.off = book.Switch == plan.SwitchedOff || (book.Switch == "" && !r.selected && !e.standsForOneThatIsOn(name))
	if r.stream.Daily && book.Complete && e.saved.Edited[name] == "" {
		s.last = result{state: Done, next: book.LastPass.Add(s.interval)}
	}
	return s
}

// standsForOneThatIsOn is true of a name such as `custom_*` if a stream that it stands for was switched on in an earlier run.
func (e *Engine) standsForOneThatIsOn(name string) bool {
	if prefix, open := strings.CutSuffix(name, "*"); open {
		for stream, saved := range e.saved.Bookmarks {
			if book, err := plan.Decode(stream, saved.State); err == nil && book.Switch == plan.SwitchedOn && strings.HasPrefix(stream, prefix) {
				return true
			}
		}
	}
	return false
}
