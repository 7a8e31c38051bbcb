package rest

import (
	"context"
	"strconv"

	"tapdeck/sources/internal/paging"
	"tapdeck/sources/row"
)

// mostMisses is how often a walk may go another way than was foreseen before it stops reading ahead.
const mostMisses = 2

// pagesAhead fetches the numbered pages that a walk's total says it will ask for.
type pagesAhead struct {
	paging.Ahead[numberedPage, reply]
	// turn is the walk's own, among those of other parents.
	turn *paging.Turn
	// begin and use are those of the page that the walk is at, and asked is its token.
	begin  func()
	use    func(object []byte) error
	asked  string
	misses int
	// used means that pages may have been served out of order.
	used bool
}

type numberedPage struct {
	token string
	args  requestArgs
}

// readAhead lets a walk that goes to the end fetch pages side by side. Either argument may be nil.
func (w *walk) readAhead(rows *row.Rows, turn *paging.Turn) {
	a := &pagesAhead{turn: turn}
	a.Gate, a.Rows = w.list.gate, rows
	a.Fetch = func(ctx context.Context, p numberedPage, turn *paging.Turn) (reply, error) {
		begin := func() { turn.Then(func() { a.begin() }) }
		return w.list.fetcher.fetch(ctx, w.watcher, p.args, 0, begin, turn.Each(func(object []byte) error { return a.use(object) }))
	}
	w.ahead = a
}

func (a *pagesAhead) stop() {
	if a != nil {
		a.Stop()
	}
}

// fetch is the fetcher's, but the page may have come already.
func (w *walk) fetch(ctx context.Context, token string, begin func(), use func(object []byte) error) (reply, error) {
	// A page that is asked for twice is in doubt, and gets a call of its own.
	if a := w.ahead; a != nil && token != a.asked {
		a.begin, a.use, a.asked = begin, use, token
		if err := a.turn.AwaitRoom(ctx); err != nil {
			return reply{}, err
		}
		if a.Len() > 0 && a.Next().token != token {
			a.misses++
			a.Stop()
		}
		first, step, pages := w.pagesLeft(token)
		for a.Len() < pages && a.HasRoom() {
			next := strconv.Itoa(first + a.Len()*step)
			a.Start(ctx, numberedPage{next, w.askFor(next)})
		}
		if a.Len() > 0 {
			a.used = a.used || a.Len() > 1
			return w.takePage(ctx)
		}
	}
	return w.list.fetcher.fetch(ctx, w.watcher, w.askFor(token), w.attemptsFor(token), begin, use)
}

// takePage goes on page by page from one without a total, since nothing else in a numbered page would show a change.
func (w *walk) takePage(ctx context.Context) (reply, error) {
	got, err := w.ahead.Take(ctx)
	p := page{reply: got}
	if _, counted := w.totalIn(p); err == nil && w.paging.style == byPage && (!counted || p.totalIsFloor()) {
		w.ahead.misses = mostMisses
		w.ahead.Stop()
	}
	return got, err
}

// pagesLeft foresees the pages from token to the total. A change between two pages that were served out of order shows as
// a total that falls, like a deletion. The second walk that makes up for it goes page by page, so that it adds no such doubt.
func (w *walk) pagesLeft(token string) (first, step, pages int) {
	first, err := strconv.Atoi(token)
	if err != nil || token != w.Next || w.Total == nil || w.Latest == 0 || w.Again || w.ahead.misses >= mostMisses || !w.ahead.turn.HasCome() {
		return 0, 0, 0
	}
	step, size := 1, w.Largest
	switch w.paging.style {
	case byPage:
	case byOffset:
		previous, err := strconv.Atoi(w.Previous)
		if err != nil {
			previous = w.list.firstNumber()
		}
		step, size = first-previous, first-previous
	default:
		return 0, 0, 0
	}
	if size < 1 {
		return 0, 0, 0
	}
	return first, step, int((*w.Total-w.Records-1)/int64(size) + 1)
}

// mayMissInsert means that a new record may have pushed another onto a page that was served earlier, unseen by a
// total that lags, and that no later sync would fetch it. Such a push shows as a repeat, or else on the last page.
func (w *walk) mayMissInsert() bool {
	return w.lastChance && w.ahead != nil && w.ahead.used && w.paging.style == byPage && !w.Again
}

func (w *walk) checkLastPage(ctx context.Context) error {
	if !w.mayMissInsert() || w.Shifted || w.Latest == w.Largest {
		return nil
	}
	p, err := w.read(ctx, w.Previous)
	w.Shifted = p.sum != w.Sum
	return err
}
