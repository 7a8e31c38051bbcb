package marketo_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"tapdeck/sources/marketo/sim"
	"tapdeck/sync/enginetest"
)

func TestActionResultComesUnlessFieldsAreRefused(t *testing.T) {
	for refused, want := range map[bool]string{false: "[[skipped]]", true: "[]"} {
		a := small(t, sim.Options{NoActivityFields: refused}, "activities")
		a.Edit(func(d *sim.Data) { d.Activities[0].Result = "skipped" })
		a.MustSync()
		a.Want("SELECT action_result FROM marketo_activities WHERE action_result IS NOT NULL", want)
		a.Want("SELECT count(attributes) FROM marketo_activities", fmt.Sprintf("[[%d]]", len(a.truth("activities", always))))
		if warned := strings.Count(a.Log(), "without action_result"); (warned == 1) != refused {
			t.Errorf("refused %t, and warned %d times", refused, warned)
		}
	}
}

func TestObjectsThatCannotBeExportedAreSkipped(t *testing.T) {
	for _, bare := range [][]int{{1}, {0, 1}} {
		a := small(t, sim.Options{}, "custom_*")
		a.Edit(func(d *sim.Data) {
			for _, i := range bare {
				d.CustomObjects[i].Bare = true
			}
		})
		a.MustSync()
		a.wantExact("custom_product_licence_c")
		enginetest.WantWords(t, a.Log(), "branch_c is not linked")
	}
	a := small(t, sim.Options{NoCustomObjects: true}, "[custom_*, programs]")
	a.MustSync()
	enginetest.WantWords(t, a.Log(), "code 1026")
}

func TestEveryKindOfExportCountsTowardsTheBudget(t *testing.T) {
	for _, other := range []string{"activities", "program_members", "custom_*"} {
		a := small(t, sim.Options{}, other)
		a.MustSync()
		spent := charged(a.Stats().Exports)
		b := serve(t, a.clock, a.Server, "streams: leads")
		b.set(fmt.Sprintf("streams: leads, max_daily_export_mb: %f", float64(spent)/1e6))
		if len(b.syncUntilQuota()) != 1 || len(a.Stats().Exports) > 0 {
			t.Errorf("leads were exported after %s had spent the budget", other)
		}
	}
}

func TestDeletionsGoOnPastTheEndDate(t *testing.T) {
	a := small(t, sim.Options{}, "[leads, deleted_leads], end_date: 2026-03-17")
	a.MustSync()
	id := a.leadIDs()[0]
	a.DeleteLead(id)
	a.clock.Advance(time.Minute)
	a.MustSync()
	a.Want("SELECT id FROM marketo_leads_versions WHERE _deleted_at IS NOT NULL", fmt.Sprintf("[[%d]]", id))
}

func TestShortLivedTypesExpireUnlessTheAccountKeepsThem(t *testing.T) {
	for kept, want := range map[bool]time.Duration{false: 30 * day, true: 0} {
		data := sim.Generate(sim.Spec{From: t0.Add(-120 * day), To: t0, LeadsPerDay: 1, ActivitiesPerDay: 10})
		data.Activities = slices.DeleteFunc(data.Activities, func(a sim.Activity) bool {
			return !kept && t0.Sub(a.At) > 90*day && slices.Contains([]int64{1, 6, 7, 13, 22, 24}, a.Type)
		})
		a := newAccount(t, sim.Options{}, data, "start_date: 120d, poll_interval: 1s, streams: activities")
		a.MustSync()
		a.wantExact("activities")
		if line := a.Status("marketo_activities").Timeline; line.PartlyExpired.Length().Round(day) != want || len(line.Expired)+len(line.Gaps) > 0 {
			t.Errorf("kept %t: %+v", kept, line)
		}
	}
}
