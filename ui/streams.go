package ui

import (
	"fmt"
	"slices"

	"tapdeck/sync"
)

// streamsView is the table of streams, a few words on the selected one, and the log.
type streamsView struct {
	app    *Model
	list   list
	filter string
	// all shows the streams that are off, too.
	all bool
	// name is the selected stream, which keeps the cursor when others come or go.
	name string

	log      logPane
	logFocus bool
	// logTop is the line where the log was last drawn.
	logTop int
}

func newStreamsView(m *Model) *streamsView {
	v := &streamsView{app: m}
	v.log.source = m.options.Logs
	return v
}

func (v *streamsView) title() string { return "Streams" }

func (v *streamsView) legend() string {
	return "A bar is the stream's timeline, from its start to now: █ held, ▒ being read, ░ missing, × no longer kept by the vendor, ▄ held but for the types that expire early. " +
		"Beside a state, * means that the config narrows the stream, and ! that it has withheld deletions, another account or an edited table."
}

// shown returns the streams that pass the filter, and puts the cursor on the selected one.
func (v *streamsView) shown() []*sync.StreamStatus {
	var streams []*sync.StreamStatus
	for i := range v.app.frame.Streams {
		s := &v.app.frame.Streams[i]
		if (s.State != sync.Off || v.all || s.Name == v.name) && v.passes(s) {
			streams = append(streams, s)
		}
	}
	v.list.count = len(streams)
	if at := slices.IndexFunc(streams, func(s *sync.StreamStatus) bool { return s.Name == v.name }); at >= 0 {
		v.list.cursor = at
	}
	if v.list.move(0); len(streams) > 0 {
		v.name = streams[v.list.cursor].Name
	}
	return streams
}

func (v *streamsView) passes(s *sync.StreamStatus) bool {
	if contains(s.Name, v.filter) {
		return true
	}
	mark, words := caveat(*s)
	return contains(string(s.State)+mark+" "+words, v.filter)
}

func (v *streamsView) draw(f frame, width, height int) []string {
	const summaryHeight, leastLog = 4, 6
	streams := v.shown()
	logHeight := max(leastLog, height/4)
	if v.logFocus {
		logHeight = height / 2
	}
	from, to := v.list.window(len(streams), min(max(len(streams), 1), height-1-summaryHeight-logHeight))
	table := newStreamTable(streams, width)
	var selected sync.StreamStatus
	summary := wrap("No stream to show; esc clears the filter, and a lists those that are off.", "   ", width)
	if len(streams) > 0 {
		selected = *streams[v.list.cursor]
		summary = summarize(selected, f, width)
	}
	lines := []string{table.header(selected, f)}
	for i, s := range streams[from:to] {
		lines = append(lines, table.row(*s, f, from+i == v.list.cursor))
	}
	lines = append(lines, rule(selected.Name, v.place(len(streams), to-from), width, !v.logFocus))
	lines = append(lines, exactly(summary, summaryHeight-1)...)
	v.logTop = len(lines)
	return append(lines, v.log.draw(f, selected.Name, v.logFocus, width, height-len(lines))...)
}

// place tells of streams that are off screen, above all of failed ones.
func (v *streamsView) place(count, onScreen int) (note string) {
	if v.filter != "" {
		note = fmt.Sprintf("/%s · ", v.filter)
	}
	failed, withheld := 0, 0
	for _, s := range v.app.frame.Streams {
		if s.State == sync.Failed {
			failed++
		}
		if asksUser(s) && !otherAccount(s) {
			withheld++
		}
	}
	if failed > 0 {
		note += fmt.Sprintf("%d failed · ", failed)
	}
	if withheld > 0 {
		note += fmt.Sprintf("%d to accept · ", withheld)
	}
	if note != "" || count > onScreen {
		note += fmt.Sprintf("%d of %d", min(v.list.cursor+1, count), count)
	}
	return note
}

// pointAt gives the wheel to the pane under the pointer.
func (v *streamsView) pointAt(line int) { v.focusLog(line >= v.logTop) }

func (v *streamsView) focusLog(focus bool) {
	if v.logFocus = focus; !focus {
		v.log.follow()
	}
}

func (v *streamsView) actions() []action {
	streams := v.shown()
	moves, filter := v.list.actions("select a stream, or scroll the log", func() {
		if len(streams) > 0 {
			v.name = streams[v.list.cursor].Name
		}
	}), &v.filter
	details := v.onSelected(v.openDetails)
	if v.logFocus {
		moves, filter, details = v.log.actions("select a stream, or scroll the log"), &v.log.filter, func() { v.log.open(v.app) }
	}
	var selected sync.StreamStatus
	if len(streams) > 0 {
		selected = *streams[v.list.cursor]
	}
	return slices.Concat(moves, v.steering(selected, v.onSelected), []action{
		on("/").does("filter the streams by name or state, or the log by text").hint("filter").run(func() { v.app.askFilter(filter) }),
		on("esc").run(func() { *filter = "" }),
		on("enter").does("show details of the stream or the log line").hint("details").run(details),
		on("tab", "shift+tab").shown("tab").does("move between streams and log").hint("pane").run(func() { v.focusLog(!v.logFocus) }),
		on("a").does("list all streams, or only those that are on").hint("all streams").run(func() { v.all = !v.all }),
		on("l").does("change the log's level").hint("log level").run(v.log.nextLevel),
		on("o").does("show only the selected stream's log, or all").hint("own log").run(func() { v.log.onlySelected = !v.log.onlySelected }),
	})
}

func (v *streamsView) onSelected(do func(sync.StreamStatus)) func() {
	return func() {
		if streams := v.shown(); len(streams) > 0 {
			do(*streams[v.list.cursor])
		}
	}
}
