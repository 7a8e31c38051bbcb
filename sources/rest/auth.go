package rest

import (
	"bytes"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"

	"tapdeck/internal/secret"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"tapdeck/internal/problem"
	"tapdeck/sources"
	"tapdeck/sources/gate"
)

// auth is the key `auth`. One of its fields is set at most.
type auth struct {
	query *sources.Pair
	basic string
	oauth *clientcredentials.Config
}

func basicOf(user, password string) string {
	return base64.StdEncoding.EncodeToString([]byte(user + ":" + password))
}

func (c *config) readAuth(keys sources.Options) {
	if len(keys.Keys()) == 0 {
		return
	}
	keys.Required("type")
	switch keys.Choice("type", "", "query", "basic", "oauth") {
	case "query":
		c.auth.query = &sources.Pair{Name: keys.Required("param"), Value: keys.Required("value")}
		secret.Add(c.auth.query.Value)
	case "basic":
		user, password := keys.Required("username"), keys.Text("password")
		c.auth.basic = basicOf(user, password)
		addSecretsOfLogin(user, password)
	case "oauth":
		o := &clientcredentials.Config{ClientID: keys.Required("client_id"), ClientSecret: keys.Required("client_secret"), Scopes: keys.List("scopes"), EndpointParams: url.Values{}}
		o.TokenURL = keys.Required("token_url")
		if keys.Endpoint("token_url") != nil && !strings.Contains(o.TokenURL, "://") {
			o.TokenURL = "https://" + o.TokenURL
		}
		params := keys.Pairs("params")
		for _, p := range params {
			o.EndpointParams.Add(p.Name, p.Value)
		}
		addSecretsOfParams(params)
		c.auth.oauth = o
		secret.AddPossible(o.ClientID)
		secret.Add(o.ClientSecret)
		secret.Add(basicOf(url.QueryEscape(o.ClientID), url.QueryEscape(o.ClientSecret)))
	default:
		for _, key := range keys.Keys() {
			keys.IsMap(key) // The type is the one mistake to report.
		}
	}
}

// tokenCache is the OAuth token that all streams share.
type tokenCache struct {
	lock    *sources.Slots
	current atomic.Pointer[oauth2.Token]
}

// authorize returns the token that it used, if any.
func (c *client) authorize(ctx context.Context, w sources.Watcher, request *http.Request) (token *oauth2.Token, err error) {
	if c.auth.basic != "" {
		request.Header.Set("Authorization", "Basic "+c.auth.basic)
	} else if c.auth.oauth != nil {
		token, err = c.validToken(ctx, w)
		if err == nil {
			token.SetAuthHeader(request)
		}
	}
	return token, err
}

func (c *client) validToken(ctx context.Context, w sources.Watcher) (*oauth2.Token, error) {
	ticket, err := c.token.lock.Acquire(ctx, w, sources.Pacing)
	defer ticket.Release()
	if token := c.token.current.Load(); token.Valid() || err != nil {
		return token, err
	}
	token, err := c.auth.oauth.Token(context.WithValue(ctx, oauth2.HTTPClient, &http.Client{Transport: gated{c.gate, w}}))
	if rejection, rejected := errors.AsType[*oauth2.RetrieveError](err); rejected {
		return nil, &problem.Problem{
			What: fmt.Sprintf("token_url gave no token (HTTP %d): %.200s", rejection.Response.StatusCode, secret.Scrub(string(rejection.Body))),
			Next: "check client_id, client_secret and scopes under auth",
		}
	} else if sent, failed := errors.AsType[*url.Error](err); failed {
		return nil, sent.Err
	} else if err != nil {
		return nil, &problem.Problem{What: "token_url gave no token: " + secret.Scrub(err.Error()), Next: "check token_url under auth"}
	}
	secret.AddToken(token.AccessToken)
	c.token.current.Store(token)
	return token, nil
}

// gated sends the OAuth library's requests through the gate.
type gated struct {
	gate    *gate.Gate
	watcher sources.Watcher
}

func (g gated) RoundTrip(request *http.Request) (response *http.Response, err error) {
	const longestToken = 1 << 20
	err = g.gate.Do(request.Context(), g.watcher, gate.Call{
		Request: func(ctx context.Context) (attempt *http.Request, err error) {
			attempt = request.Clone(ctx)
			attempt.Body, err = request.GetBody()
			return attempt, err
		},
		Reply: func(reply *gate.Reply) error {
			body, err := io.ReadAll(io.LimitReader(reply.Body, longestToken))
			response = &http.Response{StatusCode: reply.StatusCode, Status: reply.Status, Header: reply.Header, Body: io.NopCloser(bytes.NewReader(body))}
			return err
		},
	})
	if err != nil {
		return nil, err
	}
	return response, nil
}
