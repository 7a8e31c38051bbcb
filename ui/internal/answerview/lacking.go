package answerview

import (
	"context"
	"errors"
	"slices"

	"github.com/dustin/go-humanize/english"

	"tapdeck/storage/answers"
	"tapdeck/storage/query"
	"tapdeck/sync"
	"tapdeck/ui/internal/kit"
)

// switchedOff are the streams that the answer lacks and that can be switched on from here.
func (v *view) switchedOff(s answers.Section) (off []string) {
	for _, stream := range v.host.Frame().Streams {
		if v.engine != nil && stream.State == sync.Off && slices.Contains(s.Lacking, stream.Name) {
			off = append(off, stream.Name)
		}
	}
	return off
}

// whyNot says why there is no answer, and what to do.
func (v *view) whyNot(s answers.Section) string {
	streams := v.host.Frame().Streams
	coming := func(stream sync.StreamStatus) bool { return kit.UnderWay(stream) && stream.LastPass.IsZero() }
	if _, unknown := errors.AsType[*query.UnknownTableError](s.Err); unknown && slices.ContainsFunc(streams, coming) {
		return "The file lacks a table for this answer so far. It fills in as the sync runs."
	} else if s.Err != nil {
		return kit.Sentence(s.Err.Error())
	}
	needs := "This answer needs " + english.WordSeries(s.Lacking, "and")
	if off := v.switchedOff(s); len(off) > 0 {
		return needs + ". Press space to see the cost, and to switch " + english.PluralWord(len(off), "it", "them") + " on."
	}
	if v.engine == nil {
		return needs + ". The file is open read-only, so no stream can be switched on here."
	}
	for _, stream := range streams {
		if !slices.Contains(s.Lacking, stream.Name) {
			continue
		}
		if kit.UnderWay(stream) {
			return needs + ". It fills in as the sync runs."
		}
		return needs + ". Streams (1) shows how " + stream.Name + " stands: " + string(stream.State) + "."
	}
	return needs + ", which this file lacks."
}

func (v *view) offerStreams(s answers.Section) {
	off := v.switchedOff(s)
	names := kit.Clip(english.WordSeries(off, "and"), 50)
	v.host.Offer("Switch "+names+" on?", func(ctx context.Context) (sync.Estimate, error) {
		var each []sync.Estimate
		for _, stream := range off {
			estimate, err := v.engine.Estimate(ctx, stream, sync.Proposal{})
			if err != nil {
				return estimate, err
			}
			each = append(each, estimate)
		}
		if len(each) == 1 {
			return each[0], nil
		}
		return sync.Total(each), nil
	}, func() {
		for _, stream := range off {
			v.engine.Switch(stream, true)
		}
		v.host.Say("Switched %s on, in the app", names)
	})
}
