package singer

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"time"

	"tapdeck/internal/names"
	"tapdeck/internal/span"
	"tapdeck/sources"
	"tapdeck/sources/row"
)

const fullTablesMemory = "full_tables"

// fullTablesNote is what is remembered from run to run. Its JSON is part of the file format.
type fullTablesNote struct {
	// Succeeded is true of the last run.
	Succeeded bool `json:"succeeded,omitempty"`
	// Children are the streams that have shown themselves to be read for each row of an incremental one.
	Children []string `json:"children,omitempty"`
	// Copies are those that an unfinished run has begun of tables without a key, by stream.
	Copies map[string]tableCopy `json:"copies,omitempty"`
	// Openings are of the last run that succeeded, by stream.
	Openings map[string]opening `json:"openings,omitempty"`
}

// tableCopy is the rows that a run has written to a table.
type tableCopy struct {
	Table string    `json:"table"`
	Since time.Time `json:"since"`
}

// sentStream is what a run has sent of one stream.
type sentStream struct {
	tableCopy
	entry *Entry
	// first and last number its records among all of the run's, from 1.
	first, last int64
	// opening is kept if it has no key.
	opening opening
}

// fullTables makes a run that sends all of a stream replace its table. A stream may only look whole: it
// may resume from the state, or be read for just those rows of another that have changed.
type fullTables struct {
	memory  sources.Memory
	stamps  sources.Versions
	catalog Catalog
	start   start
	// state is the one that the run began with.
	state savedState

	note fullTablesNote
	// interrupted is true of the run before this one.
	interrupted bool
	sent        map[string]*sentStream
	records     int64
}

func newFullTables(memory sources.Memory, out row.Output, c Catalog, s start) *fullTables {
	f := &fullTables{memory: memory, catalog: c, start: s, state: readState(s.state, c), sent: map[string]*sentStream{}}
	f.stamps, _ = out.(sources.Versions)
	f.note = sources.Recall(memory, fullTablesMemory, fullTablesNote{Copies: map[string]tableCopy{}})
	return f
}

func (f *fullTables) save(ctx context.Context) error {
	return sources.Remember(ctx, f.memory, fullTablesMemory, f.note)
}

// begin comes before the run's first row or state.
func (f *fullTables) begin(ctx context.Context) error {
	f.interrupted, f.note.Succeeded = !f.note.Succeeded, false
	return f.discardUnfinished(ctx, f.start.state)
}

// discardUnfinished takes back what a failed run has added to tables without a key, if the next will send it again.
func (f *fullTables) discardUnfinished(ctx context.Context, saved json.RawMessage) error {
	state := readState(saved, f.catalog)
	for _, e := range f.catalog.Streams {
		unfinished, begun := f.note.Copies[e.id()]
		if !begun || !f.sendsAll(e, state, true) {
			continue
		}
		now, err := f.stamps.Mark(unfinished.Table)
		if err == nil {
			err = f.stamps.Discard(unfinished.Table, span.Range{From: unfinished.Since, To: now})
		}
		if err != nil {
			return err
		}
	}
	clear(f.note.Copies)
	return f.save(ctx)
}

// meet comes before a stream's first row. replaces means that it has an older table, and no versions to replace that by.
func (f *fullTables) meet(ctx context.Context, e *Entry, declared sources.Stream, replaces bool) (s *sentStream, err error) {
	if s := f.sent[e.id()]; s != nil {
		return s, nil
	}
	s = &sentStream{entry: e, tableCopy: tableCopy{Table: declared.Name}}
	f.sent[e.id()] = s
	if !replaces || !f.start.choices[e.id()].fullTable {
		return s, nil
	}
	s.Since, err = f.stamps.Mark(s.Table)
	if err != nil || len(declared.Key) > 0 || !f.sendsAll(e, f.state, f.interrupted) {
		return s, err
	}
	f.note.Copies[e.id()] = s.tableCopy
	return s, f.save(ctx)
}

func (f *fullTables) noteRecord(s *sentStream, record []byte, keyless bool) {
	if keyless {
		s.opening.add(record)
	}
	f.records++
	s.last = f.records
	if s.first == 0 {
		s.first = f.records
	}
}

// startedOver returns the tables without a key whose streams began as in the last run, whatever the state seemed to say.
func (f *fullTables) startedOver() (tables []string) {
	openings := map[string]opening{}
	for id, s := range f.sent {
		if len(s.opening) == 0 || !f.start.choices[id].fullTable || s.entry.noteTexts(parentNote) != nil {
			continue
		}
		openings[id] = s.opening
		if s.opening.repeats(f.note.Openings[id]) {
			tables = append(tables, s.Table)
		}
	}
	f.note.Openings = openings
	return tables
}

