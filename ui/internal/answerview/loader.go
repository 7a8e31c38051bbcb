package answerview

import (
	"context"
	"slices"
	"time"

	"tapdeck/internal/period"
	"tapdeck/internal/recipes"
	"tapdeck/storage"
	"tapdeck/storage/answers"
	"tapdeck/ui/internal/kit"
)

// loader works out the answers in the background, the chosen one first, and again as the file changes.
type loader struct {
	host     kit.Host
	database string
	ready    []recipes.Recipe
	period   period.Period

	all     []answers.Answer
	listed  bool
	listErr error
	chosen  int
	// overview means that the other answers are on screen too.
	overview bool

	// sections are for the period, by idOf. Those that are not fresh stay on screen until they are replaced.
	sections map[string]answers.Section
	fresh    map[string]bool
	// stamp is that of the file when the round began, and due the earliest time for the next.
	stamp        string
	due          time.Time
	listing, job kit.Job
}

// idOf tells a saved query from a ready-made one of the same name, and from what it was before an edit.
func idOf(a answers.Answer) string { return a.Name + "\n" + a.SQL }

func (l *loader) file() answers.File { return answers.File{Path: l.database, Now: l.host.Frame().Now} }

func (l *loader) current() (s answers.Section, found bool) {
	if l.chosen < len(l.all) {
		s, found = l.sections[idOf(l.all[l.chosen])]
		s.Answer = l.all[l.chosen]
	}
	return s, found
}

func (l *loader) choose(answer int) {
	if len(l.all) == 0 {
		return
	}
	l.chosen = (answer + len(l.all)) % len(l.all)
	if !l.fresh[idOf(l.all[l.chosen])] {
		l.next()
	}
}

func (l *loader) show(p period.Period) {
	l.period, l.sections, l.fresh = p, map[string]answers.Section{}, map[string]bool{}
	l.next()
}

// refresh begins a round if the file has changed and, unless it is urgent, the last has had its rest.
func (l *loader) refresh(urgent bool) {
	if !urgent && l.listing.Doing+l.job.Doing != "" {
		return
	}
	_, stamp := storage.Stat(l.database)
	if !urgent && (stamp == l.stamp || l.host.Frame().Now.Before(l.due)) {
		l.next()
		return
	}
	database, ready := l.database, l.ready
	kit.Start(l.host, &l.listing, "listing", func(context.Context) ([]answers.Answer, error) { return answers.Find(database, ready) }, func(all []answers.Answer, err error) {
		was, _ := l.current()
		l.chosen = max(slices.IndexFunc(all, func(a answers.Answer) bool { return a.Name == was.Name && a.Title == was.Title }), 0)
		l.all, l.listed, l.listErr, l.stamp, l.fresh = all, true, err, stamp, map[string]bool{}
		if l.sections == nil {
			l.sections = map[string]answers.Section{}
		}
		const leastRest = 2 * time.Second
		l.due = l.host.Frame().Now.Add(leastRest)
		l.next()
	})
}

// next works out one answer that is not fresh, in place of any under way, and goes on to the others.
func (l *loader) next() {
	stale := func(a answers.Answer) bool { return !l.fresh[idOf(a)] }
	at := slices.IndexFunc(l.all, stale)
	if at < 0 || (!l.overview && !stale(l.all[l.chosen])) {
		return
	}
	if stale(l.all[l.chosen]) {
		at = l.chosen
	}
	a, p, file := l.all[at], l.period, l.file()
	kit.Start(l.host, &l.job, "working", func(ctx context.Context) (answers.Section, error) { return file.Section(ctx, a, p), nil }, func(s answers.Section, err error) {
		if err != nil {
			s.Err = err
		}
		l.sections[idOf(a)], l.fresh[idOf(a)] = s, true
		// Slow answers rest longer, which leaves most of the time to the sync.
		const restPerWork = 4
		l.due = l.due.Add(min(restPerWork*l.host.Frame().Now.Sub(file.Now), 10*time.Second))
		if latest := l.host.Frame().Now.Add(time.Minute); l.due.After(latest) {
			l.due = latest
		}
		l.next()
	})
}
