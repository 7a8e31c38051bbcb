package sim

import (
	"net/http"
	"slices"
	"strings"
	"time"
)

// tokens issues and checks the API user's access tokens.
type tokens struct {
	life time.Duration
	ids  ids

	value   string
	expires time.Time
	expired []string
}

func (t *tokens) issue(c *call) reply {
	query := c.URL.Query()
	if query.Get("grant_type") != "client_credentials" || query.Get("client_id") != ClientID || query.Get("client_secret") != ClientSecret {
		return asJSON(http.StatusUnauthorized, object{"error": "invalid_client", "error_description": "Bad client credentials"})
	}
	if !c.now.Before(t.expires) {
		t.expired = append(t.expired, t.value)
		t.value, t.expires = "token-"+t.ids.next()+":ab", c.now.Add(t.life)
	}
	left := t.expires.Sub(c.now) / time.Second
	if c.fault.Kind == SpentToken {
		left = 0
	}
	return asJSON(http.StatusOK, object{"access_token": t.value, "token_type": "bearer", "expires_in": int(left), "scope": User})
}

func (t *tokens) admit(c *call) (answer reply, refused bool) {
	bearer, sent := strings.CutPrefix(c.Header.Get("Authorization"), "Bearer ")
	switch {
	case !sent || (bearer != t.value && !slices.Contains(t.expired, bearer)):
		return failure("601", "Access token invalid"), true
	case bearer != t.value || !c.now.Before(t.expires):
		return failure("602", "Access token expired"), true
	default:
		return reply{}, false
	}
}
