package plan

import (
	"cmp"
	"slices"
	"time"

	"tapdeck/internal/span"
	"tapdeck/sources"
	"tapdeck/sources/row"
)

// IsLarge reports a loss of at least five rows and a third of all.
func IsLarge(loss, of int64) bool { return loss >= 5 && loss*3 >= of }

// Deletions are the stored rows that the source no longer sends.
type Deletions struct {
	// PendingDeletions wait for the end of the pass, or for the user to accept them.
	PendingDeletions []PendingDeletion `json:"withheld,omitempty"`
}

// PendingDeletion is some stored rows that two reads lacked. It has no Ranges if they were of the whole table.
type PendingDeletion struct {
	Rows   int64       `json:"rows"`
	Reason string      `json:"reason"`
	Table  string      `json:"table"`
	Ranges span.Ranges `json:"ranges,omitempty"`
	Only   row.Match   `json:"only,omitzero"`
	// Large marks a part of a large loss, which later losses add to.
	Large bool `json:"large,omitempty"`
	// Due is set while they only wait for the end of the pass, when its losses are judged together.
	Due *Removal `json:"due,omitempty"`
	// OnAccept is what Due was, for a final loss that waits for the user.
	OnAccept *Removal `json:"on_accept,omitempty"`
}

// Removal is the rest of what picks the rows that are due to go.
type Removal struct {
	Parent  string    `json:"parent,omitempty"`
	Except  []string  `json:"except,omitempty"`
	Parents []string  `json:"parents,omitempty"`
	Spared  []string  `json:"spared,omitempty"`
	Since   time.Time `json:"since"`
	// Unselected is as in row.Scope.
	Unselected span.Ranges `json:"unselected,omitempty"`
	// Replaced of them came back under another key. Live is how many rows the table had before the pass.
	Replaced int64 `json:"replaced,omitempty"`
	Live     int64 `json:"live"`
	// Rewritten is as in row.Scope.
	Rewritten bool `json:"rewritten,omitempty"`
	// Final means that the source has declared them gone, so no further read is needed.
	Final bool `json:"final,omitempty"`
}

// final is true of a loss that no further read would come upon.
func (one PendingDeletion) final() bool {
	return one.OnAccept != nil || (one.Due != nil && one.Due.Final)
}

// AwaitingUser counts the rows whose deletion the user has yet to accept.
func (d *Deletions) AwaitingUser() (rows int64, reason string) {
	for _, one := range d.PendingDeletions {
		if one.Due == nil {
			rows, reason = rows+one.Rows, one.Reason
		}
	}
	return rows, reason
}

// Disputed are the ranges whose rows wait for the user, and so are known to differ.
func (d *Deletions) Disputed() (ranges span.Ranges) {
	for _, one := range d.PendingDeletions {
		ranges = ranges.With(one.Ranges...)
	}
	return ranges
}

// NoteAbsent notes what a sweep found absent, in place of what earlier ones found in its scope.
func (b *Bookmark) NoteAbsent(table string, scope row.Scope, absent []PendingDeletion) {
	if len(absent) == 0 && len(scope.Parents) == 0 && b.awaitsUserWithin(scope) {
		b.RecheckDeletions()
	}
	var left []PendingDeletion
	for _, one := range b.PendingDeletions {
		// Rewriting some parents says nothing of the others, and a sweep that spares some leaves what is due of those.
		ofRewrite := (scope.Rewritten && len(scope.Parents) > 0) || (one.Due != nil && one.Due.Rewritten && len(one.Due.Parents) > 0)
		elsewhere := one.Table != table || !Covers(scope.Only, one.Only) || ofRewrite
		if !elsewhere {
			one.Ranges = one.Ranges.Without(scope.Window)
		}
		if elsewhere || (!scope.Window.Empty() && len(one.Ranges) > 0) {
			left = append(left, one)
		}
	}
	b.PendingDeletions = slices.Concat(left, absent)
}

// Covers reports whether one match picks all that another does.
func Covers(wide, narrow row.Match) bool {
	outside := func(value int64) bool { return !slices.Contains(wide.Values, value) }
	return wide.Column == "" || (wide.Column == narrow.Column && !slices.ContainsFunc(narrow.Values, outside))
}

// latestAwaitingUser is the range that each pass reads again, to see whether its rows are back.
func (d *Deletions) latestAwaitingUser() (latest span.Ranges) {
	for _, one := range d.PendingDeletions {
		if one.Due == nil && len(one.Ranges) > 0 && (latest == nil || one.Ranges[0].From.After(latest[0].From)) {
			latest = one.Ranges
		}
	}
	return latest
}

// awaitsUserWithin reports whether the scope holds all of some range whose rows wait for the user.
func (d *Deletions) awaitsUserWithin(scope row.Scope) bool {
	return slices.ContainsFunc(d.PendingDeletions, func(one PendingDeletion) bool {
		return one.Due == nil && len(one.Ranges) > 0 && len(one.Ranges.Without(scope.Window)) == 0 && Covers(scope.Only, one.Only)
	})
}

// RecheckDeletions has a pass look once more for the rows that are pending deletion. It reads
// all that is later too, which lacks whatever was hidden when it was first read.
func (b *Bookmark) RecheckDeletions() {
	var due []PendingDeletion
	for _, one := range b.PendingDeletions {
		switch {
		case one.final():
			one.Due, one.OnAccept, one.Large = cmp.Or(one.OnAccept, one.Due), nil, false
			due = append(due, one)
		case len(one.Ranges) > 0:
			b.Refetch = b.Refetch.With(b.Wanted.Since(one.Ranges[0].From))
		case b.Kind == sources.Cursor:
			b.abandonAll()
			b.Cursor = nil
		}
	}
	b.PendingDeletions, b.Complete = due, false
}

// losesMuch reports whether all or a large share of a table is due to go.
func (d *Deletions) losesMuch(table string) bool {
	var loss, live int64
	for _, one := range d.PendingDeletions {
		if one.Due != nil && !one.Due.Rewritten && one.Table == table {
			loss, live = loss+one.Rows-one.Due.Replaced, one.Due.Live
		} else if one.Large && one.Table == table {
			loss += one.Rows
		}
	}
	return (loss > 0 && loss >= live) || IsLarge(loss, live)
}

// TakeDue returns the rows that are to go at the end of a complete pass. If they are many, they wait for the user instead.
func (d *Deletions) TakeDue(accepted bool) (going []PendingDeletion) {
	var kept []PendingDeletion
	for _, one := range d.PendingDeletions {
		if one.Due != nil && (accepted || one.Due.Rewritten || !d.losesMuch(one.Table)) {
			going = append(going, one)
			continue
		}
		if one.Due != nil {
			if one.Due.Final {
				one.OnAccept = one.Due
			}
			one.Due, one.Large, one.Reason = nil, true, "The source no longer sends a large share of the table"
		}
		kept = append(kept, one)
	}
	d.PendingDeletions = kept
	return going
}
