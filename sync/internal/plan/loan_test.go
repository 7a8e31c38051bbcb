package plan_test

import (
	"testing"

	"tapdeck/sync/internal/plan"
)

func TestAnExtractBorrowsOnlyWhatTheSyncIsSureOfAndGivesItBack(t *testing.T) {
	synced := newStream("a", "b")
	synced.run(10)
	synced.book.ReadAgain(days(2, 3))
	synced.book.PendingDeletions = []plan.PendingDeletion{{Ranges: days(5, 6)}}
	before := encoded(t, synced.book)

	wider := newExtract(synced.book, "a", "c")
	want(t, "copied for a part that the sync lacks", plan.Borrow(wider.book, synced.book, wider.plan, between(1, 12), false), nil)
	x := newExtract(synced.book, "a")
	want(t, "copied", plan.Borrow(x.book, synced.book, x.plan, between(1, 12), false), days(1, 2, 3, 5, 6, 10))
	want(t, "read", x.run(12), days(2, 3, 5, 6, 10, 12))
	want(t, "repaid", plan.Repay(x.book).Ranges, days(1, 2, 3, 5, 6, 10))
	want(t, "its own", x.book.Timeline().Fetched, days(2, 3, 5, 6, 10, 12))
	want(t, "the sync's bookmark", encoded(t, synced.book), before)
}

func TestTheSyncTakesWhatAnExtractReadOnce(t *testing.T) {
	synced := newStream("a")
	x := newExtract(synced.book, "a")
	x.rules.End = march(6)
	x.run(10)
	want(t, "offered for more parts", plan.Offered(x.book, []string{"a", "b"}, between(1, 10)), nil)
	offered := plan.Offered(x.book, synced.plan.Parts.Names, between(1, 10))

	restarted := newStream("a")
	restarted.book.Restart()
	want(t, "taken after a restart", plan.TakeOffered(restarted.book, x.book, synced.plan.Parts.Names, offered), nil)
	want(t, "taken", plan.TakeOffered(synced.book, x.book, synced.plan.Parts.Names, offered), days(1, 6))
	want(t, "left to read", synced.run(10), days(6, 10))
	x.book.HandOver(offered)
	want(t, "offered again", plan.Offered(x.book, synced.plan.Parts.Names, between(1, 10)), nil)
}

func TestAFreshExtractCarriesOnWhereItStopped(t *testing.T) {
	x := newExtract(&plan.Bookmark{})
	x.run(11)
	x.rules.Extract.Fresh = true
	x.open(march(11))
	first, _ := x.step()
	x.book.NoteFreshWindow(first, march(11))
	want(t, "whole after one window", plan.FreshSince(x.book).IsZero(), true)

	x.open(march(11))
	second, _ := x.step()
	x.book.NoteFreshWindow(second, march(12))
	want(t, "second window", second.Window, between(1, 6))
	want(t, "earliest stamp", plan.FreshSince(x.book), march(11))
	want(t, "days later", x.run(15), days(1, 15))
}
