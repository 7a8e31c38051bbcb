package rest

import (
	"bytes"
	"context"
	"encoding/json"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"tapdeck/sources"
)

// requestArgs are what one request adds to its resource.
type requestArgs struct {
	// parent and bounds have the values of the placeholders.
	parent, bounds map[string]value
	set            []setting
	// link, if set, takes the place of the path and the query.
	link string
	// narrowed means that the bounds leave records out, and byGET that the body is not sent.
	narrowed, byGET bool
}

type setting struct {
	parameter
	value value
}

func (a requestArgs) with(p parameter, v value) requestArgs {
	a.set = append(slices.Clip(a.set), setting{p, v})
	return a
}

// requestBuilder makes a resource's requests, and checks the links that its replies give.
type requestBuilder struct {
	*resource
	endpoint *url.URL
	// authParam is the credential that goes in the query, if any.
	authParam *sources.Pair
}

func (b requestBuilder) newRequest(ctx context.Context, a requestArgs) (*http.Request, error) {
	method, body := http.MethodGet, []byte(nil)
	if b.body != nil && !a.byGET {
		method, body = http.MethodPost, b.bodyOf(a)
	}
	request, err := http.NewRequestWithContext(ctx, method, b.address(a), bytes.NewReader(body))
	if err != nil {
		return nil, b.mistake("path", "is not a valid address", "check it for spaces, and write a % as %25")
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

func (b requestBuilder) address(a requestArgs) string {
	if a.link != "" {
		return b.linkAddress(a.link)
	}
	query := url.Values{}
	for _, p := range b.params {
		text := p.Value
		if _, bounded := a.bounds[fromName]; !bounded {
			text = withoutBound(text)
		}
		if text != "" || p.Value == "" {
			query.Add(p.Name, a.fillText(p.Name, text))
		}
	}
	if p := b.authParam; p != nil {
		query.Set(p.Name, p.Value)
	}
	for _, s := range a.set {
		if !s.inBody {
			query.Set(s.name, textOf(s.value))
		}
	}
	return strings.TrimSuffix(b.endpoint.String()+a.fill(b.path, pathSegment)+"?"+encodeQuery(query), "?")
}

// encodeQuery writes a space as %20, which every server reads as one.
func encodeQuery(query url.Values) string { return strings.ReplaceAll(query.Encode(), "+", "%20") }

func (b requestBuilder) bodyOf(a requestArgs) []byte {
	body := b.decodedBody()
	replaceTexts(body, a.fillJSON)
	for _, s := range a.set {
		if s.inBody {
			setIn(body, s.name, s.value)
		}
	}
	encoded, _ := json.Marshal(body)
	return encoded
}
