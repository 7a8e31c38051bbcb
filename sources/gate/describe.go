package gate

import (
	"cmp"
	"encoding/json"
	"io"
	"net/http"
	"net/url"
	"os"
	"regexp"
	"strings"
	"time"

	"tapdeck/internal/secret"
	"tapdeck/internal/secretname"
	"tapdeck/sources"
)

const userAgent = "tapdeck"

// scheme says what kind of credential follows.
var scheme = regexp.MustCompile(`(?i)^(bearer|basic|token|bot|api-?key|key|ssws|oauth|dpop|zoho-oauthtoken|klaviyo-api-key) +(token=)?`)

// describe gives what was asked, without its secrets.
func (g *Gate) describe(w sources.Watcher, request *http.Request) sources.Request {
	r := sources.Request{Source: g.source, Stream: w.Stream(), Method: request.Method, Header: http.Header{"User-Agent": {userAgent}}, TLS: g.settings.TLS.Files}
	note := func(part, whole, shown string) string {
		for _, hidden := range hiddenIn(whole, shown) {
			if r.Variables == nil {
				r.Variables = map[string][]string{}
			}
			r.Variables[part] = append(r.Variables[part], variableOf(hidden))
		}
		return shown
	}
	r.URL = note(sources.InURL, request.URL.Redacted(), secret.Scrub(request.URL.Redacted()))
	if request.Host != request.URL.Host && request.Host != "" {
		r.Header.Set("Host", secret.Scrub(request.Host))
	}
	for name, values := range request.Header {
		r.Header[name] = nil
		for _, value := range values {
			shown := secret.Scrub(value)
			user, password, isLogin := request.BasicAuth()
			switch kind := scheme.FindString(value); {
			case secretname.HarmlessHeader(name), strings.EqualFold(name, "Range"), value == "", value == "true", value == "false":
			case name == "Authorization" && isLogin && variableOf(value[len(kind):]) == "":
				value, shown = "Basic "+user+":"+password, sources.RedactedLogin
			case variableOf(value) != "":
				shown = sources.Redacted
			case len(hiddenIn(value, shown)) == 1 && strings.HasSuffix(shown, sources.Redacted) && variableOf(hiddenIn(value, shown)[0]) != "":
			default:
				shown = kind + sources.Redacted
			}
			r.Header[name] = append(r.Header[name], note(name, value, shown))
		}
	}
	if request.GetBody == nil {
		return r
	}
	if body, err := request.GetBody(); err == nil {
		data, _ := io.ReadAll(body)
		r.Body = note(sources.InBody, string(data), secret.Scrub(string(data)))
	}
	return r
}

// hiddenIn gives what each Redacted stands for.
func hiddenIn(whole, shown string) (hidden []string) {
	parts := strings.Split(shown, sources.Redacted)
	rest := strings.TrimSuffix(strings.TrimPrefix(whole, parts[0]), parts[len(parts)-1])
	for i, part := range parts[1:] {
		one := rest
		if i < len(parts)-2 {
			one, rest, _ = strings.Cut(rest, part)
		}
		hidden = append(hidden, one)
	}
	return hidden
}

var variableName = regexp.MustCompile(`^[A-Za-z]\w*$`)

// variableOf names a variable of the environment that has the value, or is empty.
func variableOf(hidden string) (found string) {
	const shortest = 4 // Less may be the same by chance.
	decoded, _ := url.QueryUnescape(hidden)
	// JSON may escape such as & and <, which mean the same unescaped.
	var unescaped string
	if json.Unmarshal([]byte(`"`+hidden+`"`), &unescaped) == nil && !strings.ContainsAny(unescaped, "\"\\\n\r\t") {
		hidden = unescaped
	}
	for _, entry := range os.Environ() {
		if name, value, _ := strings.Cut(entry, "="); len(value) >= shortest && (value == hidden || value == decoded) && variableName.MatchString(name) {
			found = cmp.Or(found, name)
		}
	}
	return found
}

func (g *Gate) report(w sources.Watcher, r sources.Request) {
	attrs := []any{"status", r.Status, "attempt", r.Attempt, "bytes", r.Bytes, "waited", r.Waited.Round(time.Millisecond), "took", r.Duration.Round(time.Millisecond)}
	for _, attr := range [][2]string{{"code", r.Code}, {"request", r.Body}, {"reply", r.Error}} {
		if attr[1] != "" {
			attrs = append(attrs, attr[0], attr[1])
		}
	}
	w.Log().Debug(r.Method+" "+r.URL, attrs...)
	if g.observe != nil {
		g.observe(r)
	}
}
