package cli_test

import (
	"context"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"tapdeck/internal/clock"
	"tapdeck/internal/period"
	"tapdeck/internal/recipes"
	"tapdeck/sources/marketo"
	"tapdeck/sources/pendo"
	"tapdeck/storage/answers"
	"tapdeck/sync/enginetest"
	"tapdeck/ui/cli"
)

// offsetClock runs as the real one does, on another date.
type offsetClock time.Duration

func (c offsetClock) Now() time.Time { return time.Now().Add(time.Duration(c)) }

func (c offsetClock) SleepUntil(ctx context.Context, t time.Time) error {
	return clock.Real{}.SleepUntil(ctx, t.Add(-time.Duration(c)))
}

// On the last day of August, the month before last began more than the 90 days ago for which Marketo keeps sends.
func TestTheDemoHasTwoWholeMonthsAndALaunch(t *testing.T) {
	enginetest.Slow(t)
	clk, path := offsetClock(time.Until(time.Date(2026, 8, 31, 20, 0, 0, 0, time.UTC))), filepath.Join(t.TempDir(), "demo.db")
	var out, errors sharedBuffer
	code := cli.Run(t.Context(), []string{"demo", "--db", path}, cli.System{In: strings.NewReader(""), Out: &out, Err: &errors, Clock: clk})
	result{t: t, code: code, out: out.String(), errors: errors.String()}.succeeds()

	all, err := answers.Find(path, recipes.For([]recipes.Source{
		{Type: "marketo", Name: "marketo", Book: marketo.Connector.Recipes}, {Type: "pendo", Name: "pendo", Book: pendo.Connector.Recipes},
	}))
	if err != nil {
		t.Fatal(err)
	}
	moved := map[string]int{}
	for _, s := range (answers.File{Path: path, Now: clk.Now()}).Sections(t.Context(), all, period.Month.Around(clk.Now(), time.UTC).Step(-1)) {
		if s.Err != nil || len(s.Table.Rows) == 0 || !s.Coverage.Whole() || !s.CoverageBefore.Whole() {
			t.Fatalf("@%s has %d rows: %v %v %s %s", s.Name, len(s.Table.Rows), s.Err, s.Lacking, s.Coverage.Note, s.CoverageBefore.Note)
		}
		_, moved[s.Name] = s.Headlines[0].Change()
	}
	for name, want := range map[string]int{"active": 1, "pages": 1, "emails": 1, "nps": -1, "accounts": -1} {
		if moved[name] != want {
			t.Errorf("@%s moved by %d, not %d", name, moved[name], want)
		}
	}
	t.Run("OldSQLiteGivesTheSameRows", func(t *testing.T) { checkInOldSQLite(t, path) })
}
