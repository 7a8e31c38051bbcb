package storage_test

import (
	"database/sql"
	"errors"
	"testing"

	"tapdeck/internal/parse"
	"tapdeck/sources"
	"tapdeck/sources/row"
	"tapdeck/storage"
)

// peopleStream is one whose rows each link an id of the given kind to an email.
func peopleStream(kind sources.Identifier) sources.Stream {
	return sources.Stream{
		Name: "people", Key: []string{"id"},
		Columns: []row.Column{{Name: "id", Type: row.Integer}, {Name: "email", Type: row.Text}},
		People:  sources.People{Fields: map[string]sources.Identifier{"id": kind, "email": sources.Email}, Links: true},
	}
}

func (f *file) putIn(source string, stream sources.Stream, objects ...string) {
	f.T.Helper()
	f.Use(storage.Table{Source: source, Stream: stream})
	f.Put(1, objects...)
}

func TestALeadsIDIsForgottenInItsOwnAccountOnly(t *testing.T) {
	leads := peopleStream(sources.LeadID)
	f := newFile(t, leads)
	must(t, f.Hosts.Bind("s", "one.example"))
	must(t, f.Hosts.Bind("other", "two.example"))
	must(t, f.Hosts.Bind("twin", "one.example"))
	f.Put(1, `{"id":12,"email":"ann@example.com"}`)
	f.putIn("other", leads, `{"id":1,"email":"bo@example.com"}`)
	// The second time is as after a kill.
	for range 2 {
		must(t, f.Privacy.Forget(storage.Request{Kind: sources.LeadID, Value: "12"}))
	}
	f.putIn("other", leads, `{"id":12,"email":"cy@example.com"}`)
	f.putIn("twin", leads, `{"id":12}`)
	f.putIn("s", leads, `{"id":12}`, `{"id":13,"email":"cy@example.com"}`)
	f.want("SELECT id FROM other_people ORDER BY 1", "[[1] [12]]")
	f.want("SELECT id FROM s_people UNION ALL SELECT id FROM twin_people", "[[13]]")
}

func TestAnIDOfTwoPeopleIsRefused(t *testing.T) {
	activities := things
	activities.People.Fields = map[string]sources.Identifier{"count": sources.LeadID}
	for name, c := range map[string]struct {
		kind   sources.Identifier
		stream sources.Stream
		row    string
	}{
		"two leads":           {sources.LeadID, peopleStream(sources.LeadID), `{"id":12,"email":"bo@example.com"}`},
		"a lead not yet read": {sources.LeadID, activities, `{"id":1,"count":12}`},
		"two visitors":        {sources.VisitorID, peopleStream(sources.VisitorID), `{"id":12,"email":"bo@example.com"}`},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFile(t, peopleStream(c.kind))
			f.Put(1, `{"id":12,"email":"ann@example.com"}`)
			f.putIn("other", c.stream, c.row)
			wantError(t, f.Privacy.Forget(storage.Request{Kind: c.kind, Value: "12"}), "different people")
			must(t, f.Privacy.Forget(storage.Request{Kind: sources.Email, Value: "ann@example.com"}))
			f.want("SELECT count(*), (SELECT count(*) FROM s_people) FROM "+f.Table.Name(), "[[1 0]]")
		})
	}
}

func TestAnEmailInsideALongerOneIsLeft(t *testing.T) {
	f := newFile(t, peopleStream(sources.LeadID))
	f.Put(1, `{"id":1,"email":"o'neil@example.com"}`, `{"id":2,"email":"ask 'neil@example.com'"}`)
	must(t, f.Privacy.Forget(storage.Request{Kind: sources.Email, Value: "neil@example.com"}))
	f.Put(1, `{"id":3,"email":"O’Neil@example.com"}`)
	f.want("SELECT email FROM s_people ORDER BY id", "[[o'neil@example.com] [ask '[forgotten]'] [O’Neil@example.com]]")
}

func TestMergedLeadsAreOnePerson(t *testing.T) {
	f := newFile(t, peopleStream(sources.LeadID))
	f.Put(1, `{"id":1}`, `{"id":3,"email":"ann@example.com"}`, `{"id":31}`)
	merges := things
	merges.People = sources.People{Fields: map[string]sources.Identifier{"id": sources.LeadID, "count": sources.LeadID}, Links: true}
	f.putIn("s", merges, `{"id":1,"count":2}`, `{"id":2,"count":3}`, `{"id":21,"count":31}`)
	must(t, f.Privacy.Forget(storage.Request{Kind: sources.LeadID, Value: "1"}))
	f.want("SELECT id FROM s_people UNION ALL SELECT id FROM s_things", "[[31] [21]]")
}

func TestAnExcludedFieldIsClearedInSetAsideRowsToo(t *testing.T) {
	f := newFile(t, things)
	f.Put(1, `{"id":1,"count":7}`)
	byHand, err := sql.Open("sqlite3", parse.FileURI(f.Path(), ""))
	must(t, err)
	_, err = byHand.Exec("CREATE TABLE s_things_set_aside AS SELECT * FROM s_things; CREATE TABLE s_things_set_aside_2 AS SELECT id FROM s_things")
	must(t, errors.Join(err, byHand.Close()))
	f.Table.Exclude = sources.Exclusion{"count"}
	f.Table.Stream.Columns = f.Table.Exclude.Without(things.Columns)
	f.Use(f.Table)
	f.want("SELECT count(*), count(count) FROM (SELECT count FROM s_things UNION ALL SELECT count FROM s_things_set_aside)", "[[2 0]]")
}
