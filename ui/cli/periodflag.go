package cli

import (
	"cmp"
	"time"

	"github.com/spf13/cobra"

	"tapdeck/internal/period"
	"tapdeck/storage/query"
)

// periodFlag is --during.
type periodFlag struct {
	text string
	// given tells an empty value, as from a script's unset variable, from none.
	given bool
}

var errDuringAndDates = usagef("give --during, or --since and --until, but not both")

func (f *periodFlag) addFlag(cmd *cobra.Command) {
	cmd.Flags().Var(f, "during", "a `period`: 2026-12, 2026-Q4, 2026, last-month, this-week, yesterday, 30d or A..B")
	offer(cmd, "during", "last-month", "this-month", "last-week", "this-week", "last-quarter", "yesterday", "30d")
}

func (f *periodFlag) String() string { return f.text }
func (f *periodFlag) Type() string   { return "period" }

func (f *periodFlag) Set(text string) error {
	f.text, f.given = text, true
	return nil
}

// read gives a period that has only now's zone if the flag was not given.
func (f *periodFlag) read(now time.Time) (period.Period, error) {
	if !f.given {
		return period.Period{Zone: now.Location()}, nil
	}
	p, err := period.Parse(f.text, now)
	if err != nil {
		return p, usagef("--during: %v", err)
	}
	return p, nil
}

// localNow is the time in the zone of the file's days.
func localNow(p *program) (time.Time, error) {
	database, err := p.databasePath()
	if err != nil {
		return time.Time{}, err
	}
	zone, err := p.zoneFor(database)
	if err != nil {
		return time.Time{}, fileError(err)
	}
	return p.Clock.Now().In(cmp.Or(zone, query.ZoneOf(database), time.UTC)), nil
}
