package sync

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"tapdeck/internal/problem"
	"tapdeck/sources"
	"tapdeck/storage"
	"tapdeck/sync/internal/commit"
)

// identityMemory has the salted hash of a source's Identity, as an access.
const identityMemory = "_identity"

// secondName keeps an account's rows from being stored under two sources' names, which views over all sources would count twice.
type secondName struct {
	src    *source
	writer *commit.Writer
	saved  storage.Saved
	// configured are all of this run's sources, in order.
	configured []*source
}

// check fails if the source is about to fill a table that the same account fills under another name.
func (n secondName) check(ctx context.Context, w sources.Watcher) error {
	if len(n.src.Models) == 0 || n.writer.File == nil {
		return nil
	}
	// Of two new names, the first in the config is let in.
	for _, other := range n.configured[:slices.Index(n.configured, n.src)] {
		if n.src.Identity != "" && other.Identity == n.src.Identity && n.wouldRepeat(func(stream string) bool {
			return slices.Contains(selectedNames(other), stream) && !n.filledBy(n.src.name, selectedNames(other))
		}) {
			return n.refusal(other.name)
		}
	}
	names := map[string]bool{}
	for _, b := range n.saved.Bookmarks {
		names[b.Source] = true
	}
	for _, other := range slices.Sorted(maps.Keys(names)) {
		if other == n.src.name || !n.wouldRepeat(func(stream string) bool { return hasRows(n.saved, other, stream) }) {
			continue
		}
		if same, err := n.isSame(ctx, w, other); err != nil {
			return err
		} else if same {
			return n.refusal(other)
		}
	}
	return nil
}

func selectedNames(src *source) (names []string) {
	chosen, _ := sources.Select(src.Streams, src.settings.Streams)
	for _, stream := range chosen {
		names = append(names, stream.Name)
	}
	return names
}

func (n secondName) filledBy(source string, streams []string) bool {
	return slices.ContainsFunc(streams, func(stream string) bool { return hasRows(n.saved, source, stream) })
}

// wouldRepeat reports that a selected stream without rows is one that another source has.
func (n secondName) wouldRepeat(otherHas func(stream string) bool) bool {
	return slices.ContainsFunc(selectedNames(n.src), func(stream string) bool { return !hasRows(n.saved, n.src.name, stream) && otherHas(stream) })
}

func hasRows(saved storage.Saved, source, stream string) bool {
	table := source + "_" + stream
	return saved.Rows[table] > 0 && (saved.Bookmarks[table].Source == source || saved.Bookmarks[table].Source == "")
}

func (n secondName) isSame(ctx context.Context, w sources.Watcher, other string) (bool, error) {
	noted := sources.Recall(sources.NewScratch(n.saved.Memory[other]), identityMemory, access{})
	if n.src.Identity != "" && noted == noted.through(n.src.Identity) {
		return true, nil
	}
	theirs := fileRows{n.writer, n.saved, other}
	if host, err := theirs.host(); err != nil || !strings.EqualFold(host, n.src.Host) {
		return false, err
	}
	if n.src.Recognize == nil {
		// The host is the account, unless more is known of the other.
		if at := slices.IndexFunc(n.configured, func(s *source) bool { return s.name == other }); at >= 0 {
			return n.configured[at].Identity == n.src.Identity, nil
		}
		return noted == access{}, nil
	}
	// One with rows was compared when it was new.
	if n.src.account.filled {
		return false, nil
	}
	difference, err := n.src.Recognize(ctx, w, theirs)
	if errors.Is(err, sources.ErrNothingToCompare) {
		return false, nil
	}
	return difference == "", err
}

func (n secondName) refusal(first string) error {
	return &problem.Problem{
		What: fmt.Sprintf("%s is the same account as the source %s of this file, so people_timeline would have its rows twice; nothing was stored", n.src.name, first),
		Next: fmt.Sprintf("list it once in the config, as `%s:`, or once as `%s:` with --db %[2]s.db", first, n.src.name),
		Err:  errors.Join(errOtherAccount, sources.ErrBadChoice),
	}
}
