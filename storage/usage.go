package storage

import (
	"errors"
	"slices"
	"strings"
	"time"

	"tapdeck/sources"
	"tapdeck/storage/internal/file"
)

// keptUsageDays is how many of a source's latest days `_usage` keeps.
const keptUsageDays = 400

const createUsage = `CREATE TABLE _usage (
	source TEXT NOT NULL, day TEXT NOT NULL, kind TEXT NOT NULL, name TEXT, count INTEGER NOT NULL, ours INTEGER NOT NULL, as_of TEXT NOT NULL)`

// SourceUsage is a day of one source, for `_usage`.
type SourceUsage struct {
	Source string
	sources.DayUsage
}

func hasUsage(conn *file.Conn) (usable, exists bool, err error) {
	found, err := file.StructureOf(conn, "_usage")
	lacks := func(name string) bool { return !found.Has(name) }
	return !slices.ContainsFunc(strings.Fields("source day kind name count ours as_of"), lacks), len(found.Columns) > 0, err
}

func (j *journal) makeUsage() error {
	usable, exists, err := hasUsage(j.conn)
	if usable || err != nil {
		return err
	}
	if exists {
		if _, err := moveAside(j.conn, "_usage"); err != nil {
			return err
		}
	}
	return j.conn.Exec(createUsage)
}

// recordUsage replaces whole days. One on which nothing was counted gets a row too, to tell it from one that is not known.
func (j *journal) recordUsage(days []SourceUsage, clean func(string) string) error {
	if len(days) == 0 {
		return nil
	}
	err := j.makeUsage()
	for i := 0; err == nil && i < len(days); i++ {
		d := days[i]
		if len(d.Counts) == 0 {
			d.Counts = []sources.Count{{}}
		}
		err = j.conn.Exec(`DELETE FROM _usage WHERE source = ?1 AND ((day = ?2 AND kind = ?3)
			OR day < (SELECT DISTINCT day FROM _usage WHERE source = ?1 ORDER BY day DESC LIMIT 1 OFFSET ?4))`, d.Source, d.Day, string(d.Kind), keptUsageDays-1)
		for _, c := range d.Counts {
			err = errors.Join(err, j.conn.Exec("INSERT INTO _usage (source, day, kind, name, count, ours, as_of) VALUES (?, ?, ?, nullif(?, ''), ?, ?, ?)",
				d.Source, d.Day, string(d.Kind), clean(c.Name), c.Count, d.Us != "" && c.Name == d.Us, seconds(d.AsOf)))
		}
	}
	return err
}

func dropUsage(conn *file.Conn, source string) error {
	if usable, _, err := hasUsage(conn); !usable || err != nil {
		return err
	}
	return conn.Exec("DELETE FROM _usage WHERE source = ?", source)
}

// latestUsage gives each source's latest days, oldest first.
func latestUsage(conn *file.Conn) (map[string][]sources.DayUsage, error) {
	if usable, _, err := hasUsage(conn); !usable || err != nil {
		return nil, err
	}
	usage := map[string][]sources.DayUsage{}
	var source, day, kind, asOf string
	var count sources.Count
	var ours bool
	return usage, conn.Each(`SELECT source, day, kind, coalesce(name, ''), CAST(count AS INTEGER), ours IS 1, as_of
		FROM (SELECT *, dense_rank() OVER (PARTITION BY source, kind ORDER BY day DESC) AS age FROM _usage
			WHERE source NOTNULL AND day = date(day) AND kind NOTNULL AND count NOTNULL AND as_of NOTNULL)
		WHERE age <= ? ORDER BY 1, 2, 3, 5 DESC, 4`, []any{sources.UsageDays}, []any{&source, &day, &kind, &count.Name, &count.Count, &ours, &asOf}, func() error {
		days := usage[source]
		if n := len(days); n == 0 || days[n-1].Day != day || string(days[n-1].Kind) != kind {
			at, _ := time.Parse(time.RFC3339, asOf)
			days = append(days, sources.DayUsage{Day: day, Kind: sources.Counted(kind), AsOf: at})
		}
		d := &days[len(days)-1]
		if count.Count > 0 {
			d.Counts = append(d.Counts, count)
		}
		if ours {
			d.Us = count.Name
		}
		usage[source] = days
		return nil
	})
}
