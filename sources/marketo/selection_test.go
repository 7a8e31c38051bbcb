package marketo_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"tapdeck/sources/marketo/sim"
	"tapdeck/sync/enginetest"
)

// selectors are the keys that select data, and values for them. An empty one leaves the key out.
var selectors = map[string][]string{
	"all_leads":          {"", "false"},
	"lead_fields":        {"", "[email]", "[email, notes_c]", "[seats_c, notes_c]"},
	"activity_types":     {"", "[2]", "[2, 6]", "[6, 10]"},
	"programs":           {"", "[1001]", "[1002, 1003]"},
	"start_date":         {"2026-03-10", "2026-03-18"},
	"start_dates":        {"", "{leads: 2026-03-15}", "{activities: 2026-03-12}"},
	"end_date":           {"", "2026-03-19", "2026-03-23"},
	"attribution_window": {"0s", "2d"},
	"streams":            {"[leads, deleted_leads, activities, program_members]", "[leads, deleted_leads]", "[activities, program_members]"},
}

// live lets a day pass in which leads change, one goes, and a program loses a member.
func (a *account) live(random *rand.Rand) {
	a.clock.Advance(day / 2)
	var ids []int64
	a.Edit(func(d *sim.Data) {
		for _, lead := range d.Leads {
			ids = append(ids, lead.Record["id"].(int64))
		}
		d.ProgramMembers = d.ProgramMembers[1:]
		d.Activities = append(d.Activities, sim.Activity{GUID: fmt.Sprint("n", random.Int64()), Type: 2 + 4*random.Int64N(3), At: a.clock.Now().Truncate(time.Second)})
	})
	random.Shuffle(len(ids), func(i, j int) { ids[i], ids[j] = ids[j], ids[i] })
	for _, id := range ids[2:12] {
		a.SetCustomField(id, "notes_c", fmt.Sprint("note ", random.Int64()))
		a.SetCustomField(id, "seats_c", random.Int64N(500))
	}
	a.DeleteLead(ids[0])
	a.clock.Advance(day / 2)
}

func TestAfterAnyChangesOfSelectionTheFileHasWhatAFreshSyncHas(t *testing.T) {
	enginetest.Slow(t)
	for seed := range uint64(6) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			random := rand.New(rand.NewPCG(seed, 0))
			a := newAccount(t, sim.Options{EndExclusive: seed%2 == 0, NoUpdatedAt: seed == 0}, plainDays(14), "streams: leads")
			chosen := map[string]string{}
			for step := range 6 {
				var keys []string
				for _, key := range slices.Sorted(maps.Keys(selectors)) {
					if values := selectors[key]; step == 0 || random.IntN(2) == 0 {
						chosen[key] = values[random.IntN(len(values))]
					}
					if chosen[key] != "" {
						keys = append(keys, key+": "+chosen[key])
					}
				}
				config := "poll_interval: 1s, " + strings.Join(keys, ", ")
				t.Log(config)
				a.set(config)
				a.MustSync()
				fresh := serve(t, a.clock, a.Server, config)
				fresh.MustSync()
				for stream, key := range map[string][]string{"leads": {"id"}, "activities": {"marketoGUID"}, "program_members": {"programId", "leadId"}} {
					a.wantAllOf(fresh, "marketo_"+stream, key)
				}
				if strings.Contains(chosen["streams"], "leads") {
					a.wantNoDeletedLeadAlive()
				}
				a.live(random)
			}
		})
	}
}

// wantAllOf compares the rows and columns that a fresh file has. An older file may hold more.
func (a *account) wantAllOf(fresh *account, table string, key []string) {
	a.tb.Helper()
	keyOf := func(row enginetest.Row) string { return fmt.Sprint(row[key[0]], " ", row[key[len(key)-1]]) }
	have, programs := map[string]enginetest.Row{}, map[any]bool{}
	for _, row := range a.Rows(table) {
		have[keyOf(row)] = row
	}
	columns := append(fresh.Query("SELECT source_name FROM _columns WHERE table_name = ?", table), []any{"_deleted_at"})
	for _, want := range fresh.Rows(table) {
		got := have[keyOf(want)]
		for _, column := range columns {
			if field := fmt.Sprint(column[0]); got[field] != want[field] {
				a.tb.Fatalf("%s %s has %s = %v, and a fresh sync %v", table, keyOf(want), field, got[field], want[field])
			}
		}
		programs[want["programId"]] = want["programId"] != nil
		delete(have, keyOf(want))
	}
	for _, extra := range have {
		if programs[extra["programId"]] && extra["_deleted_at"] == nil {
			a.tb.Fatalf("%s still has %s", table, keyOf(extra))
		}
	}
}

func (a *account) wantNoDeletedLeadAlive() {
	a.tb.Helper()
	ids := a.leadIDs()
	for _, row := range a.Query("SELECT id FROM marketo_leads WHERE _deleted_at IS NULL") {
		if !slices.Contains(ids, row[0].(int64)) {
			a.tb.Fatalf("lead %d was deleted and is not marked", row[0])
		}
	}
}

func TestANarrowedStreamSaysOfWhat(t *testing.T) {
	a := small(t, sim.Options{}, "[leads, activities, program_members], lead_fields: email, activity_types: 11, programs: 1001")
	a.MustSync()
	for stream, want := range map[string]string{"leads": "lead_fields: email", "activities": "activity_types: Click Email", "program_members": "programs: 1001"} {
		if got := a.Status("marketo_" + stream).Selection; got != want {
			t.Errorf("%s says %q, want %q", stream, got, want)
		}
	}
}

func TestChangesArriveThatWereMadeWhileAKeyWasOff(t *testing.T) {
	enginetest.Slow(t)
	for _, keys := range [][2]string{
		{"all_leads: true", "all_leads: false, start_dates: {leads: 1d}"},
		{"lead_fields: [email, notes_c]", "lead_fields: email"},
		{"all_leads: true, lead_fields: [email, notes_c]", "all_leads: true, lead_fields: email"},
	} {
		a := small(t, sim.Options{}, "leads, attribution_window: 0s, "+keys[0])
		a.MustSync()
		id := a.leadIDs()[0]
		a.clock.Advance(day)
		a.SetCustomField(id, "notes_c", "meanwhile")
		for _, then := range []string{keys[1], keys[0]} {
			a.clock.Advance(3 * day)
			a.set("start_date: 6d, streams: leads, attribution_window: 0s, " + then)
			a.MustSync()
		}
		a.Want(fmt.Sprint("SELECT notes_c FROM marketo_leads WHERE id = ", id), "[[meanwhile]]")
	}
}
