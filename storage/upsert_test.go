package storage_test

import (
	"fmt"
	"testing"

	"tapdeck/sync/enginetest"
)

// hundredThings repeat their ids, also within the rows of one statement.
func hundredThings(ids, firstCount int) (objects []string) {
	for i := range 100 {
		objects = append(objects, fmt.Sprintf(`{"id":%d,"count":%d}`, i%ids, firstCount+i))
	}
	return objects
}

func TestManyRowsAtOnceAreStoredAndCountedAsOneByOne(t *testing.T) {
	f := newFile(t, things)
	f.Put(2, hundredThings(10, 0)...)
	f.Put(1, hundredThings(25, 1000)...)
	f.want("SELECT count(*), sum(count) FILTER (WHERE id < 10), sum(count) FILTER (WHERE id >= 10) FROM s_things", "[[25 945 16380]]")
	if f.Change.Rows != 25 {
		t.Errorf("it counts %d rows", f.Change.Rows)
	}
}

func TestSomebodysTriggerKeepsItsWayWithConflicts(t *testing.T) {
	f := newFile(t, things)
	f.Put(1, hundredThings(40, 0)...)
	for _, statement := range []string{"CREATE TABLE seen (kind PRIMARY KEY)", "CREATE TRIGGER note AFTER INSERT ON S_THINGS BEGIN INSERT OR IGNORE INTO seen VALUES (new.id % 2); END"} {
		enginetest.Query(t, f.Path(), statement)
	}
	f.Put(2, hundredThings(100, 0)...)
	f.want("SELECT count(*), (SELECT count(*) FROM seen) FROM s_things", "[[100 2]]")
	if f.Change.Rows != 100 {
		t.Errorf("it counts %d rows", f.Change.Rows)
	}
}
