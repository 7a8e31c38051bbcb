package ui

import (
	"errors"
	"slices"

	"tapdeck/sources/config"
	"tapdeck/sync"
)

func (m host) Source(name string) (config.Source, bool) {
	if at := m.sourceAt(name); at >= 0 {
		return m.options.Sources[at], true
	}
	return config.Source{}, false
}

func (m host) sourceAt(name string) int {
	return slices.IndexFunc(m.options.Sources, func(s config.Source) bool { return s.Name == name })
}

func (m host) Change(stream sync.StreamStatus, changes ...config.Change) error {
	at := m.sourceAt(stream.Source)
	if at < 0 {
		return errors.New("settings cannot be changed from here")
	}
	changed, err := m.options.Sources[at].With(changes...)
	if err == nil && m.options.Config != "" {
		err = config.Edit(m.options.Config, stream.Source, changes...)
	}
	if err == nil {
		m.options.Sources[at] = changed
		m.options.Engine.Reconfigure(sync.Source{Name: changed.Name, Settings: changed.Settings, Open: changed.Open}, stream.Name)
	}
	return err
}
