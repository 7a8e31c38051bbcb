package sync

import (
	"context"
	"fmt"
	"slices"
	"time"

	"tapdeck/internal/problem"
	"tapdeck/internal/show"
	"tapdeck/internal/span"
	"tapdeck/sources"
	"tapdeck/sources/row"
	"tapdeck/storage"
	"tapdeck/sync/internal/commit"
	"tapdeck/sync/internal/plan"
)

func (r *read) Sweep(ctx context.Context, scope row.Scope) error {
	return r.sweepTable(ctx, r.tables.Own, r.stream, scope)
}

func (r *read) sweepTable(ctx context.Context, t *commit.Table, stream sources.Stream, scope row.Scope) error {
	r.stamp()
	if r.rereading {
		r.declared = append(r.declared, scope)
		return nil
	}
	if stream.TimeColumn == "" && !scope.Window.Empty() {
		return &problem.Problem{What: fmt.Sprintf("the stream %q sweeps a window, but has no TimeColumn", stream.Name), Next: "fix its declaration in the connector"}
	}
	if r.first && scope.Window == r.pending.Window {
		return nil
	}
	s := r.newSweep(t, scope, r.since)
	if t == r.tables.Own {
		r.swept = &s.scope
	}
	absence, err := r.confirmAbsent(ctx, s)
	if err != nil {
		return err
	}
	// An event that came back under another key, as after a retag, is no loss.
	if !stream.Entity {
		s.replaced = r.status.Added.Load()
		for _, share := range absence.Partitions {
			if share.Absent == 0 {
				s.replaced = max(s.replaced-share.Present, 0)
			}
		}
	}
	spared, err := s.hiddenPartitions(ctx, absence)
	if err != nil {
		return err
	}
	return s.notePending(absence, spared, hiddenReason(stream.Partition, spared))
}

func (r *read) newSweep(t *commit.Table, scope row.Scope, since time.Time) *sweep {
	size := r.task.Plan.Windows.Size
	scope.Unselected = r.tables.Bookmark().Unselected()
	return &sweep{
		writer: r.dest.writer, tables: r.tables, status: &r.status, table: t, scope: scope, since: since,
		settled: r.pending.Settled.To, accepting: r.dest.carried.accepting, align: size.Align, shortest: size.Shortest, reread: r.reread,
	}
}

// confirmAbsent returns what a second read lacks too. An empty table is asked for twice even if none of it is stored.
func (r *read) confirmAbsent(ctx context.Context, s *sweep) (storage.Absence, error) {
	absence, err := s.absent(s.scope)
	rows, _ := r.watcher.Totals()
	empty := s.scope.Window.Empty() && rows == 0 && len(r.pending.Position) == 0
	if err != nil || (absence.Rows() == 0 && !empty) {
		return absence, err
	}
	if absence.Rows() > 0 {
		r.watcher.Log().Info(fmt.Sprintf("the source did not send %s that the table has; reading again to be sure", show.Plural(absence.Rows(), "row")))
	}
	if empty {
		absence.Parents = nil
	}
	unread, complete, err := r.readScopeAgain(ctx, s.scope, absence.Parents)
	if err != nil || !complete {
		return storage.Absence{}, err
	}
	s.scope.Except = slices.Concat(s.scope.Except, unread)
	return s.absent(s.scope)
}

func (r *read) readScopeAgain(ctx context.Context, scope row.Scope, parents []string) (unread []string, complete bool, err error) {
	if scope.Again != nil {
		r.rereading = true
		defer func() { r.rereading = false }()
		unread, err = scope.Again(ctx, parents)
		return unread, true, err
	}
	// One second read serves all of a read's sweeps.
	if !r.readTwice {
		if err := r.reread(ctx, r.task.Window); err != nil {
			return nil, false, err
		}
		r.readTwice = true
	}
	for _, second := range r.declared {
		if second.Window == scope.Window && plan.Covers(second.Only, scope.Only) {
			return second.Except, true, nil
		}
	}
	return nil, false, nil
}

// reread stores a window's rows once more. It saves no position and sweeps nothing.
func (r *read) reread(ctx context.Context, window span.Range) error {
	r.rereading, r.positionless = true, true
	defer func() { r.rereading, r.positionless = false, false }()
	task := r.task
	task.Window, task.Position, task.Windowed.ReleaseSlot = window, nil, func() {}
	_, err := r.stream.Read(ctx, task)
	return err
}
