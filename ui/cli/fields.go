package cli

import (
	"bytes"
	"context"
	"io"
	"log/slog"
	"regexp"
	"slices"
	"strings"

	tea "github.com/charmbracelet/bubbletea"
	"github.com/charmbracelet/huh"

	"tapdeck/internal/logs"
	"tapdeck/internal/secret"
	"tapdeck/internal/secretname"
	"tapdeck/internal/show"
)

// An input has one line, so these stand for what a paste has besides.
var (
	toOneLine   = strings.NewReplacer("\r\n", "␤", "\r", "␤", "\n", "␤", "\t", "␉")
	fromOneLine = strings.NewReplacer("␤", "\n", "␉", "\t")
)

// pasteField takes a paste of several lines whole, and masks its text once that may hold a credential.
type pasteField struct {
	*huh.Input
	line string
}

func newPasteField(title, help string) *pasteField {
	f := &pasteField{}
	f.Input = huh.NewInput().Title(title).Description(help).Value(&f.line)
	return f
}

func (f *pasteField) text() string { return strings.TrimSpace(fromOneLine.Replace(f.line)) }

func (f *pasteField) checkedBy(check func(text string) error) *pasteField {
	f.Validate(func(string) error { return check(f.text()) })
	return f
}

func (f *pasteField) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	if key, isKey := msg.(tea.KeyMsg); isKey {
		// A terminal that does not mark a paste sends each line's end as a key.
		if (key.Type == tea.KeyEnter || key.Type == tea.KeyCtrlJ) && continued.MatchString(f.line) {
			key = tea.KeyMsg{Type: tea.KeyRunes, Runes: []rune{'\n'}}
		}
		key.Runes = []rune(toOneLine.Replace(string(key.Runes)))
		msg = key
	}
	_, command := f.Input.Update(msg)
	f.EchoMode(huh.EchoModeNormal)
	if mayHoldCredential(f.line) {
		f.EchoMode(huh.EchoModePassword)
	}
	return f, command
}

var (
	continued = regexp.MustCompile("\\s[\\\\^`]\\s*$")
	// A user's password is told from a port only once it has a letter.
	curlOrPassword = regexp.MustCompile(`(?i)\bcurl(\.exe)?\s|://[^/]*(@|:\d*[^\d/])`)
	valueName      = regexp.MustCompile(`([\w.-]+)=|--?([\w-]+)\s`)
)

func mayHoldCredential(text string) bool {
	return curlOrPassword.MatchString(text) ||
		slices.ContainsFunc(valueName.FindAllStringSubmatch(text, -1), func(found []string) bool { return secretname.Possible(found[1] + found[2]) }) ||
		slices.ContainsFunc(strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune("/?&= ", r) }), secret.LooksRandom)
}

// waiting is a line that says what is being waited for. It keeps keys off the screen, and takes esc.
type waiting struct {
	title, news string
	over        bool
}

// waitIsOver and news are waiting's messages.
type (
	waitIsOver struct{}
	news       string
)

func (waiting) Init() tea.Cmd { return nil }

func (w waiting) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	key, _ := msg.(tea.KeyMsg)
	if text, isNews := msg.(news); isNews {
		w.news = show.Clean(string(text))
	} else if _, over := msg.(waitIsOver); over || key.Type == tea.KeyEsc || key.Type == tea.KeyCtrlC {
		w.over = true
		return w, tea.Quit
	}
	return w, nil
}

func (w waiting) View() string {
	if w.over {
		return ""
	}
	return w.title + "… " + w.news + "\n"
}

// wait runs work, and then prints what it wrote. Its error is that of leaving; work keeps its own.
func (w *wizard) wait(ctx context.Context, title string, work func(ctx context.Context, out io.Writer, log *slog.Logger)) error {
	working, stop := context.WithCancel(ctx)
	defer stop()
	program := tea.NewProgram(waiting{title: title}, tea.WithContext(ctx), tea.WithoutSignalHandler())
	var out bytes.Buffer
	finished := make(chan bool)
	go func() {
		work(working, &out, slog.New(logs.NewHandler(slog.LevelWarn, func(e logs.Entry) { program.Send(news(e.Message)) })))
		left := working.Err() != nil
		program.Send(waitIsOver{})
		finished <- !left
	}()
	_, err := program.Run()
	stop()
	if whole := <-finished; !whole || err != nil {
		return errSetUpLeft
	}
	_, err = out.WriteTo(w.out)
	return err
}
