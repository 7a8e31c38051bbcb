package ui_test

import (
	"testing"
	"time"

	"tapdeck/sources"
	"tapdeck/sources/row"
	"tapdeck/storage"
	"tapdeck/sync/enginetest"
)

func TestExploreReadsThePast(t *testing.T) {
	enginetest.Slow(t)
	s := newScreen(t, 1)
	db, err := storage.Open(s.options.Database)
	if err == nil {
		_, err = db.Define(storage.Table{Source: "crm", Stream: sources.Stream{
			Name: "deals", Key: []string{"id"}, Entity: true, Columns: []row.Column{{Name: "id", Type: row.Integer}, {Name: "stage", Type: row.Text}},
		}})
	}
	if err != nil || db.Commit() != nil || db.Close() != nil {
		t.Fatal("no file: ", err)
	}
	ago := func(days time.Duration) string {
		return "'" + busySnapshot().Now.Add(-days*24*time.Hour).UTC().Format(row.MillisLayout) + "'"
	}
	for _, statement := range []string{
		"INSERT INTO _history (table_name, since) VALUES ('crm_deals', " + ago(5) + ")",
		"INSERT INTO crm_deals (id, stage, _as_of, _since) VALUES (1, 'signed', " + ago(1) + ", " + ago(1) + ")",
		"INSERT INTO crm_deals_versions (id, stage, _valid_from, _valid_to) VALUES (1, 'pitched', " + ago(5) + ", " + ago(1) + ")",
	} {
		enginetest.Query(t, s.options.Database, statement)
	}
	s.patient = true
	s.press("4", "/", "crm_deals", "enter", "v").wantWords("changes in 7 days", "changed", "pitched", "signed")
	s.press("v").wantWords("versions of 1", "row 1 of 2")
	s.press("esc", "esc", "enter").wantWords("signed").press("a", "2d", "enter").wantWords("as of", "pitched")
	if got := s.run("SELECT stage FROM crm_deals").press("s").exported(); got != "stage pitched" {
		t.Errorf("exported %q", got)
	}
	s.press("a", "ctrl+u", "9d", "enter").wantWords("earliest")
	s.press("a", "ctrl+u", "enter").wantWords("signed")
}
