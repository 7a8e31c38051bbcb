package sync

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"

	"tapdeck/internal/problem"
	"tapdeck/sources"
	"tapdeck/storage"
	"tapdeck/sync/internal/commit"
)

const (
	accessMemory = "_access"
	// streamAccessMemory has the Hash of an access for each stream that has its own.
	streamAccessMemory = "_stream_access"
)

var errOtherAccount = errors.New("another account")

// access is how the account that filled the file was last reached. Its JSON is part of the file format.
type access struct {
	// Account is random, and stands for the account in bookmarks. It also salts Hash.
	Account string `json:"account"`
	Hash    string `json:"hash"`
}

func (a access) through(secret string) access {
	a.Hash = fmt.Sprintf("%x", sha256.Sum256([]byte(a.Account+secret)))
	return a
}

// account finds out, once for all of a source's streams, whether it is the one that filled the file.
type account struct {
	source   string
	identity string
	access   string
	// streams has the access of those that have their own.
	streams   map[string]string
	recognize func(context.Context, sources.Watcher, sources.FileRows) (string, error)
	memory    sources.Memory
	// rows is nil without a file; filled means that it has rows of the source.
	rows       sources.FileRows
	secondName secondName
	filled     bool
	// saidSame is the user's word that it is the same.
	saidSame atomic.Bool

	known atomic.Pointer[string]
	// asking guards last, the result of the latest of the attempts.
	asking   *sources.Slots
	attempts atomic.Int64
	last     error
}

// identify returns the account's name in bookmarks, which is "" for a source that cannot tell.
func (a *account) identify(ctx context.Context, w sources.Watcher) (string, error) {
	if a.rows == nil {
		return "", nil
	}
	if known := a.known.Load(); known != nil {
		return *known, nil
	}
	before := a.attempts.Load()
	ticket, err := a.asking.Acquire(ctx, w, sources.Pacing)
	defer ticket.Release()
	if err != nil {
		return "", err
	}
	// Those who waited for an attempt share its result, and a refusal stands until the user answers it.
	refused := errors.Is(a.last, errOtherAccount)
	if a.known.Load() == nil && ((refused && a.saidSame.Load()) || (!refused && a.attempts.Load() == before)) {
		err := a.ask(ctx, w)
		if err != nil && ctx.Err() != nil {
			return "", ctx.Err()
		}
		a.last = err
		a.attempts.Add(1)
	}
	if known := a.known.Load(); known != nil {
		return *known, nil
	}
	return "", a.last
}

func (a *account) ask(ctx context.Context, w sources.Watcher) (err error) {
	if err := a.secondName.check(ctx, w); err != nil {
		return err
	}
	var name string
	if a.recognize != nil {
		if name, err = a.compare(ctx, w); err != nil {
			return err
		}
	}
	if noted := sources.Recall(a.memory, identityMemory, access{Account: rand.Text()}); a.identity != "" && noted != noted.through(a.identity) {
		if err := sources.Remember(ctx, a.memory, identityMemory, noted.through(a.identity)); err != nil {
			return err
		}
	}
	a.known.Store(&name)
	return nil
}

// compare has the connector look at the stored rows, if the way to the account has changed.
func (a *account) compare(ctx context.Context, w sources.Watcher) (name string, err error) {
	noted := sources.Recall(a.memory, accessMemory, access{})
	hashes := sources.Recall(a.memory, streamAccessMemory, map[string]string{})
	changed := changedRows{FileRows: a.rows, unchanged: map[string]bool{}}
	for stream, way := range a.streams {
		if hashes[stream] == noted.through(way).Hash {
			changed.unchanged[stream] = true
		}
	}
	if noted == noted.through(a.access) && len(changed.unchanged) == len(a.streams) {
		return noted.Account, nil
	}
	var unsettled sources.UnsettledError
	if a.filled && !a.saidSame.Load() {
		switch difference, err := a.recognize(ctx, w, changed); {
		case errors.As(err, &unsettled):
		case errors.Is(err, sources.ErrNothingToCompare):
			w.Log().Warn(err.Error() + ", so it is taken to be the same account")
		case err != nil:
			return "", err
		case difference != "":
			return "", a.refusal(difference)
		}
	}
	// Without rows nothing shows whose the empty ranges were, so they are read again.
	if noted.Account == "" || !a.filled {
		noted.Account = rand.Text()
	}
	if err := sources.Remember(ctx, a.memory, accessMemory, noted.through(a.access)); err != nil || a.streams == nil {
		return noted.Account, err
	}
	settled := map[string]string{}
	for stream, way := range a.streams {
		settled[stream] = noted.through(way).Hash
	}
	for _, stream := range unsettled {
		settled[stream] = hashes[stream]
	}
	return noted.Account, sources.Remember(ctx, a.memory, streamAccessMemory, settled)
}

// changedRows shows no rows of the streams that are reached as before.
type changedRows struct {
	sources.FileRows
	unchanged map[string]bool
}

func (c changedRows) Sample(stream string, fields ...string) ([][]string, error) {
	if c.unchanged[stream] {
		return nil, sources.ErrUnchanged
	}
	return c.FileRows.Sample(stream, fields...)
}

func (a *account) refusal(difference string) error {
	return &problem.Problem{
		What: fmt.Sprintf("%s leads to another account than the one that filled its tables, which are untouched (%s)", a.source, difference),
		Next: fmt.Sprintf("give the source another name or file or, if it is the same account, say so with --same-account %s (A in the app)", a.source),
		Err:  errOtherAccount,
	}
}

func newAccount(src *source, memory sources.Memory, writer *commit.Writer, saved storage.Saved) *account {
	a := &account{source: src.name, identity: src.Identity, access: src.Access, streams: src.StreamAccess, recognize: src.Recognize, memory: memory, asking: sources.NewSlots(1, "Checking whose account this is")}
	a.secondName = secondName{src: src, writer: writer, saved: saved}
	if writer.File != nil && (src.Recognize != nil || len(src.Models) > 0) {
		a.rows = fileRows{writer, saved, src.name}
	}
	extracts := storage.Table{Source: src.name, Extract: true}.Name()
	for table, rows := range saved.Rows {
		owner := cmp.Or(saved.Bookmarks[table].Source, src.name)
		a.filled = a.filled || (rows > 0 && owner == src.name && (strings.HasPrefix(table, src.name+"_") || strings.HasPrefix(table, extracts)))
	}
	return a
}
