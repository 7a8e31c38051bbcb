package rest

import (
	"context"
	"fmt"

	"tapdeck/sources"
	"tapdeck/sources/internal/likeness"
	"tapdeck/sources/row"
)

// reader is a way to read a resource: whole, by a cursor, or for each of its parents.
type reader interface {
	stream() sources.Stream
	// firstPage stores nothing.
	firstPage(ctx context.Context, w sources.Watcher) (page, error)
	// compare gives a comparison the records that the file is likeliest to have too.
	compare(ctx context.Context, w sources.Watcher, c *likeness.Comparison, file sources.FileRows) error
}

// newStream has what all of a resource's readers declare alike.
func newStream(l *list, count func(context.Context, sources.CountRequest) (int64, error)) sources.Stream {
	s := sources.Stream{
		Name: l.name, Doc: fmt.Sprintf("One row per record of %s.", l.path), Kind: sources.Snapshot,
		Key: l.tableKey(), Entity: true, People: l.people(),
		Prepare: func(context.Context, sources.Watcher) (sources.Plan, error) {
			l.warnings.reset()
			return sources.Plan{SelectionHash: l.selectionHash()}, nil
		},
	}
	for _, field := range s.Key {
		s.Columns = append(s.Columns, row.Column{Name: field, Type: row.Any})
	}
	if l.total.given() {
		s.Count = func(ctx context.Context, req sources.CountRequest) ([]sources.RowCount, error) {
			rows, err := count(ctx, req)
			return []sources.RowCount{{Scope: row.Scope{Window: req.Window}, Rows: rows}}, err
		}
	}
	return s
}

// people lets a person's record take the rows below it along.
func (r *resource) people() sources.People {
	records := []sources.RecordKey{{Stream: r.name, Fields: r.tableKey()}}
	inherited, fields := r.inheritedKey(), 0
	for _, ancestor := range r.ancestors {
		fields += len(ancestor.key)
		records = append(records, sources.RecordKey{Stream: ancestor.name, Fields: inherited[:fields]})
	}
	return sources.People{AnyEmail: true, Records: records}
}

// wholeReader reads all of a list in every sync.
type wholeReader struct{ list *list }

func (r wholeReader) stream() sources.Stream {
	s := newStream(r.list, r.count)
	s.Read, s.Estimate = r.read, r.estimate
	return s
}

func (r wholeReader) read(ctx context.Context, task sources.Task) (sources.Outcome, error) {
	rows := r.list.newTable(task)
	err := r.list.walkInto(ctx, task, rows, r.list.newWalk(task.Watcher, requestArgs{}, func(object []byte) error { return rows.add(ctx, object, nil) }))
	if err != nil {
		return sources.Outcome{}, err
	}
	return sources.Outcome{}, rows.Sweep(ctx, row.Scope{})
}

func (r wholeReader) firstPage(ctx context.Context, w sources.Watcher) (page, error) {
	return r.list.firstPage(ctx, w, requestArgs{})
}

func (r wholeReader) count(ctx context.Context, req sources.CountRequest) (int64, error) {
	return r.list.totalOf(ctx, req.Watcher, requestArgs{})
}

func (r wholeReader) compare(ctx context.Context, w sources.Watcher, c *likeness.Comparison, _ sources.FileRows) error {
	return r.list.feed(ctx, w, c, requestArgs{})
}
