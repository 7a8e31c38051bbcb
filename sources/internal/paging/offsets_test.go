package paging

import (
	"errors"
	"math/rand/v2"
	"slices"
	"testing"
)

func upTo(n int) (ids []int) {
	for id := range n {
		ids = append(ids, id)
	}
	return ids
}

// pageThrough returns how often each id was passed on, and the number of calls.
func pageThrough(serve func(call, offset int) []int) (got map[int]int, calls int, err error) {
	got = map[int]int{}
	err = Offsets[int]{
		Size: 200, Key: func(id int) uint64 { return uint64(id) }, Stuck: errors.New("stuck"),
		Fetch: func(offset int) ([]int, bool, error) {
			calls++
			return serve(calls, offset), false, nil
		},
		Use: func(page []int) error {
			for _, id := range page {
				got[id]++
			}
			return nil
		},
	}.Read()
	return got, calls, err
}

func slice(ids []int, offset, size int) []int {
	return slices.Clone(ids[min(offset, len(ids)):min(offset+size, len(ids))])
}

func TestOffsetPagesLoseNoRowThatStays(t *testing.T) {
	for seed := range uint64(200) {
		random := rand.New(rand.NewPCG(seed, 0))
		ids, next := upTo(random.IntN(900)), 1000
		first, size := slices.Clone(ids), []int{200, 200, 200, 150, 100, 20}[random.IntN(6)]
		every := []int{5000, 301, 7}[random.IntN(3)]
		hidden := func(id int) bool { return id%every == 3 }
		got, _, err := pageThrough(func(call, offset int) []int {
			if at := random.IntN(len(ids) + 1); call > 1 && call < 6 {
				switch random.IntN(5) {
				case 0:
					ids = slices.Delete(ids, at, min(at+1, len(ids)))
				case 1:
					ids = slices.Delete(ids, at, min(at+random.IntN(size/2), len(ids)))
				case 2:
					ids, next = slices.Insert(ids, at, next), next+1
				}
			}
			return slices.DeleteFunc(slice(ids, offset, size), hidden)
		})
		if err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
		for _, id := range ids {
			if got[id] != 1 && !hidden(id) && slices.Contains(first, id) {
				t.Fatalf("seed %d, pages of %d: row %d came %d times", seed, size, id, got[id])
			}
		}
	}
}

func TestOffsetPagesOfOddServers(t *testing.T) {
	plain := func(rows, size int) func(_, offset int) []int {
		return func(_, offset int) []int { return slice(upTo(rows), offset, size) }
	}
	for name, c := range map[string]struct {
		serve           func(call, offset int) []int
		rows, mostCalls int
		stuck           bool
	}{
		"a few rows":        {serve: plain(6, 200), rows: 6, mostCalls: 2},
		"one full page":     {serve: plain(200, 200), rows: 200, mostCalls: 3},
		"many pages":        {serve: plain(2000, 200), rows: 2000, mostCalls: 12},
		"smaller pages":     {serve: plain(200, 20), rows: 200, mostCalls: 17},
		"no offset, few":    {serve: func(_, _ int) []int { return upTo(6) }, rows: 6, mostCalls: 10},
		"no offset, a page": {serve: func(_, _ int) []int { return upTo(200) }, rows: 200, mostCalls: 12, stuck: true},
		"one empty page": {rows: 500, mostCalls: 7, serve: func(call, offset int) []int {
			return slice(upTo(500), offset, map[bool]int{false: 200}[call == 2])
		}},
		"a row moves to the front": {rows: 500, mostCalls: 10, serve: func(call, offset int) []int {
			if call == 1 {
				return upTo(200)
			}
			return slice(append([]int{499}, upTo(499)...), offset, 200)
		}},
	} {
		if got, calls, err := pageThrough(c.serve); len(got) != c.rows || calls > c.mostCalls || (err != nil) != c.stuck {
			t.Errorf("%s: %d rows in %d calls (%v)", name, len(got), calls, err)
		}
	}
}
