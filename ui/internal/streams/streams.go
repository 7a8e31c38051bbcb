// Package streams is the table of streams, their steering and the log.
package streams

import (
	"fmt"
	"slices"

	"tapdeck/internal/logs"
	"tapdeck/internal/ring"
	"tapdeck/sync"
	"tapdeck/ui/internal/kit"
)

// view is the table of streams, a few words on the selected one, and the log.
type view struct {
	kit.NoHooks
	host   kit.Host
	engine Engine
	list   kit.List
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

// New returns the view. Without an engine it only shows the streams.
func New(host kit.Host, engine Engine, entries *ring.Ring[logs.Entry]) kit.View {
	return &view{host: host, engine: engine, all: engine == nil, log: logPane{Feed: kit.Feed[logs.Entry]{Source: entries}}}
}

func (v *view) SelectedStream() string { return v.name }

func (v *view) Title() string { return "Streams" }

func (v *view) Legend() string {
	return "A bar is the stream's timeline, from its start to now: █ fetched, ✓ fetched and confirmed by the source's count, ▒ being read, ░ missing, × no longer kept by the vendor, ▄ fetched but for the types that expire early. " +
		"Beside a state, * means that the config narrows the stream, and ! that it has pending deletions, another account, an edited table or ranges that differ."
}

// shown returns the streams that pass the filter, and puts the cursor on the selected one.
func (v *view) shown() []*sync.StreamStatus {
	var streams []*sync.StreamStatus
	all := v.host.Frame().Streams
	for i := range all {
		s := &all[i]
		if (s.State != sync.Off || v.all || s.Name == v.name) && v.passes(s) {
			streams = append(streams, s)
		}
	}
	v.list.Count = len(streams)
	if at := slices.IndexFunc(streams, func(s *sync.StreamStatus) bool { return s.Name == v.name }); at >= 0 {
		v.list.Cursor = at
	}
	v.list.Move(0)
	if len(streams) > 0 {
		v.name = streams[v.list.Cursor].Name
	}
	return streams
}

func (v *view) passes(s *sync.StreamStatus) bool {
	if kit.Contains(s.Name, v.filter) {
		return true
	}
	mark, words := caveat(*s)
	return kit.Contains(string(s.State)+mark+" "+words, v.filter)
}

func (v *view) Draw(f kit.Frame, width, height int) []string {
	const summaryHeight, leastLog = 4, 6
	streams := v.shown()
	logHeight := max(leastLog, height/4)
	if v.logFocus {
		logHeight = height / 2
	}
	from, to := v.list.Window(len(streams), min(max(len(streams), 1), height-1-summaryHeight-logHeight))
	table := newStreamTable(streams, width)
	var selected sync.StreamStatus
	summary := kit.Wrap("No stream to show; esc clears the filter, and a lists those that are off.", "   ", width)
	if len(streams) > 0 {
		selected = *streams[v.list.Cursor]
		summary = summarize(selected, f, width)
	} else if v.engine == nil && len(f.Streams) == 0 {
		summary = kit.Wrap("No sync has filled this file; 4 explores its tables.", "   ", width)
	}
	lines := []string{table.header(selected, f)}
	for i, s := range streams[from:to] {
		lines = append(lines, table.row(*s, f, from+i == v.list.Cursor))
	}
	lines = append(lines, kit.Rule(selected.Name, v.place(len(streams), to-from), width, !v.logFocus))
	lines = append(lines, kit.Exactly(summary, summaryHeight-1)...)
	v.logTop = len(lines)
	return append(lines, v.log.draw(f, selected.Name, v.logFocus, width, height-len(lines))...)
}

// place tells of streams that are off screen, above all of failed ones.
func (v *view) place(count, onScreen int) (note string) {
	if v.filter != "" {
		note = fmt.Sprintf("/%s · ", v.filter)
	}
	failed, pending, differing := 0, 0, 0
	for _, s := range v.host.Frame().Streams {
		if s.State == sync.Failed {
			failed++
		}
		if asksUser(s) && !otherAccount(s) {
			pending++
		}
		if differs(s) {
			differing++
		}
	}
	if failed > 0 {
		note += fmt.Sprintf("%d failed · ", failed)
	}
	if pending > 0 {
		note += fmt.Sprintf("%d to accept · ", pending)
	}
	if differing > 0 {
		note += fmt.Sprintf("%d to repair · ", differing)
	}
	if note != "" || count > onScreen {
		note += fmt.Sprintf("%d of %d", min(v.list.Cursor+1, count), count)
	}
	return note
}

// PointAt gives the wheel to the pane under the pointer.
func (v *view) PointAt(line int) { v.focusLog(line >= v.logTop) }

func (v *view) focusLog(focus bool) {
	v.logFocus = focus
	if !focus {
		v.log.Follow()
	}
}

func (v *view) Actions() []kit.Action {
	streams := v.shown()
	moves, filter := v.list.Actions("select a stream, or scroll the log", func() {
		if len(streams) > 0 {
			v.name = streams[v.list.Cursor].Name
		}
	}), &v.filter
	details := v.onSelected(v.openDetails)
	if v.logFocus {
		moves, filter, details = v.log.Actions("select a stream, or scroll the log"), &v.log.filter, func() { v.log.open(v.host) }
	}
	var selected sync.StreamStatus
	if len(streams) > 0 {
		selected = *streams[v.list.Cursor]
	}
	return slices.Concat(moves, v.steering(selected, v.onSelected), []kit.Action{
		kit.On("/").Does("filter the streams by name or state, or the log by text").Hint("filter").Run(func() { kit.AskFilter(v.host, filter) }),
		kit.On("esc").Run(func() { *filter = "" }),
		kit.On("enter").Does("show details of the stream or the log line").Hint("details").Run(details),
		kit.On("tab", "shift+tab").Shown("tab").Does("move between streams and log").Hint("pane").Run(func() { v.focusLog(!v.logFocus) }),
		kit.On("a").Does("list all streams, or only those that are on").Hint("all streams").Run(func() { v.all = !v.all }),
		kit.On("l").Does("change the log's level").Hint("log level").Run(v.log.nextLevel),
		kit.On("o").Does("show only the selected stream's log, or all").Hint("own log").Run(func() { v.log.onlySelected = !v.log.onlySelected }),
	})
}

func (v *view) onSelected(do func(sync.StreamStatus)) func() {
	return func() {
		if streams := v.shown(); len(streams) > 0 {
			do(*streams[v.list.Cursor])
		}
	}
}
