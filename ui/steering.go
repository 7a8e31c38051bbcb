package ui

import (
	"fmt"
	"slices"
	"time"

	"tapdeck/internal/parse"
	"tapdeck/sources"
	"tapdeck/sync"
)

// steering are the keys that command the engine. Each says what it did, or why it did nothing.
// target gives a key its stream, which is s at the moment.
func (v *streamsView) steering(s sync.StreamStatus, target func(func(sync.StreamStatus)) func()) []action {
	return []action{
		on("A").does("accept withheld deletions, or say that it is the same account").hint(acceptHint(s)).run(target(v.unlessStopped(v.accept))),
		on("p").does("pause or resume the stream").hint("pause").run(target(v.unlessOff(v.pause))),
		on("P").does("pause all streams, or resume all").run(v.pauseAll),
		on("r").does("retry now, cutting a wait short").hint("retry").run(target(v.unlessStopped(v.retry))),
		on("b").does("restart the backfill; rows are kept").hint("restart backfill").run(target(v.unlessOff(v.restart))),
		on("s").does("sync now, up to the present").hint("sync now").run(target(v.unlessStopped(v.syncNow))),
		on("f").does("refetch a range of dates").run(target(v.unlessStopped(v.refetch))),
		on(" ").shown("space").does("switch the stream on or off").run(target(v.toggle)),
	}
}

func (v *streamsView) pause(s sync.StreamStatus) {
	if s.State == sync.Paused {
		v.app.options.Engine.Resume(s.Name)
		v.app.say("Resumed %s", subject(s))
		return
	}
	v.app.options.Engine.Pause(s.Name)
	v.app.say("Paused %s; p resumes it", subject(s))
}

func (v *streamsView) pauseAll() {
	engine := v.app.options.Engine
	streams := slices.DeleteFunc(slices.Clone(v.app.frame.Streams), func(s sync.StreamStatus) bool { return s.State == sync.Off })
	command, done := engine.Resume, "Resumed all streams"
	if slices.ContainsFunc(streams, func(s sync.StreamStatus) bool { return s.State != sync.Paused }) {
		command, done = engine.Pause, "Paused all streams; P resumes them"
	}
	for _, s := range streams {
		command(s.Name)
	}
	v.app.say("%s", done)
}

func (v *streamsView) unlessOff(do func(sync.StreamStatus)) func(sync.StreamStatus) {
	return func(s sync.StreamStatus) {
		if s.State == sync.Off {
			v.app.say("%s is off; space switches it on", s.Name)
			return
		}
		do(s)
	}
}

func (v *streamsView) unlessStopped(do func(sync.StreamStatus)) func(sync.StreamStatus) {
	return v.unlessOff(func(s sync.StreamStatus) {
		if s.State == sync.Paused {
			v.app.say("%s is paused; p resumes it", s.Name)
			return
		}
		do(s)
	})
}

func (v *streamsView) toggle(s sync.StreamStatus) {
	on := s.State == sync.Off
	v.app.options.Engine.Switch(s.Name, on)
	v.app.say("Switched %s %s", subject(s), map[bool]string{true: "on, in the app", false: "off; its rows are kept"}[on])
}

func (v *streamsView) refetch(s sync.StreamStatus) {
	wanted := s.Timeline.Wanted
	if wanted.Empty() {
		v.app.say("%s has no range of dates to pick from; b reads it all again", s.Name)
		return
	}
	v.app.ask("Refetch:", "", prompt{example: "2026-01-05..2026-01-09, one day, or an age such as 7d (UTC)", submit: func(text string) error {
		from, to, err := parse.Range(text, v.app.frame.Now)
		if err != nil {
			return err
		}
		window := sources.Range{From: from, To: to}.Intersect(wanted)
		if window.Empty() {
			return fmt.Errorf("this stream runs from %s to %s", wanted.From.Format(time.DateOnly), wanted.To.Format(time.DateOnly))
		}
		v.app.options.Engine.Refetch(s.Name, window)
		v.app.say("Refetching %s", longRange(window))
		return nil
	}})
}

func (v *streamsView) retry(s sync.StreamStatus) {
	if s.State != sync.Failed && s.Wait.Reason == "" {
		v.app.say("%s has nothing to retry; s syncs it now", s.Name)
		return
	}
	v.app.options.Engine.Retry(s.Name)
	v.app.say("Retrying %s", subject(s))
}

func (v *streamsView) syncNow(s sync.StreamStatus) {
	v.app.options.Engine.SyncNow(s.Name)
	v.app.say("Syncing %s up to the present", subject(s))
}

func (v *streamsView) restart(s sync.StreamStatus) {
	v.app.confirm("Read "+clip(subject(s), 34)+" again? Rows are kept.", func() {
		v.app.options.Engine.RestartBackfill(s.Name)
		v.app.say("Restarted the backfill of %s", subject(s))
	})
}

// subject is what a command to the stream applies to.
func subject(s sync.StreamStatus) string {
	if s.Shared {
		return "every stream of " + s.Source
	}
	return s.Name
}
