package rest

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"tapdeck/internal/secret"

	"tapdeck/internal/problem"
	"tapdeck/internal/secretname"
	"tapdeck/sources"
)

// value is a JSON scalar, or for a token in a body any JSON.
type value = json.RawMessage

func textValue(text string) value {
	encoded, _ := json.Marshal(text)
	return encoded
}

// textOf is a value as an address spells it.
func textOf(v []byte) string {
	var text string
	if len(v) > 0 && v[0] == '"' && json.Unmarshal(v, &text) == nil {
		return text
	}
	return string(v)
}

func isNull(v []byte) bool { return len(v) == 0 || string(v) == "null" }

// requestArgs are what one request adds to its resource.
type requestArgs struct {
	// parent has the values of the placeholders.
	parent map[string]value
	set    []setting
	// link, if set, takes the place of the path and the query.
	link string
}

type setting struct {
	parameter
	value value
}

func (a requestArgs) with(p parameter, v value) requestArgs {
	a.set = append(slices.Clip(a.set), setting{p, v})
	return a
}

func (a requestArgs) fill(text string, escape func(string) string) string {
	return placeholder.ReplaceAllStringFunc(text, func(name string) string {
		if v, known := a.parent[name[1:len(name)-1]]; known {
			return escape(textOf(v))
		}
		return name
	})
}

func asItIs(text string) string { return text }

// pathSegment also escapes the dots of a value that would climb the path.
func pathSegment(text string) string {
	if text == "." || text == ".." {
		return strings.Repeat("%2E", len(text))
	}
	return url.PathEscape(text)
}

// requestBuilder makes a resource's requests, and checks the links that its replies give.
type requestBuilder struct {
	*resource
	endpoint *url.URL
	// authParam is the credential that goes in the query, if any.
	authParam *sources.Pair
}

func (b requestBuilder) newRequest(ctx context.Context, a requestArgs) (*http.Request, error) {
	address, err := b.address(a)
	if err != nil {
		return nil, err
	}
	method, body := http.MethodGet, []byte(nil)
	if b.body != nil {
		method, body = http.MethodPost, b.bodyOf(a)
	}
	request, err := http.NewRequestWithContext(ctx, method, address, bytes.NewReader(body))
	if err != nil {
		return nil, b.mistake("path", "does not give an address", "fix it")
	}
	request.Header.Set("Accept", "application/json")
	if body != nil {
		request.Header.Set("Content-Type", "application/json")
	}
	own := http.Header{}
	for _, h := range b.headers {
		own.Add(h.Name, h.Value)
	}
	for _, h := range b.headers {
		request.Header.Del(h.Name)
		switch name := http.CanonicalHeaderKey(h.Name); name {
		case "Host":
			request.Host = h.Value
		case "User-Agent", "Authorization", "Accept-Encoding":
			request.Header[name] = own[name] // The transport looks for these under their usual spelling.
		default:
			request.Header[h.Name] = own[name]
		}
	}
	return request, nil
}

func (b requestBuilder) address(a requestArgs) (string, error) {
	if a.link != "" {
		link, err := url.Parse(a.link)
		if err != nil {
			return "", err
		}
		kept := link.Query()
		for _, p := range b.credentials() {
			if !kept.Has(p.Name) {
				link.RawQuery = strings.TrimPrefix(link.RawQuery+"&"+url.Values{p.Name: {p.Value}}.Encode(), "&")
			}
		}
		return link.String(), nil
	}
	query := url.Values{}
	for _, p := range b.params {
		query.Add(p.Name, a.fill(p.Value, asItIs))
	}
	if p := b.authParam; p != nil {
		query.Set(p.Name, p.Value)
	}
	for _, s := range a.set {
		if !s.inBody {
			query.Set(s.name, textOf(s.value))
		}
	}
	// A space is %20, which every server reads as one.
	return strings.TrimSuffix(b.endpoint.String()+a.fill(b.path, pathSegment)+"?"+strings.ReplaceAll(query.Encode(), "+", "%20"), "?"), nil
}

// credentials are the parameters that are taken out of a next link, which is saved, and put back when it is followed.
func (b requestBuilder) credentials() []sources.Pair {
	taken := slices.DeleteFunc(slices.Clone(b.params), func(p sources.Pair) bool {
		// The values of one name go together.
		fromVariable := slices.ContainsFunc(b.params, func(other sources.Pair) bool { return other.Name == p.Name && other.Variables != nil })
		return (!secretname.Likely(p.Name) && !fromVariable) || placeholder.MatchString(p.Value)
	})
	if b.authParam != nil {
		taken = append(taken, *b.authParam)
	}
	return taken
}

// nextLink makes a link fit to be saved and followed, or refuses it.
func (b requestBuilder) nextLink(from *url.URL, text string) (string, error) {
	link, err := from.Parse(text)
	if err != nil {
		return "", b.mistake("paging", fmt.Sprintf("leads to %.100q, which is not an address", secret.Scrub(text)), "see whether it is a token, for style: token")
	}
	if link.Scheme == "http" && from.Scheme == "https" {
		link.Scheme = from.Scheme // A server behind a proxy may not know how it is reached.
	}
	if hostOf(link) != hostOf(b.endpoint) {
		return "", &problem.Problem{
			What: fmt.Sprintf("the next page of %s is on another host, %.100s, and no request or credential goes there", b.name, secret.Scrub(link.Scheme+"://"+link.Host)),
			Next: "have the server or its proxy link to " + b.endpoint.Host + ", or page with style page, offset or token",
		}
	}
	link.Host, link.User, link.Fragment = b.endpoint.Host, nil, ""
	// The other parameters stay as they are spelt.
	link.RawQuery = strings.Join(slices.DeleteFunc(strings.Split(strings.ReplaceAll(link.RawQuery, " ", "%20"), "&"), func(pair string) bool {
		one, _ := url.ParseQuery(pair)
		return slices.ContainsFunc(b.credentials(), func(p sources.Pair) bool { return one.Get(p.Name) == p.Value })
	}), "&")
	return link.String(), nil
}

func hostOf(u *url.URL) string {
	return u.Scheme + "://" + strings.TrimSuffix(strings.ToLower(u.Host), map[string]string{"http": ":80", "https": ":443"}[u.Scheme])
}

func (b requestBuilder) bodyOf(a requestArgs) []byte {
	var body map[string]any
	decoder := json.NewDecoder(bytes.NewReader(b.body))
	decoder.UseNumber()
	_ = decoder.Decode(&body) // The config has encoded it.
	a.fillJSON(body)
	for _, s := range a.set {
		if s.inBody {
			setIn(body, s.name, s.value)
		}
	}
	encoded, _ := json.Marshal(body)
	return encoded
}

// fillJSON gives a text that is nothing but a placeholder the type of the parent's value.
func (a requestArgs) fillJSON(node any) any {
	switch node := node.(type) {
	case map[string]any:
		for name, inner := range node {
			node[name] = a.fillJSON(inner)
		}
	case []any:
		for i, inner := range node {
			node[i] = a.fillJSON(inner)
		}
	case string:
		if v, known := a.parent[strings.Trim(node, "{}")]; known && placeholder.FindString(node) == node {
			return v
		}
		return a.fill(node, asItIs)
	}
	return node
}

func setIn(object map[string]any, path string, v value) {
	name, rest, nested := strings.Cut(path, ".")
	if _, written := object[path]; written || !nested {
		object[path] = v
		return
	}
	inner, isObject := object[name].(map[string]any)
	if !isObject {
		inner = map[string]any{}
		object[name] = inner
	}
	setIn(inner, rest, v)
}
