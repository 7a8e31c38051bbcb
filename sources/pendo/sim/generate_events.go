package sim

import (
	"math/rand/v2"
	"time"
)

var (
	eventNumbers = []string{"guideTimestamp", "browserTime", "loadTime"}
	totalNumbers = []string{"hour", "numEvents", "numMinutes", "firstTime", "lastTime"}
	// secondKeys names the resource id of each event source that can lack one.
	secondKeys = map[string]string{
		GuideEvents: "guideId", PollEvents: "pollId", PageEvents: "pageId", FeatureEvents: "featureId", TrackEvents: "trackTypeId",
	}
)

// funnelMs is more than one run through a guide takes.
const funnelMs = 10 * 60_000

// day fills one UTC day of one source.
type day struct {
	*generator
	source string
	start  int64
	hourly bool
	random *rand.Rand
	made   map[identity]bool
	// present are the visitors who can have rows on this day.
	present []visitor
}

type identity struct {
	at        int64
	who, what *part
}

func (g *generator) fillDay(source string, start int64) {
	d := &day{
		generator: g, source: source, start: start, hourly: timeFields[source] == "hour",
		random: seeded(g.Seed, source, start), made: map[identity]bool{}, present: g.presentOn(start),
	}
	if source == History {
		d.addHistory()
		return
	}
	d.addEdges()
	d.addTies()
	if g.Awkward {
		d.addOddities()
	}
	if g.Habits {
		d.addHabits()
	}
	wanted, given := g.PerDay[source]
	if !given {
		wanted = g.EventsPerDay
	}
	wanted = d.busyness(wanted)
	for tries := 0; len(d.made) < wanted && tries < 4*wanted; tries++ {
		if source == GuideEvents {
			d.addFunnel()
		} else {
			d.emit(d.busyMoment(), d.anyone(), d.target())
		}
	}
}

func (d *day) anyone() visitor { return pick(d.random, d.present) }

// target picks what a lone row is about. For a guide that is a first step
// seen, which leaves funnels consistent.
func (d *day) target() *part {
	if d.source == GuideEvents {
		return d.anyGuide()[0]["Seen"]
	}
	if what := d.novelty(); what != nil {
		return what
	}
	return popular(d.random, d.targets[d.source])
}

// busyMoment is most often near noon, and leaves room for a funnel.
func (d *day) busyMoment() int64 {
	const half = (dayMs - funnelMs) / 2
	return d.start + d.random.Int64N(half) + d.random.Int64N(half)
}

// addEdges puts rows on both sides of every sixth hour, of a random bucket's
// start and of the subscription's midnight.
func (d *day) addEdges() {
	edges := []int64{hourBucket(d.Zone, d.busyMoment(), 0), dayBucket(d.Zone, d.start+dayMs-1, 0)}
	for at := d.start; at <= d.start+dayMs; at += 6 * hourMs {
		edges = append(edges, at)
	}
	for _, edge := range edges {
		for at := max(edge-1, d.start); at <= min(edge, d.start+dayMs-1); at++ {
			d.emit(at, d.anyone(), d.target())
		}
	}
}

func (d *day) addTies() {
	sameID, sameTime, what := d.busyMoment(), d.busyMoment(), d.target()
	for _, v := range d.visitors[:d.TieSize] {
		d.emit(sameID, v, what)
		d.emit(sameTime, v, d.target())
	}
}

// addOddities gives one visitor, at one moment, rows that differ in one field
// only, and others rows without their resource id.
func (d *day) addOddities() {
	at, v, what := d.busyMoment(), d.anyone(), d.target()
	varied := "parameters"
	switch d.source {
	case GuideEvents:
		steps := pick(d.random, d.guides)
		d.emit(at, v, steps[0]["Seen"])
		d.emit(at, v, steps[0]["Advanced"])
		d.emit(at, v, steps[1]["Seen"])
		varied, what = "properties", steps[0]["Activity"].with(Record{"uiElementId": "button-1"})
	case TrackEvents:
		varied = "properties"
	}
	for _, value := range append([]any{oddText}, drifting...) {
		fields := Record{varied: Record{"seats": value}}
		if d.source == PollEvents {
			fields = Record{"pollResponse": value}
		}
		d.emit(at, v, what.with(fields))
	}
	if key := secondKeys[d.source]; key != "" {
		absent, null := what.without(key), what.with(Record{key: nil})
		for i, v := range d.visitors[:min(4, len(d.visitors))] {
			d.emit(at, v, []*part{absent, null}[i%2])
		}
	}
}

