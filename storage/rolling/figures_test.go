package rolling_test

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"tapdeck/internal/parse"
	"tapdeck/storage/query"
	"tapdeck/storage/rolling"
)

type point struct {
	second int64
	group  int
	value  query.Value
}

func timeText(second int64) string { return time.Unix(second, 0).UTC().Format(time.RFC3339) }

// table gives points in short batches, and like SQLite reuses the memory of their text.
type table struct {
	points []point
	text   [1024]byte
}

func (*table) Columns() []query.Column {
	return []query.Column{{Name: "t"}, {Name: "g"}, {Name: "v"}}
}

func (t *table) Next() (batch []query.Value, err error) {
	if len(t.points) == 0 {
		return nil, io.EOF
	}
	free := t.text[:0]
	text := func(s string) query.Value {
		free = append(free, s...)
		return query.Value{Kind: query.Text, Bytes: free[len(free)-len(s):]}
	}
	for n := 1 + len(t.points)%7; n > 0 && len(t.points) > 0; n, t.points = n-1, t.points[1:] {
		p := t.points[0]
		batch = append(batch, text(timeText(p.second)), text(fmt.Sprint("g", p.group)), p.value)
	}
	return batch, nil
}

func spell(v query.Value) string {
	if v.Kind == query.Null {
		return "null"
	}
	return exact(v).Text('p', 0)
}

// figure is the definition, in fractions.
func figure(f rolling.Figure, window []query.Value) string {
	window = slices.DeleteFunc(slices.Clone(window), func(v query.Value) bool { return v.Kind == query.Null })
	if len(window) == 0 {
		return "null"
	}
	if f == rolling.Min || f == rolling.Max {
		return strings.Fields(extrema(window))[slices.Index([]rolling.Figure{rolling.Min, rolling.Max}, f)]
	}
	sum, whole, infinite := new(big.Rat), true, 0.0
	for _, v := range window {
		whole = whole && v.Kind == query.Integer
		if math.IsInf(v.Float(), 0) {
			infinite += v.Float()
		} else {
			part, _ := exact(v).Rat(nil)
			sum.Add(sum, part)
		}
	}
	if f == rolling.Mean {
		sum.Quo(sum, big.NewRat(int64(len(window)), 1))
	}
	switch nearest, _ := sum.Float64(); {
	case math.IsNaN(infinite):
		return "null"
	case infinite != 0:
		return spell(query.RealValue(infinite))
	case f == rolling.Sum && whole && sum.Num().IsInt64():
		return "integer " + sum.Num().String()
	case f == rolling.Sum && whole, math.IsInf(nearest, 0):
		return "overflow"
	default:
		return spell(query.RealValue(nearest))
	}
}

func randomPoints(random *rand.Rand) (points []point) {
	clocks := make([]int64, 1+random.IntN(4))
	for _, v := range randomValues(random) {
		if v.Kind == query.Real && random.IntN(20) == 0 {
			v = query.RealValue([]float64{1e100, -1e30, 1e-90, math.MaxFloat64}[random.IntN(4)])
		}
		g := random.IntN(len(clocks))
		clocks[g] += random.Int64N([]int64{1, 2, 3, 20}[random.IntN(4)])
		points = append(points, point{clocks[g] - 50, g, v})
	}
	return points[:min(len(points), 100)]
}

