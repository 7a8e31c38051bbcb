//go:build unix

package e2e_test

import (
	"bytes"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"tapdeck/sync/enginetest"
)

// serversVariable names the conda environment that has the real servers. Where it is set, a missing one is a failure.
const serversVariable = "TAPDECK_SERVERS"

var sayServersAreSkipped sync.Once

// serverProgram finds a real server, or skips the test.
func serverProgram(t *testing.T, name string) string {
	t.Helper()
	if prefix := os.Getenv(serversVariable); prefix != "" {
		for _, folder := range []string{"bin", "sbin"} {
			if path, err := exec.LookPath(filepath.Join(prefix, folder, name)); err == nil {
				return path
			}
		}
		t.Fatalf("%s is not in %s, which %s names", name, prefix, serversVariable)
	}
	path, err := exec.LookPath(name)
	if err != nil {
		const advice = "tests against a real Gitea, Datasette or nginx are skipped where it is not on PATH; .ci/run installs all three"
		// `go test ./...` hides all that a passing package prints, so this goes to the terminal itself.
		sayServersAreSkipped.Do(func() {
			if tty, err := os.OpenFile("/dev/tty", os.O_WRONLY, 0); err == nil {
				_, _ = fmt.Fprintln(tty, "SKIP:", advice)
				_ = tty.Close()
			}
		})
		t.Skipf("no %s: %s", name, advice)
	}
	return path
}

// serve starts a server, waits until it listens, and kills it and its children when the test ends.
func serve(t *testing.T, cmd *exec.Cmd, address string) {
	t.Helper()
	var log bytes.Buffer
	cmd.Stdout, cmd.Stderr = &log, &log
	if cmd.SysProcAttr == nil {
		cmd.SysProcAttr = &syscall.SysProcAttr{}
	}
	cmd.SysProcAttr.Setpgid = true
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	must(t, cmd.Start())
	ended := make(chan struct{})
	go func() { _ = cmd.Wait(); close(ended) }()
	t.Cleanup(func() { <-ended })
	for patience := time.After(2 * time.Minute); ; {
		if connection, err := new(net.Dialer).DialContext(t.Context(), "tcp", address); err == nil {
			must(t, connection.Close())
			return
		}
		select {
		case <-ended:
			t.Fatalf("%s ended before it listened on %s:\n%s", cmd.Path, address, &log)
		case <-patience:
			_ = cmd.Cancel()
		case <-time.After(20 * time.Millisecond):
		}
	}
}

// call is a request that has passed the counter, with the body of its reply.
type call struct {
	*url.URL
	reply []byte
}

// counter is a proxy that keeps what passes it, and can act just before a call.
type counter struct {
	*httptest.Server
	mu     sync.Mutex
	calls  []call
	before func(*url.URL)
}

func startCounter(t *testing.T, behind string) *counter {
	c := &counter{}
	proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: behind})
	proxy.ErrorHandler = func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) }
	proxy.ModifyResponse = func(r *http.Response) error {
		body, err := io.ReadAll(r.Body)
		_ = r.Body.Close()
		r.Body = io.NopCloser(bytes.NewReader(body))
		c.mu.Lock()
		defer c.mu.Unlock()
		c.calls = append(c.calls, call{r.Request.URL, body})
		return err
	}
	c.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		c.mu.Lock()
		if c.before != nil {
			c.before(r.URL)
		}
		c.mu.Unlock()
		r.Header.Del("Accept-Encoding")
		proxy.ServeHTTP(w, r)
	}))
	t.Cleanup(c.Close)
	return c
}

// take returns the calls since the last take whose path ends so.
func (c *counter) take(path string) []call {
	c.mu.Lock()
	defer c.mu.Unlock()
	calls := c.calls
	c.calls = nil
	return slices.DeleteFunc(calls, func(one call) bool { return !strings.HasSuffix(one.Path, path) })
}

