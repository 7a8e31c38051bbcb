package rest_test

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"tapdeck/internal/clock/clocktest"
	"tapdeck/sources"
	"tapdeck/sources/config"
	"tapdeck/sources/rest"
	"tapdeck/sync"
	"tapdeck/sync/enginetest"
)

const (
	byPage  = "path: /page, paging: {style: page, param: page}"
	changes = "cursor: {field: changedAt, param: since, lag: 0s}"
	windows = "cursor: {field: changedAt, param: since, end_param: before, window: 2d}"
	total   = "total: {header: X-Total-Count}"
)

var styles = map[string]string{
	"link":   "path: /link, paging: {style: link}",
	"unsaid": "path: /link",
	"url":    "path: /url, records: data.items, paging: {style: next_url, field: links.next}, total: {field: count}",
	"token":  "path: /token, records: rows, paging: {style: token, param: after}",
	"post":   "path: /token, records: rows, body: {pageSize: 100}, paging: {style: token, param: Paging.After, field: next_cursor}",
	"page":   byPage,
	"offset": "path: /offset, paging: offset",
}

func TestConformance(t *testing.T) {
	resources := []string{
		"orders: {key: id, " + byPage + "}", "notes: {parent: orders, path: '/orders/{name}/notes', key: n}",
		"changes: {key: id, " + byPage + ", " + changes + "}", "windows: {key: id, " + byPage + ", " + windows + "}",
	}
	for _, name := range []string{"link", "url", "post", "offset"} {
		resources = append(resources, "by_"+name+": {key: id, "+styles[name]+"}")
	}
	enginetest.Conform(t, enginetest.Subject{
		Connector: rest.Connector, Now: now, Keys: "endpoint: $URL, start_dates: {windows: 4d}, resources: {" + strings.Join(resources, ", ") + "}",
		Account: func(h *enginetest.Harness, stream string) enginetest.Account {
			s := newShop(h.Options.Clock.(*clocktest.Fake), 9)
			s.noTotal = stream != "notes"
			if stream == "notes" {
				return enginetest.Account{Handler: s, Rows: s.notes, Delete: func(row enginetest.Row) {
					s.edit(func() { s.lostNotes[fmt.Sprint(row["orders.id"], "/", row["n"])] = true })
				}}
			}
			return enginetest.Account{
				Handler: s, Rows: func() []enginetest.Row { return s.rows(stream == "changes" || stream == "windows") },
				Delete: func(row enginetest.Row) { s.edit(func() { s.remove(row["id"].(int64)) }) },
			}
		},
	})
}

func TestEveryStyleReadsListsOfEveryLength(t *testing.T) {
	enginetest.Slow(t)
	for name, keys := range styles {
		for _, orders := range []int{1, 2, 4, 5, 8, 13} {
			t.Run(fmt.Sprint(name, orders), func(t *testing.T) {
				x := newTrial(t, orders)
				x.noTotal = true
				x.declare(keys).wantExact(false)
				if strings.Contains(x.Log(), "once more") {
					t.Error("a list at rest was read twice")
				}
			})
		}
	}
}

func TestPagesThatCountFromZeroLoseNone(t *testing.T) {
	x := newTrial(t, 10)
	x.firstPage, x.noTotal = 0, true
	x.declare(byPage).wantExact(false)
}

func TestADeletionBetweenPagesHidesNoOtherRecord(t *testing.T) {
	for _, name := range []string{"page", "offset", "link", "url"} {
		t.Run(name, func(t *testing.T) {
			x := newTrial(t, 13)
			x.noTotal = name == "offset"
			x.before = func(_ http.ResponseWriter, r *http.Request) bool {
				if q := r.URL.Query(); q.Get("page") == "3" || q.Get("offset") == "6" {
					x.remove(1)
					x.remove(2)
				}
				return false
			}
			x.declare(styles[name]).MustSync()
			if got := x.Query("SELECT count(*) FROM shop_orders WHERE id > 2")[0][0]; got != int64(11) {
				t.Errorf("%v of the 11 records that are left", got)
			}
		})
	}
}

