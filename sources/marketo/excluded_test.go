package marketo_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"testing"

	"tapdeck/sources/marketo/sim"
	"tapdeck/sync/enginetest"
)

func TestAnExcludedLeadFieldIsInNoActivity(t *testing.T) {
	enginetest.Slow(t)
	const planted, both = "555-0199", "start_date: 6d, streams: [leads, activities]"
	shapes := []map[string]any{
		{"Old Value": nil, "New Value": planted, "Reason": "set to " + planted},
		{"Form Fields": `a:2:{s:5:"Phone";s:13:"` + planted + `";é;";s:4:"City";s:5:"stays";}`},
		{"Form Fields": `{"phone":"` + planted + `","city":"stays"}`},
		{"Query Parameters": "a=1&phone=" + planted + "&b=stays"},
		{"Phone": planted},
		{"Changes": []any{map[string]any{"name": "phone", "newValue": planted}}},
		{"Details": "stays, phone: " + planted},
	}
	for name, steps := range map[string][]string{
		"from the start": {both + ", exclude_fields: phone"},
		"later":          {both, both + ", exclude_fields: phone"},
		"stream is off":  {both, "streams: programs, exclude_fields: phone"},
		"without leads":  {"start_date: 6d, streams: activities, exclude_fields: phone"},
	} {
		t.Run(name, func(t *testing.T) {
			a := small(t, sim.Options{}, "leads")
			a.Edit(func(d *sim.Data) {
				for i := range d.Activities {
					if activity := &d.Activities[i]; activity.Type != 32 {
						shape := shapes[i%len(shapes)]
						shape["Source"] = "stays"
						if i%len(shapes) == 0 {
							activity.Type, activity.TargetName = 13, "Phone"
						}
						attributes, _ := json.Marshal(shape)
						activity.Attributes = string(attributes)
					}
				}
			})
			for _, step := range steps {
				a.set(step)
				a.MustSync()
			}
			file, _ := os.ReadFile(a.Path)
			wal, _ := os.ReadFile(a.Path + "-wal")
			if bytes.Contains(append(file, wal...), []byte(planted)) {
				t.Errorf("the value is stored: %v", a.Query("SELECT DISTINCT attributes FROM marketo_activities"))
			}
			a.Want("SELECT count(DISTINCT attributes) FROM marketo_activities WHERE attributes LIKE '%stays%stays%'", "[[4]]")

			a.set(both)
			a.MustSync()
			a.Want(fmt.Sprintf("SELECT count(DISTINCT attributes) FROM marketo_activities WHERE instr(attributes, '%s')", planted), fmt.Sprintf("[[%d]]", len(shapes)))
		})
	}
}

func TestASlipForALeadFieldIsRefused(t *testing.T) {
	a := small(t, sim.Options{}, "leads, exclude_fields: phome")
	a.WantFailure("phome", "did you mean phone?")
}
