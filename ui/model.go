package ui

import (
	"cmp"
	"context"
	"slices"
	gosync "sync"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"tapdeck/internal/recipes"
	"tapdeck/storage/answers"
	"tapdeck/ui/internal/answerview"
	"tapdeck/ui/internal/explore"
	"tapdeck/ui/internal/extract"
	"tapdeck/ui/internal/kit"
	"tapdeck/ui/internal/limits"
	"tapdeck/ui/internal/requests"
	"tapdeck/ui/internal/streams"
)

// How often a snapshot is pulled: after a key, while streams work, and while all rest.
const (
	afterKeyRefresh = 40 * time.Millisecond
	busyRefresh     = 250 * time.Millisecond
	idleRefresh     = time.Second
)

// Model is the whole screen.
type Model struct {
	ctx           context.Context
	options       Options
	frame         kit.Frame
	width, height int
	// ticks tells the latest timer from those that a key has overtaken.
	ticks int

	views   []kit.View
	current int
	// Each of these, if set, covers the view or the footer and takes the keys.
	pager        *kit.Pager
	prompt       *prompt
	confirmation *confirmation
	notice       notice
	passes       passes

	// working are the jobs under way, and awaited those that Bubble Tea has yet to be told to wait for.
	working gosync.WaitGroup
	awaited []tea.Cmd
}

// New returns the screen as a Bubble Tea model. What it starts ends with ctx.
func New(ctx context.Context, options Options) *Model {
	m := &Model{ctx: ctx, options: options}
	h := host{m}
	m.views = []kit.View{
		streams.New(h, options.Engine, options.Logs),
		limits.New(h, options.Engine, options.Requests, limits.Files{SavePace: options.SavePace, Report: options.Report}),
		requests.New(h, options.Requests),
		explore.New(h, options.Database, options.History, options.Recipes),
		extract.New(h, options.Engine, options.Database),
		answerview.New(h, options.Engine, options.Database, options.Recipes),
	}
	m.pull()
	m.passes.earlier = latestPass(m.frame.Streams)
	m.passes.first = options.Engine != nil && (options.Demo || m.passes.earlier.IsZero())
	if options.Engine == nil {
		m.withoutEngine()
	}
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
	snapshot := m.options.Stored
	if m.options.Engine != nil {
		snapshot = m.options.Engine.Snapshot
	}
	m.frame = kit.Frame{Snapshot: snapshot(), Size: m.options.Size(), Alerts: m.passes.alerts}
	// Views spell every time in the zone of Now.
	m.frame.Now = m.frame.Now.In(cmp.Or(m.options.Timezone, time.UTC))
}

// Update implements tea.Model.
func (m *Model) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	commands := []tea.Cmd{m.handle(msg)}
	commands, m.awaited = append(commands, m.awaited...), nil
	return m, tea.Batch(commands...)
}

func (m *Model) handle(msg tea.Msg) tea.Cmd {
	switch msg := msg.(type) {
	case kit.Finished:
		msg()
	case tea.WindowSizeMsg:
		m.width, m.height = msg.Width, msg.Height
	case tick:
		if int(msg) != m.ticks {
			break
		}
		m.pull()
		m.view().Refresh()
		m.afterPasses()
		if slices.ContainsFunc(m.frame.Streams, kit.Working) {
			return m.refreshIn(busyRefresh)
		}
		return m.refreshIn(idleRefresh)
	case tea.KeyMsg:
		return tea.Batch(m.keys(msg), m.refreshIn(afterKeyRefresh))
	case tea.MouseMsg:
		if msg.Button == tea.MouseButtonLeft && msg.Action == tea.MouseActionPress {
			m.click(msg.X, msg.Y)
			return m.refreshIn(afterKeyRefresh)
		}
		return m.wheel(msg)
	}
	return nil
}

func (m *Model) afterPasses() {
	m.passes.checkAlerts(host{m}, m.options.Database)
	isAnswer := func(r recipes.Recipe) bool { return answers.Read(r.Name, r.Title, r.SQL).Dashboard }
	if m.passes.firstSyncEnded(m.frame.Streams) && m.current != len(m.views)-1 && slices.ContainsFunc(m.options.Recipes, isAnswer) {
		// It waits for someone who has walked away, and goes with the next key.
		m.notice = notice{text: "The first sync is done. Press 6 to see how last month went.", until: m.frame.Now.AddDate(1, 0, 0)}
	}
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
	case msg.Type == tea.KeyCtrlZ && m.typist() == nil:
		return suspend()
	case m.confirmation != nil:
		m.answer(msg)
		return nil
	case m.prompt != nil:
		m.edit(msg)
		return nil
	}
	m.pull() // A key acts on how things are, not on how they were a moment ago.
	command, handled := kit.Dispatch(m.actions(), msg)
	if typed := m.typist(); typed != nil && !handled {
		typed(msg)
	}
	return command
}

func (m *Model) click(column, line int) {
	if m.prompt != nil || m.confirmation != nil || m.width < minWidth || m.height < minHeight {
		return
	}
	m.notice = notice{}
	if line == 0 {
		if view, found := m.header().viewAt(column); found {
			m.show(view)
		}
	} else if m.pager == nil && line < m.height-1 {
		m.view().Click(column, line-1)
	}
}

func (m *Model) wheel(msg tea.MouseMsg) tea.Cmd {
	direction, isWheel := map[tea.MouseButton]tea.KeyType{tea.MouseButtonWheelUp: tea.KeyUp, tea.MouseButtonWheelDown: tea.KeyDown}[msg.Button]
	if !isWheel || m.prompt != nil || m.confirmation != nil || m.typist() != nil {
		return nil
	}
	if m.pager == nil {
		m.view().PointAt(msg.Y - 1)
	}
	return m.key(tea.KeyMsg{Type: direction})
}

func (m *Model) view() kit.View { return m.views[m.current] }

func (m *Model) typist() func(tea.KeyMsg) {
	if m.pager != nil {
		return nil
	}
	return m.view().Typist()
}

// actions are those of what is on top, and then those that work everywhere.
func (m *Model) actions() []kit.Action {
	if m.pager != nil {
		return append(m.pager.Actions(func() { m.pager = nil }), m.globalActions()...)
	}
	if m.typist() != nil {
		return m.view().Actions()
	}
	return slices.Concat(m.view().Actions(), m.addingActions(), m.globalActions())
}

func (m *Model) globalActions() []kit.Action {
	numbers := []string{"1", "2", "3", "4", "5", "6"}
	return []kit.Action{
		kit.On(numbers...).Shown("1-6").Does("switch view").Basic().WithKey(func(key string) { m.show(slices.Index(numbers, key)) }),
		kit.On("?").Does("show or hide this help").Hint("help").Run(m.toggleHelp),
		kit.On("q").Shown("q ctrl+c").Does("quit; everything is saved").Hint("quit").Command(func() tea.Cmd { return tea.Quit }),
	}
}

func (m *Model) show(view int) {
	if m.current != view {
		m.views[view].Enter(m.view().SelectedStream())
	}
	m.current, m.pager = view, nil
}

func (m *Model) toggleHelp() {
	const title = "Keys"
	if m.pager != nil && m.pager.Title == title {
		m.pager = nil
		return
	}
	v := m.view()
	host{m}.Page(title, func(_ kit.Frame, width int) []string {
		return slices.Concat(kit.HelpLines(slices.Concat(v.Actions(), m.addingActions(), m.globalActions())), []string{""}, kit.Wrap(v.Legend(), " ", width))
	})
}
