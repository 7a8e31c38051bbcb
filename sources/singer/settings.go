package singer

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"regexp"
	"strings"

	"github.com/zeebo/xxh3"

	"tapdeck/sources"
)

// fetchSetting names what comes with a new token, and how many rows a tap fetches at a time.
var fetchSetting = regexp.MustCompile(`(?i)expir|^client.?id$|(page|batch|chunk).?size$|per.?page$`)

func choosesNoRows(name string) bool {
	return !sources.MayChooseRows(name) || fetchSetting.MatchString(name)
}

// selectionHash changes with the tap's config and arguments, any of which may choose its rows. Credentials do not.
func (t tap) selectionHash() string {
	settings := []any{choosingSettings(t.readConfig())}
	for _, a := range t.arguments() {
		switch {
		case choosesNoRows(strings.TrimLeft(a.flag, "-")):
		case a.flag == "--config":
			config, _ := os.ReadFile(t.path(a.value)) // The tap reports a config that it cannot read.
			settings = append(settings, choosingSettings(config))
		default:
			settings = append(settings, a.word)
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
