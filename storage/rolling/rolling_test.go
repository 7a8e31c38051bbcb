package rolling_test

import (
	"fmt"
	"io"
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"tapdeck/internal/parse"
	"tapdeck/storage/query"
	"tapdeck/storage/rolling"
)

// batches gives rows of a time and a value, in batches of random length.
type batches struct {
	random *rand.Rand
	values []query.Value
}

func (*batches) Columns() []query.Column { return []query.Column{{Name: "t"}, {Name: "v"}} }

func (b *batches) Next() ([]query.Value, error) {
	if len(b.values) == 0 {
		return nil, io.EOF
	}
	batch := b.values[:min(2+2*b.random.IntN(40), len(b.values))]
	b.values = b.values[len(batch):]
	return batch, nil
}

var edges = []query.Value{
	query.IntegerValue(math.MaxInt64), query.IntegerValue(math.MinInt64), query.IntegerValue(1<<53 + 1), query.IntegerValue(1 << 53),
	query.RealValue(1 << 53), query.RealValue(1 << 63), query.RealValue(-1 << 63), query.RealValue(math.Inf(1)), query.RealValue(math.Inf(-1)),
}

// randomValues come in runs of one sort, so that nulls and types start and stop.
func randomValues(random *rand.Rand) (values []query.Value) {
	for range random.IntN(8) {
		sort := random.IntN(6)
		for i := range random.IntN(60) {
			values = append(values, []query.Value{
				{}, query.IntegerValue(random.Int64N(20) - 10), query.RealValue(random.NormFloat64()), query.IntegerValue(int64(i)), query.RealValue(float64(-i)),
				edges[random.IntN(len(edges))],
			}[sort])
		}
	}
	return values
}

func exact(v query.Value) *big.Float {
	if v.Kind == query.Integer {
		return new(big.Float).SetInt64(v.Int())
	}
	return big.NewFloat(v.Float())
}

// extrema is the definition.
func extrema(window []query.Value) string {
	window = slices.DeleteFunc(slices.Clone(window), func(v query.Value) bool { return v.Kind == query.Null })
	if len(window) == 0 {
		return "none"
	}
	order := func(a, b query.Value) int { return exact(a).Cmp(exact(b)) }
	return exact(slices.MinFunc(window, order)).Text('p', 0) + " " + exact(slices.MaxFunc(window, order)).Text('p', 0)
}

func results(t *testing.T, rows query.Rows) (got []string) {
	err := query.EachRow(rows, func(row []query.Value) error {
		if row[2].Kind != query.Null && exact(row[2]).Cmp(exact(row[3])) > 0 {
			t.Errorf("min and max are swapped in %v", row)
		}
		got = append(got, row[0].String()+" "+extrema(row[2:]))
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return got
}

func TestWindowsOfRowsMatchTheDefinition(t *testing.T) {
	for seed := range uint64(300) {
		random := rand.New(rand.NewPCG(seed, 0))
		values, size := randomValues(random), 1+random.IntN([]int{3, 30, 500}[seed%3])
		in := &batches{random: random}
		var want []string
		for i, v := range values {
			in.values = append(in.values, query.IntegerValue(int64(i)), v)
			want = append(want, fmt.Sprint(i, " ", extrema(values[max(i+1-size, 0):i+1])))
		}
		if got := results(t, rolling.OverRows(in, size, rolling.Options{})); !slices.Equal(got, want) {
			t.Fatalf("seed %d, window %d over %v:\n got %v\nwant %v", seed, size, values, got, want)
		}
	}
}

func TestWindowsOfTimeMatchTheDefinition(t *testing.T) {
	for seed := range uint64(300) {
		random := rand.New(rand.NewPCG(seed, 1))
		values, every, period := randomValues(random), 1+random.Int64N(20), 1+random.Int64N(30)
		in, at := &batches{random: random}, random.Int64N(400)-300
		var times []int64
		for _, v := range values {
			at += random.Int64N([]int64{1, 2, 3, 50}[random.IntN(4)])
			times, in.values = append(times, at), append(in.values, query.Value{Kind: query.Text, Bytes: []byte(timeText(at))}, v)
		}
		var want []string
		for start := -1000 * every; len(times) > 0 && start <= at; start += every {
			if start+every > times[0] {
				from, _ := slices.BinarySearch(times, start)
				to, _ := slices.BinarySearch(times, start+period)
				want = append(want, timeText(start)+" "+extrema(values[from:to]))
			}
		}
		if got := results(t, rolling.OverTime(in, parse.Span{Length: time.Duration(every) * time.Second}, parse.Span{Length: time.Duration(period) * time.Second}, rolling.Options{})); !slices.Equal(got, want) {
			t.Fatalf("seed %d, every %d, period %d:\n got %v\nwant %v", seed, every, period, got, want)
		}
	}
}
