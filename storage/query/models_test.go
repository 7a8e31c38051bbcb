package query_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"tapdeck/sources"
	"tapdeck/storage/query"
	"tapdeck/sync/enginetest"
)

func TestAReaderAnswersFromTodaysModelsInAnOlderFile(t *testing.T) {
	models := func(factor int) []sources.Model {
		return []sources.Model{
			{Name: "scaled", SQL: fmt.Sprintf(`SELECT id * %d AS n, {{day "at"}} AS day FROM {{table "things"}}`, factor)},
			{Name: "summed", SQL: `SELECT sum(n) AS n, max(day) AS day FROM {{model "scaled"}}`},
			{Name: "taken", SQL: `SELECT 'ours' AS whose`},
		}
	}
	tokyo, err := time.LoadLocation("Asia/Tokyo")
	must(t, err)
	f := newFile(t, things)
	f.Put(1, `{"id":2,"at":"2026-03-08T20:00:00Z"}`)
	old := models(1) // Its days were in UTC, which is no reason to refuse today's.
	old[0].SQL = `SELECT id AS n, substr(at, 1, 10) AS day FROM {{table "things"}}`
	_, err = f.Views.InstallModels("s", old, tokyo)
	must(t, err)
	must(t, f.Commit())
	enginetest.Exec(t, f.Path(), "DELETE FROM _memory WHERE key = '_models_version'; DROP VIEW s_taken; CREATE VIEW s_taken AS SELECT 'mine' AS whose")
	query.RegisterModels(models(10))

	var got string
	must(t, query.Read(t.Context(), f.Path(), query.Request{SQL: "SELECT n || ' ' || day || ' ' || whose FROM s_summed, s_taken"}, func(r *query.Result) error {
		if !slices.Contains(r.Tables, "s_things") {
			t.Errorf("it reads %v", r.Tables)
		}
		return query.EachRow(r, func(row []query.Value) error {
			got = row[0].String()
			return nil
		})
	}))
	if got != "20 2026-03-09 mine" {
		t.Errorf("got %s", got)
	}
	if err := query.Read(t.Context(), f.Path(), query.Request{SQL: "CREATE TEMP TABLE x (y)"}, func(*query.Result) error { return nil }); err == nil {
		t.Error("the reader can write")
	}
	relations, err := query.Catalog(f.Path())
	if listed := slices.DeleteFunc(relations, func(r query.Relation) bool { return r.Name != "s_summed" }); err != nil || len(listed) != 1 {
		t.Errorf("the catalog has %v, %v", listed, err)
	}
	if _, rows := enginetest.Query(t, f.Path(), "SELECT n FROM s_summed"); fmt.Sprint(rows) != "[[2]]" {
		t.Errorf("the file was changed: %v", rows)
	}
}
