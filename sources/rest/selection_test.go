package rest_test

import (
	"net/http"
	"slices"
	"testing"
	"time"
)

func TestANarrowerRequestDeletesNothing(t *testing.T) {
	const deleted = "SELECT group_concat(id), (SELECT count(*) FROM shop_orders) FROM (SELECT id FROM shop_orders_versions WHERE _deleted_at IS NOT NULL ORDER BY id)"
	for name, keys := range map[string]string{"whole": byPage, "changes": byPage + ", " + changes + ", " + total} {
		t.Run(name, func(t *testing.T) {
			x := newTrial(t, 20)
			all := x.orders
			x.before = func(_ http.ResponseWriter, r *http.Request) bool {
				x.orders = slices.DeleteFunc(slices.Clone(all), func(o order) bool { return r.URL.Query().Get("state") == "open" && o.id > 12 })
				return false
			}
			sync := func(params string, remove ...int64) {
				x.edit(func() { all = slices.DeleteFunc(all, func(o order) bool { return slices.Contains(remove, o.id) }) })
				x.clock.Advance(time.Hour)
				x.declare(keys + ", params: {" + params + "}").MustSync()
			}
			sync("state: all")
			sync("state: open")
			sync("state: open")
			x.Want(deleted, "[[<nil> 20]]")
			sync("state: open, per_page: 50, timeout: 30", 3, 15)
			x.Want(deleted, "[[3 19]]")
			sync("state: all")
			x.Want(deleted, "[[3,15 18]]")
		})
	}
}
