package kit

import "math"

// scale spreads values over a chart's lines, so that those with a label stand for round numbers.
type scale struct {
	// The lowest line stands for first steps, and each stride lines up add one.
	first, step float64
	stride      int
}

// newScale takes the round step that fills most of the height. A flat series is drawn against zero.
func newScale(least, most float64, height int) scale {
	if least == most {
		least, most = min(least, 0), max(most, 0)
	}
	if least == most {
		most = 1
	}
	const mostSteps, slack = 8, 1e-9
	rises := max(height-1, 1)
	// Halves keep the widest range of floats from overflowing.
	half := most/2 - least/2
	power := math.Pow(10, math.Floor(math.Log10(half))-1)
	best, bestMerit := scale{}, 0.0
	for _, factor := range []float64{200, 100, 50, 25, 20, 10, 5, 2.5, 2} {
		step := factor * power
		first := math.Floor(least/step + slack)
		steps := most/step - first
		s := scale{first, step, int(float64(rises)/steps + slack)}
		fits := steps > 0 && steps <= mostSteps && s.stride >= min(2, rises/3+1) && s.stride <= rises
		// Under four labels are too few to read a value by, and are worth some of the height.
		if merit := float64(s.stride) * (half / step) * min(0.7+0.1*float64(rises/max(s.stride, 1)), 1); fits && merit > 1.05*bestMerit {
			best, bestMerit = s, merit
		}
	}
	if best.stride == 0 {
		step := max(min(2*half, math.MaxFloat64), math.SmallestNonzeroFloat64)
		return scale{least / step, step, rises}
	}
	return best
}

// level is the line of a value, counted from the lowest.
func (s scale) level(value float64) float64 { return (value/s.step - s.first) * float64(s.stride) }

func (s scale) label(level int, spell func(float64) string) string {
	if level%s.stride != 0 {
		return ""
	}
	return spell((s.first + float64(level/s.stride)) * s.step)
}
