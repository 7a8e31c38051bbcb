package rest

import (
	"encoding/base64"
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"tapdeck/internal/secret"
	"tapdeck/internal/secretname"
	"tapdeck/sources"
)

func addPossibleSecrets(values ...string) {
	for _, v := range values {
		secret.AddPossible(strings.TrimSpace(v))
	}
}

// addSecretsOfParams adds those that come from a variable or are named like a credential.
func addSecretsOfParams(params []sources.Pair) {
	for _, p := range params {
		addPossibleSecrets(p.Variables...)
		if !placeholder.MatchString(p.Value) {
			secret.AddNamed(p.Name, p.Value)
		}
	}
}

// addSecretsOfHeader also looks behind a word that says what follows, as in "Bearer …" or "session=…".
func addSecretsOfHeader(h sources.Pair) {
	addPossibleSecrets(h.Variables...)
	if secretname.HarmlessHeader(h.Name) {
		return
	}
	credential := h.Value[len(headerScheme.FindString(h.Value)):]
	addPossibleSecrets(credential)
	secret.AddNamed(h.Name, strings.Trim(credential, `"`))
	if len(h.Variables) == 1 {
		secret.AddNamed(h.Name, strings.TrimSpace(h.Variables[0]))
	}
	if login, err := base64.StdEncoding.DecodeString(credential); err == nil && strings.HasPrefix(h.Value, "Basic ") {
		user, password, _ := strings.Cut(string(login), ":")
		addSecretsOfLogin(user, password)
	}
}

var headerScheme = regexp.MustCompile(`^([\w-]+ +)?([A-Za-z_]{1,15}=\b)?`)

// addSecretsOfLogin allows for servers that take their key as the user, with a fixed word or nothing as the password.
func addSecretsOfLogin(user, password string) {
	const shortestKey = 16
	secret.Add(basicOf(user, password))
	if len(user) > len(password) {
		secret.AddPossible(user)
	}
	if len(user) >= shortestKey && (len(password) <= 1 || (secret.LooksRandom(user) && len(password) < shortestKey)) {
		secret.Add(user)
	}
	if !slices.Contains([]string{"api_token", "x-oauth-basic"}, password) {
		secret.Add(password)
	}
}

// addSecretsOfBody adds the values that are named like a credential, at any depth. An item has the name of its array.
func addSecretsOfBody(name string, v json.RawMessage) {
	var members map[string]json.RawMessage
	var items []json.RawMessage
	switch {
	case json.Unmarshal(v, &members) == nil:
		for name, member := range members {
			addSecretsOfBody(name, member)
		}
	case json.Unmarshal(v, &items) == nil:
		for _, item := range items {
			addSecretsOfBody(name, item)
		}
	case !placeholder.MatchString(textOf(v)):
		secret.AddNamed(name, textOf(v))
	}
}
