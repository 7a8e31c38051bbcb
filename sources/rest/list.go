package rest

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"

	"tapdeck/sources"
	"tapdeck/sources/gate"
)

// list is a resource's pages in one run, with what its walks share.
type list struct {
	*resource
	requests requestBuilder
	fetcher  *fetcher
	gate     *gate.Gate
	// memory is nil in a probe.
	memory   sources.Memory
	warnings *warnings
	// byCursor is set if the resource has a cursor, whose bounds a request may need.
	byCursor *cursorReader
	// pagesFromOne means that the server has shown its first page to be number 1.
	pagesFromOne atomic.Bool
}

func newList(r *resource, api *client, memory sources.Memory) *list {
	requests := requestBuilder{resource: r, endpoint: api.endpoint, authParam: api.auth.query}
	return &list{
		resource: r, requests: requests, fetcher: &fetcher{resource: r, api: api, requests: requests},
		gate: api.gate, memory: memory, warnings: &warnings{},
	}
}

// newWalk returns a walk that gives each record to use.
func (l *list) newWalk(watcher sources.Watcher, a requestArgs, use func(object []byte) error) *walk {
	return &walk{pager: pager{resource: l.resource, list: l, asked: a}, watcher: watcher, use: use, seen: map[uint64]lastSeen{}}
}

func discard([]byte) error { return nil }

// firstPage stores nothing.
func (l *list) firstPage(ctx context.Context, watcher sources.Watcher, a requestArgs) (page, error) {
	return l.newWalk(watcher, a, discard).readFirst(ctx)
}

func (l *list) totalOf(ctx context.Context, watcher sources.Watcher, a requestArgs) (int64, error) {
	p, err := l.firstPage(ctx, watcher, a)
	total, known := p.totalAt(l.total)
	if err == nil && ((!known && p.records > 0) || total < int64(p.records)) {
		err = fmt.Errorf("its total is missing, or less than a page, so it %w", sources.ErrUncountable)
	}
	return total, err
}

// position is where a read of a list without a parent has come to.
type position struct {
	// Of is the signature of the resource that the rest holds for.
	Of   string   `json:"of"`
	Walk progress `json:"walk,omitzero"`
}

// walkInto resumes a walk, and saves its progress as the task's position.
func (l *list) walkInto(ctx context.Context, task sources.Task, rows *table, w *walk) error {
	at, err := sources.Resume(task.Position, position{})
	if err != nil {
		return err
	}
	if at.Of != l.signature() {
		at = position{Of: l.signature()}
	}
	w.save = func(p progress) error { return rows.Checkpoint(ctx, position{Of: at.Of, Walk: p}) }
	w.readAhead(rows.Rows, nil)
	return w.run(ctx, at.Walk)
}

// firstNumber is that of the first page or offset, or findFirst.
func (l *list) firstNumber() int {
	switch {
	case l.paging.first != findFirst:
		return l.paging.first
	case l.paging.style == byOffset:
		return 0
	case l.pagesFromOne.Load() || (l.memory != nil && sources.Recall(l.memory, l.firstPageMemory(), false)):
		return 1
	default:
		return findFirst
	}
}

func (r *resource) firstPageMemory() string { return "pages_from_1:" + r.signature() }

// warnings gives each warning once in a sync.
type warnings struct{ given sync.Map }

func (ws *warnings) once(w sources.Watcher, about, warning string) {
	if _, before := ws.given.LoadOrStore(about, true); !before {
		w.Log().Warn(warning)
	}
}

func (ws *warnings) reset() { ws.given.Clear() }
