package rest

import (
	"cmp"
	"context"
	"encoding/base64"
	"net/http"
	"net/url"
	"slices"

	"tapdeck/internal/parse"
	"tapdeck/internal/secret"
	"tapdeck/sources"
	"tapdeck/sources/internal/oauth"
)

// auth is the key `auth`. One of its fields is set at most.
type auth struct {
	query *sources.Pair
	basic string
	oauth *oauth.Config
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
		c.auth.oauth = c.readOAuth(keys)
	default:
		for _, key := range keys.Keys() {
			keys.IsMap(key) // The type is the one mistake to report.
		}
	}
}

func (c *config) readOAuth(keys sources.Options) *oauth.Config {
	o := &oauth.Config{
		TokenURL: keys.Required("token_url"), ClientID: keys.Required("client_id"), ClientSecret: keys.Text("client_secret"), RefreshToken: keys.Text("refresh_token"),
		Scopes: keys.List("scopes"), Params: url.Values{}, ClientAuth: keys.Choice("client_auth", "auto", "basic", "body"), Dir: keys.Dir(),
	}
	if keys.Endpoint("token_url") != nil {
		o.TokenURL = parse.WithScheme(o.TokenURL)
	}
	params := keys.Pairs("params")
	for _, p := range params {
		o.Params.Add(p.Name, p.Value)
	}
	addSecretsOfParams(params)
	if slices.Contains(keys.Keys(), "refresh_token") {
		keys.Required("refresh_token")
	}
	o.RefreshToken = cmp.Or(o.RefreshToken, o.Params.Get("refresh_token"))
	// A public client has no secret, and nor has one that signs in with a certificate.
	if o.ClientSecret != "" || (o.RefreshToken == "" && c.TLS.Client == nil && !slices.Contains(keys.Keys(), "refresh_token")) {
		keys.Required("client_secret")
	}
	o.AddSecrets()
	return o
}

// authorize returns the token that it used, if any.
func (c *client) authorize(ctx context.Context, w sources.Watcher, request *http.Request) (token *oauth.Token, err error) {
	if c.auth.basic != "" {
		request.Header.Set("Authorization", "Basic "+c.auth.basic)
	} else if c.auth.oauth != nil {
		token, err = c.tokens.Token(ctx, w)
		if err == nil {
			request.Header.Set("Authorization", "Bearer "+token.Value)
		}
	}
	return token, err
}
