package singer

import (
	"bytes"
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"tapdeck/internal/secret"
	"tapdeck/internal/secretname"
)

var urlPassword = regexp.MustCompile(`://[^/\s:@]*:([^\s]+)@`)

// credentials are a tap's, by where its config or its command has them.
type credentials map[string]string

// addSecrets adds what looks secret in the tap's config and arguments. It casts a wide net, since a tap may log any of its settings.
func (t tap) addSecrets() credentials {
	found := credentials{}
	var config any
	decoder := json.NewDecoder(bytes.NewReader(t.readConfig()))
	decoder.UseNumber()
	_ = decoder.Decode(&config)
	found.add(config, "config", "", false)
	for i, argument := range t.command[1:] {
		flag, value, joined := strings.Cut(argument, "=")
		if !joined {
			flag, value = t.command[i], argument
		}
		if !joined && !strings.HasPrefix(flag, "-") {
			flag = ""
		}
		found.add(value, "command."+strconv.Itoa(i), flag, false)
	}
	return found
}

func (c credentials) add(value any, place, name string, possible bool) {
	possible = possible || secretname.Mentioned(name) || secretname.Possible(name)
	switch v := value.(type) {
	case map[string]any:
		for name, member := range v {
			c.add(member, place+"."+name, name, possible)
		}
	case []any:
		for i, item := range v {
			c.add(item, place+"."+strconv.Itoa(i), name, possible)
		}
	case json.Number:
		secret.AddNamed(name, v.String())
	case string:
		if password := urlPassword.FindStringSubmatch(v); password != nil {
			c[place] = password[1]
			secret.Add(password[1])
		} else if secretname.Credential(name) {
			c[place] = v
			secret.Add(v)
		}
		if possible {
			secret.AddPossible(v)
		}
	}
}

// seal puts, for each credential in a state, the name of its place. The tap may need it back, so it cannot just go.
func (c credentials) seal(state []byte) []byte {
	for _, place := range slices.Sorted(maps.Keys(c)) {
		if secret.Distinct(c[place]) {
			state = bytes.ReplaceAll(state, inJSON(c[place]), placeholder(place))
		}
	}
	return state
}

// unseal gives a saved state the credentials as they are now.
func (c credentials) unseal(state []byte) []byte {
	for place, value := range c {
		if bytes.Contains(state, placeholder(place)) {
			state = bytes.ReplaceAll(state, placeholder(place), inJSON(value))
		}
	}
	return state
}

func placeholder(place string) []byte { return inJSON(secret.Redacted + "(" + place + ")") }

func inJSON(text string) []byte {
	var encoded bytes.Buffer
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(text)
	return encoded.Bytes()[1 : encoded.Len()-len("\"\n")]
}
