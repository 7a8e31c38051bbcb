package cli

import (
	"cmp"
	"time"

	"tapdeck/sources/config"
	"tapdeck/storage/query"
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
		return cmp.Or(query.ZoneOf(database), time.UTC), nil //nolint:nilerr // With --db, no config is needed.
	}
	configured, err := config.TimezoneOf(path)
	if p.dbFlag == "" || p.configFlag != "" || sameFile(own, database) {
		return configured, err
	}
	return cmp.Or(query.ZoneOf(database), configured, time.UTC), nil
}