func TestPagingThatDoesNotFitFails(t *testing.T) {
	for words, keys := range map[string]string{
		`seems to ignore "p"`:        "path: /page, paging: {style: page, param: p}",
		`seems to ignore "skip"`:     "path: /offset, paging: {style: offset, param: skip}",
		`seems to ignore "cursor"`:   "path: /token, records: rows, paging: {style: token, param: cursor}",
		"the field links.next":       "path: /url, records: data.items, paging: {style: next_url, field: next}",
		"the field next_cursor":      "path: /token, records: rows",
		"counts 9 records":           "path: /page",
		"the array: data.items":      "path: /url",
		`has no array at "items"`:    "path: /url, records: items",
		"HTTP 404":                   "path: /nowhere",
		"did you mean changedAt?":    byPage + ", cursor: {field: changed_at, param: since}",
		"did you mean X-Total-Count": byPage + ", total: {header: X-Total-Cont}",
	} {
		t.Run(words, func(t *testing.T) { newTrial(t, 9).declare(keys).wantFailure(words) })
	}
}

func TestAKeyThatRepeatsFails(t *testing.T) {
	x := newTrial(t, 9)
	x.Configure(fmt.Sprintf("sources: {shop: {type: rest, endpoint: %q, resources: {orders: {key: state, %s}}}}", x.url, byPage))
	x.wantFailure("resources.orders.key", `"open"`)
}

func TestALinkToAnotherHostGetsNoRequest(t *testing.T) {
	x := newTrial(t, 9)
	other := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the other host was called") }))
	defer other.Close()
	x.before = func(w http.ResponseWriter, _ *http.Request) bool {
		w.Header().Set("Link", "<"+other.URL+`/link?page=2>; rel="next"`)
		_, _ = io.WriteString(w, `[{"id": 1}]`)
		return true
	}
	x.declare(styles["link"], "headers: {X-Key: s3cret}").wantFailure("another host", other.URL)
}

func TestValuesAreStoredAsTheyWereSent(t *testing.T) {
	x := newTrial(t, 1)
	x.before = func(w http.ResponseWriter, _ *http.Request) bool {
		_, _ = io.WriteString(w, "\ufeff"+`[{"id": 1, "v": "007", "at": "2026-01-01T10:00:00+02:00"}, {"id": 2, "v": 1.5, "new": {"a": [1]}}, {"id": "2", "v": 12345678901234567890}]`)
		return true
	}
	x.declare("path: /x, cursor: {field: at, param: since}").MustSync()
	x.WantRows("shop_orders", []enginetest.Row{
		{"id": int64(1), "v": "007", "at": "2026-01-01T10:00:00+02:00", "cursor.time": "2026-01-01T08:00:00.000000Z"},
		{"id": int64(2), "v": 1.5, "new": `{"a":[1]}`}, {"id": "2", "v": "12345678901234567890"},
	})
}

func TestACursorIsRightWhateverTheBoundsTheOrderAndTheSpelling(t *testing.T) {
	enginetest.Slow(t)
	for _, layout := range []string{time.RFC3339, time.DateTime, "2006-01-02T15:04:05.000-07:00", time.DateOnly} {
		for mode := range 4 {
			for _, cursor := range []string{changes, windows} {
				t.Run(fmt.Sprint(layout, mode, len(cursor)), func(t *testing.T) {
					x := newTrial(t, 40)
					x.layout, x.exclusive, x.byChange = layout, mode&1 > 0, mode&2 > 0
					whole := x.declare(byPage + ", " + cursor).wantExact(true)
					x.clock.Advance(time.Hour)
					x.edit(func() {
						if cursor == changes {
							x.orders = append(x.orders, order{41, now.Add(-day), "as late as the last"})
						}
						x.orders[7].changed, x.orders[7].state = x.clock.Now().Add(-time.Minute), "paid"
					})
					if served := x.wantExact(true); served > whole/2 || strings.Contains(x.Log(), "WARN") {
						t.Errorf("the second pass was sent %d records, and the first %d", served, whole)
					}
				})
			}
		}
	}
}

func TestAChangeDuringAReadIsNotPassedOver(t *testing.T) {
	x := newTrial(t, 13)
	x.byChange = true
	x.before = func(_ http.ResponseWriter, _ *http.Request) bool {
		// The oldest moves to the end, and all others up by one.
		if oldest := slices.MinFunc(x.orders, func(a, b order) int { return a.changed.Compare(b.changed) }); len(x.requests) == 4 {
			x.orders[oldest.id-1].changed = x.clock.Now()
		}
		return false
	}
	x.declare(byPage + ", " + changes).wantExact(true)
}

