package config

import (
	"errors"
	"fmt"
	"os"
	"regexp"
	"strings"

	"tapdeck/internal/keychain"
	"tapdeck/internal/secret"
)

const keychainMark = "${keychain:"

// reference is ${NAME} of the environment, ${keychain:NAME} or ${private:NAME}.
var reference = regexp.MustCompile(`\$\{(\w+|(?:keychain|private):[^}]*)\}`)

// HasReference reports text that takes something from the environment or the keychain.
func HasReference(text string) bool { return reference.MatchString(text) }

// KeychainReference is how a config names a secret in the keychain.
func KeychainReference(name string) string { return keychainMark + name + "}" }

func (s *section) fromKeychain(key string) bool {
	text := fmt.Sprint(s.values[key])
	return strings.Contains(text, keychainMark) || strings.Contains(text, privateMark)
}

// resolve returns the value of one reference. Its error follows a key's name.
func resolve(written string) (string, error) {
	if name, private := strings.CutPrefix(strings.TrimSuffix(written, "}"), privateMark); private {
		value, err := readPrivate(name)
		value = strings.TrimSpace(value)
		secret.AddPossible(value)
		secret.AddVariable(name, value)
		return value, err
	}
	name, inKeychain := strings.CutPrefix(strings.TrimSuffix(written, "}"), keychainMark)
	if !inKeychain {
		name = strings.TrimPrefix(name, "${")
		if value, set := os.LookupEnv(name); set {
			secret.AddVariable(name, strings.TrimSpace(value))
			return value, nil
		}
		return "", errors.New("needs the environment variable " + name + ", which is not set; export it, or write the value itself")
	}
	name = strings.TrimSpace(name)
	value, err := keychain.Get(name)
	secret.AddPossible(strings.TrimSpace(value))
	secret.AddVariable(name, strings.TrimSpace(value))
	switch {
	case errors.Is(err, keychain.ErrMissing):
		err = fmt.Errorf("needs %s, which is not in the keychain; store it with `tapdeck keychain set %[1]s`", name)
	case errors.Is(err, keychain.ErrUnavailable):
		err = fmt.Errorf("needs %s from the keychain, but %w; use ${NAME} of an environment variable, or the secret itself", name, err)
	}
	return value, err
}

// addressKeys hold an address, or a part of one.
var addressKeys = []string{"endpoint", "token_url", "path"}

var (
	addressPart = regexp.MustCompile(`[\w+-]{20,}`)
	mixedCase   = regexp.MustCompile(`([a-z\d][A-Z]{2}.*){3}`)
)

// addSecretsOfAddress adds what looks like a token after the host, and what variables have put there unless it reads like a name.
func addSecretsOfAddress(address string, variables []string) {
	const longestName = 20
	if _, afterScheme, isWhole := strings.Cut(address, "://"); isWhole {
		_, address, _ = strings.Cut(afterScheme, "/")
	}
	path, _, _ := strings.Cut(address, "?") // Parameters have names to go by.
	for _, part := range addressPart.FindAllString(path, -1) {
		if (secret.LooksRandom(part) || mixedCase.MatchString(part)) && !secret.IsUUID(part) {
			secret.AddPossible(part)
		}
	}
	for _, value := range variables {
		for part := range strings.SplitSeq(strings.TrimSpace(value), "/") {
			if strings.Contains(address, part) && secret.Distinct(part) && (len(part) > longestName || strings.ContainsAny(part, "0123456789")) {
				secret.AddPossible(part)
			}
		}
	}
}
