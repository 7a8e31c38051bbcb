package cli_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync"
	"testing"

	marketosim "tapdeck/sources/marketo/sim"
	"tapdeck/storage"
	"tapdeck/storage/query"
	"tapdeck/sync/enginetest"
)

type jsonRecord = map[string]any

// disguised wraps an address in some layers of text, links and JSON, none of which changes its first letters.
func disguised(random *rand.Rand, text string) string {
	text = fmt.Sprintf([]string{"%s", "write to %s.", "連絡先は%sです", "_%s_", "📧%s", `CORP\%s`, "Regards\n%s", "<%s>"}[random.IntN(8)], text)
	for range random.IntN(4) {
		if random.IntN(2) == 0 {
			text = "https://example.com/?next=" + url.QueryEscape(text)
		} else {
			encoded, _ := json.Marshal(jsonRecord{"text": text})
			text = string(encoded)
		}
	}
	return text
}

func TestNoByteOfAForgottenAddressStays(t *testing.T) {
	enginetest.Slow(t)
	const name, email, other = "zqxann", "zqxann@example.com", "jo&bob@example.com"
	for seed := range uint64(2) {
		random := rand.New(rand.NewPCG(seed, 1))
		var mu sync.Mutex
		lists := map[string][]jsonRecord{}
		// Each round replaces the values, which makes versions.
		plant := func(theirEmail string) {
			mu.Lock()
			defer mu.Unlock()
			lists["/users"] = []jsonRecord{{"id": 1, "user_email": theirEmail, "name": name + " Smith"}, {"id": 2, "user_email": other}}
			lists["/users/1/homes"] = []jsonRecord{{"id": 1, "street": name + " Street"}}
			lists["/users/2/homes"] = []jsonRecord{{"id": 1, "street": "High Street"}}
			lists["/keyed"], lists["/notes"] = []jsonRecord{{"id": other}, {"id": email}}, nil
			for id := range 30 {
				text := disguised(random, email)
				note := []jsonRecord{{"text": text}, {"nested": jsonRecord{"list": []string{text}}}, {"map": jsonRecord{text: 1}}, {email: true}}[random.IntN(4)]
				note["id"] = id
				lists["/notes"] = append(lists["/notes"], note)
			}
			wide := jsonRecord{"id": 1, "~last": disguised(random, email)}
			for i := range storage.MaxColumns {
				wide[fmt.Sprint("f", i)] = i
			}
			lists["/wide"] = []jsonRecord{wide}
		}
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			mu.Lock()
			defer mu.Unlock()
			if r.URL.Path == "/keyed/"+email {
				http.Error(w, "no such person as "+email, http.StatusNotFound)
				return
			}
			_ = json.NewEncoder(w).Encode(append([]jsonRecord{}, lists[r.URL.Path]...))
		}))
		t.Cleanup(server.Close)
		d := newDesk(t)
		d.configure(`sources:
  a:
    type: rest
    endpoint: ` + server.URL + `
    rate_limit: 10000/1s
    resources:
      users: {path: /users, key: [id]}
      homes: {parent: users, path: "/users/{id}/homes", key: [id]}
      keyed: {path: /keyed, key: [id]}
      details: {parent: keyed, path: "/keyed/{id}", key: [id]}
      notes: {path: /notes, key: [id]}
      wide: {path: /wide, key: [id]}
`)
		for range 2 {
			plant(email)
			d.run("sync").succeeds()
		}
		d.run("extract", "a_homes").succeeds()
		d.run("extract", "a_notes").succeeds()
		if err := query.SaveQuery(d.path("tapdeck.db"), "mine", "SELECT * FROM a_users WHERE user_email = '"+email+"'"); err != nil {
			t.Fatal(err)
		}
		if got := d.value("SELECT count(*) FROM a_wide_versions WHERE _extra LIKE '%zqxann%' UNION ALL SELECT count(*) FROM a_wide WHERE _extra LIKE '%zqxann%' ORDER BY 1 DESC"); got != "1" {
			t.Fatal("the address is not in _extra")
		}
		d.run("forget", "--email", "bob@example.com", "--yes").succeeds()
		for _, args := range [][]string{{"forget", "--email", email, "--yes"}, {"sync"}, {"extract", "a_homes"}, {"sync", "--restart-backfill", "--same-account", "a"}} {
			d.run(args...).succeeds()
			if d.fileHolds(name) {
				t.Fatalf("seed %d: after %s the file has them:\n%s", seed, args, d.run("forget", "--email", email, "--dry-run").out)
			}
			const others = "SELECT (SELECT group_concat(user_email) FROM a_users) || ' ' || (SELECT group_concat(id) FROM a_keyed) || ' ' || (SELECT group_concat(street) FROM a_homes) || ' ' || count(*) FROM a_notes"
			if got, want := d.value(others), other+" "+other+" High Street 30"; got != want {
				t.Errorf("seed %d: after %s the others are %s, want %s", seed, args, got, want)
			}
			d.hasNoEdits()
			plant("") // Only its key now tells whose the record is.
			if args[0] == "extract" {
				d.alterByHand("DELETE FROM _memory")
			}
		}
	}
}

func TestAnOuterRecordGoesWithTheOnlyLeadThatHasIt(t *testing.T) {
	enginetest.Slow(t)
	a := newAccount(t, "streams: 'custom_*'")
	var lead any
	a.server.Edit(func(d *marketosim.Data) {
		licences := &d.CustomObjects[0]
		licences.Created, licences.Links = dayAgo(61), []marketosim.Link{{Field: "serial", Object: "device_c", To: "serial"}}
		first := licences.Rows[0]
		lead = first.Record["leadId"]
		shared := first
		shared.Record = marketosim.Record{}
		for field, value := range first.Record {
			shared.Record[field] = value
		}
		shared.Record["marketoGUID"] = "second-licence"
		for _, r := range licences.Rows {
			if r.Record["leadId"] != lead {
				shared.Record["serial"] = r.Record["serial"]
			}
		}
		licences.Rows = append(licences.Rows, shared)
		d.CustomObjects = append(d.CustomObjects, marketosim.CustomObject{Name: "device_c", Outer: true, Fields: licences.Fields, Rows: []marketosim.Row{
			{Record: marketosim.Record{"marketoGUID": "phone", "serial": first.Record["serial"]}},
			{Record: marketosim.Record{"marketoGUID": "printer", "serial": shared.Record["serial"]}},
		}})
	})
	devices := func() string {
		return a.run("query", "SELECT group_concat(marketo_guid, '+') AS devices FROM (SELECT * FROM marketo_custom_device_c ORDER BY marketo_guid)").succeeds().out
	}
	a.run("sync").succeeds()
	enginetest.WantWords(t, devices(), "phone+printer")
	for _, args := range [][]string{{"forget", "--lead", fmt.Sprint(lead), "--yes"}, {"sync", "--restart-backfill"}} {
		a.run(args...).succeeds()
		if left := devices(); strings.Contains(left, "phone") || !strings.Contains(left, "printer") {
			t.Errorf("after %s: %s", args, left)
		}
	}
}
