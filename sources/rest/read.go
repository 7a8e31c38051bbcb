package rest

import (
	"context"
	"fmt"
	"time"

	"tapdeck/sources"
	"tapdeck/sources/row"
)

// position is where a read of a list without a parent has come to.
type position struct {
	// Of is the signature of the resource that the rest holds for.
	Of   string   `json:"of"`
	Walk progress `json:"walk,omitzero"`
}

func (l *list) prepare(ctx context.Context, w sources.Watcher) (plan sources.Plan, err error) {
	l.warned.Clear()
	if !l.cursor.windowed() {
		return plan, nil
	}
	s, err := l.sample(ctx, w)
	if err == nil && !s.isTime() {
		err = l.mistake("cursor.end_param", "needs a field of times, and "+l.cursor.field+" has other numbers", "remove it, or give cursor a format")
	}
	part := ""
	if err == nil {
		part, err = l.part(ctx)
	}
	step := time.Duration(s.step()) * time.Microsecond
	plan = sources.Plan{
		Parts:   sources.Parts{Names: []string{part}},
		Windows: sources.Windows{Lag: l.cursor.lag, Slots: l.gate.Reads(), Size: sources.Sizing{Shortest: max(step, min(time.Hour, l.cursor.window)), Longest: l.cursor.window}},
	}
	if l.total.given() {
		plan.Windows.Counting = sources.Counting{Unsettled: l.cursor.reread, Longest: 366 * day}
	}
	return plan, err
}

// part names the windows' coverage. It never comes back to an earlier name, whose rows the reads since then may have swept.
func (l *list) part(ctx context.Context) (name string, err error) {
	type asked struct {
		Of    string `json:"of"`
		Times int    `json:"times"`
	}
	key, last := "asked:"+l.name, asked{}
	if l.Memory != nil {
		last = sources.Recall(l.Memory, key, last)
		if last.Of != l.signature() {
			last = asked{l.signature(), last.Times + 1}
			err = sources.Remember(ctx, l.Memory, key, last)
		}
	}
	return fmt.Sprint(l.signature(), "-", last.Times), err
}

func (l *list) readWhole(ctx context.Context, task sources.Task) (sources.Outcome, error) {
	rows := l.newTable(task)
	err := l.walkInto(ctx, task, rows, &walk{use: func(object []byte) error { return rows.add(ctx, object, nil) }})
	if err != nil {
		return sources.Outcome{}, err
	}
	return sources.Outcome{}, rows.Sweep(ctx, row.Scope{})
}

// walkInto resumes a walk, and saves its progress as the task's position.
func (l *list) walkInto(ctx context.Context, task sources.Task, rows *table, w *walk) error {
	at, err := sources.Resume(task.Position, position{})
	if err != nil {
		return err
	}
	if at.Of != l.signature() {
		at = position{Of: l.signature()}
	}
	w.list, w.watcher = l, task.Watcher
	w.save = func(p progress) error { return rows.Checkpoint(ctx, position{Of: at.Of, Walk: p}) }
	return w.run(ctx, at.Walk)
}

// firstPage stores nothing. A child's is that of a parent from the first page above it, if there is one.
func (l *list) firstPage(ctx context.Context, watcher sources.Watcher) (page, error) {
	p, _, err := l.firstPageWithParent(ctx, watcher)
	return p, err
}

func (l *list) firstPageWithParent(ctx context.Context, watcher sources.Watcher) (p page, of parent, err error) {
	if l.above != nil {
		above, itsParent, err := l.above.firstPageWithParent(ctx, watcher)
		if err != nil || above.records == 0 {
			return p, of, err
		}
		of = l.parentFrom(above.last, itsParent)
		if of.lacks != "" {
			return p, of, l.missingField("path", of.lacks, above.last)
		}
	}
	w := &walk{list: l, watcher: watcher, asked: ask{parent: of.fields}, use: func([]byte) error { return nil }, seen: map[uint64]sighting{}}
	p, err = w.readFirst(ctx)
	return p, of, err
}

// readFirst serves a server that insists on a page's number too.
func (w *walk) readFirst(ctx context.Context) (page, error) {
	p, err := w.read(ctx, "")
	if next, _ := w.afterRefusal("", err); next != "" {
		return w.read(ctx, next)
	}
	return p, err
}
