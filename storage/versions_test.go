package storage_test

import (
	"fmt"
	"testing"
	"time"

	"tapdeck/sources"
	"tapdeck/sources/row"
	"tapdeck/storage"
)

func hour(n int) time.Time { return t0.Add(time.Duration(n) * time.Hour) }

// finish ends a pass that began so many hours after t0.
func (f *file) finish(n int) {
	f.T.Helper()
	must(f.T, f.Versions.FinishPass(f.Table.Name(), hour(n), hour(n).Add(time.Minute)))
	must(f.T, f.Commit())
}

func (f *file) pass(n int, objects ...string) {
	f.T.Helper()
	f.Put(n, objects...)
	f.finish(n)
}

func newEntities(t *testing.T) *file {
	stream := things
	stream.Entity, stream.Volatile = true, func(field string) bool { return field == "at" }
	return newFileOf(t, storage.Table{Source: "s", Stream: stream, Selection: "some"})
}

// wantPast compares each version and live row as id, values, and its hours after t0. An x marks a deletion.
func (f *file) wantPast(values, want string) {
	f.T.Helper()
	hours := func(column string) string {
		return fmt.Sprintf("coalesce((unixepoch(%s) - %d) / 3600, '')", column, t0.Unix())
	}
	f.want(fmt.Sprintf(`SELECT id, %s, span FROM (
		SELECT id, %[1]s, %[2]s || '-' || %[3]s || iif(_deleted_at ISNULL, '', 'x') AS span, _valid_to AS place FROM s_things_versions
		UNION ALL SELECT id, %[1]s, %[4]s || '-', 'z' FROM s_things) ORDER BY id, place`, values, hours("_valid_from"), hours("_valid_to"), hours("_since")), want)
	f.reopen()
	f.wantEdited()
	f.Use(f.Table)
}

func TestOnlyAChangedValueMakesAVersion(t *testing.T) {
	f := newEntities(t)
	f.Put(0, `{"id":1,"count":0}`)
	f.pass(1, `{"id":1,"count":1}`, `{"id":2}`)
	f.pass(2, `{"id":1,"count":1}`, `{"id":2}`)
	f.wantPast("count", "[[1 1 -] [2 <nil> -]]")
	f.pass(3, `{"id":1,"count":2}`, `{"id":2,"count":7}`, `{"id":3}`)
	f.pass(4, `{"id":1,"count":1}`)
	f.Put(3, `{"id":1,"count":2}`)
	f.wantPast("count", "[[1 1 1-3] [1 2 3-4] [1 1 4-] [2 <nil> 1-3] [2 7 3-] [3 <nil> 3-]]")
}

func TestValuesAreComparedAsTheyAreStored(t *testing.T) {
	stream := sources.Stream{Name: "things", Entity: true, Key: []string{"id"}, Columns: []row.Column{
		{Name: "id", Type: row.Integer}, {Name: "text", Type: row.Text}, {Name: "number", Type: row.Number}, {Name: "any", Type: row.Any}}}
	var rows []string
	for id := range 70 {
		value := []string{`5`, `"5"`, `5.0`, `"007"`, `true`, `0.1`, longAmount, `{"a":1}`, `""`, `null`}[id%10]
		rows = append(rows, fmt.Sprintf(`{"id":%d,"text":%s,"number":%[2]s,"any":%[2]s,"_sdc_extracted_at":"%%d"}`, id, value))
	}
	f := newFile(t, stream)
	for n := range 3 {
		var stamped []string
		for _, object := range rows {
			stamped = append(stamped, fmt.Sprintf(object, n))
		}
		f.pass(n, stamped...)
	}
	f.want("SELECT count(*), count(_since), (SELECT count(*) FROM s_things_versions) FROM s_things", "[[70 0 0]]")
}

func TestAColumnsFirstValuesAreNoChange(t *testing.T) {
	f := newEntities(t)
	f.pass(1, `{"id":1,"count":1}`, `{"id":2,"count":1}`, `{"id":3}`, `{"id":4}`)
	f.pass(2, `{"id":1,"count":2}`)
	f.Put(3, `{"id":4}`)
	must(t, f.Try(3, true, `{"id":1,"count":2,"tier":"a"}`))
	f.pass(3, `{"id":2,"count":2,"tier":"b"}`)
	f.reopen()
	f.Use(f.Table)
	f.pass(4, `{"id":3,"tier":"c"}`, `{"id":4,"tier":"d"}`)
	f.wantPast("count, tier", "[[1 1 a 1-2] [1 2 a 2-] [2 1 b 1-3] [2 2 b 3-] [3 <nil> c -] [4 <nil> <nil> 1-4] [4 <nil> d 4-]]")
}

func TestVolatileFieldsMakeOneVersionADay(t *testing.T) {
	f := newEntities(t)
	visit := func(n, count int) {
		f.pass(n, fmt.Sprintf(`{"id":1,"count":%d,"at":%q}`, count, hour(n).Format(time.RFC3339)))
	}
	for n := range 16 {
		visit(n, min(n, 10)/5%2)
	}
	f.wantPast("count", "[[1 0 0-1] [1 0 1-5] [1 1 5-10] [1 0 10-12] [1 0 12-]]")
	f.want("SELECT at FROM s_things", "[[2026-03-21T03:00:00Z]]")
}

