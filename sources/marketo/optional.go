package marketo

import (
	"context"
	"errors"
	"path"
	"slices"

	"tapdeck/internal/problem"
	"tapdeck/sources"
)

// onlyByWildcard reports whether a stream was picked by a glob, and not by its name or in the app.
func (c *client) onlyByWildcard(stream string) bool {
	return !slices.Contains(c.Streams, stream) && slices.ContainsFunc(c.Streams, func(pattern string) bool {
		matches, _ := path.Match(pattern, stream)
		return matches
	})
}

// optional is for a stream that many accounts lack. Unless it was asked for by name, Marketo's refusal is only a warning.
// Its Prepare must try the endpoint.
func (c *client) optional(stream sources.Stream) sources.Stream {
	if !c.onlyByWildcard(stream.Name) {
		return stream
	}
	consequence := stream.Name + " is not read, and its stored rows are left as they are"
	// skipped holds from Prepare to the end of that pass.
	skipped := false
	prepare, read, price := stream.Prepare, stream.Read, stream.Estimate
	stream.Prepare = func(ctx context.Context, w sources.Watcher) (sources.Plan, error) {
		plan, err := prepare(ctx, w)
		skipped = c.signedIn() && refused(err) && !hasCode(err, codeTokenInvalid, codeTokenExpired)
		if skipped {
			return sources.Plan{Note: whatOf(err) + "; " + consequence, Skipped: true}, nil
		}
		return plan, err
	}
	stream.Read = func(ctx context.Context, task sources.Task) (sources.Outcome, error) {
		if skipped {
			return sources.Outcome{}, nil
		}
		outcome, err := read(ctx, task)
		if c.unavailable(err) {
			err = warnIfFailed(task.Watcher, err, consequence)
		}
		return outcome, err
	}
	stream.Estimate = func(ctx context.Context, q sources.EstimateRequest) (sources.Estimate, error) {
		if skipped {
			return sources.Estimate{}, nil
		}
		tariff, err := price(ctx, q)
		if c.unavailable(err) {
			return sources.Estimate{}, warnIfFailed(q.Watcher, err, consequence)
		}
		return tariff, err
	}
	return stream
}

// unavailable tells an endpoint that this account or role lacks from the refusal of one request.
func (c *client) unavailable(err error) bool {
	return hasCode(err, codeAccessDenied, codeNotFound, codeCRMSync) || nothingFound(err) || (errors.Is(err, errStatus) && c.signedIn())
}

func (c *client) signedIn() bool { return c.token.current.Load() != nil }

func whatOf(err error) string {
	if known, ok := errors.AsType[*problem.Problem](err); ok {
		return known.What
	}
	return err.Error()
}

// canDoWithout reports whether a permission is only for CRM objects that a wildcard picked.
func (c *client) canDoWithout(permission string, streams []sources.Stream) bool {
	return slices.Contains([]string{companies.permission, opportunities.permission, salesPersons.permission}, permission) &&
		!slices.ContainsFunc(streams, func(s sources.Stream) bool { return slices.Contains(s.Needs, permission) && !c.onlyByWildcard(s.Name) })
}
