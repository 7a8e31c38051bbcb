// Package question turns what a user asks of one stream into a question for the engine, and words the answer, for the command line and the app alike.
package question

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

// usualSpan is how far back from its end a question without a start goes.
const usualSpan = 90

// Asked is a question as it was typed. Since and Until may be empty.
type Asked struct {
	Since, Until string
	Set          []config.Change
	Fresh        bool
}

// Put is a question that has been checked as far as that can be done without a call.
type Put struct {
	sync.Extract
	// Config is the source as the question has it, and Table the full name of the stream that answers.
	Config config.Source
	Table  string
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

// Of puts the question to one of a source's streams, which is named without its prefix.
func (a Asked) Of(source config.Source, stream string, now time.Time) (put Put, err error) {
	if sources.IsGlob(stream) {
		return put, fmt.Errorf("%s_%s stands for several streams; name one, as `tapdeck streams` lists them", source.Name, stream)
	}
	changes, err := a.takeDates()
	if err != nil {
		return put, err
	}
	dates, err := a.dates(now.In(source.Timezone))
	if err != nil {
		return put, err
	}
	stream = source.Answering(stream, changes)
	if put.Config, err = source.ForExtract(stream, append(changes, dates...)...); err != nil {
		return put, err
	}
	for _, s := range put.Config.Open(sources.Env{}).Streams {
		switch {
		case s.Members != nil:
			return put, errors.New("a tap cannot be asked for a part of its rows; sync it, and use `tapdeck query`")
		case s.Name == stream && s.TimeColumn == "" && a.Since+a.Until != "":
			return put, fmt.Errorf("%s_%s has no column of times, so dates cannot narrow it", source.Name, stream)
		}
	}
	put.Table = source.Name + "_" + stream
	put.Extract = sync.Extract{Source: sync.Source{Name: source.Name, Settings: put.Config.Settings, Open: put.Config.Open}, Dated: a.Since != "", Fresh: a.Fresh}
	return put, nil
}

// takeDates moves start_date and end_date to Since and Until, and returns the other keys.
func (a *Asked) takeDates() (others []config.Change, err error) {
	a.Since, a.Until = strings.TrimSpace(a.Since), strings.TrimSpace(a.Until)
	for _, change := range a.Set {
		switch date := map[string]*string{"start_date": &a.Since, "end_date": &a.Until}[change.Key]; {
		case date == nil:
			others = append(others, change)
		case *date != "" || len(change.Values) != 1:
			return nil, fmt.Errorf("%s is given twice", change.Key)
		default:
			*date = change.Values[0]
		}
	}
	return others, nil
}

func (a Asked) dates(now time.Time) (changes []config.Change, err error) {
	var end time.Time
	since := a.Since
	if a.Until != "" {
		if end, err = parse.End(a.Until, now.Location()); err != nil {
			return nil, fmt.Errorf("until: %w", err)
		}
		changes = append(changes, config.Change{Key: "end_date", Values: []string{a.Until}})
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
		return nil, fmt.Errorf("until: %.40s lies before the start, %.40s", a.Until, since)
	}
	return append(changes, config.Change{Key: "start_date", Values: []string{since}}), nil
}