func TestAnIgnoredFilterGetsAWarning(t *testing.T) {
	x := newTrial(t, 13).declare(byPage + ", cursor: {field: changedAt, param: after_time}")
	x.wantExact(true)
	x.wantExact(true)
	enginetest.WantWords(t, x.Log(), `ignore the filter "after_time"`)
}

func TestAStartBoundsTheFirstReadAndAnEarlierOneFetchesTheRest(t *testing.T) {
	x := newTrial(t, 30).declare(byPage+", "+changes+", "+total, "start_date: 2026-03-16")
	x.MustSync()
	if stored := len(x.Rows("shop_orders")); stored == 0 || stored == 30 {
		t.Errorf("%d rows", stored)
	}
	x.declare(byPage+", "+changes+", "+total, "start_date: 2026-01-01").wantExact(true)
	x.clock.Advance(8 * day)
	x.declare(byPage+", "+changes+", "+total, "start_date: 2026-03-16").wantExact(true)
	if strings.Contains(x.Log(), "WARN") {
		t.Error("a later start got a warning")
	}
}

func TestADeletionShowsInTheTotalOrInTheNextWholeRead(t *testing.T) {
	for keys, wait := range map[string]time.Duration{changes + ", " + total: time.Hour, changes: 8 * day, windows + ", " + total: time.Hour} {
		t.Run(keys, func(t *testing.T) {
			x := newTrial(t, 20).declare(byPage + ", " + keys)
			x.wantExact(true)
			x.edit(func() { x.remove(4) })
			x.clock.Advance(wait)
			x.wantExact(true)
		})
	}
}

func TestVerifyUsesTheTotal(t *testing.T) {
	for _, keys := range []string{total, changes + ", " + total, windows + ", " + total} {
		for _, exclusive := range []bool{false, true} {
			t.Run(fmt.Sprint(keys, exclusive), func(t *testing.T) {
				x := newTrial(t, 20)
				// One lies on the start and one just before it.
				x.exclusive, x.orders[0].changed, x.orders[1].changed = exclusive, now.Add(-10*day), now.Add(-10*day-time.Second)
				x.declare(byPage+", "+keys, "start_date: 2026-03-10T12:00:00Z").MustSync()
				verify := func() *sync.Verdict {
					x.Options.Verify = &sync.Verification{}
					engine, wait := x.Start(t.Context())
					if err := wait(); err != nil {
						t.Fatal(err)
					}
					return enginetest.StreamIn(engine.Snapshot(), "shop_orders").Verdict
				}
				if v := verify(); v.Unchecked != "" || len(v.Differences) > 0 || v.Rows < 19 {
					t.Fatalf("of a right copy: %+v", v)
				}
				x.edit(func() { x.orders = append(x.orders, order{99, now.Add(-3 * day), "late"}) })
				if v := verify(); len(v.Differences) != 1 || v.Differences[0].Source-v.Differences[0].File != 1 {
					t.Errorf("of a copy that lacks a row: %+v", v)
				}
			})
		}
	}
}

func TestChangedParamsAreReadAnew(t *testing.T) {
	x := newTrial(t, 20).declare(byPage + ", params: {before: '2026-03-17'}, " + changes)
	x.edit(func() { x.orders[0].changed = now.Add(-30 * day) })
	x.declare(byPage + ", params: {since: '2026-03-17'}, " + changes).MustSync()
	x.declare(byPage + ", " + changes).wantExact(true)
}

func TestChildrenResumeAndAWrongPathFails(t *testing.T) {
	x := newTrial(t, 30)
	declare := func(path string) {
		x.Configure(fmt.Sprintf("sources: {shop: {type: rest, endpoint: %q, streams: notes, resources: {orders: {key: [id], %s}, notes: {parent: orders, key: n, path: %q}}}}", x.url, byPage, path))
	}
	declare("/orders/{name}/remarks")
	x.wantFailure("HTTP 404", "remarks")
	declare("/orders/{nme}/notes")
	x.wantFailure("resources.notes.path", "did you mean name?")
	declare("/orders/{name}/notes")
	x.SyncUntilWrite(20)
	x.requests = nil
	x.MustSync()
	x.WantRows("shop_notes", x.notes())
	if asked := slices.DeleteFunc(x.requests, func(r *http.Request) bool { return r.URL.Path == "/page" }); len(asked) > 20 {
		t.Errorf("the resumed read asked for %d of 30 parents", len(asked))
	}
}

