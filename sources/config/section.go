package config

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"net/url"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"tapdeck/internal/parse"
)

// section is one map of the config. It implements sources.Options.
type section struct {
	// prefix is the dotted path of its keys.
	prefix string
	values map[string]any
	dir    string
	// asked are the keys that somebody knows; rejected, those already reported.
	asked, rejected []string
	mistakes        *[]string
	// harmless are the values that may be shown, by key.
	harmless map[string]string
	// branches are checked for unknown keys along with it.
	branches []*section
}

func (s *section) Reject(key, why string) {
	s.rejected = append(s.rejected, key)
	if mistake := fmt.Sprintf("%s%.60s: %s", s.prefix, key, why); !slices.Contains(*s.mistakes, mistake) {
		*s.mistakes = append(*s.mistakes, mistake)
	}
}

func (s *section) err() error {
	if len(*s.mistakes) == 0 {
		return nil
	}
	return &Error{Mistakes: *s.mistakes}
}

func (s *section) Keys() []string { return slices.Sorted(maps.Keys(s.values)) }

func (s *section) get(key string) any {
	if !slices.Contains(s.asked, key) {
		s.asked = append(s.asked, key)
	}
	return s.values[key]
}

func (s *section) rejectUnknown() {
	for _, key := range s.Keys() {
		if !slices.Contains(s.asked, key) {
			s.Reject(key, "is not a known key; "+parse.Suggest(key, s.asked))
		}
	}
	for _, branch := range s.branches {
		branch.rejectUnknown()
	}
}

func (s *section) section(key string) *section {
	value := s.get(key)
	values, isMap := value.(map[string]any)
	if !isMap && value != nil {
		s.Reject(key, "should hold keys with their values, indented below it")
	}
	return &section{prefix: s.prefix + key + ".", values: values, dir: s.dir, mistakes: s.mistakes}
}

// scalar fills in references. It does so after parsing, so a value cannot add keys.
func (s *section) scalar(key string, value any) string {
	text, isText := value.(string)
	if !isText && value != nil {
		s.Reject(key, "should be a single value")
	}
	return strings.TrimSpace(reference.ReplaceAllStringFunc(text, func(written string) string {
		value, err := resolve(written)
		if err != nil {
			s.Reject(key, err.Error())
		}
		return value
	}))
}

func (s *section) Text(key string) string {
	text := s.scalar(key, s.get(key))
	if slices.Contains(addressKeys, key) {
		addSecretsOfAddress(text, variablesIn(s.values[key]))
	}
	return text
}

func (s *section) Required(key string) string {
	text := s.Text(key)
	switch {
	case text == "" && !slices.Contains(s.rejected, key):
		s.Reject(key, "is required")
	case strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r == 0x7f }):
		s.Reject(key, "contains a line break or another control character; paste the value again")
	}
	return text
}

// parsed gives the fallback for a key that is missing or mistaken.
func parsed[T any](s *section, key string, fallback T, parse func(string) (T, error)) T {
	text := s.Text(key)
	if text == "" {
		s.understood(key, fallback)
		return fallback
	}
	value, err := parse(text)
	if err != nil {
		if s.fromKeychain(key) { // The error may quote it.
			err = errors.New("cannot use the secret that is stored under that name; store the right value there")
		}
		s.Reject(key, err.Error())
		return fallback
	}
	s.understood(key, value)
	return value
}

func (s *section) Choice(key string, choices ...string) string {
	return parsed(s, key, choices[0], func(text string) (string, error) {
		if choice := strings.ToLower(text); slices.Contains(choices, choice) {
			return choice, nil
		}
		return "", fmt.Errorf("%.40q is not one of %s", text, strings.TrimPrefix(strings.Join(choices, ", "), ", "))
	})
}

var groupedDigits = regexp.MustCompile(`^\d{1,3}([,_]\d{3})+$`)

func (s *section) Int(key string, fallback, least, most int) int {
	return parsed(s, key, fallback, func(text string) (int, error) {
		digits := text
		if groupedDigits.MatchString(text) {
			digits = strings.NewReplacer(",", "", "_", "").Replace(text)
		}
		n, err := strconv.Atoi(digits)
		if err != nil || n < least || n > most {
			return 0, fmt.Errorf("%.40q is not a whole number from %d to %d", text, least, most)
		}
		return n, nil
	})
}

func (s *section) Number(key string, fallback float64) float64 {
	return parsed(s, key, fallback, func(text string) (float64, error) {
		const most = 1e9
		n, err := strconv.ParseFloat(text, 64)
		if err != nil || math.IsNaN(n) || n <= 0 || n > most {
			return 0, fmt.Errorf("%.40q is not a number above 0 and up to %.0f", text, most)
		}
		return n, nil
	})
}

func (s *section) Bool(key string, fallback bool) bool {
	return parsed(s, key, fallback, func(text string) (bool, error) {
		switch strings.ToLower(text) {
		case "true", "yes", "on", "1":
			return true, nil
		case "false", "no", "off", "0":
			return false, nil
		default:
			return false, fmt.Errorf("%.40q is not true or false", text)
		}
	})
}

func (s *section) Duration(key string, fallback, least time.Duration) time.Duration {
	return parsed(s, key, fallback, func(text string) (time.Duration, error) {
		d, err := parse.Duration(text)
		if err == nil && d < least {
			err = fmt.Errorf("%.40q is less than %s", text, least)
		}
		return d, err
	})
}

func (s *section) List(key string) (list []string) {
	switch value := s.get(key).(type) {
	case nil:
		return nil
	case []any:
		for _, item := range value {
			list = append(list, s.scalar(key, item))
		}
	default:
		for item := range strings.SplitSeq(s.scalar(key, value), ",") {
			list = append(list, strings.TrimSpace(item))
		}
	}
	list = slices.DeleteFunc(list, func(item string) bool { return item == "" })
	if len(list) == 0 {
		if !slices.Contains(s.rejected, key) {
			s.Reject(key, "is an empty list; name something, or remove the key")
		}
		return nil
	}
	return list
}

func (s *section) Path(key string) string {
	path, err := parse.Path(s.Text(key))
	if err != nil {
		s.Reject(key, "starts with ~, but "+err.Error())
	}
	if path == "" || filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(s.dir, path)
}

func (s *section) Dir() string { return s.dir }

func (s *section) Endpoint(key string, pastedPaths ...string) *url.URL {
	return parsed(s, key, nil, func(text string) (*url.URL, error) { return parse.Endpoint(text, pastedPaths...) })
}

func (s *section) IsMap(key string) bool {
	_, isMap := s.get(key).(map[string]any)
	return isMap
}
