package dashboard

import (
	"cmp"
	_ "embed"
	"fmt"
	"html/template"
	"io"
	"slices"
	"strings"
	"time"

	"tapdeck/internal/period"
	"tapdeck/internal/show"
	"tapdeck/storage/answers"
	"tapdeck/storage/query"
)

var (
	//go:embed page.html
	pageSource string
	//go:embed page.css
	pageStyle template.CSS
)

// page is a dashboard spelt out for page.html.
type page struct {
	Title, Zone, Made string
	// Synced is when the least fresh section was last brought up to date.
	Synced string
	// Running means that the period has not ended.
	Running bool
	Style   template.CSS
	// Sections have an answer. Absent are the others.
	Sections, Absent []pageSection
}

type pageSection struct {
	ID, Title, Definition string
	// Problem says why there is no answer.
	Problem string
	// State is a word or two on how complete it is, and Notes are the sentences.
	State      string
	Incomplete bool
	Notes      []string
	Synced     string
	// Against is the period that the cards' changes are from, if they have any.
	Against string
	Cards   []card
	// Sparklines means that some card has a trend that no chart shows.
	Sparklines bool
	Figures    []figure
	Table      pageTable
}

// card is a headline figure.
type card struct {
	Label, Value, Change, Before string
	Sign                         int
	Sparkline                    template.HTML
}

// figure is a chart with its caption.
type figure struct {
	Caption, Note string
	SVG           template.HTML
}

func writeHTML(out io.Writer, d Dashboard) error {
	p := page{Title: d.Period.Title(), Zone: d.Made.Location().String(), Made: moment(d.Made, d.Period), Running: d.Period.Running(d.Made), Style: pageStyle}
	var synced []time.Time
	for i, s := range d.Sections {
		section := pageSection{ID: fmt.Sprint("answer-", i+1), Title: plain(s.Title), Definition: show.Clean(s.Definition), Problem: plain(Problem(s))}
		if section.Problem != "" {
			p.Absent = append(p.Absent, section)
			continue
		}
		section.describeCoverage(s)
		if err := section.addFigures(s); err != nil {
			return fmt.Errorf("cannot draw %s: %w", section.Title, err)
		}
		p.Sections = append(p.Sections, section)
		if !s.Coverage.Synced.IsZero() {
			synced = append(synced, s.Coverage.Synced)
		}
	}
	if len(synced) > 0 {
		p.Synced = moment(slices.MinFunc(synced, time.Time.Compare), d.Period)
	}
	return template.Must(template.New("page").Parse(pageSource)).Execute(out, p)
}

// Incomplete counts the sections that lack part of the period.
func (p page) Incomplete() (n int) {
	for _, s := range p.Sections {
		if s.Incomplete {
			n++
		}
	}
	return n
}

// Against is the period that changes are from, if that is the same in all sections.
func (p page) Against() (title string) {
	for _, s := range p.Sections {
		if title != "" && s.Against != "" && s.Against != title {
			return ""
		}
		title = cmp.Or(title, s.Against)
	}
	return title
}

// Summary are the sections that have a figure to lead with.
func (p page) Summary() []pageSection {
	return slices.DeleteFunc(slices.Clone(p.Sections), func(s pageSection) bool { return len(s.Cards) == 0 })
}

func (p *pageSection) describeCoverage(s answers.Section) {
	p.Synced, p.Incomplete = moment(s.Coverage.Synced, s.Period), !s.Coverage.Whole()
	switch {
	case s.Timeless:
		p.State, p.Notes = "All dates", []string{"This query is not limited to the period."}
	case p.Incomplete:
		p.State, p.Notes = "Incomplete", []string{plain(s.Coverage.Note) + "."}
	case s.Coverage.Running:
		p.State, p.Notes = "So far", []string{"Counted up to " + moment(s.Coverage.Until, s.Period) + "."}
	default:
		p.State = "Complete"
	}
	if len(s.Headlines) > 0 && !p.Incomplete && !s.CoverageBefore.Whole() {
		p.Notes = append(p.Notes, "Not compared with the period before: "+plain(s.CoverageBefore.Note)+".")
	}
	for _, warning := range s.Table.Warnings {
		p.Notes = append(p.Notes, show.Clean(warning))
	}
}

// addFigures adds the cards, the table and up to two charts.
func (p *pageSection) addFigures(s answers.Section) error {
	if nothingFetched(s) {
		p.State = "No data"
		return nil
	}
	p.Table = newPageTable(s)
	ranked, err := rankingChart(s)
	if err != nil {
		return err
	}
	const mostCharts = 2
	for _, h := range s.Headlines {
		c := card{Label: label(h.Column), Value: cellText(h.Format, h.Value)}
		if c.Change, c.Sign = h.Change(); c.Change != "" {
			c.Before, p.Against = cellText(h.Format, h.Before), s.Before.Title()
		}
		if c.Sparkline, err = sparkline(h); err != nil {
			return err
		}
		p.Cards = append(p.Cards, c)
		if c.Sparkline != "" && len(p.Figures)+len(ranked) < mostCharts {
			trend, err := trendChart(h, s.Days)
			if err != nil {
				return err
			}
			p.Figures = append(p.Figures, trend)
		} else if c.Sparkline != "" {
			p.Sparklines = true
		}
	}
	p.Figures = append(p.Figures, ranked...)
	return nil
}

func moment(t time.Time, p period.Period) string {
	if t.IsZero() {
		return ""
	}
	return t.In(p.Zone).Format("2 Jan 2006, 15:04")
}

const dash = "–"

func cellText(f answers.Format, v query.Value) string { return cmp.Or(plain(f.Show(v)), dash) }

func label(column string) string { return plain(answers.Label(column)) }

// plain makes text one line of bounded length that cannot reorder its neighbours. The template and the chart library escape it.
func plain(text string) string {
	const mostRunes = 300
	runes := []rune(show.Clean(strings.Join(strings.Fields(text), " ")))
	if len(runes) > mostRunes {
		return string(runes[:mostRunes]) + "…"
	}
	return string(runes)
}
