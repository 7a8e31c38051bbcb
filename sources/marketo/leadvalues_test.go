package marketo_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"tapdeck/internal/recipes"
	"tapdeck/sources/marketo"
	"tapdeck/sources/marketo/sim"
	"tapdeck/storage/query"
	"tapdeck/sync/enginetest"
)

// leadValues runs the ready-made query, and gives each value as text.
func (a *account) leadValues(field, on string, zone *time.Location) (map[string]string, error) {
	all := recipes.For([]recipes.Source{{Type: "marketo", Name: "marketo", Book: marketo.Connector.Recipes}})
	request := query.Request{Params: query.Params{"field": field, "on": on}, Zone: zone}
	request.SQL = all[slices.IndexFunc(all, func(r recipes.Recipe) bool { return r.Name == "lead_values" })].SQL
	values := map[string]string{}
	return values, query.Read(a.tb.Context(), a.Path, request, func(r *query.Result) error {
		return query.EachRow(r, func(row []query.Value) error {
			if _, twice := values[row[0].String()]; twice {
				a.tb.Errorf("lead %s comes twice", row[0])
			}
			values[row[0].String()] = row[1].String()
			return nil
		})
	})
}

// changeLead sets a field now, and logs that as Marketo does, in text, unless there is no label.
func (a *account) changeLead(id int64, field, label string, value any) {
	now := a.clock.Now().Truncate(time.Second)
	a.Edit(func(d *sim.Data) {
		lead := &d.Leads[slices.IndexFunc(d.Leads, func(r sim.Row) bool { return r.Record["id"] == id })]
		if label != "" {
			d.Activities = append(d.Activities, sim.Activity{
				GUID: fmt.Sprint(len(d.Activities) + 1), Lead: id, Type: map[bool]int64{true: 22, false: 13}[field == "leadScore"], At: now, TargetName: label,
				Attributes: strings.ReplaceAll(fmt.Sprintf(`{"Old Value":"%v","New Value":"%v"}`, lead.Record[field], value), "<nil>", ""),
			})
		}
		lead.Record[field], lead.Changed = value, now
	})
}

func quietLeads() *sim.Data {
	data := sim.Generate(sim.Spec{From: t0.AddDate(0, 0, -3), To: t0.AddDate(0, 0, 8), LeadsPerDay: 6})
	data.Activities = nil
	for i, lead := range data.Leads {
		data.Leads[i].Changed = lead.Record["createdAt"].(time.Time)
	}
	return data
}

func TestLeadValuesAreWhatTheAccountHeldAtEachDaysEnd(t *testing.T) {
	enginetest.Slow(t)
	zone := time.FixedZone("", -8*3600)
	a, r := newAccount(t, sim.Options{}, quietLeads(), "start_date: 20d, streams: [leads, activities, deleted_leads]"), rand.New(rand.NewPCG(1, 2))
	spellings := map[string]string{"leadStatus": "Lead Status", "leadScore": "lead_score", "unsubscribed": "unsubscribed", "postalCode": "postalCode"}
	held := map[[2]string]map[string]string{}
	for hour := range 8 * 24 {
		a.clock.Advance(t0.Add(time.Duration(hour)*time.Hour + 30*time.Minute).Sub(a.clock.Now()))
		ids, synced := a.LeadIDs(), hour > 3*24
		id := oneOf(r, ids...)
		switch old := ids[:12]; {
		case synced && hour%29 == 0:
			a.DeleteLead(oneOf(r, old...))
		case synced && hour%31 == 0:
			a.MergeLeads(old[0], old[1])
		default:
			a.changeLead(id, "leadStatus", "Lead Status", oneOf[any](r, "New", "Engaged", "Lost", nil))
			a.changeLead(oneOf(r, ids...), "leadScore", "Lead Score", r.Int64N(9))
			a.changeLead(oneOf(r, ids...), "unsubscribed", "Unsubscribed", r.IntN(2) == 0)
			a.changeLead(oneOf(r, ids...), "postalCode", "Postal Code", oneOf(r, "007", "12"))
		}
		if local := a.clock.Now().In(zone); local.Hour() == 23 {
			a.Edit(func(d *sim.Data) {
				for field := range spellings {
					values := map[string]string{}
					for _, lead := range d.Leads {
						if lead.Record["createdAt"].(time.Time).Before(local.Add(30 * time.Minute).Truncate(time.Hour)) {
							values[fmt.Sprint(lead.Record["id"])] = strings.TrimPrefix(fmt.Sprint(stored(lead.Record[field])), "<nil>")
						}
					}
					held[[2]string{field, local.Format(time.DateOnly)}] = values
				}
			})
		}
		if hour == 3*24 || hour == 5*24+7 || hour == 8*24-1 {
			a.MustSync()
		}
	}
	for key, want := range held {
		if got, err := a.leadValues(spellings[key[0]], key[1], zone); err != nil || !maps.Equal(got, want) {
			t.Errorf("%v gave %v, %v; want %v", key, got, err, want)
		}
	}
}

