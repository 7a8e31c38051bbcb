package rest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"

	"github.com/zeebo/xxh3"

	"tapdeck/internal/problem"
	"tapdeck/internal/secret"
	"tapdeck/internal/show"
	"tapdeck/sources"
)

const (
	// mostRemembered bounds the memory of a walk. Past it, keys and pages are compared only with the latest so many.
	mostRemembered = 200_000
	// mostEmptyPages is how many may follow each other while each names another.
	mostEmptyPages = 1000
)

// walk fetches all the pages of one list, and reads it again if a record may have been missed.
type walk struct {
	pager
	watcher sources.Watcher
	// use gets each record at least once. save, if set, follows each page.
	use  func(object []byte) error
	save func(progress) error
	// lastChance means that the next sync would not fetch a record that this walk passes over.
	lastChance bool
	// ahead is nil unless pages may be fetched side by side.
	ahead *pagesAhead

	seen     map[uint64]lastSeen
	pageSums map[uint64]bool
	attempts uint32
	// slip stands for the first two pages that did not overlap in the first walk.
	slip [2]uint64
	// resumedAt is the token at which an earlier run was interrupted.
	resumedAt string
	// repeated are the keys that came on two pages in the first walk, and whether their contents differed.
	repeated map[uint64]bool
}

// repeat is a record that an earlier page had too.
type repeat struct {
	key     uint64
	keyText string
	// leading means that only other repeats came before it on its page, as where pages overlap.
	differs, leading bool
}

type lastSeen struct{ attempt, content uint32 }

// page is one reply, as a walk has seen it.
type page struct {
	reply
	records, unseen int
	sum             uint64
	startsUnseen    bool
	last            []byte
	repeats         []repeat
}

// run starts from saved progress, or from none.
func (w *walk) run(ctx context.Context, from progress) error {
	defer w.ahead.stop()
	// A walk that ended without completing its read was found wanting, or never judged.
	if from.Ended || (w.ignoresTotal && from.Total != nil) {
		from = progress{}
	}
	w.progress, w.repeated = from, map[uint64]bool{}
	for resumed, shiftedBefore := from != (progress{}), false; ; {
		if err := w.toEnd(ctx); err != nil {
			return err
		}
		if err := w.checkLastPage(ctx); err != nil {
			return err
		}
		short := w.Total != nil && w.Records < min(w.Least, *w.Total)
		blind := w.lastChance && w.Total == nil && w.Pages > 1 && w.numbersPages()
		switch {
		case w.Again && resumed && (short || w.Shifted):
			// What the earlier run saw is forgotten, so nothing can be judged by it.
			w.progress, resumed = progress{}, false
			continue
		case w.Again && short:
			return w.fellShort()
		case w.Again && w.Shifted && shiftedBefore && w.Total == nil:
			w.list.warnings.once(w.watcher, "shifting", fmt.Sprintf("the list shifted during both of two reads, so a record may be missing; give resources.%s a total, or params that sort it by its key", w.name))
			return nil
		case w.Again, !short && !w.Shifted && !blind:
			return nil
		case !blind:
			w.watcher.Log().Info("the list changed while it was read, or fell short of its total; reading it once more")
		}
		w.progress, shiftedBefore = progress{Again: true}, w.Shifted
	}
}

func (w *walk) fellShort() error {
	what := fmt.Sprintf("the server counts %s of %s, but has twice sent no more than %d", show.Plural(*w.Total, "record"), w.name, w.Records)
	if w.paging.style == noPaging && !w.total.given() {
		return nil
	}
	return &problem.Problem{What: what, Next: fmt.Sprintf("check paging, key and total under resources.%s; if the server counts something else, set total: none", w.name)}
}

func (w *walk) toEnd(ctx context.Context) error {
	w.seen, w.pageSums = map[uint64]lastSeen{}, map[uint64]bool{}
	if err := w.resume(ctx); err != nil {
		return err
	}
	for w.resumedAt = w.Next; ; {
		next, err := w.step(ctx, w.Next)
		if isStatusError(err) && w.resumedAt != "" {
			w.watcher.Log().Info("the server no longer takes the saved position; reading from the start")
			w.progress = progress{Again: w.Again}
			return w.toEnd(ctx)
		} else if err != nil {
			return err
		}
		w.Next, w.Ended, w.resumedAt = next, next == "", ""
		// A secret must not reach the file, even as part of a position.
		if w.save != nil && secret.Scrub(next+w.Previous) == next+w.Previous {
			err = w.save(w.progress)
		}
		if err != nil || w.Ended {
			return err
		}
	}
}

