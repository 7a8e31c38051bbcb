package rest_test

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"tapdeck/internal/clock/clocktest"
	"tapdeck/sources/rest"
	"tapdeck/sync/enginetest"
)

const awkwardSecret = "a+b/c%41=d"

// issuer replaces its refresh token at each use, and revokes the access token with it.
type issuer struct {
	t     *testing.T
	clock *clocktest.Fake
	url   string

	mu sync.Mutex
	// knows says whether the client has named itself rightly. reply has a verb for the number of the tokens, and refusal for the token that was sent.
	knows          func(*http.Request) bool
	reply, refusal string
	// granting, if set, runs once a token is spent.
	granting func()
	// serial is the number of the valid tokens. spent counts the uses of any other refresh token.
	serial, asked, spent int
}

func newIssuer(t *testing.T) *issuer {
	moveHome(t, t.TempDir())
	s := &issuer{
		t: t, clock: clocktest.New(now).SkipWaits(t, time.Minute), knows: func(*http.Request) bool { return true },
		reply:   `{"access_token": "access-s3cret-%[1]d", "refresh_token": "refresh-s3cret-%[1]d", "expires_in": 3600}`,
		refusal: `{"error": "invalid_grant", "error_description": "no such token: %s"}`,
	}
	server := httptest.NewServer(s)
	t.Cleanup(server.Close)
	s.url = server.URL
	return s
}

func moveHome(t *testing.T, dir string) {
	for _, name := range []string{"HOME", "XDG_CONFIG_HOME", "AppData"} {
		t.Setenv(name, dir)
	}
}

func (s *issuer) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	w.Header().Set("Date", s.clock.Now().UTC().Format(http.TimeFormat))
	if r.URL.Path != "/token" {
		if r.Header.Get("Authorization") != fmt.Sprint("Bearer access-s3cret-", s.serial) {
			w.WriteHeader(http.StatusUnauthorized)
		}
		_, _ = io.WriteString(w, `[{"id": 1}]`)
		return
	}
	s.asked++
	switch sent := r.PostFormValue("refresh_token"); {
	case !s.knows(r):
		http.Error(w, `{"error": "invalid_client"}`, http.StatusUnauthorized)
	case sent != fmt.Sprint("refresh-s3cret-", s.serial) || r.PostFormValue("grant_type") != "refresh_token":
		s.spent++
		http.Error(w, fmt.Sprintf(s.refusal, sent), http.StatusBadRequest)
	default:
		s.serial++
		if s.granting != nil {
			s.granting()
		}
		_, _ = fmt.Fprintf(w, s.reply, s.serial)
	}
}

func (s *issuer) source(auth string) string {
	return fmt.Sprintf("{type: rest, endpoint: %q, retry_delay: 1ms, auth: {type: oauth, token_url: '%[1]s/token', client_id: app, %s},"+
		"resources: {a: {path: /a, key: [id]}, b: {path: /b, key: [id]}, c: {path: /c, key: [id]}}}", s.url, auth)
}

const firstToken = "refresh_token: refresh-s3cret-0"

func (s *issuer) file(auth string) *enginetest.Harness {
	h := enginetest.New(s.t, s.clock, rest.Connector)
	h.Configure("sources: {api: " + s.source(auth) + "}")
	return h
}

// syncLater syncs when the access token has run out.
func (s *issuer) syncLater(h *enginetest.Harness) {
	s.t.Helper()
	s.clock.Advance(2 * time.Hour)
	h.MustSync()
	h.WantRows("api_a", []enginetest.Row{{"id": int64(1)}})
}

func (s *issuer) want(serial, spent int) {
	s.t.Helper()
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.serial != serial || s.spent != spent {
		s.t.Errorf("%d tokens were issued and %d spent ones sent, want %d and %d", s.serial, s.spent, serial, spent)
	}
}

