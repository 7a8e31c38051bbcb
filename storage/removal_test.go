package storage_test

import (
	"testing"
	"time"

	"tapdeck/internal/span"
	"tapdeck/sources"
	"tapdeck/sources/row"
	"tapdeck/storage"
)

// A size that was wrong would pass for an edit by hand, and cost a refill.
func TestEveryWayOfRemovingKeepsTheSizeTrue(t *testing.T) {
	people := things
	people.People = sources.People{Fields: map[string]sources.Identifier{"id": sources.LeadID}}
	first := span.Range{From: t0, To: t0.Add(2 * time.Hour)}
	own, extract := storage.Table{Source: "s", Stream: people}, storage.Table{Source: "s", Stream: people, Extract: true}
	one := storage.Excerpt{Table: own, Only: row.Match{Column: "id", Values: []int64{1}}}
	for way, remove := range map[string]func(*file) error{
		"absent": func(f *file) error {
			_, err := f.RemoveAbsent(own.Name(), row.Scope{}, first.To, nil)
			return err
		},
		"discarded": func(f *file) error {
			_, err := f.Discard(own.Name(), first)
			return err
		},
		"excerpt": func(f *file) error {
			_, err := f.Extracts.Remove(one)
			return err
		},
		"moved": func(f *file) error {
			_, _, err := f.Extracts.Transfer(storage.Transfer{Rows: one, To: extract, Move: true})
			return err
		},
		"replaced": func(f *file) error {
			_, _, err := f.Extracts.Transfer(storage.Transfer{Rows: storage.Excerpt{Table: extract, Only: one.Only}, To: own, Replace: true})
			return err
		},
		"forgotten": func(f *file) error { return f.Privacy.Forget(storage.Request{Kind: sources.LeadID, Value: "1"}) },
	} {
		t.Run(way, func(t *testing.T) {
			f := newFile(t, people)
			f.Use(extract)
			f.Use(own)
			f.Put(1, `{"id":1}`)
			f.Put(2, `{"id":2}`)
			must(t, remove(f))
			f.Put(3, `{"id":3}`)
			f.want("SELECT id FROM s_things ORDER BY 1", "[[2] [3]]")
			f.want("SELECT row_count FROM _tables WHERE table_name = 's_things'", "[[2]]")
			saved, err := storage.Inspect(f.Path())
			if err != nil || len(saved.Edited) > 0 {
				t.Errorf("taken for edits: %v (%v)", saved.Edited, err)
			}
		})
	}
}
