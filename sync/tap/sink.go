package tap

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"io"
	"log/slog"
	"maps"
	"slices"

	"tapdeck/sources/row"
	"tapdeck/storage"
)

// Sink is a commit.Sink that writes Singer messages. Records go out as they come
// and cannot be taken back; a state follows at each commit, and so after its records.
type Sink struct {
	out *bufio.Writer
	log *slog.Logger
	// wanted has the fields of each stream that is narrowed to some.
	wanted  map[string]map[string]bool
	streams map[string]*stream
	// selected streams were asked for. quiet ones are read only for the deletions that they report.
	selected, quiet map[string]bool
	feeds           map[string]feed
	committed       State
	// pending, if set, is the state with the bookmarks that are not committed.
	pending *State
	// stateIsLast means that no message has followed the latest state.
	stateIsLast bool
}

// NewSink returns a sink that resumes from the state.
func NewSink(out io.Writer, log *slog.Logger, state State, wanted map[string]map[string]bool) *Sink {
	const bufferBytes = 128 << 10
	return &Sink{
		out: bufio.NewWriterSize(out, bufferBytes), log: log, wanted: wanted, committed: state.clone(),
		streams: map[string]*stream{}, selected: map[string]bool{}, quiet: map[string]bool{}, feeds: map[string]feed{},
	}
}

// Load implements commit.Sink.
func (s *Sink) Load() (storage.Saved, error) {
	saved := s.committed.saved()
	for name := range s.quiet {
		saved.Bookmarks[name] = storage.Bookmark{Stream: name, State: s.committed.Bookmarks[s.bookmarkName(name)]}
	}
	return saved, nil
}

func (s *Sink) stream(name string) *stream {
	if s.streams[name] == nil {
		t := &stream{
			name: name, log: s.log.With("stream", name), wanted: s.wanted[name],
			places: map[string]int{}, types: map[string]row.Type{}, gone: map[string]string{}, warnedOf: map[string]bool{},
		}
		maps.Copy(t.types, s.committed.Types[name])
		s.streams[name] = t
	}
	return s.streams[name]
}

// Define implements commit.Sink.
func (s *Sink) Define(table storage.Table) (_ storage.Change, err error) {
	s.noteFeed(table)
	if s.quiet[table.Name()] {
		return storage.Change{}, nil
	}
	t := s.stream(table.Name())
	if t.sent == nil && isReadWhole(table.Stream) {
		if t.sent, err = unpack(s.committed.Keys[t.name], table.Stream.Partition, t.log); err != nil {
			return storage.Change{}, err
		}
	}
	t.declared, t.schemaSent = table.Stream, t.schemaSent && slices.Equal(t.declared.Key, table.Stream.Key)
	t.place(columnsOf(table.Stream, table.Columns))
	err = s.sendSchema(t)
	if err == nil {
		err = s.sendDeletions(t)
	}
	return storage.Change{Rows: t.size()}, err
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

// Write implements commit.Sink.
func (s *Sink) Write(name string, batch *row.Batch) (storage.Change, error) {
	if f, isFeed := s.feeds[name]; isFeed {
		if err := s.passOn(f, batch); err != nil {
			return storage.Change{}, err
		}
	}
	if s.quiet[name] {
		return storage.Change{}, nil
	}
	t := s.streams[name]
	places, err := t.admit(batch)
	if err == nil {
		err = s.sendSchema(t)
	}
	if err == nil {
		s.stateIsLast = false
		err = t.writeRecords(s.out, batch, places)
	}
	return storage.Change{Rows: t.size()}, err
}

// Index implements commit.Sink.
func (*Sink) Index(context.Context, string) error { return nil }

func (s *Sink) change() *State {
	if s.pending == nil {
		s.pending = new(s.committed.clone())
	}
	return s.pending
}

// Save implements commit.Sink.
func (s *Sink) Save(b storage.Bookmark) error {
	s.change().Bookmarks[s.bookmarkName(b.Stream)] = b.State
	return nil
}

// Remember implements commit.Sink.
func (s *Sink) Remember(source, key string, value json.RawMessage) error {
	memory := s.change().Memory
	if memory[source] == nil {
		memory[source] = map[string]json.RawMessage{}
	}
	memory[source][key] = value
	return nil
}

// Record implements commit.Sink. The log on stderr is a tap's only journal.
func (*Sink) Record(storage.Journal) error { return nil }

// Commit implements commit.Sink.
func (s *Sink) Commit() error {
	if s.pending == nil {
		return s.out.Flush()
	}
	s.committed, s.pending, s.stateIsLast = *s.pending, nil, false
	if _, found := s.waiting(); found {
		return s.out.Flush()
	}
	return s.sendState()
}

// Rollback implements commit.Sink.
func (s *Sink) Rollback() error {
	s.pending = nil
	return nil
}

// Finish makes the committed state the last message.
func (s *Sink) Finish() error {
	// Entities that could not be described get their deletions all the same.
	for entities, found := s.waiting(); found; entities, found = s.waiting() {
		if _, err := s.Define(entities); err != nil {
			return err
		}
	}
	return s.sendState()
}

// sendState adds what the records sent so far have taught the target.
func (s *Sink) sendState() (err error) {
	for name, t := range s.streams {
		if len(t.types) > 0 {
			s.committed.Types[name] = t.types
		}
		if t.sent != nil && t.sent.changed {
			if s.committed.Keys[name], err = t.sent.pack(); err != nil {
				return err
			}
			t.sent.changed = false
		}
	}
	if !s.stateIsLast {
		err = s.send(struct {
			Type  string `json:"type"`
			Value State  `json:"value"`
		}{"STATE", s.committed})
	}
	s.stateIsLast = true
	return cmp.Or(err, s.out.Flush())
}

// File is nil, since a tap keeps no rows.
func (*Sink) File() *storage.DB { return nil }
