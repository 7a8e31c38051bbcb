package cli_test

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"runtime"
	"strings"
	"testing"

	"tapdeck/sync/enginetest"
)

func (d *desk) serveLists(lists map[string]string) string {
	return d.serve(func(w http.ResponseWriter, r *http.Request) { _, _ = io.WriteString(w, lists[r.URL.Path]) })
}

func TestATokenTypedIntoAnAddressIsHidden(t *testing.T) {
	const first, second = "AAHdqTcvCH1vGWJxfSeofSAs0K5PALDsaw", "9f2c4e7a1b3d5f60718293a4"
	d := newDesk(t)
	address := d.serve(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasSuffix(r.URL.Path, "/missing") {
			http.Error(w, "nothing at "+r.URL.Path, http.StatusNotFound)
			return
		}
		_, _ = io.WriteString(w, `[{"id":1}]`)
	})
	d.configure(fmt.Sprintf("sources: {a: {type: rest, endpoint: '%s/%s', resources: {t: {key: [id], path: '/bot12:%s/quarterly-report-2024-q1'}, u: {key: [id], path: /missing}}}}", address, second, first))
	var said string
	for _, command := range []string{"sync", "check", "status", "report"} {
		said += fmt.Sprint(d.run(command))
	}
	for _, token := range []string{first, second} {
		if at := strings.Index(said, token); at >= 0 {
			t.Errorf("the output has %s", said[max(at-200, 0):at+len(token)])
		}
		if d.fileHolds(token) {
			t.Errorf("the file has %s", token)
		}
	}
	enginetest.WantWords(t, d.value("SELECT group_concat(url) FROM _requests"), "/quarterly-report-2024-q1")
}

func TestRowsWhoseKeysAreSecretsStayApart(t *testing.T) {
	const first, second = "sk-1f8Kq2Lm9Zx7Vb3N", "sk-7Tt4Ww0Yy6Uu5Ii2"
	d := newDesk(t)
	address := d.serveLists(map[string]string{"/t": `[{"id":"` + first + `","n":1,"` + first + `":1,"` + second + `":2},{"id":"` + second + `","n":2}]`})
	d.configure(fmt.Sprintf("sources: {a: {type: rest, endpoint: '%s', headers: {X-Api-Key: %s, X-App-Key: %s}, resources: {t: {key: [id], path: /t}}}}", address, first, second))
	for range 2 {
		d.run("sync").succeeds()
		if sum := d.value("SELECT sum(n) FROM a_t"); sum != "3" || d.fileHolds(first) || d.fileHolds(second) {
			t.Errorf("the sum is %s, or the file has a secret", sum)
		}
	}
}

func TestABareEntryThatNamesNoFieldExcludesMembers(t *testing.T) {
	address := newDesk(t).serveLists(map[string]string{"/t": `[{"id":1,"name":"` + plantedMark + `","user":{"name":"stays","kin":[{"SSN":"` + plantedMark + `"}],"ssn":"` + plantedMark + `"}}]`})
	for _, entries := range [][]string{{"ssn, name"}, {"other", "ssn, name", "ssn, name, other"}} {
		d := newDesk(t)
		for _, excluded := range entries {
			d.configure(fmt.Sprintf("sources: {a: {type: rest, endpoint: '%s', exclude_fields: [%s], resources: {t: {key: [id], path: /t}}}}", address, excluded))
			d.run("sync").succeeds()
		}
		d.holdsNothingPlanted(fmt.Sprint("with ", entries))
		if got := d.value("SELECT json_extract(user, '$.name') || (SELECT count(*) FROM a_t_versions) FROM a_t"); got != "stays0" {
			t.Errorf("with %s, the other member and the versions are %s", entries, got)
		}
	}
}

