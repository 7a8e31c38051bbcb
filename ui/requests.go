package ui

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/charmbracelet/lipgloss"

	"tapdeck/internal/show"
	"tapdeck/sources"
)

// requestsView lists every call as it ends.
type requestsView struct {
	feed[sources.Request]
	app        *Model
	filter     string
	onlyErrors bool
}

func (v *requestsView) title() string { return "Requests" }

func (v *requestsView) legend() string {
	return "WAIT is the time in our own queue, TRY the attempt, and CODE the vendor's error code. ! marks a call that failed. The same rows are in the table _requests."
}

func (v *requestsView) passes(r sources.Request) bool {
	return (!v.onlyErrors || r.Error != "") &&
		(contains(r.Stream, v.filter) || contains(r.URL, v.filter) || contains(r.Code, v.filter) || contains(r.Method, v.filter) || strconv.Itoa(r.Status) == v.filter)
}

func (v *requestsView) draw(f frame, width, height int) []string {
	var notes []string
	if v.onlyErrors {
		notes = append(notes, "errors only")
	}
	if v.filter != "" {
		notes = append(notes, "/"+v.filter)
	}
	v.sift(fmt.Sprint(notes), v.passes)
	notes = append(notes, cmp.Or(v.heldNote(), "live"))

	const figuresWidth = 5 + 5 + 6 + 4 + 6 + 8
	streamWidth := min(width/5, 26)
	pathWidth := width - len("   15:04:05 ") - streamWidth - 1 - figuresWidth - 1
	row := func(at, stream, path, status, code, wait, attempt, took, size string) string {
		return at + " " + left(stream, streamWidth) + " " + left(path, pathWidth) + right(status, 5) + right(code, 5) + right(wait, 6) + right(attempt, 4) + right(took, 6) + right(size, 8)
	}
	lines := []string{
		rule(show.Plural(int64(len(v.shown)), "call"), strings.Join(notes, " · "), width, true),
		faint.Render("   " + row("TIME    ", "STREAM", "REQUEST", "HTTP", "CODE", "WAIT", "TRY", "TOOK", "SIZE")),
	}
	from, to := v.list.window(len(v.shown), height-len(lines))
	for i, r := range v.shown[from:to] {
		status, style := statusText(r), plain
		if r.Error != "" {
			status, style = "!"+status, map[bool]lipgloss.Style{true: warning, false: alarm}[r.Refused]
		}
		lines = append(lines, marker(from+i == v.list.cursor)+style.Render(row(r.At.In(f.Now.Location()).Format(time.TimeOnly), show.Clean(r.Stream), shortRequest(r, pathWidth),
			status, show.Clean(r.Code), show.Latency(r.Waited), strconv.Itoa(r.Attempt), show.Latency(r.Duration), show.Bytes(r.Bytes))))
	}
	if len(v.shown) == 0 {
		lines = append(lines, faint.Render("   No such call yet."))
	}
	return lines
}

func statusText(r sources.Request) string {
	if r.Status == 0 {
		return "-"
	}
	return strconv.Itoa(r.Status)
}

// shortRequest keeps the end of a path that does not fit, which says the most.
func shortRequest(r sources.Request, width int) string {
	path := r.URL
	if u, err := url.Parse(r.URL); err == nil {
		path = u.EscapedPath()
	}
	if whole := strings.TrimSpace(r.Method + " " + path); len(whole) <= width {
		return whole
	}
	return "…" + path[max(len(path)-width+1, 0):]
}

func (v *requestsView) actions() []action {
	return append(v.feed.actions("select a call, which freezes the list"),
		on("enter").does("show the call's parameters, error and curl command").hint("details").run(v.open),
		on("/").does("filter by stream, address, status or code").hint("filter").run(func() { v.app.askFilter(&v.filter) }),
		on("e").does("show only the calls that failed, or all").hint("errors only").run(func() { v.onlyErrors = !v.onlyErrors }),
		on(" ", "f").shown("space f").does("freeze the list, or follow it again").hint("freeze").run(func() {
			if v.held = !v.held; !v.held {
				v.follow()
			}
		}),
		on("esc").run(func() { v.filter, v.onlyErrors = "", false }),
	)
}

func (v *requestsView) open() {
	r, found := v.selected()
	if !found {
		return
	}
	v.app.page("Request", func(f frame, width int) (lines []string) {
		add := func(label, text string) {
			if text != "" {
				lines = append(lines, labelled(label, text, width)...)
			}
		}
		address, query, _ := strings.Cut(r.URL, "?")
		add("Sent", fmt.Sprintf("%s by %s, attempt %d, after waiting %s", r.At.In(f.Now.Location()).Format(time.DateTime), r.Stream, r.Attempt, show.Latency(r.Waited)))
		add(cmp.Or(r.Method, "Endpoint"), address)
		for _, p := range parameters(query) {
			add("Parameter", p.name+" = "+p.value)
		}
		add("Body", r.Body)
		add("Answer", fmt.Sprintf("HTTP %s, %s in %s", statusText(r), show.Bytes(r.Bytes), show.Latency(r.Duration)))
		add("Vendor code", r.Code)
		add("Error", r.Error)
		if r.Method == "" {
			return lines // A tap tells too little of its calls to repeat one.
		}
		return slices.Concat(lines, []string{"", rule("The same with curl", "hold shift to select it", width, false)}, curlLines(r, width))
	})
}
