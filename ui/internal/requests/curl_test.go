package requests

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"strings"
	"testing"
	"time"

	"tapdeck/internal/clock/clocktest"
	"tapdeck/internal/secret"
	"tapdeck/sources"
	"tapdeck/sources/gate"
)

type quiet struct{ sources.Watcher }

func (quiet) Stream() string              { return "stream" }
func (quiet) Waiting(sources.Wait) func() { return func() {} }
func (quiet) Log() *slog.Logger           { return slog.New(slog.DiscardHandler) }

func callThroughGate(t *testing.T, request *http.Request) (shown sources.Request) {
	env := sources.Env{Name: "shop", Clock: clocktest.New(time.Now()), Observe: func(r sources.Request) { shown = r }}
	settings := sources.Settings{RequestTimeout: time.Minute, Concurrency: 1, RateLimit: sources.Rate{Calls: 1, Per: time.Second}}
	err := gate.New("Shop", env, settings).Do(t.Context(), quiet{}, gate.Call{
		Request: func(context.Context) (*http.Request, error) { return request, nil },
		Reply:   func(*gate.Reply) error { return nil },
	})
	if err != nil {
		t.Fatal(err)
	}
	return shown
}

func TestCurlRepeatsTheCall(t *testing.T) {
	if _, err := exec.LookPath("curl"); err != nil {
		t.Skip("needs curl")
	}
	const key, user = "k3y/+=0123456789", "somebody"
	t.Setenv("SHOP_SECRET", key)
	t.Setenv("SHOP_LOGIN", user)
	secret.Add(key)
	heard := make(chan string, 1)
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		_ = r.ParseForm()
		body, _ := io.ReadAll(r.Body)
		r.Header.Del("Accept-Encoding")
		heard <- fmt.Sprint(r.Method, r.Host, r.URL.EscapedPath(), r.URL.Query(), r.PostForm, r.Header, string(body))
	}))
	defer server.Close()
	const query = "?a[0]=%7B1%7D&token=k3y%2F%2B%3D0123456789&z=a%20b"
	for name, c := range map[string]struct{ method, address, kind, body string }{
		"get":  {http.MethodGet, "/a%2Fb" + query, "", ""},
		"json": {http.MethodPost, "/x" + query, "application/json", `{"it's":"$(false) ` + "\u202e\n" + `","key":"` + key + `"}`},
		"form": {http.MethodPost, "/x", "application/x-www-form-urlencoded", query[1:]},
	} {
		t.Run(name, func(t *testing.T) {
			request, _ := http.NewRequestWithContext(t.Context(), c.method, server.URL+c.address, strings.NewReader(c.body))
			request.Header = http.Header{"Accept": {"application/json"}, "x-apiKey": {"token " + key}, "X-Empty": {""}, "Prefer": {"a", "b"}}
			request.Host = "shop.test"
			request.SetBasicAuth(user, key)
			if c.kind != "" {
				request.Header.Set("Content-Type", c.kind)
			}
			shown := callThroughGate(t, request)
			want, command := <-heard, strings.Join(curlLines(shown, 50), "\n")
			if out, err := exec.CommandContext(t.Context(), "bash", "-c", command).CombinedOutput(); err != nil {
				t.Fatalf("%s\nfailed: %s", command, out)
			}
			if got := <-heard; got != want || strings.Contains(command, "0123456789") {
				t.Errorf("%s\nsent %s\nwant %s", command, got, want)
			}
		})
	}
}
