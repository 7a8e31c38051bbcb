package config

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"tapdeck/internal/parse"
	"tapdeck/sources"
)

// syncKeys say what a sync reads, besides a connector's own selectors.
var syncKeys = []string{"streams", "start_date", "start_dates", "end_date"}

// paceKeys are the shared keys that say only how fast and how patiently a source is read.
var paceKeys = []string{"request_timeout", "retry_delay", "max_retries", "concurrency", "rate_limit", "interval"}

// origin is what a Source was read from.
type origin struct {
	key, dir   string
	values     map[string]any
	excluded   []string
	zone       *time.Location
	connectors []sources.Connector
	selectors  []sources.Selector
}

// Selectors are the keys that can narrow an extract of one of the source's streams.
func (s Source) Selectors(stream string) []sources.Selector {
	return slices.DeleteFunc(slices.Clone(s.origin.selectors), func(one sources.Selector) bool { return !one.Narrows(stream) && one.Instead[stream] == "" })
}

// Answering is the stream that an extract of another reads, given its keys.
func (s Source) Answering(stream string, changes []Change) string {
	for _, one := range s.origin.selectors {
		if one.Instead[stream] != "" && slices.ContainsFunc(changes, func(c Change) bool { return c.Key == one.Key }) {
			return one.Instead[stream]
		}
	}
	return stream
}

// Values is what the config gives a key, which may be a list.
func (s Source) Values(key string) []string {
	return (&section{values: s.origin.values, mistakes: new([]string)}).List(key)
}

// ForExtract is the source with nothing of what the config selects, but one stream and the given keys.
// How to reach it, its pace, its budgets and its excluded fields stay.
func (s Source) ForExtract(stream string, changes ...Change) (Source, error) {
	o := s.copyOfOrigin()
	for _, key := range syncKeys {
		delete(o.values, key)
	}
	for _, selector := range o.selectors {
		delete(o.values, selector.Key)
	}
	var mistakes []string
	for _, change := range changes {
		if why := o.whyNot(s.Type, stream, change.Key); why != "" {
			mistakes = append(mistakes, fmt.Sprintf("%.60s: %s", change.Key, why))
		}
		setValue(o.values, strings.Split(change.Key, "."), change)
	}
	o.values["streams"] = stream
	return o.read("the extract", mistakes)
}

// With is the source as it would be once Edit had made the changes.
func (s Source) With(changes ...Change) (Source, error) {
	o := s.copyOfOrigin()
	for _, change := range changes {
		setValue(o.values, strings.Split(change.Key, "."), change)
	}
	return o.read("the change", nil)
}

func (s Source) copyOfOrigin() origin {
	o := *s.origin
	o.values, o.excluded, o.zone = maps.Clone(o.values), s.Settings.Exclude, s.Timezone
	return o
}

func (o origin) read(what string, mistakes []string) (Source, error) {
	listed := &section{values: map[string]any{o.key: o.values}, dir: o.dir, mistakes: new([]string)}
	varied := readSource(listed, o.key, o.connectors, sharedExclusion{fields: o.excluded}, o.zone)
	for _, mistake := range *listed.mistakes {
		mistakes = append(mistakes, strings.TrimPrefix(mistake, o.key+"."))
	}
	if mistakes != nil {
		return varied, &Error{Path: what, Mistakes: mistakes}
	}
	return varied, nil
}

// whyNot is for a key that would be taken and then change nothing, so that more rows came than were asked for, or that would change too much.
func (o origin) whyNot(kind, stream, key string) string {
	if root, _, _ := strings.Cut(key, "."); root == "type" || root == "streams" || root == "start_dates" {
		return "has no place in an extract of one stream"
	} else if root == "resources" || root == "params" {
		return "would mix other rows into the stream's table; add a resource for them to the config"
	}
	if key == "exclude_fields" || key == "lag" || strings.HasPrefix(key+".", historyKey+".") {
		return "would change what the file holds for the sync too, so only the config can set it"
	}
	at := slices.IndexFunc(o.selectors, func(s sources.Selector) bool { return s.Key == key })
	if at < 0 && o.saysWhereFrom(kind, key) {
		return "could read another account into this source's tables; give that account a source of its own in the config"
	}
	if at < 0 || o.selectors[at].Narrows(stream) {
		return ""
	}
	why := fmt.Sprintf("narrows %s, not %s", strings.Join(o.selectors[at].Streams, ", "), stream)
	var fitting []string
	for _, s := range o.selectors {
		if s.Narrows(stream) {
			fitting = append(fitting, s.Key)
		}
	}
	if fitting != nil {
		why += "; " + parse.Suggest(key, fitting)
	}
	return why
}

// saysWhereFrom is true of the keys by which set-up reaches an account. Of a connector without set-up, any key of its own may be one.
func (o origin) saysWhereFrom(kind, key string) bool {
	root, _, _ := strings.Cut(key, ".")
	if slices.Contains(paceKeys, root) || slices.Contains(syncKeys, root) {
		return false
	}
	prompts := o.connectors[slices.IndexFunc(o.connectors, func(c sources.Connector) bool { return c.Type == kind })].Prompts
	return len(prompts) == 0 || slices.ContainsFunc(prompts, func(p sources.Prompt) bool { return p.Key == root })
}

// setValue copies each map on its way, since another Source may share them.
func setValue(values map[string]any, path []string, change Change) {
	key := path[0]
	switch {
	case len(path) > 1:
		inner := map[string]any{}
		if standing, isMap := values[key].(map[string]any); isMap {
			maps.Copy(inner, standing)
		}
		setValue(inner, path[1:], change)
		values[key] = inner
	case len(change.Values) == 0:
		delete(values, key)
	case !change.isList():
		values[key] = change.Values[0]
	default:
		items := make([]any, len(change.Values))
		for i, value := range change.Values {
			items[i] = value
		}
		values[key] = items
	}
}
