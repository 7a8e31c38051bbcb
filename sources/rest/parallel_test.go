package rest_test

import (
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"tapdeck/internal/clock"
	"tapdeck/internal/clock/clocktest"
	"tapdeck/sources/rest"
	"tapdeck/sync/enginetest"
)

const (
	byPages   = "boxes: {path: /boxes, key: [id], total: {header: X-Total-Count}, paging: {style: page, param: page, first: 1}}"
	byOffsets = "boxes: {path: /boxes, key: [id], total: {header: X-Total-Count}, paging: {style: offset, param: offset}}"
	family    = `boxes: {path: /all, key: [id], paging: none},
		items: {parent: boxes, path: "/boxes/{id}/items", key: [id], paging: {style: link}},
		parts: {parent: items, path: "/items/{id}/parts", key: [id], paging: none}`
)

// depot has boxes, 3 to a page. Each has two pages of one item, and each item a part.
type depot struct {
	*enginetest.Harness
	tb  testing.TB
	url string
	// before hears each request, and may hold it. after follows the making of its reply.
	before, after func(*http.Request)
	// countsOnce leaves the total out of all pages but the first.
	countsOnce bool

	mu                 sync.Mutex
	boxes              []int
	open, most         int
	calls, connections atomic.Int64
}

func newDepot(tb testing.TB, clk clock.Clock, boxes int) *depot {
	d := &depot{Harness: enginetest.New(tb, clk, rest.Connector), tb: tb, before: func(*http.Request) {}, after: func(*http.Request) {}}
	for id := range boxes {
		d.boxes = append(d.boxes, id+1)
	}
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		d.calls.Add(1)
		d.edit(func() { d.open, d.most = d.open+1, max(d.most, d.open+1) })
		d.before(r)
		w.Header().Set("Date", clk.Now().UTC().Format(http.TimeFormat))
		records := []map[string]int{}
		d.edit(func() {
			for _, id := range d.ids(w, r) {
				records = append(records, map[string]int{"id": id})
			}
			d.open--
		})
		d.after(r)
		_ = json.NewEncoder(w).Encode(records)
	}))
	server.Config.ConnState = func(_ net.Conn, state http.ConnState) {
		if state == http.StateNew {
			d.connections.Add(1)
		}
	}
	server.Start()
	tb.Cleanup(server.Close)
	d.url = server.URL
	return d
}

func (d *depot) edit(change func()) {
	d.mu.Lock()
	defer d.mu.Unlock()
	change()
}

func (d *depot) ids(w http.ResponseWriter, r *http.Request) []int {
	path := strings.Split(r.URL.Path, "/")
	if len(path) == 4 {
		parent, _ := strconv.Atoi(path[2])
		if path[3] == "items" && r.URL.RawQuery == "" {
			w.Header().Set("Link", `<?rest>; rel="next"`)
			return []int{parent * 10}
		}
		return []int{parent*10 + 1}
	} else if path[1] == "all" {
		return d.boxes
	}
	if !d.countsOnce || r.URL.RawQuery == "page=1" {
		w.Header().Set("X-Total-Count", strconv.Itoa(len(d.boxes)))
	}
	from, _ := strconv.Atoi(r.URL.Query().Get("offset"))
	if page, err := strconv.Atoi(r.URL.Query().Get("page")); err == nil {
		from = (page - 1) * 3
	}
	return d.boxes[min(from, len(d.boxes)):min(from+3, len(d.boxes))]
}

func (d *depot) declare(concurrency int, stream, resources string) {
	d.Configure(fmt.Sprintf("sources: {depot: {type: rest, endpoint: %q, rate_limit: 10000/s, concurrency: %d, streams: [%s], resources: {%s}}}", d.url, concurrency, stream, resources))
}

func (d *depot) await(what string, happened <-chan struct{}) {
	select {
	case <-happened:
	case <-time.After(20 * time.Second):
		d.tb.Errorf("never saw %s", what)
	}
}

