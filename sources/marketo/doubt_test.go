package marketo_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"tapdeck/sources/marketo/sim"
	"tapdeck/sync/enginetest"
)

// intercept puts a handler before the simulator. It reports whether it has answered.
func (a *account) intercept(keys string, answer func(http.ResponseWriter, *http.Request) bool) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Date", a.clock.Now().Format(http.TimeFormat))
		if !answer(w, r) {
			a.ServeHTTP(w, r)
		}
	}))
	a.tb.Cleanup(server.Close)
	a.url = server.URL
	a.set(keys)
}

func TestOneBadReplyLosesNothing(t *testing.T) {
	enginetest.Slow(t)
	for stream, paths := range map[string]string{
		"programs": "programs.json", "campaigns": "campaigns.json", "activity_types": "types.json", "segments": "segmentation.json segments.json",
		"list_members": "lists.json 2001/leads", "program_tokens": "programs.json 1001/tokens", "program_members": "programs.json",
		"leads": "describe.json", "custom_product_licence_c": "customobjects.json",
	} {
		for _, path := range strings.Fields(paths) {
			for _, fault := range []sim.Fault{code(path, "702", "", 1), code(path, "1013", "", 1), {Match: path, Kind: sim.NoResult}} {
				t.Run(fmt.Sprint(stream, " ", path, " ", fault.Code), func(t *testing.T) {
					t.Parallel()
					a := small(t, sim.Options{}, stream)
					for range 2 {
						a.Inject(fault)
						a.MustSync()
						a.wantExact(stream)
					}
				})
			}
		}
	}
}

func TestNothingFoundNeverMarksARow(t *testing.T) {
	a := small(t, sim.Options{}, "[programs, program_members, program_tokens, list_members]")
	a.MustSync()
	a.Inject(code("programs.json", "702", "", sim.Always), code("2001/leads", "1013", "", sim.Always))
	a.MustSync()
	a.wantExact("programs", "program_members", "program_tokens", "list_members")
	enginetest.WantWords(t, a.Log(), "either there are none", "1 of the lists that it lists, such as 2001")
}

func TestAFeedThatSaysNothingIsNotCovered(t *testing.T) {
	for _, fault := range []sim.Fault{code("deletedleads", "1013", "", sim.Always), {Match: "deletedleads", Kind: sim.NoResult, Times: sim.Always}} {
		a := small(t, sim.Options{}, "deleted_leads")
		a.Inject(fault)
		a.WantFailure("marketo_deleted_leads")
		a.Want("SELECT count(*) FROM _coverage", "[[0]]")
	}
}

func TestAParentDeletedMidReadLosesItsChildren(t *testing.T) {
	a := small(t, sim.Options{}, "list_members")
	a.MustSync()
	a.intercept("streams: list_members", func(_ http.ResponseWriter, r *http.Request) bool {
		if strings.Contains(r.URL.Path, "2001/leads") {
			a.Edit(func(d *sim.Data) {
				d.Lists["lists"] = slices.DeleteFunc(d.Lists["lists"], func(list sim.Record) bool { return list["id"] == int64(2001) })
				delete(d.ListMembers, 2001)
			})
		}
		return false
	})
	a.MustSync()
	a.wantExact("list_members")
}

func TestAFirstSyncIsExactThoughPagesShiftAndRowsAreUnsent(t *testing.T) {
	spec := days(1)
	spec.Programs = 650
	a := newAccount(t, sim.Options{}, sim.Generate(spec), "streams: programs")
	var calls atomic.Int64
	a.intercept("streams: programs", func(_ http.ResponseWriter, r *http.Request) bool {
		if strings.HasSuffix(r.URL.Path, "programs.json") && calls.Add(1) == 2 {
			a.Edit(func(d *sim.Data) { d.Lists["programs"], d.Unsent = d.Lists["programs"][10:], []int64{1300} })
		}
		return false
	})
	a.MustSync()
	a.Want("SELECT count(*), max(id) FROM marketo_programs", "[[649 1650]]")
}

