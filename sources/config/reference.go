package config

import (
	"errors"
	"fmt"
	"os"
	"regexp"
	"strings"

	"tapdeck/internal/keychain"
)

const keychainMark = "${keychain:"

// reference is ${NAME} of the environment, or ${keychain:NAME}.
var reference = regexp.MustCompile(`\$\{(\w+|keychain:[^}]*)\}`)

// HasReference reports text that takes something from the environment or the keychain.
func HasReference(text string) bool { return reference.MatchString(text) }

// KeychainReference is how a config names a secret in the keychain.
func KeychainReference(name string) string { return keychainMark + name + "}" }

func (s *section) fromKeychain(key string) bool {
	return strings.Contains(fmt.Sprint(s.values[key]), keychainMark)
}

// resolve returns the value of one reference. Its error follows a key's name.
func resolve(written string) (string, error) {
	name, inKeychain := strings.CutPrefix(strings.TrimSuffix(written, "}"), keychainMark)
	if !inKeychain {
		name = strings.TrimPrefix(name, "${")
		if value, set := os.LookupEnv(name); set {
			return value, nil
		}
		return "", errors.New("needs the environment variable " + name + ", which is not set")
	}
	name = strings.TrimSpace(name)
	secret, err := keychain.Get(name)
	switch {
	case errors.Is(err, keychain.ErrMissing):
		err = fmt.Errorf("needs %s, which is not in the keychain; store it with `tapdeck keychain set %[1]s`", name)
	case errors.Is(err, keychain.ErrUnavailable):
		err = fmt.Errorf("needs %s from the keychain, but %w; use ${NAME} of an environment variable, or the secret itself", name, err)
	}
	return secret, err
}