func TestCredentialsAreSentAndNeverKept(t *testing.T) {
	const secret = "s3cret/+Value"
	grants := 0
	for keys, accepts := range map[string]func(*http.Request) bool{
		"headers: {X-ApiKey: 'token " + secret + "'}":                  func(r *http.Request) bool { return r.Header.Get("X-ApiKey") == "token "+secret },
		"params: {apiKey: '" + secret + "'}":                           func(r *http.Request) bool { return r.URL.Query().Get("apiKey") == secret },
		"auth: {type: query, param: K, value: '" + secret + "'}":       func(r *http.Request) bool { return r.URL.Query().Get("K") == secret },
		"auth: {type: basic, username: u, password: '" + secret + "'}": func(r *http.Request) bool { _, password, _ := r.BasicAuth(); return password == secret },
		"auth: {type: oauth, token_url: $URL/oauth, client_id: tapdeck-id, client_secret: '" + secret + "'}": func(r *http.Request) bool {
			return r.Header.Get("Authorization") == fmt.Sprint("Bearer s3cret-grant", grants) && (grants > 1 || r.URL.RawQuery == "")
		},
	} {
		t.Run(keys[:16], func(t *testing.T) {
			x := newTrial(t, 13)
			x.before = func(w http.ResponseWriter, r *http.Request) bool {
				switch {
				case r.URL.Path == "/oauth":
					grants++
					w.Header().Set("Content-Type", "application/json")
					_, _ = fmt.Fprintf(w, `{"access_token": "s3cret-grant%d", "expires_in": 3600}`, grants)
				case !accepts(r):
					http.Error(w, "no", http.StatusUnauthorized)
				case r.URL.Query().Get("page") == "4":
					http.Error(w, fmt.Sprint(r.URL, r.Header), http.StatusTeapot)
				default:
					return false
				}
				return true
			}
			x.declare(styles["link"], strings.ReplaceAll(keys, "$URL", x.url)).wantFailure("418", sources.Redacted)
			files, _ := filepath.Glob(x.Path + "*")
			for _, file := range files {
				if content, _ := os.ReadFile(file); bytes.Contains(content, []byte("s3cret")) {
					t.Errorf("%s holds the secret", file)
				}
			}
			if strings.Contains(x.Log(), "s3cret") {
				t.Error("the log holds the secret")
			}
		})
	}
}

func TestHeadersSlowUsBeforeARateLimit(t *testing.T) {
	const limit, window = 3, 10 * time.Second
	for name, advertise := range map[string]func(h http.Header, left int, resets time.Time, in int){
		"epoch": func(h http.Header, left int, resets time.Time, _ int) {
			h.Set("X-RateLimit-Limit", "3")
			h.Set("X-RateLimit-Remaining", strconv.Itoa(left))
			h.Set("X-RateLimit-Reset", fmt.Sprint(resets.Unix()))
		},
		"seconds": func(h http.Header, left int, _ time.Time, in int) {
			h.Set("RateLimit-Limit", "3, 3;w=10")
			h.Set("RateLimit-Remaining", strconv.Itoa(left))
			h.Set("RateLimit-Reset", strconv.Itoa(in))
		},
		"two policies": func(h http.Header, left int, _ time.Time, in int) {
			h.Set("RateLimit-Policy", `"day";q=5000;w=86400, "burst";q=3;w=10`)
			h.Add("RateLimit", `"day";r=4000;t=80000`)
			h.Add("RateLimit", fmt.Sprintf(`"burst";r=%d;t=%d`, left, in))
		},
		"one header": func(h http.Header, left int, _ time.Time, in int) {
			h.Set("RateLimit-Policy", `"all";q=3;w=10`)
			h.Set("RateLimit", fmt.Sprintf(`"all";r=%d;t=%d`, left, in))
		},
	} {
		t.Run(name, func(t *testing.T) {
			x, used := newTrial(t, 20), map[time.Time]int{}
			x.before = func(w http.ResponseWriter, _ *http.Request) bool {
				at := x.clock.Now()
				resets := at.Truncate(window).Add(window)
				used[resets]++
				if used[resets] > limit {
					t.Error("a call went past the limit")
				}
				advertise(w.Header(), max(limit-used[resets], 0), resets, int(resets.Sub(at).Seconds()))
				return false
			}
			engine, wait := x.declare(byPage+", "+windows, "start_date: 10d").Start(t.Context())
			if err := wait(); err != nil {
				t.Fatal(err)
			}
			x.WantRows("shop_orders", x.rows(true))
			if gauges := engine.Snapshot().Sources[0].Usage.Gauges; len(gauges) != 1+strings.Count(name, "two") || gauges[0].Limit != limit || gauges[0].Used == 0 {
				t.Errorf("Limits would show %+v", gauges)
			}
		})
	}
}

