package kit

import (
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"
)

func TestAScaleHoldsItsValuesAndHasRoundLabels(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 5000 {
		size := math.Pow(10, float64(random.IntN(14)-5))
		least, height := random.NormFloat64()*size, 5+random.IntN(50)
		most := least + random.Float64()*size
		s := newScale(least, most, height)
		if s.level(least) < -0.01 || s.level(most) > float64(height-1)+0.01 || s.level(most)-s.level(least) < float64(height-1)/4 {
			t.Fatalf("%g to %g in %d lines: %+v", least, most, height, s)
		}
		digits := strconv.FormatFloat(s.step, 'e', 3, 64)[:5]
		if s.first != math.Trunc(s.first) || s.stride >= height || !slices.Contains([]string{"1.000", "2.000", "2.500", "5.000"}, digits) {
			t.Fatalf("%g to %g in %d lines: %+v", least, most, height, s)
		}
	}
}

func TestAChartDrawsAnyFiniteValues(t *testing.T) {
	for _, ends := range [][2]float64{{0, 0}, {-3, -3}, {-math.MaxFloat64, math.MaxFloat64}, {0, 5e-324}, {1e18, 1e18 + 128}} {
		for _, height := range []int{2, 3, 20} {
			b := Band{mean: ends[:], low: ends[:], high: ends[:]}
			if lines := b.Draw(height, func(float64) string { return "x" }); len(lines) != height {
				t.Errorf("%g takes %d lines, want %d", ends, len(lines), height)
			}
		}
	}
}
