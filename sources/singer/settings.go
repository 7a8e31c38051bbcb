package singer

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/zeebo/xxh3"

	"tapdeck/internal/secretname"
)

// expiry names what a tap writes to its config along with a new token.
var expiry = regexp.MustCompile(`(?i)expir`)

// selectionHash changes with the tap's config and arguments, any of which may choose its rows. Credentials do not.
func (t tap) selectionHash() string {
	settings := []any{choosingSettings(t.readConfig())}
	for i, argument := range t.command[1:] {
		flag, value, joined := strings.Cut(argument, "=")
		if !joined {
			flag, value = t.command[i], argument
		}
		switch {
		case (joined || strings.HasPrefix(flag, "-")) && secretname.Sure(flag):
		case flag == "--config":
			if !filepath.IsAbs(value) {
				value = filepath.Join(t.dir, value)
			}
			config, _ := os.ReadFile(value) // The tap reports a config that it cannot read.
			settings = append(settings, choosingSettings(config))
		default:
			settings = append(settings, argument)
		}
	}
	encoded, _ := json.MarshalIndent(settings, "", "")
	return fmt.Sprintf("%016x", xxh3.Hash(urlPassword.ReplaceAll(encoded, nil)))
}

func choosingSettings(config []byte) (settings any) {
	var strip func(any)
	strip = func(value any) {
		members, _ := value.(map[string]any)
		maps.DeleteFunc(members, func(name string, _ any) bool { return secretname.Sure(name) || expiry.MatchString(name) })
		for _, member := range members {
			strip(member)
		}
	}
	_ = json.Unmarshal(config, &settings)
	strip(settings)
	return settings
}
