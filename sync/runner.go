package sync

import (
	"context"
	"fmt"
	"log/slog"
	"sync/atomic"
	"time"

	"tapdeck/internal/clock"
	"tapdeck/internal/show"
	"tapdeck/internal/span"
	"tapdeck/sources"
	"tapdeck/sync/internal/commit"
	"tapdeck/sync/internal/plan"
	"tapdeck/sync/internal/progress"
	"tapdeck/sync/internal/quota"
)

// runner is the job of a real stream. It brings together the parts that its passes use.
type runner struct {
	source *source
	stream sources.Stream
	// selected means by the config.
	selected bool
	policy   policy
	clock    clock.Clock
	log      *slog.Logger
	writer   *commit.Writer
	tables   *commit.Tables
	progress *progress.Stream
	place    *quota.Place

	// The rest carries over between passes. unwritten is the time in which the table is known to have no rows.
	sizer     plan.Sizer
	unwritten span.Ranges
	// accepting lets any number of rows go, until a pass is complete.
	accepting bool
	// The screen reads verdict, and extracting, which is set while an extract fills its own table.
	verdict    atomic.Pointer[Verdict]
	extracting atomic.Pointer[commit.Tables]
}

func (r *runner) save(ctx context.Context, given orders) error {
	// Another account's orders must leave the file as it is.
	var refused error
	if given.rereads() {
		r.place.AwaitReset(nil)
		_, refused = r.source.account.identify(ctx, r.progress.Own)
		if refused != nil {
			given = given.standing()
		}
	}
	if news := r.apply(given, r.tables.Bookmark().Clone()); news != nil {
		if err := r.tables.Update(nil, func(b *plan.Bookmark) { r.apply(given, b) }); err != nil {
			return err
		}
		for _, what := range news {
			r.log.Info(what)
		}
	}
	r.accepting = r.accepting || given.accept
	return refused
}

// apply changes a bookmark as the orders say, and returns what is new in it.
func (r *runner) apply(given orders, b *plan.Bookmark) (news []string) {
	if r.policy.watched && given.paused != b.Paused {
		b.Paused, news = given.paused, append(news, "resumed")
		if given.paused {
			news[0] = "paused"
		}
	}
	choice := plan.SwitchedOn
	if given.off {
		choice = plan.SwitchedOff
	}
	kept := choice
	if given.off != r.selected {
		kept = "" // It is what the config says.
	}
	if r.policy.watched && kept != b.Switch {
		b.Switch, news = kept, append(news, "switched "+string(choice))
	}
	if given.refetch != nil {
		b.ReadAgain(given.refetch)
		news = append(news, fmt.Sprint("refetching ", given.refetch))
	}
	if given.accept && len(b.PendingDeletions) > 0 {
		b.RecheckDeletions()
		news = append(news, "deletions accepted; reading again to carry them out")
	}
	if given.restart {
		b.Restart()
		news = append(news, "backfill restarted; stored rows are kept unless the source has deleted them")
	}
	return news
}

func (r *runner) record(ended result) (err error) {
	if ended.failure == nil || !ended.failure.OtherAccount {
		err = r.tables.Update(nil, func(b *plan.Bookmark) {
			b.Complete, b.Failure, b.BudgetWait = ended.state == Done, ended.failure, ended.parked
			if b.Complete {
				b.LastPass, b.Edited, b.Restarting = ended.at, "", false
			}
		})
	}
	r.accepting = r.accepting && (ended.state != Done || err != nil)
	if rows, reason := r.tables.Bookmark().AwaitingUser(); rows > 0 {
		r.log.Warn(fmt.Sprintf("%s; kept %s, because a narrowed permission looks just like a deletion. To let them go, use --accept-deletions, or A in the app",
			reason, show.Plural(rows, "row")))
	}
	r.place.AwaitReset(ended.parked)
	if ended.parked == nil {
		r.place.Expect(0)
	}
	return err
}

func (r *runner) rest(given orders) (over func()) {
	if given.paused || given.off {
		r.place.Expect(0)
	} else if parked := r.tables.Bookmark().BudgetWait; parked != nil {
		return r.progress.Own.Waiting(parked.Wait())
	}
	return func() {}
}

func (r *runner) interval() time.Duration {
	if r.stream.Daily {
		return max(r.source.settings.Interval, day)
	}
	return r.source.settings.Interval
}
