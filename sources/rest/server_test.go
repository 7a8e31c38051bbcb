package rest_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"tapdeck/internal/clock/clocktest"
	"tapdeck/sources/rest"
	"tapdeck/sync/enginetest"
)

var now = time.Date(2026, 3, 20, 12, 0, 0, 0, time.UTC)

const (
	day = 24 * time.Hour
	// pageSize is the most that the shop sends, whatever it is asked for.
	pageSize = 4
)

type order struct {
	id      int64
	changed time.Time
	state   string
}

// shop serves its orders under /STYLE in each style of paging, and two notes for every third under /orders/NAME/notes.
type shop struct {
	clock *clocktest.Fake

	mu     sync.Mutex
	orders []order
	// layout spells times, which are compared as text. exclusive leaves out both bounds.
	layout                       string
	exclusive, byChange, noTotal bool
	firstPage                    int
	// before, if set, hears each request under the lock, and may answer it.
	before   func(w http.ResponseWriter, r *http.Request) bool
	requests []*http.Request
	served   int
	// lostNotes are by order and number, as in "3/1".
	lostNotes map[string]bool
}

func newShop(clock *clocktest.Fake, orders int) *shop {
	s := &shop{clock: clock, layout: time.RFC3339, firstPage: 1, lostNotes: map[string]bool{}}
	for i := range orders {
		// Several share a time, and the order of ids is not that of times.
		s.orders = append(s.orders, order{int64(i + 1), now.Add(-day - time.Duration(i*7%orders/2)*11*time.Hour), "open"})
	}
	return s
}

func (o order) name() string { return fmt.Sprintf("a/b ?%d", o.id) }

func (s *shop) record(o order) map[string]any {
	return map[string]any{"id": o.id, "name": o.name(), "changedAt": o.changed.Format(s.layout), "state": o.state}
}

func (s *shop) edit(change func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change()
}

func (s *shop) remove(id int64) {
	s.orders = slices.DeleteFunc(s.orders, func(o order) bool { return o.id == id })
}

func (s *shop) rows(dated bool) (rows []enginetest.Row) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, o := range s.orders {
		row := s.record(o)
		if at, _ := time.Parse(s.layout, o.changed.Format(s.layout)); dated {
			row["cursor.time"] = at.UTC().Format("2006-01-02T15:04:05.000000Z")
		}
		rows = append(rows, row)
	}
	return rows
}

func (s *shop) notesOf(o order) (notes []map[string]any) {
	for n := int64(1); n <= 2 && o.id%3 == 0; n++ {
		if !s.lostNotes[fmt.Sprint(o.id, "/", n)] {
			notes = append(notes, map[string]any{"n": n, "text": fmt.Sprint("of ", o.id)})
		}
	}
	return notes
}

func (s *shop) notes() (rows []enginetest.Row) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, o := range s.orders {
		for _, note := range s.notesOf(o) {
			note["orders.id"] = o.id
			rows = append(rows, note)
		}
	}
	return rows
}

func (s *shop) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	w.Header().Set("Date", s.clock.Now().UTC().Format(http.TimeFormat))
	s.requests = append(s.requests, r)
	if s.before != nil && s.before(w, r) {
		return
	}
	asked := map[string]string{}
	for name := range r.URL.Query() {
		asked[name] = r.URL.Query().Get(name)
	}
	var body struct {
		Size   int `json:"pageSize"`
		Paging struct{ After json.Number }
	}
	if r.Method == http.MethodPost {
		if json.NewDecoder(r.Body).Decode(&body) != nil || body.Size == 0 || r.Header.Get("Content-Type") != "application/json" {
			http.Error(w, `{"message":"bad body"}`, http.StatusBadRequest)
			return
		}
		asked["after"] = string(body.Paging.After)
	}
	var reply any
	if parts := strings.Split(r.URL.EscapedPath(), "/"); len(parts) == 4 {
		at := slices.IndexFunc(s.orders, func(o order) bool { return r.URL.Path == "/orders/"+o.name()+"/notes" })
		if at < 0 || parts[3] != "notes" {
			http.NotFound(w, r)
			return
		}
		notes := s.notesOf(s.orders[at])
		w.Header().Set("X-Total-Count", strconv.Itoa(len(notes)))
		reply = append([]map[string]any{}, notes...)
	} else {
		reply = s.list(w, r, asked)
	}
	if reply == nil {
		http.NotFound(w, r)
		return
	}
	_ = json.NewEncoder(w).Encode(reply)
}