// addFunnel walks a visitor through a guide until they leave it.
func (d *day) addFunnel() {
	at, v, steps := d.busyMoment(), d.anyone(), d.anyGuide()
	for i, step := range steps {
		d.emit(at, v, step["Seen"])
		at += 1000 + d.random.Int64N(40_000)
		if i == len(steps)-1 || d.leaves(v, step) {
			d.emit(at, v, step[pick(d.random, []string{"Dismissed", "Dismissed", "Dismissed", "Dismissed", "Snoozed", "Timeout"})])
			return
		}
		d.emit(at, v, step["Advanced"])
		at += 50 + d.random.Int64N(500)
	}
}

// emit adds a row unless the day already has one with its identity.
func (d *day) emit(at int64, v visitor, what *part) {
	event := &packed{who: v.detailed, what: what, names: eventNumbers}
	end := at
	if d.hourly {
		// Each day owns the buckets that start in it, also where they start at :30.
		at = hourBucket(d.Zone, at-at%hourMs+hourMs-1, 0)
		first := at + d.random.Int64N(hourMs)
		end = first + d.random.Int64N(at+hourMs-first)
		minutes := 1 + d.random.Int64N(1+(end-first)/60_000)
		event.who, event.names = v.brief, totalNumbers
		event.numbers = [5]int64{at, minutes + d.random.Int64N(8), minutes, first, end}
	} else {
		event.numbers = [5]int64{at, at - d.random.Int64N(2000), d.random.Int64N(900)}
	}
	if d.random.IntN(20) == 0 {
		event.names = event.names[:len(event.names)-1]
	}
	if key := (identity{at, event.who, what}); !d.made[key] {
		d.made[key] = true
		d.publish(at, end, Row{packed: event})
	}
}

// publish keeps a row that lies within the span. It draws its random numbers
// either way, so that the span does not change the rows that follow.
func (d *day) publish(start, end int64, row Row) {
	row.VisibleAt = time.UnixMilli(end)
	if late, share := d.random.IntN(10) == 0, d.random.Float64(); late {
		row.VisibleAt = row.VisibleAt.Add(time.Duration(share * float64(d.LateBy)))
	}
	if start >= d.From.UnixMilli() && end < d.To.UnixMilli() {
		d.add(d.source, row)
	}
}

// addHistory fills the half hour before each visit's end. It is all revealed
// at that end, as the visitor's lastupdated moves.
func (d *day) addHistory() {
	for _, v := range d.visitors {
		end := v.lastVisit(d.start + dayMs)
		if v.doNotProcess || end < max(d.start, v.habit.firstVisit) {
			continue
		}
		page, feature := pick(d.random, d.targets[PageEvents]).fields, pick(d.random, d.targets[FeatureEvents]).fields
		seen := pick(d.random, d.guides)[0]["Seen"].fields
		at := end - hourMs/2 + d.random.Int64N(hourMs/4)
		for _, entry := range []Record{
			{"type": "page", "ts": at, "lastTs": end, "duration": end - at, "pageId": page["pageId"], "appId": page["appId"]},
			{"type": "guide", "ts": at, "guideId": seen["guideId"], "guideStepId": seen["guideStepId"], "appId": seen["appId"]},
			{"type": "feature", "ts": at + 1 + d.random.Int64N(60_000), "featureId": feature["featureId"], "appId": feature["appId"]},
		} {
			entry["visitorId"] = v.id
			d.publish(at, end, Row{Fields: entry})
		}
	}
}
