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
	"tapdeck/sync/internal/commit"
	"tapdeck/sync/internal/plan"
	"tapdeck/sync/internal/progress"
	"tapdeck/sync/internal/quota"
)

// entryMaker sets streams up from the file and the run's options.
type entryMaker struct {
	options Options
	policy  policy
	writer  *commit.Writer
	saved   storage.Saved
	owners  *tableOwners
}

// newEntries returns entries for the chosen streams and then, in the app, for the others. They take the place of a wildcard, if one is given.
func (m entryMaker) newEntries(src *source, chosen, all []sources.Stream, wildcard *entry) (entries []*entry, err error) {
	var before *quota.Place
	var switchedOn bool
	if wildcard != nil {
		before, switchedOn = wildcard.runner.place, !wildcard.runner.selected && !m.standsForOneThatIsOn(wildcard.runner.tables.Own.Name)
	}
	seen := map[string]bool{}
	for i, stream := range slices.Concat(chosen, all) {
		selected := i < len(chosen)
		if seen[stream.Name] || (!selected && (!m.policy.watched || m.owners.of(src, stream) != src.name || stream.Validate() != nil)) {
			continue
		}
		seen[stream.Name] = true
		r, err := m.newRunner(src, stream, selected, before)
		if err != nil {
			return nil, err
		}
		s := m.newSupervisor(r)
		s.orders.off = s.orders.off && !switchedOn // The user has just switched them all on.
		entries = append(entries, &entry{r, s})
	}
	return entries, nil
}

func (m entryMaker) newRunner(src *source, stream sources.Stream, selected bool, before *quota.Place) (r *runner, err error) {
	stream.Kind = cmp.Or(stream.Kind, sources.Snapshot)
	own := storage.Table{Source: src.name, Stream: stream}
	r = &runner{source: src, stream: stream, selected: selected, policy: m.policy, clock: m.options.Clock, writer: m.writer, log: m.options.Log.With("stream", own.Name())}
	if r.tables, err = m.writer.Tables(own, m.saved, r.clock, r.log); err != nil {
		return nil, err
	}
	r.progress, r.place = progress.New(own.Name(), r.clock, &src.split, r.log), src.backlogs.Join(own.Name(), before)
	if r.tables.Own.Rows.Load() == 0 {
		r.carried.unwritten = span.Ranges{{To: r.clock.Now().AddDate(1000, 0, 0)}}
	}
	return r, nil
}

func (m entryMaker) newSupervisor(r *runner) *supervisor {
	book, name := r.tables.Bookmark(), r.tables.Own.Name
	s := &supervisor{
		clock: r.clock, log: r.log, policy: m.policy, interval: r.source.intervalOf(r.stream), retryInterval: r.source.settings.Interval, wake: wake.NewBell(),
		orders: orders{restart: m.options.RestartBackfill, accept: m.options.AcceptDeletions, verify: m.options.Verify}, last: result{state: Starting},
	}
	if q := m.options.Extract; q != nil {
		s.orders.extract = &extractOrder{Extract: *q, selection: r.source.openSelection(q.Source, true), withdrawn: context.Background()}
	}
	if !m.policy.watched {
		return s
	}
	s.orders.paused = book.Paused
	s.orders.off = book.Switch == plan.SwitchedOff || (book.Switch == "" && !r.selected && !m.standsForOneThatIsOn(name))
	if r.stream.Daily && book.Complete && m.saved.Edited[name] == "" {
		s.last = result{state: Done, next: book.LastPass.Add(s.interval)}
	}
	return s
}

// standsForOneThatIsOn is true of a name such as `custom_*` if a stream that it stands for was switched on in an earlier run.
func (m entryMaker) standsForOneThatIsOn(name string) bool {
	if prefix, open := strings.CutSuffix(name, "*"); open {
		for stream, saved := range m.saved.Bookmarks {
			if book, err := plan.Decode(stream, saved.State); err == nil && book.Switch == plan.SwitchedOn && strings.HasPrefix(stream, prefix) {
				return true
			}
		}
	}
	return false
}
