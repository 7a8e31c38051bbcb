package sync

import (
	"cmp"
	"time"

	"tapdeck/internal/span"
	"tapdeck/sources"
	"tapdeck/storage"
	"tapdeck/sync/internal/plan"
)

// goal is what one pass, or an estimate of it, is to fetch. It does not change.
type goal struct {
	// stream and settings are those of the selection in force.
	stream   sources.Stream
	settings sources.Settings
	policy   policy
	excluded sources.Exclusion
	interval time.Duration
	// reportsDeletions means that the stream is another's feed of deletions or merges.
	reportsDeletions bool
	// extract is nil for a sync.
	extract *extractOrder
}

func newGoal(src *source, v *selection, declared sources.Stream, policy policy, extract *extractOrder) goal {
	return goal{
		stream: v.of(declared), settings: v.settings, policy: policy, extract: extract,
		excluded: src.settings.Exclude, interval: src.intervalOf(declared), reportsDeletions: src.entitiesOf(declared.Name) != nil,
	}
}

func (g goal) start() sources.Start {
	if start, own := g.settings.Starts[g.stream.Name]; own {
		return start
	}
	return g.settings.Start
}

func (g goal) rules() plan.Rules {
	rules := plan.Rules{Start: g.start(), BetweenRounds: g.policy.betweenRounds, InOrder: g.policy.inOrder, OneAtATime: g.policy.inOrder && g.stream.Entity}
	rules.Rewritten = g.stream.Revise != nil && !g.stream.Entity
	if g.extract != nil {
		rules.Extract, rules.BetweenRounds = &plan.ExtractRules{Fresh: g.extract.Fresh, Dated: g.extract.Dated, Synced: g.extract.synced}, day
	}
	// Entities hold a current state, so a sync goes on past the end with them, and with their deletions.
	if g.extract != nil || (!g.stream.Entity && !g.reportsDeletions) {
		rules.End = g.settings.End
	}
	return rules
}

// takesExtracted is false of entities and their deletions, whose changes only the sync's own reads follow.
func (g goal) takesExtracted() bool {
	return g.stream.Kind == sources.Windowed && !g.stream.Entity && !g.reportsDeletions
}

// excerpt is what a table has of the pass's selection.
func (g goal) excerpt(ahead sources.Plan, of storage.Table, window span.Range) storage.Excerpt {
	of.Stream, of.Exclude = g.stream, g.excluded
	x := storage.Excerpt{Table: of, Window: window, Only: ahead.Parts.Only, Without: ahead.Parts.Without}
	if narrowsFields(ahead) {
		x.Fields = ahead.Columns
	}
	return x
}

// bounds is the time that the extract is about, or none.
func (g goal) bounds(ahead sources.Plan, book *plan.Bookmark) (window span.Range) {
	if g.extract.Dated || (g.stream.Kind == sources.Windowed && ahead.Windows.From.IsZero()) {
		window.From = book.StartAt
	}
	window.To = g.settings.End
	if !window.From.IsZero() {
		window.To = cmp.Or(window.To, storage.EndOfTime)
	}
	return window
}

// storedAnswer opens an extract of a stream that is not windowed, and reports whether the file has the answer.
func (g goal) storedAnswer(b *plan.Bookmark, ahead sources.Plan, now time.Time) (answer plan.WholeRead, found bool) {
	fresh := g.interval
	if g.extract.Fresh {
		fresh = 0
	}
	return plan.OpenWholeExtract(b, g.extract.synced, ahead, g.start(), now, fresh, g.stream.Daily || ahead.Metered.Quota != nil)
}
