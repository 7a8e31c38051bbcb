package ui

import (
	"context"
	"slices"
	gosync "sync"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"tapdeck/sources"
	"tapdeck/sync"
)

// How often a snapshot is pulled: after a key, while streams work, and while all rest.
const (
	afterKeyRefresh = 40 * time.Millisecond
	busyRefresh     = 250 * time.Millisecond
	idleRefresh     = time.Second
)

// view is one of the numbered screens.
type view interface {
	title() string
	// actions are the keys that work now. They drive dispatch, the footer and the help.
	actions() []action
	// draw returns at most height lines.
	draw(f frame, width, height int) []string
}

// frame is what views draw from. It is a copy, so drawing needs no lock or clock.
type frame struct {
	sync.Snapshot
	size int64
}

// Model is the whole screen.
type Model struct {
	ctx           context.Context
	options       Options
	frame         frame
	width, height int
	// ticks tells the latest timer from those that a key has overtaken.
	ticks int

	views   []view
	streams *streamsView
	current int
	// Each of these, if set, covers the view or the footer and takes the keys.
	pager    *pager
	prompt   *prompt
	question *question
	notice   notice

	// working are the jobs under way, and awaited those that Bubble Tea has yet to be told to wait for.
	working gosync.WaitGroup
	awaited []tea.Cmd
}

// New returns the screen as a Bubble Tea model. What it starts ends with ctx.
func New(ctx context.Context, options Options) *Model {
	m := &Model{ctx: ctx, options: options}
	m.streams = newStreamsView(m)
	m.views = []view{m.streams, &limitsView{app: m}, &requestsView{app: m, feed: feed[sources.Request]{source: options.Requests}}, newExploreView(m)}
	m.pull()
	return m
}

type tick int

// Init implements tea.Model.
func (m *Model) Init() tea.Cmd { return m.refreshIn(afterKeyRefresh) }

func (m *Model) refreshIn(d time.Duration) tea.Cmd {
	m.ticks++
	this := tick(m.ticks)
	return tea.Tick(d, func(time.Time) tea.Msg { return this })
}

func (m *Model) pull() {
	m.frame = frame{Snapshot: m.options.Engine.Snapshot(), size: m.options.Size()}
}

// Update implements tea.Model.
func (m *Model) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	commands := []tea.Cmd{m.handle(msg)}
	commands, m.awaited = append(commands, m.awaited...), nil
	return m, tea.Batch(commands...)
}

func (m *Model) handle(msg tea.Msg) tea.Cmd {
	switch msg := msg.(type) {
	case finished:
		msg()
	case tea.WindowSizeMsg:
		m.width, m.height = msg.Width, msg.Height
	case tick:
		if int(msg) != m.ticks {
			break
		}
		m.pull()
		if v, ok := m.views[m.current].(interface{ refresh() }); ok {
			v.refresh()
		}
		if slices.ContainsFunc(m.frame.Streams, working) {
			return m.refreshIn(busyRefresh)
		}
		return m.refreshIn(idleRefresh)
	case tea.KeyMsg:
		return tea.Batch(m.keys(msg), m.refreshIn(afterKeyRefresh))
	case tea.MouseMsg:
		return m.wheel(msg)
	}
	return nil
}

func working(s sync.StreamStatus) bool {
	return s.State == sync.Starting || s.State == sync.Syncing || s.State == sync.Backfilling
}

// keys splits what was typed faster than it was read.
func (m *Model) keys(msg tea.KeyMsg) tea.Cmd {
	if msg.Type != tea.KeyRunes || msg.Paste {
		return m.key(msg)
	}
	var commands []tea.Cmd
	for _, r := range msg.Runes {
		commands = append(commands, m.key(tea.KeyMsg{Type: tea.KeyRunes, Runes: []rune{r}, Alt: msg.Alt}))
	}
	return tea.Batch(commands...)
}

func (m *Model) key(msg tea.KeyMsg) tea.Cmd {
	m.notice = notice{}
	switch {
	case msg.Type == tea.KeyCtrlC:
		return tea.Quit
	case m.question != nil:
		m.answer(msg)
		return nil
	case m.prompt != nil:
		m.edit(msg)
		return nil
	}
	m.pull() // A key acts on how things are, not on how they were a moment ago.
	command, handled := dispatch(m.actions(), msg)
	if t := m.typist(); t != nil && !handled {
		t.typed(msg)
	}
	return command
}

func (m *Model) wheel(msg tea.MouseMsg) tea.Cmd {
	direction, isWheel := map[tea.MouseButton]tea.KeyType{tea.MouseButtonWheelUp: tea.KeyUp, tea.MouseButtonWheelDown: tea.KeyDown}[msg.Button]
	if !isWheel || m.prompt != nil || m.question != nil || m.typist() != nil {
		return nil
	}
	if pointed, ok := m.views[m.current].(interface{ pointAt(line int) }); ok && m.pager == nil {
		pointed.pointAt(msg.Y - 1)
	}
	return m.key(tea.KeyMsg{Type: direction})
}

// typist is a view that, for the moment, takes the keys as text.
type typist interface {
	typing() bool
	typed(tea.KeyMsg)
}

func (m *Model) typist() typist {
	if t, ok := m.views[m.current].(typist); ok && t.typing() && m.pager == nil {
		return t
	}
	return nil
}

// actions are those of what is on top, and then those that work everywhere.
func (m *Model) actions() []action {
	if m.pager != nil {
		return append(m.pager.actions(m), m.globalActions()...)
	}
	if m.typist() != nil {
		return m.views[m.current].actions()
	}
	return append(m.views[m.current].actions(), m.globalActions()...)
}

func (m *Model) globalActions() []action {
	numbers := []string{"1", "2", "3", "4"}
	return []action{
		on(numbers...).shown("1-4").does("switch view").withKey(func(key string) { m.show(slices.Index(numbers, key)) }),
		on("?").does("show or hide this help").hint("help").run(m.toggleHelp),
		on("q").shown("q ctrl+c").does("quit; everything is saved").hint("quit").command(func() tea.Cmd { return tea.Quit }),
	}
}

func (m *Model) show(view int) {
	if v, ok := m.views[view].(interface{ enter() }); ok && m.current != view {
		v.enter()
	}
	m.current, m.pager = view, nil
}
