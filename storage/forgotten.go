package storage

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"
	"sync"

	"tapdeck/sources"
	"tapdeck/storage/internal/file"
)

// identifier is one name of a person. An id without a source holds for all of them.
type identifier struct {
	kind          sources.Identifier
	source, value string
}

func newIdentifier(source string, kind sources.Identifier, value string) identifier {
	if kind == sources.Email {
		// Upper case first, which joins such as the two small sigmas.
		return identifier{kind: kind, value: strings.ToLower(strings.ToUpper(strings.TrimSpace(value)))}
	}
	return identifier{kind, source, value}
}

// reach is the sources that a hash holds for. Its JSON is part of the file format.
type reach struct {
	// Source is "" for all. An id holds too for a later source on the same Host, but not for the Others that were already there.
	Source string   `json:"source,omitempty"`
	Host   string   `json:"host,omitempty"`
	Others []string `json:"others,omitempty"`
}

// Forgotten is the people who are kept out of a file, as salted hashes. It is safe for concurrent use.
type Forgotten struct {
	mu     sync.RWMutex
	salt   string
	hashes map[[sha256.Size]byte][]reach
	hosts  map[string]string
}

func (f *Forgotten) hash(id identifier) [sha256.Size]byte {
	text := append(make([]byte, 0, 128), f.salt...)
	return sha256.Sum256(append(append(append(text, id.kind...), 0), id.value...))
}

// Has reports whether a value names somebody who was forgotten. A visitor's id may be their email.
func (f *Forgotten) Has(source string, kind sources.Identifier, value string) bool {
	return f.has(newIdentifier(source, kind, value)) ||
		(kind == sources.VisitorID && strings.Contains(value, "@") && f.has(newIdentifier("", sources.Email, value)))
}

func (f *Forgotten) has(id identifier) bool {
	f.mu.RLock()
	defer f.mu.RUnlock()
	return slices.ContainsFunc(f.hashes[f.hash(id)], func(r reach) bool {
		return r.Source == "" || id.source == "" || r.Source == id.source ||
			(r.Host != "" && strings.EqualFold(r.Host, f.hosts[id.source]) && !slices.Contains(r.Others, id.source))
	})
}

// Forgotten is nil if nobody was forgotten. It is safe to call at any time.
func (p *Privacy) Forgotten() *Forgotten { return p.forgotten.Load() }

func (p *Privacy) loadForgotten() error {
	var key, value, salt string
	hashes := map[[sha256.Size]byte][]reach{}
	err := p.conn.Each("SELECT hash, salt, reach FROM _forgotten", nil, []any{&key, &salt, &value}, func() error {
		var r reach
		hash, err := hex.DecodeString(key)
		if err == nil && len(hash) == sha256.Size {
			err = json.Unmarshal([]byte(value), &r)
			hashes[[sha256.Size]byte(hash)] = append(hashes[[sha256.Size]byte(hash)], r)
		}
		return err
	})
	if err != nil || salt == "" {
		return err
	}
	hosts, err := hostsIn(p.conn)
	p.forgotten.CompareAndSwap(nil, &Forgotten{})
	f := p.Forgotten()
	f.mu.Lock()
	defer f.mu.Unlock()
	f.salt, f.hashes, f.hosts = salt, hashes, hosts
	return errors.Join(err, p.conn.Exec("PRAGMA secure_delete = ON"))
}

func (p *Privacy) rememberForgotten(who person) error {
	// A rollback then has the list read again.
	p.tx.editsUncommitted = true
	salt, err := file.Scalar[string](p.conn, "SELECT coalesce((SELECT salt FROM _forgotten), ?)", rand.Text())
	hosts, hostsErr := hostsIn(p.conn)
	if err := errors.Join(err, hostsErr); err != nil {
		return err
	}
	const insert = "INSERT OR IGNORE INTO _forgotten (hash, source, salt, reach) VALUES (?, ?, ?, ?)"
	f := &Forgotten{salt: salt}
	for id := range who {
		r := reach{Source: id.source}
		// One host of a JSON API may serve many accounts, each with keys of its own.
		if hosts[id.source] != "" && !id.isRecord() {
			r.Host, r.Others = hosts[id.source], slices.Sorted(maps.Keys(hosts))
		}
		hash := f.hash(id)
		encoded, err := json.Marshal(r)
		if err := errors.Join(err, p.conn.Exec(insert, hex.EncodeToString(hash[:]), id.source, salt, string(encoded))); err != nil {
			return err
		}
	}
	return p.loadForgotten()
}
