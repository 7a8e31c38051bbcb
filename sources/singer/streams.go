package singer

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"tapdeck/sources"
	"tapdeck/sources/jsonrow"
	"tapdeck/sources/row"
)

// deletedField is how taps say that a record was deleted, and when.
var deletedField = row.Column{Name: "_sdc_deleted_at", Type: row.TimeMicros}

// streamSet gives each stream that a tap sends its table and its decoder.
type streamSet struct {
	selection selection
	tables    *tables
	start     start
	memory    sources.Memory
	member    func(sources.Stream) (row.Output, error)
	writer    *writer
	versions  *versions
	repeats   *repeats
	full      *fullTables
	// at is the line being read.
	at *place
	// decoders are keyed by the tap's name for a stream, and are nil if it is unwanted.
	decoders map[string]*streamDecoder
}

// streamDecoder is one stream under its latest schema.
type streamDecoder struct {
	*jsonrow.Decoder
	declared sources.Stream
	waiting  bool
	run      *versionRun
	sent     *sentStream
}

// define takes a stream's schema. Without one it goes by the catalog.
func (set *streamSet) define(ctx context.Context, stream string, schema []byte, key []string) error {
	known, seen := set.decoders[stream]
	if !seen && len(set.decoders) == maxStreams {
		return set.at.badLine(fmt.Sprintf("goes past the limit of %d streams", maxStreams), nil)
	}
	e, wanted, err := set.selection.entry(stream)
	if err != nil {
		return err
	}
	// The state moves past what is sent unasked too, so a stream that has a table keeps getting its rows.
	hasTable := set.tables.Names[e.id()] != ""
	set.decoders[stream] = known
	if !wanted && !hasTable {
		return set.noteDropped(ctx, e)
	}
	undeclared := schema == nil && key == nil
	if undeclared {
		schema, key = e.Schema, e.key()
	}
	declared := declare(set.tables.nameOf(e), stream, schema, key)
	declared.KeyUnknown = undeclared && len(key) == 0
	declared.Entity = slices.ContainsFunc(declared.Columns, func(c row.Column) bool { return c.Name == deletedField.Name })
	if known != nil && known.declared.KeyUnknown == declared.KeyUnknown && slices.Equal(known.declared.Columns, declared.Columns) && slices.Equal(known.declared.Key, key) {
		return nil
	}
	err = set.writer.flush(ctx)
	if err == nil && !hasTable {
		delete(set.tables.Dropped, e.id())
		err = sources.Remember(ctx, set.memory, tablesMemory, set.tables)
	}
	if err != nil {
		return err
	}
	out, err := set.member(declared)
	if err != nil {
		return err
	}
	sent, err := set.full.meet(ctx, e, declared, hasTable && !set.versions.has(declared.Name))
	if err == nil && len(key) == 0 {
		sendsAll := !hasState(set.start.state) || set.full.sendsAgain(e)
		err = set.repeats.begin(ctx, declared.Name, e.cursor(), hasTable && sendsAll)
	}
	if err != nil {
		return err
	}
	layout := jsonrow.Layout{Columns: row.MergeColumns(declared.Columns, []row.Column{deletedField})}
	s := &streamDecoder{Decoder: jsonrow.NewDecoder(out, layout), declared: declared, run: set.versions.runOf(declared.Name), sent: sent}
	set.decoders[stream], s.DeletedAt, s.run.isNew = s, deletedField.Name, s.run.isNew || !hasTable
	if version, waits := set.versions.early[stream]; waits {
		delete(set.versions.early, stream)
		return set.versions.activate(ctx, s, version)
	}
	return nil
}

// activate makes no table, whose key only the schema can tell.
func (set *streamSet) activate(ctx context.Context, stream, version string) error {
	switch s, seen := set.decoders[stream]; {
	case s != nil:
		return set.versions.activate(ctx, s, version)
	case !seen && len(set.versions.early) < maxStreams:
		set.versions.early[stream] = version
	}
	return nil
}

// decoderOf is nil for a stream that is not wanted.
func (set *streamSet) decoderOf(ctx context.Context, stream string) (*streamDecoder, error) {
	if s, seen := set.decoders[stream]; seen {
		return s, nil
	}
	err := set.define(ctx, stream, nil, nil)
	return set.decoders[stream], err
}

func (set *streamSet) noteDropped(ctx context.Context, e *Entry) error {
	if set.tables.Dropped[e.id()] {
		return nil
	}
	set.tables.Dropped[e.id()] = true
	return sources.Remember(ctx, set.memory, tablesMemory, set.tables)
}

func (set *streamSet) record(ctx context.Context, stream, version string, record []byte) error {
	s, err := set.decoderOf(ctx, stream)
	if s == nil || err != nil {
		return err
	}
	for _, field := range s.declared.Key {
		if value := jsonrow.Member(record, field); len(value) == 0 || string(value) == "null" {
			return set.at.badLine(fmt.Sprintf("has a record of %.60q without its key %.60q", stream, field), nil)
		}
	}
	if err := set.versions.admit(ctx, s, version); err != nil {
		return err
	}
	set.full.noteRecord(s.sent, record, len(s.declared.Key) == 0)
	return set.writer.add(ctx, s, record, *set.at)
}

// defineActivated applies the activations of streams that have a table, but of which the tap sent nothing else.
func (set *streamSet) defineActivated(ctx context.Context) error {
	for _, stream := range slices.Sorted(maps.Keys(set.versions.early)) {
		if e, _, err := set.selection.entry(stream); err == nil && set.tables.Names[e.id()] != "" {
			if _, err := set.decoderOf(ctx, stream); err != nil {
				return err
			}
		}
	}
	return nil
}
