package storage_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"tapdeck/internal/span"
	"tapdeck/sources"
	"tapdeck/sources/row"
	"tapdeck/storage"
	"tapdeck/sync/enginetest"
)

func TestAnOlderCopyNeverOverwritesANewerOne(t *testing.T) {
	f := newFile(t, things)
	f.Put(2, `{"id":1,"count":2,"note":"x"}`, `{"id":2,"count":2}`)
	f.Put(1, `{"id":1,"count":1}`, `{"id":3,"count":1}`)
	f.want("SELECT id, count, note FROM s_things", "[[1 2 x] [2 2 <nil>] [3 1 <nil>]]")
	f.Put(3, `{"id":1,"count":3}`, `{"id":1,"count":4}`)
	f.want("SELECT count, note FROM s_things WHERE id = 1", "[[4 <nil>]]")
	if f.Change.Rows != 3 {
		t.Errorf("counted %d rows, want 3", f.Change.Rows)
	}
}

func TestAPartialRowKeepsWhatWasNotAskedFor(t *testing.T) {
	f := newFile(t, things)
	f.Put(1, `{"id":1,"count":1,"note":"x"}`, `{"id":2,"count":1}`)
	must(t, f.Try(2, true, `{"id":1}`, `{"id":2,"count":5}`))
	must(t, f.Commit())
	f.want("SELECT count, note FROM s_things", "[[<nil> x] [5 <nil>]]")
}

func TestValuesAreKeptExactly(t *testing.T) {
	f := newFile(t, things)
	for i, value := range []string{`12`, `"12"`, `9007199254740993`, `0.1`, `true`, `""`, `"007"`, `123456789012345678901`, `{"a": [1]}`, `"a\u0000b"`} {
		f.Put(1, fmt.Sprintf(`{"id":%d,"free":%s}`, i, value))
	}
	f.want("SELECT quote(free) FROM s_things WHERE id < 9", `[[12] ['12'] [9007199254740993] [0.1] [1] [''] ['007'] ['123456789012345678901'] ['{"a": [1]}']]`)
	f.want("SELECT hex(free) FROM s_things WHERE id = 9", "[[610062]]")
	f.Put(1, `{"id":20,"count":"many"}`, `{"id":21,"count":"007"}`, `{"id":22,"count":123456789012345678901}`, `{"id":23,"count":7.5,"at":"soon"}`)
	f.want("SELECT count, at FROM s_things WHERE id >= 20", "[[many <nil>] [007 <nil>] [123456789012345678901 <nil>] [7.5 soon]]")
}

func TestColumnNamesNeverChange(t *testing.T) {
	f := newFile(t, things)
	f.Put(1, `{"id":1,"Lead ID":1,"leadId":2,"a\"; DROP TABLE x; --":3,"_as_of":4,"名前":5,"???":6}`)
	must(t, f.Close())
	f.Open(f.Table)
	f.Put(1, `{"id":2,"lead_id":7,"leadId":8}`)
	if got := fmt.Sprint(f.Change.NewColumns); got != "[lead_id_3]" {
		t.Errorf("announced %s", got)
	}
	f.want("SELECT lead_id, lead_id_2, lead_id_3, a_drop_table_x, as_of, 名前, field FROM s_things", "[[1 2 <nil> 3 4 5 6] [<nil> 8 7 <nil> <nil> <nil> <nil>]]")
	f.want("SELECT source_name, type FROM _columns WHERE column_name = 'lead_id'", "[[Lead ID any]]")
}

func TestFieldsPastTheLastColumnGoToExtra(t *testing.T) {
	enginetest.Slow(t)
	f := newFile(t, things)
	var wide strings.Builder
	for i := range storage.MaxColumns - 3 {
		fmt.Fprintf(&wide, `"f%d":%d,`, i, i)
	}
	f.Put(1, `{`+wide.String()+`"id":1,"x":"a\"b","y":[1],"z":true}`, `{"id":2}`)
	f.want("SELECT f1496, _extra ->> 'x', _extra -> 'y', _extra -> 'z' FROM s_things", `[[1496 a"b [1] true] [<nil> <nil> <nil> <nil>]]`)
	must(t, f.Try(2, true, `{"id":2,"x":1.5}`, `{"id":1}`))
	must(t, f.Commit())
	f.want("SELECT _extra ->> 'x', _extra -> 'y' FROM s_things", `[[<nil> [1]] [1.5 <nil>]]`)
}

