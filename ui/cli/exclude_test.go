package cli_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync/atomic"
	"testing"

	"tapdeck/sync/enginetest"
)

// plantedMark begins every value that is to be excluded.
const plantedMark = "pl4nted"

func (d *desk) holdsNothingPlanted(when string) {
	d.t.Helper()
	d.run("backup", d.path("copy.db"), "--force").succeeds()
	if copied, _ := os.ReadFile(d.path("copy.db")); d.fileHolds(plantedMark) || bytes.Contains(copied, []byte(plantedMark)) {
		d.t.Errorf("%s, the file, its WAL or a backup has an excluded value", when)
	}
}

// nest puts a value at the end of a path, through objects, arrays and JSON in text, each beside a member that must stay.
func nest(r *rand.Rand, path []string, value any) any {
	if len(path) == 0 {
		return value
	}
	object := map[string]any{path[0]: nest(r, path[1:], value), "kept": "stays"}
	switch r.IntN(4) {
	case 0:
		return []any{1, object, []any{object}}
	case 1:
		text, _ := json.Marshal(object)
		return string(text)
	default:
		return object
	}
}

func TestAnExcludedValueIsInNoByteOfTheFile(t *testing.T) {
	enginetest.Slow(t)
	for seed := range uint64(6) {
		r := rand.New(rand.NewPCG(seed, 1))
		path := []string{"user", "homeAddress", "zip"}[:2+r.IntN(2)]
		var people atomic.Pointer[[]byte]
		change := func() {
			var records []any
			for id := range 8 {
				planted := func() string { return fmt.Sprint(plantedMark, r.Uint32(), strings.Repeat("x", r.IntN(2)*500)) }
				records = append(records, map[string]any{"id": id, "ssn": planted() + " é", "user": nest(r, path[1:], planted())})
			}
			body, _ := json.Marshal(map[string]any{"data": records})
			people.Store(&body)
		}
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
			switch {
			case request.URL.Path == "/people":
				_, _ = w.Write(*people.Load())
			case request.URL.Path[len("/calls/"+plantedMark)]%2 == 0 && !strings.HasSuffix(request.URL.Path, "x é"):
				w.WriteHeader(http.StatusNotFound)
				_ = json.NewEncoder(w).Encode(map[string]string{"error": "nothing at " + request.URL.Path})
			default:
				_, _ = w.Write([]byte(`[{"id":1}]`))
			}
		}))
		t.Cleanup(server.Close)
		d := newDesk(t)
		configure := func(records, excluded string) {
			d.configure(fmt.Sprintf(`sources: {a: {type: rest, endpoint: %q, rate_limit: 9999/1s, max_retries: 0, exclude_fields: [%s], resources: {
  people: {path: /people, key: [id]%s}, calls: {parent: people, path: "/calls/{ssn}", key: [id]}}}}`, server.URL, excluded, records))
		}
		excluded := "SSN, " + strings.Join(path, ".")
		// Half of the files have the values before they are excluded. Each begins with a reply of the wrong shape.
		for _, entries := range []string{"unrelated", excluded}[seed%2:] {
			change()
			configure("", entries)
			d.run("sync").fails(1, "is not an array")
			configure(", records: data", entries)
			for range 2 {
				change()
				d.run("sync").succeeds()
			}
			if entries == excluded {
				d.holdsNothingPlanted(fmt.Sprint("with seed ", seed))
			} else if !d.fileHolds(plantedMark) {
				t.Fatal("nothing was planted")
			}
		}
		d.hasNoEdits()
		if kept := d.value("SELECT count(*) FROM a_people WHERE user LIKE '%stays%'"); kept != "8" {
			t.Errorf("with seed %d, %s rows have their other members", seed, kept)
		}
		if out := d.run("tap").succeeds().out; strings.Contains(out, plantedMark) || !strings.Contains(out, "stays") {
			t.Errorf("with seed %d, the tap wrote %.2000s", seed, out)
		}
	}
}

func TestAMisspeltEntryIsRefusedOnlyWhereItCanBeNoOthers(t *testing.T) {
	d := newDesk(t)
	empty := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write([]byte("[]")) }))
	t.Cleanup(empty.Close)
	visitors := strings.Replace(d.pendoConfig(), "[guide_events]", "[visitors]", 1)
	d.configure(visitors + "    exclude_fields: [metadata.agent.emial]\n")
	if said := fmt.Sprint(d.run("sync")); !strings.Contains(said, "did you mean metadata.agent.email?") || d.fileHolds("@example.com") {
		t.Errorf("the entry was taken: %s", said)
	}
	d.configure(visitors + "    exclude_fields: [country, yet.toCome]\n  other: {type: rest, endpoint: '" + empty.URL + "', resources: {t: {path: /t, key: [id]}}}\nexclude_fields: [email]\n")
	d.run("sync").succeeds()
}

func TestATapsLogAndCatalogAreHeldToTheExclusion(t *testing.T) {
	d := newDesk(t)
	d.write("tap.sh", `echo "WARNING skipping {'id': 1, 'salary': '`+plantedMark+`'}" >&2`)
	d.write("catalog.json", `{"streams":[{"stream":"staff","tap_stream_id":"staff","schema":{"properties":{"id":{"type":"integer"},"salary":{"type":"string"}}}}]}`)
	d.write("hr.json", "{}")
	excluding := func(field string) {
		d.configure(fmt.Sprintf("sources:\n  hr: {type: singer, command: [sh, %q], config: hr.json, catalog: catalog.json, exclude_fields: %s}\n", d.path("tap.sh"), field))
	}
	excluding("salarx")
	d.run("sync").fails(1, "did you mean salary?")
	excluding("salary")
	if said := fmt.Sprint(d.run("sync")); !strings.Contains(said, "skipping") {
		t.Errorf("the tap's line is missing: %s", said)
	}
	d.holdsNothingPlanted("after the tap has logged a record")
}
