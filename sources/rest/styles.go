package rest

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strconv"

	"tapdeck/internal/names"
	"tapdeck/internal/show"
	"tapdeck/sources"
	"tapdeck/sources/jsonrow"
)

// A walk's token is a link, a server's token as JSON, or a number. The first page has none.

var (
	positionInLink  = regexp.MustCompile(`(?i)(page|offset|start|skip|from|index|\bp)[^=&]{0,9}=\d+(&|$)`)
	asksForSize     = regexp.MustCompile(`(^|_)(limit|per_page|size|count|top|max_results)$`)
	positionAsToken = regexp.MustCompile(`^"?\d{1,6}"?$`)
)

// byPosition means that pages are places in a list, which shift when a record before them goes.
func (w *walk) byPosition() bool {
	return w.paging.style == byOffset || w.numbersPages() || (w.paging.style == byToken && positionAsToken.MatchString(w.Next) && w.paging.last == "")
}

// numbersPages means that nothing in a page shows such a shift.
func (w *walk) numbersPages() bool {
	return w.paging.style == byPage || (w.paging.style != byToken && positionInLink.MatchString(w.Next+"&"+w.Previous))
}

func (w *walk) askFor(token string) requestArgs {
	a := w.asked
	switch style := w.paging.style; {
	case token == "" && (style == byPage || style == byOffset) && w.list.firstNumber() != findFirst:
		return a.with(w.paging.param, value(strconv.Itoa(w.list.firstNumber())))
	case token == "":
	case style == byPage, style == byOffset, style == byToken:
		return a.with(w.paging.param, value(token))
	default:
		a.link = token
	}
	return a
}

// after returns the token of the page that follows, before the walk has counted this one.
func (w *walk) after(token string, p page) (next string, err error) {
	switch w.paging.style {
	case noPaging:
		return "", nil
	case byPage, byOffset:
		next = w.nextNumber(token, p)
	case byToken:
		v := p.tokenAt(w.nextPlace(p, false))
		if w.paging.last != "" && p.records > 0 {
			v = value(jsonrow.Lookup(p.last, w.paging.last))
			if isNull(v) {
				return "", w.missingField("paging.last", w.paging.last, p.last)
			}
		}
		if !isEnd(v) || (w.paging.last != "" && len(v) > 0) {
			next = string(v)
		}
	case byURL:
		if v := p.at(w.nextPlace(p, true)); !isEnd(v) {
			next, err = w.list.requests.nextLink(p.address, textOf(v))
		}
	default:
		if link := p.linkToNext(); link != "" {
			next, err = w.list.requests.nextLink(p.address, link)
		}
	}
	// Some servers name the last page again and again, as empty or as having no more.
	if member, more := p.more(); err != nil || (next == token && token != "" && !more && (p.records == 0 || member != "")) {
		return "", err
	}
	if _, more := p.more(); next == "" && (p.records > 0 || more) {
		return "", w.overlooked(p)
	}
	return next, nil
}

// nextPlace is the configured one, or else the reply's most likely.
func (w *walk) nextPlace(p page, address bool) place {
	if w.paging.next.given() || w.paging.last != "" {
		return w.paging.next
	}
	pointers := p.pointers()
	if at := slices.IndexFunc(pointers, func(path string) bool { return isAddress(p.Members[path]) == address }); at >= 0 {
		return place{field: pointers[at]}
	}
	return place{}
}

// overlooked fails a list that seems to end on a page that says otherwise.
func (w *walk) overlooked(p page) error {
	sign := p.signOfMore()
	member, more := p.more()
	if w.paging.style == unsaid && member == "" && w.Pages == 0 && w.records != "." {
		sign = cmp.Or(sign, p.hintOfMore())
		if sign == "" && w.Total == nil {
			w.warnOfRoundPage(p)
		}
	}
	// A way that has led to other pages is the right one, whatever else is in the reply.
	if _, present := p.Members[w.paging.next.field]; sign == "" || (!more && (w.Pages > 0 || (present && w.paging.next.field != ""))) {
		return nil
	}
	return w.mistake("paging", "finds no next page, but the reply has "+sign, "set it so that it does, as `tapdeck probe` shows, or to none if one page is all you want")
}

