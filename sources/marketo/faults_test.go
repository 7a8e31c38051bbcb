package marketo_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"tapdeck/sources/marketo/sim"
	"tapdeck/sync/enginetest"
)

func code(match, code, message string, times int) sim.Fault {
	return sim.Fault{Match: match, Kind: sim.APIError, Code: code, Message: message, Times: times}
}

// Six days take two exports: the newest day, and the rest.
func TestFaultsThatAreSurvived(t *testing.T) {
	enginetest.Slow(t)
	type outcome struct {
		faults           []sim.Fault
		exports, resumed int
	}
	free := func(faults ...sim.Fault) outcome { return outcome{faults: faults, exports: 2} }
	once := func(match string, kind sim.FaultKind) sim.Fault { return sim.Fault{Match: match, Kind: kind} }
	last := func(match string, kind sim.FaultKind) sim.Fault { return sim.Fault{Match: match, Kind: kind, Skip: 1} }
	cases := map[string]outcome{
		"queue full":           free(code("enqueue", "1029", "Too many jobs in queue", 20)),
		"enqueue reply lost":   free(once("enqueue", sim.LostReply)),
		"create reply lost":    free(once("create", sim.LostReply)),
		"token spent":          free(sim.Fault{Match: "token", Kind: sim.SpentToken, Times: 2}),
		"602 as the file":      free(code("file.json", "602", "Access token expired", 1)),
		"606 as the file":      free(code("file.json", "606", "", 1)),
		"corrupt file":         free(last("file.json", sim.Corrupt)),
		"no usage report":      free(code("usage", "603", "", sim.Always)),
		"range ignored":        free(last("file.json", sim.Cut), last("file.json", sim.IgnoreRange)),
		"cut download":         {faults: []sim.Fault{last("file.json", sim.Cut)}, exports: 2, resumed: 1},
		"cut again and again":  {faults: []sim.Fault{{Match: "file.json", Kind: sim.Cut, Skip: 1, Times: 11}}, exports: 2, resumed: 11},
		"file gone":            {faults: []sim.Fault{last("file.json", sim.FileGone)}, exports: 3},
		"job unknown":          {faults: []sim.Fault{code("status", "610", "", 1)}, exports: 3},
		"job failed once":      {faults: []sim.Fault{last("enqueue", sim.JobFails)}, exports: 3},
		"canceled":             {faults: []sim.Fault{{Match: "enqueue", Kind: sim.JobCancelled, Message: "Canceled"}}, exports: 3},
		"cancelled":            {faults: []sim.Fault{{Match: "enqueue", Kind: sim.JobCancelled, Message: "Cancelled"}}, exports: 3},
		"failed twice, halved": {faults: []sim.Fault{{Match: "enqueue", Kind: sim.JobFails, Skip: 1, Times: 2}}, exports: 5},
	}
	for _, step := range []string{"describe", "create", "enqueue", "status"} {
		for _, passing := range strings.Fields("500 502 601 602 604 606 608 611 614 615 713") {
			cases[passing] = free(append(cases[passing].faults, code(step, passing, "", 2))...)
		}
		for _, kind := range []sim.FaultKind{sim.ServerError, sim.Reset, sim.BrokenJSON} {
			cases[string(kind)] = free(append(cases[string(kind)].faults, once(step, kind))...)
		}
	}
	for name, want := range cases {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			a := small(t, sim.Options{}, "leads, export_jobs: 1, lag: 1d, poll_interval: 1s")
			a.Inject(want.faults...)
			a.MustSync()
			a.wantExact("leads")
			if stats := a.Stats(); len(stats.Exports) != want.exports || stats.Resumed != want.resumed {
				t.Errorf("exports %s and %d resumed downloads, want %d and %d", windows(stats.Exports), stats.Resumed, want.exports, want.resumed)
			}
		})
	}
}

func TestASilentDownloadResumes(t *testing.T) {
	enginetest.Slow(t)
	a := small(t, sim.Options{}, "leads, request_timeout: 300ms")
	a.Inject(sim.Fault{Match: "file.json", Kind: sim.Stall}, sim.Fault{Match: "status", Kind: sim.Silence})
	a.MustSync()
	a.wantExact("leads")
	if a.Stats().Resumed == 0 {
		t.Error("the download started over")
	}
}

