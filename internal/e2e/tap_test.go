//go:build unix

package e2e_test

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"tapdeck/internal/names"
	"tapdeck/sync/enginetest"
)

// startAwkwardSim serves both vendors with every stream selected, and returns the folder of the config.
// Its events end yesterday, so none turns up while a test runs.
func startAwkwardSim(t *testing.T) string {
	dir := t.TempDir()
	config := startSim(t, dir, "--awkward", "--days", "4", "--rows-per-day", "40", "--job-time", "0s", "--latency", "0s",
		"--rate-limit", "1000/100ms", "--pendo-rate-limit", "10000/1s")
	config = strings.ReplaceAll(config, "    start_date:", "    streams: '*'\n    end_date: "+time.Now().UTC().AddDate(0, 0, -1).Format(time.DateOnly)+"\n    start_date:") + "    rate_limit: 5000/s\n"
	must(t, os.WriteFile(filepath.Join(dir, "tapdeck.yaml"), []byte(config), 0o600))
	return dir
}

func run(t *testing.T, dir string, args ...string) []byte {
	t.Helper()
	cmd := command(t, dir, args...)
	var log bytes.Buffer
	cmd.Stderr = &log
	output, err := cmd.Output()
	if err != nil {
		t.Fatalf("%v: %v\n%s", args, err, log.Bytes()[max(log.Len()-3000, 0):])
	}
	return output
}

type message struct {
	Type, Stream          string
	Schema, Record, Value json.RawMessage
}

func messagesOf(t *testing.T, output []byte) (messages []message) {
	for line := range bytes.Lines(output) {
		var m message
		must(t, json.Unmarshal(line, &m))
		messages = append(messages, m)
	}
	return messages
}

func decoded(t *testing.T, text []byte) any {
	value, err := jsonschema.UnmarshalJSON(bytes.NewReader(text))
	must(t, err)
	return value
}

func TestEveryRecordFitsItsSchemaAndTheStateResumes(t *testing.T) {
	dir := startAwkwardSim(t)
	messages := messagesOf(t, run(t, dir, "tap"))
	var catalog struct{ Streams []message }
	must(t, json.Unmarshal(run(t, dir, "tap", "--discover"), &catalog))
	types := map[string]string{}
	for _, m := range append(catalog.Streams, messages...) {
		if m.Schema == nil {
			continue
		}
		for field, property := range decoded(t, m.Schema).(map[string]any)["properties"].(map[string]any) {
			name, kind := m.Stream+"."+field, fmt.Sprint(property)
			types[name] = cmp.Or(types[name], kind)
			if types[name] != kind {
				t.Errorf("%s was %s and is %s", name, types[name], kind)
			}
		}
	}
	for field, want := range map[string]string{"custom.seats": "[integer null]", "pendo.donotprocess": "[boolean null]", "auto.accountids": "[array null]", "custom.tier": "[string null]"} {
		enginetest.WantWords(t, types["pendo_visitors.metadata."+field], want)
	}
	schemas, filled := map[string]*jsonschema.Schema{}, map[string]bool{}
	for _, m := range messages {
		switch m.Type {
		case "SCHEMA":
			compiler := jsonschema.NewCompiler()
			compiler.AssertFormat()
			schema := decoded(t, m.Schema).(map[string]any)
			schema["additionalProperties"] = false
			must(t, compiler.AddResource("schema.json", schema))
			schemas[m.Stream] = compiler.MustCompile("schema.json")
		case "RECORD":
			must(t, schemas[m.Stream].Validate(decoded(t, m.Record)))
			filled[m.Stream] = true
		}
	}
	last := messages[len(messages)-1]
	if files, _ := os.ReadDir(dir); len(filled) < 40 || last.Type != "STATE" || len(last.Value) > 40_000 || len(files) != 1 {
		t.Errorf("%d streams had records, %v were written, and the last message is a %s of %d bytes", len(filled), files, last.Type, len(last.Value))
	}

	must(t, os.WriteFile(filepath.Join(dir, "state.json"), last.Value, 0o600))
	count := func(messages []message) int {
		return len(slices.DeleteFunc(messages, func(m message) bool { return m.Stream != "marketo_activities" }))
	}
	if first, again := count(messages), count(messagesOf(t, run(t, dir, "tap", "--state", "state.json"))); again > first/10 {
		t.Errorf("%d of %d activities were sent again", again, first)
	}
}

func TestACatalogSelectsStreamsAndFields(t *testing.T) {
	dir := startAwkwardSim(t)
	var catalog struct{ Streams []map[string]any }
	text := run(t, dir, "tap", "--discover")
	must(t, json.Unmarshal(text, &catalog))
	enginetest.WantWords(t, string(text), `"replication_key": "activityDate"`, `"marketo_custom_product_licence_c"`, `"table-key-properties"`, `"winChance_c"`)
	for _, stream := range catalog.Streams {
		for _, note := range stream["metadata"].([]any) {
			crumbs := fmt.Sprint(note.(map[string]any)["breadcrumb"])
			note.(map[string]any)["metadata"].(map[string]any)["selected"] = (stream["stream"] == "marketo_leads" || stream["stream"] == "pendo_guide_events") && (crumbs == "[]" || crumbs == "[properties email]")
		}
	}
	text, err := json.Marshal(map[string]any{"streams": catalog.Streams})
	must(t, errors.Join(err, os.WriteFile(filepath.Join(dir, "catalog.json"), text, 0o600)))
	fields := map[string]bool{}
	for _, m := range messagesOf(t, run(t, dir, "tap", "--catalog", "catalog.json")) {
		if m.Type == "RECORD" {
			for field := range decoded(t, m.Record).(map[string]any) {
				fields[m.Stream+"."+field] = true
			}
		}
	}
	if got := fmt.Sprint(slices.Sorted(maps.Keys(fields))); got != "[marketo_leads._deleted_at marketo_leads._sdc_deleted_at marketo_leads._sdc_misfits marketo_leads.email marketo_leads.id marketo_leads.updatedAt pendo_guide_events._key pendo_guide_events._sdc_misfits pendo_guide_events.guideTimestamp]" {
		t.Errorf("the records have %s", got)
	}
}

