package rest_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"tapdeck/sync/enginetest"
)

func TestAServerThatInsistsOnANumberIsReadFromItsFirstPage(t *testing.T) {
	for _, zero := range []string{"first", "refused", "empty", "same as 1"} {
		t.Run(zero, func(t *testing.T) {
			size := 0
			x := newTrial(t, 0).answer(func(w http.ResponseWriter, r *http.Request) string {
				at := number(r, "page")
				switch {
				case !r.URL.Query().Has("page"), at == 0 && zero == "refused", at > 0 && size == 0 && zero == "first":
					return refuse(w)
				case at == 0 && zero == "empty":
					return "[]"
				case zero != "first":
					at = max(at-1, 0)
				}
				return cut{from: 10 * at, to: min(10*at+10, size)}.fill("ROWS")
			}).declare("path: /x, paging: page")
			x.MustSync()
			for _, n := range []int{7, 34, 45} {
				x.edit(func() { size = n })
				x.wantCount(n)
			}
		})
	}
}

func TestAnOnlyPageThatRepeatsDoesNotShowThatPagesCountFromOne(t *testing.T) {
	size := 0
	x := newTrial(t, 0).answer(func(_ http.ResponseWriter, r *http.Request) string {
		at := min(number(r, "page"), (size-1)/10)
		return cut{from: 10 * at, to: min(10*at+10, size)}.fill(`{"rows": ROWS` + map[bool]string{true: `, "total": 7`}[size == 7] + `}`)
	}).declare("path: /x, records: rows, paging: page")
	for _, n := range []int{7, 34} {
		x.edit(func() { size = n })
		x.wantCount(n)
	}
}

func TestColumnsAreNeverOneRecord(t *testing.T) {
	x := newTrial(t, 0).always(`{"daily": {"id": [1, 2], "n": [5, 8]}}`).declare("path: /x, records: daily")
	x.wantCount(2)
	x.always(`{"daily": {"id": [], "n": []}}`).MustSync()
	x.Want("SELECT count(*) FROM shop_orders WHERE id NOT IN (1, 2)", "[[0]]")
	x.always(`{"daily": {"id": [1, 2], "n": [5]}}`).wantFailure("daily")
}

func TestAParentThatKeepsFailingFailsTheStreamAfterTheOthers(t *testing.T) {
	h, refuse := forge(t)
	refuse(500, "/repos/2/")
	for range 3 {
		enginetest.WantWords(t, fmt.Sprint(h.Sync()), "HTTP 500")
		h.Want("SELECT count(*) FROM api_commits", "[[14]]")
	}
	refuse(500, "nothing")
	h.MustSync()
	h.Want(commitsAndNotes, "[[16 16]]")
}

func TestAnInsertThatTheTotalDoesNotShowLosesNoRow(t *testing.T) {
	for _, early := range []int{3, 4} {
		t.Run(fmt.Sprint(early), func(t *testing.T) {
			served := map[int]bool{}
			x := newTrial(t, 0).answer(func(_ http.ResponseWriter, r *http.Request) string {
				at, ids := number(r, "page"), []int{1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11}
				// The first time, pages 3 to early are as if they had been served before page 2.
				if served[at] || at == 2 || at > early {
					ids = []int{1, 2, 3, 99, 4, 5, 6, 7, 8, 9, 10, 11}
				}
				served[at] = true
				rows := withIDs(ids[min(3*at-3, len(ids)):min(3*at, len(ids))]...)
				return `{"total": 11, "rows": ` + strings.ReplaceAll(rows, "}", `, "at": "2026-01-01T00:00:00Z"}`) + `}`
			})
			x.declare("path: /x, cursor: {field: at, param: since}, " + rowsByPage).wantCount(12)
		})
	}
}

func TestHeadersShowMorePages(t *testing.T) {
	for name, text := range map[string]string{"X-Has-More": "true", "X-Total-Pages": "3"} {
		t.Run(name, func(t *testing.T) {
			newTrial(t, 0).answer(func(w http.ResponseWriter, _ *http.Request) string {
				w.Header().Set(name, text)
				return withIDs(1, 2)
			}).declare("path: /x").wantFailure("paging")
		})
	}
}

func TestParentsThatDifferOnlyInTheTypeOfTheirKeyFail(t *testing.T) {
	x := newTrial(t, 0).always(`[{"id": 1, "name": "a"}, {"id": "1", "name": "b"}]`)
	x.declare("path: /x}, notes: {parent: orders, key: name, path: '/x/{name}'").wantFailure("as a number and as text")
}
