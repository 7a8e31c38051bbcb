package config

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
)

// privateMark begins a reference to a file in the user's own folder of secrets.
const privateMark = "${private:"

var privateName = regexp.MustCompile(`^\w[\w.-]*$`)

func privatePath(name string) (string, error) {
	if !privateName.MatchString(name) {
		return "", errors.New("a secret's name is letters, digits, dots, dashes and underscores")
	}
	folder, err := os.UserConfigDir()
	return filepath.Join(folder, "tapdeck", "secrets", name), err
}

// KeepPrivate stores a secret in a file that only the user can read. It returns how a config names it, and the file's path.
func KeepPrivate(name, secret string) (written, path string, err error) {
	if path, err = privatePath(name); err == nil {
		err = os.MkdirAll(filepath.Dir(path), 0o700)
	}
	if err == nil {
		err = os.WriteFile(path, []byte(secret+"\n"), 0o600)
	}
	return privateMark + name + "}", path, err
}

func readPrivate(name string) (string, error) {
	path, err := privatePath(name)
	if err != nil {
		return "", fmt.Errorf("needs a private file, but %w", err)
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return "", fmt.Errorf("needs the secret in %s, which cannot be read (%w); save it there, or use ${NAME} of an environment variable", path, errors.Unwrap(err))
	}
	return string(data), nil
}
