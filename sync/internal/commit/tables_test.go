package commit_test

import (
	"errors"
	"math/rand/v2"
	"testing"
	"testing/synctest"
	"time"

	"tapdeck/storage"
	"tapdeck/sync/internal/commit"
	"tapdeck/sync/internal/plan"
)

func TestStampsOnlyRiseEvenIntoTheNextRun(t *testing.T) {
	withFile(t, func(f *file) {
		s := f.open(table("orders"))
		wantStamp := func(now time.Time, first bool, want time.Time) {
			f.Helper()
			if got := s.tables.Stamp(now, first); !got.Equal(want) {
				f.Errorf("the stamp at %v is %v, want %v", now, got, want)
			}
		}
		wantStamp(noon.Add(time.Microsecond), false, noon)
		wantStamp(noon.Add(-time.Hour), false, noon)
		wantStamp(noon, true, noon.Add(time.Millisecond))
		f.check(s.checkpoint("1"))
		f.restart(f.db)
		s = f.open(table("orders"))
		wantStamp(noon.Add(-time.Hour), true, noon.Add(2*time.Millisecond))
		wantStamp(noon.Add(time.Hour), true, noon.Add(time.Hour))
	})
}

// lose stores thirty orders, and then reads only the first of them again.
func (s *stream) lose(left int64) {
	s.add(upTo(30)...)
	since := s.tables.Stamp(noon, true)
	s.add(upTo(left)...)
	s.file.check(s.tables.Update(s.status, func(b *plan.Bookmark) {
		b.PendingDeletions = []plan.PendingDeletion{{Table: "shop_orders", Rows: 30 - left, Due: &plan.Removal{Since: since, Live: 30, Final: true}}}
	}))
}

const (
	countAndLastOrder = `SELECT count(*) || ' to ' || max(id) FROM shop_orders`
	pendingDeletions  = `SELECT json_extract(state, '$.withheld[0].rows') FROM _bookmarks`
)

func TestAFewAbsentRowsGoAtTheEndOfAPass(t *testing.T) {
	withFile(t, func(f *file) {
		s := f.open(table("orders"))
		s.lose(27)
		f.wantQuery(countAndLastOrder, "30 to 30")
		f.check(s.tables.RemoveDue(false))
		f.wantQuery(countAndLastOrder, "27 to 27")
		f.wantQuery(pendingDeletions, "")
		s.wantSize(27)
	})
}

func TestManyAbsentRowsStayUntilTheUserAccepts(t *testing.T) {
	withFile(t, func(f *file) {
		s := f.open(table("orders"))
		s.lose(10)
		f.check(s.tables.RemoveDue(false))
		f.wantQuery(countAndLastOrder, "30 to 30")
		f.wantQuery(pendingDeletions, "20")
		f.check(s.tables.Update(nil, (*plan.Bookmark).RecheckDeletions))
		f.check(s.tables.RemoveDue(true))
		f.wantQuery(countAndLastOrder, "10 to 10")
		f.wantQuery(pendingDeletions, "")
	})
}

func TestARemovalIsUndoneIfItsBookmarkCannotBeSaved(t *testing.T) {
	withFile(t, func(f *file) {
		failing := false
		f.restart(faulty{f.db, func(call string) bool { return failing && call == "save" }})
		s := f.open(table("orders"))
		s.lose(27)
		failing = true
		f.wantError(s.tables.RemoveDue(false), errDisk)
		f.wantQuery(countAndLastOrder, "30 to 30")
		f.wantQuery(pendingDeletions, "3")
		s.wantSize(30)
	})
}

// scatter sends the keys 1 to 2000 in any order, and promises more.
func (s *stream) scatter() {
	ids := upTo(2000)
	rand.New(rand.NewPCG(1, 1)).Shuffle(len(ids), func(i, j int) { ids[i], ids[j] = ids[j], ids[i] })
	for i := 0; i < len(ids); i += 100 {
		s.file.check(s.write(noon, true, "old", ids[i:i+100]...))
	}
	s.file.check(s.write(noon, true, "new", ids[1900:]...))
	synctest.Wait()
	if s.tables.Own.Rows.Load() == 2000 {
		s.file.Fatal("no rows were held back for sorting")
	}
}

func TestRowsHeldBackForSortingComeBeforeTheBookmark(t *testing.T) {
	withFile(t, func(f *file) {
		s := f.open(table("orders"))
		s.scatter()
		f.check(s.checkpoint("1"))
		f.wantQuery(countAndLastOrder, "2000 to 2000")
		f.wantQuery(`SELECT count(*) FROM shop_orders WHERE value = 'new'`, "100")
	})
}

func TestAReadThatDropsHeldRowsSavesNoBookmark(t *testing.T) {
	withFile(t, func(f *file) {
		s, stopped := f.open(table("orders")), errors.New("stopped")
		s.scatter()
		s.status.Abandon(stopped)
		f.wantError(s.checkpoint("1"), stopped)
		f.wantQuery(`SELECT count(*) FROM _bookmarks`, "0")
	})
}

func TestMovedRowsTakeTheirStampAlong(t *testing.T) {
	withFile(t, func(f *file) {
		extracted := table("orders")
		extracted.Extract = true
		from, to := f.open(extracted), f.open(table("orders"))
		from.add(1, 2)
		f.check(from.checkpoint("2"))
		f.check(to.tables.Move(func(b *plan.Bookmark, m *commit.Mover) {
			b.Cursor = []byte("2")
			m.Transfer(from.tables, to.tables, storage.Transfer{Rows: storage.Excerpt{Table: extracted}, Move: true})
		}))
		to.wantOrders("1,2", "2")
		to.wantSize(2)
		from.wantSize(0)
		f.check(to.write(to.tables.Stamp(noon.Add(-time.Hour), true), false, "newer", 1))
		f.check(to.checkpoint("3"))
		f.wantQuery(`SELECT value FROM shop_orders WHERE id = 1`, "newer")
	})
}

func TestATableThatWasDroppedByHandLosesItsPosition(t *testing.T) {
	withFile(t, func(f *file) {
		s := f.open(table("orders"))
		s.add(1, 2)
		f.check(s.checkpoint("2"))
		_, err := f.reader.ExecContext(f.Context(), `DROP TABLE shop_orders`)
		f.check(err)
		restarted, err := s.tables.Repair()
		f.check(err)
		if b := s.tables.Bookmark(); !restarted || b.Edited == "" || b.Cursor != nil {
			f.Errorf("restarted %v, edited %q, cursor %s", restarted, b.Edited, b.Cursor)
		}
	})
}
