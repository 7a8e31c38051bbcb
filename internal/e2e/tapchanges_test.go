//go:build unix

package e2e_test

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	marketosim "tapdeck/sources/marketo/sim"
	"tapdeck/sync/enginetest"
)

// changingAccount is a Marketo account that a tap reads, run after run.
type changingAccount struct {
	*marketosim.Server
	t   *testing.T
	dir string
}

func startChangingAccount(t *testing.T, streams string) changingAccount {
	to := time.Now().AddDate(0, 0, -2)
	a := changingAccount{t: t, dir: t.TempDir(), Server: marketosim.New(marketosim.Options{RateLimit: 1e6},
		marketosim.Generate(marketosim.Spec{From: to.AddDate(0, 0, -4), To: to, ActivitiesPerDay: 100}))}
	server := httptest.NewServer(a.Server)
	t.Cleanup(server.Close)
	must(t, os.WriteFile(filepath.Join(a.dir, "tapdeck.yaml"), fmt.Appendf(nil,
		"sources: {marketo: {start_date: 7d, rate_limit: 1000/10ms, poll_interval: 1ms, max_export_days: 2, endpoint: %q, client_id: %s, client_secret: %q, streams: [%s]}}",
		server.URL, marketosim.ClientID, marketosim.ClientSecret, streams), 0o600))
	a.keep([]byte("{}"))
	return a
}

func (a changingAccount) keep(state []byte) {
	must(a.t, os.WriteFile(filepath.Join(a.dir, "state.json"), state, 0o600))
}

// deletions makes a run, keeps its state, and returns the rows that it says are gone.
func (a changingAccount) deletions(flags ...string) (gone []string) {
	for _, m := range messagesOf(a.t, run(a.t, a.dir, append([]string{"tap", "--state", "state.json"}, flags...)...)) {
		var record struct {
			ID        int64
			DeletedAt time.Time `json:"_sdc_deleted_at"`
		}
		switch {
		case m.Stream == "marketo_deleted_leads":
			a.t.Fatal("a stream that is not selected was sent")
		case m.Type == "STATE":
			a.keep(m.Value)
		case m.Type == "RECORD":
			must(a.t, json.Unmarshal(m.Record, &record))
			if !record.DeletedAt.IsZero() {
				gone = append(gone, fmt.Sprint(m.Stream, " ", record.ID))
			}
		}
	}
	return gone
}

func TestTheTapSendsDeletionsAndLeavesALargeLossPending(t *testing.T) {
	t.Parallel()
	a := startChangingAccount(t, "leads, campaigns")
	before := a.deletions()
	var leads [3]int64
	var campaign any
	a.Edit(func(d *marketosim.Data) {
		for i := range leads {
			leads[i] = d.Leads[i].Record["id"].(int64)
		}
		campaign, d.Lists["campaigns"] = d.Lists["campaigns"][0]["id"], d.Lists["campaigns"][1:]
	})
	a.DeleteLead(leads[0])
	a.MergeLeads(leads[1], leads[2])
	want := []string{fmt.Sprint("marketo_campaigns ", campaign), fmt.Sprint("marketo_leads ", leads[0]), fmt.Sprint("marketo_leads ", leads[2])}
	got := slices.DeleteFunc(a.deletions(), func(row string) bool { return slices.Contains(before, row) })
	slices.Sort(want)
	if !slices.Equal(slices.Sorted(slices.Values(got)), want) {
		t.Errorf("%v are gone, want %v", got, want)
	}

	var left int
	a.Edit(func(d *marketosim.Data) { left, d.Lists["campaigns"] = len(d.Lists["campaigns"]), nil })
	count := func(gone []string) int { return strings.Count(fmt.Sprint(gone), "campaigns") }
	if unasked, accepted, later := count(a.deletions()), count(a.deletions("--accept-deletions")), count(a.deletions()); unasked != 0 || accepted != left || later != 0 {
		t.Errorf("of %d campaigns, %d went unasked, %d when accepted and %d later", left, unasked, accepted, later)
	}
}

func TestAKilledTapSendsNoOlderCopyFromAnyStateAndLeavesNoFile(t *testing.T) {
	t.Parallel()
	a, random, temporary := startChangingAccount(t, "leads"), rand.New(rand.NewPCG(1, 2)), t.TempDir()
	states, newest := [][]byte{[]byte("{}")}, map[int64]string{}
	const rounds = 16
	for round := range rounds {
		version := fmt.Sprintf("v%02d", round)
		a.Edit(func(d *marketosim.Data) {
			for _, lead := range d.Leads {
				lead.Record["firstName"] = version
			}
		})
		a.keep(states[random.IntN(len(states))])
		cmd := command(t, a.dir, "tap", "--state", "state.json")
		cmd.Env = append(cmd.Env, "TMPDIR="+temporary)
		out, err := cmd.StdoutPipe()
		must(t, errors.Join(err, cmd.Start()))
		for lines, left := bufio.NewScanner(out), 20+random.IntN(150); lines.Scan(); left-- {
			if left == 0 {
				_ = cmd.Process.Kill()
			}
			var m struct {
				Value  json.RawMessage
				Record struct {
					ID        int64
					FirstName string
				}
			}
			if json.Unmarshal(lines.Bytes(), &m) != nil {
				continue // The kill cut it short.
			}
			if bytes.Contains(m.Value, []byte("export_id")) {
				states = append(states, m.Value)
			}
			if lead := m.Record; lead.FirstName != "" && lead.FirstName < newest[lead.ID] {
				t.Fatalf("lead %d was sent as %s after %s", lead.ID, lead.FirstName, newest[lead.ID])
			} else if lead.FirstName != "" {
				newest[lead.ID] = lead.FirstName
			}
		}
		_ = cmd.Wait()
	}
	if files, _ := os.ReadDir(temporary); len(files) > 0 || len(states) < 3 || len(newest) == 0 {
		t.Errorf("%v are left, after %d states and %d leads", files, len(states), len(newest))
	}
}

func TestTheTapLogsRequestsAndMetrics(t *testing.T) {
	t.Parallel()
	a := startChangingAccount(t, "campaigns")
	logOf := func(flags ...string) (log string, records int) {
		cmd := command(t, a.dir, append([]string{"tap"}, flags...)...)
		var text strings.Builder
		cmd.Stderr = &text
		output, err := cmd.Output()
		must(t, err)
		return text.String(), bytes.Count(output, []byte(`"RECORD"`))
	}
	log, records := logOf()
	enginetest.WantWords(t, log, "GET ", `INFO METRIC: {"type":"timer","metric":"http_request_duration"`, `"http_status_code":200,"status":"succeeded"`,
		fmt.Sprintf(`INFO METRIC: {"type":"counter","metric":"record_count","value":%d,`, records), `"metric":"job_duration"`)
	if quiet, _ := logOf("--log-level", "warn"); quiet != "" {
		t.Errorf("at warn it logged %s", quiet)
	}
}
