package extract

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"tapdeck/internal/parse"
	"tapdeck/internal/show"
	"tapdeck/sources"
	"tapdeck/sources/config"
	"tapdeck/storage/export"
	"tapdeck/sync"
	"tapdeck/ui/internal/kit"
	"tapdeck/ui/internal/selection"
)

// The fields that every form has. The others are a source's selectors.
const (
	streamKey = "stream"
	sinceKey  = "since"
	untilKey  = "until"
	outputKey = "output"
)

type field struct {
	key, title string
	// otherwise is what holds while the field is empty, and inSync what the sync has in its place.
	otherwise, inSync string
	selector          *sources.Selector
}

func fieldsOf(s subject) []field {
	settings := s.source.Settings
	since, until := field{key: sinceKey, title: "Since", otherwise: "any time"}, field{key: untilKey, title: "Until", otherwise: "now"}
	if s.Kind == sources.Windowed {
		start := cmp.Or(settings.Starts[s.bare()], settings.Start)
		since.otherwise, since.inSync = "the last 90 days up to Until", show.From(start.At, s.source.Timezone)
		if start.At.IsZero() {
			since.inSync = config.AgeText(start) + " back"
		}
	}
	if !settings.End.IsZero() {
		until.inSync = show.Through(settings.End, s.source.Timezone)
	}
	fields := []field{{key: streamKey, title: "Stream", inSync: "on"}, since, until}
	if s.State == sync.Off {
		fields[0].inSync = "off"
	}
	for _, selector := range s.source.Selectors(s.bare()) {
		f := field{key: selector.Key, title: selector.Title, otherwise: "all", selector: &selector}
		if selector.Single {
			f.otherwise = "not set"
		}
		if selector.Narrows(s.bare()) {
			f.inSync = cmp.Or(strings.Join(s.source.Values(f.key), ", "), f.otherwise)
		}
		fields = append(fields, f)
	}
	return append(fields, field{key: outputKey, title: "Output", otherwise: s.Name + ".xlsx"})
}

func (v *view) text(key string) string { return strings.Join(v.values[key], ", ") }

func (v *view) output(s subject) string { return cmp.Or(v.text(outputKey), s.Name+".xlsx") }

func (v *view) set(key string, values ...string) {
	v.values[key] = slices.DeleteFunc(values, func(value string) bool { return value == "" })
	if len(v.values[key]) == 0 {
		delete(v.values, key)
	}
}

func (v *view) edit(s subject, f field) {
	prompt := func(example string, check func(string) error) {
		v.host.Ask(f.title+":", v.text(f.key), kit.Prompt{Example: example, Submit: func(text string) (err error) {
			text = strings.TrimSpace(text)
			if text != "" {
				err = check(text)
			}
			if err == nil {
				v.set(f.key, text)
			}
			return err
		}})
	}
	switch f.key {
	case streamKey:
		var choices []sources.Choice
		for _, one := range v.streams() {
			choices = append(choices, sources.Choice{Value: one.Name, Label: one.Doc})
		}
		v.picker = newPicker("Stream", []string{s.Name}, true, func(picked []string) { v.stream = picked[0] })
		v.picker.offer(choices)
	case sinceKey:
		prompt("2026-11-01, or an age such as 30d or 3mo", func(text string) error { return errorOf(config.ParseStart(text, s.source.Timezone)) })
	case untilKey:
		prompt("2026-11-30, which is included", func(text string) error { return errorOf(parse.End(text, s.source.Timezone)) })
	case outputKey:
		prompt(s.Name+".xlsx", func(text string) error {
			_, _, err := export.Destination(text)
			return err
		})
	default:
		v.pick(s, f)
	}
}

func errorOf[Value any](_ Value, err error) error { return err }

// pick offers what the account has. Where it cannot say, the values are typed.
func (v *view) pick(s subject, f field) {
	p := newPicker(f.title, v.values[f.key], f.selector.Single, func(picked []string) { v.set(f.key, picked...) })
	v.picker = p
	kit.Start(v.host, &v.asking, "Asking the account", func(ctx context.Context) (choices []sources.Choice, err error) {
		for _, value := range f.selector.Choices {
			choices = append(choices, sources.Choice{Value: value})
		}
		if choices == nil {
			return v.engine.Choices(ctx, s.Source, f.key)
		}
		return choices, nil
	}, func(choices []sources.Choice, err error) {
		if err == nil && len(choices) > 0 {
			p.offer(choices)
			return
		}
		v.picker = nil
		if err != nil {
			v.fail("No list to choose from", err)
		}
		v.host.Ask(f.title+":", v.text(f.key), kit.Prompt{Submit: func(text string) error {
			values := []string{text}
			if !f.selector.Single {
				values = strings.Split(text, ",")
			}
			for i := range values {
				values[i] = strings.TrimSpace(values[i])
			}
			v.set(f.key, values...)
			return nil
		}})
	})
}

func (v *view) change(f field) config.Change {
	return config.Change{Key: f.key, Values: v.values[f.key], List: !f.selector.Single}
}

func (v *view) form(s subject) selection.Form {
	asked := selection.Form{Since: v.text(sinceKey), Until: v.text(untilKey)}
	for _, f := range fieldsOf(s) {
		if f.selector != nil && v.values[f.key] != nil {
			asked.Set = append(asked.Set, v.change(f))
		}
	}
	return asked
}

// command would repeat the form. Its lines break between flags.
func (v *view) command(s subject, width int) []string {
	lines, asked := []string{" tapdeck extract " + show.Clean(s.Name)}, v.form(s)
	flag := func(name, value string) {
		const continued = ` \`
		switch last, word := &lines[len(lines)-1], " --"+name+" "+kit.ShellWord(show.Clean(value)); {
		case value == "":
		case kit.Cells(*last+word+continued) < width:
			*last += word
		default:
			*last += continued
			lines = append(lines, "  "+word)
		}
	}
	flag(sinceKey, asked.Since)
	flag(untilKey, asked.Until)
	for _, change := range asked.Set {
		values := change.Values
		if len(values) == 1 && change.List && strings.Contains(values[0], ",") {
			values = slices.Repeat(values, 2) // Only in a list is a comma part of a name.
		}
		for _, value := range values {
			flag("set", change.Key+"="+value)
		}
	}
	flag(outputKey, v.output(s))
	return lines
}