// warnOfRoundPage is for a reply that has nothing but its size to show that it may be one page of several.
func (w *walk) warnOfRoundPage(p page) {
	const usualSizes = 50
	size := ""
	if at := slices.IndexFunc(w.params, func(param sources.Pair) bool {
		return param.Value == strconv.Itoa(p.records) && asksForSize.MatchString(names.SnakeCase(param.Name))
	}); at >= 0 {
		size = "as many as " + w.params[at].Name + " asks for"
	} else if p.records%usualSizes == 0 {
		size = "a usual size for a page"
	}
	if size != "" {
		w.list.warnings.once(w.watcher, "round", fmt.Sprintf("a reply has %s, %s, so more may follow; set resources.%s.paging, to none if that is all", show.Plural(int64(p.records), "record"), size, w.name))
	}
}

// isFirstAgain means that the page may be the one that the server has just sent unasked.
func (w *walk) isFirstAgain(token string) bool {
	return w.paging.style == byPage && token == "1" && w.Previous == ""
}

func (w *walk) nextNumber(token string, p page) string {
	number := w.list.firstNumber()
	if token != "" {
		number, _ = strconv.Atoi(token)
	}
	if w.paging.style == byPage {
		if _, more := p.more(); p.records == 0 && !more {
			return ""
		}
		// The page that a server sends unasked is either page 0 or, if it comes again, page 1.
		return strconv.Itoa(max(number, 0) + 1)
	}
	overlapped := w.Latest > 1
	if overlapped && (p.startsUnseen || p.records == 0) && w.empties <= 1 {
		w.Shifted = true
	}
	switch p.records {
	case 0:
		return ""
	case 1:
		return strconv.Itoa(number + 1)
	default:
		return strconv.Itoa(number + p.records - 1)
	}
}

// afterRepeat judges a page that has come before.
func (w *walk) afterRepeat(ctx context.Context, token string, p page) (next string, err error) {
	switch justNow := p.sum == w.Sum; {
	case justNow && w.isFirstAgain(token):
		w.Previous = token
		if w.list.pagesFromOne.Swap(true) || w.list.memory == nil {
			return "2", nil
		}
		return "2", sources.Remember(ctx, w.list.memory, w.firstPageMemory(), true)
	// Past the end, some servers send the last page again.
	case justNow && w.paging.style == byPage && (w.reachedTotal() || w.endedShort()):
		return "", nil
	case justNow && w.paging.style == byOffset && (w.reachedTotal() || (w.endedShort() && w.Pages > 1)):
		return "", nil
	default:
		return "", errStuck
	}
}

// afterHTTPError takes some errors for the end of a numbered list.
func (w *walk) afterHTTPError(token string, err error) (next string, _ error) {
	numbered := w.paging.style == byPage || w.paging.style == byOffset
	badRequest := hasStatus(err, http.StatusBadRequest, http.StatusUnprocessableEntity)
	switch {
	case token == "" && w.paging.style == byPage && w.list.firstNumber() == findFirst && badRequest:
		// It insists on a number.
		w.list.pagesFromOne.Store(true)
		return "1", nil
	case !numbered || w.Pages == 0 || (w.Promised && !w.reachedTotal()):
	case hasStatus(err, http.StatusNotFound, http.StatusRequestedRangeNotSatisfiable), badRequest && (w.reachedTotal() || w.endedShort()):
		return "", nil
	}
	return "", err
}

func (w *walk) stuck() error {
	what := "leads back to a page that was read, so the rest cannot be reached"
	if name := w.paging.param.name; name != "" && w.Pages == 1 {
		what = fmt.Sprintf("gets the same page again: the server seems to ignore %q", name)
	}
	return w.mistake("paging", what, "check its style and param, or set it to none if the server sends everything at once")
}
