package pendo

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"tapdeck/internal/problem"
	"tapdeck/internal/span"
	"tapdeck/sources"
	"tapdeck/sources/internal/paging"
	"tapdeck/sources/jsonrow"
	"tapdeck/sources/row"
)

// historyReader reads one window of visitors' histories.
type historyReader struct {
	*client
	task     sources.Task
	rows     *twinRows
	refusals *refusedHistories
	// only and identified are the window's own selection, which may be older than the settings.
	only       []string
	identified bool

	at    historyPosition
	found int
	// unread are the visitors whose history Pendo did not give, and lastRefusal is why.
	unread      []string
	lastRefusal error
}

type visitor struct {
	id, literal string
	// active means last updated within the day that is asked for, so that an empty history is unlikely.
	active bool
}

func (r *historyReader) read(ctx context.Context) (err error) {
	for _, part := range r.task.Parts {
		var app string
		app, r.identified = strings.CutPrefix(part, identifiedOnly)
		if app != "" {
			r.only = append(r.only, app)
		}
	}
	if r.at, err = sources.Resume(r.task.Position, historyPosition{}); err != nil {
		return err
	}
	if err := r.readGaps(ctx); err != nil {
		return err
	}
	if err := r.eachVisitor(ctx, r.at.After, func(visitor) bool { return true }, func(v visitor, err error) error { return r.noteVisitor(ctx, v, err) }); err != nil {
		return err
	}
	// A few may have been deleted since they were listed, or be refused, but not all.
	const plausiblyUnread = 2
	if r.found == 0 && r.at.After == "" && len(r.unread) > plausiblyUnread {
		return &problem.Problem{
			What: fmt.Sprintf("Pendo has no history for any of %d visitors: %s", len(r.unread), problem.WhatOf(r.lastRefusal)),
			Next: "check that endpoint serves /api/v1/visitor, then retry",
		}
	}
	return r.rows.Sweep(ctx, row.Scope{Window: r.task.Window, Only: withinApps(r.only), Parent: "visitorId", Except: r.unread, Again: r.readSelectedAgain})
}

// readSelectedAgain leaves alone the rows of anonymous visitors, if the window's selection leaves them out.
func (r *historyReader) readSelectedAgain(ctx context.Context, doubted []string) ([]string, error) {
	var selected, others []string
	for _, id := range doubted {
		if r.identified && strings.HasPrefix(id, anonymousPrefix) {
			others = append(others, id)
		} else {
			selected = append(selected, id)
		}
	}
	if len(selected) == 0 && len(others) > 0 {
		return others, nil
	}
	unread, err := r.readAgain(ctx, selected)
	return slices.Concat(unread, others), err
}

// eachVisitor fetches the wanted among those who may have a history in the window, and tells in order how each went.
// One's literal is set if it is a place to resume from.
func (r *historyReader) eachVisitor(ctx context.Context, after string, wanted func(visitor) bool, then func(visitor, error) error) error {
	pages := &byID{
		source: "visitors", id: "visitorId", params: inApps(r.only, r.identified), limit: min(r.pageLimit, mostVisitorsAtOnce),
		// Whoever was active in the window has been updated since it began.
		changedSince: r.task.Window.From.Add(-r.Lag),
	}
	// A page's visitors wait until it is whole, each once even if it was sent twice.
	var visitors []visitor
	seen := map[string]bool{}
	collect := func(object []byte) error {
		literal := literalOf(object, "visitorId")
		optedOut := string(jsonrow.Member(metadataGroup(object, "pendo"), "donotprocess")) == "true"
		if !optedOut && !seen[literal] {
			id, _ := jsonrow.Text(object, "visitorId")
			updated, from := lastUpdated(object), r.task.Window.From
			active := !updated.Before(from) && updated.Before(from.Add(day))
			visitors, seen[literal] = append(visitors, visitor{cmp.Or(id, literal), literal, active}), true
		}
		return nil
	}
	return pages.each(ctx, r.client, r.task.Watcher, after, collect, func(string) error {
		r.task.Watcher.Phase("history")
		due := slices.DeleteFunc(visitors, func(v visitor) bool {
			return !wanted(v) || (r.task.Forgotten != nil && r.task.Forgotten("visitorId", v.id))
		})
		visitors, seen = nil, map[string]bool{}
		// No row is stamped earlier than a read's first output, which must not wait for a slow history.
		if len(due) > 1 {
			if err := r.rows.Checkpoint(ctx, r.at); err != nil {
				return err
			}
		}
		ahead := paging.Ahead[visitor, struct{}]{Gate: r.gate, Rows: r.rows.Rows, Fetch: func(ctx context.Context, v visitor, turn *paging.Turn) (struct{}, error) {
			return struct{}{}, r.fetch(ctx, v, r.task.Window, r.only, turn)
		}}
		var done int64
		r.task.Watcher.Progress(done, int64(len(due)))
		return ahead.Each(ctx, due, func(v visitor, _ struct{}, err error) error {
			done++
			r.task.Watcher.Progress(done, int64(len(due)))
			if pages.unsorted {
				v.literal = ""
			}
			return then(v, err)
		})
	})
}

