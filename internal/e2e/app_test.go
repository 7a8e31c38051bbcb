//go:build unix

package e2e_test

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	pendosim "tapdeck/sources/pendo/sim"
	"tapdeck/sync/enginetest"
)

// stallingPendo answers as many queries as it is allowed, and leaves the rest hanging.
type stallingPendo struct {
	*pendosim.Server
	url                        string
	allowed, hanging, received atomic.Int64
}

func (s *stallingPendo) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.received.Add(1)
	// The server notices a client leave only once the body has been read.
	body, _ := io.ReadAll(r.Body)
	r.Body = io.NopCloser(bytes.NewReader(body))
	if r.Method == http.MethodPost && s.allowed.Add(-1) < 0 {
		s.hanging.Add(1)
		defer s.hanging.Add(-1)
		<-r.Context().Done()
		return
	}
	s.Server.ServeHTTP(w, r)
}

// startPendo serves ten days of guide events and writes a config for them.
func startPendo(t *testing.T, dir string) *stallingPendo {
	to := time.Now().Add(-time.Minute)
	data := pendosim.Generate(pendosim.Spec{From: to.AddDate(0, 0, -10), To: to, Sources: []string{pendosim.GuideEvents}})
	pendo := &stallingPendo{Server: pendosim.New(pendosim.Options{}, data)}
	server := httptest.NewServer(pendo)
	t.Cleanup(server.Close)
	pendo.url = server.URL
	config := fmt.Sprintf("sources:\n  pendo: {endpoint: %q, integration_key: %s, start_date: 11d, streams: guide_events, rate_limit: 1000/s, request_timeout: 1h}\n",
		server.URL, pendosim.IntegrationKey)
	must(t, os.WriteFile(filepath.Join(dir, "tapdeck.yaml"), []byte(config), 0o600))
	return pendo
}

func wantEveryGuideEvent(t *testing.T, dir string, pendo *stallingPendo) {
	t.Helper()
	_, rows := enginetest.Query(t, filepath.Join(dir, "tapdeck.db"), "SELECT count(*) FROM pendo_guide_events")
	if want := int64(len(pendo.Truth(pendosim.GuideEvents))); rows[0][0] != want {
		t.Errorf("the file has %v rows, want %d", rows[0][0], want)
	}
}

func TestSteeringOnARealTerminal(t *testing.T) {
	const stream = "pendo_guide_events"
	dir := t.TempDir()
	pendo := startPendo(t, dir)
	pendo.allowed.Store(4)
	allHang := func() bool { return pendo.hanging.Load() == 3 }

	app := startOnTerminal(t, dir)
	enginetest.Eventually(t, "three queries hang", allHang)
	app.await(stream, "backfill", "%")
	if strings.Contains(app.drawn(), "\x1b]11;?") {
		t.Error("the app asked for the background colour, which a terminal need not answer")
	}
	app.press("p")
	app.await(stream, "paused", "%")
	enginetest.Eventually(t, "the pause ends the queries", func() bool { return pendo.hanging.Load() == 0 })
	received := pendo.received.Load()
	app.quit("q")

	app = startOnTerminal(t, dir)
	app.await(stream, "paused", "%")
	if more := pendo.received.Load() - received; more != 0 {
		t.Fatalf("a paused stream made %d requests", more)
	}
	pendo.allowed.Store(1000)
	pendo.Inject(pendosim.Fault{Kind: pendosim.Forbidden, Times: pendosim.Always})
	app.press("p")
	app.await(stream, "failed", "%")
	pendo.ClearFaults()
	app.press("r")
	app.await(stream, "done", "100%")
	wantEveryGuideEvent(t, dir, pendo)

	app.press("b")
	app.await("Cost:", "calls") // Working it out takes queries too.
	pendo.allowed.Store(1)
	app.press("y")
	enginetest.Eventually(t, "the backfill starts again", allHang)
	app.quit("\x03")
	wantEveryGuideEvent(t, dir, pendo)
	if _, ranges := enginetest.Query(t, filepath.Join(dir, "tapdeck.db"), "SELECT * FROM _coverage"); len(ranges) != 0 {
		t.Errorf("a restart must forget the ranges; got %v", ranges)
	}
}
