package rest

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	"tapdeck/internal/secret"

	"golang.org/x/net/http/httpguts"

	"tapdeck/internal/names"
	"tapdeck/internal/parse"
	"tapdeck/sources"
)

var (
	// url.Parse would refuse a ${VARIABLE}, and quote a password in its error.
	addressParts = regexp.MustCompile(`^(\w+://)?(?:([^/?#]*)@)?([^/?#]*)([^?#]*)(?:\?([^#]*))?`)
	apiRoot      = regexp.MustCompile(`^(?:/[\w.-]+)*?(?:/(?:api|rest|v\d[\w.]*))+/`)
	authScheme   = regexp.MustCompile(`(?i)^(bearer|token|basic|apikey|api-key|key|ssws) +`)

	pastedPosition = regexp.MustCompile(`^(page(_number|_num|_no|_index|_offset)?|offset|skip|start(_at|_index)?)=\d{1,6}$|^(cursor|next|(page|next|next_page|continuation|pagination)_token|starting_after)=`)
	notAName       = regexp.MustCompile(`^$|^[\d_]+$|^(search|list|all|index|json)$`)
)

// Target is an address to probe. Its texts are as a config has them, with a ${VARIABLE} for each secret.
type Target struct {
	variables
	source, resource   string
	endpoint, path     string
	username, password string
	headers, params    []sources.Pair
	// positions are the address's paging parameters, which would have the list start further on.
	positions []string
	host      *url.URL
}

// NewTarget takes an address and headers of the form "Name: value". No error quotes them.
func NewTarget(address string, headers []string) (*Target, error) {
	t := &Target{}
	if err := t.adopt(append([]string{address}, headers...)); err != nil {
		return nil, err
	}
	parts := addressParts.FindStringSubmatch(strings.TrimSpace(address))
	root := strings.TrimSuffix(apiRoot.FindString(parts[4]), "/")
	t.endpoint, t.path = parts[1]+parts[3]+root, cmp.Or(parts[4][len(root):], "/")
	var err error
	if t.host, err = parse.Endpoint(t.fill(t.endpoint)); err != nil {
		return nil, fmt.Errorf("the URL %w", err)
	} else if _, err := url.PathUnescape(t.path); err != nil || strings.Contains(t.path, "://") || strings.ContainsFunc(t.fill(t.path), func(r rune) bool { return r < ' ' }) {
		return nil, errors.New("the URL's path is not properly escaped; write a % as %25")
	} else if placeholder.MatchString(t.fill(t.path)) {
		return nil, errors.New("the URL's path has a {placeholder}; put a real value in its place")
	}
	t.source, t.resource = sourceName(t.host.Hostname()), resourceName(reference.ReplaceAllString(t.path, ""))
	t.prefix = t.source
	return t, cmp.Or(t.readUser(parts[2]), t.readQuery(parts[5]), t.readHeaders(headers))
}

func sourceName(host string) string {
	labels := strings.Split(host, ".")
	name := names.SnakeCase(labels[max(len(labels)-2, 0)])
	if len(labels) > 2 && slices.Contains([]string{"co", "com", "org", "gov", "ac"}, name) {
		name = names.SnakeCase(labels[len(labels)-3])
	}
	if host == "localhost" || net.ParseIP(host) != nil || strings.HasPrefix(name, "sqlite") {
		return "api"
	}
	return name
}

func resourceName(path string) string {
	for _, segment := range slices.Backward(strings.Split(path, "/")) {
		segment, _ = url.PathUnescape(strings.TrimSuffix(segment, ".json"))
		if name := names.SnakeCase(segment); segment != "" && !notAName.MatchString(name) && !secret.LooksRandom(segment) {
			return name
		}
	}
	return "records"
}

func (t *Target) readUser(userinfo string) error {
	if userinfo == "" {
		return nil
	}
	name, password, _ := strings.Cut(userinfo, ":")
	name, nameErr := url.PathUnescape(name)
	password, err := url.PathUnescape(password)
	if err != nil || nameErr != nil || name == "" {
		return errors.New("the URL's user is missing or not properly escaped; write NAME:PASSWORD@HOST, and a % as %25")
	}
	t.username, t.password = t.conceal(name, "username", "the user in the URL"), t.conceal(password, "password", "the password in the URL")
	return nil
}

func (t *Target) readQuery(query string) error {
	for pair := range strings.FieldsFuncSeq(query, func(r rune) bool { return r == '&' }) {
		name, text, _ := strings.Cut(pair, "=")
		name, nameErr := url.QueryUnescape(name)
		text, err := url.QueryUnescape(text)
		text = strings.TrimSpace(text)
		switch {
		case err != nil || nameErr != nil:
			return errors.New("the URL's query is not properly escaped; write a % as %25")
		case text == "" && secret.LooksRandom(name):
			return errors.New("the URL's query has what may be a secret without a name; give it as NAME=VALUE or in a header")
		case pastedPosition.MatchString(names.SnakeCase(name) + "=" + text):
			t.positions = append(t.positions, name)
			continue
		case maybeSecret(name, text):
			text = t.conceal(text, name, "the value of "+name+" in the URL")
		}
		t.params = append(t.params, sources.Pair{Name: name, Value: text})
	}
	return nil
}

func (t *Target) readHeaders(headers []string) error {
	for i, header := range headers {
		name, text, found := strings.Cut(header, ":")
		name, text = strings.TrimSpace(name), strings.TrimSpace(text)
		if !found || text == "" || !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(t.fill(text)) {
			return fmt.Errorf(`header %d is not of the form "Name: value"`, i+1)
		}
		if scheme := authScheme.FindString(text); !harmlessHeader.MatchString(name) {
			label, what := strings.TrimPrefix(names.SnakeCase(name), "x_"), "the value of the header "+name
			if scheme != "" {
				label, what = "token", fmt.Sprintf("what follows %q in the header %s", strings.TrimSpace(scheme), name)
			}
			text = scheme + t.conceal(text[len(scheme):], label, what)
		}
		t.headers = append(t.headers, sources.Pair{Name: name, Value: text})
	}
	return nil
}

// config is what the YAML will give, with less patience.
func (t *Target) config() (*config, *resource) {
	c := &config{Settings: Connector.Defaults, endpoint: t.host}
	c.RequestTimeout, c.RetryDelay, c.MaxRetries = 30*time.Second, time.Second, 1
	for _, v := range t.known {
		secret.AddPossible(v.value)
	}
	if t.username != "" {
		c.auth.basic = basicOf(t.fill(t.username), t.fill(t.password))
		secret.Add(c.auth.basic)
	}
	return c, &resource{name: t.resource, path: t.fill(t.path), params: t.filled(t.params), headers: t.filled(t.headers), paging: pagingKeys{first: findFirst}}
}
