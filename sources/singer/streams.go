package singer

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"tapdeck/internal/problem"
	"tapdeck/sources"
	"tapdeck/sources/jsonrow"
	"tapdeck/sources/row"
)

// deletedField is how taps say that a record was deleted, and when.
var deletedField = row.Column{Name: "_sdc_deleted_at", Type: row.TimeMicros}

// entry finds a stream in the catalog, or makes one up. Taps differ on which of its two names they send.
func (in *receiver) entry(stream string) (e *Entry, wanted bool, err error) {
	where := func(entries []*Entry, holds func(*Entry) bool) []*Entry {
		return slices.DeleteFunc(slices.Clone(entries), func(e *Entry) bool { return !holds(e) })
	}
	named := where(in.catalog.Streams, func(e *Entry) bool { return e.Name() == stream || e.ID == stream })
	switch chosen := where(named, func(e *Entry) bool { return in.chosen[e] }); {
	case len(chosen) > 1:
		return nil, false, &problem.Problem{
			What: fmt.Sprintf("the tap sends both %.60q and %.60q as %.60q, so their rows would mix", chosen[0].id(), chosen[1].id(), stream),
			Next: "name one of them in streams, and the other in a second source",
		}
	case len(chosen) == 1:
		return chosen[0], true, nil
	case len(named) > 0:
		return named[0], false, nil
	default:
		return &Entry{Stream: stream}, in.wants(stream), nil
	}
}

// define takes a stream's schema. Without one it goes by the catalog.
func (in *receiver) define(ctx context.Context, stream string, schema []byte, key []string) error {
	known, seen := in.streams[stream]
	if !seen && len(in.streams) == maxStreams {
		return in.badLine(fmt.Sprintf("goes past the limit of %d streams", maxStreams), nil)
	}
	e, wanted, err := in.entry(stream)
	if err != nil {
		return err
	}
	// The state moves past what is sent unasked too, so a stream that has a table keeps getting its rows.
	hasTable := in.tables.Names[e.id()] != ""
	in.streams[stream] = known
	if !wanted && !hasTable {
		return in.noteDropped(ctx, e)
	}
	undeclared := schema == nil && key == nil
	if undeclared {
		schema, key = e.Schema, e.key()
	}
	declared := declare(in.tables.nameOf(e), stream, schema, key)
	declared.KeyUnknown = undeclared && len(key) == 0
	declared.Entity = slices.ContainsFunc(declared.Columns, func(c row.Column) bool { return c.Name == deletedField.Name })
	if known != nil && known.declared.KeyUnknown == declared.KeyUnknown && slices.Equal(known.declared.Columns, declared.Columns) && slices.Equal(known.declared.Key, key) {
		return nil
	}
	err = in.flush(ctx)
	if err == nil && !hasTable {
		delete(in.tables.Dropped, e.id())
		err = sources.Remember(ctx, in.Memory, tablesMemory, in.tables)
	}
	if err != nil {
		return err
	}
	out, err := in.task.Member(declared)
	if err == nil && len(key) == 0 {
		err = in.repeats.begin(ctx, declared.Name, e.cursor(), hasTable && (!hasState(in.start.state) || in.start.choices[e.id()].whole))
	}
	if err != nil {
		return err
	}
	layout := jsonrow.Layout{Columns: row.MergeColumns(declared.Columns, []row.Column{deletedField})}
	s := &streamDecoder{Decoder: jsonrow.NewDecoder(out, layout), declared: declared, run: in.versions.runOf(declared.Name)}
	in.streams[stream], s.DeletedAt, s.run.isNew = s, deletedField.Name, s.run.isNew || !hasTable
	if version, waits := in.versions.early[stream]; waits {
		delete(in.versions.early, stream)
		return in.versions.activate(ctx, s, version)
	}
	return nil
}

// allowDeletions gives the stream's table its `_deleted_at`.
func (in *receiver) allowDeletions(s *streamDecoder) (err error) {
	if !s.declared.Entity {
		s.declared.Entity = true
		_, err = in.task.Member(s.declared)
	}
	return err
}

// activate makes no table, whose key only the schema can tell.
func (in *receiver) activate(ctx context.Context, stream, version string) error {
	switch s, seen := in.streams[stream]; {
	case version == "":
		in.ignore("of type ACTIVATE_VERSION that name no version")
	case s != nil:
		return in.versions.activate(ctx, s, version)
	case !seen && len(in.versions.early) < maxStreams:
		in.versions.early[stream] = version
	}
	return nil
}

// decoderOf is nil for a stream that is not wanted.
func (in *receiver) decoderOf(ctx context.Context, stream string) (*streamDecoder, error) {
	if s, seen := in.streams[stream]; seen {
		return s, nil
	}
	err := in.define(ctx, stream, nil, nil)
	return in.streams[stream], err
}

func (in *receiver) noteDropped(ctx context.Context, e *Entry) error {
	if in.tables.Dropped[e.id()] {
		return nil
	}
	in.tables.Dropped[e.id()] = true
	return sources.Remember(ctx, in.Memory, tablesMemory, in.tables)
}

func (in *receiver) record(ctx context.Context, stream, version string, record []byte) error {
	s, err := in.decoderOf(ctx, stream)
	if s == nil || err != nil {
		return err
	}
	for _, field := range s.declared.Key {
		if value := jsonrow.Member(record, field); len(value) == 0 || string(value) == "null" {
			return in.badLine(fmt.Sprintf("has a record of %.60q without its key %.60q", stream, field), nil)
		}
	}
	if err := in.versions.admit(ctx, s, version); err != nil {
		return err
	}
	switch {
	case in.state == nil || len(s.declared.Key) > 0:
		return in.store(ctx, s, record, in.place)
	case in.backlog.add(s, record, in.place):
		return nil
	default:
		return in.flush(ctx)
	}
}

func (in *receiver) store(ctx context.Context, s *streamDecoder, record []byte, at place) error {
	if !s.waiting {
		s.waiting, in.unflushed = true, append(in.unflushed, s)
	}
	err := s.Object(record)
	if known, refused := errors.AsType[*problem.Problem](err); refused {
		return &problem.Problem{What: fmt.Sprintf("in %s, %s", at.name(), known.What), Next: known.Next}
	} else if err != nil {
		return at.badLine("is not valid JSON", err)
	}
	return s.EndRow(ctx)
}