// atCall acts before the nth call from now whose path ends so.
func (c *counter) atCall(n int, path string, act func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.before = func(u *url.URL) {
		if strings.HasSuffix(u.Path, path) {
			n--
			if n == 0 {
				act()
			}
		}
	}
}

// recordsIn counts the records of replies, by a field that each has once.
func recordsIn(calls []call, field string) (records int) {
	for _, one := range calls {
		records += bytes.Count(one.reply, []byte(`"`+field+`":`))
	}
	return records
}

// example runs the program with one of the configs in examples/, as it is, on a new file.
type example struct {
	t           *testing.T
	dir, config string
	variables   []string
	// said is all that it has printed.
	said strings.Builder
}

func newExample(t *testing.T, name string, variables ...string) *example {
	config, err := filepath.Abs(filepath.Join("..", "..", "examples", name))
	must(t, err)
	return &example{t: t, dir: t.TempDir(), config: config, variables: variables}
}

// probed is an example whose config is what probe prints, which must have the words.
func probed(t *testing.T, args, variables []string, words ...string) *example {
	t.Helper()
	e := &example{t: t, dir: t.TempDir(), variables: variables}
	cmd := command(t, e.dir, append([]string{"probe"}, args...)...)
	cmd.Env, cmd.Stderr = append(cmd.Env, variables...), &e.said
	config, err := cmd.Output()
	if err != nil {
		t.Fatalf("probe: %v\n%s", err, &e.said)
	}
	enginetest.WantWords(t, string(config), words...)
	e.config = filepath.Join(e.dir, "tapdeck.yaml")
	must(t, os.WriteFile(e.config, config, 0o600))
	return e
}

func (e *example) path() string { return filepath.Join(e.dir, "tapdeck.db") }

func (e *example) command(args string) *exec.Cmd {
	cmd := command(e.t, e.dir, append(strings.Fields(args), "--config", e.config, "--db", e.path())...)
	cmd.Env = append(cmd.Env, e.variables...)
	return cmd
}

// run wants an exit code, and returns both outputs.
func (e *example) run(code int, args string) string {
	e.t.Helper()
	cmd := e.command(args)
	output, _ := cmd.CombinedOutput()
	e.said.Write(output)
	if cmd.ProcessState.ExitCode() != code {
		e.t.Fatalf("%s ended with %s, want %d:\n%s", args, cmd.ProcessState, code, output)
	}
	return string(output)
}

// runQuietly wants success without a warning.
func (e *example) runQuietly(args string) {
	e.t.Helper()
	if output := e.run(0, args); strings.Contains(output, "WARN") {
		e.t.Errorf("%s warned:\n%s", args, output)
	}
}

// killAt ends a run with SIGKILL at its nth call to a path.
func (e *example) killAt(c *counter, n int, path, args string) {
	e.t.Helper()
	cmd, started := e.command(args), make(chan struct{})
	c.atCall(n, path, func() { <-started; _ = cmd.Process.Kill() })
	err := cmd.Start()
	close(started)
	must(e.t, err)
	_ = cmd.Wait()
	if cmd.ProcessState.ExitCode() != -1 {
		e.t.Fatalf("%s ended with %s before call %d", args, cmd.ProcessState, n)
	}
	if _, result := enginetest.Query(e.t, e.path(), "PRAGMA integrity_check"); result[0][0] != "ok" {
		e.t.Fatal(result)
	}
}

// wantRows compares a query of the file with one of the server's own database, by value and type.
func (e *example) wantRows(ours, database, theirs string) {
	e.t.Helper()
	_, got := enginetest.Query(e.t, e.path(), ours+" ORDER BY 1")
	_, want := enginetest.Query(e.t, database, theirs+" ORDER BY 1")
	if len(got) != len(want) || len(want) == 0 {
		e.t.Fatalf("%s has %d rows, and the server %d", ours, len(got), len(want))
	}
	for i := range want {
		if !slices.Equal(got[i], want[i]) {
			e.t.Fatalf("%s has\n%#v, and the server\n%#v", ours, got[i], want[i])
		}
	}
}
