package cli_test

import (
	"context"
	"encoding/json"
	"strings"
	"testing"
	"time"

	"tapdeck/internal/clock/clocktest"
	marketosim "tapdeck/sources/marketo/sim"
	pendosim "tapdeck/sources/pendo/sim"
	"tapdeck/storage"
	"tapdeck/sync/enginetest"
	"tapdeck/ui/cli"
)

func TestStatusCheckFindsStaleDataFailuresGapsAndEdits(t *testing.T) {
	d := newDesk(t)
	d.configure(strings.Replace(d.pendoConfig(), "[guide_events]", "[guide_events, visitors]\n    max_retries: 0", 1))
	d.run("sync").succeeds()
	d.run("status", "--check").succeeds()

	d.clock.Advance(5 * time.Hour)
	d.run("status", "--check").succeeds()
	d.run("status", "--check", "--max-age", "4h").fails(5, "pendo_guide_events is stale", "pendo_visitors is stale")
	d.run("status", "--max-age", "4h", "--json").fails(5, "stale")
	d.run("status", "--check", "--max-age", "4").fails(2, "--max-age")
	d.clock.Advance(48 * time.Hour)
	d.run("status", "--check").fails(5, "stale")
	d.run("status").succeeds()

	d.pendo.Inject(pendosim.Fault{Match: "guideEvents", Kind: pendosim.Canned, Status: 400, Body: "{}", Times: 1000})
	d.run("sync").fails(1)
	d.run("status", "--check").fails(5, "pendo_guide_events failed")
	d.run("status", "--check", "--stream", "PENDO_vis*").succeeds()
	d.run("status", "--check", "--stream", "pendo_visitor").fails(2, "did you mean pendo_visitors")

	d.pendo.ClearFaults()
	d.run("sync").succeeds()
	d.run("status", "--check").succeeds()
	enginetest.Exec(t, d.path("tapdeck.db"), `UPDATE _bookmarks SET state = json_remove(state, '$.covered') WHERE stream = 'pendo_guide_events';
		DELETE FROM pendo_visitors WHERE rowid = (SELECT min(rowid) FROM pendo_visitors)`)
	d.run("status", "--check").fails(5, "pendo_guide_events has a gap", "pendo_visitors was edited")
}

// waitingClock calls back whenever the program sleeps.
type waitingClock struct {
	*clocktest.Fake
	onSleep func()
}

func (c waitingClock) SleepUntil(ctx context.Context, t time.Time) error {
	c.onSleep()
	return c.Fake.SleepUntil(ctx, t)
}

func TestSyncWaitsForAnotherWriter(t *testing.T) {
	d := newDesk(t)
	other, err := storage.Open(d.path("tapdeck.db"))
	if err != nil {
		t.Fatal(err)
	}
	d.run("status", "--check").fails(5, "no synced stream yet")
	d.run("sync").fails(1, "already writing")

	waiting := func(ctx context.Context, onSleep func()) result {
		var errors sharedBuffer
		system := cli.System{In: strings.NewReader(""), Out: &errors, Err: &errors, Clock: waitingClock{d.clock, onSleep}}
		code := cli.Run(ctx, []string{"--config", d.path("tapdeck.yaml"), "sync", "--wait"}, system)
		return result{t: t, code: code, errors: errors.String()}
	}
	interrupted, interrupt := context.WithCancel(t.Context())
	waiting(interrupted, interrupt).fails(130)

	leaving := make(chan *storage.DB, 1)
	leaving <- other
	close(leaving)
	enginetest.WantWords(t, waiting(t.Context(), func() {
		if db := <-leaving; db != nil && db.Close() != nil {
			t.Error("the other writer could not leave")
		}
	}).succeeds().errors, "waiting for another tapdeck", "sync complete")
}

func TestCheckPrintsJSONAlsoWhenItFails(t *testing.T) {
	d := newDesk(t)
	options := marketosim.Options{Denied: []string{"Read-Only Campaign"}, Neighbour: marketosim.Neighbour{Earlier: 10_000}}
	for keys, passes := range map[string]bool{"streams: leads": true, "": false} {
		d.useMarketo(options, keys)
		r := d.run("check", "--json")
		var report struct {
			OK      bool
			Sources []struct {
				Source string
				OK     bool
				Quota  []struct{ Used, Limit int }
				Usage  []struct {
					Name  string
					Count int
				}
			}
		}
		if err := json.Unmarshal([]byte(r.out), &report); err != nil || len(report.Sources) != 1 {
			t.Fatalf("%v in %s", err, r.out)
		}
		s := report.Sources[0]
		if report.OK != passes || s.OK != passes || (r.code == 0) != passes || s.Source != "marketo" || strings.Contains(r.out, marketosim.ClientSecret) {
			t.Errorf("exit %d with %s", r.code, r.out)
		}
		if len(s.Quota) == 0 || len(s.Usage) == 0 || s.Usage[0].Name != marketosim.NeighbourUser || s.Usage[0].Count != 10_000 {
			t.Errorf("the quota is wrong in %s", r.out)
		}
	}
}
