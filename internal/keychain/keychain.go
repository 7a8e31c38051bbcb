// Package keychain keeps secrets in the system's store: the Keychain on macOS,
// Credential Manager on Windows, and the Secret Service on Linux.
package keychain

import (
	"errors"
	"fmt"
	"regexp"
	"sync"
	"time"

	"github.com/zalando/go-keyring"
)

const (
	service = "tapdeck"
	// patience is for a prompt to unlock, which nobody answers in a scheduled run.
	patience = 2 * time.Minute
)

// Why a secret cannot be had or kept.
var (
	ErrMissing     = errors.New("the keychain has no such secret")
	ErrUnavailable = errors.New("this machine has no keychain, or it is locked")
	ErrTooLong     = errors.New("the secret is too long for the keychain")
	ErrName        = errors.New("a secret's name is up to 100 letters, digits, dots, dashes and underscores")
)

var validName = regexp.MustCompile(`^\w[\w.-]*$`)

// known spares the user a prompt each time that the config is read again.
var known = struct {
	sync.Mutex
	secrets map[string]string
}{secrets: map[string]string{}}

// Get asks the system once for each name.
func Get(name string) (string, error) {
	known.Lock()
	defer known.Unlock()
	if secret, found := known.secrets[name]; found {
		return secret, nil
	}
	secret, err := ask(name, func() (string, error) { return keyring.Get(service, name) })
	if err == nil {
		known.secrets[name] = secret
	}
	return secret, err
}

// Set stores a secret, in place of any of that name.
func Set(name, secret string) error {
	return change(name, func() error { return keyring.Set(service, name, secret) })
}

// Delete removes a secret.
func Delete(name string) error {
	return change(name, func() error { return keyring.Delete(service, name) })
}

func change(name string, call func() error) error {
	known.Lock()
	defer known.Unlock()
	delete(known.secrets, name)
	_, err := ask(name, func() (string, error) { return "", call() })
	return err
}

func ask(name string, call func() (string, error)) (string, error) {
	if len(name) > 100 || !validName.MatchString(name) {
		return "", ErrName
	}
	var secret string
	done := make(chan error, 1)
	go func() {
		var err error
		secret, err = call()
		done <- err
	}()
	select {
	case <-time.After(patience):
		return "", fmt.Errorf("%w (it did not answer)", ErrUnavailable)
	case err := <-done:
		switch {
		case err == nil:
			return secret, nil
		case errors.Is(err, keyring.ErrNotFound):
			return "", ErrMissing
		case errors.Is(err, keyring.ErrSetDataTooBig):
			return "", ErrTooLong
		default:
			return "", fmt.Errorf("%w (%w)", ErrUnavailable, err)
		}
	}
}
