package ui

import (
	"slices"

	"tapdeck/sync"
)

// steering are the keys that command the engine. Each says what it did, or why it did nothing.
func (v *streamsView) steering() []action {
	return []action{
		on("p").does("pause or resume the stream").hint("pause").run(v.onSelected(v.pause)),
		on("P").does("pause all streams, or resume all").run(v.pauseAll),
		on("r").does("retry now, cutting a wait short").hint("retry").run(v.onSelected(v.unlessStopped(v.retry))),
		on("b").does("restart the backfill; rows are kept").hint("restart backfill").run(v.onSelected(v.restart)),
		on("s").does("sync now, up to the present").hint("sync now").run(v.onSelected(v.unlessStopped(v.syncNow))),
	}
}

func (v *streamsView) pause(s sync.StreamStatus) {
	if s.State == sync.Paused {
		v.app.options.Engine.Resume(s.Name)
		v.app.say("Resumed %s", s.Name)
		return
	}
	v.app.options.Engine.Pause(s.Name)
	v.app.say("Paused %s; p resumes it", s.Name)
}

func (v *streamsView) pauseAll() {
	engine, streams := v.app.options.Engine, v.app.frame.Streams
	command, done := engine.Resume, "Resumed all streams"
	if slices.ContainsFunc(streams, func(s sync.StreamStatus) bool { return s.State != sync.Paused }) {
		command, done = engine.Pause, "Paused all streams; P resumes them"
	}
	for _, s := range streams {
		command(s.Name)
	}
	v.app.say("%s", done)
}

func (v *streamsView) unlessStopped(do func(sync.StreamStatus)) func(sync.StreamStatus) {
	return func(s sync.StreamStatus) {
		if s.State == sync.Paused {
			v.app.say("%s is paused; p resumes it", s.Name)
			return
		}
		do(s)
	}
}

func (v *streamsView) retry(s sync.StreamStatus) {
	if s.State != sync.Failed && s.Wait.Reason == "" {
		v.app.say("%s has nothing to retry; s syncs it now", s.Name)
		return
	}
	v.app.options.Engine.Retry(s.Name)
	v.app.say("Retrying %s", s.Name)
}

func (v *streamsView) syncNow(s sync.StreamStatus) {
	v.app.options.Engine.SyncNow(s.Name)
	v.app.say("Syncing %s up to the present", s.Name)
}

func (v *streamsView) restart(s sync.StreamStatus) {
	v.app.confirm("Read all of "+clip(s.Name, 30)+" again? Rows are kept.", func() {
		v.app.options.Engine.RestartBackfill(s.Name)
		v.app.say("Restarted the backfill of %s", s.Name)
	})
}
