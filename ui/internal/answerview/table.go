package answerview

import (
	"fmt"
	"slices"
	"strings"

	"tapdeck/internal/show"
	"tapdeck/storage/answers"
	"tapdeck/storage/query"
	"tapdeck/ui/internal/kit"
)

// table shows rows for reading. The first column stays put while the others scroll.
type table struct {
	answers.Table
	list kit.List
	// first is how many columns after the first are scrolled out of sight, and more whether some are beyond the edge.
	first int
	more  bool
	// cut means that there are more rows than these.
	cut     bool
	columns []column
}

// column is measured once for all rows, so that nothing moves as they scroll.
type column struct {
	width       int
	numeric     bool
	least, most float64
}

const gap = "  "

// hold takes rows, and keeps the cursor where it was.
func (t *table) hold(rows answers.Table) {
	if len(rows.Rows) > 0 && len(t.Rows) == len(rows.Rows) && &t.Rows[0] == &rows.Rows[0] {
		return
	}
	t.Table, t.list.Count, t.columns = rows, len(rows.Rows), make([]column, len(rows.Names))
	t.list.Move(0)
	for i := range t.columns {
		t.columns[i] = t.measure(i)
	}
}

// measure spells only the first rows and the extremes, since a table may be long. No number is ever cut.
func (t *table) measure(at int) column {
	const sampled, decimals = 500, len(".00")
	c := column{width: kit.Cells(t.heading(at))}
	for i, row := range t.Rows {
		v := row[at]
		extreme := v.IsNumber() && (v.Float() < c.least || v.Float() > c.most)
		if v.IsNumber() {
			c.numeric, c.least, c.most = true, min(c.least, v.Float()), max(c.most, v.Float())
		}
		if i < sampled || extreme {
			c.width = max(c.width, kit.Cells(t.cell(row, at)))
		}
	}
	if c.numeric && len(t.Rows) > sampled {
		c.width += decimals
	}
	return c
}

func (t *table) heading(at int) string { return show.Clean(answers.Label(t.Names[at])) }

func (t *table) cell(row []query.Value, at int) string {
	return spell(answers.FormatOf(t.Names[at]), row[at])
}

func spell(f answers.Format, v query.Value) string {
	if v.Kind == query.Null {
		return "-"
	}
	return show.Clean(f.Show(v))
}

func (t *table) actions() []kit.Action {
	hint := ""
	if t.more || t.first > 0 {
		hint = "columns"
	}
	return append(t.list.Actions("select a row", nil), kit.On("h", "l").Shown("h/l").Does("scroll the columns").Hint(hint).WithKey(t.scroll))
}

func (t *table) scroll(key string) {
	if key == "h" || key == "left" {
		t.first = max(t.first-1, 0)
	} else if t.more {
		t.first++
	}
}

// fit chooses the columns on screen and their widths, and says how much room is left.
func (t *table) fit(width int) (shown, widths []int, spare int) {
	t.first = max(min(t.first, len(t.columns)-2), 0)
	spare, t.more = width-kit.Cells(kit.Marker(false))+len(gap)-1, false
	for at, c := range t.columns {
		if at > 0 && at <= t.first {
			continue
		}
		wide := min(c.width, width/3)
		if t.more = wide+len(gap) > spare; t.more {
			break
		}
		shown, widths, spare = append(shown, at), append(widths, wide), spare-wide-len(gap)
	}
	for i, at := range shown {
		grown := min(t.columns[at].width-widths[i], spare)
		widths[i], spare = widths[i]+grown, spare-grown
	}
	return shown, widths, spare
}

// draw gives the rule, the headings and the rows. chart names the column to draw as bars if there is room.
func (t *table) draw(title, chart string, width, height int) []string {
	const leastBar, mostBar = 8, 40
	shown, widths, spare := t.fit(width)
	from, to := t.list.Window(len(t.Rows), height-2)
	line := func(text func(at int) string) string {
		cells := make([]string, len(shown))
		for i, at := range shown {
			if cells[i] = kit.Left(text(at), widths[i]); t.columns[at].numeric && at > 0 {
				cells[i] = kit.Right(text(at), widths[i])
			}
		}
		return strings.Join(cells, gap)
	}
	headings, charted := kit.Marker(false)+line(t.heading), t.Column(chart)
	barWidth := min(spare-len(gap), mostBar)
	bars := charted >= 0 && !t.more && barWidth >= leastBar
	if bars {
		headings += gap + " " + kit.Clip(t.heading(charted), barWidth-1)
	}
	lines := []string{kit.Rule(title, t.place(len(t.Names)-t.first-len(shown)), width, true), kit.Faint.Render(headings)}
	for i, row := range t.Rows[from:to] {
		text, selected := line(func(at int) string { return t.cell(row, at) }), from+i == t.list.Cursor
		if selected {
			text = kit.Bold.Render(text)
		}
		if bars && row[charted].IsNumber() {
			text += gap + kit.Bar(row[charted].Float(), t.columns[charted].least, t.columns[charted].most, barWidth)
		}
		lines = append(lines, kit.Marker(selected)+text)
	}
	return lines
}

func (t *table) place(beyond int) string {
	place := fmt.Sprintf("%d of %s", t.list.Cursor+1, show.Count(int64(len(t.Rows))))
	if t.cut {
		place = fmt.Sprintf("%d of the first %s", t.list.Cursor+1, show.Count(int64(len(t.Rows))))
	}
	if beyond > 0 {
		place = "l: " + show.Plural(int64(beyond), "more column") + " · " + place
	}
	return place
}

// openRow shows the selected row whole.
func (t *table) openRow(host kit.Host) {
	if len(t.Rows) == 0 {
		return
	}
	held, row := *t, t.Rows[t.list.Cursor]
	host.Page(held.cell(row, 0), func(_ kit.Frame, width int) (lines []string) {
		margin := min(len(slices.MaxFunc(held.Names, func(a, b string) int { return len(a) - len(b) })), width/3) + len(gap)
		for at := range row {
			lines = append(lines, kit.Wrap(held.cell(row, at), " "+kit.Faint.Render(kit.Left(held.heading(at), margin)), width)...)
		}
		return lines
	})
}
