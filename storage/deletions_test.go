package storage_test

import (
	"math/rand/v2"
	"testing"

	"tapdeck/sources"
	"tapdeck/storage"
)

func TestDeletionsAndMergesApplyInAnyOrder(t *testing.T) {
	unmerged := things
	unmerged.Entity, unmerged.DeletedBy = true, &sources.Tombstones{Stream: "deletions", KeyColumn: "count", TimeColumn: "at"}
	entities := unmerged
	entities.MergedBy = &sources.Tombstones{Stream: "merges", KeyColumn: "id", TimeColumn: "at", IntoColumn: "count"}
	feed := func(name string) storage.Table {
		stream := things
		stream.Name = name
		return storage.Table{Source: "s", Stream: stream, Deletes: &entities}
	}
	const rows, want = "SELECT id, substr(_deleted_at, 1, 10), _merged_into FROM s_things_versions ORDER BY 1",
		"[[2 2026-03-02 1] [3 2026-03-03 1] [4 2026-03-04 <nil>]]"
	type step struct {
		table storage.Table
		hour  int
		rows  []string
	}
	all := step{storage.Table{Source: "s", Stream: entities}, 1, []string{`{"id":1}`, `{"id":2}`, `{"id":3}`, `{"id":4}`}}
	steps := []step{
		all,
		{feed("merges"), 1, []string{`{"id":3,"at":"2026-03-01T00:00:00Z","count":2}`}},
		{feed("merges"), 2, []string{`{"id":3,"at":"2026-03-01T00:00:00Z","count":1}`}},
		{feed("merges"), 1, []string{`{"id":2,"at":"2026-03-02T00:00:00Z","count":1}`}},
		{feed("deletions"), 1, []string{`{"id":9,"at":"2026-03-04T00:00:00Z","count":4}`}},
		{feed("deletions"), 1, []string{`{"id":8,"at":"2026-03-03T00:00:00Z","count":3}`}},
	}
	random := rand.New(rand.NewPCG(1, 2))
	for round := range 18 {
		history := sources.History{Off: round >= 12}
		f := newFileOf(t, storage.Table{Source: "s", Stream: unmerged, History: history})
		check := func() {
			f.want("SELECT id, _deleted_at, _merged_into FROM s_things", "[[1 <nil> <nil>]]")
			if !history.Off {
				f.want(rows, want)
			}
		}
		f.Put(0, all.rows[:round%5]...)
		random.Shuffle(len(steps), func(i, j int) { steps[i], steps[j] = steps[j], steps[i] })
		take := func(s step) {
			if round%2 == 0 {
				f.reopen()
			}
			s.table.History = history
			f.Use(s.table)
			f.Put(s.hour, s.rows...)
			if round%4 > 1 {
				f.finish(s.hour)
			}
		}
		for _, s := range steps {
			take(s)
		}
		check()

		f.Table = all.table
		f.Table.History = history
		f.byHand([]string{"DROP TABLE s_things", "ALTER TABLE s_things DROP COLUMN _deleted_at", "ALTER TABLE s_things DROP COLUMN _merged_into"}[round%3])
		f.repair("by hand")
		take(all)
		check()
	}
}
