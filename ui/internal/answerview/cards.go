package answerview

import (
	"math"
	"slices"
	"strings"

	"tapdeck/internal/show"
	"tapdeck/storage/answers"
	"tapdeck/storage/query"
	"tapdeck/ui/internal/kit"
)

// cards sets the headlines side by side, in as many rows as half of the height takes, and says how many it left out.
func cards(headlines []answers.Headline, width, height int) (lines []string, hidden int) {
	const margin, leastWidth, mostWidth, tall = 3, 19, 34, 36
	if len(headlines) == 0 {
		return nil, 0
	}
	least, sparkHeight, between := leastWidth, 1, 0
	if height >= tall {
		sparkHeight, between = 2, 1
	}
	for _, h := range headlines {
		least = max(least, kit.Cells(figure(h))+len(gap))
	}
	if height >= tall && width-margin >= 3*(mostWidth-1) {
		least = max(least, mostWidth-1) // Room for each day of a month.
	}
	room := width - margin + 1
	across := max(room/least, 1)
	rows := min((len(headlines)+across-1)/across, max(height/2/(2+sparkHeight+between), 1))
	shown := headlines[:min(len(headlines), rows*across)]
	across = (len(shown) + rows - 1) / rows
	each := min(room/across, max(mostWidth, least))
	for row := range slices.Chunk(shown, across) {
		drawn := slices.Repeat([]string{kit.Spaces(margin)}, 2+sparkHeight)
		for _, h := range row {
			card := append([]string{kit.Faint.Render(show.Clean(answers.Label(h.Column))), figure(h)}, sparkline(h, each-len(gap), sparkHeight)...)
			for i, line := range card {
				drawn[i] += kit.Left(line, each-len(gap)) + gap
			}
		}
		for _, line := range drawn {
			lines = append(lines, strings.TrimRight(line, " "))
		}
		lines = append(lines, make([]string, between)...)
	}
	return lines, len(headlines) - len(shown)
}

// figure is the value and its change. Up is not always good, so the colours tell only the direction.
func figure(h answers.Headline) string {
	text := kit.Bold.Render(spell(h.Format, h.Value))
	switch change, sign := h.Change(); {
	case sign > 0:
		return text + " " + kit.Busy.Render("▲ "+strings.TrimPrefix(change, "+"))
	case sign < 0:
		return text + " " + kit.Special.Render("▼ "+strings.TrimPrefix(change, "-"))
	case change != "":
		return text + " " + kit.Faint.Render(change)
	default:
		return text
	}
}

// sparkline draws a headline's trend from zero, with a dot where there is no value.
func sparkline(h answers.Headline, width, height int) []string {
	lines, points := make([]string, height), resample(h.Trend, width)
	if len(h.Trend) < 2 || !slices.ContainsFunc(h.Trend, query.Value.IsNumber) {
		return lines
	}
	var least, most float64
	for _, p := range points {
		if !math.IsNaN(p) {
			least, most = min(least, p), max(most, p)
		}
	}
	eighths := []rune(" ▁▂▃▄▅▆▇█")
	for i := range lines {
		drawn := make([]rune, len(points))
		for column, p := range points {
			filled := 1 + int(math.Round((p-least)/max(most-least, 1e-300)*float64(8*height-1)))
			switch {
			case !math.IsNaN(p):
				drawn[column] = eighths[min(max(filled-8*(height-1-i), 0), 8)]
			case i == height-1:
				drawn[column] = '·'
			default:
				drawn[column] = ' '
			}
		}
		lines[i] = kit.Busy.Render(string(drawn))
	}
	return lines
}

// resample gives each column the mean of equally many values, or each value equally many columns. It is NaN without a number.
func resample(values []query.Value, width int) (points []float64) {
	const widestPoint = 4
	if len(values) == 0 {
		return nil
	}
	for group := range slices.Chunk(values, (len(values)+width-1)/width) {
		var sum, count float64
		for _, v := range group {
			if v.IsNumber() && !math.IsInf(v.Float(), 0) {
				sum, count = sum+v.Float(), count+1
			}
		}
		points = append(points, slices.Repeat([]float64{sum / count}, min(max(width/len(values), 1), widestPoint))...)
	}
	return points
}