func TestTokensThatRunInACircleFailAtOnce(t *testing.T) {
	for _, length := range []int64{1, 2, 7} {
		a := small(t, sim.Options{}, "campaigns")
		var calls atomic.Int64
		a.intercept("streams: campaigns", func(w http.ResponseWriter, r *http.Request) bool {
			if !strings.HasSuffix(r.URL.Path, "campaigns.json") {
				return false
			}
			_, _ = fmt.Fprintf(w, `{"success":true,"result":[{"id":1}],"nextPageToken":"t%d"}`, calls.Add(1)%length)
			return true
		})
		a.WantFailure("do not advance")
		if calls.Load() != length+1 {
			t.Errorf("a circle of %d took %d calls", length, calls.Load())
		}
	}
}

func TestOnlyProgramsInDoubtAreExportedAgainAndOnlyOnce(t *testing.T) {
	spec := days(10)
	spec.Programs = 23
	a := newAccount(t, sim.Options{}, sim.Generate(spec), "streams: program_members, poll_interval: 1s")
	a.MustSync()
	a.Edit(func(d *sim.Data) {
		d.Lists["programs"] = d.Lists["programs"][1:]
		d.ProgramMembers = slices.DeleteFunc(d.ProgramMembers, func(m sim.Record) bool { return m["programId"] == int64(1001) })[1:]
	})
	a.Stats()
	a.SyncWithStops(func() {})
	a.wantExact("program_members")
	if exports := a.Stats().Exports; len(exports) != 4 {
		t.Errorf("%d exports, want three and one for the program that lost a member", len(exports))
	}
}

func TestAHiddenWorkspaceKeepsItsChildren(t *testing.T) {
	spec := days(10)
	spec.Programs = 12
	a := newAccount(t, sim.Options{}, sim.Generate(spec), "streams: [program_members, program_tokens, list_members]")
	a.Edit(func(d *sim.Data) {
		d.Lists["programs"][0]["workspace"], d.Lists["lists"][0]["workspaceName"] = "Europe", "Europe"
	})
	a.MustSync()
	a.Edit(func(d *sim.Data) {
		d.Lists["programs"], d.Lists["lists"] = d.Lists["programs"][2:], d.Lists["lists"][2:]
	})
	a.MustSync()
	const marked = "SELECT %s, 0 FROM marketo_%s WHERE %[1]s < %[3]d UNION SELECT %[1]s, 1 FROM marketo_%[2]s_versions WHERE %[1]s < %[3]d AND _deleted_at NOTNULL ORDER BY 1"
	a.Want(fmt.Sprintf(marked, "program_id", "program_members", 1003), "[[1001 0] [1002 1]]")
	a.Want(fmt.Sprintf(marked, "program_id", "program_tokens", 1003), "[[1001 0] [1002 1]]")
	a.Want(fmt.Sprintf(marked, "list_id", "list_members", 2003), "[[2001 0] [2002 1]]")
	enginetest.WantWords(t, a.Log(), "workspace Europe")
}

func TestAPageOfUnsentRowsDoesNotEndTheList(t *testing.T) {
	for _, gap := range [][2]int64{{0, 200}, {150, 450}, {200, 400}, {200, 620}} {
		spec := days(1)
		spec.Programs = 650
		a := newAccount(t, sim.Options{}, sim.Generate(spec), "streams: programs")
		a.intercept("streams: programs", func(w http.ResponseWriter, r *http.Request) bool {
			offset, err := strconv.ParseInt(r.URL.Query().Get("offset"), 10, 64)
			if err != nil || offset >= 650 {
				return false
			}
			var rows []string
			for id := offset; id < min(offset+200, 650); id++ {
				if id < gap[0] || id >= gap[1] {
					rows = append(rows, fmt.Sprintf(`{"id":%d}`, id+1))
				}
			}
			_, _ = fmt.Fprintf(w, `{"success":true,"warnings":[],"result":[%s]}`, strings.Join(rows, ","))
			return true
		})
		a.MustSync()
		a.Want("SELECT count(*) FROM marketo_programs", fmt.Sprintf("[[%d]]", 650-gap[1]+gap[0]))
	}
}
