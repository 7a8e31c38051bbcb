package rest

import (
	"context"
	"net/http"

	"tapdeck/sources"
)

// Pages count from 0 or from 1. A walk asks without a number, or for 0 if the server insists on one, and then for 1.

func (pg *pager) seeksFirst() bool {
	return pg.paging.style == byPage && pg.list.firstNumber() == findFirst
}

// seekFirst says what to ask for after a call that did not find the first page. unknown is seeksFirst from before the call.
func (pg *pager) seekFirst(unknown bool, token string, p page, failure error) (next string, seeking bool) {
	badRequest := isBadRequest(failure)
	noSuchPage := badRequest || isPageMissing(failure)
	switch {
	case pg.paging.style != byPage || pg.paging.first != findFirst || pg.Pages > 0:
		return "", false
	case token == "":
		pg.emptyAtZero = false
		return "0", unknown && badRequest
	case token == "0":
		pg.emptyAtZero = failure == nil && p.records == 0
		return "1", pg.emptyAtZero || noSuchPage
	default:
		return "", token == "1" && pg.emptyAtZero && noSuchPage
	}
}

// readFirst serves a server that insists on a page's number too.
func (w *walk) readFirst(ctx context.Context) (page, error) {
	for token := ""; ; {
		unknown := w.seeksFirst()
		p, err := w.read(ctx, token)
		next, seeking := w.seekFirst(unknown, token, p, err)
		if !seeking {
			return p, err
		} else if next == "" {
			return page{}, nil
		}
		token = next
	}
}

// isFirstAgain means that the page may be the one that the server has just sent, unasked or for 0.
func (pg *pager) isFirstAgain(token string) bool {
	return pg.paging.style == byPage && token == "1" && (pg.Previous == "" || pg.Previous == "0")
}

// learnFirst notes that pages count from 1. It is not enough that page 1 repeats the first:
// a server that counts from 0 may send its only page for any number.
func (w *walk) learnFirst(ctx context.Context, e evidence) error {
	onlyAtOne := e.token == "1" && w.Pages+w.Blanks == 0 && e.failure == nil && e.page.records > 0
	differsAtTwo := e.token == "2" && w.Previous == "1" && w.Pages == 1 && w.Blanks == 0 && !e.repeated && (e.failure == nil || hasStatus(e.failure, http.StatusNotFound))
	if !w.seeksFirst() || (!onlyAtOne && !differsAtTwo) || w.list.pagesFromOne.Swap(true) || w.list.memory == nil {
		return nil
	}
	return sources.Remember(ctx, w.list.memory, w.firstPageMemory(), true)
}