func TestLeadValuesPassOverInheritedChangesAndUseVersionsForUnloggedOnes(t *testing.T) {
	enginetest.Slow(t)
	a := newAccount(t, sim.Options{}, quietLeads(), "start_date: 20d, streams: [leads, activities, deleted_leads]")
	id := a.LeadIDs()
	for i, title := range []string{"Winner", "Loser", "Quiet"} {
		a.changeLead(id[i], "title", "", title)
	}
	a.clock.Advance(day)
	a.changeLead(id[1], "title", "Title", "Intern")
	a.clock.Advance(time.Hour)
	a.changeLead(id[0], "title", "Title", "Chief")
	a.clock.Advance(time.Hour)
	a.Absorb(id[0], id[1])
	a.clock.Advance(time.Hour)
	a.MustSync()
	a.clock.Advance(day)
	a.changeLead(id[2], "title", "", "Loud")
	a.MustSync()
	a.clock.Advance(day)
	a.MustSync()
	for on, want := range map[string]string{"2026-03-20": "Winner true Quiet", "2026-03-21": "Chief false Quiet", "2026-03-22": "Chief false Loud"} {
		values, err := a.leadValues("title", on, time.UTC)
		_, hasLoser := values[fmt.Sprint(id[1])]
		if got := fmt.Sprintf("%s %t %s", values[fmt.Sprint(id[0])], hasLoser, values[fmt.Sprint(id[2])]); err != nil || got != want {
			t.Errorf("%s gave %s, %v; want %s", on, got, err, want)
		}
	}
}

func TestLeadValuesRefuseWhatTheFileCannotKnow(t *testing.T) {
	enginetest.Slow(t)
	for keys, refusals := range map[string][][3]string{
		"start_date: 5d, lead_fields: [leadStatus, leadScore], activity_types: 13": {
			{"lead_stats", "2026-03-18", "did you mean lead_status?"}, {"Postal Code", "2026-03-18", "not stored"},
			{"leadStatus", "2026-03-14", "fetched only from 2026-03-15"}, {"leadStatus", "2026-03-20", "run `tapdeck sync`"},
			{"leadStatus", "2999-01-01", "still to come"}, {"leadStatus", "2026-02-30", "is no day"},
			{"leadScore", "2026-03-18", "type 22 (Change Score)"}, {"updated_at", "2026-03-18", "--as-of"},
		},
		"start_date: 5d, activity_types: 2": {{"leadStatus", "2026-03-18", "type 13 (Change Data Value)"}},
		"start_date: 120d":                  {{"leadStatus", "2025-12-01", "Marketo had deleted"}},
	} {
		a := newAccount(t, sim.Options{}, quietLeads(), "streams: [leads, activities], "+keys)
		a.MustSync()
		for _, refusal := range refusals {
			_, err := a.leadValues(refusal[0], refusal[1], time.UTC)
			enginetest.WantWords(t, fmt.Sprint(err), refusal[2])
		}
	}
}
