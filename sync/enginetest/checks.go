package enginetest

import (
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"tapdeck/internal/clock/clocktest"
	"tapdeck/sources"
	"tapdeck/sources/row"
	"tapdeck/sync"
)

func checkDeclaration(tb testing.TB, s Subject, stream sources.Stream) {
	if stream.Doc == "" {
		tb.Error("Doc does not say what a row is")
	}
	for _, name := range stream.Key {
		if !slices.ContainsFunc(stream.Columns, func(c row.Column) bool { return c.Name == name }) {
			tb.Errorf("the key %s is not among the Columns", name)
		}
	}
	if err := newTrial(tb, s, stream).Refusal(); err != nil {
		tb.Error(err)
	}
}

// checkStops stops a first sync at each of its writes in turn, and then stops one sync again and again.
func checkStops(tb testing.TB, s Subject, stream sources.Stream) {
	resumed := func(t *trial, when string) {
		t.wantExact(when)
		if t.account.Resumed != nil {
			t.account.Resumed(tb)
		}
		if tb.Failed() {
			tb.Fatal("that was", when)
		}
	}
	for n := 1; ; n++ {
		t, when := newTrial(tb, s, stream), fmt.Sprint("after a stop at write ", n)
		if t.SyncUntilWrite(n) {
			t.wantExact("after a whole sync")
			break
		}
		t.wantHonestCoverage(when)
		t.MustSync()
		resumed(t, when+" and a resume")
		t.stopClock()
	}
	t := newTrial(tb, s, stream)
	if t.SyncWithStops(func() { t.wantHonestCoverage("after several stops") }) == 0 {
		tb.Error("the sync was never stopped")
	}
	resumed(t, "after many stops")
	for _, restart := range []bool{false, true} {
		t.Options.RestartBackfill = restart
		t.MustSync()
		t.wantNoVersions(fmt.Sprint("after another sync, with restart ", restart))
	}
}

// checkOddReplies gives each request of a first sync, and then of a later one, each of the odd replies.
func checkOddReplies(tb testing.TB, s Subject, stream sources.Stream) {
	t := newTrial(tb, s, stream)
	if t.proxy == nil {
		tb.Skip("the source makes no requests")
	}
	for given := map[int]int{}; ; t = newTrial(tb, s, stream) {
		if !t.syncThroughOddReplies(given, false) {
			break
		}
		t.stopClock()
	}
	for given, more := map[int]int{}, true; more; {
		more = t.syncThroughOddReplies(given, true)
	}
}

// syncThroughOddReplies makes one run, and reports whether any odd reply was left to give.
func (t *trial) syncThroughOddReplies(given map[int]int, held bool) bool {
	t.proxy.arm(given)
	err := t.Sync()
	last := t.proxy.disarm()
	when := fmt.Sprintf("after %s in %s sync", last, map[bool]string{false: "a first", true: "a later"}[held])
	switch _, failed := errors.AsType[*sync.Incomplete](err); {
	case err != nil && (!failed || last.name == ""):
		t.tb.Fatalf("%s: %v", when, err)
	case !held && t.account.TrustsEmpty && last.name == emptyList:
		return true
	case failed:
		t.wantHonestCoverage(when)
		if held {
			t.wantExact(when + ", which failed")
		}
		t.MustSync()
		when += ", which failed, and a sound one"
	}
	t.wantExact(when)
	return last.name != ""
}

// dispensable picks a row that is not the last of its partition, whose loss would rightly stay pending.
func (t *trial) dispensable(rows []Row) Row {
	for i, row := range rows {
		if slices.ContainsFunc(rows[i+1:], func(other Row) bool { return other[t.stream.Partition] == row[t.stream.Partition] }) {
			return row
		}
	}
	return rows[0]
}

// checkDeletions takes one row from the service, and then all of them.
func checkDeletions(tb testing.TB, s Subject, stream sources.Stream) {
	var feeds []string
	if stream.DeletedBy != nil {
		feeds = []string{stream.DeletedBy.Stream}
	}
	t := newTrial(tb, s, stream, feeds...)
	promised := stream.DeletedBy != nil || stream.Entity && stream.Kind == sources.Snapshot
	if t.account.Delete == nil {
		if promised {
			tb.Fatal("the stream promises to notice deletions, so its account needs Delete")
		}
		tb.Skip("the stream does not notice deletions")
	}
	t.MustSync()
	t.Options.RestartBackfill = !promised
	syncWithout := func(rows []Row) {
		for _, row := range rows {
			t.account.Delete(row)
		}
		if fake, isFake := t.Options.Clock.(*clocktest.Fake); isFake {
			fake.Advance(time.Minute)
		}
		t.MustSync()
	}
	if rows := slices.Clone(t.account.Rows()); len(rows) > 1 {
		syncWithout([]Row{t.dispensable(rows)})
		if len(t.account.Rows()) >= len(rows) {
			tb.Fatal("Delete took no row from the account")
		}
		t.wantExact("after one deletion")
	}
	if stream.DeletedBy != nil {
		return // A feed names each row that went, which is proof enough for any number.
	}
	rest := slices.Clone(t.account.Rows())
	syncWithout(rest)
	t.want(rest, "after the loss of every row")
	if t.Status(t.table).PendingDeletions.Rows == 0 {
		tb.Error("the loss of every row is not shown as pending deletion")
	}
	t.Options.RestartBackfill, t.Options.AcceptDeletions = false, true
	t.MustSync()
	t.want(nil, "after the loss of every row was accepted")
}
