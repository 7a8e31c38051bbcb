//go:build unix

package e2e_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	pendosim "tapdeck/sources/pendo/sim"
	"tapdeck/sync/enginetest"
)

func wantPrivate(t testing.TB, path string) {
	t.Helper()
	if info, err := os.Stat(path); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("%s: %v, %v", path, info, err)
	}
}

func wantZone(t *testing.T, dir, zone string) {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(dir, "tapdeck.yaml"))
	must(t, err)
	enginetest.WantWords(t, "\n"+string(text), "\ntimezone: "+zone)
}

func wantNoSecretInConfig(t *testing.T, dir, secret string) {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(dir, "tapdeck.yaml"))
	must(t, err)
	if strings.Contains(string(text), secret) || !strings.Contains(string(text), "${private:") {
		t.Errorf("the config should only refer to the secret:\n%s", text)
	}
}

func TestFirstRunLeadsToASync(t *testing.T) {
	t.Setenv("TZ", "Asia/Kolkata")
	dir := t.TempDir()
	pendo := startPendo(t, t.TempDir())
	pendo.allowed.Store(10_000)
	app := startOnTerminal(t, dir)
	// Each answer waits for its field to have the keys.
	for _, step := range [][2]string{
		{"Try the demo", "\x1b[B\x1b[B"}, {"> Connect Pendo", "\r"}, {"this computer's, Asia/Kolkata", "\r"}, {"Region", "\r"}, {"Integration key", pendosim.IntegrationKey + "\r"},
		{"Endpoint", pendo.url + "\r"}, {"Start date", "\x1511d\r"}, {"guide_events", "\r"}, {"The first sync: at least", "y"},
		{"Where should secrets be kept?", "\x1b[B"}, {"> In a private file", "\r"},
	} {
		app.await("┃", step[0])
		if strings.Contains(app.drawn(), pendosim.IntegrationKey) {
			t.Error("the key was shown")
		}
		app.press(step[1])
	}
	app.await("pendo_guide_events", "%")
	app.press("2")
	app.await("Calls in 1s")
	app.quit("q")
	wantPrivate(t, filepath.Join(dir, "tapdeck.yaml"))
	must(t, command(t, dir, "sync", "--stream", "guide_events").Run())
	wantEveryGuideEvent(t, dir, pendo)
	wantZone(t, dir, "Asia/Kolkata")
	wantNoSecretInConfig(t, dir, pendosim.IntegrationKey)
}

func TestFirstRunProbesAnyAPI(t *testing.T) {
	const token = "first-run-secret"
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer "+token {
			w.WriteHeader(http.StatusUnauthorized)
		}
		_, _ = io.WriteString(w, `{"items": [{"id": 1}, {"id": 2}, {"id": 3}], "next": null}`)
	}))
	defer server.Close()
	dir := t.TempDir()
	app := startOnTerminal(t, dir)
	for _, step := range [][2]string{
		{"Try the demo", "\x1b[A"}, {"> Connect any JSON API", "\r"}, {"Time zone", "europe/paris\r"}, {"Address of a list", server.URL + "/v1/things\r"},
		{"Header to sign in with", "Authorization: Bearer " + token + "\r"}, {"Save this as your config", "y"},
		{"Where should secrets be kept?", "\x1b[B"}, {"> In a private file", "\r"},
	} {
		app.await("┃", step[0])
		if strings.Contains(app.drawn(), token) {
			t.Error("the token was shown")
		}
		app.press(step[1])
	}
	app.await("api_things")
	app.quit("q")
	wantPrivate(t, filepath.Join(dir, "tapdeck.yaml"))
	output, err := command(t, dir, "sync").CombinedOutput()
	must(t, err)
	enginetest.WantWords(t, string(output), "table holds 3")
	wantZone(t, dir, "Europe/Paris")
	wantNoSecretInConfig(t, dir, token)
}

func TestInitOffATerminalWritesTheExampleOnce(t *testing.T) {
	t.Setenv("TZ", "Asia/Tokyo")
	dir := t.TempDir()
	must(t, command(t, dir, "init").Run())
	wantZone(t, dir, "Asia/Tokyo")
	wantPrivate(t, filepath.Join(dir, "tapdeck.yaml"))
	again := command(t, dir, "init")
	if output, _ := again.CombinedOutput(); again.ProcessState.ExitCode() != 2 || !strings.Contains(string(output), "already exists") {
		t.Errorf("a second init gave %s: %s", again.ProcessState, output)
	}
	for args, want := range map[string]string{"--version": "tapdeck version ", "completion zsh": "#compdef tapdeck", "__complete sync --log-format j": "json"} {
		output, err := command(t, dir, strings.Fields(args)...).Output()
		must(t, err)
		enginetest.WantWords(t, string(output), want)
	}
}

// TestANoisyNeighbourIsNamed follows docs/rate-limits.md, without colour.
func TestANoisyNeighbourIsNamed(t *testing.T) {
	t.Setenv("NO_COLOR", "1")
	dir := t.TempDir()
	startSim(t, dir, "--rate-limit", "20/5s", "--neighbour", "15", "--days", "5")
	app := startOnTerminal(t, dir)
	app.await("marketo_leads")
	app.press("2")
	app.await("rate limit", "code 606")
	app.await("Calls by user", "crm-sync@example.com")
	app.await("set 100, rate-limited")
	if colour := regexp.MustCompile(`\x1b\[[0-9;]*[349][0-7]m`).FindString(app.drawn()); colour != "" {
		t.Errorf("%q was drawn in spite of NO_COLOR", colour)
	}
	app.press("3e")
	app.await("!200", "606")
	app.quit("q")
}

// startSim runs `tapdeck sim`, whose config becomes the folder's.
func startSim(t *testing.T, dir string, flags ...string) (config string) {
	path := filepath.Join(dir, "tapdeck.yaml")
	file, err := os.Create(path)
	must(t, err)
	sim := command(t, dir, append([]string{"sim"}, flags...)...)
	sim.Stdout = file
	must(t, sim.Start())
	t.Cleanup(func() { _, _ = sim.Wait(), file.Close() })
	enginetest.Eventually(t, "the simulators listen", func() bool {
		text, _ := os.ReadFile(path)
		config = string(text)
		return config != ""
	})
	return config
}
