package plan

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"tapdeck/sources"
)

// An extract asks a question with a range and a selection of its own. It works on a bookmark of its
// own, kept inside the standing one, and the two share what the table holds: the coverage of each part.

// mostChecks bounds the bookmark. One that is dropped only costs another count.
const mostChecks = 100

// Question is what an extract adds to the Rules.
type Question struct {
	// Fresh reads all of it again. Dated means that the user gave the start.
	Fresh, Dated bool
}

// Check is some time that an extract has read or compared.
type Check struct {
	Parts  []string       `json:"parts,omitempty"`
	Ranges sources.Ranges `json:"ranges"`
	At     time.Time      `json:"at"`
	// Adopted means that a standing pass has taken on looking back at it.
	Adopted bool `json:"adopted,omitempty"`
}

// Answer is the last complete read of a stream that is not windowed. Its rows are those stamped from Since on.
type Answer struct {
	Since time.Time `json:"since"`
	At    time.Time `json:"at"`
}

// OnlyAsked is true of a stream that extracts have read, and no sync.
func (b *Bookmark) OnlyAsked() bool { return b.Question != nil && !b.began() && b.Failure == nil }

func (b *Bookmark) began() bool { return !b.StartAt.IsZero() }

// ForQuestion returns the bookmark that an extract works on.
func (b *Bookmark) ForQuestion() *Bookmark {
	q := cmp.Or(b.Question, &Bookmark{}).Clone()
	q.standing = b
	q.Kind, q.Stamp, q.Account, q.Clock, q.Checks = b.Kind, b.Stamp, b.Account, b.KnownClock(), slices.Clone(b.Checks)
	maps.Copy(q.Covered, b.Covered)
	maps.Copy(q.Cutoffs, b.Cutoffs)
	q.Faded = q.Faded.With(b.Faded...)
	return q
}

// Committed is the standing bookmark that a question's was made from. Any other is its own.
func (b *Bookmark) Committed() *Bookmark { return cmp.Or(b.standing, b) }

// Standing returns the standing bookmark, with what a question's has added to it. Any other is its own.
func (b *Bookmark) Standing() *Bookmark {
	if b.standing == nil {
		return b
	}
	s, q := b.standing.Clone(), b.Clone()
	s.Faded = s.Faded.With(q.Faded.Without(s.held()...)...)
	s.Refetch = s.Refetch.With(q.Refetch.Without(q.Wanted).Within(s.Wanted)...)
	s.Account, s.Covered, s.Cutoffs, s.Checks = q.Account, q.Covered, q.Cutoffs, q.Checks
	if len(q.Pending) > 0 {
		s.abandon(overtakenBy(q.Parts))
	}
	if s.began() {
		s.Edited = cmp.Or(q.Edited, s.Edited)
	} else if q.Selection == "" && len(q.Pending) == 0 {
		s.Cursor = q.Cursor
	}
	q.standing, q.Covered, q.Cutoffs, q.Checks = nil, nil, nil, nil
	q.Account, q.Edited, q.Clock, q.Confirmed = "", "", ClockNote{}, nil
	s.Question = q
	return s
}

// widen notes that a question is about to read a cursor stream, whose table a narrowed standing pass counts whole.
func (b *Bookmark) widen() {
	b.alsoStanding(func(s *Bookmark) {
		s.Widened = s.Widened || (b.Kind == sources.Cursor && s.Selection != "" && s.Selection != b.Selection)
	})
}

// overtakenBy picks the saved reads that are of no use once some of their fields have been read anew:
// their copies would be the older ones, and so would leave the other fields as they are.
func overtakenBy(parts []string) func(PendingRead) bool {
	return func(r PendingRead) bool {
		return len(parts) > 0 && strings.Contains(parts[0], "/") && !includesAll(parts, r.Parts)
	}
}

// alsoStanding lets a question's bookmark pass on a change that concerns the whole table.
func (b *Bookmark) alsoStanding(change func(*Bookmark)) {
	if b.standing != nil {
		b.standing = b.standing.Clone()
		change(b.standing)
	}
}

// changeQuestion changes a copy of the question's bookmark, and takes over releasing the reads that it gives up.
func (b *Bookmark) changeQuestion(change func(*Bookmark)) {
	if b.Question != nil {
		q := b.Question.Clone()
		change(q)
		b.Abandoned, q.Abandoned, b.Question = append(b.Abandoned, q.Abandoned...), nil, q
	}
}

