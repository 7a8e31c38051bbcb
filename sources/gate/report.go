package gate

import (
	"io"
	"net/http"
	"slices"
	"strings"
	"time"

	"tapdeck/internal/secret"

	"tapdeck/sources"
)

// plainHeaders are the only ones whose values are shown.
var plainHeaders = []string{"Content-Type", "Range"}

// describe gives what was asked, without its secrets.
func (g *Gate) describe(w sources.Watcher, request *http.Request) sources.Request {
	r := sources.Request{Source: g.source, Stream: w.Stream(), Method: request.Method, URL: secret.Scrub(request.URL.Redacted()), Header: http.Header{}}
	for name := range request.Header {
		switch value := request.Header.Get(name); {
		case slices.Contains(plainHeaders, name):
			r.Header.Set(name, value)
		case strings.HasPrefix(value, "Bearer "):
			r.Header.Set(name, "Bearer "+sources.Redacted)
		default:
			r.Header.Set(name, sources.Redacted)
		}
	}
	if request.GetBody == nil {
		return r
	}
	if body, err := request.GetBody(); err == nil {
		data, _ := io.ReadAll(body)
		r.Body = secret.Scrub(string(data))
	}
	return r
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