// succeed follows a run that succeeded and left a state. It returns the tables that it has replaced.
func (f *fullTables) succeed(ctx context.Context, left json.RawMessage, versioned func(table string) bool) (replaced []string, err error) {
	incremental := slices.DeleteFunc(slices.Clone(f.catalog.Streams), func(e *Entry) bool {
		return e.cursor() == "" && (e.givenMethod() == "" || e.isFullTable())
	})
	for id, s := range f.sent {
		if !slices.Contains(f.note.Children, id) && f.start.choices[id].fullTable && f.followsAny(s, incremental) {
			f.note.Children = append(f.note.Children, id)
		}
	}
	// This is saved first, so that the new copies are never discarded once the old ones have gone.
	f.note.Succeeded, f.note.Copies = true, map[string]tableCopy{}
	if err := f.save(ctx); err != nil {
		return nil, err
	}
	next := readState(left, f.catalog)
	for _, id := range slices.Sorted(maps.Keys(f.sent)) {
		s := f.sent[id]
		// A tap that resumes may pass over the streams that it had finished.
		skipped := s.first == 0 && f.interrupted && hasState(f.start.state)
		// One that names no method but leaves a position is incremental, even if it began without one.
		resumes := !f.start.choices[id].declared && !f.sendsAll(s.entry, next, false)
		if s.Since.IsZero() || skipped || resumes || versioned(s.Table) || !f.sendsAll(s.entry, f.state, f.interrupted) {
			continue
		}
		if err := f.stamps.Replace(s.Table, s.Since); err != nil {
			return nil, err
		}
		if s.first > 0 {
			replaced = append(replaced, s.Table)
		}
	}
	return replaced, nil
}

// sendsAll reports whether a run from the state sends every row of a stream.
func (f *fullTables) sendsAll(e *Entry, state savedState, interrupted bool) bool {
	for range len(f.catalog.Streams) { // A catalog's parents may form a ring.
		choice, chosen := f.start.choices[e.id()]
		switch {
		case (chosen && !choice.fullTable) || (!chosen && e.cursor() != "") || slices.Contains(f.note.Children, e.id()):
			return false
		case state.positions[e.id()] || (state.unexplained && (interrupted || !choice.declared)):
			return false
		case e.noteTexts(parentNote) == nil:
			// Only a child has partitions, and its parent may be any stream.
			return !state.partitioned[e.id()] || len(state.positions) == 0
		}
		e = f.parentOf(e)
		if e == nil {
			break
		}
	}
	return false
}

const parentNote = "parent-tap-stream-id"

func (f *fullTables) parentOf(e *Entry) *Entry {
	parents := e.noteTexts(parentNote)
	at := slices.IndexFunc(f.catalog.Streams, func(other *Entry) bool { return slices.Contains(parents, other.id()) })
	if at < 0 {
		return nil
	}
	return f.catalog.Streams[at]
}

// sendsAgain reports whether a row that equals a stored one is that row again. Only the rows
// of a known child that do not name their parent may be equal and yet another parent's.
func (f *fullTables) sendsAgain(e *Entry) bool {
	choice := f.start.choices[e.id()]
	whole := choice.declared || (choice.fullTable && !f.state.positions[e.id()] && !f.state.unexplained)
	if e.noteTexts(parentNote) == nil {
		return whole && (choice.declared || !f.state.partitioned[e.id()])
	}
	parent := f.parentOf(e)
	return whole && parent != nil && namesParent(e, parent)
}

// singular is "ticket_" for tickets.
func singular(e *Entry) string { return strings.TrimSuffix(names.SnakeCase(e.Name()), "s") + "_" }

func namesParent(child, parent *Entry) bool {
	return slices.ContainsFunc(child.fieldNames(), sameName(singular(parent)+"id"))
}

// followsAny finds a parent that the catalog does not name: its records come
// among the child's, or the child is named like ticket_comments and has a ticket_id.
func (f *fullTables) followsAny(child *sentStream, parents []*Entry) bool {
	within := func(a, b *sentStream) bool { return a.first < b.last && b.first < a.last }
	return slices.ContainsFunc(parents, func(parent *Entry) bool {
		if parent == child.entry {
			return false
		}
		named := strings.HasPrefix(names.SnakeCase(child.entry.Name()), singular(parent)) && namesParent(child.entry, parent)
		return named || (f.sent[parent.id()] != nil && within(child, f.sent[parent.id()]))
	})
}