// overtake comes before a standing read, whose rows could pass for a question's.
func (b *Bookmark) overtake(parts []string) {
	b.changeQuestion(func(q *Bookmark) {
		if q.Answer = (Answer{}); b.Kind == sources.Windowed {
			q.abandon(overtakenBy(parts))
		} else {
			q.abandon(func(PendingRead) bool { return true })
		}
	})
}

// Ask opens a question about a stream that is not windowed. It returns the answer if the table has one
// that is younger than fresh. Otherwise the stream is to be read.
func (b *Bookmark) Ask(plan sources.Plan, start sources.Start, now time.Time, fresh time.Duration, costly bool) (a Answer, held bool) {
	s, everything := b.standing, plan.Selection == ""
	recent := func(at time.Time) bool { return now.Sub(at).Abs() < fresh }
	if b.Selection != plan.Selection {
		b.abandon(func(PendingRead) bool { return true })
		b.Answer, b.Cursor, b.Withheld = Answer{}, nil, nil
	}
	before := b.StartAt
	b.StartAt = time.Time{}
	if b.Begin(plan, start, now); fresh == 0 {
		b.askAfresh(time.Time{}, now)
	} else {
		b.Afresh = Afresh{}
	}
	switch standingHasAll := everything && s.Selection == ""; {
	case recent(b.Answer.At) && (b.Kind != sources.Cursor || !b.StartAt.Before(before)):
		return b.Answer, true
	case costly && standingHasAll && s.Divided && s.Complete && recent(s.LastPass):
		return Answer{At: s.LastPass}, true
	case len(b.Pending) > 0:
	case !everything || fresh == 0:
		b.Cursor = nil // Only a whole read shows which of the table's rows are the selection's.
	case standingHasAll && len(s.Cursor) > 0 && (b.Cursor == nil || b.Answer.At.IsZero()):
		b.Cursor = s.Cursor
	}
	b.Answer = Answer{}
	b.widen()
	return a, false
}

// Answered ends a read of a stream that is not windowed, whose first stamp was since.
func (b *Bookmark) Answered(since, now time.Time) {
	if b.standing == nil {
		b.Divided = true
		return
	}
	if b.Answer = (Answer{Since: since, At: now}); b.Kind == sources.Cursor && b.Selection == "" {
		b.Answer.Since = time.Time{} // It read only changes.
	}
}

// ask follows the opening of a question's bookmark. It marks what is held but not to be trusted.
func (p *Pass) ask(b *Bookmark, lookback time.Duration) {
	s, q := b.standing, p.rules.Question
	// The standing passes' latest round serves as well as one of its own.
	if p.readsAllByRounds() && len(s.Parts) > 0 && includesAll(s.Parts, b.Parts) && p.signpost.Sub(s.RefetchAt).Abs() < Daily &&
		(b.RefetchAt.Equal(p.signpost) || s.RefetchAt.After(b.RefetchAt)) {
		b.Refetch, b.RefetchAt = nil, s.RefetchAt
	}
	var held sources.Ranges
	for _, part := range partsOrAll(b.Parts) {
		ofPart := b.heldFor(part).Within(b.Wanted)
		held = held.With(ofPart...)
		if includes(s.Parts, part) {
			b.Refetch = b.Refetch.With(ofPart.Within(s.Refetch.With(s.Disputed()...)...)...)
		}
		if unsettled := max(p.plan.Counting.Unsettled, lookback); unsettled > 0 {
			p.doubted = p.doubted.With(ofPart.Without(p.trusted(b, part, unsettled)...)...)
		}
	}
	if b.BytesPerHour == nil && slices.Equal(s.Parts, b.Parts) {
		b.BytesPerHour = s.BytesPerHour
	}
	if !q.Fresh {
		b.Afresh = Afresh{}
	}
	switch {
	case q.Fresh:
		if !b.askAfresh(p.rules.End, p.signpost) {
			b.Expired, b.RefetchAt = nil, p.signpost
		}
		b.Refetch, p.doubted = held.Without(b.Afresh.Done...), nil
	// Format 1 did not note which fields it had read.
	case p.plan.Offered != nil && s.began() && !s.Divided:
		b.Refetch, b.Expired, p.doubted = held, nil, nil
	case p.plan.Counting.Unsettled == 0:
		b.Refetch, p.doubted = b.Refetch.With(p.doubted...), nil
	}
}

