package config

import (
	"fmt"
	"strings"
	"time"
	_ "time/tzdata" // A zone must not depend on the machine having zone files.
	"unicode"
)

// parseZone takes a name of the IANA database, whose words it also tries with capitals.
func parseZone(text string) (*time.Location, error) {
	text = strings.ReplaceAll(text, " ", "_")
	before := '/'
	capitalised := strings.Map(func(r rune) rune {
		if r = unicode.ToLower(r); !unicode.IsLetter(before) {
			r = unicode.ToUpper(r)
		}
		before = r
		return r
	}, text)
	for _, name := range []string{text, capitalised, strings.ToUpper(text)} {
		// Local would give the models other days on another machine.
		if zone, err := time.LoadLocation(name); err == nil && name != "Local" {
			return zone, nil
		}
	}
	return nil, fmt.Errorf("%.40q is not a time zone; write one such as America/Los_Angeles or UTC", text)
}
