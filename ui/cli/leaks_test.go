package cli_test

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"

	"tapdeck/sync/enginetest"
)

func (d *desk) serve(handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	d.t.Cleanup(server.Close)
	return server.URL
}

func (d *desk) fileBytes() string {
	file, err := os.ReadFile(d.path("tapdeck.db"))
	if err != nil {
		d.t.Fatal(err)
	}
	return string(file)
}

func TestASecretIsNowhereWhereverItIsConfiguredAndRepeated(t *testing.T) {
	enginetest.Slow(t)
	random := rand.New(rand.NewPCG(3, 4))
	const tenant = "7d3f9a2c-4b6e-8d1f-0a5c-77aa01b2c3d4"
	t.Setenv("TENANT", tenant)
	for _, place := range [][2]string{
		{"headers: {Authorization: 'Bearer ${VALUE}'},", "path: /t"},
		{"auth: {type: query, param: k, value: '${VALUE}'},", "path: /t"},
		{"auth: {type: basic, username: ann, password: '${VALUE}'},", "path: /t"},
		{"auth: {type: basic, username: '${VALUE}'},", "path: /t"},
		{"", "path: '/bot${BOT_TOKEN}/t'"},
		{"", "path: '/t?api_key=${BOT_TOKEN}'"},
		{"", "path: /t, body: {params: [{password: '${VALUE}'}]}"},
	} {
		mark := fmt.Sprintf("%016x", random.Uint64())
		value := "a:" + mark + "/=z"
		t.Setenv("VALUE", value)
		t.Setenv("BOT_TOKEN", "")
		if strings.Contains(place[1], "BOT_TOKEN") {
			t.Setenv("BOT_TOKEN", value)
		}
		d := newDesk(t)
		var status atomic.Int64
		address := d.serve(func(w http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(r.Body)
			w.WriteHeader(int(status.Load()))
			_ = json.NewEncoder(w).Encode([]any{map[string]any{
				"id": tenant, "a": value, "link": "/f?k=" + url.QueryEscape(value), value: 1, "note": "\u009b31m\u202e",
				"deep": map[string]any{value: []string{r.URL.String(), string(body), r.Header.Get("Authorization"), base64.StdEncoding.EncodeToString([]byte(value))}},
			}})
		})
		d.configure(fmt.Sprintf("sources: {api: {type: rest, endpoint: %s, max_retries: 1, params: {tenant: '${TENANT}'}, %s resources: {t: {key: [id], %s}}}}", address, place[0], place[1]))
		var output string
		for _, code := range []int64{200, 400, 500} {
			status.Store(code)
			for _, args := range []string{"sync", "sync --log-format json", "check --json", "status --json", "report", "tap"} {
				if r := d.run(strings.Fields(args)...); args == "tap" {
					output += strings.NewReplacer("\u009b", "", "\u202e", "").Replace(r.out) + r.errors // Its rows go to a pipe.
				} else {
					output += r.out + r.errors
				}
			}
		}
		if strings.ContainsAny(output, "\u009b\u202e") {
			t.Errorf("%s: a control character is in the output", place)
		}
		for name, text := range map[string]string{"output": output, "file": d.fileBytes()} {
			if strings.Contains(text, mark) || strings.Contains(text, base64.RawStdEncoding.EncodeToString([]byte(value))) {
				t.Errorf("%s: the secret is in the %s", place, name)
			}
		}
		enginetest.WantWords(t, d.run("query", "--format", "csv", "SELECT id, a, json_valid(deep) FROM api_t").succeeds().out, tenant+",REDACTED,1")
	}
}

func TestAPasswordIsSentAsTypedOrRefused(t *testing.T) {
	d := newDesk(t)
	var sent atomic.Value
	address := d.serve(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		_, password, _ := r.BasicAuth()
		sent.Store(password + r.Header.Get("X-Api-Key") + r.URL.Query().Get("token") + strings.Trim(strings.TrimPrefix(string(body), `{"password":`), `"}`))
		_, _ = io.WriteString(w, "[]")
	})
	const resources = "\n    resources:\n      t:\n        path: /t\n        key: [id]\n"
	for _, place := range []string{
		"auth:\n      type: basic\n      username: ann\n      password: %s" + resources,
		"auth: {type: basic, username: ann, password: %s}" + resources,
		"headers:\n      X-Api-Key: %s" + resources,
		"params:\n      token: %s" + resources,
		"lag: 1m" + resources + "        body:\n          password: %s\n",
	} {
		for _, typed := range strings.Fields("*Kettle &Kettle !Kettle !!Kettle #Kettle 0123765 1e5 1.507030 0x1F null ~ [Kettle {Kettle {Kettle} {{Kettle}} a,Kettle | >Kettle @Kettle %Kettle `Kettle &Kettle␣b !␣Kettle a␣#Kettle true 1987-06-05") {
			typed = strings.ReplaceAll(typed, "␣", " ")
			sent.Store("nothing")
			d.configure("sources:\n  api:\n    type: rest\n    endpoint: " + address + "\n    " + fmt.Sprintf(place, typed))
			r := d.run("check")
			if refused := r.code == 2 && sent.Load() == "nothing"; (!refused && sent.Load() != typed) || strings.Contains(strings.ToLower(r.out+r.errors), "kettle") {
				t.Errorf("%s in %.30q was sent as %q: %s", typed, place, sent.Load(), r.errors)
			}
		}
	}
}

func TestATapGetsBackTheSecretInItsStateThoughTheFileLacksIt(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the tap is a shell script")
	}
	const token = "tap-7Hq2mZ9xLw4Kp"
	d := newDesk(t)
	d.write("config.json", `{"api_token":"`+token+`"}`)
	d.write("tap.sh", `case "$*" in *--discover*) echo '{"streams":[{"stream":"t","tap_stream_id":"t","key_properties":["id"],"schema":{"properties":{"id":{"type":"integer"}}}}]}'; exit;; esac
for last; do :; done; cp "$last" given
echo '{"type":"SCHEMA","stream":"t","key_properties":["id"],"schema":{"properties":{"id":{"type":"integer"}}}}'
echo '{"type":"RECORD","stream":"t","record":{"id":1,"link":"/f/`+token+`"}}'
echo '{"type":"STATE","value":{"bookmarks":{"t":{"next":"/t?k=`+token+`"}}}}'`)
	d.configure("sources: {app: {type: singer, command: [sh, tap.sh], config: config.json}}")
	d.run("sync").succeeds()
	d.run("sync").succeeds()
	given, _ := os.ReadFile(d.path("given"))
	enginetest.WantWords(t, string(given), "/t?k="+token)
	if strings.Contains(d.fileBytes(), token) {
		t.Error("the file holds the token")
	}
}
