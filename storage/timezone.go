package storage

import (
	"fmt"
	"strings"
	"time"

	"tapdeck/storage/internal/file"
)

// lastZoneYear is how far ahead `_timezone` knows the changes of offset.
const lastZoneYear = 2100

// setZone fills `_timezone`, which lets plain SQL follow daylight saving. Its times lack the Z, so that they sort before ours of the same second.
func (v *Views) setZone(zone *time.Location) error {
	var rows []string
	for at, from := time.Unix(0, 0).In(zone), ""; at.Year() < lastZoneYear; from = at.UTC().Format("2006-01-02T15:04:05") {
		_, offset := at.Zone()
		rows = append(rows, fmt.Sprintf("(%s, %d, %s)", file.Literal(from), offset/60, file.Literal(zone.String())))
		_, end := at.ZoneBounds()
		if end.IsZero() {
			break
		}
		// Go gives the last day of some leap years a bound that is not later.
		if !end.After(at) {
			end = at.Add(24 * time.Hour)
		}
		at = end
	}
	const create = "CREATE TABLE IF NOT EXISTS _timezone (from_time TEXT PRIMARY KEY, utc_offset INTEGER NOT NULL, zone TEXT NOT NULL) WITHOUT ROWID"
	if err := v.conn.Exec(create); err != nil {
		return err
	}
	wanted := "VALUES " + strings.Join(rows, ", ")
	same, err := file.Scalar[bool](v.conn, fmt.Sprintf("SELECT (SELECT count(*) FROM _timezone) = %d AND NOT EXISTS (SELECT * FROM (%s) EXCEPT SELECT * FROM _timezone)", len(rows), wanted))
	if same || err != nil {
		return err
	}
	return v.conn.Exec("DELETE FROM _timezone; INSERT INTO _timezone " + wanted)
}
