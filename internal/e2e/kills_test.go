//go:build unix

package e2e_test

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	marketosim "tapdeck/sources/marketo/sim"
	pendosim "tapdeck/sources/pendo/sim"
	"tapdeck/sync/enginetest"
)

const (
	lockName = fileName + "-lock"
	// These stages are before and after the work that a test aims at.
	early, late = "early", "late"
)

// stageOf names where a count stands on its way from none to all.
func stageOf(done, all int, between string) string {
	switch done {
	case 0:
		return early
	case all:
		return late
	default:
		return between
	}
}

func TestKillsOfASync(t *testing.T) {
	t.Parallel()
	v := serveVendors(t, 0.05, 3, 80)
	v.learnWhole()
	trial{
		dir: v.dir, args: []string{"sync"}, percent: 24, resumes: true, cues: []string{logName}, stages: []string{"some leads fetched"},
		afterKill: func(file string, _ bool) string {
			wantPlainTotals(t, file)
			return stageOf(len(v.wantSound(file).of("marketo_leads")), len(v.leadTimes), "some leads fetched")
		},
		afterEnd: func() {
			wantExactly(t, liveRows(t, v.path()), v.whole)
			v.wantPaidOnce()
		},
	}.run(t)
}

// wantPlainTotals compares the email models with those of a copy that cannot use its stored totals.
func wantPlainTotals(t *testing.T, file string) {
	t.Helper()
	if valueOf(t, file, "SELECT count(*) FROM sqlite_schema WHERE name = 'marketo_email_totals'") == "0" {
		return
	}
	plain := filepath.Join(t.TempDir(), fileName)
	enginetest.Exec(t, file, "VACUUM INTO '"+plain+"'")
	enginetest.Exec(t, plain, "DELETE FROM _memory WHERE key GLOB '_totals_*'")
	const all = "SELECT * FROM marketo_email_totals ORDER BY email_id, campaign_id"
	_, got := enginetest.Query(t, file, all)
	if _, want := enginetest.Query(t, plain, all); fmt.Sprint(got) != fmt.Sprint(want) {
		t.Errorf("the email totals are\n%v\nand the plain calculation gives\n%v", got, want)
	}
}

// rewriteThePast adds and removes rows in ranges that a file holds, in each kind of stream.
func (v *vendors) rewriteThePast() {
	for n, at := range []time.Time{v.span.From.Add(5 * time.Hour), v.span.To.Add(-5 * time.Hour)} {
		at = at.Truncate(time.Second)
		v.marketo.Backdate(v.marketo.LeadIDs()[0], time.Since(at))
		v.marketo.Edit(func(d *marketosim.Data) {
			d.Leads = append(d.Leads, marketosim.Row{Record: marketosim.Record{"id": int64(n + 2), "createdAt": at, "updatedAt": at}, Changed: at})
		})
		v.pendo.Backdate([]string{pendosim.GuideEvents, pendosim.PageEvents}[n], at, "late")
	}
	events := v.pendo.Truth(pendosim.GuideEvents)
	gone := events[len(events)/2]["guideTimestamp"]
	v.pendo.Remove(pendosim.GuideEvents, func(r pendosim.Record) bool { return r["guideTimestamp"] == gone })
	visitor := v.pendo.Truth(pendosim.Visitors)[0]["visitorId"]
	v.pendo.Remove(pendosim.Visitors, func(r pendosim.Record) bool { return r["visitorId"] == visitor })
}

