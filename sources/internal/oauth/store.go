package oauth

import (
	"cmp"
	"context"
	"crypto/aes"
	"crypto/cipher"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"tapdeck/internal/pending"
	"tapdeck/internal/problem"
	"tapdeck/sources"
)

// state is all that has come of one refresh token in a config.
type state struct {
	// Serial counts the server's answers, and tells the newer of two copies.
	Serial  int    `json:"serial"`
	Refresh string `json:"refresh_token"`
	Method  method `json:"method,omitempty"`
	// Token is shared, since a refresh may revoke the one that another source or run is using.
	Token Token `json:"token,omitzero"`
}

// store is the files of one state. It has a copy beside the config, for a container or a scheduled run
// with another home, and one in the user's folder, for another config with the same token.
// The config's token names and encrypts them: a new one starts afresh, and a copied folder gives away no more than the config does.
type store struct {
	paths  []string
	locks  []*flock.Flock
	cipher cipher.AEAD
}

func newStore(c *Config) *store {
	host := c.TokenURL
	if address, err := url.Parse(c.TokenURL); err == nil {
		host = strings.ToLower(address.Host)
	}
	key := sha256.Sum256(fmt.Appendf(nil, "%q %q", host, c.RefreshToken))
	name := fmt.Sprintf("%.16x", sha256.Sum256(key[:]))
	s := &store{paths: []string{filepath.Join(c.Dir, ".tapdeck-tokens", name)}}
	if own, err := os.UserConfigDir(); err == nil {
		s.paths = append(s.paths, filepath.Join(own, "tapdeck", "tokens", name))
	}
	block, _ := aes.NewCipher(key[:]) // Neither fails with a key of this size.
	s.cipher, _ = cipher.NewGCMWithRandomNonce(block)
	return s
}

// lock waits for any other source or run that is using the token, and leaves out a place where no copy can be made.
// The store must be unlocked, whatever the error.
func (s *store) lock(ctx context.Context, w sources.Watcher) error {
	var usable []string
	var unusable error
	for _, path := range s.paths {
		err := s.lockCopy(ctx, w, path)
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if err == nil {
			usable = append(usable, path)
		} else if mayExist(path) { // A copy that cannot follow would have some run send a spent token.
			return unwritable(err)
		}
		unusable = cmp.Or(unusable, err)
	}
	s.paths = usable
	if usable == nil {
		return unwritable(unusable)
	}
	return nil
}

// mayExist is also true in a folder that cannot be looked into, as another user's.
func mayExist(path string) bool {
	_, folderErr := os.Stat(filepath.Dir(path))
	_, err := os.Stat(path)
	return err == nil || (folderErr == nil && errors.Is(err, fs.ErrPermission))
}

func unwritable(err error) error {
	return &problem.Problem{
		What: fmt.Sprintf("the refresh_token was not used, since a new one that replaces it could not be kept (%v)", err),
		Next: "let this user write to that folder, then retry", Err: err,
	}
}

func (s *store) lockCopy(ctx context.Context, w sources.Watcher, path string) error {
	const retryEvery = 20 * time.Millisecond
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	// The config's folder is often a repository. A failure to write here shows when the token is saved.
	_ = os.WriteFile(filepath.Join(filepath.Dir(path), ".gitignore"), []byte("*\n"), 0o600)
	lock := flock.New(path + ".lock")
	locked, err := lock.TryLock()
	if !locked && err == nil {
		defer w.Waiting(sources.Wait{Cause: sources.Pacing, Reason: "Waiting for another source or run to sign in with the same refresh token"})()
		_, err = lock.TryLockContext(ctx, retryEvery)
	}
	if err == nil {
		s.locks = append(s.locks, lock)
	}
	return err
}

func (s *store) unlock() {
	for _, lock := range s.locks {
		_ = lock.Close()
	}
}

// newest is the latest of the copies and of what this run knows.
func (s *store) newest(known state) (state, error) {
	var damaged error
	for _, path := range s.paths {
		kept, err := s.read(path)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			damaged = &problem.Problem{
				What: fmt.Sprintf("the refresh token that is kept in %s cannot be read (%v)", path, err),
				Next: "restore that file, or put a new token from the vendor into refresh_token under auth",
			}
		} else if err == nil && kept.Serial >= known.Serial {
			known = kept
		}
	}
	if known.Serial == 0 {
		return known, damaged
	}
	return known, nil
}

func (s *store) read(path string) (kept state, err error) {
	data, err := os.ReadFile(path)
	if err == nil {
		data, err = s.cipher.Open(nil, nil, data, nil)
	}
	if err == nil {
		err = json.Unmarshal(data, &kept)
	}
	return kept, err
}

// save writes every copy that it can.
func (s *store) save(kept state) (failed error) {
	data, err := json.Marshal(kept)
	if err != nil {
		return err
	}
	for _, path := range s.paths {
		failed = cmp.Or(failed, write(path, s.cipher.Seal(nil, nil, data, nil)))
	}
	return failed
}

func write(path string, data []byte) error {
	file, err := pending.Create(path)
	if err != nil {
		return err
	}
	defer file.Discard()
	if _, err := file.Write(data); err != nil {
		return err
	}
	if err := file.Commit(); err != nil {
		return err
	}
	// The new name must outlast a power cut too. Windows cannot sync a folder.
	if folder, err := os.Open(filepath.Dir(path)); err == nil {
		_, _ = folder.Sync(), folder.Close()
	}
	return nil
}
