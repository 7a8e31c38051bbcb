package sync

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"tapdeck/internal/show"
	"tapdeck/sources"
	"tapdeck/storage"
)

// withholding is some stored rows that two reads lacked. It has no Ranges if they were of the whole table.
type withholding struct {
	Withheld
	Table  string         `json:"table"`
	Ranges sources.Ranges `json:"ranges,omitempty"`
	Only   sources.Match  `json:"only,omitzero"`
	// Large marks a part of a large loss, which later losses add to.
	Large bool `json:"large,omitempty"`
	// Due is set while they only wait for the end of the pass, when its losses are judged together.
	Due *retirement `json:"due,omitempty"`
	// OnAccept is what Due was, for a final loss that waits for the user.
	OnAccept *retirement `json:"on_accept,omitempty"`
}

// retirement is the rest of what picks the rows that are due to go.
type retirement struct {
	Parent string    `json:"parent,omitempty"`
	Except []string  `json:"except,omitempty"`
	Spared []string  `json:"spared,omitempty"`
	Since  time.Time `json:"since"`
	// Replaced of them came back under another key. Live is how many rows the table had before the pass.
	Replaced int64 `json:"replaced,omitempty"`
	Live     int64 `json:"live"`
	// Final means that the source has declared them gone, so no further read is needed.
	Final bool `json:"final,omitempty"`
}

// withheld is what waits for the user.
func (b *bookmark) withheld() (all Withheld) {
	for _, one := range b.Withheld {
		if one.Due == nil {
			all.Rows, all.Reason = all.Rows+one.Rows, one.Reason
		}
	}
	return all
}

// forgetWithheld drops what a sweep of the scope has judged anew.
func (b *bookmark) forgetWithheld(table string, scope sources.Scope) {
	var left []withholding
	for _, one := range b.Withheld {
		elsewhere := one.Table != table || !covers(scope.Only, one.Only)
		if !elsewhere {
			one.Ranges = one.Ranges.Without(scope.Window)
		}
		if elsewhere || (!scope.Window.Empty() && len(one.Ranges) > 0) {
			left = append(left, one)
		}
	}
	b.Withheld = left
}

func covers(wide, narrow sources.Match) bool {
	outside := func(value int64) bool { return !slices.Contains(wide.Values, value) }
	return wide.Column == "" || (wide.Column == narrow.Column && !slices.ContainsFunc(narrow.Values, outside))
}

// latestWithheld is the range that each pass reads again, to see whether its rows are back.
func (b *bookmark) latestWithheld() (latest sources.Ranges) {
	for _, one := range b.Withheld {
		if one.Due == nil && len(one.Ranges) > 0 && (latest == nil || one.Ranges[0].From.After(latest[0].From)) {
			latest = one.Ranges
		}
	}
	return latest
}

// withholdsWithin reports whether the scope holds all of some range whose rows wait for the user.
func (b *bookmark) withholdsWithin(scope sources.Scope) bool {
	return slices.ContainsFunc(b.Withheld, func(one withholding) bool {
		return one.Due == nil && len(one.Ranges) > 0 && len(one.Ranges.Without(scope.Window)) == 0 && covers(scope.Only, one.Only)
	})
}

// readWithheldAgain has a pass come upon the withheld rows once more. It reads
// all that is later too, which lacks whatever was hidden when it was first read.
func (b *bookmark) readWithheldAgain() {
	var due []withholding
	for _, one := range b.Withheld {
		if final := cmp.Or(one.OnAccept, one.Due); final != nil && final.Final {
			one.Due, one.OnAccept, one.Large = final, nil, false
			due = append(due, one)
		} else if len(one.Ranges) > 0 {
			b.Refetch = b.Refetch.With(b.Wanted.Since(one.Ranges[0].From))
		} else if b.Kind == sources.Cursor {
			b.abandon(func(flight) bool { return true })
			b.Cursor = nil
		}
	}
	b.Withheld, b.Complete = due, false
}

// losesMuch reports whether all or a large share of a table is due to go.
func (b *bookmark) losesMuch(table string) bool {
	var loss, live int64
	for _, one := range b.Withheld {
		if one.Due != nil && one.Table == table {
			loss, live = loss+one.Rows-one.Due.Replaced, one.Due.Live
		} else if one.Large && one.Table == table {
			loss += one.Rows
		}
	}
	return (loss > 0 && loss >= live) || isLarge(loss, live)
}

// retire ends a complete pass. The rows that are due go, unless they are so many that the user must accept it.
func (w *worker) retire() error {
	before := w.book.Load()
	if !slices.ContainsFunc(before.Withheld, func(one withholding) bool { return one.Due != nil }) {
		return nil
	}
	var gone int64
	err := w.updateWith(nil, func(sink Sink, b *bookmark) error {
		b.Withheld = nil
		for _, one := range before.Withheld {
			if one.Due != nil && (w.accepting.Load() || !before.losesMuch(one.Table)) {
				change, err := one.retire(sink.(sweeper))
				if err != nil {
					return err
				}
				gone += change.Swept
				w.changed(w.tableNamed(one.Table), change, "")
				continue
			}
			if one.Due != nil {
				if one.Due.Final {
					one.OnAccept = one.Due
				}
				one.Due, one.Large, one.Reason = nil, true, "The source no longer sends a large share of the table"
			}
			b.Withheld = append(b.Withheld, one)
		}
		return nil
	})
	if err == nil && gone > 0 {
		fate := "removed"
		if w.stream.Entity || w.stream.Members != nil {
			fate = "marked deleted"
		}
		w.log.Info(fmt.Sprintf("%s %s that the source no longer has", fate, show.Plural(gone, "row")))
	}
	return err
}

func (one withholding) retire(file sweeper) (all storage.Change, err error) {
	windows := one.Ranges
	if len(windows) == 0 {
		windows = sources.Ranges{{}}
	}
	for _, window := range windows {
		scope := sources.Scope{Window: window, Only: one.Only, Parent: one.Due.Parent, Except: one.Due.Except}
		change, err := file.Retire(one.Table, scope, one.Due.Since, one.Due.Spared)
		if err != nil {
			return all, err
		}
		all.Rows, all.Swept = change.Rows, all.Swept+change.Swept
	}
	return all, nil
}
