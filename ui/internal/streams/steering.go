package streams

import (
	"context"
	"fmt"
	"slices"
	"time"

	"tapdeck/internal/parse"
	"tapdeck/internal/span"
	"tapdeck/sync"
	"tapdeck/ui/internal/kit"
)

// Engine is the commands that the view gives.
type Engine interface {
	Pause(stream string)
	Resume(stream string)
	Retry(stream string)
	RestartBackfill(stream string)
	SyncNow(stream string)
	Refetch(stream string, window span.Range)
	Switch(stream string, on bool)
	Verify(stream string, v sync.Verification)
	AcceptDeletions(stream string)
	SameAccount(source string)
	// Estimate blocks.
	Estimate(ctx context.Context, stream string, proposed sync.Proposal) (sync.Estimate, error)
}

// steering are the keys that command the engine. Each says what it did, or why it did nothing.
// target gives a key its stream, which is s at the moment.
func (v *view) steering(s sync.StreamStatus, target func(func(sync.StreamStatus)) func()) []kit.Action {
	actions := []kit.Action{
		kit.On("A").Does("accept pending deletions, or say that it is the same account").Hint(acceptHint(s)).Run(target(v.unlessStopped(v.accept))),
		kit.On("R").Does("repair what differs, by reading it again").Hint(repairHint(s)).Run(target(v.unlessStopped(v.repair))),
		kit.On("F").Does("use API calls until the export quota resets").Hint(offerHint(s)).Run(target(v.unlessStopped(v.takeOffer))),
		kit.On("p").Does("pause or resume the stream").Hint("pause").Run(target(v.unlessOff(v.pause))),
		kit.On("P").Does("pause all streams, or resume all").Run(v.pauseAll),
		kit.On("r").Does("retry now, cutting a wait short").Hint("retry").Run(target(v.unlessStopped(v.retry))),
		kit.On("b").Does("restart the backfill; rows are kept").Hint("restart backfill").Run(target(v.unlessOff(v.restart))),
		kit.On("s").Does("sync now, up to the present").Hint("sync now").Run(target(v.unlessStopped(v.syncNow))),
		kit.On("v").Does("verify the stream against the source's own counts").Hint("verify").Run(target(v.unlessStopped(v.verify))),
		kit.On("V").Does("verify all streams").Run(v.verifyAll),
		kit.On("f").Does("refetch a range of dates").Run(target(v.unlessStopped(v.refetch))),
		kit.On(" ").Shown("space").Does("switch the stream on or off").Run(target(v.toggle)),
	}
	if v.engine == nil {
		for i, a := range actions {
			actions[i] = a.Does("").Hint("").Run(func() { v.host.Say("The file is open read-only, so there is no sync to steer") })
		}
	}
	return actions
}

func (v *view) pause(s sync.StreamStatus) {
	if s.State == sync.Paused {
		v.engine.Resume(s.Name)
		v.host.Say("Resumed %s", subject(s))
		return
	}
	v.engine.Pause(s.Name)
	v.host.Say("Paused %s; p resumes it", subject(s))
}

func (v *view) pauseAll() {
	streams := slices.DeleteFunc(slices.Clone(v.host.Frame().Streams), func(s sync.StreamStatus) bool { return s.State == sync.Off })
	command, done := v.engine.Resume, "Resumed all streams"
	if slices.ContainsFunc(streams, func(s sync.StreamStatus) bool { return s.State != sync.Paused }) {
		command, done = v.engine.Pause, "Paused all streams; P resumes them"
	}
	for _, s := range streams {
		command(s.Name)
	}
	v.host.Say("%s", done)
}

func (v *view) unlessOff(do func(sync.StreamStatus)) func(sync.StreamStatus) {
	return func(s sync.StreamStatus) {
		if s.State == sync.Off {
			v.host.Say("%s is off; space switches it on", s.Name)
			return
		}
		do(s)
	}
}

func (v *view) unlessStopped(do func(sync.StreamStatus)) func(sync.StreamStatus) {
	return v.unlessOff(func(s sync.StreamStatus) {
		if s.State == sync.Paused {
			v.host.Say("%s is paused; p resumes it", s.Name)
			return
		}
		do(s)
	})
}

func (v *view) toggle(s sync.StreamStatus) {
	if s.State != sync.Off {
		v.engine.Switch(s.Name, false)
		v.host.Say("Switched %s off; its rows are kept", subject(s))
		return
	}
	v.offer("Switch "+kit.Clip(subject(s), 50)+" on?", s, sync.Proposal{}, func() {
		v.engine.Switch(s.Name, true)
		v.host.Say("Switched %s on, in the app", subject(s))
	})
}

func (v *view) refetch(s sync.StreamStatus) {
	wanted := s.Timeline.Wanted
	if wanted.Empty() {
		v.host.Say("%s has no range of dates to pick from; b reads it all again", s.Name)
		return
	}
	local := clock{v.host.Frame().Now}
	v.host.Ask("Refetch ("+local.now.Location().String()+"):", "", kit.Prompt{Example: "2026-01-05..2026-01-09, one day, or an age such as 7d", Submit: func(text string) error {
		from, to, err := parse.Range(text, v.host.Frame().Now)
		if err != nil {
			return err
		}
		window := span.Range{From: from, To: to}.Intersect(wanted)
		if window.Empty() {
			return fmt.Errorf("this stream runs from %s to %s", local.format(wanted.From, time.DateOnly), local.format(wanted.To.Add(-1), time.DateOnly))
		}
		v.offer("Refetch "+local.longRange(window)+"?", s, sync.Proposal{Refetch: window}, func() {
			v.engine.Refetch(s.Name, window)
			v.host.Say("Refetching %s", local.longRange(window))
		})
		return nil
	}})
}

func (v *view) retry(s sync.StreamStatus) {
	if s.State != sync.Failed && s.Wait.Reason == "" {
		v.host.Say("%s has nothing to retry; s syncs it now", s.Name)
		return
	}
	v.engine.Retry(s.Name)
	v.host.Say("Retrying %s", subject(s))
}

func (v *view) syncNow(s sync.StreamStatus) {
	v.engine.SyncNow(s.Name)
	v.host.Say("Syncing %s up to the present", subject(s))
}

func (v *view) restart(s sync.StreamStatus) {
	v.offer("Read "+kit.Clip(subject(s), 34)+" again? Rows are kept.", s, sync.Proposal{Restart: true}, func() {
		v.engine.RestartBackfill(s.Name)
		v.host.Say("Restarted the backfill of %s", subject(s))
	})
}

// subject is what a command to the stream applies to.
func subject(s sync.StreamStatus) string {
	if s.Shared {
		return "every stream of " + s.Source
	}
	return s.Name
}

// offer asks before a command that spends, and shows its estimate.
func (v *view) offer(question string, s sync.StreamStatus, proposed sync.Proposal, yes func()) {
	v.host.Offer(question, func(ctx context.Context) (sync.Estimate, error) { return v.engine.Estimate(ctx, s.Name, proposed) }, yes)
}
