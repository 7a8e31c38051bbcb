package marketo_test

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"tapdeck/sources/marketo/sim"
	"tapdeck/storage/query"
	"tapdeck/sync/enginetest"
)

// notes are each lead's notes_c, by id.
type notes map[string]string

func (n notes) without(other notes) notes {
	rest := maps.Clone(n)
	maps.DeleteFunc(rest, func(id, note string) bool {
		same, found := other[id]
		return found && same == note
	})
	return rest
}

func (a *account) notesAtSource() notes {
	all := notes{}
	a.Edit(func(d *sim.Data) {
		for _, lead := range d.Leads {
			all[fmt.Sprint(lead.Record["id"])], _ = lead.Record["notes_c"].(string)
		}
	})
	return all
}

func (a *account) notesAsOf(at time.Time) notes {
	a.tb.Helper()
	all, request := notes{}, query.Request{SQL: "SELECT CAST(id AS TEXT), coalesce(notes_c, '') FROM marketo_leads", AsOf: at}
	err := query.Read(a.tb.Context(), a.Path, request, func(result *query.Result) error {
		for {
			values, err := result.Next()
			if errors.Is(err, io.EOF) {
				return nil
			} else if err != nil {
				return err
			}
			for lead := range slices.Chunk(values, 2) {
				id := string(lead[0].Bytes)
				if _, twice := all[id]; twice {
					return fmt.Errorf("lead %s is there twice", id)
				}
				all[id] = string(lead[1].Bytes)
			}
		}
	})
	if err != nil {
		a.tb.Fatalf("as of %s: %v", at, err)
	}
	return all
}

// changeAtRandom changes, adds, deletes or merges a lead. Few values make some return.
func (a *account) changeAtRandom(random *rand.Rand, newID int64) {
	ids := a.LeadIDs()
	random.Shuffle(len(ids), func(i, j int) { ids[i], ids[j] = ids[j], ids[i] })
	switch random.IntN(7) {
	case 0:
		a.DeleteLead(ids[0])
	case 1:
		a.MergeLeads(ids[0], ids[1])
	case 2:
		now := a.clock.Now().Truncate(time.Second)
		a.Edit(func(d *sim.Data) {
			d.Leads = append(d.Leads, sim.Row{Changed: now, Record: sim.Record{"id": newID, "createdAt": now, "updatedAt": now}})
		})
	default:
		a.SetCustomField(min(ids[0], ids[1], ids[2], ids[3]), "notes_c", fmt.Sprint("note ", random.IntN(2)))
	}
}

func TestTheTableIsTheSourceAndItsPastIsWhatTheSourceWas(t *testing.T) {
	enginetest.Slow(t)
	for seed := range uint64(6) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			random := rand.New(rand.NewPCG(seed, 0))
			streams := []string{"[leads]", "[leads, deleted_leads]", "[leads, activities]"}[seed%3]
			a := newAccount(t, sim.Options{}, sim.Generate(sim.Spec{Seed: seed, From: t0.AddDate(0, 0, -4), To: t0.Add(-time.Second)}), "start_date: 5d, streams: "+streams)
			past, newID := map[time.Time]notes{}, int64(1_000_000)
			change := func() {
				for range random.IntN(4) {
					newID++
					a.changeAtRandom(random, newID)
				}
				a.clock.Advance(time.Minute)
			}
			for range 6 {
				a.Options.RestartBackfill = random.IntN(5) == 0
				for range random.IntN(3) {
					a.SyncUntilWrite(1 + random.IntN(12))
					a.Options.RestartBackfill = false
					a.clock.Advance(time.Second)
					change()
				}
				a.MustSync()
				a.wantExact("leads")
				a.clock.Advance(time.Second)
				past[a.clock.Now()] = a.notesAtSource()
				a.clock.Advance(time.Second)
				change()
				a.clock.Advance([]time.Duration{0, time.Hour, 2 * day, 16 * day}[random.IntN(4)])
			}
			for at, want := range past {
				if got := a.notesAsOf(at); !maps.Equal(got, want) {
					t.Errorf("as of %s the file has %v, where the source had %v", at, got.without(want), want.without(got))
				}
			}
		})
	}
}
