package rest

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"golang.org/x/net/http/httpguts"

	"tapdeck/internal/certs"
	"tapdeck/internal/names"
	"tapdeck/internal/parse"
	"tapdeck/internal/secret"
	"tapdeck/internal/secretname"
	"tapdeck/sources"
)

var (
	// url.Parse would refuse a ${VARIABLE}, and quote a password in its error.
	addressParts = regexp.MustCompile(`^(\w+://)?(?:([^/?#]*)@)?([^/?#]*)([^?#]*)(?:\?([^#]*))?`)
	apiRoot      = regexp.MustCompile(`^(?:/[\w.-]+)*?(?:/(?:api|rest|v\d[\w.]*))+/`)
	authScheme   = regexp.MustCompile(`(?i)^(bearer|token|basic|apikey|api-key|key|ssws) +`)

	// plainHeader is one that a browser adds, with a value that is no secret.
	plainHeader = regexp.MustCompile(`(?i)^((origin|referer): https?://[\w.:-]+/?|x-requested-with: \w+)$`)
	writingPath = regexp.MustCompile(`(?i)[/.:](create|update|upsert|delete|remove|purge|send|cancel|merge)(\.json)?/?$`)
	notAName    = regexp.MustCompile(`^$|^[\d_]+$|^(search|filter|query|paginate|page|list|all|index|json)$`)
)

// Request is a call that lists records, as a user or a document gives it. Any text may have a ${VARIABLE}.
type Request struct {
	// Method is GET or POST. Without one, a request with a Body is a POST.
	Method, Address string
	// Headers have the form "Name: value", and User the form NAME:PASSWORD.
	Headers      []string
	User         string
	Certificates certs.Files
	// Body is a JSON object.
	Body string
	// Name, if set, is the resource's, and Root the start of the path that belongs to the endpoint.
	Name, Root string
	Hints      Hints
	// Parent names the resource whose fields stand in the {placeholders} of Address and Body.
	// Example has them, by placeholder, from a parent that has children.
	Parent  string
	Example map[string]json.RawMessage
}

// Hints are parameters that a document names. They are tried first, and kept only if the server heeds them.
type Hints struct {
	Size, Page, Offset, Token, Cursor []Hint
	// Numbers are the other whole numbers, of which one may be a position under an unusual name.
	Numbers []Hint
	// UsualSize is the default of Size.
	UsualSize string
	// Documented means that there is a document, so that a parameter that it lacks is unlikely to exist.
	Documented bool
}

// Hint is a parameter of the query, or a dotted path in the body.
type Hint struct {
	Name   string
	InBody bool
}

// Target is a request to probe. Its texts are as a config has them, with a ${VARIABLE} for each secret.
type Target struct {
	variables
	source, resource, parent string
	// The address is origin, root and path. The first two are the endpoint.
	origin, root, path string
	username, password string
	headers, params    []sources.Pair
	body               draftBody
	// positions are the request's paging parameters, which would have the list start further on.
	positions []parameter
	// maybeFilters has the values of those that may as well be filters.
	maybeFilters map[parameter]value
	hints        Hints
	tls          certs.Set
	example      map[string]value
	host         *url.URL
}

// Target checks the request. No error quotes it.
func (r Request) Target() (*Target, error) {
	method := strings.ToUpper(r.Method)
	if method != "" && method != http.MethodGet && method != http.MethodPost {
		return nil, errors.New("only GET and POST are sent, since tapdeck never changes data; give the request that lists the records")
	} else if method == http.MethodGet && r.Body != "" {
		return nil, errors.New("a GET cannot have a body here; send it as a POST, or put its values in the URL")
	}
	t := &Target{parent: r.Parent, hints: r.Hints, example: r.Example, maybeFilters: map[parameter]value{}}
	if err := t.adopt(append([]string{r.Address, r.User, r.Body}, r.Headers...)); err != nil {
		return nil, err
	}
	parts := addressParts.FindStringSubmatch(t.spellOut(strings.TrimSpace(r.Address)))
	t.origin, t.root = parts[1]+parts[3], strings.TrimSuffix(apiRoot.FindString(parts[4]), "/")
	if root := strings.TrimSuffix(r.Root, "/"); root != "" && strings.HasPrefix(parts[4], root+"/") {
		t.root = root
	}
	if slices.ContainsFunc(strings.Split(t.root, "/"), looksLikeKey) {
		t.root = ""
	}
	t.path = pageInPath.ReplaceAllString(cmp.Or(parts[4][len(t.root):], "/"), "/page/1$1")
	var err error
	if t.host, err = parse.Endpoint(t.fill(t.origin + t.root)); err != nil {
		return nil, fmt.Errorf("the URL %w", err)
	} else if _, err := url.PathUnescape(t.path); err != nil || strings.Contains(t.path, "://") || strings.ContainsFunc(t.fill(t.path), func(r rune) bool { return r < ' ' }) {
		return nil, errors.New("the URL's path is not properly escaped; write a % as %25")
	} else if placeholder.MatchString(requestArgs{parent: r.Example}.fill(t.fill(t.path), pathSegment)) {
		return nil, errors.New("the URL's path has a {placeholder}; put a real value in its place")
	}
	t.source = sourceName(t.host.Hostname())
	t.resource = cmp.Or(r.Name, resourceName(placeholder.ReplaceAllString(reference.ReplaceAllString(t.path, ""), "")))
	t.prefix = t.source
	t.concealPath()
	if method == http.MethodPost || r.Body != "" {
		if verb := writingPath.FindStringSubmatch(t.path); verb != nil {
			return nil, fmt.Errorf("a POST to %s may change data, which tapdeck never does; give the request that lists the records", verb[1])
		}
	}
	if r.User != "" {
		name, password, _ := strings.Cut(t.spellOut(r.User), ":")
		parts[2] = url.PathEscape(name) + ":" + url.PathEscape(password)
	}
	err = cmp.Or(t.readUser(parts[2]), t.readQuery(parts[5]), t.readHeaders(r.Headers))
	if err == nil && (method == http.MethodPost || r.Body != "") {
		err = t.readBody(t.spellOut(r.Body))
	}
	return t, cmp.Or(err, t.readCertificates(r.Certificates))
}

