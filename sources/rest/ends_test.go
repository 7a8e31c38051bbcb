package rest_test

import (
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"testing"

	"tapdeck/sync/enginetest"
)

// answer replaces the shop by a function from a request to the body of its reply.
func (x *trial) answer(reply func(w http.ResponseWriter, r *http.Request) string) *trial {
	x.before = func(w http.ResponseWriter, r *http.Request) bool {
		_, _ = io.WriteString(w, reply(w, r))
		return true
	}
	return x
}

func (x *trial) always(body string) *trial {
	return x.answer(func(http.ResponseWriter, *http.Request) string { return body })
}

// pages answers by the parameter page, from 1, and with the last one from there on.
func (x *trial) pages(bodies ...string) *trial {
	return x.answer(func(_ http.ResponseWriter, r *http.Request) string {
		return bodies[min(max(number(r, "page"), 1), len(bodies))-1]
	})
}

func number(r *http.Request, param string) int {
	n, _ := strconv.Atoi(r.URL.Query().Get(param))
	return n
}

func withIDs(ids ...int) string {
	records := make([]string, len(ids))
	for i, id := range ids {
		records[i] = fmt.Sprintf(`{"id": %d}`, id)
	}
	return "[" + strings.Join(records, ",") + "]"
}

func (x *trial) wantIDs(want string) {
	x.t.Helper()
	if got := x.Query("SELECT group_concat(id, ' ') FROM (SELECT id FROM shop_orders WHERE _deleted_at IS NULL ORDER BY id)")[0][0]; got != want {
		x.t.Errorf("the file has %v, want %s", got, want)
	}
}

func TestAFirstPageIsNotTakenForTheWholeList(t *testing.T) {
	enginetest.Slow(t)
	for _, sign := range []string{
		`"total": 9`, `"count": 9`, `"meta": {"totalCount": "9"}`, `"@odata.count": 9`, `"total_pages": 3`, `"meta": {"last_page": 3}`, `"isLast": false`,
		`"offset": "itr7/rec2"`, `"nextRecordsUrl": "/q/2"`, `"LastEvaluatedKey": {"id": 2}`, `"incomplete_results": true`,
		"X-Total: 9", "X-WP-Total: 9", "Content-Range: 0-1/9", "X-Next-Page: 2",
	} {
		t.Run(sign, func(t *testing.T) {
			x := newTrial(t, 0).answer(func(w http.ResponseWriter, _ *http.Request) string {
				if sign[0] == '"' {
					return `{"rows": ` + withIDs(1, 2) + `, ` + sign + `}`
				}
				name, value, _ := strings.Cut(sign, ": ")
				w.Header().Set(name, value)
				return `{"rows": ` + withIDs(1, 2) + `}`
			})
			x.declare("path: /x, records: rows").wantFailure("paging")
			x.declare("path: /x, records: rows, paging: none").MustSync()
		})
	}
}

func TestAWholeListIsNotTakenForAFirstPage(t *testing.T) {
	x := newTrial(t, 0).always(`{"rows": ` + withIDs(1, 2) + `, "total": 2, "count": 2, "total_pages": 1, "offset": "0", "isLast": true, "owner": {"total": 70}}`)
	x.declare("path: /x, records: rows, params: {limit: 50}").MustSync()
	if strings.Contains(x.Log(), "WARN") {
		t.Error("it warned")
	}
	x.always(withIDs(1, 2)).declare("path: /x, params: {per_page: 2}").MustSync()
	enginetest.WantWords(t, x.Log(), "WARN", "as many as per_page")
}

func TestAListThatStopsShortOfItsTotalFails(t *testing.T) {
	page := func(ids ...int) string { return `{"total": 9, "rows": ` + withIDs(ids...) + `}` }
	x := newTrial(t, 0).pages(page(1, 2), page(3, 4), page())
	x.declare(byPage+", records: rows").wantFailure("counts 9 records", "total: none")
	x.declare(byPage + ", records: rows, total: none").MustSync()
	x.wantIDs("1 2 3 4")
}

func TestAnEndThatSaysThereIsMoreFails(t *testing.T) {
	for _, paging := range []string{"{style: page}", "{style: offset}", "{style: token, param: after, field: next}"} {
		t.Run(paging, func(t *testing.T) {
			x := newTrial(t, 0).answer(func(w http.ResponseWriter, r *http.Request) string {
				if number(r, "page") > 1 {
					w.WriteHeader(http.StatusNotFound)
				} else if number(r, "offset")+number(r, "after") == 0 {
					return `{"has_more": true, "next": 2, "rows": ` + withIDs(1, 2) + `}`
				}
				return `{"has_more": true, "rows": []}`
			})
			x.declare("path: /x, records: rows, paging: " + paging).wantFailure("orders")
		})
	}
}

