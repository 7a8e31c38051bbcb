package rest

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"log/slog"
	"net/http"
	"slices"

	"tapdeck/internal/clock"
	"tapdeck/internal/problem"
	"tapdeck/sources"
	"tapdeck/sources/gate"
)

// Sampler asks for the start of one list in several ways, to choose the request that is then probed.
type Sampler struct {
	target *Target
	log    *slog.Logger
	clock  clock.Clock
	calls  *caller
}

// Sample is the first page of a list.
type Sample struct {
	// Status is that of a reply that was of no use, and otherwise 0.
	Status int
	Body   json.RawMessage
	Rows   [][]byte
	// Total is the server's count of the whole list, if Counted.
	Total   int64
	Counted bool
}

// NewSampler uses up the target.
func NewSampler(target *Target, log *slog.Logger, clk clock.Clock) *Sampler {
	return &Sampler{target: target, log: log, clock: clk}
}

// caller keeps one pace for all calls.
func (s *Sampler) caller(cancel context.CancelCauseFunc) *caller {
	if s.calls == nil {
		c, r := s.target.config()
		api := c.connect(sources.Env{Name: s.target.source, Clock: s.clock})
		s.calls = &caller{api: api, requests: newList(r, api, nil).requests, clock: s.clock, hasSecrets: len(s.target.known) > 0}
	}
	s.calls.watcher = impatientWatcher{sources.LogWatcher("probe", s.log, s.clock), s.clock, cancel}
	return s.calls
}

// Get makes one call, for a parent's values and with further parameters. An empty list is no error.
func (s *Sampler) Get(ctx context.Context, parent map[string]json.RawMessage, with map[Hint]json.RawMessage) (Sample, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	calls := s.caller(cancel)
	calls.parent = parent
	got, err := calls.get(ctx, argsOf(with))
	if status, answered := errors.AsType[statusError](err); answered && status.status == http.StatusNoContent {
		return Sample{}, nil
	} else if err != nil {
		return Sample{Status: status.status}, err
	}
	r := &resource{name: s.target.resource}
	if _, err := (recordsFinder{resource: r}).chooseRecords(got); err == nil {
		got = got.split(r.records)
	}
	if r.records == oneRecord && s.target.body != nil {
		return Sample{}, &problem.Problem{What: "the POST answered with one record and no list, so it may have written it, and was not sent again", Next: "pick a path that lists records"}
	}
	seen := &sample{}
	seen.startFrom(got)
	total, counted := got.totalAt(findTotal(seen, &report{}))
	return Sample{Body: got.body, Rows: got.rows, Total: total, Counted: counted}, nil
}

// Download returns the reply whatever it holds, cut off after most bytes.
func (s *Sampler) Download(ctx context.Context, most int64) (body []byte, err error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	c := s.caller(cancel)
	err = c.api.gate.Do(ctx, c.watcher, gate.Call{
		Attempts: 3,
		Request: func(ctx context.Context) (*http.Request, error) {
			request, err := c.requests.newRequest(ctx, requestArgs{})
			if err == nil {
				request.Header.Set("Accept", "application/json, */*;q=0.8")
				_, err = c.api.authorize(ctx, c.watcher, request)
			}
			return request, err
		},
		Reply: func(answer *gate.Reply) (err error) {
			if answer.StatusCode >= http.StatusBadRequest {
				return c.unusable(answer, nil)
			}
			body, err = io.ReadAll(io.LimitReader(answer.Body, most))
			return err
		},
	})
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	return body, err
}

func argsOf(with map[Hint]json.RawMessage) (a requestArgs) {
	for at, v := range with {
		a = a.with(parameter{name: at.Name, inBody: at.InBody}, v)
	}
	return a
}

// eachKey reads the list as a sync would. It ends with errEnough after mostPages, or once use returns false.
func (d DraftResource) eachKey(ctx context.Context, a requestArgs, mostPages int, log *slog.Logger, clk clock.Clock, use func(key string) bool) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	a.parent = d.target.example
	calls := NewSampler(d.target, log, clk).caller(cancel)
	w := newList(d.resource, calls.api, nil).newWalk(calls.watcher, a, nil)
	w.use = func(row []byte) error {
		if !use(d.resource.keyText(row)) || w.Pages >= mostPages {
			return errEnough
		}
		return nil
	}
	err := w.run(ctx, progress{})
	if errors.Is(err, errEnough) {
		return err
	}
	return cmp.Or(context.Cause(ctx), err)
}

// Lacks returns the places of those records that a sync would not get. Whole is false if it gave up on a long list.
func (d DraftResource) Lacks(ctx context.Context, records [][]byte, log *slog.Logger, clk clock.Clock) (lacking []int, whole bool, err error) {
	const mostPages = 50
	for i := range records {
		lacking = append(lacking, i)
	}
	err = d.eachKey(ctx, requestArgs{}, mostPages, log, clk, func(key string) bool {
		lacking = slices.DeleteFunc(lacking, func(i int) bool { return d.resource.keyText(records[i]) == key })
		return len(lacking) > 0
	})
	if errors.Is(err, errEnough) {
		return lacking, false, nil
	}
	return lacking, true, err
}

// Keys are those that a sync would get with further parameters. Whole is false if the list is long, or the read failed.
func (d DraftResource) Keys(ctx context.Context, with map[Hint]json.RawMessage, log *slog.Logger, clk clock.Clock) (keys map[string]bool, whole bool) {
	const mostPages = 20
	keys = map[string]bool{}
	err := d.eachKey(ctx, argsOf(with), mostPages, log, clk, func(key string) bool {
		keys[key] = true
		return true
	})
	return keys, err == nil
}
