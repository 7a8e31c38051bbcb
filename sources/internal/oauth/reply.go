package oauth

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"tapdeck/internal/names"
	"tapdeck/internal/problem"
	"tapdeck/internal/show"
)

// reply is what the token URL has answered. Its token_type is not read: whatever servers call it, they want "Bearer".
type reply struct {
	status          int
	access, refresh string
	// life is 0 if the server does not say.
	life    time.Duration
	excerpt string
}

// readReply goes by the body, since servers label JSON and forms in any way. No odd field may cost it a new refresh token.
func readReply(status int, body []byte) reply {
	body = bytes.TrimSpace(bytes.TrimPrefix(body, []byte("\ufeff")))
	fields := map[string]string{}
	if !readObject(body, fields) {
		form, _ := url.ParseQuery(string(body))
		for name := range form {
			fields[name] = form.Get(name)
		}
	}
	r := reply{status: status}
	if status >= http.StatusBadRequest {
		return r
	}
	r.access, r.refresh = strings.TrimSpace(fields["access_token"]), fields[refreshToken]
	const longestLife = 365 * 24 * time.Hour
	if seconds, _ := strconv.ParseFloat(strings.TrimSpace(fields["expires_in"]), 64); seconds > 0 {
		r.life = time.Duration(min(seconds, longestLife.Seconds()) * float64(time.Second))
	}
	return r
}

// readObject also looks into a wrapper such as "data", if the token is not beside it.
func readObject(text []byte, fields map[string]string) (isObject bool) {
	var members map[string]json.RawMessage
	if json.Unmarshal(text, &members) != nil {
		return false
	}
	for name, raw := range members {
		var value string
		if json.Unmarshal(raw, &value) != nil && !strings.ContainsAny(string(raw[:1]), "{[tf") {
			value = string(raw)
		}
		if value != "" {
			fields[names.SnakeCase(name)] = value
		}
	}
	for _, name := range slices.Sorted(maps.Keys(members)) {
		if fields["access_token"] == "" {
			readObject(members[name], fields)
		}
	}
	return true
}

var (
	// aboutGrant also goes by the words: Gitea's code for a spent token is unauthorized_client.
	aboutGrant  = regexp.MustCompile(`(?i)invalid_grant|"invalid_code"|(bad|invalid|expired|revoked|parse)[_ ]refresh[_ ]token|token ((is|has|was|been|already) )+(invalid|expired|revoked|used)`)
	aboutClient = regexp.MustCompile(`(?i)client|credentials|authenticat|authorization|invalid_request`)
)

// refusesClient means that the server stopped at who is asking, which comes before it looks at a refresh token.
func (r reply) refusesClient() bool {
	if r.access != "" || r.refresh != "" || aboutGrant.MatchString(r.excerpt) || strings.Contains(r.excerpt, "invalid_scope") {
		return false
	}
	return slices.Contains([]int{http.StatusBadRequest, http.StatusUnauthorized, http.StatusForbidden}, r.status) || aboutClient.MatchString(r.excerpt)
}

func (r reply) refusal(c *Config, worked method) error {
	p := &problem.Problem{What: fmt.Sprintf("token_url gave no token (HTTP %d): %.200s", r.status, show.OneLine(r.excerpt))}
	switch {
	case c.RefreshToken != "" && aboutGrant.MatchString(r.excerpt):
		p.Next = "the refresh token has expired, was revoked or was used elsewhere: authorize this client_id again at the vendor, and put the new token into refresh_token under auth"
		if worked == "" && c.ClientAuth == "auto" && c.ClientSecret != "" {
			p.Next += ", or if it is new and unused, add client_auth: body there"
		}
	case r.status == http.StatusNotFound || r.status == http.StatusMethodNotAllowed || (r.status < http.StatusBadRequest && !strings.Contains(r.excerpt, "error")):
		p.Next = "check token_url under auth"
	case c.RefreshToken != "":
		p.Next = "check client_id, client_secret, refresh_token and scopes under auth"
	default:
		p.Next = "check client_id, client_secret and scopes under auth"
	}
	return p
}
