package tap

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"strings"
	"testing"
	"time"

	"tapdeck/sources"
	"tapdeck/sources/jsonrow"
	"tapdeck/sources/row"
	"tapdeck/storage"
)

// tapRun is one run of a sink, which takes rows as JSON.
type tapRun struct {
	row.Output
	t         *testing.T
	sink      *Sink
	out, log  bytes.Buffer
	table     string
	deletedAt string
}

func startRun(t *testing.T, state State) *tapRun {
	r := &tapRun{t: t}
	r.sink = NewSink(&r.out, slog.New(slog.NewTextHandler(&r.log, nil)), state, nil)
	return r
}

func (r *tapRun) must(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

func (r *tapRun) Write(_ context.Context, batch *row.Batch) error {
	batch.AsOf, batch.DeletedAt = time.Unix(0, 0), r.deletedAt
	_, err := r.sink.Write(r.table, batch)
	return err
}

func (r *tapRun) send(table storage.Table, objects ...string) {
	r.t.Helper()
	_, err := r.sink.Define(table)
	r.must(err)
	r.table = table.Name()
	rows := jsonrow.NewDecoder(r, jsonrow.Layout{Columns: row.MergeColumns(table.Stream.Columns, table.Columns)})
	for _, object := range objects {
		r.must(rows.Row(r.t.Context(), []byte(object)))
	}
	r.must(rows.Flush(r.t.Context()))
}

// finish returns the records of a stream and the last state.
func (r *tapRun) finish(stream string) (records string, state State) {
	r.must(r.sink.Finish())
	for line := range bytes.Lines(r.out.Bytes()) {
		var m struct {
			Stream string
			Record json.RawMessage
			Value  State
		}
		r.must(json.Unmarshal(line, &m))
		state = m.Value
		if m.Stream == stream && m.Record != nil {
			records += "\n" + string(m.Record)
		}
	}
	return records, state
}

func things(described ...row.Column) storage.Table {
	stream := sources.Stream{Name: "things", Kind: sources.Cursor, Key: []string{"id"}, Columns: []row.Column{{Name: "id", Type: row.Integer}}}
	return storage.Table{Source: "s", Stream: stream, Columns: described}
}

func TestAValueFitsItsTypeOrIsSetAside(t *testing.T) {
	for _, c := range []struct {
		declared          row.Type
		sent, want, aside string
	}{
		{row.Integer, `12`, `12`, ""},
		{row.Integer, `"12"`, `12`, ""},
		{row.Integer, `"007"`, `null`, `007`},
		{row.Integer, `1.5`, `null`, `1.5`},
		{row.Integer, `123456789012345678901234`, `null`, `123456789012345678901234`},
		{row.Number, `1.5`, `1.5`, ""},
		{row.Number, `"NaN"`, `null`, `NaN`},
		{row.Boolean, `true`, `true`, ""},
		{row.Boolean, `"yes"`, `null`, `yes`},
		{row.List, `["a"]`, `["a"]`, ""},
		{row.List, `{}`, `null`, `{}`},
		{row.Date, `"2026-02-30"`, `null`, `2026-02-30`},
		{row.TimeMillis, `"soon"`, `null`, `soon`},
		{row.Text, `9007199254740993`, `"9007199254740993"`, ""},
		{"", `{"a":[1]}`, `"{\"a\":[1]}"`, ""},
	} {
		r := startRun(t, State{})
		r.send(things(row.Column{Name: "x", Type: row.Any, Declared: c.declared}), `{"id":1,"x":`+c.sent+`}`)
		aside := "null"
		if c.aside != "" {
			aside = fmt.Sprintf("%q", `{"x":"`+c.aside+`"}`)
		}
		if got, _ := r.finish("s_things"); got != "\n"+`{"id":1,"x":`+c.want+`,"_sdc_misfits":`+aside+`}` || strings.Count(r.out.String(), `"SCHEMA"`) != 1 {
			t.Errorf("%s as %s gave\n%s", c.sent, c.declared, &r.out)
		}
	}
}

func TestAFieldKeepsItsTypeInLaterRuns(t *testing.T) {
	var state State
	var got string
	for _, kind := range []row.Type{row.Text, row.Integer, row.Integer} {
		r := startRun(t, state)
		r.send(things(row.Column{Name: "x", Type: kind}), `{"id":1,"x":5}`)
		got, state = r.finish("s_things")
		if !strings.Contains(got, `"x":"5"`) {
			t.Errorf("as %s: %s", kind, got)
		}
	}
}

func TestASourcesOwnDeletionsArePassedOn(t *testing.T) {
	r := startRun(t, State{})
	r.deletedAt = "gone"
	r.send(things(), `{"id":1,"name":"kettle"}`, `{"id":1,"gone":"2026-03-01T01:00:00+01:00"}`)
	if got, _ := r.finish("s_things"); got != `
{"id":1,"name":"kettle","_sdc_misfits":null,"_sdc_deleted_at":null,"_deleted_at":null}
{"id":1,"_sdc_misfits":null,"_sdc_deleted_at":"2026-03-01T00:00:00Z","_deleted_at":"2026-03-01T00:00:00Z"}` {
		t.Error(got)
	}
}

func TestADeletionHoldsTheStateBackAndOutlivesAnOlderExport(t *testing.T) {
	entities := things()
	entities.Stream.DeletedBy = &sources.Tombstones{Stream: "gone", KeyColumn: "thing", TimeColumn: "at"}
	r := startRun(t, State{})
	r.sink.selected["s_things"] = true
	r.send(storage.Table{Source: "s", Stream: sources.Stream{Name: "gone"}, Deletes: &entities.Stream}, `{"thing":1,"at":"2026-03-01T00:00:00Z"}`)
	r.must(r.sink.Save(storage.Bookmark{Stream: "s_gone", State: []byte("{}")}))
	r.must(r.sink.Commit())
	if strings.Contains(r.out.String(), "STATE") {
		t.Error("a state passed a deletion that was not sent")
	}
	r.send(entities, `{"id":1}`, `{"id":2}`)
	if got, state := r.finish("s_things"); len(state.Bookmarks) != 1 || got != `
{"id":1,"_sdc_deleted_at":"2026-03-01T00:00:00Z","_deleted_at":"2026-03-01T00:00:00Z"}
{"id":1,"_sdc_misfits":null,"_sdc_deleted_at":"2026-03-01T00:00:00Z","_deleted_at":"2026-03-01T00:00:00Z"}
{"id":2,"_sdc_misfits":null,"_sdc_deleted_at":null,"_deleted_at":null}` {
		t.Error(got, state)
	}
}

func TestTooManyKeysAreDroppedWithOneWarning(t *testing.T) {
	table := things()
	table.Stream.Kind, table.Stream.Entity = sources.Snapshot, true
	var objects []string
	for id := range mostKeptRows + 1 {
		objects = append(objects, fmt.Sprintf(`{"id":%d}`, id))
	}
	var state State
	for _, want := range []int{1, 0} {
		r := startRun(t, state)
		r.send(table, objects...)
		_, state = r.finish("")
		if strings.Count(r.log.String(), "cannot hold") != want || state.Keys["s_things"].Packed != nil {
			t.Errorf("%d bytes of keys, and %s", len(state.Keys["s_things"].Packed), &r.log)
		}
	}
}
