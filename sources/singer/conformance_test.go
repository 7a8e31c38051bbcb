//go:build unix

package singer_test

import (
	"fmt"
	"slices"
	"testing"

	"tapdeck/sources/singer"
	"tapdeck/sync/enginetest"
)

// The tap sends its whole table as a new version, whenever the table has changed.
func TestConformance(t *testing.T) {
	t.Parallel()
	enginetest.Conform(t, enginetest.Subject{
		Connector:  singer.Connector,
		Keys:       "command: [sh, tap.sh]",
		Discovered: []string{"users"},
		Account: func(h *enginetest.Harness, _ string) enginetest.Account {
			d, version := desk{h, t}, 0
			rows := []enginetest.Row{{"id": int64(1)}, {"id": int64(2)}, {"id": int64(3)}}
			publish := func() {
				version++
				script := ""
				for _, row := range rows {
					script += fmt.Sprintf("%d:%d S%[1]d ", version, row["id"])
				}
				d.write("messages", inBoth(fmt.Sprint(script, "A", version))...)
			}
			d.write("tap.sh", script)
			d.write("discovered", discovered)
			publish()
			return enginetest.Account{
				Rows: func() []enginetest.Row { return rows },
				Delete: func(gone enginetest.Row) {
					rows = slices.DeleteFunc(rows, func(row enginetest.Row) bool { return row["id"] == gone["id"] })
					publish()
				},
			}
		},
	})
}
