package singer

import (
	"cmp"
	"context"
	"time"

	"tapdeck/internal/span"
	"tapdeck/sources"
	"tapdeck/sources/row"
)

const repeatsMemory = "repeats"

// repeats leaves one copy of what a tap sends again to a table without a key: rows past the
// last state of an interrupted run, rows at the edge of its bookmark, and a stream that starts over
// or that a run may not have sent whole.
type repeats struct {
	memory sources.Memory
	stamps sources.Versions
	// open is kept by table until a run succeeds. Its JSON is part of the file format.
	open map[string]repeatsNote
}

type repeatsNote struct {
	sources.Repeats
	// Whole says that the run sends all of the stream.
	Whole bool `json:"whole,omitempty"`
}

func allBefore(t time.Time) span.Ranges {
	return span.Ranges{{From: time.Unix(0, 0).UTC(), To: t}}
}

// openRepeats comes before the run's first row or state.
func openRepeats(ctx context.Context, memory sources.Memory, out row.Output) (*repeats, error) {
	r := &repeats{memory: memory, open: sources.Recall(memory, repeatsMemory, map[string]repeatsNote{})}
	r.stamps, _ = out.(sources.Versions)
	return r, r.settle(ctx, false)
}

// begin comes before the run's first row of a table.
func (r *repeats) begin(ctx context.Context, table, cursor string, whole bool) (err error) {
	note := r.open[table]
	if !note.Since.IsZero() {
		return nil
	}
	if note.Since, err = r.stamps.Mark(table); err != nil {
		return err
	}
	note.Cursor, note.Whole = cursor, whole
	r.open[table] = note
	return r.save(ctx)
}

// startOver notes that every stored row of the tables may come again.
func (r *repeats) startOver(ctx context.Context, tables []string) error {
	for _, table := range tables {
		now, err := r.stamps.Mark(table)
		if err != nil {
			return err
		}
		r.open[table] = repeatsNote{Repeats: sources.Repeats{Written: allBefore(now)}}
	}
	return r.save(ctx)
}

// markWhole notes tables of which the run has proved to send every row.
func (r *repeats) markWhole(tables []string) {
	for _, table := range tables {
		note := r.open[table]
		note.Whole = true
		r.open[table] = note
	}
}

// forget follows the replacement of whole tables, which leaves no copies to look for.
func (r *repeats) forget(tables []string) {
	for _, table := range tables {
		r.open[table] = repeatsNote{}
	}
}

// settle follows a run: at its end or, if tapdeck was killed, at the start of the next.
func (r *repeats) settle(ctx context.Context, succeeded bool) error {
	if len(r.open) == 0 {
		return nil
	}
	versions := sources.Recall(r.memory, versionsMemory, map[string]*versionNote{})
	for table, note := range r.open {
		if note.Since.IsZero() {
			continue
		}
		which := note.Repeats
		// A version replaces the older rows itself, or is discarded and must leave them.
		if note.Whole && versions[table] == nil {
			which.Written = allBefore(note.Since)
		}
		now, err := r.stamps.Mark(table)
		if err = cmp.Or(err, r.stamps.DropRepeated(table, which)); err != nil {
			return err
		}
		unsaved := span.Range{From: note.Since, To: now}.Since(r.stamps.Checkpointed())
		r.open[table] = repeatsNote{Repeats: sources.Repeats{Written: note.Written.With(unsaved)}}
	}
	if succeeded {
		clear(r.open)
	}
	return r.save(ctx)
}

func (r *repeats) save(ctx context.Context) error {
	return sources.Remember(ctx, r.memory, repeatsMemory, r.open)
}