// meet holds the first four requests that it picks, until all four are there.
func (d *depot) meet(picks func(address string) bool) {
	arrive := enginetest.Barrier(d.tb, 4)
	d.before = func(r *http.Request) {
		if picks(r.URL.String()) {
			arrive()
		}
	}
}

type sideBySide struct {
	stream, resources string
	picks             func(string) bool
	rows              string
}

func (c sideBySide) wantRows(d *depot) {
	d.Want("SELECT count(*), sum(id) FROM depot_"+c.stream, "[["+c.rows+"]]")
}

func has(text string) func(string) bool {
	return func(address string) bool { return strings.Contains(address, text) }
}

var kindsSideBySide = map[string]sideBySide{
	"children":      {"items", family, has("/items"), "60 9330"},
	"grandchildren": {"parts", family, has("/parts"), "60 93360"},
	"their parents": {"parts", family, has("/boxes/"), "60 93360"},
	"pages":         {"boxes", byPages, func(a string) bool { return has("page=")(a) && !strings.HasSuffix(a, "=1") }, "30 465"},
	"offsets":       {"boxes", byOffsets, func(a string) bool { return has("offset=")(a) && !strings.HasSuffix(a, "=0") }, "30 465"},
}

func TestCallsOverlapUpToTheConcurrencyAndNoneIsAdded(t *testing.T) {
	for name, c := range kindsSideBySide {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			serial, d := newDepot(t, clock.Real{}, 30), newDepot(t, clock.Real{}, 30)
			serial.declare(1, c.stream, c.resources)
			serial.MustSync()
			c.wantRows(serial)
			d.meet(c.picks)
			d.declare(4, c.stream, c.resources)
			d.MustSync()
			c.wantRows(d)
			if serial.most != 1 || d.most != 4 || d.calls.Load() != serial.calls.Load() || d.connections.Load() > 8 {
				t.Errorf("%d calls, %d at once, on %d connections; in series %d, %d at once", d.calls.Load(), d.most, d.connections.Load(), serial.calls.Load(), serial.most)
			}
		})
	}
}

func TestAReadThatIsStoppedAheadOfItselfResumesExactly(t *testing.T) {
	enginetest.Slow(t)
	for name, c := range kindsSideBySide {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			d := newDepot(t, clock.Real{}, 30)
			d.declare(4, c.stream, c.resources)
			if d.SyncWithStops(func() {}) < 3 {
				t.Error("it was hardly stopped")
			}
			c.wantRows(d)
		})
	}
}

func TestAListThatShiftsBetweenPagesServedOutOfOrderLosesNoRow(t *testing.T) {
	changes := map[string]func([]int) []int{
		"added at the start": func(ids []int) []int { return slices.Insert(ids, 0, 100) },
		"deleted":            func(ids []int) []int { return ids[1:] },
		"moved to the start": func(ids []int) []int { return slices.Concat(ids[20:21], ids[:20], ids[21:]) },
		"moved to the end":   func(ids []int) []int { return slices.Concat(ids[1:], ids[:1]) },
		"added and deleted":  func(ids []int) []int { return slices.Concat([]int{100}, ids[:29]) },
	}
	for _, style := range []struct{ resources, earlier, later string }{{byPages, "page=2", "page=3"}, {byOffsets, "offset=2", "offset=4"}} {
		for name, change := range changes {
			t.Run(style.earlier+" "+name, func(t *testing.T) {
				t.Parallel()
				d, changed := newDepot(t, clock.Real{}, 30), make(chan struct{})
				shift := sync.OnceFunc(func() {
					d.edit(func() { d.boxes = change(d.boxes) })
					close(changed)
				})
				d.before = func(r *http.Request) {
					if r.URL.RawQuery == style.earlier {
						d.await("the later page", changed)
					}
				}
				d.after = func(r *http.Request) {
					if r.URL.RawQuery == style.later {
						shift()
					}
				}
				d.declare(4, "boxes", style.resources)
				d.MustSync()
				for _, id := range d.boxes {
					if id < 100 && len(d.Query("SELECT 1 FROM depot_boxes WHERE id = ?", id)) == 0 {
						t.Errorf("box %d is lost", id)
					}
				}
			})
		}
	}
}

