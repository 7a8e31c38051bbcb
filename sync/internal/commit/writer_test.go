package commit_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"testing"
	"testing/synctest"
	"time"

	"tapdeck/internal/clock"
	"tapdeck/sources"
	"tapdeck/sources/row"
	"tapdeck/storage"
	"tapdeck/sync/internal/commit"
)

var errDisk = errors.New("the disk is full")

// faulty fails the calls that fails picks.
type faulty struct {
	commit.Sink
	fails func(call string) bool
}

func (s faulty) Write(table string, b *row.Batch) (storage.Change, error) {
	if s.fails("write " + table) {
		return storage.Change{}, errDisk
	}
	return s.Sink.Write(table, b)
}

func (s faulty) Save(b storage.Bookmark) error {
	if s.fails("save") {
		return errDisk
	}
	return s.Sink.Save(b)
}

func (s faulty) Commit() error {
	if s.fails("commit") {
		return errDisk
	}
	return s.Sink.Commit()
}

func (f *file) wantError(got, want error) {
	f.Helper()
	if !errors.Is(got, want) {
		f.Errorf("got the error %v, want %v", got, want)
	}
}

func TestABookmarkCommitsTheRowsBeforeIt(t *testing.T) {
	withFile(t, func(f *file) {
		s := f.open(table("orders"))
		s.add(1, 2)
		synctest.Wait()
		s.wantOrders("", "")
		f.check(s.checkpoint("2"))
		s.wantOrders("1,2", "2")
	})
}

func TestRowsWithoutABookmarkAreCommittedSoonAndAtTheEnd(t *testing.T) {
	withFile(t, func(f *file) {
		s := f.open(table("orders"))
		s.add(1)
		time.Sleep(time.Second)
		s.wantOrders("1", "")
		s.add(2)
		f.restart(f.db)
		s.wantOrders("1,2", "")
	})
}

func TestAFailedCallLeavesRowsAndBookmarkAtTheLastCheckpoint(t *testing.T) {
	for _, call := range []string{"write shop_orders", "save", "commit"} {
		withFile(t, func(f *file) {
			failing := ""
			f.restart(faulty{f.db, func(c string) bool { return c == failing }})
			s := f.open(table("orders"))
			s.add(1)
			f.check(s.checkpoint("1"))
			failing = call
			s.add(2)
			f.wantError(s.checkpoint("2"), errDisk)
			failing = ""
			f.wantError(s.write(noon, false, "v", 3), errDisk)
			f.wantError(s.checkpoint("3"), errDisk)
			s.wantOrders("1", "1")
			s.wantSize(1)
		})
	}
}

func TestAnotherStreamsFailureSendsAReadBackToItsCheckpoint(t *testing.T) {
	withFile(t, func(f *file) {
		f.restart(faulty{f.db, func(call string) bool { return call == "write shop_refunds" }})
		orders, refunds := f.open(table("orders")), f.open(table("refunds"))
		orders.add(1, 2)
		refunds.add(1)
		f.wantError(orders.checkpoint("2"), commit.ErrRolledBack)
		f.wantError(refunds.status.Err(), errDisk)
		orders.wantOrders("", "")
		orders.wantSize(0)

		orders.status = &commit.Status{}
		orders.add(1, 2)
		f.check(orders.checkpoint("2"))
		orders.wantOrders("1,2", "2")
	})
}

func TestAPanicInAWriteOfNoReadCostsNoRows(t *testing.T) {
	withFile(t, func(f *file) {
		s := f.open(table("orders"))
		s.add(1)
		if f.writer.CommitAlone(func(commit.Sink) error { panic("a bug") }) == nil {
			f.Error("the panic was not reported")
		}
		f.check(s.checkpoint("1"))
		s.wantOrders("1", "1")
	})
}

func TestWhateverFailsNoBookmarkIsAheadOfItsRows(t *testing.T) {
	for seed := range uint64(5) {
		withFile(t, func(f *file) {
			dice, faults, armed := rand.New(rand.NewPCG(seed, 1)), rand.New(rand.NewPCG(seed, 2)), false
			f.restart(faulty{f.db, func(string) bool { return armed && faults.IntN(8) == 0 }})
			streams := []*stream{f.open(table("orders")), f.open(table("refunds"))}
			var sent, saved [2]int64
			armed = true
			for range 100 {
				i := dice.IntN(2)
				s := streams[i]
				sent[i]++
				err := s.write(noon, false, "v", sent[i])
				if err == nil && dice.IntN(3) == 0 {
					if err = s.checkpoint(fmt.Sprint(sent[i])); err == nil {
						saved[i] = sent[i]
					}
				}
				if err != nil {
					s.status, sent[i] = &commit.Status{}, saved[i]
				}
				synctest.Wait()
				name := s.tables.Own.Name
				f.wantQuery(`SELECT coalesce(max(json_extract(state, '$.cursor')), 0) FROM _bookmarks WHERE stream = '`+name+`'`, fmt.Sprint(saved[i]))
				f.wantQuery(fmt.Sprintf(`SELECT count(*) FROM %s WHERE id <= %d`, name, saved[i]), fmt.Sprint(saved[i]))
			}
			if min(saved[0], saved[1]) == 0 {
				f.Errorf("seed %d saved only %v", seed, saved)
			}
		})
	}
}

func TestTheJournalKeepsWhatItCouldNotWrite(t *testing.T) {
	withFile(t, func(f *file) {
		failing := true
		f.restart(faulty{f.db, func(string) bool { return failing }})
		journal := commit.NewJournal()
		end := journal.Keep(f.writer, "sync", clock.Real{})
		journal.AddRequest(sources.Request{})
		time.Sleep(1500 * time.Millisecond)
		f.wantQuery(`SELECT count(*) FROM _requests`, "0")
		f.check(f.writer.CommitAlone(func(commit.Sink) error { failing = false; return nil }))
		end("done", nil)
		f.wantQuery(`SELECT count(*) FROM _requests`, "1")
		f.wantQuery(`SELECT group_concat(result) FROM _runs`, "done")
	})
}