// readsAllByRounds is true of a stream whose changes show only when all of it is read again.
func (p *Pass) readsAllByRounds() bool { return p.plan.ReadAllAgain && !p.plan.From.IsZero() }

// EarlierRound is when the round began that answers for such a stream, unless this pass began it.
func (p *Pass) EarlierRound(b *Bookmark) time.Time {
	if !p.readsAllByRounds() || !b.RefetchAt.Before(p.signpost) {
		return time.Time{}
	}
	return b.RefetchAt
}

// trusted is the time of a part that was looked at within a day, or after it had settled.
func (p *Pass) trusted(b *Bookmark, part string, unsettled time.Duration) (ranges sources.Ranges) {
	add := func(looked sources.Ranges, at, settled time.Time) {
		if p.signpost.Sub(at).Abs() < Daily {
			ranges = ranges.With(looked...)
		} else if !p.rules.Rewritten {
			ranges = ranges.With(looked.Within(sources.Range{To: settled})...)
		}
	}
	if s := b.standing; s.began() && includes(s.Parts, part) {
		add(sources.Ranges{s.Wanted}, s.LastPass, cmp.Or(s.Unsettled, cmp.Or(s.LookbackAt, s.Cutoff).Add(-unsettled)))
	}
	for _, c := range b.Checks {
		if includes(c.Parts, part) {
			add(c.Ranges, c.At, c.At.Add(-unsettled))
		}
	}
	return ranges
}

// Doubted is what a question has to compare with the source, since the vendor may have changed it.
func (p *Pass) Doubted(b *Bookmark) sources.Ranges {
	return p.doubted.Within(b.Countable()...).Without(b.Disputed()...)
}

// Checked notes that a question has compared some ranges.
func (p *Pass) Checked(b *Bookmark, ranges sources.Ranges) { b.noteCheck(b.Parts, ranges, p.signpost) }

// noteCheck joins the checks of one hour, under the earlier time.
func (b *Bookmark) noteCheck(parts []string, ranges sources.Ranges, at time.Time) {
	for i, c := range b.Checks {
		if !c.Adopted && slices.Equal(c.Parts, parts) && c.At.Sub(at).Abs() < time.Hour {
			b.Checks[i].Ranges, b.Checks[i].At = c.Ranges.With(ranges...), earlier(c.At, at)
			return
		}
	}
	b.Checks = append(b.Checks[max(len(b.Checks)+1-mostChecks, 0):], Check{Parts: parts, Ranges: ranges, At: at.Truncate(time.Second)})
}

// adopt has a standing pass look back at what an extract read for it before the vendor had settled it.
func (p *Pass) adopt(b *Bookmark, first bool) {
	for i, c := range b.Checks {
		if c.Adopted || !overlap(c.Parts, b.Parts) || len(c.Ranges.Within(b.Wanted)) == 0 {
			continue
		}
		// What lies before the start waits for an earlier one.
		if before := c.Ranges.Within(sources.Range{To: b.Wanted.From}); len(before) > 0 {
			c.Ranges = c.Ranges.Without(before...)
			b.Checks = append(b.Checks, Check{Parts: c.Parts, Ranges: before, At: c.At})
		}
		b.Checks[i].Ranges, b.Checks[i].Adopted = c.Ranges, true
		if p.rules.Rewritten && c.At.Before(b.LastPass) {
			b.Unsettled = earlier(b.Unsettled, c.Ranges[0].From) // The passes since then revised only what they wanted.
		}
		if first {
			b.CountedAt = earlier(cmp.Or(b.CountedAt, c.At), c.At)
		}
		if p.plan.Counting.Unsettled > 0 && len(c.Ranges.Within(b.Wanted.Since(unsettledAt(c.At, p.plan.Counting)))) > 0 {
			b.Unsettled = earlier(b.Unsettled, unsettledAt(c.At, p.plan.Counting))
		}
		if p.plan.Lookback > 0 && p.signpost.Sub(c.At) >= Daily {
			b.Lookback = b.Lookback.With(c.Ranges.Within(b.Wanted.Since(c.At.Add(-p.plan.Lookback)))...)
		}
	}
}