func TestPagesWithoutATotalOfTheirOwnAreReadInOrder(t *testing.T) {
	d, changed := newDepot(t, clock.Real{}, 9), make(chan struct{})
	// The new box pushes one from page 2 to page 3, which has been served, and takes its place in the count.
	insert := sync.OnceFunc(func() {
		d.edit(func() { d.boxes = slices.Insert(d.boxes, 4, 100) })
		close(changed)
	})
	d.countsOnce = true
	d.before = func(r *http.Request) {
		if r.URL.RawQuery == "page=2" {
			d.await("the later page", changed)
		}
	}
	d.after = func(r *http.Request) {
		if r.URL.RawQuery == "page=3" {
			insert()
		}
	}
	d.declare(4, "boxes", byPages)
	d.MustSync()
	d.Want("SELECT count(*) FROM depot_boxes", "[[10]]")
}

func TestRowsBehindASlowParentKeepTheTimeOfTheirFetch(t *testing.T) {
	fake := clocktest.New(now)
	d, fetched := newDepot(t, fake, 3), make(chan struct{})
	var rests atomic.Int64
	// The call for a second page shows that the first has arrived.
	d.before = func(r *http.Request) {
		if r.URL.String() == "/boxes/1/items" {
			d.await("the other parents", fetched)
			fake.Advance(time.Hour)
		} else if r.URL.RawQuery == "rest" && rests.Add(1) == 2 {
			close(fetched)
		}
	}
	d.declare(4, "items", family)
	d.MustSync()
	d.Want("SELECT group_concat(substr(_as_of, 12, 5), ' ') FROM (SELECT _as_of FROM depot_items WHERE id % 10 = 0 ORDER BY id)", "[[13:00 12:00 12:00]]")
}

// BenchmarkSideBySide reads 200 children, and 200 pages, from a server that takes 50 ms for each.
func BenchmarkSideBySide(b *testing.B) {
	for _, c := range []struct {
		stream, resources string
		boxes             int
	}{{"parts", `boxes: {path: /all, key: [id], paging: none}, parts: {parent: boxes, path: "/boxes/{id}/parts", key: [id], paging: none}`, 200}, {"boxes", byPages, 600}} {
		b.Run(c.stream, func(b *testing.B) {
			var took [5]time.Duration
			for b.Loop() {
				for _, concurrency := range []int{1, 4} {
					d := newDepot(b, clock.Real{}, c.boxes)
					d.before = func(*http.Request) { time.Sleep(50 * time.Millisecond) }
					d.declare(concurrency, c.stream, c.resources)
					began := time.Now()
					d.MustSync()
					took[concurrency] += time.Since(began)
				}
			}
			b.ReportMetric(took[4].Seconds()/took[1].Seconds(), "of-serial")
		})
	}
}

func TestAnOddReplyThatOvertakesTheFirstIsAskedForAgain(t *testing.T) {
	d, oddRead := newDepot(t, clock.Real{}, 3), make(chan struct{})
	var odd atomic.Bool
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.URL.Path == "/all":
			_, _ = fmt.Fprint(w, `[{"id":1},{"id":2}]`)
		case r.URL.Path == "/boxes/2/items" && !odd.Swap(true):
			_, _ = fmt.Fprint(w, "<html>busy</html>")
		default:
			d.await("the odd reply", oddRead)
			_, _ = fmt.Fprint(w, `[{"id":7}]`)
		}
	}))
	t.Cleanup(front.Close)
	d.url = front.URL
	d.declare(4, "items", family)
	_, wait := d.Start(t.Context())
	enginetest.Eventually(t, "the odd reply is read", func() bool { return strings.Contains(d.Log(), "/boxes/2/items") })
	close(oddRead)
	if err := wait(); err != nil {
		t.Fatal(err)
	}
	d.Want("SELECT count(*) FROM depot_items", "[[2]]")
}