// abandon has the next run start afresh: one that resumed would not know the earlier pages, and so not see the fault.
func (w *walk) abandon(fault error) error {
	if w.save == nil {
		return fault
	}
	return cmp.Or(w.save(progress{Ended: true}), fault)
}

// resume starts afresh unless the last page that was read is still in its place.
func (w *walk) resume(ctx context.Context) error {
	if w.Next == "" || w.Pages == 0 || !w.byPosition() {
		return nil
	}
	p, err := w.read(ctx, w.Previous)
	refused := isStatusError(err)
	if err != nil && !refused {
		return err
	}
	w.pageSums[p.sum] = true
	if refused || p.sum != w.Sum {
		w.watcher.Log().Info("the list has shifted since the read was interrupted; reading from the start")
		w.progress, w.seen, w.pageSums = progress{Again: w.Again}, map[uint64]lastSeen{}, map[uint64]bool{}
	}
	return nil
}

func (w *walk) read(ctx context.Context, token string) (p page, err error) {
	// Those of a failed attempt count again in the next.
	began, fresh := w.attempts+1, 0
	if len(w.seen) >= mostRemembered {
		maps.DeleteFunc(w.seen, func(_ uint64, s lastSeen) bool { return s.attempt < w.attempts })
	}
	p.reply, err = w.fetch(ctx, token, func() { p, fresh, w.attempts = page{}, 0, w.attempts+1 }, func(object []byte) error {
		key, err := w.identify(object)
		if err != nil {
			return err
		}
		now := lastSeen{w.attempts, uint32(xxh3.Hash(object))}
		before, seen := w.seen[key]
		differs := seen && before.content != now.content
		if differs && before.attempt == now.attempt {
			return w.list.keyRepeats(w.keyText(object))
		}
		// The record by which offsets overlap is the same one, even if it has, say, a newly signed address.
		if overlap := w.paging.style == byOffset && p.records == 0 && w.Latest > 1; seen && before.attempt < began && !overlap && len(p.repeats) < mostRemembered {
			p.repeats = append(p.repeats, repeat{key, w.keyText(object), differs, fresh == 0})
		}
		if unseen := !seen || before.attempt >= began; unseen {
			fresh, p.startsUnseen = fresh+1, p.startsUnseen || p.records == 0
		}
		if seen || len(w.seen) < 2*mostRemembered {
			w.seen[key] = now
		}
		p.records, p.sum, p.last = p.records+1, p.sum+key, append(p.last[:0], object...)
		return w.use(object)
	})
	p.unseen = fresh
	return p, err
}

// readTwice asks again for an empty or missing page, which may be a fluke. A parent's is common, and no stored row goes on its word alone.
func (w *walk) readTwice(ctx context.Context, token string) (page, error) {
	p, err := w.read(ctx, token)
	total, known := w.totalIn(p)
	missing := hasStatus(err, http.StatusNotFound) && w.Pages > 0 && !w.reachedTotal()
	empty := err == nil && p.records == 0 && (!known || w.Records < total) && (token != "" || w.parent == "")
	if !missing && !empty {
		return p, err
	}
	again, failure := w.read(ctx, token)
	// A scroll is closed by its empty page.
	if empty && token != "" && w.paging.style == byToken && hasStatus(failure, http.StatusBadRequest, http.StatusNotFound, http.StatusGone) {
		return p, nil
	}
	return again, failure
}

// step reads a page, and returns what asks for the next.
func (w *walk) step(ctx context.Context, token string) (next string, err error) {
	unknown := w.seeksFirst()
	p, failure := w.readTwice(ctx, token)
	if next, seeking := w.seekFirst(unknown, token, p, failure); seeking {
		return next, nil
	} else if _, spent := errors.AsType[*sources.BudgetSpent](failure); spent || (failure != nil && ctx.Err() != nil) {
		return "", failure
	}
	e := evidence{resource: w.resource, token: token, page: p, failure: failure}
	if failure == nil {
		if err := w.noteTotal(p); err != nil {
			return "", err
		}
		e.repeated = p.records > 0 && (w.pageSums[p.sum] || p.sum == w.Sum)
		if e.repeated && w.isFirstAgain(token) {
			w.Previous = "1"
			return "2", nil
		}
		e.sign = w.signIn(p)
		e.next, e.noWay = w.after(token, p, e.sign)
	}
	if err := w.learnFirst(ctx, e); err != nil {
		return "", err
	}
	e.before, e.empties = w.progress, w.empties
	v := e.judge()
	if failure == nil && !e.repeated {
		err = w.count(e)
	}
	switch {
	case err != nil:
		return "", w.abandon(err)
	case v.answer == more:
		return e.next, nil
	case v.answer == end:
		w.warnOfRoundPage(e)
		return "", nil
	case failure != nil:
		return "", v.why
	default:
		return "", w.abandon(v.why)
	}
}