func TestABare503IsARateLimitUntilItLastsTooLong(t *testing.T) {
	x, limited := newTrial(t, 9).declare(byPage), 6
	x.before = func(w http.ResponseWriter, _ *http.Request) bool {
		limited--
		if limited >= 0 {
			http.Error(w, "<html>", http.StatusServiceUnavailable)
		}
		return limited >= 0
	}
	x.wantExact(false)
	enginetest.WantWords(t, x.Log(), "pausing all calls")
	limited = 1e6
	x.wantFailure("HTTP 503", "30 minutes")
}

func TestAMistakeInTheConfigNamesItsKey(t *testing.T) {
	for words, resources := range map[string]string{
		"resources: needs":                   "",
		"resources.a.key: is required":       "a: {path: /a}",
		"resources.a.pth: is not a known":    "a: {pth: /a, key: id}",
		"a.paging.style: \"pages\" is not":   "a: {path: /a, key: id, paging: {style: pages}}",
		"a.paging.param: is required":        "a: {path: /a, key: id, paging: {style: token}}",
		"a.cursor.feild: is not a known":     "a: {path: /a, key: id, cursor: {feild: at, param: since}}",
		"a.path: has {id}, which needs":      "a: {path: '/a/{id}', key: id}",
		"a.params.of: has {id}, which needs": "a: {path: /a, key: id, params: {of: '{id}'}}",
		"a.key: names a field twice":         "a: {path: /a, key: [id, id]}",
		"a.cursor.end_param: is the same as": "a: {path: /a, key: id, cursor: {field: at, param: at, end_param: at}}",
		"a.total: should be":                 "a: {path: /a, key: id, total: X-Total}",
		"did you mean issues?":               "issues: {path: /a, key: id}, b: {parent: isues, path: '/{id}', key: id}",
		"a.parent: leads in a circle":        "a: {parent: b, path: '/{id}', key: id}, b: {parent: a, path: '/{id}', key: id}",
		"a.params: should hold":              "a: {path: /a, key: id, params: [x]}",
		"a.headers.Bad Name: has a characte": "a: {path: /a, key: id, headers: {Bad Name: x}}",
	} {
		_, err := config.Parse([]byte("sources: {s: {type: rest, endpoint: 'https://example.com', resources: {"+resources+"}}}"), ".", []sources.Connector{rest.Connector})
		enginetest.WantWords(t, fmt.Sprint(err), words)
	}
}

func TestAnEstimateGoesByTheTotalAndThePageSize(t *testing.T) {
	x := newTrial(t, 30)
	x.Configure(fmt.Sprintf("sources: {shop: {type: rest, endpoint: %q, resources: {orders: {key: id, %s, %s}, notes: {parent: orders, key: n, path: '/orders/{name}/notes'}}}}", x.url, byPage, changes))
	estimates := x.Estimate()
	if notes, orders := estimates[0], estimates[1]; notes.Calls != 8+30 || orders.Calls != 8 || orders.Rows == nil || *orders.Rows != 30 || len(x.requests) != 2 {
		t.Errorf("%d calls gave %+v", len(x.requests), estimates)
	}
	x.MustSync()
	if changes := x.Estimate()[1]; changes.Calls != 1 || changes.Rows != nil {
		t.Errorf("a second pass is estimated as %+v", changes)
	}
}