func TestRefreshTokenRotatesAndIsKeptPrivately(t *testing.T) {
	s := newIssuer(t)
	h := s.file(firstToken)
	for range 3 {
		s.syncLater(h)
	}
	s.want(3, 0)
	if strings.Contains(h.Log(), "s3cret") {
		t.Error("the log holds a token")
	}
	kept, ignored := 0, ""
	_ = filepath.WalkDir(filepath.Dir(filepath.Dir(h.Path)), func(path string, entry fs.DirEntry, _ error) error {
		if content, _ := os.ReadFile(path); bytes.Contains(content, []byte("s3cret")) {
			t.Errorf("%s holds a token", path)
		} else if entry.Name() == ".gitignore" {
			ignored += string(content)
		} else if info, _ := entry.Info(); len(content) > 0 && strings.HasSuffix(filepath.Dir(path), "tokens") {
			kept++
			if runtime.GOOS != "windows" && info.Mode().Perm() != 0o600 {
				t.Errorf("%s has the mode %v", path, info.Mode())
			}
		}
		return nil
	})
	if kept != 2 || ignored != "*\n*\n" {
		t.Errorf("the token is kept in %d files, and git ignores %q", kept, ignored)
	}
}

func TestRefreshTokenFollowsAnotherConfigOrHome(t *testing.T) {
	enginetest.Slow(t)
	s := newIssuer(t)
	first, second := s.file(firstToken), s.file(firstToken+", client_secret: a-new-one")
	s.syncLater(first)
	s.syncLater(second)
	s.syncLater(first)
	moveHome(t, t.TempDir())
	s.syncLater(first)
	s.want(4, 0)
}

func TestRunsAndSourcesAtOnceSpendARefreshTokenOnce(t *testing.T) {
	s := newIssuer(t)
	var waits []func() error
	for range 3 {
		h := s.file(firstToken)
		h.Configure(fmt.Sprintf("sources: {one: %s, two: %[1]s}", s.source(firstToken)))
		_, wait := h.Start(t.Context())
		waits = append(waits, wait)
	}
	for _, wait := range waits {
		if err := wait(); err != nil {
			t.Error(err)
		}
	}
	s.want(1, 0)
}

func TestRefusedRefreshTokenGivesWayToAPastedOne(t *testing.T) {
	enginetest.Slow(t)
	s := newIssuer(t)
	h := s.file(firstToken)
	s.syncLater(h)
	s.serial = 7
	err := h.Sync()
	enginetest.WantWords(t, fmt.Sprint(err), "invalid_grant", "put the new token into refresh_token")
	if strings.Contains(fmt.Sprint(err, h.Log()), "s3cret") {
		t.Errorf("a token is shown: %v", err)
	}
	s.want(7, 1)
	h.Configure("sources: {api: " + s.source("refresh_token: refresh-s3cret-7") + "}")
	s.syncLater(h)
	s.syncLater(h)
	s.want(9, 1)
}

func TestASpentTokenIsKnownUnderOtherCodes(t *testing.T) {
	s := newIssuer(t)
	s.serial, s.refusal = 1, `{"error": "unauthorized_client", "error_description": "token was already used: %s"}`
	enginetest.WantWords(t, fmt.Sprint(s.file(firstToken+", client_secret: a-secret-one").Sync()), "put the new token into refresh_token")
	s.want(1, 1)
}

