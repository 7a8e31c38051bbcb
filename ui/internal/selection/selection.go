// Package selection turns the dates and keys that a user types into an extract for the engine, for the command line and the app alike.
package selection

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"tapdeck/internal/parse"
	"tapdeck/sources"
	"tapdeck/sources/config"
	"tapdeck/sync"
)

// usualSpan is how far back from its end an extract without a start goes.
const usualSpan = 90

// Form is an extract as it was typed. Since and Until may be empty.
type Form struct {
	Since, Until string
	Set          []config.Change
	Fresh        bool
}

// Checked is an extract that has been checked as far as that can be done without a call.
type Checked struct {
	sync.Extract
	// Config is the source as the extract selects it, and Table the full name of the stream that answers.
	Config config.Source
	Table  string
}

// ForEngine is a configured source as the engine takes it.
func ForEngine(s config.Source) sync.Source {
	return sync.Source{Name: s.Name, Settings: s.Settings, Open: s.Open}
}

// Assignments reads KEY=VALUE. A key that is repeated takes a list, whose items may then hold commas.
func Assignments(typed []string) (changes []config.Change, err error) {
	for _, assignment := range typed {
		key, value, found := strings.Cut(assignment, "=")
		key, value = strings.ReplaceAll(strings.ToLower(strings.TrimSpace(key)), "-", "_"), strings.TrimSpace(value)
		if !found || key == "" || value == "" {
			return nil, fmt.Errorf("takes KEY=VALUE, not %.40q", assignment)
		}
		if at := slices.IndexFunc(changes, func(c config.Change) bool { return c.Key == key }); at >= 0 {
			changes[at].Values = append(changes[at].Values, value)
		} else {
			changes = append(changes, config.Change{Key: key, Values: []string{value}})
		}
	}
	return changes, nil
}

// Check applies the form to one of a source's streams, which is named without its prefix.
func (f Form) Check(source config.Source, stream string, now time.Time) (checked Checked, err error) {
	if sources.IsGlob(stream) {
		return checked, fmt.Errorf("%s_%s stands for several streams; name one, as `tapdeck streams` lists them", source.Name, stream)
	}
	changes, err := f.takeDates()
	if err != nil {
		return checked, err
	}
	dates, err := f.dates(now.In(source.Timezone))
	if err != nil {
		return checked, err
	}
	stream = source.Answering(stream, changes)
	if checked.Config, err = source.ForExtract(stream, append(changes, dates...)...); err != nil {
		return checked, err
	}
	for _, s := range checked.Config.Open(sources.Env{}).Streams {
		switch {
		case s.Members != nil:
			return checked, errors.New("a tap cannot be asked for a part of its rows; sync it, and use `tapdeck query`")
		case s.Name == stream && s.TimeColumn == "" && f.Since+f.Until != "":
			return checked, fmt.Errorf("%s_%s has no column of times, so dates cannot narrow it", source.Name, stream)
		}
	}
	checked.Table = source.Name + "_" + stream
	checked.Extract = sync.Extract{Source: ForEngine(checked.Config), Dated: f.Since != "", Fresh: f.Fresh}
	return checked, nil
}

// takeDates moves start_date and end_date to Since and Until, and returns the other keys.
func (f *Form) takeDates() (others []config.Change, err error) {
	f.Since, f.Until = strings.TrimSpace(f.Since), strings.TrimSpace(f.Until)
	for _, change := range f.Set {
		switch date := map[string]*string{"start_date": &f.Since, "end_date": &f.Until}[change.Key]; {
		case date == nil:
			others = append(others, change)
		case *date != "" || len(change.Values) != 1:
			return nil, fmt.Errorf("%s is given twice; give it once", change.Key)
		default:
			*date = change.Values[0]
		}
	}
	return others, nil
}

func (f Form) dates(now time.Time) (changes []config.Change, err error) {
	var end time.Time
	since := f.Since
	if f.Until != "" {
		if end, err = parse.End(f.Until, now.Location()); err != nil {
			return nil, fmt.Errorf("until: %w", err)
		}
		changes = append(changes, config.Change{Key: "end_date", Values: []string{f.Until}})
		if since == "" && end.Before(now) {
			since = parse.FromWall(parse.Wall(end.In(now.Location())).AddDate(0, 0, -usualSpan), now.Location()).Format(time.RFC3339)
		}
	}
	if since == "" {
		return changes, nil
	}
	start, err := config.ParseStart(since, now.Location())
	if err != nil {
		return nil, fmt.Errorf("since: %w", err)
	}
	switch from := start.From(now); {
	case from.After(now):
		return nil, fmt.Errorf("since: %.40s lies in the future", since)
	case !end.IsZero() && !from.Before(end):
		return nil, fmt.Errorf("until: %.40s lies before the start, %.40s", f.Until, since)
	}
	return append(changes, config.Change{Key: "start_date", Values: []string{since}}), nil
}
