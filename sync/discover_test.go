package sync_test

import (
	"strings"
	"testing"
)

func TestDiscoveredStreamsTakeThePlaceOfTheirGlob(t *testing.T) {
	toy := newToy(t, "start_date: 3h, streams: [a, found_x]")
	toy.MustSync()
	toy.wantRows("toy_found_x", hours(-3, 0))
	if tables := toy.Query("SELECT group_concat(stream) FROM (SELECT stream FROM _bookmarks ORDER BY 1)"); tables[0][0] != "toy_a,toy_found_x" {
		t.Errorf("bookmarks = %v", tables)
	}

	toy.set("start_date: 3h, streams: ['*']")
	toy.MustSync()
	toy.wantRows("toy_found_y", hours(-3, 0))

	toy.set("streams: [found_z]")
	if err := toy.Sync(); err == nil || !strings.Contains(err.Error(), `no stream "found_z"; choose from found_x, found_y`) {
		t.Errorf("err = %v", err)
	}
	toy.set("streams: [found_yy]")
	toy.WantFailure("did you mean found_y?")
}
