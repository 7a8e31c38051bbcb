package storage_test

import (
	"testing"

	"tapdeck/sources"
	"tapdeck/sources/row"
	"tapdeck/storage"
	"tapdeck/sync/enginetest"
)

func places(id, zip row.Type) storage.Table {
	columns := []row.Column{{Name: "id", Type: id}, {Name: "zip", Type: zip}}
	return storage.Table{Source: "s", Stream: sources.Stream{Name: "places", Kind: sources.Cursor, Key: []string{"id"}, Columns: columns, Joins: []string{"zip"}}}
}

// wantIntact reopens the file, which must not take our own changes for a user's.
func (f *file) wantIntact() {
	f.T.Helper()
	must(f.T, f.Close())
	f.Open(f.Table)
	f.want("PRAGMA integrity_check", "[[ok]]")
}

func TestAColumnThatBecomesTextKeepsItAsSentAndFindsIt(t *testing.T) {
	f := newFile(t, places(row.Integer, row.Number).Stream)
	f.Put(1, `{"id":1,"zip":601}`, `{"id":2,"zip":0.30000000000000004}`, `{"id":3,"zip":"007"}`, `{"id":4}`)
	must(t, f.Index(t.Context(), "s_places"))
	must(t, f.Commit())
	enginetest.Query(t, f.Path(), "CREATE VIEW mine AS SELECT zip FROM s_places")

	f.Use(places(row.Text, row.Text))
	if len(f.Change.Warnings) != 2 {
		t.Errorf("warned %q", f.Change.Warnings)
	}
	f.Put(2, `{"id":"4","zip":"12.50"}`, `{"id":"05","zip":"00601"}`)
	f.wantIntact()
	f.want("SELECT quote(id), quote(zip) FROM s_places ORDER BY rowid", "[['1' '601'] ['2' '0.30000000000000004'] ['3' '007'] ['4' '12.50'] ['05' '00601']]")
	f.want("SELECT count(*) FROM mine WHERE zip = '00601' OR zip = '007' OR zip = 601", "[[3]]")
	f.want("SELECT type FROM _columns ORDER BY rowid", "[[text] [text]]")
}

func TestAColumnThatBecomesANumberComparesAsOne(t *testing.T) {
	for first, want := range map[string]string{"9": "[[9] [10] [100]]", "009": "[['009'] [10] [100]]"} {
		f := newFile(t, places(row.Text, row.Text).Stream)
		f.Put(1, `{"id":"1","zip":"`+first+`"}`, `{"id":"2","zip":"10"}`, `{"id":"3"}`)
		f.Use(places(row.Integer, row.Integer))
		f.Put(2, `{"id":3,"zip":100}`)
		f.wantIntact()
		f.want("SELECT quote(zip) FROM s_places ORDER BY id", want)
	}
}

func TestAColumnThatTakesSeveralTypesKeepsEach(t *testing.T) {
	f := newFile(t, places(row.Integer, row.Integer).Stream)
	f.Put(1, `{"id":1,"zip":601}`)
	_, err := f.Define(places(row.Integer, row.Text))
	must(t, err)
	must(t, f.Rollback())
	f.Use(places(row.Any, row.Any))
	f.Put(2, `{"id":2,"zip":"00601"}`)
	f.wantIntact()
	f.want("SELECT quote(zip) FROM s_places WHERE id IN ('1', 2)", "[[601] ['00601']]")
}

func TestANumberWithMoreDigitsThanAFloatHasIsStillANumber(t *testing.T) {
	f := newFile(t, places(row.Number, row.Number).Stream)
	f.Put(1, `{"id":1,"zip":0.33333333333333333333,"free":1.00000000000000000001e1}`, `{"id":2,"zip":7.5,"free":9}`, `{"id":3,"zip":12}`)
	f.want("SELECT max(zip), min(zip) = 1.0 / 3, max(free) FROM s_places", "[[12 1 10]]")
	wantError(t, f.Try(2, false, `{"id":0.33333333333333333333}`), "id", "more digits")
}

func TestFormat1sLongFractionsBecomeNumbers(t *testing.T) {
	f := newFile(t, places(row.Integer, row.Number).Stream)
	f.Put(1, `{"id":1}`, `{"id":2,"zip":12}`, `{"id":3,"zip":123456789012345678901}`)
	must(t, f.Close())
	enginetest.Exec(t, f.Path(), `UPDATE s_places SET zip = CAST('0.33333333333333333333' AS BLOB) WHERE id = 1;`+toFormat1)
	f.Open(f.Table)
	f.want("SELECT zip FROM s_places ORDER BY 1", "[[0.3333333333333333] [12] [123456789012345678901]]")
	f.wantIntact()
	f.want("SELECT _extra ->> 'zip' FROM s_places ORDER BY id", "[[0.33333333333333333333] [<nil>] [<nil>]]")
}
