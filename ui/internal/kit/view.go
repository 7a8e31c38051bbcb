// Package kit is what the views are made of, and the contract between them and the app.
package kit

import (
	"context"
	"fmt"
	"os"
	"slices"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"tapdeck/internal/show"
	"tapdeck/sources"
	"tapdeck/sources/config"
	"tapdeck/storage/answers"
	"tapdeck/storage/query"
	"tapdeck/sync"
)

// View is one of the numbered screens. It embeds NoHooks for the hooks that it does not need.
type View interface {
	Title() string
	// Legend ends the help.
	Legend() string
	// Actions are the keys that work now. They drive dispatch, the footer and the help.
	Actions() []Action
	// Draw returns at most height lines.
	Draw(f Frame, width, height int) []string

	// Enter is called as the view comes on show, with the SelectedStream of the one that it replaces.
	Enter(stream string)
	SelectedStream() string
	// Refresh is called on every tick while the view is on show.
	Refresh()
	// PointAt tells the line under the pointer before the wheel turns.
	PointAt(line int)
	// Click tells where the left button went down, counting from 0 in what Draw gave.
	Click(column, line int)
	// Typist, if not nil, takes the keys that are no action as text.
	Typist() func(tea.KeyMsg)
}

// NoHooks is a view's hooks, doing nothing.
type NoHooks struct{}

// Enter implements View.
func (NoHooks) Enter(string) {}

// SelectedStream implements View.
func (NoHooks) SelectedStream() string { return "" }

// Refresh implements View.
func (NoHooks) Refresh() {}

// PointAt implements View.
func (NoHooks) PointAt(int) {}

// Click implements View.
func (NoHooks) Click(int, int) {}

// Typist implements View.
func (NoHooks) Typist() func(tea.KeyMsg) { return nil }

// Host is the app as a view knows it.
type Host interface {
	Frame() Frame
	// Pull renews the frame, to show what a command did.
	Pull()
	// ConfigPath is the file for config.Edit. It is empty in the demo.
	ConfigPath() string
	// Inputs are the files that no export may replace.
	Inputs() query.Inputs
	// Source is a configured source as it now stands.
	Source(name string) (config.Source, bool)
	// Change sets keys of a stream's source, saves them in the config if there is one, and has the stream begin anew.
	Change(stream sync.StreamStatus, changes ...config.Change) error
	Say(format string, args ...any)
	Ask(label, text string, p Prompt)
	Confirm(question string, yes func())
	// Offer is Confirm with an estimate, which is worked out in the background. The user need not wait for it.
	Offer(question string, estimate func(context.Context) (sync.Estimate, error), yes func())
	Page(title string, content func(f Frame, width int) []string) *Pager
	// Background runs work until the app ends or stop is called, and then its result on the screen's goroutine.
	Background(work func(context.Context) Finished) (stop func())
}

// Frame is what views draw from. It is a copy, so drawing needs no lock or clock.
type Frame struct {
	sync.Snapshot
	Size int64
	// Alerts are those that were raised after the latest pass.
	Alerts []answers.Alert
}

// Stream finds a stream by its full name.
func (f Frame) Stream(name string) (s sync.StreamStatus, found bool) {
	if at := slices.IndexFunc(f.Streams, func(s sync.StreamStatus) bool { return s.Name == name }); at >= 0 {
		return f.Streams[at], true
	}
	return s, false
}

// Prompt is a line to be read in the footer.
type Prompt struct {
	Example string
	// Change, if set, hears every edit, and "" if the prompt is left with esc.
	Change func(string)
	// Submit, if set, can refuse the text.
	Submit func(string) error
}

// AskFilter edits a filter as it is typed.
func AskFilter(h Host, filter *string) {
	h.Ask("Filter:", *filter, Prompt{Change: func(text string) { *filter = text }})
}

// Working means that the stream is busy now.
func Working(s sync.StreamStatus) bool {
	return s.State == sync.Starting || s.State == sync.Syncing || s.State == sync.Backfilling
}

// UnderWay means that the stream is working or waiting to.
func UnderWay(s sync.StreamStatus) bool { return Working(s) || s.State == sync.Waiting }

// WaitText says why, and until when.
func WaitText(w sources.Wait, now time.Time) string {
	switch {
	case w.Until.IsZero():
		return w.Reason + "."
	case w.Until.Sub(now) > 5*time.Minute:
		return fmt.Sprintf("%s. Resumes in %s, at %s.", w.Reason, show.Until(w.Until, now), show.Moment(w.Until, now))
	default:
		return fmt.Sprintf("%s. Resumes in %s.", w.Reason, show.Until(w.Until, now))
	}
}

// Explain gives a failure a page, where the footer has too little room.
func Explain(h Host, title, text string) {
	h.Page(title, func(_ Frame, width int) []string { return Wrap(Sentence(text), " ", width) })
}

// WriteOrAsk calls write at once if the file is new, and otherwise once the user agrees to replace it.
func WriteOrAsk(h Host, file string, write func()) {
	if _, err := os.Stat(file); err != nil {
		write()
		return
	}
	h.Confirm("Replace "+Clip(file, 50)+"?", write)
}
