package sim

import (
	"math"
	"math/rand/v2"
	"slices"
	"time"
)

// followLaunch thins out the leads, and what they did, on weekends and on the days that the launch does not lift.
func (g *generator) followLaunch() {
	dropped := map[int64]bool{}
	g.Leads = slices.DeleteFunc(g.Leads, func(lead Row) bool {
		id, created := lead.Record["id"].(int64), lead.Record["createdAt"].(time.Time)
		share, random := 0.55, rand.New(rand.NewPCG(uint64(id), g.Seed))
		if days := created.Sub(g.Launch).Hours() / 24; days >= 0 {
			share = 0.65 + 0.35*math.Exp(-days/9)
			if random.Float64() < share-0.55 {
				lead.Record["leadSource"] = "Webinar"
			}
		}
		if weekday := created.Weekday(); weekday == time.Saturday || weekday == time.Sunday {
			share /= 2
		}
		dropped[id] = random.Float64() > share
		return dropped[id]
	})
	g.Activities = slices.DeleteFunc(g.Activities, func(a Activity) bool { return dropped[a.Lead] })
}

// buzz is what the launch adds to the percentage of emails that are opened.
func (g *generator) buzz(at time.Time) int64 {
	if g.Launch.IsZero() || at.Before(g.Launch) || at.After(g.Launch.Add(21*day)) {
		return 0
	}
	return 8
}

// costMonths are those in which a program has a cost: with a launch, every one.
func (g *generator) costMonths(founded time.Time) (months []string) {
	for month := founded.AddDate(0, 0, 1-founded.Day()); len(months) == 0 || !g.Launch.IsZero() && month.Before(g.To); month = month.AddDate(0, 1, 0) {
		months = append(months, month.Format(time.DateOnly))
	}
	return months
}
