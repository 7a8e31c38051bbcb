// Package requests is the view of the calls that were made.
package requests

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"tapdeck/internal/ring"
	"tapdeck/internal/show"
	"tapdeck/sources"
	"tapdeck/ui/internal/kit"
)

// view lists every call as it ends.
type view struct {
	kit.NoHooks
	kit.Feed[sources.Request]
	host       kit.Host
	filter     string
	onlyErrors bool
}

// New returns the view.
func New(host kit.Host, requests *ring.Ring[sources.Request]) kit.View {
	return &view{host: host, Feed: kit.Feed[sources.Request]{Source: requests}}
}

func (v *view) Title() string { return "Requests" }

func (v *view) Legend() string {
	return "WAIT is the time in our own queue, TRY the attempt, and CODE the vendor's error code. ! marks a call that failed. The same rows are in the table _requests."
}

func (v *view) passes(r sources.Request) bool {
	return (!v.onlyErrors || r.Error != "") &&
		(kit.Contains(r.Stream, v.filter) || kit.Contains(r.URL, v.filter) || kit.Contains(r.Code, v.filter) || kit.Contains(r.Method, v.filter) || strconv.Itoa(r.Status) == v.filter)
}

func (v *view) Draw(f kit.Frame, width, height int) []string {
	var notes []string
	if v.onlyErrors {
		notes = append(notes, "errors only")
	}
	if v.filter != "" {
		notes = append(notes, "/"+v.filter)
	}
	v.Sift(fmt.Sprint(notes), v.passes)
	notes = append(notes, cmp.Or(v.FrozenNote(), "live"), "times in "+f.Now.Location().String())

	const figuresWidth = 5 + 5 + 6 + 4 + 6 + 8
	streamWidth := min(width/5, 26)
	pathWidth := width - len("   15:04:05 ") - streamWidth - 1 - figuresWidth - 1
	row := func(at, stream, path, status, code, wait, attempt, took, size string) string {
		return at + " " + kit.Left(stream, streamWidth) + " " + kit.Left(path, pathWidth) + kit.Right(status, 5) + kit.Right(code, 5) + kit.Right(wait, 6) + kit.Right(attempt, 4) + kit.Right(took, 6) + kit.Right(size, 8)
	}
	lines := []string{
		kit.Rule(show.Plural(int64(len(v.Shown)), "call"), strings.Join(notes, " · "), width, true),
		kit.Faint.Render("   " + row("TIME    ", "STREAM", "REQUEST", "HTTP", "CODE", "WAIT", "TRY", "TOOK", "SIZE")),
	}
	from, to := v.List.Window(len(v.Shown), height-len(lines))
	for i, r := range v.Shown[from:to] {
		status, style := statusText(r), kit.Plain
		if r.Error != "" {
			status, style = "!"+status, kit.Alarm
			if r.Refused {
				style = kit.Warning
			}
		}
		lines = append(lines, kit.Marker(from+i == v.List.Cursor)+style.Render(row(r.At.In(f.Now.Location()).Format(time.TimeOnly), show.Clean(r.Stream), shortRequest(r, pathWidth),
			status, show.Clean(r.Code), show.Latency(r.Waited), strconv.Itoa(r.Attempt), show.Latency(r.Duration), show.Bytes(r.Bytes))))
	}
	if len(v.Shown) == 0 {
		lines = append(lines, kit.Faint.Render("   No such call yet."))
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

func (v *view) Actions() []kit.Action {
	return append(v.Feed.Actions("select a call, which freezes the list"),
		kit.On("enter").Does("show the call's parameters, error and curl command").Hint("details").Run(v.open),
		kit.On("/").Does("filter by stream, address, status or code").Hint("filter").Run(func() { kit.AskFilter(v.host, &v.filter) }),
		kit.On("e").Does("show only the calls that failed, or all").Hint("errors only").Run(func() { v.onlyErrors = !v.onlyErrors }),
		kit.On(" ", "f").Shown("space f").Does("freeze the list, or follow it again").Hint("freeze").Run(func() {
			v.Frozen = !v.Frozen
			if !v.Frozen {
				v.Follow()
			}
		}),
		kit.On("esc").Run(func() { v.filter, v.onlyErrors = "", false }),
	)
}

func (v *view) open() {
	r, found := v.Selected()
	if !found {
		return
	}
	v.host.Page("Request", func(f kit.Frame, width int) (lines []string) {
		add := func(label, text string) {
			if text != "" {
				lines = append(lines, kit.Labelled(label, text, width)...)
			}
		}
		address, query, _ := strings.Cut(r.URL, "?")
		add("Sent", fmt.Sprintf("%s by %s, attempt %d, after waiting %s", r.At.In(f.Now.Location()).Format(time.DateTime+" MST"), r.Stream, r.Attempt, show.Latency(r.Waited)))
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
		return slices.Concat(lines, []string{"", kit.Rule("The same with curl", "hold shift to select it", width, false)}, curlLines(r, width))
	})
}
