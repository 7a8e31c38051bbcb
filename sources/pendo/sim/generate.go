package sim

import (
	"cmp"
	"slices"
	"time"
)

// Spec describes data to generate.
//
// An event depends on its UTC day, never on From and To, so spans that overlap
// agree where they do. Only a visitor's lastupdated follows To: it is the last
// visit before then.
type Spec struct {
	Seed     uint64
	From, To time.Time      // events lie in [From, To); each is visible from its own time
	Zone     *time.Location // places hour buckets and midnights; give Options the same
	Sources  []string       // those to fill; default: all

	// EventsPerDay is about how many rows each event source gets a day, ties
	// and a dozen edge rows included (default 100). Hourly totals get fewer if
	// there are too few visitors to tell them apart.
	EventsPerDay int
	PerDay       map[string]int // replaces EventsPerDay for the sources it names
	Visitors     int            // default 50, and at least TieSize

	// TieSize rows of each event source share a time and a resource id each
	// day, and as many share only a time.
	TieSize int
	// LateBy hides one event in ten for up to this long.
	LateBy time.Duration
	// Awkward adds what breaks careless clients: ids that need escaping, events
	// that barely differ or lack their resource id, values that change type,
	// anonymous and do-not-process visitors, and odd text.
	Awkward bool
	// Habits makes visitors arrive over time, return less and less, give up on
	// a guide at a step of their own, and answer an NPS survey, some of them
	// again. Their first visits, and so all events, then follow From and To.
	Habits bool
	// Launch, with Habits, is the midnight in UTC at which a report builder comes out.
	// More visitors come, many find the product slow for some weeks, and a few accounts leave.
	Launch time.Time
}

// catalogEpoch dates the generated resources: 2025-01-01.
const catalogEpoch int64 = 1735689600000

type generator struct {
	Spec
	data     Data
	visitors []visitor
	guides   []guide
	survey   survey
	// launched is the new page or feature of each source that has one.
	launched map[string]*part
	// targets holds what the rows of each event source but GuideEvents can be about.
	targets map[string][]*part
}

// Generate returns believable data, the same for the same spec.
func Generate(spec Spec) *Data {
	spec.Zone = zoneOrDefault(spec.Zone)
	spec.EventsPerDay = cmp.Or(spec.EventsPerDay, 100)
	spec.Visitors = max(cmp.Or(spec.Visitors, 50), spec.TieSize)
	g := &generator{Spec: spec, data: Data{}, targets: map[string][]*part{}}
	g.addCatalog()
	g.addLaunch()
	g.addPeople()
	for source := range timeFields {
		if !g.wants(source) || spec.From.IsZero() {
			continue
		}
		for start := spec.From.Truncate(24 * time.Hour); start.Before(spec.To); start = start.Add(24 * time.Hour) {
			g.fillDay(source, start.UnixMilli())
		}
	}
	return &g.data
}

func (g *generator) wants(source string) bool {
	return len(g.Sources) == 0 || slices.Contains(g.Sources, source)
}

func (g *generator) add(source string, row Row) {
	if g.wants(source) {
		g.data[source] = append(g.data[source], row)
	}
}