func TestOnlyANewerCopyBringsADeletedRowBack(t *testing.T) {
	f := newEntities(t)
	f.pass(0, `{"id":1}`, `{"id":2,"count":1}`)
	f.Put(2, `{"id":1}`)
	f.removeAbsent(row.Scope{})
	f.finish(2)
	f.Put(1, `{"id":2,"count":9}`)
	if f.Change.Rows != 1 {
		t.Errorf("%d rows", f.Change.Rows)
	}
	f.wantPast("count", "[[1 <nil> -] [2 1 0-2x]]")
	f.pass(3, `{"id":2,"count":1}`)
	f.wantPast("count", "[[1 <nil> -] [2 1 0-2x] [2 1 3-]]")
}

func TestALateCopyDoesNotRewriteAFinishedPass(t *testing.T) {
	f := newEntities(t)
	f.pass(0, `{"id":1,"count":1}`)
	f.finish(5)
	f.pass(2, `{"id":1,"count":2}`)
	f.want("SELECT _since FROM s_things", "[[2026-03-20T17:01:00.001Z]]")
}

func TestAWiderSelectionAddsOnlyWhatIsNew(t *testing.T) {
	f := newEntities(t)
	f.pass(0, `{"id":1}`, `{"id":2}`)
	f.Table.Selection = "more"
	f.Use(f.Table)
	f.pass(4, `{"id":2}`, `{"id":3,"at":"2026-01-01T00:00:00Z"}`, `{"id":4,"at":"2026-03-20T15:00:00Z"}`)
	f.pass(5, `{"id":5}`)
	f.wantPast("count", "[[1 <nil> -] [2 <nil> -] [3 <nil> -] [4 <nil> 4-] [5 <nil> 5-]]")
}

func TestARepairMakesNoVersion(t *testing.T) {
	for _, edit := range []string{"DELETE FROM s_things", "DROP TABLE s_things", "ALTER TABLE s_things DROP COLUMN count"} {
		f := newEntities(t)
		f.pass(0, `{"id":1,"count":1}`, `{"id":2,"count":1}`)
		f.pass(1, `{"id":1,"count":2}`)
		f.byHand(edit)
		f.repair("by hand")
		f.Use(f.Table)
		f.pass(2, `{"id":1,"count":2}`, `{"id":2,"count":1}`)
		f.wantPast("count", "[[1 1 0-1] [1 2 1-] [2 1 -]]")
	}
}

func TestARollbackLosesNoLaterVersion(t *testing.T) {
	f := newEntities(t)
	f.pass(0, `{"id":1,"count":1}`)
	must(t, f.Try(1, false, `{"id":1,"count":2,"tier":"a"}`))
	must(t, f.Rollback())
	f.pass(2, `{"id":1,"count":3,"tier":"a"}`)
	f.wantPast("count", "[[1 1 0-2] [1 3 2-]]")
}

func TestAStreamKeepsItsNameFromAnothersVersions(t *testing.T) {
	f := newEntities(t)
	own, other := f.Table, f.Table
	other.Stream.Name = "things_versions"
	f.pass(0, `{"id":1,"count":1}`)
	f.pass(1, `{"id":1,"count":2}`)
	f.Use(other)
	f.pass(2, `{"id":8}`)
	f.Use(own)
	f.pass(3, `{"id":1,"count":3}`)
	f.want("SELECT id FROM s_things_versions", "[[8]]")
	f.want("SELECT count FROM s_things_versions_2", "[[1] [2]]")
}

func TestAFieldThatIsWantedAgainMakesNoVersion(t *testing.T) {
	f := newEntities(t)
	f.pass(0, `{"id":1,"count":1}`)
	for _, excluded := range []sources.Exclusion{{"count"}, nil} {
		f.Table.Exclude = excluded
		f.Use(f.Table)
	}
	f.pass(1, `{"id":1,"count":1}`)
	f.pass(2, `{"id":1}`)
	f.pass(3, `{"id":1,"count":1}`)
	f.wantPast("count", "[[1 1 0-2] [1 <nil> 2-3] [1 1 3-]]")
}

func TestALateCopyUndoesNoDeletionWhenTheServerIsAhead(t *testing.T) {
	f := newEntities(t)
	begin := func(n int) { f.Versions.BeginPass(func() time.Time { return hour(n) }) }
	begin(0)
	f.Put(100, `{"id":1}`, `{"id":2}`)
	f.finish(0)
	begin(2)
	f.Put(102, `{"id":1}`, `{"id":3}`)
	_, err := f.RemoveAbsent("s_things", row.Scope{}, hour(102), nil)
	must(t, err)
	f.Put(101, `{"id":2}`)
	f.finish(2)
	f.wantPast("count", "[[1 <nil> -] [2 <nil> 0-2x] [3 <nil> 2-]]")
}
