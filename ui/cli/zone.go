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
	path, err := config.Find(p.configFlag)
	var own string
	if err == nil {
		own, err = config.DatabaseOf(path)
	}
	if err != nil {
		return cmp.Or(storage.ZoneOf(database), time.UTC), nil //nolint:nilerr // With --db, no config is needed.
	}
	configured, err := config.TimezoneOf(path)
	if p.dbFlag == "" || p.configFlag != "" || isSameFile(own, database) {
		return configured, err
	}
	return cmp.Or(storage.ZoneOf(database), configured, time.UTC), nil
}

func isSameFile(first, second string) bool {
	a, aErr := os.Stat(first)
	b, bErr := os.Stat(second)
	return aErr == nil && bErr == nil && os.SameFile(a, b)
}
