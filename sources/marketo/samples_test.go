package marketo_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"tapdeck/sources/marketo/sim"
)

// sample reads a reply recorded from a real account. They are not ours to ship:
// MARKETO_SAMPLES names a folder of them, and without it these tests are skipped.
func sample(t *testing.T, name string) []byte {
	t.Helper()
	folder := os.Getenv("MARKETO_SAMPLES")
	if folder == "" {
		t.Skip("MARKETO_SAMPLES is not set")
	}
	content, err := os.ReadFile(filepath.Join(folder, name))
	if err != nil {
		t.Fatal(err)
	}
	return content
}

func decodeSample(t *testing.T, name string, into any) {
	t.Helper()
	if err := json.Unmarshal(sample(t, name), into); err != nil {
		t.Fatal(err)
	}
}

func TestRealLeadsAndActivities(t *testing.T) {
	data := sim.Generate(days(1))
	data.Files = map[string]sim.File{"leads": {Content: sample(t, "leads.csv"), Rows: 10}, "activities": {Content: sample(t, "activities.csv"), Rows: 34}}
	var fields []struct{ Name, MarketoDataType string }
	decodeSample(t, "lead_field_types.json", &fields)
	data.LeadFields = nil
	for _, f := range fields {
		data.LeadFields = append(data.LeadFields, sim.Field{Name: f.Name, DataType: strings.ToLower(f.MarketoDataType)})
	}
	a := newAccount(t, sim.Options{}, data, "start_date: 1d, streams: [leads, activities]")
	a.MustSync()
	a.Want("SELECT count(*), sum(is_lead), count(fax), sum(updated_at < created_at) > 0, typeof(id) FROM marketo_leads", "[[10 10 0 1 integer]]")
	a.Want("SELECT count(*) FROM _columns WHERE table_name = 'marketo_leads'", "[[129]]")
	a.Want("SELECT count(*), min(source_type), max(source_type) FROM marketo_activities_new_lead", "[[34 List import List import]]")
	if strings.Contains(a.Log(), "WARN") {
		t.Error("real data caused a warning")
	}
}

func TestRealProgramsAndMembers(t *testing.T) {
	data := sim.Generate(days(1))
	var recorded struct {
		Responses []struct{ Result []sim.Record }
	}
	var described struct{ Fields []sim.Field }
	decodeSample(t, "programs.json", &recorded)
	decodeSample(t, "program_members_describe.json", &described)
	data.MemberFields, data.Files = described.Fields, map[string]sim.File{"program/members": {Content: sample(t, "program_members.csv"), Rows: 3}}
	a := newAccount(t, sim.Options{}, data, "streams: program_members")
	a.MustSync()
	a.Want("SELECT lead_id, acquired_by, reached_success FROM marketo_program_members WHERE _deleted_at IS NULL", "[[452 1 0] [453 1 0] [454 1 1]]")

	a.Edit(func(d *sim.Data) { d.Lists["programs"] = recorded.Responses[0].Result })
	a.set("streams: programs")
	a.MustSync()
	a.Want("SELECT created_at FROM marketo_programs WHERE id = 1004", "[[2017-09-25T21:51:20Z]]")
}
