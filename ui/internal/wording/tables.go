// Package wording has the sentences that the command line and the app share: about tables, estimates, verdicts and extracts.
package wording

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize/english"

	"tapdeck/internal/parse"
	"tapdeck/internal/show"
	"tapdeck/internal/span"
	"tapdeck/sources"
	"tapdeck/storage/query"
	"tapdeck/sync"
)

// PeopleTimeline is the model that any one source can make.
const PeopleTimeline = "people_timeline"

// Incomplete gives a sentence, without its full stop, for each of the tables that may differ from its source.
func Incomplete(streams []sync.StreamStatus, tables []string) (sentences []string) {
	for i := range streams {
		if s := &streams[i]; slices.Contains(tables, s.Name) {
			if faults := faultsOf(s); len(faults) > 0 {
				sentences = append(sentences, s.Name+" "+strings.Join(faults, ", and "))
			}
		}
	}
	return sentences
}

func faultsOf(s *sync.StreamStatus) (faults []string) {
	add := func(applies bool, format string, args ...any) {
		if applies {
			faults = append(faults, fmt.Sprintf(format, args...))
		}
	}
	if s.State == sync.Extracted {
		return []string{"holds only what extracts have asked for"}
	}
	t := s.Timeline
	gaps, unfinished := t.Gaps, s.LastPass.IsZero() && s.State != sync.Done
	switch s.State {
	case sync.Starting, sync.Syncing, sync.Backfilling, sync.Waiting:
		// While a pass is under way, the moments since the last one are no news.
		if !unfinished && len(gaps.Without(span.Range{From: t.Wanted.To.Add(-time.Hour), To: t.Wanted.To})) == 0 {
			gaps = nil
		}
		unfinished = unfinished || s.Wait.Cause == sources.Budget
	case sync.Stopped:
		unfinished = true
	case sync.Paused:
		unfinished = unfinished || s.Progress < 1
	default:
	}
	failed := s.Failure != nil || s.State == sync.Failed
	add(len(gaps) > 0, "lacks %s of %s", show.Duration(gaps.Length()), show.Duration(t.Wanted.Length()))
	add(len(t.Expired) > 0, "lacks %s that the source no longer keeps", show.Duration(t.Expired.Length()))
	add(len(t.PartlyExpired) > 0, "lacks %s of %s, which the source no longer keeps", show.Duration(t.PartlyExpired.Length()), t.ShortLived)
	add(failed, "failed in its last read")
	add(unfinished && !failed && len(gaps) == 0, "is not read to the end")
	add(s.State == sync.Off, "is switched off")
	add(s.Selection != "", "is narrowed by the config (%s)", s.Selection)
	add(s.PendingDeletions.Rows > 0, "keeps %s that the source no longer shows", show.Plural(s.PendingDeletions.Rows, "row"))
	add(s.Mixed, "may have partial rows of earlier extracts until the next sync")
	add(s.Edited != "", "is not as it was read (%s)", s.Edited)
	return faults
}

// MissingTable rewords the error for an unknown table if a stream would fill it, or the model of that name. advise says what to do about that stream.
func MissingTable(err error, streams []sync.StreamStatus, advise func(sync.StreamStatus) string) error {
	unknown, ok := errors.AsType[*query.UnknownTableError](err)
	if !ok {
		return err
	}
	absent, names := map[string]sync.StreamStatus{}, slices.Clone(unknown.Known)
	for _, s := range streams {
		if !slices.Contains(unknown.Known, s.Name) {
			absent[s.Name], names = s, append(names, s.Name)
		}
	}
	typed := strings.ToLower(unknown.Name)
	// A table that the file has goes before a stream or a model that it lacks, unless that is the one named.
	wanted := slices.Concat(names, slices.Sorted(maps.Keys(unknown.Lacking)))
	meant, found := parse.NearestName(typed, unknown.Known)
	if !found || slices.Contains(wanted, typed) {
		meant, found = parse.NearestName(typed, wanted)
	}
	if lacking := unknown.Lacking[meant]; len(lacking) > 0 {
		return missingModel(unknown.Name, meant, lacking, absent, advise)
	}
	if !found || !slices.Contains(unknown.Known, meant) && meant != typed {
		// A stream's views start with its name, and one with a * stands for many.
		for _, name := range names[len(unknown.Known):] {
			if matches, _ := path.Match(name, typed); matches || strings.HasPrefix(typed, name+"_") {
				meant = name
			}
		}
	}
	s, found := absent[meant]
	if !found {
		return cmp.Or(unsynced(unknown, streams), err)
	}
	guess := ""
	if meant != typed && !sources.IsGlob(meant) {
		guess = "if it is for " + strings.TrimPrefix(meant, s.Source+"_") + " of " + s.Source + ", "
	}
	return &query.Error{Message: fmt.Sprintf("no such table: %s; %s%s", unknown.Name, guess, advise(s))}
}

func missingModel(typed, model string, lacking []string, streams map[string]sync.StreamStatus, advise func(sync.StreamStatus) string) error {
	conjunction := "and"
	if model == PeopleTimeline {
		conjunction = "or"
	}
	message := fmt.Sprintf("no such table: %s; the model %s needs %s", typed, model, english.WordSeries(lacking, conjunction))
	for _, name := range lacking {
		if s, found := streams[name]; found && len(lacking) == 1 {
			message += "; " + advise(s)
		} else if found {
			message += "; for " + name + ", " + advise(s)
		}
	}
	return &query.Error{Message: message}
}

// unsynced explains a name that may be a model's, in a file that knows nothing of that model. Otherwise it gives nil.
func unsynced(unknown *query.UnknownTableError, streams []sync.StreamStatus) error {
	typed := strings.ToLower(unknown.Name)
	at := slices.IndexFunc(streams, func(s sync.StreamStatus) bool { return strings.HasPrefix(typed, s.Source+"_") })
	switch {
	case at >= 0 && !slices.ContainsFunc(unknown.Known, func(name string) bool { return strings.HasPrefix(name, streams[at].Source+"_") }):
		return &query.Error{Message: fmt.Sprintf("no such table: %s; the file has nothing from %s: set up sources.%[2]s in the config, and sync", unknown.Name, streams[at].Source)}
	// `_timezone` comes with the first models.
	case (at >= 0 || typed == PeopleTimeline) && !slices.Contains(unknown.Known, "_timezone"):
		return &query.Error{Message: unknown.Error() + " (the file has no models yet; the next sync makes them)"}
	}
	return nil
}