func TestARecordIsTheirsByTheEmailInItsProfile(t *testing.T) {
	address := newDesk(t).serveLists(map[string]string{
		"/t": `[{"id":1,"name":"zqxann Smith","profile":{"Email":"ZQXann@example.com"}},{"id":2,"assignee":{"email":"zqxann@example.com"}},
			{"id":3,"email":"bob@example.com","properties":{"email":"zqxann@example.com"}},{"id":4,"profile":{"email":"cy@example.com","manager":{"email":"zqxann@example.com"}}}]`,
		"/t/1": `[{"id":1,"street":"zqxann Street"}]`, "/t/2": "[]", "/t/3": "[]", "/t/4": `[{"id":1}]`,
	})
	forget := []string{"forget", "--email", "zqxann@example.com", "--yes"}
	for _, first := range []string{"u", "t"} {
		d := newDesk(t)
		d.configure(fmt.Sprintf("sources: {a: {type: rest, endpoint: '%s', rate_limit: 9999/1s, resources: {t: {key: [id], path: /t}, u: {key: [id], path: /t/4}, homes: {key: [id], parent: t, path: '/t/{id}'}}}}", address))
		if first == "t" {
			d.run("sync").succeeds()
		} else {
			d.run("sync", "--stream", "a_u").succeeds()
		}
		d.run(forget...).succeeds()
		if d.fileHolds("zqxann") {
			t.Errorf("after syncing %s and forgetting, the file has them", first)
		}
		d.run("sync").succeeds()
		if got := d.value("SELECT group_concat(id, '+') || ' ' || (SELECT count(*) FROM a_homes) FROM a_t"); got != "2+3+4 1" || (first == "t" && d.fileHolds("zqxann")) {
			t.Errorf("after syncing %s first, the rows are %s, or the file has them", first, got)
		}
	}
}

func TestARecordThatPassedOnTheEmailInItsProfileStays(t *testing.T) {
	d := newDesk(t)
	for _, list := range []string{`[{"id":1,"profile":{"email":"zqxann@example.com"}}]`, `[{"id":1,"profile":{"email":"bob@example.com"}},{"id":2,"profile":{"email":"zqxann@example.com"}}]`} {
		d.configure(fmt.Sprintf("sources: {a: {type: rest, endpoint: '%s', resources: {t: {key: [id], path: /t}}}}", d.serveLists(map[string]string{"/t": list})))
		d.run("sync", "--same-account", "a").succeeds()
	}
	d.run("forget", "--email", "zqxann@example.com", "--yes").succeeds()
	if left := d.value("SELECT group_concat(id) FROM a_t"); left != "1" || d.fileHolds("zqxann") {
		t.Errorf("%s is left, or the file has them", left)
	}
}

func TestRarerSpellingsOfAnEmailAndAPassword(t *testing.T) {
	d := newDesk(t)
	address := d.serveLists(map[string]string{"/t": `[{"id":1,"t":"/u/ann@example.com.json 宛先はann＠example.comです ann@example.com.au b'9Xq7-\\xc3\\xa9-4Lm'"}]`})
	d.configure(fmt.Sprintf("sources: {a: {type: rest, endpoint: '%s', auth: {type: basic, username: u, password: 9Xq7-é-4Lm}, resources: {t: {key: [id], path: /t}}}}", address))
	for _, args := range []string{"sync", "forget --email ann@example.com --yes"} {
		d.run(strings.Fields(args)...).succeeds()
	}
	if got, want := d.value("SELECT t FROM a_t"), "/u/[forgotten].json 宛先は[forgotten]です ann@example.com.au b'REDACTED'"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestAnEncodedSecretInATapsStateIsNotSavedAndComesBack(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the tap is a shell script")
	}
	const links = "q=5Rr8Ee1Dd4Cc%2F%2B%3D p=5Rr8Ee1Dd4Cc/%2B%3D l=5Rr8Ee1Dd4Cc%2f%2b%3d t=5Rr8Ee1Dd4Cc%252F%252B%253D"
	d := newDesk(t)
	d.write("config.json", `{"api_token":"5Rr8Ee1Dd4Cc/+="}`)
	d.write("catalog.json", `{"streams":[{"stream":"t","tap_stream_id":"t","key_properties":["id"],"schema":{"properties":{"id":{"type":"integer"}}}}]}`)
	d.write("tap.sh", `for last; do :; done; cp "$last" given
echo '{"type":"SCHEMA","stream":"t","key_properties":["id"],"schema":{"properties":{"id":{"type":"integer"}}}}'
echo '{"type":"RECORD","stream":"t","record":{"id":1}}'
echo '{"type":"STATE","value":{"bookmarks":{"t":{"next":"`+links+`"}}}}'`)
	d.configure("sources: {app: {type: singer, command: [sh, tap.sh], config: config.json, catalog: catalog.json}}")
	d.run("sync").succeeds()
	d.run("sync").succeeds()
	given, _ := os.ReadFile(d.path("given"))
	enginetest.WantWords(t, string(given), links)
	if d.fileHolds("5Rr8Ee1Dd4Cc") {
		t.Error("the file holds the token")
	}
}
