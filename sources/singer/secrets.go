package singer

import (
	"encoding/json"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

var (
	secretName  = regexp.MustCompile(`(?i)secret|token|passw|pwd|key|credential|auth`)
	urlPassword = regexp.MustCompile(`://[^/\s:@]*:([^\s]+)@`)
)

// secrets are the values in the tap's config and arguments that look secret, longest first,
// in the spellings that a log would have.
func (t tap) secrets() []string {
	var found []string
	var walk func(value any, secret bool)
	walk = func(value any, secret bool) {
		switch v := value.(type) {
		case map[string]any:
			for name, member := range v {
				walk(member, secret || secretName.MatchString(name))
			}
		case []any:
			for _, item := range v {
				walk(item, secret)
			}
		case string:
			if password := urlPassword.FindStringSubmatch(v); password != nil {
				found = append(found, password[1])
			}
			if quoted := strconv.Quote(v); secret {
				found = append(append(found, url.QueryEscape(v), quoted[1:len(quoted)-1]), strings.FieldsFunc(v, func(r rune) bool { return r == '\n' || r == '\r' })...)
			}
		}
	}
	var config any
	text, _ := os.ReadFile(t.configPath) // The tap reports a config that it cannot read.
	_ = json.Unmarshal(text, &config)
	walk(config, false)
	for i, argument := range t.command[1:] {
		flag, value, joined := strings.Cut(argument, "=")
		if !joined {
			flag, value = t.command[i], argument
		}
		walk(value, (joined || strings.HasPrefix(flag, "-")) && secretName.MatchString(flag))
	}
	const shortest = 4
	found = slices.DeleteFunc(found, func(secret string) bool { return len(secret) < shortest })
	slices.SortFunc(found, func(a, b string) int { return len(b) - len(a) })
	return found
}