// refusedHistory tells a refusal of one visitor from one of the key.
func refusedHistory(err error) bool { return errors.Is(err, errRefused) || errors.Is(err, errMemory) }

func (r *historyReader) noteVisitor(ctx context.Context, v visitor, err error) error {
	switch {
	case err == nil:
		r.found++
		r.at.After = cmp.Or(v.literal, r.at.After)
		return r.rows.Checkpoint(ctx, r.at)
	case errors.Is(err, errNotFound):
		r.task.Watcher.Log().Warn("skipped the history of a visitor that Pendo no longer has", "visitor", v.id)
		r.unread, r.lastRefusal = append(r.unread, v.id), err
		return nil
	case refusedHistory(err):
		r.task.Watcher.Log().Warn("skipped a visitor's history, which each later sync will ask for again", "visitor", v.id, "error", problem.WhatOf(err))
		r.unread, r.lastRefusal = append(r.unread, v.id), err
		return r.refusals.add(ctx, gap{Visitor: v.id, Apps: r.only, Ranges: span.Ranges{r.task.Window}}, err)
	default:
		return err
	}
}

// readAgain is a sweep's second read. It leaves alone the visitors that a first read does not ask for.
func (r *historyReader) readAgain(ctx context.Context, doubted []string) ([]string, error) {
	unread := map[string]bool{}
	for _, id := range doubted {
		unread[id] = true
	}
	err := r.eachVisitor(ctx, "", func(v visitor) bool { return len(doubted) == 0 || unread[v.id] }, func(v visitor, err error) error {
		delete(unread, v.id)
		if errors.Is(err, errNotFound) || refusedHistory(err) {
			unread[v.id] = true
			return nil
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return slices.Sorted(maps.Keys(unread)), r.rows.Flush(ctx)
}

// readGaps asks again, in the first read of a pass, for the histories that were refused.
func (r *historyReader) readGaps(ctx context.Context) error {
	for _, g := range r.refusals.due() {
		var filled span.Ranges
		var err error
		for _, window := range g.days(r.historyKeptFrom()) {
			if err = r.fetch(ctx, visitor{id: g.Visitor}, window, g.Apps, nil); err != nil {
				break
			}
			filled = filled.With(window)
		}
		switch {
		case refusedHistory(err):
			r.task.Watcher.Log().Warn("Pendo still refuses a visitor's history", "visitor", g.Visitor, "error", problem.WhatOf(err))
		case err == nil || errors.Is(err, errNotFound):
			filled = g.Ranges
		default:
			return err
		}
		if err := r.rows.Checkpoint(ctx, r.at); err != nil {
			return err
		}
		if err := r.refusals.remove(ctx, g, filled); err != nil {
			return err
		}
	}
	return nil
}

// fetch loads the 24 hours from a window's start. Of the steps past its end it keeps only those
// that will be read again: in a settled range, one might stand beside a stale copy for good.
func (r *historyReader) fetch(ctx context.Context, v visitor, window span.Range, apps []string, turn *paging.Turn) error {
	rows, settled := r.rows.receiver(ctx), r.gate.Now().Add(-r.Lag).UnixMilli()
	add := turn.Each(rows.row)
	// A row that waits is decoded too late to have a broken reply asked for again.
	to := receiver{decodes: turn.HasCome(), end: func() error { return turn.Do(0, rows.end) }}
	to.begin = func() {
		turn.Then(func() {
			r.rows.visitor = v.id
			rows.begin()
		})
	}
	to.row = func(object []byte) error {
		ts, _ := jsonrow.Int(object, "ts")
		if inOtherApp(object, apps) || (ts >= window.To.UnixMilli() && (ts < settled || (!r.End.IsZero() && ts >= r.End.UnixMilli()))) {
			return nil
		}
		return add(object)
	}
	return r.eachListed(ctx, r.task.Watcher, historyPath(v.id, window.From), to, v.active)
}
