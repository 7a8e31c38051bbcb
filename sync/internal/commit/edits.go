package commit

import (
	"slices"
	"strings"

	"tapdeck/sync/internal/plan"
)

// Edited lists the tables that were changed by hand.
func (w *Writer) Edited() (tables []string, err error) {
	if w.File != nil {
		err = w.CommitAlone(func(Sink) (err error) {
			tables, err = w.File.Edits.Edited()
			return err
		})
	}
	return tables, err
}

// Repair repairs the stream's edited tables and, in the same commit, forgets what they were known to hold.
func (ts *Tables) Repair() (restarted bool, err error) {
	tables, err := ts.writer.Edited()
	tables = slices.DeleteFunc(tables, func(name string) bool { return !ts.Has(name) })
	if len(tables) == 0 {
		return false, err
	}
	var edits []string
	err = ts.update(nil, func(b *plan.Bookmark) error {
		for _, name := range tables {
			if what, err := ts.writer.File.Edits.Repair(name); err != nil {
				return err
			} else if what != "" {
				edits = append(edits, what)
			}
		}
		if edits != nil {
			b.Restart()
			b.Edited = strings.Join(edits, ", and ")
		}
		return nil
	})
	if err != nil || edits == nil {
		return false, err
	}
	ts.log.Warn(strings.Join(edits, ", and ") + "; reading the stream again to fill it")
	return true, nil
}