func TestKillsOfARepair(t *testing.T) {
	t.Parallel()
	v := serveVendors(t, 0, 2, 40)
	run(t, v.dir, "sync")
	// Without the sync's confirmations, any that is found is the repair's.
	enginetest.Query(t, v.path(), "UPDATE _bookmarks SET state = json_remove(state, '$.confirmed', '$.unconfirmed')")
	before, covered := liveRows(t, v.path()), claims(t, v.path(), coveredRanges)
	v.rewriteThePast()
	v.learnWhole()
	lacking, stale := v.whole.without(before), before.without(v.whole)
	if len(lacking) != 6 || len(stale) < 2 {
		t.Fatalf("the source has gained %d rows and lost %d", len(lacking), len(stale))
	}
	check := func(file string) (wrong int) {
		have := liveRows(t, file)
		missing, unwanted := v.whole.without(have), have.without(v.whole)
		wantNone(t, "lost", missing.without(lacking))
		wantNone(t, "invented", unwanted.without(stale))
		confirmed := claims(t, file, "SELECT stream, from_time, to_time FROM _confirmations WHERE state = 'confirmed'")
		wantNone(t, "missing from confirmed ranges", v.within(missing, confirmed))
		wantNone(t, "unwanted in confirmed ranges", v.within(unwanted, confirmed))
		now := claims(t, file, coveredRanges)
		for stream, ranges := range covered {
			if lost := ranges.Without(now[stream]...); len(lost) > 0 {
				t.Errorf("%s no longer holds %s", stream, lost)
			}
		}
		return len(missing) + len(unwanted)
	}
	all := len(lacking) + len(stale)
	trial{
		dir: v.dir, args: []string{"verify", "--repair"}, percent: 16, cues: []string{logName}, stages: []string{"partly repaired"},
		afterKill: func(file string, _ bool) string { return stageOf(all-check(file), all, "partly repaired") },
		afterEnd: func() {
			check(v.path())
			wantExactly(t, liveRows(t, v.path()), v.whole)
		},
	}.run(t)
}

func TestKillsOfAnExtract(t *testing.T) {
	t.Parallel()
	const earlier = "an earlier output\n"
	v := serveVendors(t, 0.05, 3, 300)
	v.learnWhole()
	args := []string{"extract", "marketo_activities", "--output", "out.csv",
		"--since", v.span.From.UTC().Format(time.DateOnly), "--until", v.span.To.UTC().Format(time.DateOnly)}
	output := func() string { return string(readFolder(t, v.dir)["out.csv"]) }
	run(t, v.dir, append(args, "--db", filepath.Join(t.TempDir(), fileName))...)
	v.marketo.Stats()
	whole, activities := output(), v.whole.of("marketo_activities")
	if lines := strings.Count(whole, "\n"); lines <= len(activities) {
		t.Fatalf("%d activities were written in %d lines", len(activities), lines)
	}
	must(t, os.WriteFile(filepath.Join(v.dir, "out.csv"), []byte(earlier), 0o600))
	trial{
		dir: v.dir, args: args, percent: 16, resumes: true, cues: []string{logName, partialOutput}, stages: []string{"some days fetched", "writing"},
		afterKill: func(file string, _ bool) string {
			if got := output(); got != earlier && got != whole {
				t.Errorf("the output has %d of %d bytes", len(got), len(whole))
			}
			stage := stageOf(len(v.wantSound(file)), len(activities), "some days fetched")
			if partial, _ := filepath.Glob(filepath.Join(v.dir, partialOutput)); stage == late && partial != nil {
				return "writing"
			}
			return stage
		},
		afterEnd: func() {
			if got := output(); got != whole {
				t.Errorf("the output differs, and has %d bytes for %d", len(got), len(whole))
			}
			wantExactly(t, v.wantSound(v.path()), activities)
			v.wantPaidOnce()
		},
	}.run(t)
}

const hashesKept = "SELECT count(*) FROM _forgotten"

func TestKillsOfAForget(t *testing.T) {
	t.Parallel()
	const email = "to.be.forgotten@example.com"
	v := serveVendors(t, 0, 2, 75) // Activities are of earlier days' leads, so one day from near midnight has no lead with any.
	// One person in both accounts, who is asked for by an id that leads nowhere once their lead is gone.
	var lead string
	v.marketo.Edit(func(d *marketosim.Data) {
		row := d.Leads[slices.IndexFunc(d.Leads, func(row marketosim.Row) bool {
			return slices.ContainsFunc(d.Activities, func(a marketosim.Activity) bool { return a.Lead == row.Record["id"] && a.Type < 30 })
		})]
		lead, row.Record["email"] = fmt.Sprint(row.Record["id"]), email
	})
	v.pendo.SetMetadata(pendosim.Visitors, visitorAmong(v.pendo.Truth(pendosim.GuideEvents), v.pendo.Truth(pendosim.Visitors)), "agent", "email", email)
	run(t, v.dir, "sync")
	args, first, before := []string{"forget", "--lead", lead, "--yes"}, readFolder(t, v.dir), liveRows(t, v.path())
	run(t, v.dir, args...)
	after, hashes := liveRows(t, v.path()), valueOf(t, v.path(), hashesKept)
	for _, table := range []string{"marketo_leads", "marketo_activities", "pendo_visitors", "pendo_guide_events"} {
		if len(before.without(after).of(table)) == 0 {
			t.Fatalf("the person has no rows in %s", table)
		}
	}
	writeFolder(t, v.dir, first)
	bytesRemain := func() bool {
		return slices.ContainsFunc(slices.Collect(maps.Values(readFolder(t, v.dir))), func(file []byte) bool { return bytes.Contains(file, []byte(email)) })
	}
	wantForgotten := func(file string) {
		wantExactly(t, liveRows(t, file), after)
		if kept := valueOf(t, file, hashesKept); kept != hashes {
			t.Errorf("%s hashes are kept, want %s", kept, hashes)
		}
	}
	trial{
		dir: v.dir, args: args, percent: 12, cues: []string{lockName, logName}, stages: []string{"removing", "rewriting"},
		afterKill: func(file string, _ bool) string {
			if valueOf(t, file, hashesKept) == "0" {
				wantExactly(t, liveRows(t, file), before)
				return "removing"
			}
			wantForgotten(file)
			if bytesRemain() {
				return "rewriting"
			}
			return late
		},
		afterEnd: func() {
			if bytesRemain() {
				t.Error("the email is still in the folder")
			}
			wantForgotten(v.path())
		},
	}.run(t)
}

