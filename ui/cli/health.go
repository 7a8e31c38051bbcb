package cli

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"tapdeck/internal/parse"
	"tapdeck/internal/show"
	"tapdeck/sync"
)

// errUnhealthy ends a `status --check` that found a failure, a gap, stale data or an alert.
var errUnhealthy = errors.New("the file needs a look")

// usualMaxAge lets a daily sync miss one run.
const usualMaxAge = "50h"

// checkHealth names every stream that a report should not be built on, and every raised alert.
func checkHealth(file fileStatus, maxAge time.Duration) error {
	// What was only extracted is not expected to be whole or fresh.
	synced := slices.DeleteFunc(slices.Clone(file.Streams), func(s sync.StreamStatus) bool { return s.State == sync.Extracted })
	if len(synced) == 0 {
		return fmt.Errorf("%w: it holds no synced stream yet; run `tapdeck sync`", errUnhealthy)
	}
	var found []string
	for _, s := range synced {
		if trouble := troubleOf(s, file.Now, maxAge); trouble != "" {
			found = append(found, s.Name+" "+trouble)
		}
	}
	for _, alert := range file.alerts {
		found = append(found, alert.String())
	}
	if found == nil {
		return nil
	}
	return fmt.Errorf("%w: %s", errUnhealthy, strings.Join(found, "; "))
}

func troubleOf(s sync.StreamStatus, now time.Time, maxAge time.Duration) string {
	switch age := now.Sub(s.LastPass); {
	case s.Failure != nil:
		return "failed: " + s.Failure.What
	case s.Edited != "":
		return "was edited by hand and is not filled again yet"
	case len(s.Timeline.Gaps) > 0:
		return "has a gap of " + show.Duration(s.Timeline.Gaps.Length())
	case s.LastPass.IsZero() || s.Progress < 1:
		return "has not finished its last read"
	case s.PendingDeletions.Rows > 0:
		return "keeps " + show.Plural(s.PendingDeletions.Rows, "row") + " that the source no longer shows"
	case age > maxAge:
		return fmt.Sprintf("is stale: its last sync ended %s ago, and --max-age is %s", show.Duration(age), show.Duration(maxAge))
	default:
		return ""
	}
}

// onlyNamed keeps the stored streams that match a name or a glob, or all if there are none.
func onlyNamed(streams []sync.StreamStatus, patterns []string) ([]sync.StreamStatus, error) {
	if len(patterns) == 0 {
		return streams, nil
	}
	var known []string
	for _, s := range streams {
		known = append(known, s.Name)
	}
	wanted := map[string]bool{}
	for _, pattern := range patterns {
		matched := false
		for _, name := range known {
			if fits, _ := path.Match(strings.ToLower(pattern), name); fits {
				matched, wanted[name] = true, true
			}
		}
		if !matched {
			return nil, usagef("the file holds no stream %.60q; %s", pattern, parse.Suggest(pattern, known))
		}
	}
	return slices.DeleteFunc(streams, func(s sync.StreamStatus) bool { return !wanted[s.Name] }), nil
}
