package sync

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"tapdeck/internal/names"
	"tapdeck/internal/span"
	"tapdeck/sources/row"
	"tapdeck/storage"
	"tapdeck/sync/internal/commit"
	"tapdeck/sync/internal/plan"
)

// shortestRetention is less than any vendor keeps, so younger rows cannot have expired.
const shortestRetention = 30 * day

// sweep looks into the stored rows that a read did not deliver. A row is due to
// go only if a second read lacks it too, and if its partition is not hidden from us.
type sweep struct {
	writer *commit.Writer
	tables *commit.Tables
	// status follows the writes of the read that is being swept.
	status *commit.Status
	table  *commit.Table
	scope  row.Scope
	// replaced counts the new rows that may stand for absent ones.
	replaced int64
	// since parts the rows that may be absent from those delivered. final means that the source has declared them gone.
	since time.Time
	final bool
	// settled is where the read's unsettled tail begins.
	settled time.Time
	// accepting means that the user lets the rows go, whatever may explain their absence.
	accepting bool
	// reread stores a control window once more. Such a window is aligned, and the shortest.
	reread          func(context.Context, span.Range) error
	align, shortest time.Duration
}

func hiddenReason(column string, partitions []string) string {
	if named := slices.DeleteFunc(slices.Clone(partitions), func(partition string) bool { return partition == "" }); len(named) > 0 {
		return fmt.Sprintf("The source no longer sends the rows of %s %.200s", names.SnakeCase(column), strings.Join(named, ", "))
	}
	return "The source no longer sends rows that it used to"
}

func (s *sweep) absent(scope row.Scope) (absence storage.Absence, err error) {
	scope.Unselected = s.scope.Unselected
	err = s.writer.Commit(s.status, func(sink commit.Sink) (err error) {
		absence, err = sink.Absent(s.table.Name, scope, s.since)
		absence.Live -= s.table.Added.Load()
		return err
	})
	return absence, err
}

// hiddenPartitions returns those whose absent rows a narrowed permission could explain.
func (s *sweep) hiddenPartitions(ctx context.Context, absence storage.Absence) (hidden []string, err error) {
	for _, partition := range slices.Sorted(maps.Keys(absence.Partitions)) {
		share := absence.Partitions[partition]
		if share.Absent == 0 || s.accepting || s.scope.Rewritten {
			continue
		}
		isHidden := share.Present == 0 && partition != ""
		if !s.scope.Window.Empty() && (share.Present == 0 || plan.IsLarge(share.Absent-s.replaced, share.Absent+share.Present-s.replaced)) {
			if isHidden, err = s.hiddenElsewhere(ctx, partition, share); err != nil {
				return nil, err
			}
		}
		if isHidden {
			hidden = append(hidden, partition)
		}
	}
	return hidden, nil
}

// hiddenElsewhere reads a partition's stored rows outside the window as a control. If some are
// still sent, neither a permission nor their age explains why those in the window are not.
func (s *sweep) hiddenElsewhere(ctx context.Context, partition string, inWindow storage.Share) (bool, error) {
	controls, err := s.controls(partition)
	for i := 0; err == nil && i < len(controls); i++ {
		var absence storage.Absence
		absence, err = s.readControl(ctx, controls[i])
		if share := absence.Partitions[partition]; share.Present > 0 && share.Absent*2 < share.Present {
			return false, nil
		}
	}
	return len(controls) > 0 || inWindow.Present == 0, err
}

// readControl sweeps nothing, so a control whose rows may have come back under other keys is due for a read that does.
func (s *sweep) readControl(ctx context.Context, control span.Range) (storage.Absence, error) {
	added := s.status.Added.Load()
	if err := s.reread(ctx, control); err != nil {
		return storage.Absence{}, err
	}
	absence, err := s.absent(row.Scope{Window: control, Only: s.scope.Only})
	if err != nil || absence.Rows() == 0 || s.status.Added.Load() == added {
		return absence, err
	}
	return absence, s.tables.Update(s.status, func(b *plan.Bookmark) { b.Refetch = b.Refetch.With(control) })
}

// controls are short windows around the partition's oldest row and its neighbours on either side.
func (s *sweep) controls(partition string) (controls []span.Range, err error) {
	window, now := s.scope.Window, s.tables.Bookmark().Wanted.To
	sides := []span.Range{{From: time.Unix(0, 0), To: window.From}}
	if later := (span.Range{From: window.To, To: now}); !later.Empty() && now.Sub(window.From) < shortestRetention {
		sides = append(sides, later)
	}
	err = s.writer.Commit(s.status, func(sink commit.Sink) error {
		for _, side := range sides {
			first, last, err := sink.Extent(s.table.Name, row.Scope{Window: side, Only: s.scope.Only, Unselected: s.scope.Unselected}, partition)
			if err != nil {
				return err
			}
			for _, at := range []time.Time{last, first} {
				from := at.Truncate(s.align)
				control := span.Range{From: from, To: from.Add(s.shortest)}.Intersect(side)
				if !at.IsZero() && !slices.Contains(controls, control) {
					controls = append(controls, control)
				}
			}
		}
		return nil
	})
	return controls, err
}

// notePending notes the absent rows as pending deletion, in place of what earlier reads of the scope noted. The
// unsettled tail is counted apart, because the next pass reads it again.
func (s *sweep) notePending(absence storage.Absence, spared []string, reason string) error {
	if absence.Rows() == 0 && len(s.tables.Bookmark().PendingDeletions) == 0 {
		return nil
	}
	pieces := []span.Range{{}}
	if window := s.scope.Window; !window.Empty() {
		pieces = slices.DeleteFunc([]span.Range{window.Until(s.settled), window.Since(s.settled)}, span.Range.Empty)
	}
	var noted []plan.PendingDeletion
	for i := 0; absence.Rows() > 0 && i < len(pieces); i++ {
		scope, inPiece := s.scope, absence
		scope.Window = pieces[i]
		if len(pieces) > 1 {
			var err error
			if inPiece, err = s.absent(scope); err != nil {
				return err
			}
		}
		due := inPiece.Rows(spared...)
		one := plan.PendingDeletion{Table: s.table.Name, Ranges: span.Ranges{}.With(scope.Window), Only: scope.Only}
		one.Rows, one.Reason = inPiece.Rows()-due, reason
		noted = append(noted, one)
		one.Rows, one.Reason = due, ""
		one.Due = &plan.Removal{Parent: scope.Parent, Except: scope.Except, Parents: scope.Parents, Rewritten: scope.Rewritten, Spared: spared, Unselected: scope.Unselected, Since: s.since, Replaced: min(s.replaced, due), Live: absence.Live, Final: s.final}
		noted, s.replaced = append(noted, one), s.replaced-one.Due.Replaced
	}
	noted = slices.DeleteFunc(noted, func(one plan.PendingDeletion) bool { return one.Rows == 0 })
	return s.tables.Update(s.status, func(b *plan.Bookmark) { b.NoteAbsent(s.table.Name, s.scope, noted) })
}