func TestFaultsThatFailOneStreamAndLoseNothing(t *testing.T) {
	enginetest.Slow(t)
	cases := map[string]sim.Fault{
		`"Read-Only Lead"`:         code("leads/export/create", "603", "", sim.Always),
		"rejects the tokens":       code("leads/describe", "601", "", sim.Always),
		"611: Simulated error, 9 ": code("leads/export/create", "611", "", sim.Always),
		"5 times in a row":         {Match: "leads/export/", Kind: sim.JobFails, Times: sim.Always},
		"checksum":                 {Match: "leads/export/", Kind: sim.Corrupt, Times: sim.Always},
	}
	for _, final := range strings.Fields("605 609 610 612 701 704 1001 1002 1003 1006 1011") {
		cases["code "+final] = code("leads/export/create", final, "", 1)
	}
	for words, fault := range cases {
		t.Run(words, func(t *testing.T) {
			t.Parallel()
			a := small(t, sim.Options{}, "[leads, activities]")
			a.Inject(fault)
			a.WantFailure("marketo_leads failed", words)
			a.wantHonestCoverage("leads", "id")
			a.wantExact("activities")
			a.ClearFaults()
			a.MustSync()
			a.wantExact("leads")
		})
	}
}

func TestATokenReplyWithoutATokenShowsItsDescription(t *testing.T) {
	a := small(t, sim.Options{}, "leads")
	a.Inject(sim.Fault{Match: "token", Kind: sim.NoToken})
	a.WantFailure("This service is disabled")
}

func TestTokensExpireAlongTheWay(t *testing.T) {
	a := small(t, sim.Options{TokenLife: 100 * time.Second, JobTime: 5 * time.Minute}, "leads")
	a.MustSync()
	a.wantExact("leads")
}

func TestABadFileIsNamedAndMovesNoBookmark(t *testing.T) {
	enginetest.Slow(t)
	for words, file := range map[string]sim.File{
		"2 cells in row 2, but 3 in its header": {Content: []byte("id,email,company\n1,a,b\n2,a\n"), Rows: 2},
		"has 1 rows, but Marketo says 2":        {Content: []byte("id\n1\n"), Rows: 2},
		"ends inside the quotes of row 1":       {Content: []byte("id,email\n1,\"a\n"), Rows: 1},
		"without its key":                       {Content: []byte("id,email\nnull,a\n"), Rows: 1},
		"past the limit of 16 MB":               {Content: []byte("id,email\n1," + strings.Repeat("x", 17<<20)), Rows: 1},
	} {
		a := small(t, sim.Options{}, "leads, export_jobs: 1")
		a.Edit(func(d *sim.Data) { d.Files = map[string]sim.File{"leads": file} })
		a.WantFailure(words)
		a.Want("SELECT count(*) FROM _coverage", "[[0]]")
	}
}

func TestANoisyNeighbourIsWaitedOutWithoutHammering(t *testing.T) {
	a := small(t, sim.Options{}, "[leads, activities]")
	a.Inject(code("/v1/", "606", "", 3))
	a.MustSync()
	a.wantExact("leads", "activities")
	if waited := a.clock.Now().Sub(t0); waited < time.Minute {
		t.Errorf("three refusals were sat out in %s", waited)
	}
	enginetest.WantWords(t, a.Log(), "code 606", "accepts calls again")
}

func TestAllStreamsAreExactWithAllFaultsOn(t *testing.T) {
	enginetest.Slow(t)
	for seed := range uint64(4) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			options := sim.Options{
				Seed: seed, FaultRate: 0.15, TokenLife: 10 * time.Minute, JobTime: time.Minute, StatusAge: time.Minute,
				EndExclusive: seed%2 == 0, BOM: seed == 1, BareEmpty: seed == 2, NoChecksum: seed == 3, DisplayHeaders: true,
			}
			spec := days(12)
			spec.Programs = 23
			a := newAccount(t, options, sim.Generate(spec), "start_date: 13d, max_export_days: 3, max_retries: 20, smart_list: 2001, streams: '*'")
			a.MustSync()
			a.wantExact(allStreams(t)...)
		})
	}
}
