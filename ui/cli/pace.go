package cli

import (
	"strconv"

	"tapdeck/sources"
	"tapdeck/sources/config"
)

// savePace writes only the keys whose values change, so that a default or a ${VARIABLE} otherwise stays.
func savePace(path, source string, rate sources.Rate, concurrency int) error {
	cfg, err := config.Load(path, connectors)
	if err != nil {
		return err
	}
	var saved sources.Settings
	for _, s := range cfg.Sources {
		if s.Name == source {
			saved = s.Settings
		}
	}
	var changes []config.Change
	if rate != saved.RateLimit {
		changes = append(changes, config.Change{Key: "rate_limit", Values: []string{config.RateText(rate)}})
	}
	if concurrency != saved.Concurrency {
		changes = append(changes, config.Change{Key: "concurrency", Values: []string{strconv.Itoa(concurrency)}})
	}
	return config.Edit(path, source, changes...)
}
