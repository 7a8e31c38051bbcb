package marketo_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"tapdeck/internal/names"
	"tapdeck/internal/span"
	"tapdeck/sources/marketo"
	"tapdeck/sources/marketo/sim"
	"tapdeck/sync/enginetest"
)

func TestConformance(t *testing.T) {
	t.Parallel()
	enginetest.Conform(t, enginetest.Subject{
		Connector: marketo.Connector,
		Keys: fmt.Sprintf("endpoint: $URL, client_id: %s, client_secret: %q, start_date: 1d, poll_interval: 1s, export_jobs: 1, concurrency: 1, smart_list: 2001",
			sim.ClientID, sim.ClientSecret),
		Discovered: []string{"custom_product_licence_c"},
		Now:        t0,
		Account: func(h *enginetest.Harness, stream string) enginetest.Account {
			data := sim.Generate(sim.Spec{From: t0.Add(-23 * time.Hour), To: t0.Add(-time.Second), Programs: 3, ActivitiesPerDay: 10, Awkward: true, Sales: true})
			data.Activities = append(data.Activities, sim.Activity{GUID: "gone", Lead: 999_999, Type: 37, At: t0.Add(-2 * time.Hour)})
			a := &account{Server: sim.New(sim.Options{Clock: h.Options.Clock, JobTime: time.Second}, data)}
			return enginetest.Account{
				Handler: a.Server,
				Rows:    func() []enginetest.Row { return a.truth(stream, always) },
				Delete:  a.deleter(stream),
				Resumed: a.wantNothingPaidTwice,
			}
		},
	})
}

// wantNothingPaidTwice allows only the recent tail, and the daily look back over leads or keys, to be exported again.
func (a *account) wantNothingPaidTwice(tb testing.TB) {
	var paid span.Ranges
	for _, e := range a.Stats().Exports {
		window := span.Range{From: e.From, To: e.To}.Until(t0.Add(-time.Hour))
		looksBack := e.Columns == 1 || (e.Object == "leads" && !e.To.Before(t0))
		if !looksBack && len(paid.Within(window)) > 0 {
			tb.Errorf("%s was paid for twice", window)
		}
		paid = paid.With(window)
	}
}

// deleter is nil for the streams whose deletions Marketo does not tell of.
func (a *account) deleter(stream string) func(enginetest.Row) {
	switch stream {
	case "activities", "deleted_leads":
		return nil
	case "leads":
		return func(row enginetest.Row) { a.DeleteLead(row["id"].(int64)) }
	}
	return func(row enginetest.Row) { a.Edit(func(d *sim.Data) { deleteUndated(d, stream, row) }) }
}

func deleteUndated(d *sim.Data, stream string, row enginetest.Row) {
	isRow := func(record sim.Record) bool {
		for field, value := range storedRow(record) {
			if row[field] != value {
				return false
			}
		}
		return true
	}
	switch stream {
	case "activity_types":
		d.ActivityTypes = slices.DeleteFunc(slices.Clone(d.ActivityTypes), func(t sim.ActivityType) bool { return t.ID == row["id"] })
	case "list_members":
		list := row["listId"].(int64)
		d.ListMembers[list] = slices.DeleteFunc(d.ListMembers[list], func(id int64) bool { return id == row["id"] })
	case "list_leads":
		d.SmartMembers[2001] = slices.DeleteFunc(d.SmartMembers[2001], func(id int64) bool { return id == row["id"] })
	case "program_members":
		d.ProgramMembers = slices.DeleteFunc(d.ProgramMembers, isRow)
	case "custom_product_licence_c":
		d.CustomObjects[0].Rows = slices.DeleteFunc(d.CustomObjects[0].Rows, func(r sim.Row) bool { return isRow(r.Record) })
	case "companies", "opportunities", "opportunity_roles", "sales_persons":
		editCRM(d, stream, func(records []sim.Record) []sim.Record { return slices.DeleteFunc(records, isRow) })
	case "designer_emails", "designer_email_templates", "designer_fragments":
		d.Lists[designerLists[stream]] = slices.DeleteFunc(d.Lists[designerLists[stream]], isRow)
	case "program_tokens", "program_costs", "program_tags":
		name := fmt.Sprint(strings.TrimPrefix(stream, "program_"), "/", row["programId"])
		d.Lists[name] = slices.DeleteFunc(d.Lists[name], isRow)
	default:
		for name, list := range d.Lists {
			if strings.HasPrefix(names.SnakeCase(name), strings.TrimSuffix(stream, "s")) {
				d.Lists[name] = slices.DeleteFunc(slices.Clone(list), isRow)
			}
		}
	}
}
