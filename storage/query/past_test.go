package query_test

import (
	"path/filepath"
	"slices"
	"testing"
	"time"

	"tapdeck/sources"
	"tapdeck/sources/row"
	"tapdeck/storage"
	"tapdeck/storage/internal/storagetest"
	"tapdeck/storage/query"
	"tapdeck/sync/enginetest"
)

// BenchmarkAsOf has a million rows with a version each. Half of them were replaced after the time that is asked for.
func BenchmarkAsOf(b *testing.B) {
	path := filepath.Join(b.TempDir(), "past.db")
	db, err := storage.Open(path)
	if err == nil {
		_, err = db.Define(storage.Table{Source: "s", Stream: sources.Stream{Name: "leads", Key: []string{"id"}, Entity: true, Columns: []row.Column{
			{Name: "id", Type: row.Integer}, {Name: "email", Type: row.Text}, {Name: "status", Type: row.Text}, {Name: "score", Type: row.Integer},
		}}})
	}
	if err != nil || db.Commit() != nil || db.Close() != nil {
		b.Fatal("no file: ", err)
	}
	const first = "'2026-01-01T00:00:00.000Z'"
	for _, statement := range []string{
		`WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 1000000) INSERT INTO s_leads (id, email, status, score, _as_of, _since)
			SELECT i, 'lead' || i || '@example.com', 'status ' || (i % 7), i % 100, ` + first + `, printf('2026-02-%02dT00:00:00.000Z', 1 + i % 20) FROM n`,
		`INSERT INTO s_leads_versions (id, email, status, score, _as_of, _valid_from, _valid_to)
			SELECT id, email, 'new', score, _as_of, ` + first + `, _since FROM s_leads ORDER BY _since, id`,
		"INSERT INTO _history (table_name, since) VALUES ('s_leads', " + first + ")",
	} {
		enginetest.Query(b, path, statement)
	}
	for name, sql := range map[string]string{
		"group": "SELECT status, count(*), avg(score) FROM s_leads GROUP BY 1", "rows": "SELECT * FROM s_leads",
		"filter": "SELECT count(*) FROM s_leads WHERE score > 50", "count": "SELECT count(*) FROM s_leads", "key": "SELECT * FROM s_leads WHERE id = 500019",
	} {
		for when, at := range map[string]time.Time{"now": {}, "then": time.Date(2026, 2, 10, 12, 0, 0, 0, time.UTC)} {
			b.Run(name+"/"+when, func(b *testing.B) {
				for b.Loop() {
					err := query.Read(b.Context(), path, query.Request{SQL: sql, AsOf: at}, func(r *query.Result) error {
						return query.EachRow(r, func([]query.Value) error { return nil })
					})
					if err != nil {
						b.Fatal(err)
					}
				}
			})
		}
	}
}

// SQLite takes the word TRUE for a column of that name, where there is one.
func TestAColumnNamedTrueMovesNoEventInTime(t *testing.T) {
	f := storagetest.New(t, storage.Table{Source: "s", Stream: sources.Stream{Name: "answers", Key: []string{"id"}, TimeColumn: "at", Columns: []row.Column{
		{Name: "id", Type: row.Integer}, {Name: "at", Type: row.TimeMillis}, {Name: "true", Type: row.Integer},
	}}})
	f.Put(1, `{"id":1,"at":"2020-01-01T00:00:00Z","true":0}`, `{"id":2,"at":"2020-03-01T00:00:00Z","true":0}`)
	request := query.Request{SQL: "SELECT id FROM s_answers", AsOf: time.Date(2020, 2, 1, 0, 0, 0, 0, time.UTC)}
	var ids []int64
	err := query.Read(t.Context(), f.Path(), request, func(r *query.Result) error {
		return query.EachRow(r, func(values []query.Value) error {
			ids = append(ids, values[0].Int())
			return nil
		})
	})
	if err != nil || !slices.Equal(ids, []int64{1}) {
		t.Errorf("the events until then are %v, %v", ids, err)
	}
}