// spellOut fills a variable that is a whole address, login or body, since a config has their parts under several keys.
func (t *Target) spellOut(text string) string {
	if reference.FindString(text) == text {
		return t.fill(text)
	}
	return text
}

// readCertificates keeps whole paths, since a config's go by its own folder.
func (t *Target) readCertificates(files certs.Files) (err error) {
	for _, path := range []*string{&files.CAFile, &files.ClientCert, &files.ClientKey} {
		if below, isAtHome := strings.CutPrefix(*path, "~/"); isAtHome {
			*path = "${HOME}/" + below
		}
		if *path != "" {
			if *path, err = filepath.Abs(os.ExpandEnv(*path)); err != nil {
				return err
			}
		}
	}
	t.tls, err = files.Load()
	return err
}

func (t *Target) concealPath() {
	segments := strings.Split(t.path, "/")
	for i, segment := range segments {
		if looksLikeKey(strings.ReplaceAll(segment, ":", "-")) {
			segments[i] = t.conceal(segment, "path", fmt.Sprintf("part %d of the URL's path", i+strings.Count(t.root, "/")))
		}
	}
	t.path = strings.Join(segments, "/")
}

func (t *Target) signsInLike(other *Target) bool {
	return t.origin == other.origin && t.username == other.username && t.password == other.password &&
		slices.EqualFunc(t.headers, other.headers, func(a, b sources.Pair) bool { return a.Name == b.Name && a.Value == b.Value })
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
	t.username, t.password = t.conceal(name, "username", "the user's name"), t.conceal(password, "password", "the password")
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
		case isPosition(name, t.fill(text)):
			t.notePosition(inQuery(name), textValue(text))
			continue
		case name == "query" && refuseMutation(text, nil) != nil && graphQLStart.MatchString(text):
			return refuseMutation(text, nil)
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
		if isPosition(headerPrefix.ReplaceAllString(name, ""), text) {
			continue
		} else if strings.EqualFold(name, "Cookie") {
			text = t.concealCookies(text)
		} else if scheme := authScheme.FindString(text); !secretname.HarmlessHeader(name) && !plainHeader.MatchString(name+": "+text) {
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

// concealCookies makes one variable of them all, unless some have their own.
func (t *Target) concealCookies(text string) string {
	const shortestSecret = 8
	cookies := strings.Split(text, ";")
	for i, cookie := range cookies {
		name, v, named := strings.Cut(strings.TrimSpace(cookie), "=")
		if len(v) >= shortestSecret {
			secret.AddPossible(t.fill(v)) // A server may quote one by itself.
		}
		if named && reference.MatchString(text) {
			cookies[i] = name + "=" + t.conceal(v, name, "the value of the cookie "+name)
		}
	}
	if reference.MatchString(text) {
		return strings.Join(cookies, "; ")
	}
	return t.conceal(text, "cookie", "the value of the header Cookie")
}

// config is what the YAML will give, with less patience.
func (t *Target) config() (*config, *resource) {
	c := &config{Settings: Connector.Defaults, endpoint: t.host}
	c.TLS = t.tls
	c.RequestTimeout, c.RetryDelay, c.MaxRetries = 30*time.Second, time.Second, 1
	for _, v := range t.known {
		secret.AddPossible(v.value)
	}
	if t.username != "" {
		c.auth.basic = basicOf(t.fill(t.username), t.fill(t.password))
		secret.Add(c.auth.basic)
	}
	return c, &resource{name: t.resource, parent: t.parent, body: t.body.encode(t.fill), path: t.fill(t.path), params: t.filled(t.params), headers: t.filled(t.headers), paging: pagingKeys{first: findFirst}}
}
