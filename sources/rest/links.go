package rest

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"tapdeck/internal/parse"
	"tapdeck/internal/problem"
	"tapdeck/internal/secret"
	"tapdeck/internal/secretname"
	"tapdeck/sources"
)

// A next link is saved from its path on, with a mark in the place of each parameter that must not reach the file.

// privateParam is a parameter whose value is kept out of a saved link.
type privateParam struct {
	sources.Pair
	mark string
	// signsIn means that it is sent even if the link lacks it.
	signsIn bool
}

func (p privateParam) encoded() string { return encodeQuery(url.Values{p.Name: {p.Value}}) }

func (b requestBuilder) privateParams() (private []privateParam) {
	nth := map[string]int{}
	add := func(p sources.Pair, signsIn bool) {
		nth[p.Name]++
		private = append(private, privateParam{p, fmt.Sprintf("{%s:%d}", url.QueryEscape(p.Name), nth[p.Name]), signsIn})
	}
	for _, p := range b.params {
		// The values of one name go together.
		fromVariable := slices.ContainsFunc(b.params, func(other sources.Pair) bool { return other.Name == p.Name && other.Variables != nil })
		switch likely := secretname.Likely(p.Name); {
		case placeholder.MatchString(p.Value):
		case likely, fromVariable:
			add(p, likely || secretname.Possible(p.Name) || secret.LooksRandom(p.Value) || secret.Find([]byte(p.Value)) != nil)
		}
	}
	if b.authParam != nil {
		add(*b.authParam, true)
	}
	return private
}

// linkAddress gives a saved link as the server wrote it, and adds only what signs in.
func (b requestBuilder) linkAddress(saved string) string {
	// A whole address was saved by a release that left no marks.
	unmarked := !strings.HasPrefix(saved, "/")
	if !unmarked {
		saved = b.endpoint.Scheme + "://" + b.endpoint.Host + saved
	}
	address, query, _ := strings.Cut(saved, "?")
	private := b.privateParams()
	for _, p := range private {
		query = strings.ReplaceAll(query, p.mark, p.encoded())
	}
	given, _ := url.ParseQuery(query)
	for _, p := range private {
		if (p.signsIn || unmarked) && !given.Has(p.Name) {
			query = strings.TrimPrefix(query+"&"+p.encoded(), "&")
		}
	}
	if query == "" {
		return address
	}
	return address + "?" + query
}

// unsendable cannot stand in a request's line.
var unsendable = regexp.MustCompile(`[^!-~]|["<>]`)

// nextLink makes a link fit to be saved and followed, or refuses it.
func (b requestBuilder) nextLink(from *url.URL, text string) (string, error) {
	written, err := url.Parse(strings.TrimSpace(text))
	if err != nil {
		return "", b.mistake("paging", fmt.Sprintf("leads to %.100q, which is not an address", secret.Scrub(text)), "see whether it is a token, for style: token")
	}
	link := from.ResolveReference(written)
	// A link that repeats the end of this page's path is relative to the API's root, wherever that is mounted.
	if own := strings.Trim(written.Path, "/"); written.Host == "" && own != "" && strings.Trim(link.Path, "/") != strings.Trim(from.Path, "/") && endsInSegments(from.Path, own) {
		link.Path, link.RawPath = from.Path, from.RawPath
	}
	if link.Scheme == "http" && from.Scheme == "https" {
		link.Scheme = from.Scheme // A server behind a proxy may not know how it is reached.
	}
	if parse.Origin(link) != parse.Origin(b.endpoint) {
		return "", &problem.Problem{
			What: fmt.Sprintf("the next page of %s is on another host, %.100s, and no request or credential goes there", b.name, secret.Scrub(link.Scheme+"://"+link.Host)),
			Next: "have the server or its proxy link to " + b.endpoint.Host + ", or page with style page, offset or token",
		}
	}
	pairs, private := strings.Split(unsendable.ReplaceAllStringFunc(link.RawQuery, url.PathEscape), "&"), b.privateParams()
	for i, pair := range pairs {
		one, _ := url.ParseQuery(pair)
		if at := slices.IndexFunc(private, func(p privateParam) bool { return one.Has(p.Name) && one.Get(p.Name) == p.Value }); at >= 0 {
			pairs[i] = private[at].mark
		}
	}
	link.RawQuery = strings.Join(pairs, "&")
	return link.RequestURI(), nil
}

// fetch is call, but follows a POST's link with a GET where the server takes no POST there.
func (f *fetcher) fetch(ctx context.Context, w sources.Watcher, a requestArgs, attempts int, begin func(), use func(object []byte) error) (reply, error) {
	a.byGET = a.link != "" && f.linksByGET.Load()
	r, err := f.call(ctx, w, a, attempts, begin, use)
	if a.link == "" || a.byGET || f.body == nil {
		return r, err
	}
	// Under the list's own path, a GET might bring another list.
	path, _, _ := strings.Cut(a.link, "?")
	if !hasStatus(err, http.StatusMethodNotAllowed) && (!hasStatus(err, http.StatusNotFound) || strings.HasSuffix(path, a.fill(f.path, pathSegment))) {
		return r, err
	}
	a.byGET = true
	again, other := f.call(ctx, w, a, attempts, begin, use)
	if hasStatus(other, http.StatusMethodNotAllowed, http.StatusNotFound) {
		return r, err
	}
	f.linksByGET.Store(other == nil)
	return again, other
}

func endsInSegments(path, segments string) bool {
	return strings.HasSuffix(strings.TrimSuffix(path, "/"), "/"+segments)
}

var namesBase = regexp.MustCompile(`(?i)^(_?links\.|meta\.|paging\.|pagination\.)?base(_?ur[il])?$`)

// onBase puts a relative link below the base that the reply names, if it is not there already.
func (r reply) onBase(link string) string {
	if written, err := url.Parse(link); err != nil || written.Host != "" || written.Path == "" {
		return link
	}
	for name, v := range r.Members {
		if !namesBase.MatchString(name) {
			continue
		}
		if base, err := url.Parse(textOf(v)); err == nil && strings.HasPrefix(base.Path, "/") {
			root := strings.TrimSuffix(base.EscapedPath(), "/") + "/"
			if !strings.HasPrefix(link, root) {
				return root + strings.TrimPrefix(link, "/")
			}
		}
	}
	return link
}
