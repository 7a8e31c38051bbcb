//go:build unix

package e2e_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"tapdeck/sync/enginetest"
)

const (
	giteaIssues = 60 // More than Gitea sends at once.
	giteaRepo   = "/repos/acme/site"
	giteaConfig = `RUN_MODE = prod
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = %s
ROOT_URL = %s/
OFFLINE_MODE = true
DISABLE_SSH = true
[database]
DB_TYPE = sqlite3
PATH = %s
SQLITE_JOURNAL_MODE = WAL
SQLITE_TIMEOUT = 30000
[security]
INSTALL_LOCK = true
[indexer]
ISSUE_INDEXER_TYPE = db
[actions]
ENABLED = false
[cron.update_checker]
ENABLED = false
[log]
LEVEL = Warn
`
)

// gitea is a real one, with a private repository, behind a counter.
type gitea struct {
	t                        *testing.T
	address, database, token string
	front                    *counter
}

// ordinaryUser is whom root runs a server as. It is nil for anyone else.
func ordinaryUser(t *testing.T) (*user.User, *syscall.Credential) {
	if os.Getuid() != 0 {
		return nil, nil
	}
	nobody, err := user.Lookup("nobody")
	must(t, err)
	uid, _ := strconv.Atoi(nobody.Uid)
	gid, _ := strconv.Atoi(nobody.Gid)
	return nobody, &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}
}

