package cli

import (
	"cmp"
	"os"
	"time"

	"tapdeck/sources/config"
	"tapdeck/storage"
)

// zoneFor is the zone of typed days for the commands that need no config. It is the config's,
// unless --db names a file that is not that config's and that knows its own.
func (p *program) zoneFor(database string) (*time.Location, error) {
	var configured *time.Location
	path, err := config.Find(p.configFlag)
	if err == nil {
		configured, err = config.TimezoneOf(path)
	}
	if p.dbFlag == "" || p.configFlag != "" || isDatabaseOf(path, database) {
		return configured, err
	}
	return cmp.Or(storage.ZoneOf(database), configured, time.UTC), nil
}

func isDatabaseOf(configPath, database string) bool {
	own, _ := config.DatabaseOf(configPath) // A config that cannot be read has none.
	a, aErr := os.Stat(own)
	b, bErr := os.Stat(database)
	return aErr == nil && bErr == nil && os.SameFile(a, b)
}