// visitorAmong returns the id of a visitor who has events.
func visitorAmong(events, visitors []pendosim.Record) string {
	return visitors[slices.IndexFunc(visitors, func(visitor pendosim.Record) bool {
		return slices.ContainsFunc(events, func(event pendosim.Record) bool { return event["visitorId"] == visitor["visitorId"] })
	})]["visitorId"].(string)
}

// stageOfMaking tells a file that has yet to get its first tables.
func stageOfMaking(t *testing.T, file string) string {
	if formatOf(t, file) == "0" {
		return "making the file"
	}
	return late
}

func TestKillsOfAForgetBeforeThereIsAFile(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	must(t, os.WriteFile(filepath.Join(dir, "tapdeck.yaml"), []byte(tapConfig), 0o600))
	trial{
		dir: dir, args: []string{"forget", "--email", "ann@example.com", "--yes"}, percent: 6, cues: []string{fileName}, stages: []string{"making the file"},
		afterKill: func(file string, _ bool) string { return stageOfMaking(t, file) },
		afterEnd: func() {
			if kept := valueOf(t, filepath.Join(dir, fileName), hashesKept); kept != "1" {
				t.Errorf("%s hashes are kept, want one", kept)
			}
		},
	}.run(t)
}

// targets writes a CSV file of so many rows. It returns the command that imports it, and the rows that this must give.
func targets(t *testing.T, count int) ([]string, rowSet) {
	path, text, rows := filepath.Join(t.TempDir(), "targets.csv"), []byte("n,note\n"), rowSet{}
	for n := range count {
		note := strings.Repeat(fmt.Sprint("note ", n), 60)
		text = fmt.Appendf(text, "%d,%s\n", n, note)
		rows[storedRow{table: "targets", values: fmt.Sprintf("n=%d note='%s'", n, note)}]++
	}
	must(t, os.WriteFile(path, text, 0o600))
	return []string{"import", path, "--db", fileName, "--replace"}, rows
}

const unfinishedTables = "SELECT count(*) FROM sqlite_schema WHERE name GLOB '_import_*'"

// replacingImport takes more rows than SQLite keeps in memory, so that some reach the log before the commit.
func replacingImport(t *testing.T, rows int) trial {
	dir := t.TempDir()
	small, before := targets(t, 3)
	run(t, dir, small...)
	args, after := targets(t, rows)
	return trial{
		dir: dir, args: args,
		afterKill: func(file string, logged bool) string {
			if have := liveRows(t, file); !maps.Equal(have, before) {
				wantExactly(t, have, after)
				return late
			} else if valueOf(t, file, unfinishedTables) != "0" {
				return "between turns"
			} else if logged {
				return "copying"
			}
			return early
		},
		afterEnd: func() {
			path := filepath.Join(dir, fileName)
			wantExactly(t, liveRows(t, path), after)
			if valueOf(t, path, unfinishedTables) != "0" {
				t.Error("an unfinished table is still there")
			}
		},
	}
}

func TestKillsOfAnImport(t *testing.T) {
	t.Parallel()
	tr := replacingImport(t, 6000)
	tr.percent, tr.cues, tr.stages = 8, []string{fileName + "-shm", logName}, []string{"copying"}
	tr.run(t)
}

