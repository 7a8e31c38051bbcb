package sim

import (
	"math"
	"strconv"
)

const (
	// surveyGuide is the index of the guide that holds the NPS survey.
	surveyGuide = 1
	// regulars is how many visitors come every day, so that no day is without one.
	regulars = 4
)

var (
	moods   = []int{10, 10, 10, 9, 9, 9, 9, 9, 8, 8, 8, 7, 7, 6, 5, 3, 1}
	reasons = []string{"Too slow on big projects", "Hard to find anything", "10", "Does the job", "Saves me an hour a day", "Support is excellent"}
)

// habit is how one visitor behaves over time.
type habit struct {
	firstVisit int64
	// loyalty is the chance of a visit on a day long after the first.
	loyalty float64
	// mood is the rating that their answers lie around.
	mood int
}

// survey holds the shared fields of each rating, as a number and as text, and of each reason.
type survey struct {
	ratings [11][2]*part
	reasons []*part
}

func (g *generator) newHabit(n int) habit {
	random := seeded(g.Seed, "habit", int64(n))
	// A third came before the data starts. The last came before any lastupdated.
	last := max(g.To.UnixMilli(), catalogEpoch)/dayMs - 4
	days := min(max(last-g.From.UnixMilli()/dayMs, 2), 3650) * 3 / 2
	h := habit{firstVisit: (last - random.Int64N(days)) * dayMs, loyalty: 0.5 * math.Pow(random.Float64(), 4), mood: pick(random, moods)}
	if n < regulars {
		h.firstVisit, h.loyalty = (last-days-1)*dayMs, 1
	}
	return h
}

// presentOn gives every source the same visitors for a day.
func (g *generator) presentOn(start int64) (present []visitor) {
	if !g.Habits {
		return g.visitors
	}
	random := seeded(g.Seed, "present", start)
	weekend := (start/dayMs+3)%7 >= 5
	for n, v := range g.visitors {
		age := float64(start-v.habit.firstVisit) / float64(dayMs)
		chance := v.habit.loyalty + 0.25*math.Exp(-age/10) + g.interest(start)
		if weekend {
			chance /= 3
		}
		if luck := random.Float64(); n < regulars || !g.hasLeft(v, start) && (age == 0 || age > 0 && luck < chance) {
			present = append(present, v)
		}
	}
	return present
}

func (c catalog) addSurvey(step *part, rating, reason string) (polls []Record) {
	for n := range c.survey.ratings {
		for i, answer := range []any{n, strconv.Itoa(n)} {
			c.survey.ratings[n][i] = step.with(Record{"type": "pollResponse", "pollId": rating, "pollResponse": answer})
		}
	}
	for _, text := range reasons {
		c.survey.reasons = append(c.survey.reasons, step.with(Record{"type": "pollResponse", "pollId": reason, "pollResponse": text}))
	}
	return []Record{
		{"id": rating, "question": "How likely are you to recommend us to a colleague?", "attributes": Record{"type": "NPSRating", "followUp": reason}},
		{"id": reason, "question": "Why did you give that score?", "attributes": Record{"type": "NPSReason"}},
	}
}

// addHabits makes everyone who is present active, and has some of them answer the survey.
func (d *day) addHabits() {
	for _, v := range d.present {
		switch {
		case d.source == Events:
			d.emit(d.busyMoment(), v, d.target())
		case d.source == PollEvents && d.random.IntN(8) == 0:
			at, rating := d.busyMoment(), max(min(v.habit.mood+d.random.IntN(3)-1, 10)-d.annoyance(), 0)
			d.emit(at, v, d.survey.ratings[rating][d.random.IntN(8)/7])
			if d.random.IntN(2) == 0 {
				d.emit(at+d.random.Int64N(100), v, d.survey.reasons[min(rating/2+d.random.IntN(2), len(reasons)-1)])
			}
		}
	}
}

// leaves decides whether a visitor gives up at a step. One with habits always does
// so at the same steps, or else everyone would reach the end some day.
func (d *day) leaves(v visitor, step map[string]*part) bool {
	random := d.random
	if d.Habits {
		random = seeded(d.Seed, v.id+string(step["Seen"].members), 0)
	}
	return random.IntN(10) < 3
}