// count adds a page to the progress.
func (w *walk) count(e evidence) error {
	p := e.page
	// Offsets overlap by a record, and a scroll moves on with each call, also with one whose reply was lost.
	slipped := w.paging.style == byOffset && w.Latest > 1 && w.empties == 0 && (p.startsUnseen || p.records == 0)
	scrolls := e.token != "" && (e.token == e.next || e.token == w.Previous) && !e.numbered()
	if pages := [2]uint64{w.Sum, p.sum}; slipped && w.Again && pages == w.slip && w.Total == nil {
		return w.mistake("paging", "has twice missed the same record at its offset, so the server does not count records by "+w.paging.param.name,
			"use style: page if it counts pages, or style: token if it is an id")
	} else if slipped && !w.Again && !w.Shifted {
		w.slip = pages
	}
	w.Shifted = w.Shifted || slipped || (scrolls && w.Total == nil && (p.calls > 1 || e.token == w.resumedAt))
	if p.records == 0 {
		w.empties, w.Blanks = w.empties+1, w.Blanks+1
		return nil
	}
	if len(w.pageSums) == mostRemembered {
		clear(w.pageSums)
	}
	if err := w.noteRepeats(e.token, p); err != nil {
		return err
	}
	w.Said, w.Misled = e.sign.outlook, w.Misled || (w.Said == mayEnd && p.unseen > 0)
	if w.Misled && w.Said == mayEnd {
		w.Said = silent
	}
	w.pageSums[p.sum], w.empties = true, 0
	w.Previous, w.Sum, w.Pages, w.Records = e.token, p.sum, w.Pages+1, w.Records+int64(p.unseen)
	w.Largest, w.Latest = max(w.Largest, p.records), p.records
	if w.Total != nil && w.parent == "" && w.save != nil {
		w.watcher.Progress(min(w.Records, *w.Total), *w.Total)
	}
	return nil
}

// noteRepeats tells a list that changed, which a second walk makes up for, from one whose key or order fails in both.
func (w *walk) noteRepeats(token string, p page) error {
	if w.isFirstAgain(token) {
		return nil
	}
	for _, r := range p.repeats {
		// A total shows by itself whether a repeat has taken another record's place.
		displaces := w.Total == nil && w.byPosition() && (w.paging.style == byPage || !r.leading)
		switch differed, before := w.repeated[r.key]; {
		case !r.differs && !displaces:
			w.Shifted = w.Shifted || w.mayMissInsert()
			continue
		case w.Again && differed && r.differs:
			return w.list.keyRepeats(r.keyText)
		case w.Again && before && displaces:
			return w.mistake("paging", fmt.Sprintf("gets pages in no steady order: %.100s came twice in both of two reads, so others do not come at all", secret.Scrub(r.keyText)),
				"add params that sort the list by its key")
		case !w.Again && len(w.repeated) < mostRemembered:
			w.repeated[r.key] = r.differs
		}
		w.Shifted = true
	}
	return nil
}

// warnOfRoundPage is for a reply that has nothing but its size to show that it may be one page of several.
func (w *walk) warnOfRoundPage(e evidence) {
	records, size := e.page.records, ""
	if w.paging.style != unsaid || e.before.Pages > 0 || records == 0 || e.sign.outlook == ends || w.Total != nil || w.records == oneRecord {
		return
	}
	if param, asked := w.askedSize(); asked == records {
		size = "as many as " + param + " asks for"
	} else if records%usualSizes == 0 {
		size = "a usual size for a page"
	}
	if size != "" {
		w.list.warnings.once(w.watcher, "round", fmt.Sprintf("a reply has %s, %s, so more may follow; set resources.%s.paging, to none if that is all", show.Plural(int64(records), "record"), size, w.name))
	}
}
