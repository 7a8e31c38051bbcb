// Package config reads tapdeck.yaml. It reports every mistake at once, each under its key.
package config

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"tapdeck/internal/names"
	"tapdeck/internal/parse"
	"tapdeck/sources"
)

// defaultDatabase is the file beside the config that is filled unless another is named.
const defaultDatabase = "tapdeck.db"

// Config is a checked config.
type Config struct {
	// Path is the file that it was loaded from, if any.
	Path string
	// Database is a path that works from the current folder.
	Database string
	Sources  []Source
	// Timezone is that of every typed day. It is UTC if the config names none.
	Timezone *time.Location
}

// Source is one entry under `sources`.
type Source struct {
	Name, Type string
	Settings   sources.Settings
	Open       sources.Opener
	// Timezone is the config's.
	Timezone *time.Location
	// Shown are the keys without what could be a secret.
	Shown []Setting

	origin *origin
}

// Error lists what is wrong with a config.
type Error struct {
	Path     string
	Mistakes []string
}

func (e *Error) Error() string {
	const shown = 10
	text := strings.Join(e.Mistakes[:min(len(e.Mistakes), shown)], " | ")
	if more := len(e.Mistakes) - shown; more > 0 {
		text += fmt.Sprintf(" | and %d more", more)
	}
	return cmp.Or(e.Path, "config") + ": " + text
}

// Load reads the config at path.
func Load(path string, connectors []sources.Connector) (*Config, error) {
	data, err := readFile(path)
	if err != nil {
		return nil, err
	}
	cfg, err := Parse(data, filepath.Dir(path), connectors)
	if err != nil {
		return nil, inFile(path, err)
	}
	cfg.Path = path
	return cfg, nil
}

// DatabaseOf reads only the database's path, so it needs no credentials.
func DatabaseOf(path string) (string, error) { return readOnly(path, (*section).database) }

// TimezoneOf reads only the time zone.
func TimezoneOf(path string) (*time.Location, error) { return readOnly(path, (*section).zone) }

func readOnly[T any](path string, read func(top *section) T) (value T, err error) {
	top, err := openFile(path)
	if err != nil {
		return value, err
	}
	value = read(top)
	return value, inFile(path, top.err())
}

func openFile(path string) (*section, error) {
	data, err := readFile(path)
	if err != nil {
		return nil, err
	}
	top, _, err := open(data, filepath.Dir(path))
	return top, inFile(path, err)
}

func inFile(path string, err error) error {
	if mistakes, ok := errors.AsType[*Error](err); ok {
		mistakes.Path = path
	}
	return err
}

func open(data []byte, dir string) (top *section, sourceOrder []string, err error) {
	doc, err := decode(data)
	if err != nil {
		return nil, nil, &Error{Mistakes: []string{err.Error()}}
	}
	return &section{values: doc.values, dir: dir, mistakes: new([]string)}, doc.sourceOrder, nil
}

// Parse reads a config in YAML or JSON. Its paths are relative to dir.
func Parse(data []byte, dir string, connectors []sources.Connector) (*Config, error) {
	top, order, err := open(data, dir)
	if err != nil {
		return nil, err
	}
	cfg := &Config{Database: top.database(), Timezone: top.zone()}
	listed := top.section("sources")
	excluded := sharedExclusion{fields: top.List(excludeKey), oneSource: len(listed.values) == 1}
	top.rejectUnknown()
	if len(listed.values) == 0 && top.err() == nil {
		top.Reject("sources", "is missing or empty; add marketo, pendo, or a source of type rest or singer under it")
	}
	names := listed.Keys()
	slices.SortStableFunc(names, func(a, b string) int { return slices.Index(order, a) - slices.Index(order, b) })
	for _, name := range names {
		source := readSource(listed, name, connectors, excluded, cfg.Timezone)
		if slices.ContainsFunc(cfg.Sources, func(other Source) bool { return other.Name == source.Name }) {
			listed.Reject(name, "would give its tables the same prefix as another source; rename one")
		}
		cfg.Sources = append(cfg.Sources, source)
	}
	if err := top.err(); err != nil {
		return nil, err
	}
	return cfg, nil
}

func (s *section) database() string {
	return cmp.Or(s.Path("database"), filepath.Join(s.dir, defaultDatabase))
}

func (s *section) zone() *time.Location { return parsed(s, "timezone", time.UTC, parse.Zone) }

// Streams lists what a connector offers, before any of its keys is known.
func Streams(connector sources.Connector) []sources.Stream {
	return connector.Configure(&section{mistakes: new([]string)}, connector.Defaults)(sources.Env{}).Streams
}

func readSource(listed *section, key string, connectors []sources.Connector, excluded sharedExclusion, zone *time.Location) Source {
	keys := listed.section(key)
	source := Source{Name: names.SnakeCase(key), Type: strings.ToLower(cmp.Or(keys.Text("type"), key)), Timezone: zone}
	if strings.HasPrefix(source.Name+"_", "sqlite_") {
		listed.Reject(key, "cannot prefix tables, because SQLite reserves that name; rename the source")
	}
	var types []string
	for _, connector := range connectors {
		types = append(types, connector.Type)
	}
	at := slices.Index(types, source.Type)
	if at < 0 {
		keys.Reject("type", fmt.Sprintf("%.40q is not a type of source; %s", source.Type, parse.Suggest(source.Type, types)))
		return source
	}
	source.origin = &origin{key: key, dir: keys.dir, values: keys.values, connectors: connectors, selectors: connectors[at].Selectors}
	defaults := defaultsOf(connectors[at])
	source.Settings = readSettings(keys, defaults, zone)
	source.Settings.Exclude, source.Settings.OwnExclude = readExclusion(keys, excluded)
	source.Open = connectors[at].Configure(keys, source.Settings)
	streams := source.Open(sources.Env{}).Streams
	source.Settings.Streams = readStreams(keys, source.Name, streams, defaults.Streams)
	source.Settings.Starts = readStarts(keys.section("start_dates"), source.Name, streams, zone)
	checkExclusion(keys, source.Settings.Exclude, streams, source.Settings.Streams)
	source.Settings.History = readHistories(keys, source.Name, streams)
	keys.rejectUnknown()
	keys.understood("type", source.Type)
	source.Shown = keys.shown()
	return source
}
