package pendo

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"tapdeck/internal/problem"
	"tapdeck/sources"
	"tapdeck/sources/gate"
	"tapdeck/sources/jsonrow"
	"tapdeck/sources/row"
)

const appField = "appId"

// client is one subscription.
type client struct {
	config
	gate    *gate.Gate
	memory  sources.Memory
	extract bool
	// tags are shared by a list's stream and that of its events, under the list's name.
	tags map[string]*tags

	// checkingKey guards keyCheckedAt.
	checkingKey  *sources.Slots
	keyCheckedAt time.Time
}

// What Pendo can refuse a call for.
var (
	errForbidden = errors.New("forbidden")
	errNotFound  = errors.New("not found")
	errMemory    = errors.New("out of memory")
	errRefused   = errors.New("refused")
)

// tooMuch reports whether a smaller query might be answered.
func tooMuch(err error) bool { return errors.Is(err, errMemory) || errors.Is(err, gate.ErrTimeout) }

// declined reports whether Pendo answered that it will not serve a call.
func declined(err error) bool {
	return errors.Is(err, errForbidden) || errors.Is(err, errNotFound) || errors.Is(err, errMemory) || errors.Is(err, errRefused)
}

// call is a GET of the path or, with a body, a POST.
func (c *client) call(path string, body []byte, read func(*gate.Reply) error) gate.Call {
	return gate.Call{
		Request: func(ctx context.Context) (*http.Request, error) {
			method := http.MethodGet
			if body != nil {
				method = http.MethodPost
			}
			request, err := http.NewRequestWithContext(ctx, method, c.endpoint.String()+"/api/v1"+path, bytes.NewReader(body))
			if err == nil {
				request.Header.Set("X-Pendo-Integration-Key", c.key)
				request.Header.Set("Content-Type", "application/json")
			}
			return request, err
		},
		Reply: func(reply *gate.Reply) error {
			if reply.StatusCode != http.StatusOK {
				return c.refusal(reply)
			}
			err := read(reply)
			if _, broken := errors.AsType[*jsonrow.SyntaxError](err); broken {
				return reply.Malformed(err)
			}
			return err
		},
	}
}

// eachListed passes on the objects of a GET that answers with a bare array.
func (c *client) eachListed(ctx context.Context, w sources.Watcher, path string, to receiver, doubtEmpty bool) error {
	var p page
	_, err := c.confirmed(ctx, w, c.call(path, nil, func(reply *gate.Reply) error { return to.receive(reply, "", &p) }), &p, doubtEmpty)
	return err
}

func (c *client) refusal(reply *gate.Reply) error {
	host := c.endpoint.Host
	switch reply.StatusCode {
	case http.StatusUnauthorized, http.StatusForbidden:
		return &problem.Problem{
			What: fmt.Sprintf("Pendo at %s refused the key (HTTP %d)", host, reply.StatusCode),
			Next: "check integration_key, and that region is the one the key was made in" + c.regionHint(),
			Err:  errForbidden,
		}
	case http.StatusNotFound:
		return &problem.Problem{
			What: fmt.Sprintf("%s has no %s (HTTP 404)", host, reply.Request.URL.Path),
			Next: "check region or endpoint",
			Err:  errNotFound,
		}
	default:
		if strings.Contains(strings.ToLower(reply.Excerpt()), "memory limit") {
			return &problem.Problem{
				What: fmt.Sprintf("a query was too large for Pendo (HTTP %d): %.200q", reply.StatusCode, reply.Excerpt()),
				Next: "retry later",
				Err:  errMemory,
			}
		}
		return &problem.Problem{
			What: fmt.Sprintf("Pendo at %s refused a request (HTTP %d): %.200q", host, reply.StatusCode, reply.Excerpt()),
			Next: "check region, because a key works in one region only" + c.regionHint(),
			Err:  errRefused,
		}
	}
}

func (c *client) regionHint() string {
	if strings.HasSuffix(c.key, ".eu") && c.endpoint.Host != regionHosts["eu"] {
		return " (this key looks like one for region: eu)"
	}
	return ""
}

// checkKey checks the key and learns the server's time, once for all streams that start together.
func (c *client) checkKey(ctx context.Context, w sources.Watcher) error {
	ticket, err := c.checkingKey.Acquire(ctx, w, sources.Pacing)
	defer ticket.Release()
	if err != nil || c.gate.Now().Sub(c.keyCheckedAt).Abs() < time.Minute {
		return err
	}
	if _, err := c.metadataSchema(ctx, w, "account"); err != nil {
		return err
	}
	c.keyCheckedAt = c.gate.Now()
	return nil
}

func (c *client) check(ctx context.Context, w sources.Watcher, _ []sources.Stream) []sources.Finding {
	return []sources.Finding{{Subject: "credentials", Detail: "one key reads every stream", Err: c.checkKey(ctx, w)}}
}

// selection says in the config's words what narrows a stream of apps' rows, and maybe of visitors.
func (c *client) selection(ofVisitors bool) string {
	var keys []string
	if len(c.apps) > 0 {
		keys = append(keys, "app_ids: "+strings.Join(c.apps, ", "))
	}
	if ofVisitors && !c.anonymous {
		keys = append(keys, "anonymous_visitors: false")
	}
	return strings.Join(keys, "; ")
}

// inOtherApp picks the rows to leave out where Pendo cannot be asked for some apps only.
func inOtherApp(object []byte, apps []string) bool {
	if len(apps) == 0 {
		return false
	}
	app, known := jsonrow.Int(object, appField)
	return known && !slices.Contains(apps, strconv.FormatInt(app, 10))
}

// withinApps keeps a sweep to the apps that were read.
func withinApps(parts []string) (match row.Match) {
	for _, part := range parts {
		id, _ := strconv.ParseInt(part, 10, 64)
		match.Column, match.Values = appField, append(match.Values, id)
	}
	return match
}
