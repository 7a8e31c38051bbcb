package paging_test

import (
	"context"
	"encoding/json"
	"slices"
	"testing"
	"time"

	"tapdeck/sources"
	"tapdeck/sources/internal/paging"
	"tapdeck/sources/row"
)

type savingOutput struct {
	row.Output
	positions []json.RawMessage
	spared    []string
}

func (o *savingOutput) Checkpoint(_ context.Context, position json.RawMessage) error {
	o.positions = append(o.positions, position)
	return nil
}

func (o *savingOutput) Sweep(_ context.Context, scope row.Scope) error {
	o.spared = scope.Except
	return nil
}

// atOnce is a gate's concurrency.
type atOnce int

func (n atOnce) Pace() sources.Pace { return sources.Pace{Concurrency: int(n)} }
func (atOnce) LocalNow() time.Time  { return time.Now() }

type quietWatcher struct{ sources.Watcher }

func (quietWatcher) Progress(int64, int64) {}

func TestParentsWithoutChildrenCostLinearBytes(t *testing.T) {
	read := func(parents int64, from json.RawMessage) *savingOutput {
		var ids []int64
		for i := range parents {
			ids = append(ids, 100_000+i)
		}
		out := &savingOutput{Output: row.Discard}
		err := paging.Children[int64]{
			Gate: atOnce(4), Rows: row.NewRows(out), Column: "parent", Warn: func([]string) {},
			Parents: func(context.Context) ([]int64, error) { return ids, nil },
			ReadOne: func(context.Context, int64, *paging.Turn) (bool, error) { return false, nil },
		}.Read(t.Context(), sources.Task{Position: from, Watcher: quietWatcher{}})
		if err != nil || !slices.Equal(out.spared, paging.Texts(ids)) {
			t.Fatalf("%d of %d parents keep their rows, %v", len(out.spared), parents, err)
		}
		return out
	}
	small, large := read(300, nil), read(3000, nil)
	if few, many := len(slices.Concat(small.positions...)), len(slices.Concat(large.positions...)); many > 12*few {
		t.Errorf("300 parents saved %d bytes, and 3,000 saved %d", few, many)
	}
	for _, position := range small.positions {
		read(300, position)
	}
}
