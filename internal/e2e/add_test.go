//go:build unix

package e2e_test

import (
	"fmt"
	"io"
	"io/fs"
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

const (
	up, down    = "\x1b[A", "\x1b[B"
	addedSecret = "added-secret-1"
)

func paste(text string) string { return "\x1b[200~" + text + "\x1b[201~" }

// adding is the app on a config with one source, whose only call is held until release.
type adding struct {
	*terminal
	dir, url, config string
	heldCalls        atomic.Int64
	release          chan struct{}
}

func startAdding(t *testing.T) *adding {
	a := &adding{dir: t.TempDir(), release: make(chan struct{})}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.URL.Path == "/held":
			a.heldCalls.Add(1)
			select {
			case <-a.release:
			case <-r.Context().Done():
			}
			_, _ = io.WriteString(w, `[{"id": 1}]`)
		case r.URL.Path == "/openapi.json":
			_, _ = io.WriteString(w, `{"openapi": "3.0.0", "info": {"title": "Shop", "version": "1"}, "servers": [{"url": "/v1"}], "paths": {"/orders": {"get": {"responses": {"200":
				{"description": "", "content": {"application/json": {"schema": {"type": "array", "items": {"type": "object", "properties": {"id": {"type": "integer"}}}}}}}}}}}}`)
		case r.Header.Get("Authorization") != "Bearer "+addedSecret:
			w.WriteHeader(http.StatusUnauthorized)
		default:
			_, _ = io.WriteString(w, `[{"id": 1, "name": "Ann\u001b]0;x\u0007", "phone": "555-0100"}, {"id": 2, "name": "Bo"}, {"id": 3, "name": "Cy"}]`)
		}
	}))
	t.Cleanup(server.Close)
	a.url = server.URL
	a.config = "# Ours\r\nexclude_fields: [phone]\r\nsources:\r\n  api: # first\r\n    type: rest\r\n    endpoint: " + a.url + "\r\n    resources: {held: {path: /held, key: id}}\r\n"
	must(t, os.WriteFile(filepath.Join(a.dir, "tapdeck.yaml"), []byte(a.config), 0o600))
	a.terminal = startOnTerminal(t, a.dir)
	a.await("api_held")
	a.press("+")
	return a
}

// answer waits for each field to have the keys.
func (a *adding) answer(steps ...[2]string) {
	a.t.Helper()
	for _, step := range steps {
		if strings.HasPrefix(step[0], "  ") {
			a.await(strings.Fields(step[0])...)
		} else {
			a.await("┃", step[0])
		}
		for _, hidden := range []string{addedSecret, pendosim.IntegrationKey, "555-0100", "\x1b]0;x"} {
			if strings.Contains(a.drawn(), hidden) {
				a.t.Errorf("%q was shown at %q", hidden, step[0])
			}
		}
		if step[1] != "" {
			a.press(step[1])
		}
	}
}

var toPrivateFile = [][2]string{{"Where should secrets be kept?", down}, {"> In a private file", "\r"}}

// finish checks that both sources end in this run, and that the next run finds the secret where nothing else has it.
func (a *adding) finish(table, rows string) {
	a.t.Helper()
	a.await(table, "done")
	a.press("g")
	close(a.release)
	a.await("api_held", "done")
	a.quit("q")
	if calls := a.heldCalls.Load(); calls != 1 {
		a.t.Errorf("the running stream made %d calls", calls)
	}
	if _, got := enginetest.Query(a.t, filepath.Join(a.dir, "tapdeck.db"), "SELECT count(*) FROM "+table); rows != "" && fmt.Sprint(got[0][0]) != rows {
		a.t.Errorf("%s has %v rows", table, got)
	}
	if text, _ := os.ReadFile(filepath.Join(a.dir, "tapdeck.yaml")); !strings.HasPrefix(string(text), a.config) {
		a.t.Errorf("the config became %q", text)
	}
	if output, err := command(a.t, a.dir, "sync", "--stream", table).CombinedOutput(); err != nil {
		a.t.Errorf("%v: %s", err, output)
	}
	must(a.t, filepath.WalkDir(a.dir, func(path string, _ fs.DirEntry, err error) error {
		text, _ := os.ReadFile(path)
		if filepath.Base(filepath.Dir(path)) == "secrets" {
			wantPrivate(a.t, path)
		} else if strings.Contains(string(text), addedSecret) || strings.Contains(string(text), pendosim.IntegrationKey) {
			a.t.Errorf("%s has the secret", path)
		}
		return err
	}))
}

