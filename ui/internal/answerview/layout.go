package answerview

import (
	"fmt"
	"slices"
	"strings"

	"tapdeck/internal/show"
	"tapdeck/storage/answers"
	"tapdeck/ui/internal/kit"
)

// target is a part of a line that can be clicked.
type target struct {
	line, from, to int
	do             func()
}

func (v *view) Click(column, line int) {
	if at := slices.IndexFunc(v.targets, func(t target) bool { return t.line == line && t.from <= column && column < t.to }); at >= 0 {
		v.targets[at].do()
	}
}

// Draw lists the answers beside the chosen one on a wide screen, and above it on a narrow one.
func (v *view) Draw(f kit.Frame, width, height int) []string {
	const wide, sideWidth = 130, 26
	v.targets, v.loader.overview = nil, width >= wide
	s, found := v.loader.current()
	lines := []string{v.periodLine(s, found, f, width)}
	if len(f.Alerts) > 0 {
		text := fmt.Sprintf(" %s raised (a lists them): %s", show.Plural(int64(len(f.Alerts)), "alert"), f.Alerts[0].Name+" "+f.Alerts[0].Finding())
		lines = append(lines, kit.Warning.Render(show.Clean(text)))
	}
	if len(v.loader.all) == 0 {
		return slices.Concat(lines, []string{""}, kit.Wrap(v.whyNone(), "   ", width))
	}
	if !v.loader.overview {
		lines = append(lines, v.strip(len(lines), width))
		return append(lines, v.answer(s, found, 0, len(lines), width, height-len(lines))...)
	}
	lines = append(lines, "")
	top, rest := len(lines), height-len(lines)
	side, body := kit.Exactly(v.overview(top, sideWidth, rest), rest), kit.Exactly(v.answer(s, found, sideWidth, top, width-sideWidth, rest), rest)
	for i := range rest {
		lines = append(lines, kit.Left(side[i], sideWidth-1)+kit.Faint.Render("│")+body[i])
	}
	return lines
}

func (v *view) whyNone() string {
	switch {
	case !v.loader.listed:
		return "Working…"
	case v.loader.listErr != nil:
		return kit.Sentence(v.loader.listErr.Error())
	default:
		return "There are no ready-made answers for these sources. To add your own, save a query in Explore (4) that begins with the line -- dashboard and uses :from and :to."
	}
}

// periodLine names the period, what it is compared with, and how much of it the file has.
func (v *view) periodLine(s answers.Section, found bool, f kit.Frame, width int) string {
	line := " " + kit.Accent.Render("◂") + " " + kit.Bold.Render(v.loader.period.Title()) + " " + kit.Accent.Render("▸")
	end := kit.Cells(line)
	v.targets = append(v.targets, target{0, 0, 3, func() { v.step(-1) }}, target{0, 3, end - 2, v.askPeriod}, target{0, end - 2, end + 1, func() { v.step(1) }})
	var state, against string
	switch c := s.Coverage; {
	case v.dashboard.Doing != "":
		state = kit.Busy.Render(v.dashboard.Doing + "…")
	case !found || s.Err != nil || len(s.Lacking) > 0:
	case s.Timeless:
		state = kit.Warning.Render("this query takes no period")
	case !c.Whole():
		state = kit.Warning.Render("incomplete")
	case c.Running:
		state = kit.Busy.Render("so far, to " + show.Moment(c.Until, f.Now))
	default:
		state = kit.Good.Render("complete")
	}
	room := width - end - kit.Cells(state) - 2
	if s.Coverage.Whole() && len(s.Headlines) > 0 {
		if against = "  against " + s.Before.Title(); !s.CoverageBefore.Whole() {
			against = "  not compared: the period before is incomplete"
		} else if kit.Cells(against) > room && s.Coverage.Running {
			against = "  against the same part before"
		}
	}
	return line + kit.Faint.Render(kit.Left(against, room)) + " " + state
}

func nameOf(a answers.Answer) string { return show.Clean(answers.Label(a.Name)) }

