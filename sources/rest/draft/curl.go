// Package draft reads what describes an API, a curl command or an OpenAPI document, into requests for the probe.
package draft

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"

	"tapdeck/sources/rest"
)

// MaxCurlBytes bounds a command. A browser's, with all its cookies, has a few thousand.
const MaxCurlBytes = 1 << 20

var (
	// quotedVariable is a value that a vendor's page means as a variable, though its quotes would keep a shell from filling it.
	quotedVariable  = regexp.MustCompile(`(^|[ =:"/])\$([A-Z][A-Z\d_]{2,})($|["&;/:?])`)
	escapedVariable = regexp.MustCompile(`%24%7B(\w+)%7D`)
	onlyVariable    = regexp.MustCompile(`^\$\{\w+\}$`)
	bareLoopback    = regexp.MustCompile(`^(localhost|127\.0\.0\.1|\[::1\])([:/]|$)`)
	searchPath      = regexp.MustCompile(`^[^?]*/_search/?(\?|$)`)

	// noiseHeader says nothing of what is asked for, or would have the server send a part of it or none.
	noiseHeader = regexp.MustCompile(`(?i)^(sec-[\w-]+|if-[\w-]+|accept-(encoding|language|charset)|cache-control|pragma|priority|connection|keep-alive|te|dnt|expect|upgrade-insecure-requests|` +
		`content-length|range|range-unit|authority|alt-used|traceparent|tracestate|baggage|sentry-trace|newrelic|x-(newrelic-id|client-data|request-id|correlation-id|datadog-[\w-]+|b3-\w+)):|^:|^[\w-]+(;|:\s*)$|` +
		`^accept:\s*(\*/\*|text/html,.*|application/json, text/\w+, \*/\*.*)$|^content-type:\s*application/json(;\s*charset=utf-8)?$|^user-agent:\s*mozilla/`)
	// pageHeader names the page that made the call, which a server checks only of those who sign in by cookie.
	pageHeader     = regexp.MustCompile(`(?i)^(origin|referer):\s*(https?://)(?:[^/?#@]*@)?([^/?#]*)`)
	methodOverride = regexp.MustCompile(`(?i)(^x-(http-)?method(-override)?:\s*|[?&]_method=)(put|patch|delete|merge)`)
)

// CurlRequest is the call that a curl command would make, less what only a browser needs.
// It runs nothing, and no error quotes a value.
func CurlRequest(command string) (rest.Request, error) {
	if len(command) > MaxCurlBytes {
		return rest.Request{}, fmt.Errorf("the command is longer than %d MB; give one request", MaxCurlBytes>>20)
	}
	split, err := splitCommand(command)
	if strings.Contains(command, "Invoke-WebRequest") || strings.Contains(command, "Invoke-RestMethod") {
		err = errWindows
	}
	if err != nil {
		return rest.Request{}, err
	} else if len(split.words) == 0 || strings.TrimSuffix(path.Base(split.words[0]), ".exe") != "curl" {
		return rest.Request{}, errNotCurl
	}
	c := curlCall{input: split.input}
	if err := c.readArguments(split.words[1:]); err != nil {
		return rest.Request{}, err
	}
	return c.request()
}

// curlCall is what curl's options say.
type curlCall struct {
	rest.Request
	addresses, data, query, cookies []string
	// dataInQuery is -G.
	dataInQuery bool
	agent       string
	input       *string
}

func (c *curlCall) request() (rest.Request, error) {
	r := c.Request
	if len(c.addresses) != 1 {
		return r, fmt.Errorf("the command has %d URLs where it needs one; put the URL, and each header, in quotes", len(c.addresses))
	}
	r.Address, _, _ = strings.Cut(c.addresses[0], "#")
	if bareLoopback.MatchString(r.Address) {
		r.Address = "http://" + r.Address
	}
	if c.dataInQuery {
		c.query = append(c.query, c.data...)
	} else if c.data != nil {
		r.Method, r.Body = cmp.Or(r.Method, http.MethodPost), strings.TrimSpace(strings.Join(c.data, "&"))
	}
	for _, pair := range c.query {
		r.Address += map[bool]string{false: "?", true: "&"}[strings.Contains(r.Address, "?")] + strings.ReplaceAll(pair, "#", "%23")
	}
	// Elasticsearch's manual has its searches as a GET with a body, and it takes them as a POST too.
	if r.Method == http.MethodGet && r.Body != "" && searchPath.MatchString(r.Address) {
		r.Method = http.MethodPost
	}
	if slices.ContainsFunc(append([]string{r.Address}, r.Headers...), methodOverride.MatchString) {
		return r, errors.New("the command asks the server to take it as a change, and tapdeck never changes data; give the request that lists the records")
	} else if r.Body != "" && !strings.ContainsAny(r.Body[:1], "{[") && !onlyVariable.MatchString(r.Body) && (r.Method == http.MethodPost || r.Method == http.MethodGet) {
		return r, errors.New("the body is a form or plain text, and only JSON can be sent; add -G if the API takes these values in the URL, or give them as JSON with --json")
	}
	r.Headers = c.headers(r.Address)
	return r, nil
}

// headers are those that matter.
func (c *curlCall) headers(address string) (kept []string) {
	cookies := c.cookies
	var ofPage []string
	for _, header := range c.Headers {
		name, text, _ := strings.Cut(header, ":")
		text = strings.TrimSpace(text)
		switch page := pageHeader.FindStringSubmatch(header); {
		case noiseHeader.MatchString(header), strings.EqualFold(name, "Host") && strings.Contains(address+"/", "//"+text+"/"):
		case strings.EqualFold(name, "Cookie"):
			cookies = append(cookies, text)
		case page != nil:
			ofPage = append(ofPage, name+": "+page[2]+page[3]+map[bool]string{true: "/"}[strings.EqualFold(name, "Referer")])
		default:
			kept = append(kept, header)
		}
	}
	if c.agent != "" {
		kept = append(kept, "User-Agent: "+c.agent)
	}
	if cookies != nil {
		kept = append(append(kept, "Cookie: "+strings.Join(cookies, "; ")), ofPage...)
	}
	return kept
}

// addData takes the value of an option for which @ names a file.
func (c *curlCall) addData(text string) error {
	if text == "@-" && c.input != nil {
		text = withVariables(*c.input)
	} else if strings.HasPrefix(text, "@") {
		return errFile("its body")
	}
	c.data = append(c.data, text)
	return nil
}

func errFile(what string) error {
	return fmt.Errorf("the command takes %s from a file, which tapdeck does not open; put the file's text in its place", what)
}

func withVariables(text string) string { return quotedVariable.ReplaceAllString(text, "$1$${$2}$3") }

// addEncoded takes NAME=VALUE, and escapes the value.
func addEncoded(pairs *[]string, text string) error {
	name, value, named := strings.Cut(text, "=")
	if !named && strings.Contains(text, "@") {
		return errFile("a value")
	} else if !named {
		name, value = "", text
	}
	*pairs = append(*pairs, strings.TrimPrefix(name+"="+escapedVariable.ReplaceAllString(url.QueryEscape(value), "$${$1}"), "="))
	return nil
}
