package explore

import (
	"cmp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/charmbracelet/bubbles/cursor"
	"github.com/charmbracelet/bubbles/textarea"
	tea "github.com/charmbracelet/bubbletea"

	"tapdeck/internal/show"
	"tapdeck/storage"
	"tapdeck/ui/internal/kit"
)

const longestSQL = 100_000

// editor is the box for SQL. The text area keeps the text and edits it, but cannot draw it in colours.
type editor struct {
	textarea.Model
	history history
	// width is that of the rows as last drawn, and top the first of them in sight.
	width, top int
	completion completion
}

func newEditor(historyPath string) editor {
	box := textarea.New()
	box.CharLimit, box.MaxHeight = longestSQL, 0
	box.Cursor.SetMode(cursor.CursorStatic)
	box.KeyMap.Paste.SetEnabled(false) // The terminal pastes; we run no clipboard program.
	return editor{Model: box, history: loadHistory(historyPath), width: box.Width()}
}

// draw gives the whole box while it has the keys, and else one line.
func (e *editor) draw(note string, width, mostHeight int) []string {
	lines, text := []string{kit.Rule("SQL", note, width, e.Focused())}, e.Value()
	if e.width = width - 5; !e.Focused() {
		return append(lines, "   "+oneLine(text, width-4))
	}
	rows, tokens, cursor, height := layOut(text, e.width), tokensOf(text), e.offset(), mostHeight-1
	current := rowAt(rows, cursor)
	e.top = max(min(max(e.top, current-height+1), current, len(rows)-height), 0)
	for i, row := range rows[e.top:min(e.top+height, len(rows))] {
		if e.top+i != current {
			lines = append(lines, "   "+highlight(text, tokens, row))
			continue
		}
		_, size := utf8.DecodeRuneInString(text[cursor:row.to])
		under := kit.Plain.Reverse(true).Render(cmp.Or(show.Clean(text[cursor:cursor+size]), " "))
		lines = append(lines, "   "+highlight(text, tokens, span{row.from, cursor})+under+highlight(text, tokens, span{cursor + size, row.to}))
	}
	if text == "" {
		lines[1] += kit.Faint.Render("SELECT …")
	}
	return append(kit.Exactly(lines, 1+height), e.completion.draw(width))
}

// offset is where the cursor is in the text, in bytes.
func (e *editor) offset() int {
	lines, info := strings.Split(e.Value(), "\n"), e.LineInfo()
	line := []rune(lines[e.Line()])
	lines[e.Line()] = string(line[:min(info.StartColumn+info.ColumnOffset, len(line))])
	return len(strings.Join(lines[:e.Line()+1], "\n"))
}

// step moves the cursor a row up or down, and past the first or last goes through the history.
func (e *editor) step(by int) {
	text, cursor := e.Value(), e.offset()
	rows := layOut(text, e.width)
	from := rowAt(rows, cursor)
	if from+by < 0 || from+by == len(rows) {
		e.recall(by)
		return
	}
	to := rows[from+by]
	if by < 0 && to.to < rows[from].from {
		e.CursorStart()
		e.CursorUp()
	} else if by > 0 && to.from > rows[from].to {
		e.CursorEnd()
		e.CursorDown()
	}
	room := utf8.RuneCountInString(text[to.from:to.to])
	if rowAt(rows, to.to) != from+by {
		room--
	}
	start := utf8.RuneCountInString(text[strings.LastIndexByte(text[:to.from], '\n')+1 : to.from])
	e.SetCursor(start + min(utf8.RuneCountInString(text[rows[from].from:cursor]), room))
}

func (e *editor) typed(msg tea.KeyMsg, relations []storage.Relation) {
	e.Model, _ = e.Update(msg)
	e.completion = complete(e.Value(), e.offset(), relations)
}

// takeChoice puts the next or the previous completion in place of the word.
func (e *editor) takeChoice(step int) {
	c := &e.completion
	for range c.word {
		e.Model, _ = e.Update(tea.KeyMsg{Type: tea.KeyBackspace})
	}
	if c.taken += step; c.taken < 1 {
		c.taken = len(c.choices)
	} else if c.taken > len(c.choices) {
		c.taken = 1
	}
	c.word = c.choices[c.taken-1]
	e.InsertString(c.word)
}

func (v *view) editorActions() []kit.Action {
	e := &v.editor
	// Any key but tab ends the completion on offer.
	plain := func(do func()) func() {
		return func() {
			e.completion = completion{}
			do()
		}
	}
	return []kit.Action{
		kit.On("enter").Hint("run").Run(plain(func() {
			if query := strings.TrimSpace(e.Value()); query != "" {
				e.history.add(query)
				v.start("Result", storage.Subject{SQL: query})
			}
		})),
		kit.On("tab", "shift+tab").Hint("complete").When(len(e.completion.choices) > 0).WithKey(func(key string) {
			e.takeChoice(map[string]int{"tab": 1, "shift+tab": -1}[key])
		}),
		kit.On("esc", "tab").Hint("leave").Run(plain(func() {
			if e.Blur(); v.subject.SQL == "" {
				v.open = false
			}
		})),
		kit.On("ctrl+j", "alt+enter").Hint("new line").Run(plain(func() { e.InsertRune('\n') })),
		kit.On("ctrl+l").Hint("clear").Run(plain(e.Reset)),
		kit.On("ctrl+p").Hint("history").Run(plain(func() { e.recall(-1) })),
		kit.On("ctrl+n").Run(plain(func() { e.recall(1) })),
		kit.On("up").Run(plain(func() { e.step(-1) })),
		kit.On("down").Run(plain(func() { e.step(1) })),
		v.saveAction("ctrl+s"),
	}
}

func (e *editor) recall(step int) {
	h := &e.history
	if h.at == len(h.queries) {
		h.draft = e.Value()
	}
	h.at = min(max(h.at+step, 0), len(h.queries))
	e.SetValue(append(slices.Clip(h.queries), h.draft)[h.at])
}
