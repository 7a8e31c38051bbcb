package explore

import (
	"strings"
	"unicode"
	"unicode/utf8"

	tea "github.com/charmbracelet/bubbletea"
)

// buffer is text with a cursor, in bytes. Unlike a text area of bubbles, it keeps every tab and any number of lines.
type buffer struct {
	text   string
	cursor int
}

func (b *buffer) set(text string) { b.text, b.cursor = text, len(text) }

func (b *buffer) insert(text string) {
	b.text = b.text[:b.cursor] + text + b.text[b.cursor:]
	b.cursor += len(text)
}

func (b *buffer) remove(from, to int) { b.text, b.cursor = b.text[:from]+b.text[to:], from }

// A terminal pastes a line's end as a return.
var pastedLines = strings.NewReplacer("\r\n", "\r\n", "\r", "\n")

// press takes the keys of a shell's command line.
func (b *buffer) press(msg tea.KeyMsg) {
	if (msg.Type == tea.KeyRunes || msg.Type == tea.KeySpace) && !msg.Alt {
		b.insert(pastedLines.Replace(string(msg.Runes)))
		return
	}
	before, after := b.text[:b.cursor], b.text[b.cursor:]
	_, back := utf8.DecodeLastRuneInString(before)
	_, forward := utf8.DecodeRuneInString(after)
	inWord := func(r rune) bool { return !unicode.IsSpace(r) }
	wordStart := len(strings.TrimRightFunc(strings.TrimRightFunc(before, unicode.IsSpace), inWord))
	wordEnd := len(b.text) - len(strings.TrimLeftFunc(strings.TrimLeftFunc(after, unicode.IsSpace), inWord))
	restOfLine, _, _ := strings.Cut(after, "\n")
	lineStart, lineEnd := strings.LastIndexByte(before, '\n')+1, b.cursor+len(restOfLine)
	switch msg.String() {
	case "left", "ctrl+b":
		b.cursor -= back
	case "right", "ctrl+f":
		b.cursor += forward
	case "alt+left", "ctrl+left", "alt+b":
		b.cursor = wordStart
	case "alt+right", "ctrl+right", "alt+f":
		b.cursor = wordEnd
	case "home", "ctrl+a":
		b.cursor = lineStart
	case "end", "ctrl+e":
		b.cursor = lineEnd
	case "ctrl+home", "alt+<":
		b.cursor = 0
	case "ctrl+end", "alt+>":
		b.cursor = len(b.text)
	case "backspace", "ctrl+h":
		b.remove(b.cursor-back, b.cursor)
	case "delete", "ctrl+d":
		b.remove(b.cursor, b.cursor+forward)
	case "alt+backspace", "ctrl+w":
		b.remove(wordStart, b.cursor)
	case "alt+delete", "alt+d":
		b.remove(b.cursor, wordEnd)
	case "ctrl+u":
		b.remove(min(lineStart, b.cursor-back), b.cursor)
	case "ctrl+k":
		b.remove(b.cursor, max(lineEnd, b.cursor+forward))
	}
}
