package cli_test

import (
	"bytes"
	"context"
	"fmt"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"tapdeck/internal/clock/clocktest"
	pendosim "tapdeck/sources/pendo/sim"
	"tapdeck/sync/enginetest"
	"tapdeck/ui/cli"
)

var t0 = time.Date(2026, 3, 20, 12, 0, 0, 0, time.UTC)

// desk is a folder with a config in it, and a Pendo simulator that the config points at.
type desk struct {
	t     *testing.T
	dir   string
	clock *clocktest.Fake
	pendo *pendosim.Server
	url   string
}

func newDesk(t *testing.T) *desk {
	d := &desk{t: t, dir: t.TempDir(), clock: clocktest.New(t0).SkipWaits(t, time.Hour)}
	data := pendosim.Generate(pendosim.Spec{From: t0.AddDate(0, 0, -3), To: t0, EventsPerDay: 30, Visitors: 10})
	d.pendo = pendosim.New(pendosim.Options{Clock: d.clock}, data)
	server := httptest.NewServer(d.pendo)
	t.Cleanup(server.Close)
	d.url = server.URL
	d.configure(d.pendoConfig())
	return d
}

func (d *desk) pendoConfig() string {
	return fmt.Sprintf("sources:\n  pendo:\n    endpoint: %s\n    integration_key: %s\n    start_date: 4d\n    streams: [guide_events]\n",
		d.url, pendosim.IntegrationKey)
}

func (d *desk) path(name string) string { return filepath.Join(d.dir, name) }

func (d *desk) write(name, content string) {
	d.t.Helper()
	if err := os.WriteFile(d.path(name), []byte(content), 0o600); err != nil {
		d.t.Fatal(err)
	}
}

func (d *desk) configure(yaml string) { d.write("tapdeck.yaml", yaml) }

type result struct {
	t           *testing.T
	code        int
	out, errors string
}

func (d *desk) run(args ...string) result { return d.runContext(d.t.Context(), args...) }

func (d *desk) runContext(ctx context.Context, args ...string) result {
	var out, errors sharedBuffer
	args = append([]string{"--config", d.path("tapdeck.yaml")}, args...)
	code := cli.Run(ctx, args, cli.System{In: strings.NewReader(""), Out: &out, Err: &errors, Clock: d.clock})
	return result{t: d.t, code: code, out: out.String(), errors: errors.String()}
}

func (r result) lastLine() string {
	lines := strings.Split(strings.TrimSpace(r.errors), "\n")
	return lines[len(lines)-1]
}

func (r result) succeeds() result {
	r.t.Helper()
	if r.code != 0 {
		r.t.Fatalf("exit %d:\n%s", r.code, r.errors)
	}
	return r
}

// fails checks the exit code, and that the last line is CRITICAL and has the words.
func (r result) fails(code int, words ...string) {
	r.t.Helper()
	if r.code != code || !strings.HasPrefix(r.lastLine(), "CRITICAL") {
		r.t.Fatalf("exit %d, want %d and a CRITICAL last line:\n%s", r.code, code, r.errors)
	}
	enginetest.WantWords(r.t, r.lastLine(), words...)
}

type sharedBuffer struct {
	mu sync.Mutex
	bytes.Buffer
}

func (b *sharedBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.Buffer.Write(p)
}
