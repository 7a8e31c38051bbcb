package singer

import (
	"encoding/json"
	"regexp"
	"strings"

	"tapdeck/internal/keychain"
	"tapdeck/internal/secretname"
	"tapdeck/sources/internal/secret"
)

var urlPassword = regexp.MustCompile(`://[^/\s:@]*:([^\s]+)@`)

// looksSecret casts the widest net, since a tap may log any of its settings.
func looksSecret(name string) bool { return secretname.Mentioned(name) || secretname.Possible(name) }

// secrets are the values in the tap's config and arguments that look secret, and all that came from the keychain.
func (t tap) secrets() *secret.Set {
	found := &secret.Set{}
	for _, value := range keychain.Known() {
		found.Add(value)
	}
	var walk func(value any, isSecret bool)
	walk = func(value any, isSecret bool) {
		switch v := value.(type) {
		case map[string]any:
			for name, member := range v {
				walk(member, isSecret || looksSecret(name))
			}
		case []any:
			for _, item := range v {
				walk(item, isSecret)
			}
		case string:
			if password := urlPassword.FindStringSubmatch(v); password != nil {
				found.Add(password[1])
			}
			if isSecret {
				found.Add(v)
			}
		}
	}
	var config any
	_ = json.Unmarshal(t.readConfig(), &config)
	walk(config, false)
	for i, argument := range t.command[1:] {
		flag, value, joined := strings.Cut(argument, "=")
		if !joined {
			flag, value = t.command[i], argument
		}
		walk(value, (joined || strings.HasPrefix(flag, "-")) && looksSecret(flag))
	}
	return found
}
