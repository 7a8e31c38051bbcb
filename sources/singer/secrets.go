package singer

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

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
	for i, a := range t.arguments() {
		found.add(a.value, "command."+strconv.Itoa(i), a.flag, false)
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
		if !secret.Distinct(c[place]) {
			continue
		}
		for _, s := range spellings(c[place]) {
			state = bytes.ReplaceAll(state, []byte(s.text), placeholder(place+s.name))
		}
	}
	return state
}

// unseal gives a saved state the credentials as they are now.
func (c credentials) unseal(state []byte) []byte {
	for place, value := range c {
		for _, s := range spellings(value) {
			state = bytes.ReplaceAll(state, placeholder(place+s.name), []byte(s.text))
		}
	}
	return state
}

// spelling is a credential as a state's JSON may have it. Its name goes into the saved state.
type spelling struct{ name, text string }

var percentEscape = regexp.MustCompile(`%[\dA-F]{2}`)

func spellings(value string) []spelling {
	plain, query := string(inJSON(value)), url.QueryEscape(value)
	path := strings.ReplaceAll(query, "+", "%20")
	forHTML, _ := json.Marshal(value)
	var ascii strings.Builder
	for _, unit := range utf16.Encode([]rune(plain)) {
		if unit < utf8.RuneSelf {
			ascii.WriteRune(rune(unit))
		} else {
			fmt.Fprintf(&ascii, `\u%04x`, unit)
		}
	}
	return []spelling{
		{"", plain},
		{" as ascii", ascii.String()},
		{" as html-safe", string(forHTML[1 : len(forHTML)-1])},
		{" as slash-safe", strings.ReplaceAll(plain, "/", `\/`)},
		{" as query", query},
		{" as lower query", percentEscape.ReplaceAllStringFunc(query, strings.ToLower)},
		{" as query twice", url.QueryEscape(query)},
		{" as segment", path},
		{" as path", strings.ReplaceAll(path, "%2F", "/")},
		{" as component", strings.NewReplacer("%21", "!", "%27", "'", "%28", "(", "%29", ")", "%2A", "*").Replace(path)},
		{" as base64", base64.StdEncoding.EncodeToString([]byte(value))},
	}
}

func placeholder(place string) []byte { return inJSON(secret.Redacted + "(" + place + ")") }

func inJSON(text string) []byte {
	var encoded bytes.Buffer
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(text)
	return encoded.Bytes()[1 : encoded.Len()-len("\"\n")]
}
