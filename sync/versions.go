package sync

import (
	"fmt"
	"time"

	"tapdeck/internal/show"
	"tapdeck/sources"
	"tapdeck/storage"
)

var _ sources.Versions = (*read)(nil)

func (r *read) memberTable(stream string) *table {
	return r.worker.tableNamed(r.worker.source.name + "_" + stream)
}

// Mark saves the bookmark, so that no later run can stamp a row earlier.
func (r *read) Mark(stream string) (time.Time, error) {
	r.stamp()
	mark := r.worker.nextStamp(true)
	err := r.worker.update(&r.ledger, func(*bookmark) {})
	r.addedBefore[mark] = r.memberTable(stream).added.Load()
	return mark, err
}

func (r *read) Began() time.Time {
	r.stamp()
	return r.since
}

func (r *read) Vouched() time.Time { return r.worker.book.Load().Vouched }

func (r *read) Supersede(stream string, since time.Time) error {
	file, kept := r.worker.engine.writer.sink.(keeper)
	if !kept {
		return r.ledger.err()
	}
	t := r.memberTable(stream)
	s := &sweep{read: r, file: file, table: t, since: since, final: true}
	absence, err := s.absent(s.scope)
	if err != nil {
		return err
	}
	// An empty version replaces nothing, so it is a loss like any other.
	if absence.Realms[""].Present > 0 {
		keyless, err := r.dropKeyless(t, "of an earlier version", func() (storage.Change, error) { return file.Retire(t.name, sources.Scope{}, since, nil) })
		if err != nil {
			return err
		} else if keyless {
			absence = storage.Absence{}
		}
	}
	// A version is judged against the one before, even if that came in the same pass.
	absence.Live = max(absence.Live+r.addedBefore[since], absence.Rows())
	return s.withhold(absence, nil, "")
}

func (r *read) Discard(stream string, written sources.Range) (err error) {
	if file, kept := r.worker.engine.writer.sink.(keeper); kept {
		t := r.memberTable(stream)
		_, err = r.dropKeyless(t, "of an interrupted version", func() (storage.Change, error) { return file.Discard(t.name, written) })
	}
	return err
}

// dropKeyless calls drop if the table has no key. The sink must be a keeper.
func (r *read) dropKeyless(t *table, which string, drop func() (storage.Change, error)) (keyless bool, err error) {
	var change storage.Change
	err = r.worker.engine.writer.commit(&r.ledger, func(sink Sink) (err error) {
		if keyless, err = sink.(keeper).Keyless(t.name); !keyless || err != nil {
			return err
		}
		if change, err = drop(); err == nil {
			r.worker.changed(t, change, "")
		}
		return err
	}, nil)
	if err == nil && change.Swept > 0 {
		r.Log().Info(fmt.Sprintf("%s: removed %s %s", t.name, show.Plural(change.Swept, "row"), which))
	}
	return keyless, err
}

// vouch notes, for a group, that its position accounts for all rows so far.
func (w *worker) vouch(b *bookmark) {
	if w.stream.Members != nil {
		b.Vouched = w.nextStamp(true)
	}
}

// beginRefill notes where a group starts over, after a restart or with its bookmark lost.
func (r *read) beginRefill() error {
	w := r.worker
	if book := w.book.Load(); w.stream.Members == nil || len(r.position) > 0 || (!book.Restarted && !book.LastPass.IsZero()) {
		return nil
	}
	since := w.nextStamp(true)
	return w.update(&r.ledger, func(b *bookmark) { b.Refill = since })
}

// endRefill leaves one copy of the rows that a group's tables without a key have been sent again.
func (r *read) endRefill() error {
	w := r.worker
	since := w.book.Load().Refill
	file, kept := w.engine.writer.sink.(keeper)
	if !kept || since.IsZero() {
		return nil
	}
	var names []string
	w.locked(func() { names = w.memberNames() })
	for _, name := range names {
		if _, err := r.dropKeyless(w.tableNamed(name), "that came again", func() (storage.Change, error) { return file.DropRepeated(name, since) }); err != nil {
			return err
		}
	}
	return nil
}
