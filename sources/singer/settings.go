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

	"tapdeck/sources"
)

// tapManner names what comes with a new token, and how many rows a tap fetches at a time.
var tapManner = regexp.MustCompile(`(?i)expir|^client.?id$|(page|batch|chunk).?size$|per.?page$`)

func choosesNoRows(name string) bool {
	return !sources.MayChooseRows(name) || tapManner.MatchString(name)
}

// selectionHash changes with the tap's config and arguments, any of which may choose its rows. Credentials do not.
func (t tap) selectionHash() string {
	settings := []any{choosingSettings(t.readConfig())}
	for i, argument := range t.command[1:] {
		flag, value, joined := strings.Cut(argument, "=")
		if !joined {
			flag, value = t.command[i], argument
		}
		switch {
		case (joined || strings.HasPrefix(flag, "-")) && choosesNoRows(strings.TrimLeft(flag, "-")):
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
		maps.DeleteFunc(members, func(name string, _ any) bool { return choosesNoRows(name) })
		for _, member := range members {
			strip(member)
		}
	}
	_ = json.Unmarshal(config, &settings)
	strip(settings)
	return settings
}
