package marketo

import (
	"context"
	"path"
	"slices"

	"tapdeck/internal/problem"
	"tapdeck/sources"
	"tapdeck/sources/marketo/internal/api"
)

// optionalStreams lets a sync do without the streams that many accounts lack.
type optionalStreams struct {
	client *api.Client
	// selected are the names and globs in streams.
	selected []string
}

// onlyByWildcard reports whether a stream was picked by a glob, and not by its name or in the app.
func (o optionalStreams) onlyByWildcard(stream string) bool {
	return !slices.Contains(o.selected, stream) && slices.ContainsFunc(o.selected, func(pattern string) bool {
		matches, _ := path.Match(pattern, stream)
		return matches
	})
}

// wrap is for a stream that many accounts lack. Unless it was asked for by name, Marketo's refusal is only a warning.
// Its Prepare must try the endpoint.
func (o optionalStreams) wrap(stream sources.Stream) sources.Stream {
	if !o.onlyByWildcard(stream.Name) {
		return stream
	}
	consequence := stream.Name + " is not read, and its stored rows are left as they are"
	// skipped holds from Prepare to the end of that pass.
	skipped := false
	prepare, read, estimate := stream.Prepare, stream.Read, stream.Estimate
	stream.Prepare = func(ctx context.Context, w sources.Watcher) (sources.Plan, error) {
		plan, err := prepare(ctx, w)
		skipped = o.client.SignedIn() && api.Refused(err) && !api.HasCode(err, api.CodeTokenInvalid, api.CodeTokenExpired)
		if skipped {
			return sources.Plan{Note: problem.WhatOf(err) + "; " + consequence, Skipped: true}, nil
		}
		return plan, err
	}
	stream.Read = func(ctx context.Context, task sources.Task) (sources.Outcome, error) {
		if skipped {
			return sources.Outcome{}, nil
		}
		outcome, err := read(ctx, task)
		if o.client.Unavailable(err) {
			err = api.WarnIfFailed(task.Watcher, err, consequence)
		}
		return outcome, err
	}
	stream.Estimate = func(ctx context.Context, q sources.EstimateRequest) (sources.Estimate, error) {
		if skipped {
			return sources.Estimate{}, nil
		}
		estimate, err := estimate(ctx, q)
		if o.client.Unavailable(err) {
			return sources.Estimate{}, api.WarnIfFailed(q.Watcher, err, consequence)
		}
		return estimate, err
	}
	return stream
}

// canDoWithout reports whether a permission is only for CRM objects that a wildcard picked.
func (o optionalStreams) canDoWithout(permission string, streams []sources.Stream) bool {
	return slices.Contains([]string{companies.permission, opportunities.permission, salesPersons.permission}, permission) &&
		!slices.ContainsFunc(streams, func(s sources.Stream) bool { return slices.Contains(s.Needs, permission) && !o.onlyByWildcard(s.Name) })
}
