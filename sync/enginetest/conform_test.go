package enginetest

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"tapdeck/sources"
	"tapdeck/sources/row"
)

// toy is a connector of one list, with at most one flaw.
type toy struct {
	flaw, endpoint string
}

func (c toy) list(ctx context.Context) (ids []int64, err error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, c.endpoint, nil)
	if err != nil {
		return nil, err
	}
	reply, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	defer func() { _ = reply.Body.Close() }()
	err = json.NewDecoder(reply.Body).Decode(&ids)
	if err == nil && ids == nil {
		err = io.ErrUnexpectedEOF
	}
	if err != nil && c.flaw == "ignores errors" {
		return []int64{1}, nil
	}
	return ids, err
}

func (c toy) read(ctx context.Context, task sources.Task) (sources.Outcome, error) {
	if task.Position != nil {
		return sources.Outcome{}, nil
	}
	ids, err := c.list(ctx)
	if err == nil && len(ids) == 0 {
		if c.flaw == "trusts an empty list" {
			return sources.Outcome{}, nil
		}
		ids, err = c.list(ctx)
	}
	if err == nil && c.flaw == "saves its position first" {
		err = row.Checkpoint(ctx, task.Output, "done")
	}
	if err != nil || ctx.Err() != nil {
		return sources.Outcome{}, cmp.Or(err, ctx.Err())
	}
	rows := row.NewRows(task.Output)
	column, err := rows.Column(toyColumns[0])
	if err != nil {
		return sources.Outcome{}, err
	}
	for _, id := range ids {
		rows.Int(column, id)
		if err := rows.EndRow(ctx); err != nil {
			return sources.Outcome{}, err
		}
	}
	if c.flaw == "never sweeps" {
		return sources.Outcome{}, rows.Flush(ctx)
	}
	return sources.Outcome{}, rows.Sweep(ctx, row.Scope{})
}

var toyColumns = []row.Column{{Name: "id", Type: row.Integer}}

func toySubject(flaw string) Subject {
	configure := func(options sources.Options, _ sources.Settings) sources.Opener {
		c := toy{flaw: flaw, endpoint: options.Required("endpoint")}
		stream := sources.Stream{Name: "things", Doc: "One row per thing.", Kind: sources.Snapshot, Entity: true, Key: []string{"id"}, Columns: toyColumns, Read: c.read}
		if flaw == "has no doc" {
			stream.Doc = ""
		}
		return func(sources.Env) sources.Source {
			return sources.Source{Host: "toy", Now: time.Now, Streams: []sources.Stream{stream}}
		}
	}
	return Subject{
		Connector: sources.Connector{Type: "toy", Configure: configure},
		Keys:      "endpoint: $URL",
		Account: func(*Harness, string) Account {
			ids := []int64{1, 2, 3}
			return Account{
				Handler: http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _ = json.NewEncoder(w).Encode(ids) }),
				Delete:  func(row Row) { ids = slices.DeleteFunc(ids, func(id int64) bool { return id == row["id"] }) },
				Rows: func() (rows []Row) {
					for _, id := range ids {
						rows = append(rows, Row{"id": id})
					}
					return rows
				},
			}
		},
	}
}

func TestACarefulConnectorConforms(t *testing.T) { Conform(t, toySubject("")) }

func TestEachFlawIsCaught(t *testing.T) {
	for _, c := range []struct{ flaw, check, words string }{
		{"has no doc", "declaration", "Doc does not say"},
		{"saves its position first", "stops", "and a resume, toy_things has 0 rows, want 3"},
		{"ignores errors", "odd replies", "cut off at request 1"},
		{"trusts an empty list", "odd replies", "an empty list at request 1"},
		{"never sweeps", "deletions", "after one deletion, toy_things has 3 rows, want 2"},
	} {
		t.Run(c.flaw, func(t *testing.T) {
			subject, recorded := toySubject(c.flaw), &recorder{TB: t}
			for _, check := range checks {
				if check.name == c.check {
					recorded.run(func() { check.run(recorded, subject, subject.streams(t)[0]) })
				}
			}
			WantWords(t, recorded.failures.String(), c.words)
		})
	}
}

// recorder keeps failures to itself.
type recorder struct {
	testing.TB
	failures strings.Builder
}

func (r *recorder) run(test func()) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		test()
	}()
	<-done
}

func (r *recorder) Error(args ...any)                 { fmt.Fprintln(&r.failures, args...) }
func (r *recorder) Errorf(format string, args ...any) { r.Error(fmt.Sprintf(format, args...)) }
func (r *recorder) Fatalf(format string, args ...any) { r.Fatal(fmt.Sprintf(format, args...)) }

func (r *recorder) Fatal(args ...any) {
	r.Error(args...)
	runtime.Goexit()
}
