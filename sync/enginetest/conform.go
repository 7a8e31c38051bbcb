package enginetest

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"tapdeck/internal/clock"
	"tapdeck/internal/clock/clocktest"
	"tapdeck/internal/span"
	"tapdeck/sources"
	"tapdeck/sources/row"
)

// Subject describes a connector to Conform.
type Subject struct {
	Connector sources.Connector
	// Keys are the source's config keys, as in "endpoint: $URL, token: abc", where $URL leads to
	// the account's Handler. The suite adds type, streams, retry_delay and max_retries.
	Keys string
	// Discovered names the streams that stand behind the connector's wildcards.
	Discovered []string
	// Now, if set, starts a fake clock that skips waits. Otherwise the clock is the machine's.
	Now time.Time
	// Account returns a new account, the same each time, for a test of one stream. A few rows
	// over a few pages are best: the suite makes a run for each request and for each write.
	Account func(h *Harness, stream string) Account
}

// Account is the service's side of a test of one stream.
type Account struct {
	// Handler is nil for a source that is a process. Its files belong beside Harness.Path.
	Handler http.Handler
	// Rows are those that the stream should hold now, as Harness.Rows gives them: integers are int64. There must be some.
	Rows func() []Row
	// Delete takes one of the Rows from the service. It is needed for a snapshot of entities and a stream
	// with DeletedBy, whose next pass must notice. Any other stream that has it must notice after a restart.
	Delete func(Row)
	// Resumed, if set, makes the connector's own checks once an interrupted sync is complete.
	Resumed func(testing.TB)
	// TrustsEmpty admits that a first read takes an empty list at its word. The stream
	// may then lack rows after one, but must still never lose any that it has stored.
	TrustsEmpty bool
}

// Conform runs the checks that every connector must pass, over each of its streams.
func Conform(t *testing.T, subject Subject) {
	Slow(t)
	for _, stream := range subject.streams(t) {
		for _, check := range checks {
			t.Run(stream.Name+"/"+check.name, func(t *testing.T) {
				t.Parallel()
				check.run(t, subject, stream)
			})
		}
	}
}

var checks = []struct {
	name string
	run  func(testing.TB, Subject, sources.Stream)
}{
	{"declaration", checkDeclaration},
	{"stops", checkStops},
	{"odd replies", checkOddReplies},
	{"deletions", checkDeletions},
}

// streams are the declared ones, with each wildcard under the names that it stands for.
func (s Subject) streams(tb testing.TB) (streams []sources.Stream) {
	for _, stream := range Describe(tb, s.Connector, strings.ReplaceAll(s.Keys, "$URL", "http://127.0.0.1")).Streams {
		prefix, isWildcard := strings.CutSuffix(stream.Name, "*")
		names := []string{stream.Name}
		if isWildcard {
			names = slices.DeleteFunc(slices.Clone(s.Discovered), func(name string) bool { return !strings.HasPrefix(name, prefix) })
		}
		if len(names) == 0 {
			tb.Errorf("Discovered names no stream for %s", stream.Name)
		}
		for _, stream.Name = range names {
			streams = append(streams, stream)
		}
	}
	return streams
}

// trial is a new account and an empty file that syncs one stream from it.
type trial struct {
	*Harness
	account Account
	stream  sources.Stream
	table   string
	proxy   *proxy
	// stopClock ends the skipping of waits, which would otherwise go on until the test ends.
	stopClock func()
}

// shortLived is a test whose context can end early.
type shortLived struct {
	testing.TB
	ctx context.Context
}

func (s shortLived) Context() context.Context { return s.ctx }

func newTrial(tb testing.TB, s Subject, stream sources.Stream, alongside ...string) *trial {
	ctx, stopClock := context.WithCancel(tb.Context())
	var clk clock.Clock = clock.Real{}
	if !s.Now.IsZero() {
		clk = clocktest.New(s.Now).SkipWaits(shortLived{tb, ctx}, 30*time.Minute)
	}
	t := &trial{Harness: New(tb, clk, s.Connector), stopClock: stopClock, stream: stream, table: s.Connector.Type + "_" + stream.Name}
	t.account = s.Account(t.Harness, stream.Name)
	keys, selected := s.Keys, strings.Join(append(alongside, stream.Name), ", ")
	if t.account.Handler != nil {
		t.proxy = &proxy{service: t.account.Handler, clock: clk}
		server := httptest.NewServer(t.proxy)
		tb.Cleanup(server.Close)
		keys = strings.ReplaceAll(keys, "$URL", server.URL)
	}
	t.Configure(fmt.Sprintf("sources: {%s: {type: %[1]s, streams: [%s], retry_delay: 10ms, max_retries: %d, %s}}", s.Connector.Type, selected, len(oddReplies), keys))
	if len(t.account.Rows()) == 0 {
		tb.Fatal("the account has no rows for this stream")
	}
	return t
}

func (t *trial) want(rows []Row, when string) {
	t.tb.Helper()
	if difference := Difference(t.Rows(t.table), rows); difference != "" {
		t.tb.Fatalf("%s, %s has %s", when, t.table, difference)
	}
}

func (t *trial) wantExact(when string) {
	t.tb.Helper()
	t.want(t.account.Rows(), when)
}

// wantNoVersions serves a trial whose service has not changed.
func (t *trial) wantNoVersions(when string) {
	t.tb.Helper()
	versions := t.table + "_versions"
	if len(t.Query("SELECT 1 FROM sqlite_schema WHERE name = ?", versions)) == 0 {
		return
	}
	if rows := t.Query(`SELECT * FROM "` + versions + `" WHERE _deleted_at IS NULL LIMIT 1`); len(rows) > 0 {
		t.tb.Errorf("%s, a row that did not change has the version %v", when, rows[0])
	}
}

// wantHonestCoverage fails if the file claims a range and differs from the service in it.
func (t *trial) wantHonestCoverage(when string) {
	t.tb.Helper()
	if t.stream.Kind != sources.Windowed {
		return
	}
	claimed := t.Coverage(t.table)
	unclaimed := func(record Row) bool {
		at, _ := row.ParseTime(fmt.Append(nil, record[t.stream.TimeColumn]))
		return !slices.ContainsFunc(claimed, func(r span.Range) bool { return !at.Before(r.From) && at.Before(r.To) })
	}
	got, want := slices.DeleteFunc(t.Rows(t.table), unclaimed), slices.DeleteFunc(slices.Clone(t.account.Rows()), unclaimed)
	if difference := Difference(got, want); difference != "" {
		t.tb.Fatalf("%s, %s claims %s, and there has %s", when, t.table, claimed, difference)
	}
}