func TestGroupsAndFiguresMatchTheDefinition(t *testing.T) {
	for seed := range uint64(240) {
		random := rand.New(rand.NewPCG(seed, 2))
		points, length, every := randomPoints(random), 1+random.Int64N(12), 1+random.Int64N(12)
		options := rolling.Options{By: "G", Figures: []rolling.Figure{rolling.Min, rolling.Max, rolling.Sum, rolling.Mean}}
		random.Shuffle(4, func(i, j int) { options.Figures[i], options.Figures[j] = options.Figures[j], options.Figures[i] })
		options.Figures = options.Figures[:1+random.IntN(4)]
		// Sorted rows need no lookahead; those whose groups each keep their own time do.
		lookahead := 0
		switch seed % 4 {
		case 0:
			lookahead = 1 << 20
		case 1:
			slices.SortStableFunc(points, func(a, b point) int { return a.group - b.group })
		case 2:
			options.By = ""
			fallthrough
		default:
			slices.SortStableFunc(points, func(a, b point) int { return cmp.Compare(a.second, b.second) })
		}
		among := func(points []point, group int, from, to int64) (window []query.Value) {
			for _, p := range points {
				if (options.By == "" || p.group == group) && from <= p.second && p.second < to {
					window = append(window, p.value)
				}
			}
			return window
		}
		line := func(window []query.Value, head ...string) string {
			for _, f := range options.Figures {
				head = append(head, figure(f, window))
			}
			return strings.Join(head, " ")
		}
		var byRows, trailing, byTime []string
		seen := map[int]bool{}
		for i, p := range points {
			name, before := fmt.Sprint("g", p.group), among(points[:i+1], p.group, math.MinInt64, math.MaxInt64)
			byRows = append(byRows, line(before[max(len(before)-int(length), 0):], timeText(p.second), name, spell(p.value)))
			trailing = append(trailing, line(among(points, p.group, p.second-length+1, p.second+1), timeText(p.second), name, spell(p.value)))
			if seen[p.group] || (options.By == "" && i > 0) {
				continue
			}
			seen[p.group] = true
			for start := -50 * every; len(among(points, p.group, start, math.MaxInt64)) > 0; start += every {
				if head := []string{timeText(start), timeText(start + length), name}; start+every > p.second {
					byTime = append(byTime, line(among(points, p.group, start, start+length), head[:2+len(options.By)]...))
				}
			}
		}
		check := func(kind string, rows query.Rows, want []string) {
			got, err := spelled(rows)
			if overflows := strings.Contains(fmt.Sprint(want), "overflow"); overflows != (err != nil) || (!overflows && !slices.Equal(got, want)) {
				t.Fatalf("seed %d, %s of %d, %v: %v\n got %q\nwant %q", seed, kind, length, options, err, got, want)
			}
		}
		span := time.Duration(length) * time.Second
		check("rows", rolling.OverRows(&table{points: points}, int(length), options), byRows)
		check("trailing", rolling.WithLimits(rolling.Trailing(&table{points: points}, parse.Span{Length: span}, options), 4, 1<<20, lookahead), trailing)
		check("time", rolling.OverTime(&table{points: points}, parse.Span{Length: time.Duration(every) * time.Second}, parse.Span{Length: span}, options), byTime)
	}
}

func spelled(rows query.Rows) (lines []string, err error) {
	err = query.EachRow(rows, func(row []query.Value) error {
		var words []string
		for i, v := range row {
			switch {
			case v.Kind == query.Text:
				words = append(words, v.String())
			case v.Kind == query.Integer && rows.Columns()[i].Name == "rolling_sum":
				words = append(words, "integer "+v.String())
			default:
				words = append(words, spell(v))
			}
		}
		lines = append(lines, strings.Join(words, " "))
		return nil
	})
	return lines, err
}

func TestLimitsRefuseOnlyWhatPassesThem(t *testing.T) {
	const rows, groups, memory, lookahead = 5000, 5, 20_000, 5000
	for _, c := range []struct {
		refusal string
		length  time.Duration
		place   func(i int) (second, group int)
	}{
		{"", 10 * time.Second, func(i int) (int, int) { return i % 1000, i / 1000 }},
		{"", 10 * time.Second, func(i int) (int, int) { return i / 10, i % 5 }},
		{"limit of 5 groups", time.Second, func(i int) (int, int) { return i, i % 6 }},
		{"windows hold more", time.Hour, func(i int) (int, int) { return i, 0 }},
		{"windows hold more", time.Second, func(int) (int, int) { return 0, 0 }},
		{"too far before", time.Second, func(i int) (int, int) { return i % 1000 * i, min(i%1000, 1) }},
	} {
		in := &table{}
		for i := range rows {
			second, group := c.place(i)
			in.points = append(in.points, point{int64(second), group, query.IntegerValue(1)})
		}
		got, err := spelled(rolling.WithLimits(rolling.Trailing(in, parse.Span{Length: c.length}, rolling.Options{By: "g", Figures: []rolling.Figure{rolling.Sum}}), groups, memory, lookahead))
		if refused, is := errors.AsType[*query.Error](err); is != (c.refusal != "") || (is && !strings.Contains(refused.Message, c.refusal)) || (!is && len(got) != rows) {
			t.Errorf("want %q, got %d rows and %v", c.refusal, len(got), err)
		}
	}
}