func (s *shop) list(w http.ResponseWriter, r *http.Request, asked map[string]string) any {
	all := slices.DeleteFunc(slices.Clone(s.orders), func(o order) bool {
		at, since, before := o.changed.Format(s.layout), asked["since"], cmp.Or(asked["before"], "9999")
		return at < since || at > before || (s.exclusive && (at == since || at == before))
	})
	if s.byChange {
		slices.SortStableFunc(all, func(a, b order) int { return a.changed.Compare(b.changed) })
	}
	total := len(all)
	if !s.noTotal {
		w.Header().Set("X-Total-Count", strconv.Itoa(total))
	}
	from, _ := strconv.Atoi(asked["offset"])
	if page, err := strconv.Atoi(asked["page"]); err == nil {
		from = (page - s.firstPage) * pageSize
	} else if after, err := strconv.ParseInt(asked["after"], 10, 64); err == nil {
		all = slices.DeleteFunc(all, func(o order) bool { return o.id <= after-1e9 })
	}
	records, more := []map[string]any{}, from+pageSize < len(all)
	for _, o := range all[min(from, len(all)):min(from+pageSize, len(all))] {
		records = append(records, s.record(o))
	}
	s.served += len(records)
	var token, link any
	if query := maps.Clone(r.URL.Query()); more {
		token = records[pageSize-1]["id"].(int64) + 1e9
		query.Set("page", strconv.Itoa(from/pageSize+1+s.firstPage))
		link = "http://" + r.Host + r.URL.Path + "?" + query.Encode()
	}
	switch r.URL.Path {
	case "/link":
		if more {
			w.Header().Set("Link", fmt.Sprintf(`</link?a=1,2>; rel="first", <%s>; rel="next"`, link))
		}
		return records
	case "/page", "/offset":
		return records
	case "/url":
		return map[string]any{"data": map[string]any{"items": records}, "links": map[string]any{"next": link}, "count": total}
	case "/token":
		return map[string]any{"rows": records, "next_cursor": token}
	default:
		return nil
	}
}

// trial is a file that syncs a shop as the source `shop`.
type trial struct {
	*enginetest.Harness
	*shop
	t   *testing.T
	url string
}

func newTrial(t *testing.T, orders int) *trial {
	t.Parallel()
	clock := clocktest.New(now).SkipWaits(t, time.Hour)
	x := &trial{Harness: enginetest.New(t, clock, rest.Connector), shop: newShop(clock, orders), t: t}
	server := httptest.NewServer(x.shop)
	t.Cleanup(server.Close)
	x.url = server.URL
	return x
}

// declare takes the keys of the resource `orders`, and more of the source's.
func (x *trial) declare(orders string, more ...string) *trial {
	x.Configure(fmt.Sprintf("sources: {shop: {type: rest, endpoint: %q, retry_delay: 10ms, max_retries: 2, resources: {orders: {key: [id], %s}}, %s}}", x.url, orders, strings.Join(more, ", ")))
	return x
}

// wantExact syncs, and returns how many records that was sent.
func (x *trial) wantExact(dated bool) int {
	x.t.Helper()
	x.edit(func() { x.served, x.requests = 0, nil })
	x.MustSync()
	x.WantRows("shop_orders", x.rows(dated))
	return x.served
}

// wantFailure syncs twice, since the second run resumes what the first has left.
func (x *trial) wantFailure(words ...string) {
	x.t.Helper()
	for run := range 2 {
		err := x.Sync()
		if err == nil {
			x.t.Fatalf("sync %d did not fail", run+1)
		}
		enginetest.WantWords(x.t, err.Error(), words...)
	}
}
