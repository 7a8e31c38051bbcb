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
	"path/filepath"
	"strings"
	"testing"

	"tapdeck/sync/enginetest"
)

// prefectVariable names a conda environment of Prefect's own, as it needs an older Python than the other servers.
const prefectVariable = "TAPDECK_PREFECT"

func (g *gitea) testOpenAPI(t *testing.T) {
	const issues = "/repos/{owner}/{repo}/issues"
	document, variables := g.front.URL+"/swagger.v1.json", []string{"GITEA_TOKEN=" + g.token}
	probe := func(args string, words ...string) *example {
		e := probed(t, append([]string{"--openapi", document, "-H", "Authorization: token " + g.token}, strings.Fields(args)...), variables, words...)
		e.runQuietly("sync")
		return e
	}
	probed(t, []string{"--openapi", document}, nil, "GET  "+issues+" ", "/repos/search")
	anonymous, _ := command(t, t.TempDir(), "probe", "--openapi", document, "--path", issues, "--set", "owner=acme", "--set", "repo=site").CombinedOutput()
	enginetest.WantWords(t, string(anonymous), "-H 'Authorization: token ${TOKEN}'")

	e := probe("--path "+issues+" --set owner=acme --set repo=site", "state: all", "param: since", "token ${GITEA_TOKEN}")
	e.wantRows(fmt.Sprintf(ourIssues, "api_issues"), g.database, theirIssues)
	e.wantRows("SELECT state, count(*) FROM api_issues GROUP BY 1", g.database, "SELECT iif(is_closed, 'closed', 'open'), count(*) FROM issue GROUP BY 1")

	// Here every issue is closed, and its id is not its number.
	g.send(http.MethodPost, "/user/repos", map[string]any{"name": "blog", "private": true})
	for i := 1; i <= 3; i++ {
		g.send(http.MethodPost, "/repos/acme/blog/issues", map[string]any{"title": "Post", "closed": true})
		g.send(http.MethodPost, fmt.Sprintf("/repos/acme/blog/issues/%d/comments", i), map[string]any{"body": "Done"})
	}
	e = probe("--path "+issues+"/{index}/comments --set owner=acme --set repo=blog", "/repos/acme/blog/issues/{number}/comments")
	e.wantRows("SELECT id, issues_id FROM api_comments", g.database, "SELECT id, issue_id FROM comment WHERE content = 'Done'")

	e = probe("--path "+issues+"/{index}/comments", "/repos/{repos.owner.login}/{repos.name}/issues/{number}/comments")
	e.wantRows("SELECT id, title FROM api_issues", g.database, "SELECT id, name FROM issue")
	e.wantRows("SELECT id, issues_id FROM api_comments", g.database, "SELECT id, issue_id FROM comment WHERE type = 0")

	e = probe("--path "+issues+" --set owner=acme", "/repos/acme/{name}/issues")
	e.wantRows("SELECT id, title FROM api_issues", g.database, "SELECT id, name FROM issue")
}

// startPrefect returns its address and its database.
func startPrefect(t *testing.T) (address, database string) {
	prefix := os.Getenv(prefectVariable)
	if prefix == "" {
		t.Skipf("%s does not name a conda environment with Prefect; .ci/run makes one", prefectVariable)
	}
	home := t.TempDir()
	address = enginetest.ReservedAddress(t)
	host, port, _ := net.SplitHostPort(address)
	// Its background services would lock the database, and have calls fail at random.
	const start = `import sys, uvicorn
from prefect.server.api.server import create_app
uvicorn.run(create_app(webserver_only=True), host=sys.argv[1], port=int(sys.argv[2]))`
	cmd := exec.CommandContext(t.Context(), filepath.Join(prefix, "bin", "python"), "-c", start, host, port)
	cmd.Dir, cmd.Env = home, []string{
		"HOME=" + home, "PREFECT_HOME=" + home, "PATH=" + filepath.Join(prefix, "bin") + ":" + os.Getenv("PATH"),
		"PREFECT_SERVER_ANALYTICS_ENABLED=false", "DO_NOT_TRACK=1", "PREFECT_UI_ENABLED=false",
	}
	serve(t, cmd, address)
	return address, filepath.Join(home, "prefect.db")
}

func TestRealPrefect(t *testing.T) {
	t.Parallel()
	const runs = 210 // More than Prefect sends at once.
	address, database := startPrefect(t)
	create := func(path string, fields map[string]any) (made struct{ ID string }) {
		body, _ := json.Marshal(fields)
		request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, "http://"+address+"/api"+path, bytes.NewReader(body))
		must(t, err)
		request.Header.Set("Content-Type", "application/json")
		response, err := http.DefaultClient.Do(request)
		must(t, err)
		defer func() { _ = response.Body.Close() }()
		if reply, _ := io.ReadAll(response.Body); response.StatusCode != http.StatusCreated || json.Unmarshal(reply, &made) != nil {
			t.Fatalf("POST %s: %s %s", path, response.Status, reply)
		}
		return made
	}
	flow := create("/flows/", map[string]any{"name": "nightly"})
	for range runs {
		create("/flow_runs/", map[string]any{"flow_id": flow.ID, "name": "same"})
	}
	for _, pool := range []string{"east", "west"} {
		create("/work_pools/", map[string]any{"name": pool, "type": "process"})
		create("/work_pools/"+pool+"/queues", map[string]any{"name": "urgent"})
	}
	front := startCounter(t, address)
	const queues = "/work_pools/{work_pool_name}/queues/filter"
	args := []string{"--openapi", front.URL + "/api/openapi.json"}
	probed(t, args, nil, "POST /flow_runs/filter")
	for path, words := range map[string]string{"/flows/": "may change data", "/concurrency_limits/increment": "may change data", queues: "--path /work_pools/filter"} {
		said, _ := command(t, t.TempDir(), "probe", args[0], args[1], "--path", path).CombinedOutput()
		enginetest.WantWords(t, string(said), words)
	}
	for _, one := range front.take("") {
		if one.Path != "/api/openapi.json" {
			t.Errorf("%s was called, though no list was picked", one.Path)
		}
	}

	for _, path := range []string{"/flows/filter", "/flow_runs/filter", queues, "/work_pools/filter"} {
		args = append(args, "--path", path)
	}
	e := probed(t, args, nil, "sort: ID_DESC", "{style: offset, param: offset}", "/work_pools/{name}/queues/filter")
	// The config holds when a list outgrows the one record that was seen.
	for i := range runs {
		create("/flows/", map[string]any{"name": fmt.Sprint("flow ", i)})
	}
	e.runQuietly("sync")
	e.wantRows("SELECT id, name FROM api_flows", database, "SELECT id, name FROM flow")
	e.wantRows("SELECT id, name, flow_id FROM api_flow_runs", database, "SELECT id, name, flow_id FROM flow_run")
	e.wantRows("SELECT id, name, work_pools_id FROM api_queues", database, "SELECT id, name, work_pool_id FROM work_queue")
}
