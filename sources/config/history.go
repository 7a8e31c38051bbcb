package config

import (
	"fmt"
	"strings"

	"tapdeck/internal/parse"
	"tapdeck/sources"
)

const historyKey = "history"

// readHistories takes one value for all of a source's streams, or a map of them by stream.
func readHistories(keys *section, source string, streams []sources.Stream) sources.Histories {
	if !keys.IsMap(historyKey) {
		return sources.Histories{"*": parsed(keys, historyKey, sources.History{}, parseHistory)}
	}
	byStream, histories := keys.section(historyKey), sources.Histories{}
	for _, key := range byStream.Keys() {
		histories[streamPattern(byStream, key, key, source, streams)] = parsed(byStream, key, sources.History{}, parseHistory)
	}
	return histories
}

func parseHistory(text string) (sources.History, error) {
	switch strings.ToLower(text) {
	case "on", "true", "yes":
		return sources.History{}, nil
	case "off", "false", "no":
		return sources.History{Off: true}, nil
	}
	if err := parse.NotMinutes(text); err != nil {
		return sources.History{}, err
	}
	keep, err := parse.ReadSpan(text)
	if err != nil || keep.Nominal() <= 0 {
		return sources.History{}, fmt.Errorf("%.40q is not on, off or how long to keep versions, such as 90d", text)
	}
	return sources.History{Keep: keep}, nil
}

func historyText(h sources.History) string {
	switch h {
	case sources.History{}:
		return "on"
	case sources.History{Off: true}:
		return "off"
	default:
		return AgeText(sources.Start{Age: h.Keep.Length, Months: h.Keep.Months})
	}
}
