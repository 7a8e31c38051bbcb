package sync

import (
	"context"
	"slices"

	"tapdeck/sources"
	"tapdeck/sources/row"
)

// Described is a stream with the columns that its account gives it.
type Described struct {
	sources.Stream
	Selected bool
	// Skipped, if set, is why the stream reads nothing.
	Skipped string
	// Err is why the account could not be asked. The columns are then the declared ones.
	Err error
}

// Describe lists a source's streams, and asks the account about those that ask picks.
func Describe(ctx context.Context, source sources.Source, selection []string, w sources.Watcher, ask func(Described) bool) (all []Described) {
	var describe func(stream sources.Stream, among []sources.Stream)
	describe = func(stream sources.Stream, among []sources.Stream) {
		chosen, _ := sources.Select(among, selection)
		d := Described{Stream: stream, Selected: slices.ContainsFunc(chosen, func(s sources.Stream) bool { return s.Name == stream.Name })}
		list := stream.Discover
		if list == nil {
			list = stream.Members
		}
		switch {
		case !ask(d):
		case list != nil:
			var found []sources.Stream
			found, d.Err = list(ctx, w)
			if d.Err == nil {
				for _, one := range slices.DeleteFunc(slices.Clone(found), func(s sources.Stream) bool { return s.Name == stream.Name }) {
					describe(one, found)
				}
				return
			}
		case stream.Prepare != nil:
			var plan sources.Plan
			plan, d.Err = stream.Prepare(ctx, w)
			d.Columns = row.MergeColumns(stream.Columns, plan.Columns)
			if plan.Skipped {
				d.Skipped = plan.Note
			}
		}
		all = append(all, d)
	}
	for _, stream := range source.Streams {
		describe(stream, source.Streams)
	}
	return all
}
