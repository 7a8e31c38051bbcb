package marketo

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"tapdeck/internal/problem"
	"tapdeck/sources"
	"tapdeck/sources/gate"
)

// token is the access token that all streams share.
type token struct {
	// lock lets one stream at a time ask for a new one.
	lock    *sources.Slots
	current atomic.Pointer[grant]
}

type grant struct {
	AccessToken string  `json:"access_token"`
	ExpiresIn   float64 `json:"expires_in"`
	// Scope is the API user's name.
	Scope       string `json:"scope"`
	Error       string `json:"error"`
	Description string `json:"error_description"`

	until time.Time
}

func (c *client) validGrant() *grant {
	if g := c.token.current.Load(); g != nil && c.Clock.Now().Before(g.until) {
		return g
	}
	return nil
}

func (c *client) signIn(ctx context.Context, w sources.Watcher) (*grant, error) {
	if g := c.validGrant(); g != nil {
		return g, nil
	}
	ticket, err := c.token.lock.Acquire(ctx, w, sources.Pacing)
	defer ticket.Release()
	if g := c.validGrant(); g != nil || err != nil {
		return g, err
	}
	// In a token's last second Marketo hands out the same one again, with no time left.
	const mostExpired = 10
	for range mostExpired {
		g, err := c.askForToken(ctx, w)
		if err != nil {
			return nil, err
		}
		if g.ExpiresIn >= 1 {
			g.until = c.Clock.Now().Add(time.Duration(min(g.ExpiresIn, day.Seconds())) * time.Second)
			c.token.current.Store(g)
			return g, nil
		}
		if err := c.sleep(ctx, w, sources.Backoff, "Marketo's token is just expiring", time.Second); err != nil {
			return nil, err
		}
	}
	return nil, &problem.Problem{What: "Marketo keeps issuing tokens that have already expired", Next: "retry later"}
}

func (c *client) askForToken(ctx context.Context, w sources.Watcher) (g *grant, err error) {
	query := url.Values{"grant_type": {"client_credentials"}, "client_id": {c.clientID}, "client_secret": {c.clientSecret}}
	err = c.gate.Do(ctx, w, gate.Call{
		Request: func(ctx context.Context) (*http.Request, error) {
			request, err := http.NewRequestWithContext(ctx, http.MethodGet, c.endpoint.String()+"/identity/oauth/token", nil)
			if err == nil {
				request.URL.RawQuery = query.Encode()
			}
			return request, err
		},
		Reply: func(reply *gate.Reply) error {
			var body struct {
				grant
				Errors []apiError `json:"errors"`
			}
			err := reply.DecodeJSON(&body)
			g = &body.grant
			c.gate.Hide(g.AccessToken)
			switch {
			case reply.StatusCode == http.StatusUnauthorized || g.Error != "" || g.Description != "":
				return &problem.Problem{
					What: fmt.Sprintf("Marketo refused the credentials (%.200s)", c.gate.Scrub(cmp.Or(g.Description, g.Error, reply.Status))),
					Next: "check client_id and client_secret against Admin > LaunchPoint",
				}
			case reply.StatusCode != http.StatusOK:
				return unexpectedStatus(reply)
			case err != nil:
				return err
			case len(body.Errors) > 0:
				return c.classify(reply, request{path: "/identity/oauth/token"}, body.Errors)
			case g.AccessToken == "" || strings.ContainsAny(g.AccessToken, "\r\n"):
				return reply.Malformed(errors.New("no access_token"))
			default:
				return nil
			}
		},
	})
	return g, err
}

func (c *client) sleep(ctx context.Context, w sources.Watcher, cause sources.Cause, reason string, length time.Duration) error {
	return w.Sleep(ctx, sources.Wait{Cause: cause, Reason: reason, Until: c.Clock.Now().Add(length)})
}
