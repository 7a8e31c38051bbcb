package rest_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"tapdeck/sync/enginetest"
)

func TestAFilterThatLeavesOutEverythingIsNoticed(t *testing.T) {
	misread := func(t *testing.T) *trial {
		x := newTrial(t, 9)
		x.noTotal = true
		x.before = func(w http.ResponseWriter, r *http.Request) bool {
			if r.URL.Query().Has("since") {
				_, _ = w.Write([]byte("[]"))
			}
			return r.URL.Query().Has("since")
		}
		return x
	}
	t.Run("changes", func(t *testing.T) {
		x := misread(t).declare(byPage + ", " + changes)
		x.wantExact(true)
		x.edit(func() { x.orders[3].changed, x.orders[3].state = now, "paid" })
		x.wantExact(true)
		enginetest.WantWords(t, x.Log(), "WARN", `"since"`, "leaves out")
	})
	for name, cursor := range map[string]string{"from a start": changes, "windows": windows} {
		t.Run(name, func(t *testing.T) {
			misread(t).declare(byPage+", "+cursor, "start_date: 10d").wantFailure("resources.orders.cursor", "leaves out")
		})
	}
}

func TestLosingTheNewestRecordIsNoFaultOfTheFilter(t *testing.T) {
	x := newTrial(t, 9).declare(byPage + ", " + changes)
	x.orders[4].changed = now.Add(-time.Hour)
	x.wantExact(true)
	x.edit(func() { x.remove(5) })
	x.wantExact(true)
	if strings.Contains(x.Log(), "WARN") {
		t.Error("it warned")
	}
}

func TestADeletionThatAnAdditionMasksHidesNoOtherRecord(t *testing.T) {
	x := newTrial(t, 13)
	x.before = func(_ http.ResponseWriter, r *http.Request) bool {
		if number(r, "page") == 3 && x.orders[0].id == 1 {
			x.orders = append(x.orders[1:], order{14, x.clock.Now(), "new"})
		}
		return false
	}
	x.declare(byPage + ", " + changes + ", " + total).MustSync()
	x.wantExact(true)
}

func TestACounterThatMovesDuringAReadIsNotPassedOver(t *testing.T) {
	x, revisions := newTrial(t, 0), []int{3, 1, 6, 2, 5, 4}
	x.answer(func(_ http.ResponseWriter, r *http.Request) string {
		if number(r, "page") == 2 && revisions[0] == 3 {
			revisions[0], revisions[1], revisions[5] = 7, 8, 9
		}
		var records []string
		for i, revision := range revisions {
			if revision > number(r, "since") {
				records = append(records, fmt.Sprintf(`{"id": %d, "rev": %d}`, i, revision))
			}
		}
		from := min(3*max(number(r, "page")-1, 0), len(records))
		return "[" + strings.Join(records[from:min(from+3, len(records))], ",") + "]"
	})
	x.declare("path: /x, paging: {style: page, first: 1}, cursor: {field: rev, param: since}").MustSync()
	x.MustSync()
	if got := x.Query("SELECT group_concat(rev) FROM (SELECT rev FROM shop_orders ORDER BY id)")[0][0]; got != "7,8,6,2,5,9" {
		t.Errorf("the revisions are %v", got)
	}
}

func TestAnIDIsNotTakenForATime(t *testing.T) {
	x := newTrial(t, 0).answer(func(_ http.ResponseWriter, r *http.Request) string {
		return withIDs(slices.DeleteFunc([]int{900000001, 1773000000}, func(id int) bool { return id <= number(r, "after") })...)
	})
	x.declare("path: /x, cursor: {field: id, param: after}", "start_date: 2026-01-01").MustSync()
	x.WantRows("shop_orders", []enginetest.Row{{"id": int64(900000001)}, {"id": int64(1773000000)}})
}

func TestAnotherResourcesStartBoundsNothing(t *testing.T) {
	for _, typed := range []string{"new_orders", "shop_new_orders", "neworders"} {
		t.Run(typed, func(t *testing.T) {
			x := newTrial(t, 9)
			x.orders[0].changed, x.orders[1].changed = now.Add(-200*day), now.Add(-20*day)
			keys := "{key: id, " + byPage + ", " + changes + "}"
			x.Configure(fmt.Sprintf("sources: {shop: {type: rest, endpoint: %q, start_dates: {%s: 10d}, resources: {orders: %s, new_orders: %s}}}", x.url, typed, keys, keys))
			x.wantExact(true)
			if len(x.Rows("shop_new_orders")) != 7 {
				t.Error("the start does not bound its own resource")
			}
		})
	}
}

func TestAnyChangeToWhatIsAskedHasItReadAnew(t *testing.T) {
	enginetest.Slow(t)
	for _, cursor := range []string{changes, windows} {
		for _, asked := range []string{"params: {projectKey: %s}", "headers: {X-Project: %s}"} {
			t.Run(fmt.Sprint(asked, len(cursor)), func(t *testing.T) {
				x := newTrial(t, 20)
				all := x.orders
				x.noTotal = true
				x.before = func(_ http.ResponseWriter, r *http.Request) bool {
					x.orders = all
					if r.URL.Query().Get("projectKey")+r.Header.Get("X-Project") == "most" {
						x.orders = all[:18]
					}
					return false
				}
				for i, project := range []string{"most", "every", "most", "every"} {
					x.clock.Advance(time.Hour)
					x.declare(byPage+", "+cursor+", "+fmt.Sprintf(asked, project), "start_date: 10d")
					if i == 2 {
						x.MustSync()
						x.Want("SELECT count(*), (SELECT count(*) FROM shop_orders_versions) FROM shop_orders", "[[20 0]]")
					} else {
						x.wantExact(true)
					}
				}
			})
		}
	}
}

func TestARecordThatMovesToALaterWindowStays(t *testing.T) {
	x := newTrial(t, 9).declare(byPage+", "+windows, "start_date: 10d")
	x.orders[0].changed = now.Add(-time.Minute)
	x.wantExact(true)
	x.clock.Advance(5 * day)
	x.edit(func() { x.orders[0].changed = x.clock.Now().Add(-time.Hour) })
	x.wantExact(true)
}

func TestADeletionThatNoTotalShowsHidesNoRecordFromACursor(t *testing.T) {
	x := newTrial(t, 13)
	x.noTotal = true
	x.before = func(_ http.ResponseWriter, r *http.Request) bool {
		if number(r, "page") == 3 {
			x.remove(1)
		}
		return false
	}
	x.declare(byPage + ", " + changes).MustSync()
	x.wantIDs("1 2 3 4 5 6 7 8 9 10 11 12 13")
}
