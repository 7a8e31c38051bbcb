//go:build unix

package e2e_test

import (
	"strings"
	"testing"
)

func TestSyncOnATerminalShowsBarsUnlessALogIsAskedFor(t *testing.T) {
	t.Parallel()
	v := startVendors(t)
	for _, args := range [][]string{{"sync"}, {"sync", "--log-level", "info"}} {
		sync := startOnTerminal(t, v.dir, args...)
		must(t, sync.cmd.Wait())
		sync.await("sync complete")
		wantsBars := len(args) == 1
		if drawn := sync.drawn(); strings.Contains(drawn, "████████████ 100%") != wantsBars || strings.Contains(drawn, "loaded") == wantsBars {
			t.Errorf("%v drew the wrong thing", args)
		}
	}
	wantExactly(t, liveRows(t, v.path()), v.whole)
}
