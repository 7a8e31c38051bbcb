package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	tea "github.com/charmbracelet/bubbletea"
	"github.com/charmbracelet/huh"
	"github.com/charmbracelet/x/ansi"
	"github.com/thlib/go-timezone-local/tzlocal"

	"tapdeck/internal/parse"
	"tapdeck/sources"
	"tapdeck/sources/config"
)

var errSetUpLeft = errors.New("set-up was left, and nothing was written")

// runForm is left by esc or ctrl+c.
func runForm(ctx context.Context, groups ...*huh.Group) error {
	keys := huh.NewDefaultKeyMap()
	keys.Quit.SetKeys("ctrl+c", "esc")
	keys.Select.SetFilter.Unbind()
	keys.Select.ClearFilter.Unbind()
	keys.MultiSelect.ClearFilter.Unbind()
	keys.MultiSelect.SetFilter.SetHelp("enter", "set filter")
	// An interrupted program does not wait for its reader to end, which could then take a key that is meant for the app.
	quitInstead := tea.WithFilter(func(_ tea.Model, msg tea.Msg) tea.Msg {
		if _, interrupted := msg.(tea.InterruptMsg); interrupted {
			return tea.QuitMsg{}
		}
		return msg
	})
	err := huh.NewForm(groups...).WithTheme(huh.ThemeBase16()).WithKeyMap(keys).WithProgramOptions(quitInstead, tea.WithoutSignalHandler()).RunWithContext(ctx)
	if errors.Is(err, huh.ErrUserAborted) {
		return errSetUpLeft
	}
	return cmp.Or(ctx.Err(), err)
}

func titleOf(c sources.Connector) string { return strings.ToUpper(c.Type[:1]) + c.Type[1:] }

// asker asks for one source.
type asker func(*wizard, context.Context) (entry, error)

// menu has the sources that each line stands for.
type menu struct {
	options []huh.Option[int]
	choices [][]asker
}

func (m *menu) add(line string, choice ...asker) {
	m.options, m.choices = append(m.options, huh.NewOption(line, len(m.options))), append(m.choices, choice)
}

// askForSources returns none for the demo. Only a first run offers that, and all vendors at once.
func askForSources(ctx context.Context, firstRun bool) ([]asker, error) {
	var m menu
	title := "Add a source"
	if firstRun {
		title = "Welcome to tapdeck. Where would you like to start?"
		m.add("Try the demo, which needs no account")
	}
	var vendors []asker
	var titles []string
	for _, c := range connectors {
		if c.Prompts != nil {
			ask := func(w *wizard, ctx context.Context) (entry, error) { return w.askForVendor(ctx, c) }
			vendors, titles = append(vendors, ask), append(titles, titleOf(c))
			m.add("Connect "+titleOf(c), ask)
		}
	}
	if firstRun {
		m.add("Connect "+strings.Join(titles, " and "), vendors...)
	}
	m.add("Run a Singer tap", (*wizard).askForTap)
	m.add("Connect an API, from its OpenAPI document", (*wizard).askForOpenAPI)
	m.add("Connect an API, by pasting a curl command", (*wizard).askForCurl)
	m.add("Connect any JSON API, by its address", (*wizard).askForAddress)
	var picked int
	err := runForm(ctx, huh.NewGroup(huh.NewSelect[int]().Title(title).Options(m.options...).Value(&picked)))
	return m.choices[picked], err
}

// systemZone is UTC if the machine does not name its zone.
func systemZone() *time.Location {
	name, _ := tzlocal.RuntimeTZ()
	zone, _ := parse.Zone(name)
	return cmp.Or(zone, time.UTC)
}

func askForZone(ctx context.Context) (*time.Location, error) {
	offered, typed := systemZone().String(), ""
	read := func(answer string) (*time.Location, error) {
		return parse.Zone(cmp.Or(strings.TrimSpace(answer), offered))
	}
	err := runForm(ctx, huh.NewGroup(huh.NewInput().Title("Time zone").Placeholder(offered).Value(&typed).
		Description("Days begin and end in it, so use that of your reports, such as Europe/Paris.\nEnter alone takes this computer's, "+offered+".").
		Validate(func(answer string) error { _, err := read(answer); return err })))
	if err != nil {
		return nil, err
	}
	return read(typed)
}

