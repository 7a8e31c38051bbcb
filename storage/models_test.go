package storage_test

import (
	"fmt"
	"testing"

	"tapdeck/storage/query"
	"tapdeck/sync/enginetest"
)

func TestAModelsDaysFollowDaylightSaving(t *testing.T) {
	f := newFile(t, things)
	for i, at := range []string{"2026-03-08T07:59:59Z", "2026-03-08T08:00:00Z", "2026-03-09T07:00:00Z", "2026-11-02T07:59:59Z", "2041-01-01T07:30:00Z"} {
		f.Put(1, fmt.Sprintf(`{"id":%d,"at":%q}`, i, at))
	}
	for zone, want := range map[string]string{
		"America/Los_Angeles": "2026-03-07,2026-03-08,2026-03-09,2026-11-01,2040-12-31",
		"Pacific/Kiritimati":  "2026-03-08,2026-03-08,2026-03-09,2026-11-02,2041-01-01",
		"Pacific/Marquesas":   "2026-03-07,2026-03-07,2026-03-08,2026-11-01,2040-12-31",
		"UTC":                 "2026-03-08,2026-03-08,2026-03-09,2026-11-02,2041-01-01",
	} {
		f.Install(zone)
		f.want("SELECT group_concat(day) FROM s_days", "[["+want+"]]")
	}
}

func TestModelsFollowTheTablesAndLeaveAUsersViewAlone(t *testing.T) {
	f := newFile(t, things)
	f.Install("UTC")
	f.Put(1, `{"id":1,"note":"x"}`)
	f.Install("UTC")
	f.want("SELECT note, (SELECT source FROM people_timeline) FROM s_days", "[[x s]]")
	if missing, err := query.MissingModels(f.Path()); err != nil || fmt.Sprint(missing) != "map[s_both:[s_others]]" {
		t.Errorf("missing: %v, %v", missing, err)
	}

	enginetest.Exec(t, f.Path(), "DROP VIEW s_days; CREATE VIEW s_days AS SELECT 7")
	enginetest.WantWords(t, fmt.Sprint(f.Install("UTC")), "s_days", "left alone")
	enginetest.Exec(t, f.Path(), "DROP TABLE s_things")
	f.Install("UTC")
	f.want("SELECT name FROM sqlite_schema WHERE type = 'view' AND name NOT GLOB '_*'", "[[s_days]]")
}
