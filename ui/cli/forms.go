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

	"github.com/charmbracelet/huh"
	"github.com/charmbracelet/x/ansi"
	"github.com/thlib/go-timezone-local/tzlocal"

	"tapdeck/internal/parse"
	"tapdeck/sources"
	"tapdeck/sources/config"
	"tapdeck/sources/rest"
)

var errSetUpLeft = errors.New("set-up was left, and nothing was written")

func runForm(ctx context.Context, groups ...*huh.Group) error {
	err := huh.NewForm(groups...).WithTheme(huh.ThemeBase16()).RunWithContext(ctx)
	if errors.Is(err, huh.ErrUserAborted) {
		return errSetUpLeft
	}
	return err
}

func titleOf(c sources.Connector) string { return strings.ToUpper(c.Type[:1]) + c.Type[1:] }

// askForSources returns none for the demo.
func askForSources(ctx context.Context) ([]sources.Connector, error) {
	offered := slices.DeleteFunc(slices.Clone(connectors), func(c sources.Connector) bool { return c.Prompts == nil })
	choices := [][]sources.Connector{nil}
	for _, c := range offered {
		choices = append(choices, []sources.Connector{c})
	}
	choices = append(choices, offered)
	options := []huh.Option[int]{huh.NewOption("Try the demo, which needs no account", 0)}
	for i, choice := range choices[1:] {
		var titles []string
		for _, c := range choice {
			titles = append(titles, titleOf(c))
		}
		options = append(options, huh.NewOption("Connect "+strings.Join(titles, " and "), i+1))
	}
	options, choices = append(options, huh.NewOption("Connect any JSON API, by probing its address", len(choices))), append(choices, []sources.Connector{rest.Connector})
	var picked int
	err := runForm(ctx, huh.NewGroup(huh.NewSelect[int]().Title("Welcome to tapdeck. Where would you like to start?").Options(options...).Value(&picked)))
	return choices[picked], err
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
	prompts   []sources.Prompt
	answers   []string
	streams   []string
	// zone is the config's. Nil is UTC.
	zone *time.Location
}

func newDraft(c sources.Connector) *draft {
	start := sources.Prompt{Key: "start_date", Title: "Start date", Help: "A date such as 2026-01-01, or an age such as 90d or 3mo"}
	d := &draft{connector: c, prompts: append(slices.Clip(c.Prompts), start), streams: slices.Clone(c.Defaults.Streams)}
	d.answers = append(make([]string, len(c.Prompts)), "90d")
	return d
}

// yaml quotes every answer, so that none can be read as anything but text.
func (d *draft) yaml() string {
	text := "  " + d.connector.Type + ":\n"
	for i, prompt := range d.prompts {
		if answer := strings.TrimSpace(d.answers[i]); answer != "" {
			text += fmt.Sprintf("    %s: %s\n", prompt.Key, strconv.Quote(answer))
		}
	}
	return text + fmt.Sprintf("    streams: [%s]\n", strings.Join(d.streams, ", "))
}

func (d *draft) parse() (*config.Config, error) {
	return config.Parse([]byte(zoneLine(d.zone)+"\nsources:\n"+d.yaml()), ".", connectors)
}

// mistakeIn judges one answer by the rules of the config itself.
func (d *draft) mistakeIn(key string) error {
	_, err := d.parse()
	if invalid, ok := errors.AsType[*config.Error](err); ok {
		for _, mistake := range invalid.Mistakes {
			if why, found := strings.CutPrefix(mistake, fmt.Sprintf("sources.%s.%s: ", d.connector.Type, key)); found {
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
	const listHeight = 18
	streams := huh.NewMultiSelect[string]().Title(titleOf(d.connector) + " streams").Value(&d.streams).Options(options...).Height(listHeight).Validate(func(names []string) error {
		if len(names) == 0 {
			return errors.New("choose at least one")
		}
		return nil
	})
	return []*huh.Group{huh.NewGroup(fields...).Title(titleOf(d.connector)), huh.NewGroup(streams)}
}
