// Package oauth gets access tokens, by client credentials or by a refresh token that may work only once.
package oauth

import (
	"cmp"
	"context"
	"encoding/base64"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"tapdeck/internal/secret"
)

// Config is `auth` of type oauth.
type Config struct {
	TokenURL, ClientID, ClientSecret string
	// RefreshToken is the config's, which the server may have replaced since. Without it, the client signs in as itself.
	RefreshToken string
	Scopes       []string
	Params       url.Values
	// ClientAuth is "auto", "basic" or "body".
	ClientAuth string
	// Dir is the config's folder.
	Dir string
}

// AddSecrets has the credentials hidden, as they are written and as they are sent.
func (c *Config) AddSecrets() {
	secret.AddPossible(c.ClientID)
	for _, credential := range []string{c.ClientSecret, c.RefreshToken, c.login(basic), c.login(plainBasic)} {
		secret.Add(credential)
	}
}

// Access is what may decide whose account a token opens. Files keep a hash of it, and rotation leaves it as it is.
func (c *Config) Access() []string {
	parts := []string{c.TokenURL, c.ClientID, c.ClientSecret, strings.Join(c.Scopes, " "), c.Params.Encode()}
	if c.RefreshToken != "" && !c.Params.Has(refreshToken) {
		parts = append(parts, c.RefreshToken)
	}
	return parts
}

const refreshToken = "refresh_token"

// method is a way in which a client says who it is.
type method string

const (
	// basic escapes the id and the secret first, as RFC 6749 asks. plainBasic is for the many servers that do not undo that.
	basic      method = "basic"
	plainBasic method = "plain basic"
	inBody     method = "body"
)

// methods are those to try, in order.
func (c *Config) methods(worked method) []method {
	all := []method{basic, inBody, plainBasic}
	if c.ClientSecret == "" {
		all = []method{inBody, basic, plainBasic}
	}
	all = slices.DeleteFunc(all, func(m method) bool {
		return (m == plainBasic && c.login(m) == c.login(basic)) || (c.ClientAuth == "basic" && m == inBody) || (c.ClientAuth == "body" && m != inBody)
	})
	if at := slices.Index(all, worked); at > 0 {
		all[0], all[at] = all[at], all[0]
	}
	return all
}

func (c *Config) login(m method) string {
	id, password := c.ClientID, c.ClientSecret
	if m == basic {
		id, password = url.QueryEscape(id), url.QueryEscape(password)
	}
	return base64.StdEncoding.EncodeToString(fmt.Appendf(nil, "%s:%s", id, password))
}

func (c *Config) request(ctx context.Context, m method, refresh string) (*http.Request, error) {
	form, grant := url.Values{}, "client_credentials"
	if len(c.Scopes) > 0 {
		form.Set("scope", strings.Join(c.Scopes, " "))
	}
	maps.Copy(form, c.Params)
	if refresh != "" {
		form.Set(refreshToken, refresh)
		grant = refreshToken
	}
	form.Set("grant_type", cmp.Or(form.Get("grant_type"), grant))
	if m == inBody {
		form.Set("client_id", c.ClientID)
		if c.ClientSecret != "" {
			form.Set("client_secret", c.ClientSecret)
		}
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, c.TokenURL, strings.NewReader(form.Encode()))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	request.Header.Set("Accept", "application/json")
	if m != inBody {
		request.Header.Set("Authorization", "Basic "+c.login(m))
	}
	return request, nil
}
