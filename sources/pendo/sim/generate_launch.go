package sim

import "math"

const (
	// launchGuide is the index of the guide that announces the launch.
	launchGuide = 3
	// slowDays is how long after the launch the product is slow.
	slowDays = 21
	// One account in leavingAccounts stops coming shortly before the launch.
	leavingAccounts = 23
)

// addLaunch tags what is new.
func (g *generator) addLaunch() {
	if g.Launch.IsZero() {
		return
	}
	c := catalog{g, seeded(g.Seed, "launch", 0)}
	tag := func(list, kind, name, key string) *part {
		record := c.resource(kind, name, launchGuide)
		g.add(list, Row{Fields: record})
		return newPart(Record{key: record["id"], "parameters": nil, "appId": record["appId"], "server": hostOf(record)})
	}
	g.launched = map[string]*part{
		PageEvents: tag(Pages, "Page", "Report builder", "pageId"), FeatureEvents: tag(Features, "Feature", "Build report", "featureId"),
	}
}

// sinceLaunch counts the days since the launch, and is negative before it or without one.
func (g *generator) sinceLaunch(at int64) float64 {
	if g.Launch.IsZero() {
		return math.Inf(-1)
	}
	return float64(at-g.Launch.UnixMilli()) / float64(dayMs)
}

// interest is what the launch adds to the chance of a visit: much at first, and a little for good.
func (g *generator) interest(at int64) float64 {
	if days := g.sinceLaunch(at); days >= 0 {
		return 0.03 + 0.12*math.Exp(-days/7)
	}
	return 0
}

func (g *generator) hasLeft(v visitor, at int64) bool {
	return v.company%leavingAccounts == leavingAccounts-1 && g.sinceLaunch(at) > -10
}

// annoyance is what a slow product takes off one rating in four.
func (d *day) annoyance() int {
	if days := d.sinceLaunch(d.start); days >= 0 && days < slowDays {
		return d.random.IntN(4) / 3 * 3
	}
	return 0
}

// novelty is the launched page or feature, as often as it is used, or else nil.
func (d *day) novelty() *part {
	if interest := d.interest(d.start); interest > 0 && d.random.Float64() < 3*interest {
		return d.launched[d.source]
	}
	return nil
}

// anyGuide shows the launch's guide much once it is out, and never before.
func (d *day) anyGuide() guide {
	if interest := d.interest(d.start); interest > 0 && d.random.Float64() < 3*interest {
		return d.guides[launchGuide]
	}
	if d.Launch.IsZero() {
		return popular(d.random, d.guides)
	}
	return d.guides[popular(d.random, []int{0, 1, 2, 4, 5})]
}

// busyness lets a day's rows follow how many visitors came, so that the launch and the weekends show.
func (d *day) busyness(rows int) int {
	const usualShare = 7
	if d.Launch.IsZero() {
		return rows
	}
	return rows * len(d.present) * usualShare / len(d.visitors)
}