// strip has the answers' names on one line, from far enough on that the chosen one and the next are in sight.
func (v *view) strip(line, width int) string {
	const longestName = 24
	names, chosen := make([]string, len(v.loader.all)), v.loader.chosen
	for i, a := range v.loader.all {
		if names[i] = kit.Clip(nameOf(a), longestName); i == chosen {
			names[i] = kit.Accent.Render("[" + names[i] + "]")
		}
	}
	first, text := 0, "   "
	for first < chosen && kit.Cells(text+strings.Join(names[first:min(chosen+2, len(names))], gap)) > width-4 {
		first, text = first+1, kit.Faint.Render(" ‹ ")
	}
	for i := first; i < len(names); i++ {
		from := kit.Cells(text)
		if from+kit.Cells(names[i]) > width-4 {
			v.targets = append(v.targets, target{line, from, width, func() { v.choose(i) }})
			return text + kit.Faint.Render("›")
		}
		text += names[i] + gap
		v.targets = append(v.targets, target{line, from, kit.Cells(text), func() { v.choose(i) }})
	}
	return text
}

// overview lists the answers, each with its first figure if the height allows.
func (v *view) overview(top, width, height int) (lines []string) {
	each := min(max(height/len(v.loader.all), 1), 4)
	list := kit.List{Cursor: v.loader.chosen}
	from, to := list.Window(len(v.loader.all), height/each)
	for i := from; i < to; i++ {
		a, style := v.loader.all[i], kit.Plain
		if i == v.loader.chosen {
			style = kit.Accent
		}
		label, value := v.summary(a)
		entry := []string{kit.Marker(i == v.loader.chosen) + style.Render(nameOf(a)), "   " + value, "   " + kit.Faint.Render(label)}
		if each == 2 {
			entry[0] += " " + kit.Faint.Render(label)
		}
		for _, line := range kit.Exactly(entry, each) {
			v.targets = append(v.targets, target{top + len(lines), 0, width, func() { v.choose(i) }})
			lines = append(lines, line)
		}
	}
	return lines
}

func (v *view) summary(a answers.Answer) (label, value string) {
	s, found := v.loader.sections[idOf(a)]
	switch {
	case !found:
		return "", kit.Faint.Render("…")
	case len(s.Lacking) > 0:
		return "", kit.Faint.Render("needs a stream")
	case s.Err != nil:
		return "", kit.Faint.Render("no answer")
	case len(s.Headlines) == 0:
		value = show.Plural(int64(len(s.Table.Rows)), "row")
	default:
		label, value = show.Clean(answers.Label(s.Headlines[0].Column)), figure(s.Headlines[0])
	}
	if !s.Coverage.Whole() {
		value += " " + kit.Warning.Render("incomplete")
	}
	return label, value
}

// answer draws a section, whose corner is at left and top.
func (v *view) answer(s answers.Section, found bool, left, top, width, height int) (lines []string) {
	say := func(title, text string) []string {
		return slices.Concat(lines, []string{kit.Rule(title, "", width, true)}, kit.Wrap(text, "   ", width))
	}
	if !s.Coverage.Whole() {
		lines = kit.Styled(kit.Warning, kit.WrapWithin(kit.Sentence(s.Coverage.Note), "   ", width, 2))
	}
	t, title, chart, open := &v.table, s.Title, s.Chart, func() { v.drillDown(s) }
	switch b := v.behind; {
	case b != nil && b.job.Doing != "":
		return say(b.title, "Working…")
	case b != nil && b.err != nil:
		return say(b.title, kit.Sentence(b.err.Error()))
	case b != nil:
		t, title, chart, open = &b.table, b.title, "", func() { b.table.openRow(v.host) }
	case !found:
		return say(title, "Working…")
	case len(s.Lacking) > 0 || s.Err != nil:
		return say(title, v.whyNot(s))
	default:
		if !v.loader.overview && len(lines) == 0 {
			lines = []string{""}
		}
		drawn, hidden := cards(s.Headlines, width, height)
		if hidden > 0 {
			title += " · i: " + show.Plural(int64(hidden), "more figure")
		}
		lines = append(lines, drawn...)
		if !v.loader.overview && len(drawn) > 0 && len(drawn) <= height/4 {
			lines = append(lines, "")
		}
		t.hold(s.Table)
	}
	if len(t.Rows) == 0 && s.Coverage.Whole() {
		return say(title, "No rows.")
	} else if len(t.Rows) == 0 {
		return say(title, "No rows in what the file has of this period.")
	}
	drawn := t.draw(title, chart, width, height-len(lines))
	// A click selects a row, and another opens it.
	for i := range len(drawn) - 2 {
		v.targets = append(v.targets, target{top + len(lines) + 2 + i, left, left + width, func() {
			if was := t.list.Cursor; t.list.Pick(i) && was == t.list.Cursor {
				open()
			}
		}})
	}
	return append(lines, drawn...)
}
