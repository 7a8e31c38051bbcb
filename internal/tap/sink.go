package tap

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"io"
	"slices"
	"time"

	"tapdeck/sources"
	"tapdeck/storage"
)

// Sink is a sync.Sink that writes Singer messages. Records go out as they come
// and cannot be taken back; a state follows at each commit, and so after its records.
type Sink struct {
	out *bufio.Writer
	// wanted has the fields of each stream that is narrowed to some.
	wanted    map[string]map[string]bool
	streams   map[string]*stream
	committed State
	// pending, if set, is the state with the bookmarks that are not committed.
	pending *State
	// stateIsLast means that no message has followed the latest state.
	stateIsLast bool
}

// NewSink returns a sink that resumes from the state.
func NewSink(out io.Writer, state State, wanted map[string]map[string]bool) *Sink {
	const bufferBytes = 128 << 10
	return &Sink{out: bufio.NewWriterSize(out, bufferBytes), wanted: wanted, streams: map[string]*stream{}, committed: state.clone()}
}

// Load implements sync.Sink.
func (s *Sink) Load() (storage.Saved, error) { return s.committed.saved(), nil }

// Define implements sync.Sink.
func (s *Sink) Define(table storage.Table) (storage.Change, error) {
	name := table.Name()
	if s.streams[name] == nil {
		s.streams[name] = &stream{name: name, wanted: s.wanted[name], places: map[string]int{}}
	}
	t := s.streams[name]
	t.declared, t.schemaSent = table.Stream, t.schemaSent && slices.Equal(t.declared.Key, table.Stream.Key)
	t.place(slices.Concat(table.Stream.Columns, table.Columns))
	return storage.Change{Rows: t.rows}, s.sendSchema(t)
}

func (s *Sink) sendSchema(t *stream) error {
	if t.schemaSent {
		return nil
	}
	t.schemaSent = true
	return s.send(struct {
		Type      string          `json:"type"`
		Stream    string          `json:"stream"`
		Schema    json.RawMessage `json:"schema"`
		Key       []string        `json:"key_properties"`
		Bookmarks []string        `json:"bookmark_properties,omitempty"`
	}{"SCHEMA", t.name, schemaOf(t.fields, t.declared.Key), append([]string{}, t.declared.Key...), replicationKeys(t.declared, t.fields)})
}

func (s *Sink) send(message any) error {
	s.stateIsLast = false
	return json.NewEncoder(s.out).Encode(message)
}

// Write implements sync.Sink.
func (s *Sink) Write(name string, batch *sources.Batch) (storage.Change, error) {
	t := s.streams[name]
	places := t.place(batch.Columns)
	err := t.admit(batch, places)
	if err == nil {
		err = s.sendSchema(t)
	}
	if err == nil {
		s.stateIsLast = false
		err = t.writeRecords(s.out, batch, places)
	}
	return storage.Change{Rows: t.rows}, err
}

// Sweep implements sync.Sink. Singer has no message for a row that is gone.
func (s *Sink) Sweep(name string, _ sources.Scope, _ time.Time) (storage.Change, error) {
	return storage.Change{Rows: s.streams[name].rows}, nil
}

// Index implements sync.Sink.
func (*Sink) Index(context.Context, string) error { return nil }

func (s *Sink) change() *State {
	if s.pending == nil {
		s.pending = new(s.committed.clone())
	}
	return s.pending
}

// Save implements sync.Sink.
func (s *Sink) Save(b storage.Bookmark) error {
	s.change().Bookmarks[b.Stream] = b.State
	return nil
}

// Remember implements sync.Sink.
func (s *Sink) Remember(source, key string, value json.RawMessage) error {
	memory := s.change().Memory
	if memory[source] == nil {
		memory[source] = map[string]json.RawMessage{}
	}
	memory[source][key] = value
	return nil
}

// Record implements sync.Sink. The log on stderr is a tap's only journal.
func (*Sink) Record(storage.Journal) error { return nil }

// Commit implements sync.Sink.
func (s *Sink) Commit() error {
	if s.pending == nil {
		return s.out.Flush()
	}
	s.committed, s.pending, s.stateIsLast = *s.pending, nil, false
	return s.Finish()
}

// Rollback implements sync.Sink.
func (s *Sink) Rollback() error {
	s.pending = nil
	return nil
}

// Finish makes the committed state the last message.
func (s *Sink) Finish() (err error) {
	if !s.stateIsLast {
		err = s.send(struct {
			Type  string `json:"type"`
			Value State  `json:"value"`
		}{"STATE", s.committed})
	}
	s.stateIsLast = true
	return cmp.Or(err, s.out.Flush())
}