func TestEverNewFieldNamesAreRefused(t *testing.T) {
	enginetest.Slow(t)
	f := newFile(t, things)
	var err error
	for round := 0; err == nil && round < 30; round++ {
		var row strings.Builder
		for i := range 1000 {
			fmt.Fprintf(&row, `"f%d_%d":1,`, round, i)
		}
		err = f.Try(1, false, "{"+row.String()+`"id":1}`)
	}
	wantError(t, err, "20000 different field names")
}

func TestABadKeyIsNamedAndARollbackUndoesAll(t *testing.T) {
	f := newFile(t, things)
	f.Put(1, `{"id":1}`)
	for row, words := range map[string]string{`{"count":1}`: "without its key", `{"id":"abc"}`: "not a whole number"} {
		must(t, f.Try(1, false, `{"id":2,"new":1}`))
		wantError(t, f.Try(1, false, row), "s_things", words)
		must(t, f.Rollback())
	}
	f.Put(1, `{"id":3,"new":3}`)
	f.want("SELECT id, new FROM s_things", "[[1 <nil>] [3 3]]")
	if f.Change.Rows != 2 {
		t.Errorf("counted %d rows, want 2", f.Change.Rows)
	}
}

// removeAbsent ends a read that began at hour 2.
func (f *file) removeAbsent(scope row.Scope) {
	f.T.Helper()
	_, err := f.RemoveAbsent(f.Table.Name(), scope, t0.Add(2*time.Hour), nil)
	must(f.T, err)
	must(f.T, f.Commit())
}

func TestOnlyTheAbsentRowsInScopeAreRemoved(t *testing.T) {
	f := newFile(t, things)
	record := func(id, day, count int) string {
		return fmt.Sprintf(`{"id":%d,"at":"2026-03-%02dT00:00:00Z","count":%d}`, id, day, count)
	}
	f.Put(1, record(1, 1, 1), record(2, 1, 1), record(3, 1, 2), record(4, 2, 1))
	day := time.Date(2026, 3, 1, 0, 0, 0, 0, time.UTC)
	scope := row.Scope{Window: span.Range{From: day, To: day.AddDate(0, 0, 1)}, Only: row.Match{Column: "count", Values: []int64{1, 9}}}
	absence, err := f.Absent("s_things", scope, t0.Add(2*time.Hour))
	if want := (storage.Share{Absent: 2}); err != nil || absence.Partitions[""] != want {
		t.Errorf("a read without rows left %+v (%v), want %+v", absence, err, want)
	}
	f.want("SELECT count(*) FROM s_things", "[[4]]")
	f.Put(2, record(1, 1, 1))
	f.removeAbsent(scope)
	f.want("SELECT id FROM s_things ORDER BY 1", "[[1] [3] [4]]")
}

func TestAnEntityIsGoneUntilItReturns(t *testing.T) {
	entities := things
	entities.Entity = true
	f := newFile(t, entities)
	f.Put(1, `{"id":1}`, `{"id":2}`)
	f.Put(2, `{"id":1}`)
	f.removeAbsent(row.Scope{})
	f.removeAbsent(row.Scope{})
	f.want("SELECT id FROM s_things", "[[1]]")
	f.want("SELECT id, _deleted_at FROM s_things_versions", "[[2 2026-03-20T14:00:00.000Z]]")
	f.Put(3, `{"id":2}`)
	f.want("SELECT id, _deleted_at FROM s_things", "[[1 <nil>] [2 <nil>]]")
}

func TestViewsTypeTheirMembersAndSurviveBadJSON(t *testing.T) {
	f := newFile(t, things)
	fields := []row.Column{{Name: "N", Type: row.Integer}, {Name: "n", Type: row.Boolean}, {Name: `it's "at"`, Type: row.Time}}
	f.Use(storage.Table{Source: "s", Stream: things, Columns: []row.Column{{Name: "more", Type: row.JSON}}, Views: []sources.View{
		{Name: "Things", Keep: []string{"id"}, JSON: "more", Fields: fields},
		{Name: "items", KeyAs: "thing_id", JSON: "more", Each: true, Fields: fields[:1]},
	}})
	f.Put(1, `{"id":1,"more":{"N":"12","n":"True","it's \"at\"":"2025-02-03T04:05:06-0800"}}`, `{"id":2,"more":{"N":"12b","n":0,"it's \"at\"":"never"}}`,
		`{"id":3,"more":"not JSON"}`, `{"id":4,"more":[{"N":5},7]}`)
	f.want("SELECT quote(n), quote(n_2), it_s_at FROM s_things_2 WHERE id < 4", "[[12 1 2025-02-03T12:05:06Z] ['12b' 0 never] [NULL NULL <nil>]]")
	f.want("SELECT n, position FROM s_items WHERE thing_id = 4", "[[5 1] [<nil> 2]]")
}