func TestOneNotFoundDoesNotEndAList(t *testing.T) {
	x, failed := newTrial(t, 13), false
	x.noTotal = true
	x.before = func(w http.ResponseWriter, r *http.Request) bool {
		if number(r, "page") != 3 || failed {
			return false
		}
		failed = true
		http.NotFound(w, r)
		return true
	}
	x.declare(byPage).wantExact(false)
}

func TestPagesInNoSteadyOrderFail(t *testing.T) {
	// Ties put 3 on two pages, and 4 on none.
	newTrial(t, 0).pages(withIDs(1, 2, 3), withIDs(3, 5, 6), "[]").declare(byPage).wantFailure("steady order", "sort")
}

func TestARecordThatIsAddedInFrontIsNoFault(t *testing.T) {
	x := newTrial(t, 13)
	x.noTotal = true
	x.before = func(_ http.ResponseWriter, r *http.Request) bool {
		if number(r, "page") == 3 {
			x.orders = append([]order{{int64(len(x.orders) + 1), now, "new"}}, x.orders...)
		}
		return false
	}
	x.declare(byPage).MustSync()
	x.wantIDs("1 2 3 4 5 6 7 8 9 10 11 12 13 14")
}

func TestOffsetsTakeRecordsThatDifferInEveryReply(t *testing.T) {
	x := newTrial(t, 0)
	x.answer(func(_ http.ResponseWriter, r *http.Request) string {
		ids, from := []int{1, 2, 3, 4, 5, 6}, min(number(r, "offset"), 6)
		return strings.ReplaceAll(withIDs(ids[from:min(from+3, 6)]...), "}", fmt.Sprintf(`, "signed_url": "/f?s=%d"}`, len(x.requests)))
	})
	x.declare("path: /x, paging: offset").MustSync()
	x.wantIDs("1 2 3 4 5 6")
}

func TestATokenMayBeAnObject(t *testing.T) {
	x := newTrial(t, 0).answer(func(_ http.ResponseWriter, r *http.Request) string {
		if body, _ := io.ReadAll(r.Body); string(body) == `{"Start":{"at":{"N":9007199254740993},"id":"b"}}` {
			return `{"rows": ` + withIDs(3) + `}`
		}
		return `{"rows": ` + withIDs(1, 2) + `, "Stop": {"id": "b", "at": {"N": 9007199254740993}}}`
	})
	x.declare("path: /x, method: post, records: rows, paging: {style: token, param: Start, field: Stop}").MustSync()
	x.wantIDs("1 2 3")
}

func TestAFailureWithHTTP200IsNotAnEmptyList(t *testing.T) {
	for _, report := range []string{`"success": false`, `"ok": false`, `"status": "error"`, `"error": {"code": 17}`} {
		t.Run(report, func(t *testing.T) {
			newTrial(t, 0).always(`{"data": null, `+report+`}`).declare("path: /x, records: data").wantFailure("reports an error", report)
		})
	}
}

func TestALinkKeepsEveryValueOfAParameter(t *testing.T) {
	x := newTrial(t, 9)
	x.before = func(_ http.ResponseWriter, r *http.Request) bool {
		if got := r.URL.Query()["project_key"]; len(got) != 2 {
			t.Errorf("%s has %v", r.URL, got)
		}
		return false
	}
	x.declare(styles["link"] + ", params: {project_key: [north, south]}").wantExact(false)
}

func TestAKeyThatRepeatsAcrossPagesFailsEveryRun(t *testing.T) {
	x := newTrial(t, 0).answer(func(w http.ResponseWriter, r *http.Request) string {
		if r.URL.RawQuery != "" {
			return `[{"id": 3}, {"id": 1, "v": "b"}]`
		}
		w.Header().Set("Link", `<?after=x>; rel="next"`)
		return `[{"id": 1, "v": "a"}, {"id": 2}]`
	})
	x.declare("path: /x").wantFailure("resources.orders.key")
}

func TestAListThatFellShortIsReadOnceItIsWhole(t *testing.T) {
	x := newTrial(t, 9)
	x.before = func(w http.ResponseWriter, r *http.Request) bool {
		if number(r, "page") > 1 {
			_, _ = io.WriteString(w, "[]")
		}
		return number(r, "page") > 1
	}
	x.declare(byPage + ", " + total).wantFailure("counts 9 records")
	x.before = nil
	x.wantExact(false)
}

func TestARedirectThatDropsTheBodyFails(t *testing.T) {
	x := newTrial(t, 0).answer(func(w http.ResponseWriter, r *http.Request) string {
		if r.URL.Path == "/search" {
			http.Redirect(w, r, "/search/", http.StatusMovedPermanently)
		}
		return withIDs(1)
	})
	x.declare("path: /search, body: {state: all}").wantFailure("resources.orders.path", "/search/", "drops the body")
}
