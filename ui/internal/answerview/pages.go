package answerview

import (
	"slices"

	"tapdeck/internal/show"
	"tapdeck/storage/answers"
	"tapdeck/ui/internal/kit"
)

func (v *view) openDefinition() {
	chosen, _ := v.loader.current()
	if chosen.Name == "" {
		return
	}
	v.host.Page(chosen.Title, func(f kit.Frame, width int) []string {
		s, _ := v.loader.current()
		lines := slices.Concat(kit.Wrap(s.Definition, " ", width), []string{""})
		for _, h := range s.Headlines {
			line := " " + kit.Faint.Render(kit.Left(show.Clean(answers.Label(h.Column)), 26)) + kit.Left(figure(h), 28)
			if h.Before.IsNumber() {
				line += kit.Faint.Render("was " + h.Format.Show(h.Before))
			}
			lines = append(lines, line)
		}
		if len(s.Headlines) > 0 {
			lines = slices.Concat(lines, []string{""},
				kit.Labelled("Period", coverageText(s.Period.Title(), s.Coverage), width),
				kit.Labelled("Before", coverageText(s.Before.Title(), s.CoverageBefore), width))
		}
		if synced := s.Coverage.Synced; !synced.IsZero() {
			lines = append(lines, kit.Labelled("Synced", synced.In(f.Now.Location()).Format("2006-01-02 15:04 MST"), width)...)
		}
		return lines
	})
}

func coverageText(title string, c answers.Coverage) string {
	switch {
	case !c.Whole():
		return title + ", incomplete: " + c.Note
	case c.Running:
		return title + ", so far"
	default:
		return title + ", complete"
	}
}

func (v *view) openAlerts() {
	v.host.Page("Alerts", func(f kit.Frame, width int) (lines []string) {
		if len(f.Alerts) == 0 {
			return kit.Wrap("No alert is raised. A saved query that begins with the line -- alert runs after each sync, and is raised if it returns rows.", " ", width)
		}
		for _, a := range f.Alerts {
			lines = append(lines, kit.Wrap(a.Name+" "+a.Finding(), " ", width)...)
		}
		return append(lines, "", kit.Faint.Render(" Explore (4) has them among the saved queries."))
	})
}
