package storage_test

import (
	"bytes"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"tapdeck/internal/parse"
	"tapdeck/sources"
	"tapdeck/sources/row"
	"tapdeck/storage"
	"tapdeck/sync/enginetest"
)

var contacts = sources.Stream{
	Name: "contacts", Key: []string{"id"}, Entity: true,
	Columns: []row.Column{{Name: "id", Type: row.Integer}, {Name: "email", Type: row.Text}, {Name: "zip", Type: row.Integer}},
	People:  sources.People{Links: true, Fields: map[string]sources.Identifier{"id": sources.LeadID, "email": sources.Email}},
}

// syncAt is a complete pass so many hours after t0.
func (f *file) syncAt(hour int, objects ...string) {
	f.T.Helper()
	f.Put(hour, objects...)
	at := t0.Add(time.Duration(hour) * time.Hour)
	must(f.T, f.Versions.FinishPass(f.Table.Name(), at, at))
	must(f.T, f.Commit())
}

func contact(id int, email string, zip int) string {
	return fmt.Sprintf(`{"id": %d, "email": %q, "zip": %d}`, id, email, zip)
}

// withPast has two versions of one contact.
func withPast(t *testing.T) *file {
	f := newFile(t, contacts)
	for day := range 3 {
		f.syncAt(24*day, contact(1, "ann@example.com", 100+day))
	}
	return f
}

func (f *file) reopenAfter(edit string) {
	f.T.Helper()
	must(f.T, f.Close())
	enginetest.Exec(f.T, f.Path(), edit)
	f.Open(f.Table)
}

func TestHistoryKeepsOnlyItsSpan(t *testing.T) {
	f := withPast(t)
	f.Table.History.Keep = parse.Span{Length: 36 * time.Hour}
	f.Use(f.Table)
	f.syncAt(72)
	f.want("SELECT zip FROM s_contacts_versions", "[[101]]")
	f.reopenAfter("CREATE TABLE mine (a)")
	f.want("SELECT since FROM _history", "[[2026-03-22T00:00:00.000Z]]")

	saved, err := storage.Inspect(f.Path())
	must(t, err)
	if h := saved.History["s_contacts"]; h.Table != "s_contacts_versions" || h.Versions != 1 || h.Bytes < 80 || h.Bytes > 200 || !h.Since.Equal(t0.Add(36*time.Hour)) {
		t.Errorf("%+v", h)
	}
}

func TestHistoryThatIsOffKeepsNothingAndCanStartAgain(t *testing.T) {
	f := withPast(t)
	f.Table.History.Off = true
	f.Use(f.Table)
	enginetest.WantWords(t, fmt.Sprint(f.Change.Warnings), "history is off", "2 versions")
	f.syncAt(72, contact(1, "ann@example.com", 200))
	f.want("SELECT zip, _since, (SELECT count(*) FROM _history), (SELECT count(*) FROM sqlite_schema WHERE name GLOB '*versions*') FROM s_contacts", "[[200 <nil> 0 0]]")

	f.Table.History.Off = false
	f.Use(f.Table)
	f.syncAt(96)
	f.syncAt(120, contact(1, "ann@example.com", 201))
	f.want("SELECT zip, _valid_from FROM s_contacts_versions", "[[200 2026-03-24T12:00:00.000Z]]")
}

func TestVersionsThatWereEditedStartTheHistoryAgain(t *testing.T) {
	enginetest.Slow(t)
	for _, c := range []struct{ edit, words, kept, versions string }{
		{"DROP TABLE s_contacts_versions", "dropped", "", ""},
		{"ALTER TABLE s_contacts_versions RENAME TO s_contacts_versions_old", "renamed", "s_contacts_versions_old", ""},
		{"ALTER TABLE s_contacts_versions DROP COLUMN email", "lost 1 column (email)", "s_contacts_versions", ""},
		{"ALTER TABLE s_contacts_versions RENAME COLUMN _valid_to TO ended", "set_aside", "s_contacts_versions_set_aside", ""},
		{"DELETE FROM s_contacts_versions WHERE zip = 100", "deleted", "", ""},
		{"DROP TABLE s_contacts_versions; CREATE TABLE s_contacts_versions AS SELECT 100 AS zip UNION SELECT 101", "lost", "s_contacts_versions", "_2"},
		{"DROP TABLE s_contacts_versions; CREATE VIEW s_contacts_versions AS SELECT 1", "dropped", "", "_2"},
	} {
		f := withPast(t)
		f.reopenAfter(c.edit)
		enginetest.WantWords(t, fmt.Sprint(f.Change.Warnings), c.words, "starts again")
		f.want("SELECT count(*) FROM _history", "[[0]]")
		if c.kept != "" {
			f.want("SELECT zip FROM "+c.kept+" ORDER BY 1", "[[100] [101]]")
		}
		f.syncAt(72)
		f.syncAt(96, contact(1, "ann@example.com", 200))
		f.want("SELECT email, _valid_to FROM s_contacts_versions"+c.versions+" WHERE zip = 102", "[[ann@example.com 2026-03-24T12:00:00.000Z]]")
		f.want("SELECT count(*) FROM pragma_index_list('s_contacts_versions"+c.versions+"')", "[[2]]")
	}
}