func zoneLine(zone *time.Location) string { return "timezone: " + zone.String() }

// draft is the answers for one source so far.
type draft struct {
	connector sources.Connector
	name      string
	prompts   []sources.Prompt
	answers   []string
	streams   []string
	// zone is the config's. Nil is UTC.
	zone *time.Location
}

func newDraft(c sources.Connector) *draft {
	start := sources.Prompt{Key: "start_date", Title: "Start date", Help: "A date such as 2026-01-01, or an age such as 90d or 3mo"}
	d := &draft{connector: c, name: c.Type, prompts: append(slices.Clip(c.Prompts), start), streams: slices.Clone(c.Defaults.Streams)}
	d.answers = append(make([]string, len(c.Prompts)), "90d")
	return d
}

// entry quotes every answer, so that none can be read as anything but text.
func (d *draft) entry() entry {
	e := entry{name: d.name}
	if d.name != d.connector.Type {
		e.keys = "type: " + d.connector.Type + "\n"
	}
	for i, prompt := range d.prompts {
		answer := strings.TrimSpace(d.answers[i])
		if answer == "" {
			continue
		}
		if prompt.Secret && !config.HasReference(answer) {
			answer = e.conceal(d.name+"_"+prompt.Key, answer)
		}
		e.keys += fmt.Sprintf("%s: %s\n", prompt.Key, strconv.Quote(answer))
	}
	e.keys += fmt.Sprintf("streams: [%s]\n", strings.Join(d.streams, ", "))
	return e
}

func (d *draft) parse() (*config.Config, error) {
	return config.Parse([]byte(configOf(d.zone, d.entry())), ".", connectors)
}

// mistakeIn judges one answer by the rules of the config itself.
func (d *draft) mistakeIn(key string) error {
	_, err := d.parse()
	if invalid, ok := errors.AsType[*config.Error](err); ok {
		for _, mistake := range invalid.Mistakes {
			if why, found := strings.CutPrefix(mistake, fmt.Sprintf("sources.%s.%s: ", d.name, key)); found {
				return fmt.Errorf("%s: %s", key, why)
			}
		}
	}
	return nil
}

func (d *draft) groups() []*huh.Group {
	var fields []huh.Field
	for i, prompt := range d.prompts {
		if prompt.Choices != nil {
			fields = append(fields, huh.NewSelect[string]().Title(prompt.Title).Description(prompt.Help).Inline(true).Options(huh.NewOptions(prompt.Choices...)...).Value(&d.answers[i]))
			continue
		}
		input := huh.NewInput().Title(prompt.Title).Description(prompt.Help).Value(&d.answers[i]).Validate(func(answer string) error {
			d.answers[i] = answer
			if len(unsetIn(answer)) > 0 {
				return nil // It is asked for next.
			}
			return d.mistakeIn(prompt.Key)
		})
		if prompt.Secret {
			input.EchoMode(huh.EchoModePassword).Description(prompt.Help + "; or ${NAME} of an environment variable")
		}
		fields = append(fields, input)
	}
	var options []huh.Option[string]
	for _, stream := range config.Streams(d.connector) {
		options = append(options, huh.NewOption(ansi.Truncate(fmt.Sprintf("%-23s %s", stream.Name, stream.Doc), 70, "…"), stream.Name))
	}
	return []*huh.Group{huh.NewGroup(fields...).Title(titleOf(d.connector)), huh.NewGroup(pickSome(titleOf(d.connector)+" streams", &d.streams, options))}
}

func pickSome[T comparable](title string, picked *[]T, options []huh.Option[T]) huh.Field {
	const listHeight = 18
	return huh.NewMultiSelect[T]().Title(title).Value(picked).Options(options...).Height(min(len(options)+2, listHeight)).Validate(func(picked []T) error {
		if len(picked) == 0 {
			return errors.New("choose at least one, with space")
		}
		return nil
	})
}
