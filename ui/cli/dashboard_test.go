package cli_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"tapdeck/storage/query"
	"tapdeck/sync/enginetest"
)

func (d *desk) dashboardPage(args ...string) (page, warnings string) {
	d.t.Helper()
	warnings = d.run(append([]string{"dashboard", "--output", d.path("out.html")}, args...)...).succeeds().errors
	content, err := os.ReadFile(d.path("out.html"))
	if err != nil {
		d.t.Fatal(err)
	}
	return string(content), warnings
}

func TestADashboardShowsAPeriodAndWhatTheFileLacksOfIt(t *testing.T) {
	d, events := inTokyo(t)
	if err := query.SaveQuery(d.path("tapdeck.db"), "mine", "-- dashboard\n-- totals: "+eventsDuring+"\n"+eventsDuring); err != nil {
		t.Fatal(err)
	}
	mine := func(args ...string) (section, warnings string) {
		page, warnings := d.dashboardPage(args...)
		_, section, _ = strings.Cut(page, "<h2>mine</h2>")
		section, _, _ = strings.Cut(section, "</section>")
		return section, warnings
	}
	value := func(n int) string { return fmt.Sprintf(`class="value">%d<`, n) }

	section, _ := mine("--during", "yesterday")
	enginetest.WantWords(t, section, value(events(19, 20, 0)), "Compared with 2026-03-18")
	section, _ = mine("--during", "today")
	enginetest.WantWords(t, section, value(events(20, 21, 0)), "So far", "20 Mar 2026, 21:00")

	section, warnings := mine("--during", "2026-03-10..2026-03-19")
	enginetest.WantWords(t, section, "Incomplete", "pendo_guide_events is not fetched for 2026-03-10")
	enginetest.WantWords(t, warnings, "@mine is incomplete")
	if strings.Contains(section, "Compared") {
		t.Errorf("an incomplete period is compared: %s", section)
	}

	section, warnings = mine()
	enginetest.WantWords(t, section+warnings, "No data", "February 2026")
	if strings.Contains(section, "<table") || strings.Contains(section, `class="value"`) {
		t.Errorf("a month that was never fetched has figures: %s", section)
	}
}

func TestADashboardRefusesABadOutputOrPeriod(t *testing.T) {
	d := newDesk(t)
	out := d.path("out.html")
	d.run("dashboard", "--output", out).fails(2, "tapdeck.db")
	d.run("sync").succeeds()
	d.run("dashboard").fails(2, "--output")
	d.run("dashboard", "--output", d.path("out.pdf")).fails(2, ".html")
	d.run("dashboard", "--output", d.path("missing/out.html")).fails(2, "cannot write")
	d.run("dashboard", "--output", out, "--during", "").fails(2, "not a period")
	d.run("dashboard", "--output", out, "--during", "2031").fails(2, "has not begun")
	if _, err := os.Lstat(out); err == nil {
		t.Error("a refused dashboard was written")
	}
	if err := os.Symlink(d.path("tapdeck.db"), out); err != nil {
		t.Skip(err)
	}
	d.run("dashboard", "--output", out).fails(2, "the database itself")
}
