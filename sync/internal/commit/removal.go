package commit

import (
	"fmt"
	"slices"

	"tapdeck/internal/show"
	"tapdeck/internal/span"
	"tapdeck/sources/row"
	"tapdeck/storage"
	"tapdeck/sync/internal/plan"
)

// RemoveDue ends a complete pass. The rows that are due go, unless they are so many that the user must accept it.
func (ts *Tables) RemoveDue(accepted bool) error {
	if !slices.ContainsFunc(ts.Bookmark().PendingDeletions, func(one plan.PendingDeletion) bool { return one.Due != nil }) {
		return nil
	}
	var gone int64
	err := ts.update(nil, func(b *plan.Bookmark) error {
		for _, one := range b.TakeDue(accepted) {
			if len(one.Ranges) == 0 {
				one.Ranges = span.Ranges{{}}
			}
			for _, window := range one.Ranges {
				scope := row.Scope{Window: window, Only: one.Only, Parent: one.Due.Parent, Except: one.Due.Except, Parents: one.Due.Parents, Unselected: one.Due.Unselected}
				change, err := ts.writer.sink.RemoveAbsent(one.Table, scope, one.Due.Since, one.Due.Spared)
				if err := ts.show(ts.Named(one.Table), change, err, ""); err != nil {
					return err
				}
				gone += change.Removed
			}
		}
		return nil
	})
	if err == nil && gone > 0 {
		ts.log.Info(fmt.Sprintf("removed %s that the source no longer has", show.Plural(gone, "row")))
	}
	return err
}

// DropKeyless calls drop if the sink is a File and the table has no key. which describes the rows for the log.
func (ts *Tables) DropKeyless(status *Status, t *Table, which string, drop func(*storage.DB) (storage.Change, error)) (keyless bool, err error) {
	file := ts.writer.File
	if file == nil {
		return false, nil
	}
	var change storage.Change
	err = ts.writer.Commit(status, func(Sink) (err error) {
		keyless, err = file.Keyless(t.Name)
		if !keyless || err != nil {
			return err
		}
		change, err = drop(file)
		return ts.show(t, change, err, "")
	})
	if err == nil && change.Removed > 0 {
		ts.log.Info(fmt.Sprintf("%s: removed %s %s", t.Name, show.Plural(change.Removed, "row"), which))
	}
	return keyless, err
}
