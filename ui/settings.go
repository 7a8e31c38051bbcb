package ui

import (
	"errors"
	"slices"

	"tapdeck/sources/config"
	"tapdeck/sync"
	"tapdeck/ui/internal/selection"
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
		return errors.New("this source's settings cannot be changed in the app; edit the config")
	}
	changed, err := m.options.Sources[at].With(changes...)
	if err == nil && m.options.Config != "" {
		err = config.Edit(m.options.Config, stream.Source, changes...)
	}
	if err == nil {
		m.options.Sources[at] = changed
		m.options.Engine.Reconfigure(selection.ForEngine(changed), stream.Name)
	}
	return err
}