func startGitea(t *testing.T) *gitea {
	program := serverProgram(t, "gitea")
	path := filepath.Dir(program) + ":" + os.Getenv("PATH") // It needs git.
	// Only its owner can reach into a t.TempDir.
	dir, err := os.MkdirTemp("", "tapdeck-gitea")
	must(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	g := &gitea{t: t, address: enginetest.ReservedAddress(t), database: filepath.Join(dir, "gitea.db")}
	g.front = startCounter(t, g.address)
	_, port, _ := net.SplitHostPort(g.address)
	config := filepath.Join(dir, "app.ini")
	must(t, os.WriteFile(config, fmt.Appendf(nil, giteaConfig, port, g.front.URL, g.database), 0o600))

	// Gitea refuses to run as root, and another user may not reach the folder that root installed it in.
	_, as := ordinaryUser(t)
	if as != nil {
		must(t, exec.CommandContext(t.Context(), "cp", program, dir).Run())
		program = filepath.Join(dir, "gitea")
		for _, owned := range []string{dir, config, program} {
			must(t, os.Chown(owned, int(as.Uid), int(as.Gid)))
		}
	}
	prepare := func(args string) *exec.Cmd {
		cmd := exec.CommandContext(t.Context(), program, append([]string{"--work-path", dir, "--config", config}, strings.Fields(args)...)...)
		cmd.Dir, cmd.Env, cmd.SysProcAttr = dir, []string{"HOME=" + dir, "PATH=" + path, "TZ=Asia/Kolkata"}, &syscall.SysProcAttr{Credential: as}
		return cmd
	}
	for _, args := range []string{
		"migrate",
		"admin user create --username acme --email acme@example.com --random-password --must-change-password=false",
		"admin user generate-access-token --username acme --token-name test --scopes all --raw",
	} {
		output, err := prepare(args).CombinedOutput()
		if err != nil {
			t.Fatalf("gitea %s: %v\n%s", args, err, output)
		} else if words := strings.Fields(string(output)); len(words) > 0 {
			g.token = words[len(words)-1]
		}
	}
	serve(t, prepare("web"), g.address)
	g.fill()
	return g
}

// send goes past the counter.
func (g *gitea) send(method, path string, fields map[string]any) {
	g.t.Helper()
	body, _ := json.Marshal(fields)
	request, err := http.NewRequestWithContext(g.t.Context(), method, "http://"+g.address+"/api/v1"+path, bytes.NewReader(body))
	must(g.t, err)
	request.Header = http.Header{"Authorization": {"token " + g.token}, "Content-Type": {"application/json"}}
	response, err := http.DefaultClient.Do(request)
	must(g.t, err)
	defer func() { _ = response.Body.Close() }()
	if reply, _ := io.ReadAll(response.Body); response.StatusCode >= http.StatusMultipleChoices {
		g.t.Fatalf("%s %s: %s %s", method, path, response.Status, reply)
	}
}

func (g *gitea) fill() {
	g.send(http.MethodPost, "/user/repos", map[string]any{"name": "site", "private": true})
	texts := []string{"007", "1e3", "true", "2026-01-02", "naïve \"quotes\" \\ <b> 日本語 🙂", "two\nlines\tand a tab", `{"a": 1}`}
	for i := 1; i <= giteaIssues; i++ {
		g.send(http.MethodPost, giteaRepo+"/issues", map[string]any{"title": fmt.Sprint("Issue ", i), "body": texts[i%len(texts)], "closed": i%9 == 0})
		for j := 0; i%7 == 0 && j < 2; j++ {
			g.send(http.MethodPost, fmt.Sprintf("%s/issues/%d/comments", giteaRepo, i), map[string]any{"body": texts[(i/7+j)%len(texts)]})
		}
	}
	// The API cannot backdate. One window gets more than a page, in another order than Gitea lists them, and one issue is too old for any.
	enginetest.Query(g.t, g.database, `UPDATE issue SET updated_unix = unixepoch() - 3600 *
		CASE id WHEN 1 THEN 200 * 24 WHEN 2 THEN 75 * 24 WHEN 3 THEN 45 * 24 WHEN 4 THEN 80 * 24 ELSE 24 + id * 5 % 53 END`)
}

func (g *gitea) example(t *testing.T) *example {
	g.front.take("")
	return newExample(t, "gitea.yaml", "GITEA_URL="+g.front.URL, "GITEA_REPO=acme/site", "GITEA_TOKEN="+g.token)
}

const (
	ourIssues   = "SELECT id, number, title, body, state, comments, unixepoch(updated_at), unixepoch(cursor_time) FROM %s WHERE _deleted_at IS NULL"
	theirIssues = `SELECT id, "index", name, content, iif(is_closed, 'closed', 'open'), num_comments, updated_unix, updated_unix FROM issue`
)

func (g *gitea) wantIssues(e *example) {
	e.t.Helper()
	e.wantRows(fmt.Sprintf(ourIssues, "gitea_issues"), g.database, theirIssues)
}

func (g *gitea) wantRecentIssues(e *example) {
	e.t.Helper()
	e.wantRows(fmt.Sprintf(ourIssues, "gitea_recent_issues"), g.database, theirIssues+" WHERE updated_unix > unixepoch('now', '-90 days')")
}

func (g *gitea) wantComments(e *example) {
	e.t.Helper()
	e.wantRows("SELECT id, issues_id, body FROM gitea_comments WHERE _deleted_at IS NULL", g.database, "SELECT id, issue_id, content FROM comment WHERE type = 0")
}

func (g *gitea) wantEverything(e *example) {
	e.t.Helper()
	g.wantIssues(e)
	g.wantRecentIssues(e)
	g.wantComments(e)
	e.wantRows("SELECT id, name FROM gitea_repos", g.database, "SELECT id, name FROM repository")
}

// The steps share one Gitea, which takes seconds to start. Each takes it as the last one left it.
func TestRealGitea(t *testing.T) {
	t.Parallel()
	g := startGitea(t)
	t.Run("a probe's config gets every row", g.testProbe)
	t.Run("a second pass fetches only changes", g.testChanges)
	t.Run("kills lose nothing", g.testKills)
	t.Run("deletions are found", g.testDeletions)
	t.Run("a wrong token or address is named", g.testMistakes)
	t.Run("its Swagger document gives configs that get every row", g.testOpenAPI)
}

func (g *gitea) testProbe(t *testing.T) {
	// Gitea's links lead to the counter, however it is reached.
	for address, paging := range map[string]string{g.front.URL: "style: link", "http://" + g.address: "style: page"} {
		e := probed(t, []string{address + "/api/v1" + giteaRepo + "/issues", "-H", "Authorization: token " + g.token}, []string{"GITEA_TOKEN=" + g.token},
			paging, "token ${GITEA_TOKEN}", "state: all", "param: since", "X-Total-Count")
		e.runQuietly("sync")
		e.wantRows(fmt.Sprintf(ourIssues, "api_issues"), g.database, theirIssues)
	}
}

func (g *gitea) testChanges(t *testing.T) {
	e := g.example(t)
	e.runQuietly("sync")
	g.wantEverything(e)
	windows := map[string]bool{}
	for _, one := range g.front.take("/issues") {
		if query := one.Query(); query.Has("before") && recordsIn([]call{one}, "title") > 0 {
			windows[query.Get("since")] = true
		}
	}
	if len(windows) < 3 {
		t.Errorf("90 days were read in the windows from %v", windows)
	}

	g.send(http.MethodPatch, giteaRepo+"/issues/2", map[string]any{"title": "Renamed"})
	g.send(http.MethodPatch, giteaRepo+"/issues/30", map[string]any{"state": "closed"})
	g.send(http.MethodPost, giteaRepo+"/issues", map[string]any{"title": "New"})
	g.send(http.MethodPost, giteaRepo+"/issues/5/comments", map[string]any{"body": "Late"})
	e.runQuietly("sync --stream gitea_issues")
	// Four have changed. The lag brings the latest of the others again.
	var changes []call
	for _, one := range g.front.take("/issues") {
		if one.Query().Has("since") {
			changes = append(changes, one)
		}
	}
	if records := recordsIn(changes, "title"); records != 5 {
		t.Errorf("the second pass fetched %d changes in %d calls, want 5", records, len(changes))
	}
	g.wantIssues(e)
	e.runQuietly("sync")
	g.wantEverything(e)
	if report := e.run(0, "verify"); strings.Count(report, ": agrees") != 4 {
		t.Errorf("not every stream agrees:\n%s", report)
	}

	e.run(0, "status")
	e.run(0, "check")
	e.run(0, "sync --stream gitea_repos --log-level debug")
	files, err := filepath.Glob(filepath.Join(e.dir, "*"))
	must(t, err)
	for _, file := range files {
		content, err := os.ReadFile(file)
		must(t, err)
		e.said.Write(content)
	}
	if strings.Contains(e.said.String(), g.token) {
		t.Error("the token is in the output or the file")
	}
}

func (g *gitea) testKills(t *testing.T) {
	e := g.example(t)
	e.killAt(g.front, 2, "/issues", "sync --stream gitea_issues")
	e.killAt(g.front, 4, "/issues", "sync --stream gitea_recent_issues")
	e.killAt(g.front, 45, "/comments", "sync")
	g.front.take("")
	e.runQuietly("sync")
	g.wantEverything(e)
	if calls := len(g.front.take("/comments")); calls >= giteaIssues {
		t.Errorf("the comments were not resumed: they took %d more calls", calls)
	}
}

func (g *gitea) testDeletions(t *testing.T) {
	e := g.example(t)
	e.runQuietly("sync")
	g.send(http.MethodDelete, giteaRepo+"/issues/14", nil) // With its comments.
	g.send(http.MethodDelete, giteaRepo+"/issues/comments/1", nil)
	// Gitea lowers that issue's count of comments without moving its updated_at, which no cursor can see.
	g.send(http.MethodPatch, giteaRepo+"/issues/7", map[string]any{"title": "One comment less"})
	enginetest.WantWords(t, e.run(4, "verify"), "gitea_issues: differs", "gitea_recent_issues: differs", "gitea_comments: differs", "gitea_repos: agrees")
	e.run(0, "sync")
	g.wantEverything(e)

	// No pass counts this far back. Issue 4 is older and still there, which shows that this one has not merely expired.
	g.send(http.MethodDelete, giteaRepo+"/issues/3", nil)
	enginetest.WantWords(t, e.run(0, "verify --repair --stream gitea_recent_issues"), "repaired")
	g.wantRecentIssues(e)
}

func (g *gitea) testMistakes(t *testing.T) {
	e := g.example(t)
	e.variables = append(e.variables, "GITEA_TOKEN=not-the-token")
	if said := e.run(1, "sync --stream gitea_issues"); !strings.Contains(said, "401") || strings.Contains(said, "not-the-token") {
		t.Errorf("a wrong token gave:\n%s", said)
	}

	// Gitea links to its ROOT_URL, which is the counter, however it is reached.
	e = g.example(t)
	e.variables = append(e.variables, "GITEA_URL=http://"+g.address)
	enginetest.WantWords(t, e.run(1, "sync --stream gitea_recent_issues"), "another host", g.front.URL)
	if calls := g.front.take(""); len(calls) > 0 {
		t.Errorf("the link was followed to %s", calls[0].URL)
	}
}