func TestAPastedCurlCommandAddsASource(t *testing.T) {
	for name, token := range map[string]string{"literal": addedSecret, "variable": "$TAPDECK_TEST_UNSET"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			a := startAdding(t)
			a.answer([2]string{"Add a source", up + up}, [2]string{"> Connect an API, by pasting", "\r"},
				[2]string{"Paste a curl", paste("curl '" + a.url + "/v1/people' \\\r  -H \"Authorization: Bearer " + token + "\" \\\r  --compressed\r")}, [2]string{"****", "\r"})
			if token != addedSecret {
				a.answer([2]string{"Value of " + token, addedSecret + "\r"})
			}
			a.answer([2]string{"Enter alone takes api2", "api\r"}, [2]string{"  a source api already", "\x15crm\r"}, [2]string{"  2 Bo", ""}, [2]string{"Add crm to tapdeck.yaml", "y"})
			a.answer(toPrivateFile...)
			a.finish("crm_people", "3")
		})
	}
}

func TestAnOpenAPIDocumentAddsASource(t *testing.T) {
	t.Parallel()
	a := startAdding(t)
	a.answer([][2]string{
		{"Add a source", up + up + up}, {"> Connect an API, from its OpenAPI", "\r"}, {"Address or file", a.url + "/openapi.json\r"},
		{"Header to sign in", "Authorization: Bearer " + addedSecret + "\r"}, {"The API's address", "\r"}, {"Parameters", "\r"}, {"/orders", "\r"},
		{"Name of the source", "shop\r"}, {"  3 Cy", ""}, {"Add shop to", "y"},
	}...)
	a.answer(toPrivateFile...)
	a.finish("shop_orders", "3")
}

func TestATapIsAdded(t *testing.T) {
	t.Parallel()
	a := startAdding(t)
	must(t, os.WriteFile(filepath.Join(a.dir, "tap-pets"), []byte(`#!/bin/sh
case "$*" in *--discover*) echo '{"streams": [{"stream": "cats", "tap_stream_id": "cats", "key_properties": ["id"], "schema": {"properties": {"id": {"type": "integer"}}}}]}'; exit;; esac
echo '{"type": "SCHEMA", "stream": "cats", "key_properties": ["id"], "schema": {"properties": {"id": {"type": "integer"}, "name": {"type": "string"}}}}'
echo '{"type": "RECORD", "stream": "cats", "record": {"id": 7, "name": "Tom"}}'
`), 0o700))
	a.answer([2]string{"Add a source", down + down}, [2]string{"> Run a Singer tap", "\r"}, [2]string{"Command of the tap", "./tap-pets\r"}, [2]string{"own config file", "\r"},
		[2]string{"Enter alone takes pets", "\r"}, [2]string{"  7 Tom", ""}, [2]string{"Add pets to", "y"})
	a.finish("pets_cats", "1")
}

func TestAVendorIsAdded(t *testing.T) {
	t.Parallel()
	pendo := httptest.NewServer(pendosim.New(pendosim.Options{}, pendosim.Generate(pendosim.Spec{From: time.Now().AddDate(0, 0, -1), To: time.Now()})))
	t.Cleanup(pendo.Close)
	a := startAdding(t)
	a.answer([][2]string{
		{"Add a source", down}, {"> Connect Pendo", "\r"}, {"Name of the source", "\r"}, {"Region", "\r"}, {"Integration key", pendosim.IntegrationKey + "\r"},
		{"Endpoint", pendo.URL + "\r"}, {"Start date", "\x152d\r"}, {"guide_events", "\r"}, {"  First rows of pendo_", ""}, {"The first sync:", "y"},
	}...)
	a.answer(toPrivateFile...)
	a.finish("pendo_metadata_schemas", "")
}

func TestEscAtTheLastQuestionAddsNothing(t *testing.T) {
	t.Parallel()
	a := startAdding(t)
	a.answer([][2]string{
		{"Add a source", up}, {"> Connect any JSON API", "\r"}, {"Address of a list", a.url + "/v1/people\r"}, {"Header to sign in", "Authorization: Bearer " + addedSecret + "\r"},
		{"Name of the source", "\r"}, {"Add api2 to", "y"}, {"Where should secrets be kept?", "\x1b"},
	}...)
	a.await("Nothing was changed")
	a.quit("q")
	text, _ := os.ReadFile(filepath.Join(a.dir, "tapdeck.yaml"))
	if kept, _ := filepath.Glob(filepath.Join(a.dir, "tapdeck", "secrets", "*")); string(text) != a.config || kept != nil {
		t.Errorf("%q, %v", text, kept)
	}
}
