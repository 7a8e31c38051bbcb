//go:build unix

package e2e_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"tapdeck/sync/enginetest"
)

func TestNoSecretGetsOut(t *testing.T) {
	const secret, token, key = "SECRETa/+&\"b", "SECRETtoken:ab", "SECRETkey"
	var followed, served, tokens atomic.Int64
	elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { followed.Add(1) }))
	defer elsewhere.Close()
	// This server repeats whatever it was sent, in every kind of failure.
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		echo := fmt.Sprint(r.URL, " ", r.Header.Get("Authorization"), r.Header.Get("X-Pendo-Integration-Key"), r.URL.Query().Get("client_secret"))
		switch n := served.Add(1); {
		case strings.HasSuffix(r.URL.Path, "token") && tokens.Add(1)%2 == 0:
			_, _ = fmt.Fprintf(w, `{"access_token":%q,"expires_in":3600}`, token)
		case n%5 == 0:
			http.Redirect(w, r, elsewhere.URL+"/?"+url.QueryEscape(echo), http.StatusTemporaryRedirect)
		case n%5 == 1:
			_, _ = fmt.Fprintf(w, `{"success":false,"errors":[{"code":"1003","message":%q}]}`, echo)
		case n%5 == 2:
			http.Error(w, echo, http.StatusBadRequest)
		case n%5 == 3:
			http.Error(w, echo, http.StatusBadGateway)
		default:
			panic(http.ErrAbortHandler)
		}
	}))
	defer server.Close()
	dir := t.TempDir()
	must(t, os.WriteFile(filepath.Join(dir, "tapdeck.yaml"), fmt.Appendf(nil, `sources:
  marketo: {endpoint: %q, client_id: SECRETid, client_secret: %q, retry_delay: 1ms, max_retries: 1}
  pendo: {endpoint: %[1]q, integration_key: %[3]s, retry_delay: 1ms, max_retries: 1, rate_limit: 1000/s}`, server.URL, secret, key), 0o600))

	var everything []string
	for _, args := range []string{"sync", "sync --log-format json", "check", "streams leads", "status"} {
		output, _ := command(t, dir, strings.Fields(args)...).CombinedOutput()
		everything = append(everything, string(output))
	}
	app := startOnTerminal(t, dir)
	app.await("marketo_leads", "failed")
	for _, step := range [][2]string{{"\r", "Last error"}, {"3/oauth\r\r", "$MARKETO_CLIENT_SECRET"}, {"3/\x15usage\r\r", "$MARKETO_TOKEN"}, {"3/\x15pendo\r\r", "$PENDO_KEY"}} {
		app.press(step[0])
		app.await(step[1])
		everything = append(everything, app.drawn())
	}
	app.quit("q")
	file, err := os.ReadFile(filepath.Join(dir, "tapdeck.db"))
	must(t, err)
	enginetest.WantWords(t, string(file), "client_secret=REDACTED", "Bearer REDACTED", "do not follow redirects")
	for _, text := range append(everything, string(file)) {
		for _, start := range []string{"SECRETa", "SECRETid", "SECRETtoken", key} {
			if at := strings.Index(text, start); at >= 0 {
				t.Errorf("a secret got out: %q", text[max(at-100, 0):at+len(start)])
			}
		}
	}
	if followed.Load() > 0 {
		t.Error("a redirect to another host was followed")
	}
}
