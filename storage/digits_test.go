package storage_test

import (
	"testing"

	"tapdeck/sources/row"
)

const longAmount = "12345678901234567.89"

func TestDigitsStayBesideANumberForAsLongAsItDoes(t *testing.T) {
	f := newFile(t, places(row.Integer, row.Number).Stream)
	const digits = "SELECT _extra FROM s_places ORDER BY id"
	f.Put(1, `{"id":1,"zip":`+longAmount+`,"free":0.33333333333333333333}`, `{"id":2,"zip":"`+longAmount+`"}`, `{"id":3,"zip":1.5}`)
	f.want("SELECT count(*) FROM s_places WHERE zip BETWEEN 1.2e16 AND 1.3e16", "[[2]]")
	f.want("SELECT _extra ->> 'zip', _extra ->> 'free' FROM s_places", "[["+longAmount+" 0.33333333333333333333] ["+longAmount+" <nil>] [<nil> <nil>]]")

	must(t, f.Try(2, true, `{"id":1,"zip":7}`, `{"id":3,"zip":8}`))
	must(t, f.Try(2, true, `{"id":2,"free":1}`))
	must(t, f.Try(0, true, `{"id":2,"zip":0.11111111111111111111}`))
	must(t, f.Commit())
	f.want(digits, `[[{"free":"0.33333333333333333333"}] [{"zip":"`+longAmount+`"}] [<nil>]]`)

	must(t, f.Try(3, true, `{"id":2}`, `{"id":3,"zip":`+longAmount+`}`))
	f.Put(3, `{"id":1,"free":2}`)
	f.wantIntact()
	f.want(digits, `[[<nil>] [<nil>] [{"zip":"`+longAmount+`"}]]`)
}

func TestADeletionKeepsTheDigitsThatTheRowHad(t *testing.T) {
	stream := places(row.Integer, row.Number).Stream
	stream.Mutable = true
	f := newFile(t, stream)
	f.Put(1, `{"id":1,"zip":`+longAmount+`}`, `{"id":2,"zip":`+longAmount+`}`, `{"id":3,"zip":`+longAmount+`}`)
	rows := f.Decoder()
	rows.AsOf, rows.DeletedAt = t0.AddDate(0, 0, 1), "gone"
	for _, object := range []string{`{"id":1,"gone":"yes"}`, `{"id":2,"gone":"yes","zip":0}`, `{"id":3}`} {
		must(t, rows.Row(t.Context(), []byte(object)))
	}
	must(t, rows.Flush(t.Context()))
	must(t, f.Commit())
	f.want("SELECT id, _extra ->> 'zip' FROM s_places", "[[3 <nil>]]")
	f.want("SELECT id, _extra ->> 'zip' FROM s_places_versions", "[[1 "+longAmount+"] [2 "+longAmount+"]]")
}

func TestDigitsSurviveEveryChangeOfType(t *testing.T) {
	f := newFile(t, places(row.Integer, row.Text).Stream)
	f.Put(1, `{"id":1,"zip":"`+longAmount+`"}`, `{"id":2,"zip":"9.5"}`, `{"id":3}`)
	for _, through := range [][]row.Type{{row.Number}, {row.Number, row.Any}} {
		for _, kind := range through {
			f.Use(places(row.Integer, kind))
			f.wantIntact()
			f.want("SELECT id, _extra ->> 'zip' FROM s_places WHERE zip < 1e17 ORDER BY zip", "[[2 <nil>] [1 "+longAmount+"]]")
		}
		f.Use(places(row.Integer, row.Text))
		f.wantIntact()
		f.want("SELECT quote(zip), _extra FROM s_places", "[['"+longAmount+"' <nil>] ['9.5' <nil>] [NULL <nil>]]")
	}
}

func TestAKeyOfAnyTypeKeepsItsOwnDigits(t *testing.T) {
	f := newFile(t, places(row.Any, row.Number).Stream)
	f.Put(1, `{"id":0.33333333333333333333}`, `{"id":0.33333333333333333334}`)
	f.want("SELECT id FROM s_places ORDER BY 1", "[[0.33333333333333333333] [0.33333333333333333334]]")
}
