package sync

import (
	"time"

	"tapdeck/internal/span"
	"tapdeck/sources"
	"tapdeck/sources/row"
	"tapdeck/storage"
	"tapdeck/sync/internal/commit"
	"tapdeck/sync/internal/plan"
)

var _ sources.Versions = (*read)(nil)

func (r *read) memberTable(stream string) *commit.Table {
	return r.tables.Named(r.tables.Of.Source + "_" + stream)
}

// Mark saves the bookmark, so that no later run can stamp a row earlier.
func (r *read) Mark(stream string) (time.Time, error) {
	r.stamp()
	mark := r.nextStamp(true)
	err := r.tables.Update(&r.status, func(*plan.Bookmark) {})
	r.addedBefore[mark] = r.memberTable(stream).Added.Load()
	return mark, err
}

func (r *read) Began() time.Time {
	r.stamp()
	return r.since
}

func (r *read) Checkpointed() time.Time { return r.tables.Bookmark().CheckpointStamp }

func (r *read) Supersede(stream string, since time.Time) error {
	return r.supersede(stream, since, true)
}

func (r *read) Replace(stream string, since time.Time) error {
	return r.supersede(stream, since, r.dest.carried.accepting)
}

// supersede takes the rows from before since. Unless anyLoss is set, a table without a key keeps many that did not come again.
func (r *read) supersede(stream string, since time.Time, anyLoss bool) error {
	if r.dest.writer.File == nil {
		return r.status.Err()
	}
	t := r.memberTable(stream)
	s := r.newSweep(t, row.Scope{}, since)
	s.final = true
	absence, err := s.absent(s.scope)
	if err != nil {
		return err
	}
	sent := absence.Partitions[""].Present
	waits := !anyLoss && plan.IsLarge(absence.Rows()-sent, absence.Rows())
	if waits {
		if err := r.dropRepeated(t, sources.Repeats{Since: since, Written: span.Ranges{{To: since}}}); err != nil {
			return err
		}
		if absence, err = s.absent(s.scope); err != nil {
			return err
		}
		waits = plan.IsLarge(absence.Rows(), absence.Rows()+sent)
	}
	// An empty version replaces nothing, so it is a loss like any other.
	if sent > 0 && !waits {
		remove := func(file *storage.DB) (storage.Change, error) {
			return file.RemoveAbsent(t.Name, row.Scope{}, since, nil)
		}
		if keyless, err := r.tables.DropKeyless(&r.status, t, "of an earlier version", remove); err != nil {
			return err
		} else if keyless {
			absence = storage.Absence{}
		}
	}
	// A version is judged against the one before, even if that came in the same pass.
	absence.Live = max(absence.Live+r.addedBefore[since], absence.Rows())
	return s.notePending(absence, nil, "")
}

func (r *read) Discard(stream string, written span.Range) error {
	t := r.memberTable(stream)
	_, err := r.tables.DropKeyless(&r.status, t, "of an interrupted version", func(file *storage.DB) (storage.Change, error) { return file.Discard(t.Name, written) })
	return err
}

// stampCheckpoint notes, for a group, that its position accounts for all rows so far.
func (r *read) stampCheckpoint(b *plan.Bookmark) {
	if r.stream.Members != nil {
		b.CheckpointStamp = r.nextStamp(true)
	}
}

// beginRefill notes where a group starts over, after a restart or with its bookmark lost.
func (r *read) beginRefill() error {
	if book := r.tables.Bookmark(); r.stream.Members == nil || len(r.position) > 0 || (!book.Restarted && !book.LastPass.IsZero()) {
		return nil
	}
	since := r.nextStamp(true)
	return r.tables.Update(&r.status, func(b *plan.Bookmark) { b.Refill = since })
}

// endRefill leaves one copy of the rows that a group's tables without a key have been sent again.
func (r *read) endRefill() (err error) {
	since, names := r.tables.Bookmark().Refill, r.tables.MemberNames()
	for i := 0; err == nil && !since.IsZero() && i < len(names); i++ {
		err = r.dropRepeated(r.tables.Named(names[i]), sources.Repeats{Since: since, Written: span.Ranges{{To: since}}})
	}
	return err
}

func (r *read) DropRepeated(stream string, which sources.Repeats) error {
	if which.Cursor == "" && len(which.Written) == 0 {
		return nil
	}
	return r.dropRepeated(r.memberTable(stream), which)
}

func (r *read) dropRepeated(t *commit.Table, which sources.Repeats) error {
	_, err := r.tables.DropKeyless(&r.status, t, "that came again", func(file *storage.DB) (storage.Change, error) { return file.DropRepeated(t.Name, which) })
	return err
}
