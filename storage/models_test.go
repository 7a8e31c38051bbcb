package storage_test

import (
	"fmt"
	"testing"
	"time"

	"tapdeck/sources"
	"tapdeck/storage/query"
	"tapdeck/sync/enginetest"
)

var testModels = []sources.Model{
	{Name: "days", SQL: "-- Things by day.\nSELECT id, {{day \"at\"}} AS day, {{field \"t\" \"things\" \"note\"}} AS note FROM {{table \"things\"}} t;\n"},
	{Name: "both", SQL: `SELECT * FROM {{model "days"}}, {{table "others"}}`},
	{Name: "timeline", SQL: `SELECT {{source}} AS source, id FROM {{table "things"}}`},
}

func (f *file) install(zone string) (warnings []string) {
	f.t.Helper()
	location, err := time.LoadLocation(zone)
	must(f.t, err)
	warnings, err = f.Views.InstallModels("s", testModels, location)
	must(f.t, err)
	must(f.t, f.Commit())
	return warnings
}

func TestAModelsDaysFollowDaylightSaving(t *testing.T) {
	f := newFile(t, things)
	for i, at := range []string{"2026-03-08T07:59:59Z", "2026-03-08T08:00:00Z", "2026-03-09T07:00:00Z", "2026-11-02T07:59:59Z", "2041-01-01T07:30:00Z"} {
		f.put(1, fmt.Sprintf(`{"id":%d,"at":%q}`, i, at))
	}
	for zone, want := range map[string]string{
		"America/Los_Angeles": "2026-03-07,2026-03-08,2026-03-09,2026-11-01,2040-12-31",
		"Pacific/Kiritimati":  "2026-03-08,2026-03-08,2026-03-09,2026-11-02,2041-01-01",
		"Pacific/Marquesas":   "2026-03-07,2026-03-07,2026-03-08,2026-11-01,2040-12-31",
		"UTC":                 "2026-03-08,2026-03-08,2026-03-09,2026-11-02,2041-01-01",
	} {
		f.install(zone)
		f.want("SELECT group_concat(day) FROM s_days", "[["+want+"]]")
	}
}

func TestModelsFollowTheTablesAndLeaveAUsersViewAlone(t *testing.T) {
	f := newFile(t, things)
	f.install("UTC")
	f.put(1, `{"id":1,"note":"x"}`)
	f.install("UTC")
	f.want("SELECT note, (SELECT source FROM people_timeline) FROM s_days", "[[x s]]")
	if missing, err := query.MissingModels(f.path); err != nil || fmt.Sprint(missing) != "map[s_both:[s_others]]" {
		t.Errorf("missing: %v, %v", missing, err)
	}

	enginetest.Exec(t, f.path, "DROP VIEW s_days; CREATE VIEW s_days AS SELECT 7")
	enginetest.WantWords(t, fmt.Sprint(f.install("UTC")), "s_days", "left alone")
	enginetest.Exec(t, f.path, "DROP TABLE s_things")
	f.install("UTC")
	f.want("SELECT name FROM sqlite_schema WHERE type = 'view' AND name NOT GLOB '_*'", "[[s_days]]")
}
