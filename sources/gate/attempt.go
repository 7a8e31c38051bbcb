package gate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"time"

	"tapdeck/internal/secret"

	"tapdeck/sources"
)

// attempt waits for a permit, sends the request once and logs what came of it.
func (g *Gate) attempt(ctx context.Context, w sources.Watcher, call Call, number int) (progressed bool, err error) {
	request, err := call.Request(ctx)
	if err != nil {
		return false, err
	}
	// Go asks for gzip itself, and unpacks it only then.
	request.Header.Del("Accept-Encoding")
	g.pending.Add(1)
	defer g.pending.Add(-1)
	asked := g.clock.Now()
	permit, err := g.admit(ctx, w, call.Route)
	if err != nil {
		return false, err
	}
	defer permit.release()

	record, reply := g.describe(w, request), &Reply{gate: g, permit: permit, excluded: g.excludedIn(ctx)}
	record.URL, record.Body = reply.excluded.hideInAddress(record.URL), reply.excluded.hide(record.Body)
	record.At = g.clock.Now()
	err = g.exchange(ctx, request, reply, call.Reply)
	refusal, refused := errors.AsType[*Refusal](err)
	record.Status, record.Code, record.Refused, record.Attempt, record.Bytes = reply.status(), secret.Scrub(reply.Code), refused, number, reply.body.read
	record.Crowded = refused && refusal.Crowded
	record.Waited, record.Latency, record.Duration = record.At.Sub(asked), reply.answered.Sub(record.At), g.clock.Now().Sub(record.At)
	if reply.failed(err) && ctx.Err() == nil {
		record.Error = reply.fault(err)
	}
	g.report(w, record)

	if refused {
		g.refused(w, permit, refusal)
	} else if err == nil && g.hold.lift(permit.refusals) {
		w.Log().Info(g.vendor + " accepts calls again")
	}
	return reply.progressed, err
}

// exchange sends the request and has its reply read.
func (g *Gate) exchange(ctx context.Context, request *http.Request, reply *Reply, read func(*Reply) error) error {
	g.open.Add(1)
	defer g.open.Add(-1)
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	// Silence is a matter of the socket, so it is timed by the real clock.
	silence := time.AfterFunc(g.settings.RequestTimeout, func() { cancel(ErrTimeout) })
	defer silence.Stop()

	request.Header.Set("User-Agent", cmp.Or(request.Header.Get("User-Agent"), userAgent))
	response, err := g.client.Do(request.WithContext(ctx))
	silence.Stop()
	reply.answered = g.clock.Now()
	if err != nil {
		g.answered(reply)
		return cmp.Or(g.transport.lasting(request.URL.Host, err), g.networkError(ctx, "cannot reach "+request.URL.Host+g.transport.hint(err), err))
	}
	defer func() { _ = response.Body.Close() }()
	g.server.observe(response.Header, g.clock.Now())

	reply.body = watchedBody{ReadCloser: response.Body, silence: silence, timeout: g.settings.RequestTimeout}
	reply.Response = response
	response.Body = &reply.body
	g.answered(reply)
	err = g.judge(reply, read)
	if _, refused := errors.AsType[*Refusal](err); err != nil && !refused && reply.body.err != nil {
		return g.networkError(ctx, fmt.Sprintf("%s's reply broke off after %d bytes", g.vendor, reply.body.read), reply.body.err)
	}
	if reply.failed(err) {
		return cmp.Or(g.transport.refusedInReply(reply), err)
	}
	return err
}

func (g *Gate) networkError(ctx context.Context, what string, err error) error {
	if errors.Is(context.Cause(ctx), ErrTimeout) {
		return Passing(fmt.Errorf("%s %w (silent for %s)", g.vendor, ErrTimeout, g.settings.RequestTimeout))
	}
	// A url.Error would print the query string.
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		err = wrapped.Err
	}
	return Passing(fmt.Errorf("%s: %s", what, secret.Scrub(err.Error())))
}