// An import that has kept a writer out for two seconds commits what it has, under a hidden name.
func TestKillsOfAnImportThatTakesTurns(t *testing.T) {
	t.Parallel()
	tr := replacingImport(t, 12_000)
	must(t, os.WriteFile(filepath.Join(tr.dir, lockName), nil, 0o600))
	tr.percent, tr.stall, tr.cues, tr.stages = 2, 2*time.Second, []string{fileName + "_import_*"}, []string{"between turns"}
	tr.run(t)
}

func TestKillsOfAnImportThatMakesTheFile(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	args, after := targets(t, 3)
	trial{
		// Only a writer takes over a dead writer's lock, and an import into a file that is there is none.
		dir: dir, args: args, percent: 6, cues: []string{fileName}, stages: []string{"making the file"}, mayKeep: lockName,
		afterKill: func(file string, _ bool) string {
			if have := liveRows(t, file); len(have) > 0 {
				wantExactly(t, have, after)
			}
			return stageOfMaking(t, file)
		},
		afterEnd: func() {
			path := filepath.Join(dir, fileName)
			wantExactly(t, liveRows(t, path), after)
			if formatOf(t, path) == "0" {
				t.Error("the table is in a file that a sync would refuse")
			}
		},
	}.run(t)
}

// tapConfig is the tap that the file of format 1 was filled from.
const tapConfig = "sources: {tap: {type: singer, command: [sh, -c, cat messages]}}"

func TestKillsOfAMigration(t *testing.T) {
	t.Parallel()
	packed, err := os.ReadFile("../../ui/cli/testdata/format1.db.gz")
	must(t, err)
	unpacker, err := gzip.NewReader(bytes.NewReader(packed))
	must(t, err)
	released, err := io.ReadAll(unpacker)
	must(t, err)
	dir := t.TempDir()
	path := filepath.Join(dir, fileName)
	writeFolder(t, dir, map[string][]byte{fileName: released, "tapdeck.yaml": []byte(tapConfig), "messages": []byte(
		`{"type":"SCHEMA","stream":"s","key_properties":["id"],"schema":{"properties":{"id":{"type":"integer"}}}}` + "\n")})
	// Format 1 kept long fractions as blobs, so these are rows for the migration to rewrite.
	const fractions = "SELECT count(*) FROM marketo_leads WHERE typeof(win_chance_c) = 'blob' AND id < 0"
	enginetest.Query(t, path, `WITH n(id) AS (SELECT -1 UNION ALL SELECT id - 1 FROM n LIMIT 2000)
		INSERT INTO marketo_leads (id, _as_of, win_chance_c, notes_c) SELECT id, '2026-03-20T00:00:00.000Z', CAST('0.33333333333333333333' AS BLOB), hex(zeroblob(400)) FROM n`)
	// The pass that follows the migration records the zone.
	layout := func(file string) string {
		return valueOf(t, file, `SELECT group_concat(line, char(10) ORDER BY line) FROM (SELECT sql AS line FROM sqlite_schema WHERE type = 'table' AND name != '_timezone'
			UNION ALL SELECT stream || from_time || to_time FROM _coverage UNION ALL SELECT state FROM _bookmarks WHERE source != 'tap')`)
	}
	first, before, oldLayout := readFolder(t, dir), liveRows(t, path), layout(path)
	run(t, dir, "sync")
	after, newLayout := liveRows(t, path), layout(path)
	if changed := after.without(before); len(after) != len(before) || len(changed) != 2000 || valueOf(t, path, fractions) != "0" {
		t.Fatalf("the migration made %d rows of %d, and changed %d", len(after), len(before), len(changed))
	}
	writeFolder(t, dir, first)
	want := func(file string, rows rowSet, wanted string) {
		wantExactly(t, liveRows(t, file), rows)
		if layout(file) != wanted {
			t.Errorf("format %s has\n%s\nwant\n%s", formatOf(t, file), layout(file), wanted)
		}
	}
	trial{
		dir: dir, args: []string{"sync"}, percent: 10, cues: []string{fileName + "-shm", logName}, stages: []string{"migrating"},
		afterKill: func(file string, _ bool) string {
			if formatOf(t, file) != "1" {
				want(file, after, newLayout)
				return late
			}
			want(file, before, oldLayout)
			return "migrating"
		},
		afterEnd: func() { want(path, after, newLayout) },
	}.run(t)
}
