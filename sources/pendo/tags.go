package pendo

import (
	"context"
	"fmt"
	"hash/fnv"
	"maps"
	"slices"
	"sync"
	"time"

	"tapdeck/internal/problem"
	"tapdeck/sources"
	"tapdeck/sources/jsonrow"
)

const (
	// mostTags bounds what is remembered of a list, at 8 bytes a tag.
	mostTags = 100_000
	// startTogether is how long before a pass the list's own stream may have read it, for the pass to use that.
	startTogether = 5 * time.Second
)

// version stands for a tag as it was defined at one time.
type version [8]byte

// tag is a page or a feature.
type tag struct {
	id string
	// page is the one that a feature is limited to, if any.
	page              string
	version           version
	updated           time.Time
	dirty, inOtherApp bool
}

func parseTag(object []byte, apps []string) tag {
	t := tag{id: idOf(object, "id"), dirty: string(jsonrow.Member(object, "dirty")) == "true", inOtherApp: inOtherApp(object, apps)}
	updated, _ := jsonrow.Int(object, "lastUpdatedAt")
	created, _ := jsonrow.Int(object, "createdAt")
	t.page = idOf(object, "pageId")
	return t.editedAt(time.UnixMilli(max(updated, created)))
}

func (t tag) editedAt(updated time.Time) tag {
	hash := fnv.New64a()
	_, _ = fmt.Fprintf(hash, "%q %d", t.id, updated.UnixMilli())
	t.updated, t.version = updated, version(hash.Sum(nil))
	return t
}

// on gives a feature the edits and rebuilds of its page, by whose rules it matches.
func (t tag) on(page tag) tag {
	t.dirty = t.dirty || page.dirty
	if page.updated.After(t.updated) {
		return t.editedAt(page.updated)
	}
	return t
}

// tagList is one answer to a request for the list.
type tagList struct {
	at   time.Time
	tags []tag
	err  error
	// used means that a pass has relied on it, so the next must not.
	used bool
	// withPages means that the tags have taken on the edits of their pages.
	withPages bool
}

// tags watches the list of pages or of features on behalf of their events. It is safe for concurrent use.
type tags struct {
	client *client
	list   list
	// asking is held during a request, so that others wait for its answer, and noting while the baseline is taken.
	asking, noting        *sources.Slots
	warned, warnedOfPages sync.Once

	mu     sync.Mutex
	latest *tagList
	// seenDirty holds every tag that was dirty at some time in this pass.
	seenDirty map[string]bool
}

func newTags(c *client, l list) *tags {
	waiting := "Waiting for the list of " + l.name
	return &tags{client: c, list: l, asking: sources.NewSlots(1, waiting), noting: sources.NewSlots(1, waiting), seenDirty: map[string]bool{}}
}

// openPass forgets what earlier passes saw. The receiver may be nil.
func (t *tags) openPass() {
	if t == nil {
		return
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	clear(t.seenDirty)
	if l := t.latest; l == nil || l.used || l.err != nil || t.client.gate.Now().Sub(l.at).Abs() > startTogether {
		t.latest = nil
	} else {
		t.note(l)
	}
}

// note needs mu.
func (t *tags) note(l *tagList) {
	t.latest = l
	for _, one := range l.tags {
		if one.dirty && !one.inOtherApp {
			t.seenDirty[one.id] = true
		}
	}
}

// dirty lists, in order, the tags that this pass has seen Pendo rebuild.
func (t *tags) dirty() []string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.Sorted(maps.Keys(t.seenDirty))
}

// ask reads the list, and passes each tag to use as well. The caller holds asking.
func (t *tags) ask(ctx context.Context, w sources.Watcher, use func(object []byte) error, doubtEmpty bool) *tagList {
	l := &tagList{}
	l.err = t.client.eachListed(ctx, w, t.list.path, receiver{begin: func() { l.tags = nil }, row: func(object []byte) error {
		if one := parseTag(object, t.client.apps); one.id != "" && len(l.tags) <= mostTags {
			l.tags = append(l.tags, one)
		}
		return use(object)
	}}, doubtEmpty)
	l.at = t.client.gate.Now()
	return l
}

// share reads the list for its own stream, and keeps it for that of the events.
func (t *tags) share(ctx context.Context, w sources.Watcher, use func(object []byte) error) error {
	ticket, err := t.asking.Acquire(ctx, w, sources.Pacing)
	defer ticket.Release()
	if err != nil {
		return err
	}
	l := t.ask(ctx, w, use, false)
	// An empty list is believed only from its second asking, which is not known here.
	if l.err == nil && (len(l.tags) > 0 || !t.remembersAny()) {
		t.mu.Lock()
		defer t.mu.Unlock()
		t.note(l)
	}
	return l.err
}

// get returns this pass's list, asking for it if there is none or a fresh one is wanted. A refusal lasts for the pass.
func (t *tags) get(ctx context.Context, w sources.Watcher, fresh bool) (*tagList, error) {
	ticket, err := t.asking.Acquire(ctx, w, sources.Pacing)
	defer ticket.Release()
	if err != nil {
		return nil, err
	}
	t.mu.Lock()
	l := t.latest
	t.mu.Unlock()
	if l == nil || (fresh && !declined(l.err)) {
		l = t.ask(ctx, w, func([]byte) error { return nil }, t.remembersAny())
	}
	if l.err == nil && !l.withPages {
		l = t.addPages(ctx, w, l)
	}
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	l.used = true
	t.note(l)
	return l, nil
}

// addPages returns the list with each feature on its page. Pages are asked for only if some feature has one.
func (t *tags) addPages(ctx context.Context, w sources.Watcher, l *tagList) *tagList {
	pages := map[string]tag{}
	for _, one := range l.tags {
		if one.page != "" && !one.inOtherApp {
			pages[one.page] = tag{}
		}
	}
	whole := &tagList{at: l.at, tags: slices.Clone(l.tags), withPages: true}
	if len(pages) == 0 {
		return whole
	}
	err := t.client.eachListed(ctx, w, listNamed("pages").path, receiver{row: func(object []byte) error {
		page := parseTag(object, nil)
		if _, wanted := pages[page.id]; wanted {
			pages[page.id] = page
		}
		return nil
	}}, true)
	if declined(err) {
		t.warnedOfPages.Do(func() {
			w.Log().Warn("cannot watch the list of pages, so what an edit of one changes in its features goes unnoticed for now", "error", problem.WhatOf(err))
		})
	} else {
		whole.err = err
	}
	for i, one := range whole.tags {
		whole.tags[i] = one.on(pages[one.page])
	}
	return whole
}

// current returns this pass's list. If it cannot be had, the events are read all the same, with a warning.
func (t *tags) current(ctx context.Context, w sources.Watcher) (list []tag, known bool, err error) {
	l, err := t.get(ctx, w, false)
	if err != nil {
		return nil, false, err
	}
	if l.err == nil && len(l.tags) <= mostTags {
		return l.tags, true, nil
	}
	why := fmt.Sprintf("there are over %d", mostTags)
	if l.err != nil {
		why = problem.WhatOf(l.err)
	}
	t.warned.Do(func() {
		w.Log().Warn(fmt.Sprintf("cannot watch the list of %s, so edits to them go unnoticed for now", t.list.name), "error", why)
	})
	return nil, false, nil
}

// refresh comes before rows are removed, so only a refusal of the list is put up with.
func (t *tags) refresh(ctx context.Context, w sources.Watcher) error {
	l, err := t.get(ctx, w, true)
	if err != nil || declined(l.err) {
		return err
	}
	return l.err
}