func TestRefreshTokenIsNotSpentUnlessTheNextCanBeKept(t *testing.T) {
	s := newIssuer(t)
	h := s.file(firstToken)
	obstacle := filepath.Join(filepath.Dir(h.Path), ".tapdeck-tokens")
	if err := os.WriteFile(obstacle, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	moveHome(t, obstacle)
	enginetest.WantWords(t, fmt.Sprint(h.Sync()), "refresh_token was not used", ".tapdeck-tokens")
	s.want(0, 0)
	moveHome(t, t.TempDir())
	s.syncLater(h)
	s.syncLater(h)
	s.want(2, 0)
}

func TestDamagedCopiesDoNotBringBackASpentToken(t *testing.T) {
	enginetest.Slow(t)
	s := newIssuer(t)
	h := s.file(firstToken)
	damage := func() {
		paths, _ := filepath.Glob(filepath.Join(filepath.Dir(h.Path), ".tapdeck-tokens", "[^.]*"))
		if err := os.WriteFile(paths[0], []byte("?"), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	s.syncLater(h)
	damage()
	s.syncLater(h)
	damage()
	moveHome(t, t.TempDir())
	enginetest.WantWords(t, fmt.Sprint(h.Sync()), "cannot be read", "refresh_token")
	s.want(2, 0)
}

func TestStoppingWaitsForTheNewRefreshToken(t *testing.T) {
	s := newIssuer(t)
	h := s.file(firstToken)
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	s.granting = func() {
		stop()
		time.Sleep(30 * time.Millisecond) // For a client that would hang up to do so.
	}
	_, wait := h.Start(ctx)
	_ = wait()
	s.syncLater(h)
	s.want(2, 0)
}

func TestTokenRepliesOfRealServers(t *testing.T) {
	enginetest.Slow(t)
	for name, reply := range map[string]string{
		"Apigee":      `{"access_token": "access-s3cret-%[1]d", "refresh_token": "refresh-s3cret-%[1]d", "token_type": "BearerToken", "expires_in": "1799"}`,
		"eBay":        `{"access_token": "access-s3cret-%[1]d", "refresh_token": "refresh-s3cret-%[1]d", "token_type": "Application Access Token", "expires_in": 7199.5}`,
		"no lifetime": `{"access_token": "access-s3cret-%[1]d", "refresh_token": "refresh-s3cret-%[1]d", "expires_in": null, "scope": ["a"]}`,
		"odd fields":  `{"access_token": "access-s3cret-%[1]d", "refresh_token": "refresh-s3cret-%[1]d", "expires_in": "soon", "token_type": 1}`,
		"form":        "access_token=access-s3cret-%[1]d&refresh_token=refresh%%2Ds3cret-%[1]d&token_type=bearer\n",
		"wrapped":     `{"ok": true, "data": {"accessToken": "access-s3cret-%[1]d", "refreshToken": "refresh-s3cret-%[1]d"}}`,
	} {
		t.Run(name, func(t *testing.T) {
			s := newIssuer(t)
			s.reply = reply
			h := s.file(firstToken)
			s.syncLater(h)
			s.syncLater(h)
			s.want(2, 0)
		})
	}
}

func TestClientsAreNamedAsTheServerWants(t *testing.T) {
	enginetest.Slow(t)
	const withSecret = ", client_secret: '" + awkwardSecret + "'"
	basic := func(want string) func(*http.Request) bool {
		return func(r *http.Request) bool {
			id, password, _ := r.BasicAuth()
			return id == "app" && password == want && !r.PostForm.Has("client_secret")
		}
	}
	body := func(want ...string) func(*http.Request) bool {
		return func(r *http.Request) bool {
			return r.PostForm.Get("client_id") == "app" && fmt.Sprintf("%q", r.PostForm["client_secret"]) == fmt.Sprintf("%q", want) && r.Header.Get("Authorization") == ""
		}
	}
	for _, c := range []struct {
		name, keys string
		knows      func(*http.Request) bool
		refusals   int
	}{
		{"basic", withSecret, basic(url.QueryEscape(awkwardSecret)), 0},
		{"body", withSecret, body(awkwardSecret), 1},
		{"basic as typed", withSecret, basic(awkwardSecret), 2},
		{"body by choice", withSecret + ", client_auth: body", body(awkwardSecret), 0},
		{"public", "", body(), 0},
		{"public by basic", "", basic(""), 1},
	} {
		t.Run(c.name, func(t *testing.T) {
			s := newIssuer(t)
			s.knows = c.knows
			h := s.file(firstToken + c.keys)
			s.syncLater(h)
			s.syncLater(h)
			s.want(2, 0)
			if s.asked != 2+c.refusals {
				t.Errorf("%d calls were refused, want %d", s.asked-2, c.refusals)
			}
		})
	}
}
