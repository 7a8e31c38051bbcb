package singer

import (
	"cmp"
	"context"
	"regexp"
	"strings"
	"time"

	"tapdeck/internal/span"
	"tapdeck/sources"
	"tapdeck/sources/row"
)

const versionsMemory = "versions"

// versionNote is what is remembered of a table's versions. Its JSON is part of the file format.
// Rows do not carry their version: those of the latest are the ones written from Since on.
type versionNote struct {
	// Active is the last version that was complete, and Pending a later one that has begun.
	Active  string    `json:"active,omitempty"`
	Pending string    `json:"pending,omitempty"`
	Since   time.Time `json:"since,omitzero"`
	// Announced means that Pending was activated ahead of its records, so that only the tap's success closes it.
	Announced bool `json:"announced,omitempty"`
	// Replaces means that the table is older than the latest version.
	Replaces bool `json:"replaces,omitempty"`
	// Owed is set until the rows that Active lacks have been swept.
	Owed bool `json:"owed,omitempty"`
	// Open is set until a run with the latest version has succeeded. Unsaved is when
	// failed runs wrote rows past their last state, which the tap will send again.
	Open    bool        `json:"open,omitempty"`
	Unsaved span.Ranges `json:"unsaved,omitempty"`
}

// versionRun is what this run has seen of a table's versions.
type versionRun struct {
	// isNew means that this run made the table.
	isNew bool
	// begun has the start of each version that was pending in this run.
	begun map[string]time.Time
	// last is the version of the last record, if filled: records have come since the last activation.
	last   string
	filled bool
	// announced is the version that was activated ahead of its records, and closedAt when one was last closed.
	announced string
	closedAt  time.Time
}

// versions follows ACTIVATE_VERSION and the versions of records, by table.
type versions struct {
	memory sources.Memory
	writer *writer
	member func(sources.Stream) (row.Output, error)
	// savedState is the one that the last run left.
	savedState []byte
	out        sources.Versions
	notes      map[string]*versionNote
	runs       map[string]*versionRun
	// early are activations that came before their stream's schema, by the tap's name for it.
	early map[string]string
}

func versionIn(member []byte) string {
	if len(member) == 0 || string(member) == "null" {
		return ""
	}
	return strings.Trim(string(member), `"`)
}

func newVersions(memory sources.Memory, task sources.Task, rows *writer) *versions {
	out, _ := task.Output.(sources.Versions)
	return &versions{
		memory: memory, writer: rows, member: task.Member, savedState: task.Position,
		out: out, notes: sources.Recall(memory, versionsMemory, map[string]*versionNote{}),
		runs: map[string]*versionRun{}, early: map[string]string{},
	}
}

// recover deals with what an interrupted run has left. It comes before the run's first row or state.
func (v *versions) recover(ctx context.Context) error {
	var changed bool
	for table, note := range v.notes {
		if !note.Open {
			continue
		}
		now, err := v.out.Mark(table)
		if err != nil {
			return err
		}
		changed, note.Unsaved = true, note.Unsaved.With(span.Range{From: note.Since, To: now}.Since(v.out.Checkpointed()))
		if note.Pending != "" && note.Replaces {
			err = v.discardUnsaved(table)
		}
		if err = cmp.Or(err, v.sweep(table)); err != nil {
			return err
		}
	}
	if !changed {
		return nil
	}
	return v.save(ctx)
}

func (v *versions) save(ctx context.Context) error {
	return sources.Remember(ctx, v.memory, versionsMemory, v.notes)
}

func (v *versions) discardUnsaved(table string) error {
	note := v.notes[table]
	for _, written := range note.Unsaved {
		if err := v.out.Discard(table, written); err != nil {
			return err
		}
	}
	note.Unsaved = nil
	return nil
}

func (v *versions) sweep(table string) (err error) {
	if note := v.notes[table]; note.Owed {
		err = v.out.Supersede(table, note.Since)
		note.Owed = err != nil
	}
	return err
}

// has reports whether the tap has given the table versions.
func (v *versions) has(table string) bool { return v.notes[table] != nil }

func (v *versions) runOf(table string) *versionRun {
	if v.runs[table] == nil {
		v.runs[table] = &versionRun{begun: map[string]time.Time{}}
	}
	return v.runs[table]
}

// allowDeletions gives the stream's table its `_deleted_at`.
func (v *versions) allowDeletions(s *streamDecoder) (err error) {
	if !s.declared.Entity {
		s.declared.Entity = true
		_, err = v.member(s.declared)
	}
	return err
}

