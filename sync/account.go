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

	"tapdeck/sources"
	"tapdeck/storage"
	"tapdeck/sync/internal/commit"
)

const accessMemory = "_access"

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
	source    string
	access    string
	recognize func(context.Context, sources.Watcher, sources.Sampler) (string, error)
	memory    sources.Memory
	// sample is nil if there is nothing to ask; filled means that the file has rows of the source.
	sample sources.Sampler
	filled bool
	// vouched is the user's word that it is the same.
	vouched atomic.Bool

	known atomic.Pointer[string]
	// asking guards last, the result of the latest of the attempts.
	asking   *sources.Slots
	attempts atomic.Int64
	last     error
}

// identify returns the account's name in bookmarks, which is "" for a source that cannot tell.
func (a *account) identify(ctx context.Context, w sources.Watcher) (string, error) {
	if a.sample == nil {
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
	if a.known.Load() == nil && ((refused && a.vouched.Load()) || (!refused && a.attempts.Load() == before)) {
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

func (a *account) ask(ctx context.Context, w sources.Watcher) error {
	noted := sources.Recall(a.memory, accessMemory, access{})
	if noted != noted.through(a.access) {
		if a.filled && !a.vouched.Load() {
			if difference, err := a.recognize(ctx, w, a.sample); err != nil {
				return err
			} else if difference != "" {
				return a.refusal(difference)
			}
		}
		// Without rows nothing shows whose the empty ranges were, so they are read again.
		if noted.Account == "" || !a.filled {
			noted.Account = rand.Text()
		}
		if err := sources.Remember(ctx, a.memory, accessMemory, noted.through(a.access)); err != nil {
			return err
		}
	}
	a.known.Store(&noted.Account)
	return nil
}

func (a *account) refusal(difference string) error {
	return &sources.Problem{
		What: fmt.Sprintf("%s leads to another account than the one that filled its tables, which are untouched (%s)", a.source, difference),
		Next: fmt.Sprintf("give the source another name or file or, if it is the same account, say so with --same-account %s (A in the app)", a.source),
		Err:  errOtherAccount,
	}
}

func newAccount(src *source, memory sources.Memory, writer *commit.Writer, saved storage.Saved) *account {
	a := &account{source: src.name, access: src.Access, recognize: src.Recognize, memory: memory, asking: sources.NewSlots(1, "Checking whose account this is")}
	if writer.Keeper != nil && src.Recognize != nil {
		a.sample = func(stream string, fields ...string) (sample [][]string, err error) {
			err = writer.CommitAlone(func(commit.Sink) (err error) {
				sample, err = writer.Keeper.Sample(src.name+"_"+stream, fields)
				return err
			})
			return sample, err
		}
	}
	for table, rows := range saved.Rows {
		owner := cmp.Or(saved.Bookmarks[table].Source, src.name)
		a.filled = a.filled || (rows > 0 && owner == src.name && strings.HasPrefix(table, src.name+"_"))
	}
	return a
}
