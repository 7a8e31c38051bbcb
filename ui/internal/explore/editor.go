package explore

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/charmbracelet/bubbles/cursor"
	"github.com/charmbracelet/bubbles/textarea"
	"github.com/google/renameio/v2"

	"tapdeck/internal/show"
	"tapdeck/ui/internal/kit"
)

const longestSQL, keptQueries = 100_000, 200

// editor is the box for SQL.
type editor struct {
	textarea.Model
	history history
}

func newEditor(historyPath string) editor {
	box := textarea.New()
	box.Prompt, box.Placeholder, box.ShowLineNumbers, box.CharLimit, box.MaxHeight = "   ", "SELECT …", false, longestSQL, 0
	box.FocusedStyle, box.BlurredStyle = textarea.Style{Placeholder: kit.Faint}, textarea.Style{Placeholder: kit.Faint}
	box.Cursor.SetMode(cursor.CursorStatic)
	box.KeyMap.Paste.SetEnabled(false) // The terminal pastes; we run no clipboard program.
	return editor{Model: box, history: loadHistory(historyPath)}
}

// draw gives the whole box while it has the keys, and else one line.
func (e *editor) draw(width, mostHeight int) []string {
	lines := []string{kit.Rule("SQL", "", width, e.Focused())}
	e.SetWidth(width - 1)
	if !e.Focused() {
		return append(lines, "   "+kit.Faint.Render(kit.Clip(show.Clean(strings.Join(strings.Fields(e.Value()), " ")), width-4)))
	}
	e.SetHeight(mostHeight)
	// The box scrolls to its cursor only in an update that follows a view.
	e.View()
	e.Model, _ = e.Update(nil)
	return append(lines, strings.Split(e.View(), "\n")...)
}

func (e *editor) atTop() bool { return e.Line() == 0 && e.LineInfo().RowOffset == 0 }

func (e *editor) atBottom() bool {
	return e.Line() == e.LineCount()-1 && e.LineInfo().RowOffset+1 >= e.LineInfo().Height
}

func (e *editor) recall(step int) {
	h := &e.history
	if h.at == len(h.queries) {
		h.draft = e.Value()
	}
	h.at = min(max(h.at+step, 0), len(h.queries))
	e.SetValue(append(slices.Clip(h.queries), h.draft)[h.at])
}

// history is the queries that were run. It is a convenience, so a file that cannot be read or written is no error.
type history struct {
	path    string
	queries []string
	// at is the query on show, or one past the last for the draft.
	at    int
	draft string
}

func loadHistory(path string) history {
	h := history{path: path}
	data, _ := os.ReadFile(path)
	_ = json.Unmarshal(data, &h.queries)
	h.at = len(h.queries)
	return h
}

func (h *history) add(query string) {
	h.queries = append(slices.DeleteFunc(h.queries, func(earlier string) bool { return earlier == query }), query)
	h.queries = h.queries[max(len(h.queries)-keptQueries, 0):]
	h.at, h.draft = len(h.queries)-1, ""
	if data, err := json.Marshal(h.queries); err == nil && h.path != "" && os.MkdirAll(filepath.Dir(h.path), 0o700) == nil {
		_ = renameio.WriteFile(h.path, data, 0o600)
	}
}
