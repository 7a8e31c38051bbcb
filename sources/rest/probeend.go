package rest

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strconv"

	"tapdeck/internal/show"
)

// fullBy names a size in the request that the first page has reached.
func (f *pagingFinder) fullBy() string {
	count := strconv.Itoa(len(f.sample.first.rows))
	for _, p := range f.params.known() {
		if size, _ := f.params.get(p); size == count && (p == f.sizeParam || isSize(p.name)) {
			return p.name
		}
	}
	for _, argument := range f.params.target.body.writtenArguments() {
		if argument[1] == count && (isSize(argument[0]) || argument[0] == "last") {
			return argument[0]
		}
	}
	return ""
}

// mayBeOnePage is true of a reply of a usual size, unless it says that it is the last, or a document shows that the list has no pages.
func (f *pagingFinder) mayBeOnePage(records string) bool {
	first, h := f.sample.first, f.hints
	if first.saysEnd() || first.flag(listPlace{records: records}).outlook == ends {
		return false
	} else if h.Documented && f.sizeParam.name == "" && len(slices.Concat(h.Size, h.Page, h.Offset, h.Token, h.Numbers)) == 0 {
		return false
	}
	count := len(first.rows)
	return (count > 1 && strconv.Itoa(count) == h.UsualSize) || count%usualSizes == 0 || slices.Contains([]int{10, 15, 20, 24, 25, 30, 40, 48, 60, 64, 128, 256, 512, 1024}, count)
}

// reachEnd asks for the last page of a long list, since searches often serve only their first thousands.
func (f *pagingFinder) reachEnd(ctx context.Context, totalAt place) {
	const (
		lowestCap = 1000
		next      = "narrow the request's filters, and probe each part"
	)
	first := f.sample.first
	total, counted := first.totalAt(totalAt)
	if !counted || total < lowestCap || f.paging.style == unsaid {
		return
	}
	if textOf(first.Members["hits.total.relation"]) == "gte" {
		f.report.lack("paging", "the server counts and serves only the first "+show.Plural(total, "record"), next)
		return
	}
	size := len(first.rows)
	if text, given := f.params.get(f.sizeParam); given {
		size, _ = strconv.Atoi(text)
	}
	var last value
	switch before := max(int(total)-size, 0); {
	case size < 1:
		return
	case f.paging.style == byOffset:
		last = numberValue(f.paging.first + before)
	case f.paging.style == byPage:
		last = numberValue(f.paging.first + (int(total)-1)/size)
	case f.paging.style == byToken && string(first.at(f.paging.next)) == strconv.Quote(strconv.Itoa(len(first.rows))) && f.paging.param.inBody:
		last = textValue(strconv.Itoa(before))
	default:
		return
	}
	// An empty page proves nothing: a total may count records that are hidden or have gone.
	if s, err := f.caller.get(ctx, first.asked.with(f.paging.param, last)); hasStatus(err, http.StatusBadRequest, http.StatusForbidden, http.StatusUnprocessableEntity) || (err == nil && s.errorReport() != "") {
		f.report.lack("paging", fmt.Sprintf("the server counts %s, but refuses %s=%s", show.Plural(total, "record"), f.paging.param.name, textOf(last)), next)
	}
}
