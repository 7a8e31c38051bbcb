package sync

import "tapdeck/sources"

// screen takes out of a batch what must never be stored.
func (r *runner) screen(sources.Stream, *sources.Batch) {}

// forgotten is the stream's sources.Task.Forgotten.
func (r *runner) forgotten() func(field, value string) bool { return nil }
