// Package report writes the page for an admin or a bug. It is made of counts, times and names of
// streams and API users. No message, address or body is copied, so none has to be cleaned.
package report

import (
	"cmp"
	"fmt"
	"runtime"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"tapdeck/internal/show"
	"tapdeck/sources"
	"tapdeck/storage"
	"tapdeck/storage/export"
	"tapdeck/sync"
)

// Report is what the page is made from.
type Report struct {
	storage.Evidence
	Now     time.Time
	Version string
	Streams []sync.StreamStatus
	Sources []Source
}

// Source is one source of the file.
type Source struct {
	Name string
	// Settings are keys and values that hold no secret. SettingsFrom says whose they are.
	Settings     [][]string
	SettingsFrom string
	// Codes are the meanings of the vendor's error codes.
	Codes map[string]string
	// PrivatePaths means that the user wrote the addresses, any word of which may be a secret or come from a row.
	PrivatePaths bool
}

// Markdown is the page.
func (r Report) Markdown() string {
	p := &page{}
	p.heading(1, "tapdeck report")
	p.text("As of %s. Times are UTC. This page names API users. It holds no credential, host, filter, message or value from a row.", stamp(r.Now))
	p.table("tapdeck | Go | System | SQLite | File format",
		[]string{cmp.Or(r.Version, "unknown"), runtime.Version(), runtime.GOOS + "/" + runtime.GOARCH, r.SQLite, fmt.Sprint(r.Format)})
	for _, s := range r.Sources {
		p.heading(2, s.Name)
		r.writeUsage(p, s)
		r.writeRateLimited(p, s)
		r.writeHours(p, s)
		r.writeStreams(p, s)
		p.heading(3, "Settings")
		p.text("%s", s.SettingsFrom)
		p.table("Key | Value", s.Settings...)
	}
	p.heading(2, "Latest runs")
	var rows [][]string
	for _, run := range r.Runs {
		rows = append(rows, []string{stamp(run.Started), stamp(run.Ended), run.Command, cmp.Or(run.Result, "under way, or killed"), humanize.Comma(run.Rows)})
	}
	p.table("Started | Ended | Command | Result | Rows read", rows...)
	if rows == nil {
		p.text("The journal has none.")
	}
	return p.String()
}

func (r Report) writeUsage(p *page, s Source) {
	days := r.Usage[s.Name]
	if len(days) == 0 {
		if s.Codes != nil {
			p.heading(3, "Who used what")
			p.text("The file has none of the vendor's own counts yet.")
		}
		return
	}
	rows := map[sources.Counted][][]string{}
	for i := range days {
		d := days[len(days)-1-i]
		if len(d.Counts) == 0 {
			rows[d.Kind] = append(rows[d.Kind], []string{d.Day, "none", "0", "", stamp(d.AsOf)})
		}
		for _, c := range d.Counts {
			switch {
			case c.Name == "":
				c.Name = "unnamed"
			case d.Kind == sources.ErrorsByCode:
				c.Name = codeText(c.Name, s.Codes)
			case c.Name == d.Us:
				c.Name += " (tapdeck's user)"
			}
			share := fmt.Sprintf("%.1f%%", 100*float64(c.Count)/float64(d.Total()))
			rows[d.Kind] = append(rows[d.Kind], []string{d.Day, c.Name, humanize.Comma(c.Count), share, stamp(d.AsOf)})
		}
	}
	p.heading(3, "Who used what")
	p.text("The vendor's own counts over all integrations, by its own days. A day that was not over when it was read is counted up to then.")
	p.table("Day | API user | Calls | Share | As of", rows[sources.CallsByUser]...)
	p.table("Day | Code | Errors | Share | As of", rows[sources.ErrorsByCode]...)
}

func (r Report) writeRateLimited(p *page, s Source) {
	answer := func(code string, status int) string {
		switch {
		case code != "":
			return "code " + codeText(code, s.Codes)
		case status == 0:
			return "no answer"
		case status < 300:
			return "a broken reply"
		default:
			return fmt.Sprint("HTTP ", status)
		}
	}
	var faults, calls [][]string
	var total int64
	for _, f := range r.Faults {
		if f.Source == s.Name {
			faults, total = append(faults, []string{answer(f.Code, f.Status), humanize.Comma(f.Calls), stamp(f.First), stamp(f.Last)}), total+f.Calls
		}
	}
	for _, c := range r.Failures {
		if c.Source == s.Name {
			if s.PrivatePaths {
				c.URL = ""
			}
			calls = append(calls, []string{stamp(c.At), answer(c.Code, c.Status), cmp.Or(requestIDOf(c.Reply), "none"), c.Stream, c.Method + " " + endpointOf(c.URL)})
		}
	}
	p.heading(3, "Our refused and failed calls")
	p.table("Answer | Calls | First | Last", faults...)
	if faults == nil {
		p.text("The journal has none.")
	}
	if int64(len(calls)) < total {
		p.text("These are the latest of each answer, %d of %s. The table `_requests` has the rest.", len(calls), humanize.Comma(total))
	}
	p.table("Sent | Answer | Request id | Stream | Call", calls...)
}

func (r Report) writeHours(p *page, s Source) {
	var rows [][]string
	for _, h := range r.Hours {
		if h.Source == s.Name {
			rows = append(rows, []string{stamp(h.Hour), humanize.Comma(h.Calls), humanize.Comma(h.Busiest), humanize.Comma(h.Refused), humanize.Comma(h.Failed), show.Bytes(h.Bytes)})
		}
	}
	if rows != nil {
		p.heading(3, "Our calls")
		p.text("The latest hours with any, as far as the journal goes back. Retries and sign-ins count.")
		p.table("Hour from | Calls | Busiest minute | Rate-limited | Failed otherwise | Received", rows...)
	}
}

func (r Report) writeStreams(p *page, s Source) {
	var rows [][]string
	for _, stream := range r.Streams {
		if stream.Source == s.Name {
			var lacks string
			if gaps := stream.Timeline.Gaps; len(gaps) > 0 {
				lacks = show.Duration(gaps.Length())
			}
			rows = append(rows, []string{stream.Name, string(stream.State), humanize.Comma(stream.Rows), lacks, stamp(stream.LastPass)})
		}
	}
	if rows != nil {
		p.heading(3, "Streams")
		p.table("Stream | State | Rows | Gaps | Last sync", rows...)
	}
}

func stamp(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.UTC().Format(time.RFC3339)
}

// page is Markdown, a block at a time.
type page struct{ strings.Builder }

func (p *page) text(format string, args ...any) {
	if p.Len() > 0 {
		p.WriteString("\n")
	}
	_, _ = fmt.Fprintf(p, format+"\n", args...)
}

func (p *page) heading(level int, title string) {
	p.text("%s %s", strings.Repeat("#", level), export.MarkdownText(title))
}

// table writes nothing without rows.
func (p *page) table(header string, rows ...[]string) {
	const longestCell = 200
	if len(rows) > 0 {
		p.text("| %s |\n|%s", header, strings.Repeat(" --- |", len(rows[0])))
	}
	for _, row := range rows {
		for _, cell := range row {
			p.WriteString("| " + export.MarkdownText(fmt.Sprintf("%.*s", longestCell, cell)) + " ")
		}
		p.WriteString("|\n")
	}
}
