package config

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"tapdeck/internal/show"
	"tapdeck/sources"
)

// Setting is a key of a source as anybody may see it. Its JSON is kept in the file.
type Setting struct {
	Key   string `json:"key"`
	Value string `json:"value"`
	// Default means that the config leaves the key out.
	Default bool `json:"default,omitempty"`
}

// Describe reads the database's path and the sources' Shown settings. It overlooks mistakes, so it needs no credentials.
func Describe(path string, connectors []sources.Connector) (*Config, error) {
	top, err := openFile(path)
	if err != nil {
		return nil, err
	}
	cfg, listed := &Config{Path: path, Database: top.database(), Timezone: top.zone()}, top.section("sources")
	for _, name := range listed.Keys() {
		if s := readSource(listed, name, connectors, sharedExclusion{}, cfg.Timezone); s.Open != nil {
			cfg.Sources = append(cfg.Sources, Source{Name: s.Name, Type: s.Type, Shown: s.Shown})
		}
	}
	return cfg, nil
}

// understood notes a key's value if it is of a kind that cannot be a secret: a number, a time or a choice.
func (s *section) understood(key string, value any) {
	var text string
	switch v := value.(type) {
	case int, float64, bool, string:
		text = fmt.Sprint(v)
	case time.Duration:
		text = exactly(v)
	case sources.Rate:
		text = RateText(v)
	case sources.History:
		text = historyText(v)
	case time.Time:
		if v.IsZero() {
			return
		}
		text = "before " + v.Format(time.RFC3339)
	case sources.Start:
		text = AgeText(v)
		if !v.At.IsZero() {
			text = v.At.Format(time.RFC3339)
		}
	default:
		return
	}
	if s.harmless == nil {
		s.harmless = map[string]string{}
	}
	s.harmless[key] = text
}

// AgeText spells a start that is an age.
func AgeText(s sources.Start) string {
	switch {
	case s.Months == 0:
		return exactly(s.Age)
	case s.Age == 0:
		return fmt.Sprintf("%dmo", s.Months)
	default:
		return fmt.Sprintf("%dmo%s", s.Months, exactly(s.Age))
	}
}

// shown lists the keys that were asked for. Text, paths, addresses, lists and variables are never quoted.
func (s *section) shown() (settings []Setting) {
	for _, key := range slices.Sorted(slices.Values(s.asked)) {
		written := s.values[key]
		text, harmless := s.harmless[key]
		list, isList := written.([]any)
		switch {
		case written == nil && !harmless:
			continue
		case strings.Contains(fmt.Sprint(s.values[key]), privateMark):
			text = "(from a private file)"
		case s.fromKeychain(key):
			text = "(from the keychain)"
		case written != nil && HasReference(fmt.Sprint(written)):
			text = "(from the environment)"
		case slices.Contains(s.rejected, key):
			text = "(not valid)"
		case harmless:
		case isList:
			text = "(" + show.Plural(int64(len(list)), "value") + ")"
		default:
			text = "(set)"
		}
		settings = append(settings, Setting{Key: key, Value: text, Default: written == nil})
	}
	return settings
}

// RateText spells a rate as ParseRate reads it.
func RateText(r sources.Rate) string { return fmt.Sprintf("%d/%s", r.Calls, exactly(r.Per)) }

// exactly spells a duration as short as it goes without rounding.
func exactly(d time.Duration) string {
	const day = 24 * time.Hour
	if d >= day && d%day == 0 {
		return fmt.Sprintf("%dd", d/day)
	}
	return strings.NewReplacer("h0m0s", "h", "m0s", "m").Replace(d.String())
}