func TestHarmlessEditsKeepTheHistory(t *testing.T) {
	f := withPast(t)
	f.Put(72, `{"id": 2, "phone": "555"}`)
	f.reopenAfter("ALTER TABLE s_contacts_versions ADD COLUMN note; DROP INDEX _versions_by_key_s_contacts; VACUUM")
	f.want("SELECT since, (SELECT count(*) FROM pragma_index_list('s_contacts_versions')) FROM _history", "[[2026-03-20T12:00:00.000Z 2]]")
}

func TestAStreamNamedLikeVersionsLosesNothing(t *testing.T) {
	f := withPast(t)
	own, namesake := f.Table, storage.Table{Source: "s", Stream: contacts}
	namesake.Stream.Name = "contacts_versions"
	f.Use(namesake)
	f.syncAt(72, contact(7, "bo@example.com", 700))
	own.History.Off = true
	f.want("SELECT zip FROM s_contacts_versions_2 ORDER BY 1", "[[100] [101]]")
	must(t, f.Privacy.Forget(storage.Request{Kind: sources.LeadID, Value: "1"}))
	f.want("SELECT count(*) FROM s_contacts_versions_2", "[[0]]")
	f.Use(own)
	f.want("SELECT id, zip FROM s_contacts_versions", "[[7 700]]")
}

func TestForgettingReachesEveryVersionAndNobodyElse(t *testing.T) {
	enginetest.Slow(t)
	byEmailOnly := contacts
	byEmailOnly.People = sources.People{AnyEmail: true}
	for _, c := range []struct {
		stream sources.Stream
		email  string
	}{
		{contacts, "Ann@new.example"},
		{contacts, "ann@old.example"},
		{byEmailOnly, "ann@new.example"},
	} {
		f := newFile(t, c.stream)
		f.syncAt(0, contact(1, "none@example.com", 1), contact(2, "none@example.com", 2))
		f.syncAt(1, contact(1, "ann@old.example", 1), contact(2, "bo@example.com", 2))
		f.syncAt(2, contact(1, "ann@new.example", 1))
		must(t, f.Privacy.Forget(storage.Request{Kind: sources.Email, Value: c.email}))
		f.want("SELECT id, email FROM s_contacts UNION ALL SELECT id, email FROM s_contacts_versions", "[[2 bo@example.com] [2 none@example.com]]")
		if content, _ := os.ReadFile(f.Path()); bytes.Contains(content, []byte("ann@")) {
			t.Errorf("forgetting %s left an email in the file", c.email)
		}
		f.reopenAfter("CREATE TABLE mine (a)")
		f.want("SELECT count(*) FROM _history", "[[1]]")
	}
}

func TestExcludingAndRetypingReachVersions(t *testing.T) {
	f := withPast(t)
	f.Table.Exclude = sources.Exclusion{"email"}
	f.Table.Stream.Columns = []row.Column{contacts.Columns[0], {Name: "zip", Type: row.Text}}
	f.Use(f.Table)
	f.syncAt(72, `{"id": 1, "zip": "102"}`)
	f.syncAt(96, `{"id": 1, "zip": "00601"}`)
	f.syncAt(120, `{"id": 1, "zip": "103"}`)
	f.want("SELECT quote(zip), email FROM s_contacts_versions", "[['100' <nil>] ['101' <nil>] ['102' <nil>] ['00601' <nil>]]")

	f.Table.Stream.Columns = []row.Column{contacts.Columns[0], contacts.Columns[2]}
	f.Use(f.Table)
	f.syncAt(144, `{"id": 1, "zip": 103}`)
	f.want("SELECT quote(zip) FROM s_contacts_versions", "[[100] [101] [102] ['00601']]")
	f.want("PRAGMA integrity_check", "[[ok]]")
	if warnings := strings.Join(f.Change.Warnings, ""); strings.Contains(warnings, "by hand") {
		t.Error(warnings)
	}
}