// mark parts the rows so far from those to come.
func (v *versions) mark(ctx context.Context, table string) (time.Time, error) {
	if err := v.writer.flush(ctx); err != nil {
		return time.Time{}, err
	}
	return v.out.Mark(table)
}

// stateNames reports whether a state holds the version. A short one could be any number, so it must be called a version.
func stateNames(state []byte, version string) bool {
	const unmistakable = 10
	before := `(?i)version[^"]*"\s*:\s*"?`
	if len(version) >= unmistakable {
		before = `\D`
	}
	named, err := regexp.Match(before+regexp.QuoteMeta(version)+`\D`, state)
	return named && err == nil
}

// noteVersion notes a version before any row of it is written, unless since says that they began earlier.
func (v *versions) noteVersion(ctx context.Context, s *streamDecoder, version string, since time.Time) error {
	table, run := s.declared.Name, s.run
	now, err := v.mark(ctx, table)
	if err = cmp.Or(err, v.allowDeletions(s)); err != nil {
		return err
	}
	note := v.notes[table]
	if note == nil {
		note = &versionNote{Replaces: !run.isNew}
		v.notes[table] = note
		if !run.isNew && stateNames(v.savedState, version) {
			note.Active = version // The stored rows are of it, from before versions were noted.
		}
	}
	if version != note.Active && version != note.Pending {
		_, ofThisRun := run.begun[note.Pending]
		since = cmp.Or(run.begun[version], since, now)
		if note.Pending != "" && note.Open && note.Replaces && !ofThisRun && (note.Announced || note.Active != "") {
			if err := v.out.Discard(table, span.Range{From: note.Since, To: since}); err != nil {
				return err
			}
		}
		*note = versionNote{Active: note.Active, Pending: version, Since: since, Open: true, Replaces: note.Replaces || !note.Since.IsZero()}
	}
	if version == note.Pending {
		run.begun[version] = note.Since
	}
	return v.save(ctx)
}

// admit comes before each record.
func (v *versions) admit(ctx context.Context, s *streamDecoder, version string) error {
	run := s.run
	version = cmp.Or(version, run.announced)
	if version == "" || (run.filled && version == run.last) {
		run.last, run.filled = cmp.Or(version, run.last), true
		return nil
	}
	run.last, run.filled = version, true
	if err := v.noteVersion(ctx, s, version, time.Time{}); err != nil {
		return err
	}
	if note := v.notes[s.declared.Name]; version == cmp.Or(note.Pending, note.Active) {
		return v.discardUnsaved(s.declared.Name)
	}
	return nil
}

// activate closes a version that it follows. One that was announced is not closed by a repeat,
// since taps announce a child stream again for each parent.
func (v *versions) activate(ctx context.Context, s *streamDecoder, version string) error {
	run := s.run
	if version == run.announced {
		return nil
	}
	follows := run.filled && (run.last == version || run.last == "")
	var since time.Time
	if follows && run.last == "" {
		since = cmp.Or(run.closedAt, v.out.Began())
	}
	run.last, run.filled, run.announced = "", false, ""
	if err := v.noteVersion(ctx, s, version, since); err != nil {
		return err
	}
	note := v.notes[s.declared.Name]
	if !follows {
		run.announced = version
	}
	switch {
	case version != note.Pending:
		return nil
	case follows:
		return v.close(ctx, s.declared.Name)
	default:
		note.Announced = true
		return v.save(ctx)
	}
}

func (v *versions) close(ctx context.Context, table string) (err error) {
	if v.runs[table].closedAt, err = v.mark(ctx, table); err != nil {
		return err
	}
	note := v.notes[table]
	note.Active, note.Pending, note.Announced, note.Open, note.Owed = note.Pending, "", false, true, true
	if err := v.save(ctx); err != nil {
		return err
	}
	if err := v.sweep(table); err != nil {
		return err
	}
	return v.save(ctx)
}

// fail follows a run that failed. It goes by the notes as they were last saved.
func (v *versions) fail(ctx context.Context) error {
	v.notes = sources.Recall(v.memory, versionsMemory, map[string]*versionNote{})
	return v.recover(ctx)
}

// succeed follows a run that succeeded, which alone closes the versions that were announced.
func (v *versions) succeed(ctx context.Context) error {
	if len(v.notes) == 0 {
		return nil
	}
	for table, run := range v.runs {
		note := v.notes[table]
		if note == nil {
			continue
		}
		_, met := run.begun[note.Pending]
		if met && note.Announced {
			if err := v.close(ctx, table); err != nil {
				return err
			}
		}
		if met || note.Pending == "" {
			note.Open, note.Unsaved = false, nil
		}
	}
	return v.save(ctx)
}