// contents gives the rows of each stream's table, without what tapdeck adds.
func contents(t *testing.T, path, prefix string) map[string][]enginetest.Row {
	tables := map[string][]enginetest.Row{}
	_, names := enginetest.Query(t, path, "SELECT DISTINCT table_name FROM _columns")
	for _, name := range names {
		columns, rows := enginetest.Query(t, path, fmt.Sprintf("SELECT * FROM %s", name[0]))
		for _, row := range rows {
			record := enginetest.Row{}
			for i, value := range row {
				if value != nil && columns[i] != "_as_of" && columns[i] != "_since" {
					record[columns[i]] = value
				}
			}
			table := strings.TrimPrefix(name[0].(string), prefix)
			tables[table] = append(tables[table], record)
		}
	}
	return tables
}

func wantSameRows(t *testing.T, got, want map[string][]enginetest.Row, leastTables int) {
	t.Helper()
	for table, rows := range want {
		if difference := enginetest.Difference(got[table], rows); difference != "" {
			t.Errorf("%s has %s", table, difference)
		}
	}
	if len(got) != len(want) || len(want) < leastTables {
		t.Errorf("%d tables have rows, want %d", len(got), len(want))
	}
}

// interruptAfter sends a sync the signal a moment after it has logged so many lines, and returns its exit code.
func interruptAfter(t *testing.T, dir string, lines int, moment time.Duration, signal os.Signal, args ...string) int {
	cmd := command(t, dir, args...)
	log, err := cmd.StderrPipe()
	must(t, errors.Join(err, cmd.Start()))
	for scanner := bufio.NewScanner(log); scanner.Scan(); {
		lines--
		if lines == 0 {
			time.AfterFunc(moment, func() { _ = cmd.Process.Signal(signal) })
		}
	}
	_ = cmd.Wait()
	if cmd.ProcessState.ExitCode() == 1 {
		t.Error("the sync failed by itself")
	}
	return cmd.ProcessState.ExitCode()
}

func TestTheTapAsASourceGivesTheRowsOfADirectSync(t *testing.T) {
	dir := startAwkwardSim(t)
	run(t, dir, "sync")
	must(t, os.WriteFile(filepath.Join(dir, "outer.yaml"), fmt.Appendf(nil, "sources: {via: {type: singer, command: [%q, tap], config: tapdeck.yaml}}", binary), 0o600))
	for _, lines := range []int{30, 120} {
		if interruptAfter(t, dir, lines, 0, os.Interrupt, "sync", "--config", "outer.yaml") != 130 {
			t.Errorf("it ended before line %d", lines)
		}
	}
	run(t, dir, "sync", "--config", "outer.yaml")
	wantSameRows(t, asText(t, contents(t, filepath.Join(dir, "tapdeck.db"), "via_")), asText(t, contents(t, filepath.Join(dir, "sim.db"), "")), 40)
}

// asText spells each value, as the tap does for a field of unknown type, and leaves out the deletions of rows that were never sent.
// It puts back the values that the tap sets aside as misfits, which the simulator's leads have on some dates.
func asText(t *testing.T, tables map[string][]enginetest.Row) map[string][]enginetest.Row {
	for name, rows := range tables {
		for _, row := range rows {
			var misfits map[string]string
			if aside, has := row["sdc_misfits"].(string); has {
				must(t, json.Unmarshal([]byte(aside), &misfits))
			}
			for field, text := range misfits {
				row[names.SnakeCase(field)] = text
			}
			delete(row, "sdc_misfits")
			delete(row, "sdc_deleted_at")
			for field, value := range row {
				row[field] = fmt.Sprint(value)
			}
		}
		tables[name] = slices.DeleteFunc(rows, func(row enginetest.Row) bool { return len(row) == 1 })
	}
	return tables
}

func TestAClosedPipeEndsATapThatIsWaiting(t *testing.T) {
	dir := t.TempDir()
	pendo := startPendo(t, dir)
	cmd := command(t, dir, "tap")
	var log bytes.Buffer
	cmd.Stderr = &log
	out, err := cmd.StdoutPipe()
	must(t, errors.Join(err, cmd.Start()))
	enginetest.Eventually(t, "a query hangs", func() bool { return pendo.hanging.Load() > 0 })
	must(t, out.Close())
	_ = cmd.Wait()
	if cmd.ProcessState.ExitCode() != 1 || !strings.Contains(log.String(), "CRITICAL stdout was closed") {
		t.Errorf("%s:\n%s", cmd.ProcessState, &log)
	}
}
