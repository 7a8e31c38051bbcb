package explore

import (
	"cmp"
	"slices"
	"strings"
	"unicode/utf8"

	tea "github.com/charmbracelet/bubbletea"

	"tapdeck/internal/show"
	"tapdeck/storage/query"
	"tapdeck/storage/sqltext"
	"tapdeck/ui/internal/kit"
)

// editor is the box for SQL.
type editor struct {
	buffer
	focused bool
	history history
	undo    undo
	draft   draft
	mistake *mistake
	// width is that of the rows as last drawn, and top the first of them in sight.
	width, top int
	completion completion
}

func newEditor(historyPath string) editor {
	const widthUntilDrawn = 75
	return editor{history: loadHistory(historyPath), draft: loadDraft(historyPath), width: widthUntilDrawn}
}

// change makes whatever do does to the text a step of undo.
func (e *editor) change(run string, do func()) {
	before := e.buffer
	do()
	if e.text != before.text {
		e.undo.record(before, e.buffer, run)
		e.mistake = nil
	}
}

// edit is a change that the user makes, and so the new draft.
func (e *editor) edit(run string, do func()) {
	before := e.text
	e.change(run, do)
	if e.text != before {
		e.draft.keep(e.text)
	}
}

// show puts in the SQL of a result. A draft that it displaces goes to the history, as the next edit will replace it.
func (e *editor) show(sql string) {
	if left := strings.TrimSpace(e.draft.text); left != "" && !slices.Contains(e.history.queries, left) {
		e.history.add(left)
		e.history.at++
	}
	e.change("", func() { e.set(sql) })
	e.mistake = nil
}

// resume gives the editor the keys, and the draft if there is one.
func (e *editor) resume() {
	e.focused = true
	if e.draft.text != "" && e.draft.text != e.text {
		e.change("", func() { e.set(e.draft.text) })
	}
}

// travel undoes or redoes.
func (e *editor) travel(move func(*buffer)) {
	before := e.text
	move(&e.buffer)
	if e.text != before {
		e.mistake = nil
		e.draft.keep(e.text)
	}
}

// draw gives the whole box while it has the keys, and else one line.
func (e *editor) draw(note string, width, mostHeight int) []string {
	lines, text := []string{kit.Rule("SQL", note, width, e.focused)}, e.text
	e.width = width - 5
	if !e.focused {
		return append(lines, "   "+oneLine(text, width-4))
	}
	rows, tokens, cursor, height := layOut(text, e.width), sqltext.Tokens(text), e.cursor, mostHeight-1
	current, marked, shown := rowAt(rows, cursor), -1, height
	if e.mistake != nil {
		marked, shown = rowAt(rows, e.mistake.from), max(height-1, 1)
	}
	e.top = max(min(max(e.top, current-shown+1), current, len(rows)-shown), 0)
	for i, row := range rows[e.top:min(e.top+shown, len(rows))] {
		if e.top+i != current {
			lines = append(lines, "   "+highlight(text, tokens, row))
		} else {
			_, size := utf8.DecodeRuneInString(text[cursor:row.to])
			under := kit.Plain.Reverse(true).Render(cmp.Or(show.Clean(text[cursor:cursor+size]), " "))
			lines = append(lines, "   "+highlight(text, tokens, span{row.from, cursor})+under+highlight(text, tokens, span{cursor + size, row.to}))
		}
		if e.top+i == marked {
			lines = append(lines, e.mistake.underline(text, row, e.width))
		}
	}
	if text == "" {
		lines[1] += kit.Faint.Render("SELECT …")
	}
	return append(kit.Exactly(lines, 1+height), e.completion.draw(width))
}

// step moves the cursor a row up or down, and past the first or last goes through the history.
func (e *editor) step(by int) {
	text, cursor := e.text, e.cursor
	rows := layOut(text, e.width)
	from := rowAt(rows, cursor)
	if from+by < 0 || from+by == len(rows) {
		e.recall(by)
		return
	}
	to := rows[from+by]
	letters := []rune(text[to.from:to.to])
	// The end of a row that wraps is the start of the next.
	if rowAt(rows, to.to) != from+by {
		letters = letters[:max(len(letters)-1, 0)]
	}
	e.cursor = min(to.from+len(string(letters[:min(utf8.RuneCountInString(text[rows[from].from:cursor]), len(letters))])), to.to)
}

// typed takes a paste whole or not at all.
func (v *view) typed(msg tea.KeyMsg) {
	e := &v.editor
	if len(e.text)+len(string(msg.Runes)) > query.MaxQueryBytes {
		v.host.Say("Not pasted: SQL is limited to 1 MiB; load a long list with I")
		return
	}
	run := msg.Type.String()
	if msg.Paste {
		run = ""
	} else if msg.Type == tea.KeySpace || string(msg.Runes) == " " {
		// A space starts the step of the word after it.
		run, e.undo.run = tea.KeyRunes.String(), ""
	}
	e.edit(run, func() { e.press(msg) })
	e.completion = complete(e.text, e.cursor, v.catalog.relations)
}

// takeChoice puts the next or the previous completion in place of the word.
func (e *editor) takeChoice(step int) {
	c := &e.completion
	e.remove(e.cursor-len(c.word), e.cursor)
	c.taken += step
	if c.taken < 1 {
		c.taken = len(c.choices)
	} else if c.taken > len(c.choices) {
		c.taken = 1
	}
	c.word = c.choices[c.taken-1]
	e.insert(c.word)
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
			plainSQL, _ := sqltext.Plain(e.text) // Running it gives the error.
			if sql := strings.TrimSpace(plainSQL); sql != "" {
				e.history.add(sql)
				e.draft.keep("")
				v.start("Result", query.Subject{SQL: sql})
			}
		})),
		kit.On("tab", "shift+tab").Hint("complete").When(len(e.completion.choices) > 0).WithKey(func(key string) {
			e.edit("complete", func() { e.takeChoice(map[string]int{"tab": 1, "shift+tab": -1}[key]) })
		}),
		kit.On("esc", "tab").Hint("leave").Run(plain(func() {
			e.focused = false
			if v.subject.SQL == "" {
				v.open = false
			}
		})),
		kit.On("ctrl+j", "alt+enter").Hint("new line").Run(plain(func() { e.edit("", func() { e.insert("\n") }) })),
		kit.On("ctrl+z", "ctrl+_").Hint("undo").When(len(e.undo.earlier) > 0).Run(plain(func() { e.travel(e.undo.back) })),
		kit.On("ctrl+y").Hint("redo").When(len(e.undo.later) > 0).Run(plain(func() { e.travel(e.undo.forward) })),
		kit.On("ctrl+p").Hint("history").Run(plain(func() { e.recall(-1) })),
		kit.On("ctrl+l").Hint("clear").Run(plain(func() { e.edit("", func() { e.set("") }) })),
		kit.On("ctrl+n").Run(plain(func() { e.recall(1) })),
		kit.On("up").Run(plain(func() { e.step(-1) })),
		kit.On("down").Run(plain(func() { e.step(1) })),
		v.saver.action(v.editor.text, "ctrl+s"),
	}
}

func (e *editor) recall(step int) {
	h := &e.history
	if h.at == len(h.queries) {
		h.left = e.text
	}
	h.at = min(max(h.at+step, 0), len(h.queries))
	e.change("history", func() { e.set(append(slices.Clip(h.queries), h.left)[h.at]) })
}
