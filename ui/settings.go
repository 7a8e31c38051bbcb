package ui

import (
	"errors"
	"slices"

	"tapdeck/sources/config"
	"tapdeck/sync"
)

// reconfigurer is an Engine whose sources can change while it runs.
type reconfigurer interface {
	Reconfigure(source sync.Source, stream string)
}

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
	engine, able := m.options.Engine.(reconfigurer)
	if at < 0 || !able {
		return errors.New("settings cannot be changed from here")
	}
	changed, err := m.options.Sources[at].With(changes...)
	if err == nil && m.options.Config != "" {
		err = config.Edit(m.options.Config, stream.Source, changes...)
	}
	if err == nil {
		m.options.Sources[at] = changed
		engine.Reconfigure(sync.Source{Name: changed.Name, Settings: changed.Settings, Open: changed.Open}, stream.Name)
	}
	return err
}
