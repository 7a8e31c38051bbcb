package sim_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"tapdeck/internal/clock/clocktest"
	"tapdeck/sources/pendo/sim"
)

const hour = int64(3_600_000)

var (
	now      = time.Date(2026, 1, 10, 0, 0, 0, 0, time.UTC)
	midnight = now.AddDate(0, 0, -2).UnixMilli()
	india    = time.FixedZone("India", 5*3600+1800)
)

type fixture struct {
	*sim.Server
	t     *testing.T
	http  *httptest.Server
	clock *clocktest.Fake
}

func start(t *testing.T, opts sim.Options, data *sim.Data) fixture {
	f := fixture{t: t, clock: clocktest.New(now)}
	opts.Clock = f.clock
	f.Server = sim.New(opts, data)
	f.http = httptest.NewServer(f.Server)
	t.Cleanup(f.http.Close)
	t.Cleanup(f.Close)
	return f
}

// send makes a GET of a path, or a POST of a pipeline's steps.
func (f fixture) send(ctx context.Context, what string) (*http.Response, error) {
	method, path, body := http.MethodGet, what, ""
	if !strings.HasPrefix(what, "/") {
		method, path = http.MethodPost, "/aggregation"
		body = `{"response":{"mimeType":"application/json"},"request":{"pipeline":[` + what + `]}}`
	}
	request, err := http.NewRequestWithContext(ctx, method, f.http.URL+"/api/v1"+path, strings.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("X-Pendo-Integration-Key", sim.IntegrationKey)
	return f.http.Client().Do(request)
}

type answer struct {
	status int
	header http.Header
	body   string
	err    error
}

func (f fixture) ask(what string) answer {
	response, err := f.send(f.t.Context(), what)
	if err != nil {
		return answer{err: err}
	}
	body, err := io.ReadAll(response.Body)
	return answer{response.StatusCode, response.Header, string(body), errors.Join(err, response.Body.Close())}
}

func (f fixture) rows(what string) []sim.Record {
	f.t.Helper()
	got := f.ask(what)
	if strings.HasPrefix(got.body, "[") {
		got.body = `{"results":` + got.body + "}"
	}
	var reply struct{ Results []sim.Record }
	decoder := json.NewDecoder(strings.NewReader(got.body))
	decoder.UseNumber()
	if err := decoder.Decode(&reply); err != nil {
		f.t.Fatalf("%s: %v: %+v", what, err, got)
	}
	return reply.Results
}

// expect checks one field of each row, in order.
func (f fixture) expect(what, field, want string) {
	f.t.Helper()
	var got []string
	for _, row := range f.rows(what) {
		got = append(got, fmt.Sprint(row[field]))
	}
	if strings.Join(got, " ") != want {
		f.t.Errorf("%s: got %q, want %q", what, got, want)
	}
}

func events(source string, first, last int64) string {
	return fmt.Sprintf(`{"source":{%q:{"appId":"expandAppIds(\"*\")"},"timeSeries":{"period":"hourRange","first":%d,"last":%d}}}`, source, first, last)
}

const visitors = `{"source":{"visitors":null}}`

func filtered(expression string) string {
	return fmt.Sprintf(`%s,{"filter":%q},{"sort":["visitorId"]}`, visitors, expression)
}

func TestRefusesWhatItDoesNotKnow(t *testing.T) {
	f := start(t, sim.Options{}, nil)
	series := `{"source":{"events":null,"timeSeries":{"period":"hourRange","first":0%s}}}`
	bad := []string{
		``, `{"limit":1}`, visitors + `,{"skip":100}`, visitors + `,{"limit":"3"}`, visitors + `,{"sort":"a"}`,
		visitors + `,{"sort":["a b"]}`, visitors + `,` + visitors, `{"source":{"nothing":null}}`,
		`{"source":{"guideEvents":null}}`, `{"source":{"visitors":{"page":2}}}`, `{"source":{"pages":{"appId":"*"}}}`,
		fmt.Sprintf(series, ``), fmt.Sprintf(series, `,"last":-1`), fmt.Sprintf(series, `,"last":1,"count":1`),
		`/page?limit=5`, `/visitor/v/history`,
	}
	for _, expression := range []string{``, `a = 1`, `a ==`, `(a`, `a > "x"y\"`, `a == "\x"`, `a == 'x'`, `len(a)`, `a AND b`, `a[b]`} {
		bad = append(bad, filtered(expression))
	}
	for _, what := range bad {
		if got := f.ask(what); got.status != http.StatusBadRequest {
			t.Errorf("%s: %+v", what, got)
		}
	}
	if stats := f.Stats(); stats.Malformed != len(bad) {
		t.Errorf("stats: %+v", stats)
	}
}

func TestFiltersAndSorts(t *testing.T) {
	data := &sim.Data{sim.Visitors: {
		{Fields: sim.Record{"visitorId": `a"b\`, "n": 9007199254740993}},
		{Fields: sim.Record{"visitorId": "B", "n": 9007199254740992, "m": sim.Record{"tags": []string{"x"}}}},
		{Fields: sim.Record{"visitorId": "c"}},
	}}
	f := start(t, sim.Options{}, data)
	for expression, want := range map[string]string{
		`visitorId > "a\"b\\"`: "c", "visitorId == `a\"b\\`": `a"b\`, `n > 9007199254740992`: `a"b\`,
		`m.tags[0] == "x"`: "B", `isNil(n)`: "c", `n != 1`: `B a"b\`,
		`!isNil(m) || isNil(n) && 1 + 2 * 3 == -7`: "B", `now() < 0`: "",
	} {
		f.expect(filtered(expression), "visitorId", want)
	}
	f.expect(visitors+`,{"sort":["n"]},{"limit":2}`, "visitorId", "c B")
	f.expect(visitors+`,{"count":null}`, "count", "3")
	f.expect(visitors+`,{"reduce":{"v":{"count":"n"}}}`, "v", "2")

	f = start(t, sim.Options{FoldCase: true, Missing: sim.MissingTrue, MissingSortLast: true}, data)
	f.expect(filtered(`n > 0`), "visitorId", `a"b\ B c`)
	f.expect(visitors+`,{"sort":["-n"]}`, "visitorId", `c a"b\ B`)
}

func TestSnapsToTheSubscriptionsBuckets(t *testing.T) {
	const sorted = `,{"sort":["n"]}`
	for zone, want := range map[*time.Location]string{nil: "2 3", india: "1 2"} {
		f := start(t, sim.Options{Zone: zone}, nil)
		for n, offset := range []int64{-hour/2 - 1, -1, 0, hour - 1, hour} {
			f.Add(sim.GuideEvents, sim.Record{"n": n, "guideTimestamp": midnight + offset})
		}
		f.expect(events(sim.GuideEvents, midnight+5, midnight+5)+sorted, "n", want)
	}
	f := start(t, sim.Options{}, nil)
	for _, h := range []int64{3, 4, 5} {
		f.Add(sim.Events, sim.Record{"hour": midnight + h*hour, "numEvents": h})
	}
	f.expect(strings.Replace(events(sim.Events, midnight, midnight), "hourRange", "dayRange", 1), "numEvents", "7")
}

func TestHidesTheSecondAppAndLateRows(t *testing.T) {
	f := start(t, sim.Options{}, nil)
	f.Add(sim.Pages, sim.Record{"id": "p1", "appId": sim.DefaultApp}, sim.Record{"id": "p2", "appId": sim.SecondApp})
	f.expect("/page", "id", "p1")
	f.expect(`{"source":{"pages":null}}`, "id", "p1")
	f.expect(`{"source":{"pages":{"appId":[77]}}}`, "id", "p2")
	f.Remove(sim.Pages, sim.Where(sim.Record{"id": "p1"}))
	f.expect("/page?expand=*", "id", "p2")

	f.AddLate(sim.Events, now.Add(time.Hour), sim.Record{"hour": midnight, "numEvents": 2})
	f.expect(events(sim.Events, midnight, midnight), "numEvents", "")
	f.clock.Advance(time.Hour)
	f.Grow(sim.Events, sim.Where(nil), 3)
	f.expect(events(sim.Events, midnight, midnight), "numEvents", "5")
}

func TestHistoryAndMetadata(t *testing.T) {
	const id = `a/b?"\`
	f := start(t, sim.Options{}, &sim.Data{sim.Visitors: {{Fields: sim.Record{"visitorId": id}}}})
	f.Add(sim.History, sim.Record{"visitorId": id, "ts": midnight}, sim.Record{"visitorId": id, "ts": midnight + 24*hour})
	path := fmt.Sprintf("/visitor/%s/history?starttime=%d", url.PathEscape(id), midnight)
	if got := f.ask(path); got.body != fmt.Sprintf(`[{"ts":%d}]`, midnight) {
		t.Errorf("history: %+v", got)
	}
	f.SetMetadata(sim.Visitors, id, "custom", "seats", 12)
	f.expect(filtered(`metadata.custom.seats == 12 && metadata.auto.lastupdated == now()`), "visitorId", id)
	f.Remove(sim.Visitors, sim.Where(nil))
	if got := f.ask(path); got.status != http.StatusNotFound {
		t.Errorf("a gone visitor: %+v", got)
	}
}

func TestOptionsShapeTheAnswer(t *testing.T) {
	day := events(sim.Events, midnight, midnight+24*hour-1) + `,{"limit":1}`
	for _, c := range []struct {
		opts   sim.Options
		status int
		suffix string
	}{
		{sim.Options{}, 200, `"results":null}`},
		{sim.Options{Empty: sim.EmptyArray}, 200, `"results":[]}`},
		{sim.Options{Empty: sim.EmptyAbsent}, 200, `000}`},
		{sim.Options{Key: "another"}, 403, ""},
		{sim.Options{WrongRegion: true}, 400, ""},
		{sim.Options{MaxSpan: 6 * time.Hour}, 504, "</html>\n"},
		{sim.Options{MaxSpan: 6 * time.Hour, TooWide: sim.RequestTimeout}, 408, ""},
		{sim.Options{FaultRate: 1, FaultKinds: []sim.FaultKind{sim.ServerError}}, 502, ""},
	} {
		got := start(t, c.opts, nil).ask(day)
		if got.status != c.status || !strings.HasSuffix(got.body, c.suffix) || got.header.Get("Date") != now.Format(http.TimeFormat) {
			t.Errorf("%+v: %+v", c.opts, got)
		}
	}
}

func TestLimits(t *testing.T) {
	f := start(t, sim.Options{RateLimit: 2, RateWindow: 10 * time.Second}, nil)
	var waits []string
	for range 5 {
		waits = append(waits, f.ask(visitors).header.Get("Retry-After"))
		f.clock.Advance(3 * time.Second)
	}
	if !slices.Equal(waits, []string{"", "", "4", "1", ""}) || f.Stats().OverRate != 2 {
		t.Errorf("waits %q, stats %+v", waits, f.Stats())
	}

	f = start(t, sim.Options{Concurrency: 2, Latency: time.Second}, nil)
	statuses := make(chan int, 3)
	for range 3 {
		go func() { statuses <- f.ask(visitors).status }()
	}
	for f.Stats().Requests < 3 {
		time.Sleep(time.Millisecond)
	}
	f.clock.Advance(time.Second)
	sum := <-statuses + <-statuses + <-statuses
	if sum != 200+200+429 || f.Stats() != (sim.Stats{Requests: 3, PeakConcurrency: 3, OverConcurrency: 1}) {
		t.Errorf("statuses add up to %d, stats %+v", sum, f.Stats())
	}
}

func TestScriptedFaults(t *testing.T) {
	for kind, happened := range map[sim.FaultKind]func(answer) bool{
		sim.Throttled:     func(a answer) bool { return a.status == 429 },
		sim.Reset:         func(a answer) bool { return a.status == 0 && a.err != nil },
		sim.Silence:       func(a answer) bool { return a.status == 0 && a.err != nil },
		sim.ResetInBody:   func(a answer) bool { return a.err != nil },
		sim.SilenceInBody: func(a answer) bool { return a.err != nil },
		sim.CutOff:        func(a answer) bool { return a.status == 200 && a.err == nil && strings.HasSuffix(a.body, "},") },
	} {
		f := start(t, sim.Options{}, nil)
		f.Add(sim.Visitors, sim.Record{"visitorId": "v"})
		f.Inject(sim.Fault{Match: "visitors", Kind: kind, Skip: 1})
		f.Close() // Silences end at once.
		f.expect("/report", "id", "")
		f.expect(visitors, "visitorId", "v")
		if got := f.ask(visitors); !happened(got) {
			t.Errorf("%s: %+v", kind, got)
		}
		f.expect(visitors, "visitorId", "v")
		if seen := f.Requests()[2]; seen.Fault != kind || !seen.Injected || seen.Source != sim.Visitors || f.Stats().OverRate != 0 {
			t.Errorf("%s: logged %+v", kind, seen)
		}
	}
}
