package api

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

	"tapdeck/internal/secret"

	"tapdeck/internal/problem"
	"tapdeck/sources"
	"tapdeck/sources/gate"
)

// token is the access token that all streams share.
type token struct {
	// lock lets one stream at a time ask for a new one.
	lock    *sources.Slots
	current atomic.Pointer[Grant]
}

// Grant is an access token.
type Grant struct {
	AccessToken string  `json:"access_token"`
	ExpiresIn   float64 `json:"expires_in"`
	// Scope is the API user's name.
	Scope       string `json:"scope"`
	Error       string `json:"error"`
	Description string `json:"error_description"`

	until time.Time
}

func (t *token) valid(now time.Time) *Grant {
	if g := t.current.Load(); g != nil && now.Before(g.until) {
		return g
	}
	return nil
}

// SignIn returns a valid token, and asks for one if there is none.
func (c *Client) SignIn(ctx context.Context, w sources.Watcher) (*Grant, error) {
	if g := c.token.valid(c.clock.Now()); g != nil {
		return g, nil
	}
	ticket, err := c.token.lock.Acquire(ctx, w, sources.Pacing)
	defer ticket.Release()
	if g := c.token.valid(c.clock.Now()); g != nil || err != nil {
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
			g.until = c.clock.Now().Add(time.Duration(min(g.ExpiresIn, (24*time.Hour).Seconds())) * time.Second)
			c.token.current.Store(g)
			return g, nil
		}
		if err := c.Sleep(ctx, w, sources.Backoff, "Marketo's token is just expiring", time.Second); err != nil {
			return nil, err
		}
	}
	return nil, &problem.Problem{What: "Marketo keeps issuing tokens that have already expired", Next: "retry later"}
}

func (c *Client) askForToken(ctx context.Context, w sources.Watcher) (g *Grant, err error) {
	query := url.Values{"grant_type": {"client_credentials"}, "client_id": {c.config.ClientID}, "client_secret": {c.config.ClientSecret}}
	err = c.gate.Do(ctx, w, gate.Call{
		Request: func(ctx context.Context) (*http.Request, error) {
			request, err := http.NewRequestWithContext(ctx, http.MethodGet, c.config.Endpoint.String()+"/identity/oauth/token", nil)
			if err == nil {
				request.URL.RawQuery = query.Encode()
			}
			return request, err
		},
		Reply: func(reply *gate.Reply) error {
			var body struct {
				Grant
				Errors []Error `json:"errors"`
			}
			err := reply.DecodeJSON(&body)
			g = &body.Grant
			secret.AddToken(g.AccessToken)
			switch {
			case reply.StatusCode == http.StatusUnauthorized || g.Error != "" || g.Description != "":
				return &problem.Problem{
					What: fmt.Sprintf("Marketo refused the credentials (%.200s)", secret.Scrub(cmp.Or(g.Description, g.Error, reply.Status))),
					Next: "check client_id and client_secret against Admin > LaunchPoint",
				}
			case reply.StatusCode != http.StatusOK:
				return unexpectedStatus(reply)
			case err != nil:
				return err
			case len(body.Errors) > 0:
				return c.classify(reply, Request{Path: "/identity/oauth/token"}, body.Errors)
			case g.AccessToken == "" || strings.ContainsAny(g.AccessToken, "\r\n"):
				return reply.Malformed(errors.New("no access_token"))
			default:
				return nil
			}
		},
	})
	return g, err
}

// SignedIn reports whether Marketo has issued a token.
func (c *Client) SignedIn() bool { return c.token.current.Load() != nil }

func (t *token) isUs(u userCalls) bool {
	g := t.current.Load()
	return g != nil && strings.EqualFold(g.Scope, u.User)
}
