package storage_test

import (
	"testing"

	"tapdeck/sources"
	"tapdeck/storage"
)

// SQLite takes the word TRUE for a column of that name, where there is one.
func TestAColumnNamedTrueHidesNoMention(t *testing.T) {
	f := newFile(t, peopleStream(sources.LeadID))
	f.Put(1, `{"id":1,"email":"ann@example.com"}`)
	f.putIn("s", things, `{"id":1,"true":0,"note":"ask ann@example.com"}`, `{"id":2,"note":"ask ann@example.com"}`)
	must(t, f.Privacy.Forget(storage.Request{Kind: sources.Email, Value: "ann@example.com"}))
	f.want(`SELECT s_things."true", note FROM s_things ORDER BY id`, "[[0 ask [forgotten]] [<nil> ask [forgotten]]]")
}
