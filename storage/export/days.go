package export

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"

	"tapdeck/storage/query"
)

// dayJob is some of a table's days, which one query reads.
type dayJob struct {
	days []string
	content
}

// jobsFor reads a day by itself if its rows lie together. Scattered days share one search of the table for each core.
func (t *partitioned) jobsFor(days []string) []dayJob {
	var scattered, together []dayJob
	var scatteredRows int64
	for _, day := range days {
		if c := t.days[day]; !t.liesTogether(c) {
			scatteredRows += c.rows
		}
	}
	for _, day := range days {
		c := t.days[day]
		if t.liesTogether(c) {
			together = append(together, dayJob{[]string{day}, *c})
			continue
		}
		if len(scattered) == 0 || 2*scattered[len(scattered)-1].rows > scatteredRows {
			scattered = append(scattered, dayJob{})
		}
		job := &scattered[len(scattered)-1]
		job.days = append(job.days, day)
		job.add(*c)
	}
	return append(scattered, together...)
}

func (t *partitioned) liesTogether(c *content) bool {
	return t.HasRowids && uint64(c.span.Last-c.span.First) < 2*uint64(c.rows)
}

func (t *partitioned) writeDays(ctx context.Context, dump *query.Dump, job dayJob, staged map[string]string) error {
	rows, err := t.rowsOf(ctx, dump, job)
	if err != nil {
		return err
	}
	w := dayWriters.Get().(*dayWriter)
	defer dayWriters.Put(w)
	for _, day := range job.days {
		file, err := os.OpenFile(staged[day], os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
		if err != nil {
			return err
		}
		rows.day, rows.left = day, t.days[day].rows
		err = t.writeDay(w, file, rows)
		t.folder.finish(file)
		if err != nil {
			return err
		}
	}
	return nil
}

func (t *partitioned) rowsOf(ctx context.Context, dump *query.Dump, job dayJob) (*dayRows, error) {
	// A span that holds nothing but the day's rows needs no look at their times.
	if t.TimeColumn != "" && t.HasRowids && len(job.days) == 1 && job.span.Last-job.span.First == job.rows-1 {
		result, err := dump.Rows(ctx, query.DumpTable{Name: t.Name, HasRowids: true}, job.span)
		return &dayRows{Rows: result}, err
	}
	result, err := dump.RowsOn(ctx, t.DumpTable, job.days, job.span)
	return &dayRows{Rows: result, dated: t.TimeColumn != ""}, err
}

// dayWriter has the buffers that one file after another uses.
type dayWriter struct {
	out     *bufio.Writer
	encoder pageEncoder
}

var dayWriters = sync.Pool{New: func() any { return &dayWriter{out: bufio.NewWriterSize(nil, bufferBytes)} }}

func (t *partitioned) writeDay(w *dayWriter, out io.Writer, rows *dayRows) error {
	w.out.Reset(out)
	file := newParquetFile(w.out, t.names, t.types)
	file.label(placeKey, t.place(rows.day))
	file.label(digestKey, t.digest(rows.day))
	file.label(databaseKey, t.folder.origin.ID)
	t.proof.label(file)
	err := eachRowGroup(rows, len(t.types), func(group rowGroup) error {
		for i := range group {
			if err := file.addColumn(&w.encoder, &group[i]); err != nil {
				return err
			}
		}
		return nil
	})
	return cmp.Or(err, file.close(), w.out.Flush())
}

// dayRows ends after the rows of one day, and goes on when it is given the next.
type dayRows struct {
	query.Rows
	// dated rows end with their day.
	dated  bool
	day    string
	left   int64
	unread []query.Value
}

func (r *dayRows) Next() (batch []query.Value, err error) {
	if r.left == 0 {
		return nil, io.EOF
	}
	if len(r.unread) == 0 {
		if r.unread, err = r.Rows.Next(); errors.Is(err, io.EOF) {
			return nil, fmt.Errorf("%d rows of %q were not found again", r.left, r.day)
		} else if err != nil {
			return nil, err
		}
	}
	width := len(r.Columns())
	rows := int(min(r.left, int64(len(r.unread)/width)))
	batch, r.unread, r.left = r.unread[:rows*width], r.unread[rows*width:], r.left-int64(rows)
	for at := width - 1; r.dated && at < len(batch); at += width {
		if string(batch[at].Bytes) != r.day {
			return nil, fmt.Errorf("a row of %q came among those of %q", batch[at].Bytes, r.day)
		}
	}
	return batch, nil
}
