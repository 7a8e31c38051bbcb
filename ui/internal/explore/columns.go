package explore

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"tapdeck/storage/answers"
	"tapdeck/storage/query"
	"tapdeck/storage/sqltext"
	"tapdeck/ui/internal/kit"
)

// selectsAll says whether a query leaves the order of its columns to a star.
func selectsAll(sql string) bool {
	code, depth := sqltext.Code(sql), 0
	for i, t := range code {
		depth += nesting(t)
		if t.Is("*") && depth == 0 && i > 0 && code[i-1].Is("SELECT", "DISTINCT", "ALL", ".", ",") {
			return true
		}
	}
	return false
}

func isID(column string) bool {
	name := "_" + strings.ToLower(column)
	return answers.FormatOf(name) == answers.ID && !strings.HasSuffix(name, "_year") || strings.HasSuffix(name, "_ids")
}

// arrange settles the order of the columns on screen: as the query names them or, for a star, with the ids last.
func (g *grid) arrange(star bool) {
	columns := g.page.Columns
	if len(g.order) == len(columns) {
		return
	}
	const name, score, plain, id, own = 0, 1, 2, 3, 4
	g.order = make([]int, len(columns))
	ranks, label := make([]int, len(columns)), -1
	for i, c := range columns {
		g.order[i], ranks[i] = i, plain
		switch lower := strings.ToLower(c.Name); {
		case strings.HasPrefix(lower, "_"):
			ranks[i] = own
		case isID(lower):
			ranks[i] = id
		case lower == "score":
			ranks[i] = score
		case label < 0 && !g.numeric[i]:
			label = i
		}
	}
	for _, best := range []string{"email", "name"} {
		if at := slices.IndexFunc(columns, func(c query.Column) bool { return strings.EqualFold(c.Name, best) }); at >= 0 {
			label = at
		}
	}
	// Where nothing else tells the rows apart, the ids are their names.
	if star && label >= 0 {
		ranks[label] = name
		slices.SortStableFunc(g.order, func(a, b int) int { return ranks[a] - ranks[b] })
	}
	g.column = g.order[0]
}

// isRate looks at the values too, since an hourly_rate of 150 is no fraction.
func (g *grid) isRate(column int) bool {
	name := g.page.Columns[column].Name
	if answers.FormatOf(name) != answers.Rate || g.tallied && column > 0 {
		return false
	}
	return strings.HasSuffix(name, "trend") || !g.holds(column, func(v query.Value) bool { return v.IsNumber() && math.Abs(v.Float()) > 1 })
}

// text is a value as its column shows it.
func (g *grid) text(column int, v query.Value) string {
	if g.rates[column] && v.IsNumber() {
		return answers.Rate.Show(v)
	}
	// Only a division or a sum leaves so many digits. enter shows them all.
	const unrounded = 16
	if size := math.Abs(v.Float()); v.Kind == query.Real && size >= 1 && size < 1e9 && len(v.String()) >= unrounded {
		if answers.FormatOf(g.page.Columns[column].Name) == answers.Score {
			return answers.Score.Show(v)
		}
		return strconv.FormatFloat(v.Float(), 'f', 2, 64)
	}
	return cellText(v)
}

// slot is where a column is drawn.
type slot struct{ column, from, width int }

const gridMargin = 3

// fit places the first column, and as many of the rest as there is room for, the selected one among them.
func (g *grid) fit(width int) {
	widths, whole := slices.Clone(g.widths), gridMargin-cellGap
	for _, column := range g.order {
		whole += widths[column] + cellGap
	}
	// Long text gives way to the figures after it, until it is selected.
	for column := range g.order {
		if whole > width && !g.numeric[column] && (column != g.column || column == g.order[0]) {
			widths[column] = min(widths[column], width*3/10)
		}
	}
	at := slices.Index(g.order, g.column)
	g.left = max(min(g.left, at), 1)
	for {
		g.slots = nil
		from, shown := gridMargin, false
		for _, column := range slices.Concat(g.order[:1], g.order[min(g.left, len(g.order)):]) {
			room := min(widths[column], width-from)
			// A number that is cut short would read as another.
			const leastText = 6
			if room < widths[column] && (g.numeric[column] || room < leastText) {
				break
			}
			g.slots = append(g.slots, slot{column, from, room})
			from, shown = from+room+cellGap, shown || column == g.column && room == widths[column]
		}
		if shown || g.left >= at {
			return
		}
		g.left++
	}
}

// step moves the cursor through the columns as they are on screen.
func (g *grid) step(by int) {
	if len(g.order) > 0 {
		g.column = g.order[min(max(slices.Index(g.order, g.column)+by, 0), len(g.order)-1)]
	}
}

// columnAt is the column that is drawn at a place in the line.
func (g *grid) columnAt(x int) (column int, found bool) {
	for _, s := range g.slots {
		if x < s.from+s.width+cellGap/2 {
			return s.column, true
		}
	}
	return g.column, false
}

// columnKeys move the cursor of a grid with so many columns.
func columnKeys(count int, step func(by int)) kit.Action {
	return kit.On("left", "right", "h", "l", "0", "$").Shown("← → h l 0 $").Does("select a column, the first, the last").WithKey(func(key string) {
		step(map[string]int{"left": -1, "h": -1, "right": 1, "l": 1, "0": -count, "$": count}[key])
	})
}
