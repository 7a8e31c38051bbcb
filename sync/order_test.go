package sync_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"tapdeck/sources"
	"tapdeck/sources/row"
	"tapdeck/storage"
	"tapdeck/sync/enginetest"
	"tapdeck/sync/internal/commit"
)

const scatteredKeys = 15_000

// scatterer sends rows in no order, each key several times, and remembers what the table should hold.
type scatterer struct {
	*enginetest.Harness
	rows   *row.Rows
	random *rand.Rand
	sent   int64
	// latest is the number of each id's last row, and notes that of its last row with a note.
	latest, notes map[int64]int64
	// passed counts the batches that left the read, batches those that reached the file, and sorted those of them that were in order.
	passed, batches, sorted int
}

type countedOutput struct {
	row.Output
	passed *int
}

func (o countedOutput) Write(ctx context.Context, batch *row.Batch) error {
	*o.passed++
	return o.Output.Write(ctx, batch)
}

type watchedFile struct {
	*storage.DB
	s *scatterer
}

func (f watchedFile) Write(table string, batch *row.Batch) (storage.Change, error) {
	sorted := true
	for i := 1; i < batch.Len(); i++ {
		sorted = sorted && batch.Row(i - 1)[0].Int() <= batch.Row(i)[0].Int()
	}
	f.s.batches++
	if sorted {
		f.s.sorted++
	}
	return f.DB.Write(table, batch)
}

func newScatterer(t *testing.T, read func(context.Context, *scatterer) error) *scatterer {
	s := &scatterer{random: rand.New(rand.NewPCG(7, 7)), latest: map[int64]int64{}, notes: map[int64]int64{}}
	columns := []row.Column{{Name: "id", Type: row.Integer}, {Name: "n", Type: row.Integer}, {Name: "pad", Type: row.Text},
		{Name: "half", Type: row.Number}, {Name: "odd", Type: row.Boolean}, {Name: "list", Type: row.JSON}}
	s.Harness = newcomer(t, func(stream *sources.Stream) {
		stream.Key, stream.Columns = []string{"id"}, columns
		stream.Read = func(ctx context.Context, task sources.Task) (sources.Outcome, error) {
			s.rows = row.NewRows(countedOutput{task.Output, &s.passed})
			for _, c := range columns {
				_, _ = s.rows.Column(c)
			}
			return sources.Outcome{}, read(ctx, s)
		}
	})
	s.Wrap = func(db *storage.DB) commit.Sink { return watchedFile{db, s} }
	return s
}

// send's rows have a note, or their id as text, if asked.
func (s *scatterer) send(ctx context.Context, count int, noted, textID bool) error {
	for range count {
		id := s.random.Int64N(scatteredKeys) - scatteredKeys/2
		s.sent++
		if textID {
			s.rows.Text(0, strconv.AppendInt(nil, id, 10))
		} else {
			s.rows.Int(0, id)
		}
		s.rows.Int(1, s.sent)
		s.rows.Text(2, []byte(strings.Repeat("é", 200)))
		s.rows.Float(3, float64(s.sent)/-2)
		s.rows.Bool(4, s.sent%2 == 1)
		s.rows.JSON(5, fmt.Appendf(nil, "[%d]", s.sent))
		s.latest[id] = s.sent
		if noted {
			column, _ := s.rows.Column(row.Column{Name: "note", Type: row.Integer})
			s.rows.Int(column, s.sent)
			s.notes[id] = s.sent
		}
		if err := s.rows.EndRow(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (s *scatterer) wantLatest(column string, latest map[int64]int64) {
	var sum int64
	for _, n := range latest {
		sum += n
	}
	s.Want(fmt.Sprintf("SELECT count(%s), sum(%[1]s) FROM new_s WHERE length(pad) = 200 AND half = n / -2.0 AND odd = n %% 2 AND list ->> 0 = n", column), fmt.Sprintf("[[%d %d]]", len(latest), sum))
}

func TestScatteredRowsAreWrittenInOrderAndTheLastCopyWins(t *testing.T) {
	enginetest.Slow(t)
	s := newScatterer(t, func(ctx context.Context, s *scatterer) error {
		err := errors.Join(s.send(ctx, 20_000, false, false), s.send(ctx, 1, false, true), s.send(ctx, 6000, false, false), s.rows.Checkpoint(ctx, 1))
		s.wantLatest("n", s.latest)
		return errors.Join(err, s.send(ctx, 3000, false, false), s.send(ctx, 9000, true, false), s.rows.Flush(ctx))
	})
	s.MustSync()
	s.wantLatest("n", s.latest)
	s.wantLatest("note", s.notes)
	if rows := s.Status("new_s").Rows; rows != int64(len(s.latest)) || s.sorted < s.batches*3/4 {
		t.Errorf("it counts %d rows of %d, and %d of %d batches came in order", rows, len(s.latest), s.sorted, s.batches)
	}
}

func TestSortedPartialRowsKeepWhatTheyWereNotAskedFor(t *testing.T) {
	s := newScatterer(t, func(ctx context.Context, s *scatterer) error {
		s.rows.Partial = true
		if len(s.notes) == 0 {
			return errors.Join(s.send(ctx, 10_000, true, false), s.rows.Flush(ctx))
		}
		// The new column starts with a batch, so that no row before it is asked for its note.
		for passed := s.passed; s.sent < 20_000 || s.passed == passed; {
			passed = s.passed
			_ = s.send(ctx, 1, false, false)
		}
		return errors.Join(s.send(ctx, 1000, true, false), s.rows.Flush(ctx))
	})
	s.MustSync()
	s.MustSync()
	s.wantLatest("note", s.notes)
}

func TestNoPositionIsSavedPastRowsThatWereHeldAndLost(t *testing.T) {
	var saved error
	s := newScatterer(t, func(ctx context.Context, s *scatterer) error {
		_ = s.send(ctx, 20_000, false, false)
		saved = s.rows.Checkpoint(ctx, 1)
		return nil
	})
	s.Options.SpoolDir = filepath.Join(t.TempDir(), "absent")
	enginetest.WantWords(t, fmt.Sprint(s.Sync()), "new_s")
	enginetest.WantWords(t, fmt.Sprint(saved), "cannot sort rows")
}
