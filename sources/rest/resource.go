package rest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/zeebo/xxh3"
	"golang.org/x/net/http/httpguts"

	"tapdeck/internal/names"
	"tapdeck/internal/parse"
	"tapdeck/internal/problem"
	"tapdeck/internal/secretname"
	"tapdeck/sources"
	"tapdeck/sources/jsonrow"
)

// resource is one entry under `resources`.
type resource struct {
	name, path, parent, records string
	key                         []string
	params, headers             []sources.Pair
	// body is nil for a GET.
	body   json.RawMessage
	paging pagingKeys
	cursor cursorKeys
	total  place
	// ancestors start with the topmost.
	ancestors []*resource
	// ignoresTotal means that not even a total under a usual name is heeded.
	ignoresTotal bool
	// root is the path of the endpoint.
	root string
	// named are the placeholders in the request.
	named []string
}

// oneRecord is the value of `records` for a reply that is itself the record.
const oneRecord = "."

// place is where a reply has a value.
type place struct{ header, field string }

func (p place) given() bool { return p != place{} }

// parameter is where a request takes a value.
type parameter struct {
	name   string
	inBody bool
}

type style string

const (
	// unsaid follows a Link header, and takes any other sign of more pages for a mistake.
	unsaid    style = ""
	noPaging  style = "none"
	byLink    style = "link"
	byURL     style = "next_url"
	byToken   style = "token"
	byPage    style = "page"
	byOffset  style = "offset"
	findFirst       = -1
)

type pagingKeys struct {
	style style
	param parameter
	// next holds the address or the token, unless that is the field last of the last record.
	next  place
	last  string
	first int
}

type cursorKeys struct {
	field, format       string
	from, to            parameter
	lag, reread, window time.Duration
	// inPlace means that the request has a placeholder for a bound, and so cannot go without one.
	inPlace bool
}

func (c cursorKeys) given() bool    { return c.field != "" }
func (c cursorKeys) windowed() bool { return c.to.name != "" }

var (
	placeholder   = regexp.MustCompile(`\{([\pL_@][\pL\d_.@-]*)\}`)
	withoutBounds = strings.NewReplacer(fromPlaceholder, "", toPlaceholder, "")
	namesCounter  = regexp.MustCompile(`(^|_)(id|number|seq|sequence)$`)
)

func (c *config) readResources(source sources.Options) {
	params, headers := source.Pairs("params"), readHeaders(source)
	starts := source.Branch("start_dates")
	c.datedStreams = starts.Keys()
	for _, stream := range c.datedStreams {
		starts.Text(stream) // Asking makes it a known key. The config itself checks the names and dates.
	}
	c.allDated = source.Text("start_date") != ""
	listed := source.Branch("resources")
	named := listed.Keys()
	if len(named) == 0 || len(named) > mostResources {
		source.Reject("resources", fmt.Sprintf("needs from 1 to %d resources, each with a path and a key; `tapdeck probe URL` writes one", mostResources))
	}
	branches := map[*resource]sources.Options{}
	for _, name := range named[:min(len(named), mostResources)] {
		keys := listed.Branch(name)
		r := c.readResource(names.SnakeCase(name), keys)
		if c.named(r.name) != nil {
			listed.Reject(name, "would fill the same table as another resource; rename one")
		}
		r.params, r.headers = overlaid(params, r.params), overlaid(headers, r.headers)
		addSecretsOfParams(r.params)
		r.readCursor(keys, c.Lag)
		c.resources, branches[r] = append(c.resources, r), keys
	}
	for _, r := range c.resources {
		c.link(r, branches[r])
	}
}

func overlaid(shared, own []sources.Pair) []sources.Pair {
	return append(slices.DeleteFunc(slices.Clone(shared), func(p sources.Pair) bool {
		return slices.ContainsFunc(own, func(o sources.Pair) bool { return o.Name == p.Name })
	}), own...)
}

func (c *config) named(name string) *resource {
	if at := slices.IndexFunc(c.resources, func(r *resource) bool { return r.name == name }); at >= 0 {
		return c.resources[at]
	}
	return nil
}

func readHeaders(keys sources.Options) []sources.Pair {
	headers := keys.Pairs("headers")
	for _, h := range headers {
		if !httpguts.ValidHeaderFieldName(h.Name) || !httpguts.ValidHeaderFieldValue(h.Value) {
			keys.Reject("headers."+h.Name, "has a character that a header cannot hold; paste it again")
		}
		addSecretsOfHeader(h)
	}
	return headers
}

func (c *config) readResource(name string, keys sources.Options) *resource {
	r := &resource{name: name, root: c.endpoint.Path, records: dotted(keys.Text("records")), key: keys.List("key"), headers: readHeaders(keys)}
	r.readPath(keys)
	if parent := keys.Text("parent"); parent != "" {
		r.parent = names.SnakeCase(strings.ToLower(parent))
	}
	if r.key == nil {
		keys.Reject("key", "is required: the fields that identify a record, such as [id]")
	} else if len(slices.Compact(slices.Sorted(slices.Values(r.key)))) < len(r.key) {
		keys.Reject("key", "names a field twice")
	}
	var variables []string
	r.body, variables = keys.JSON("body")
	addPossibleSecrets(variables...)
	addSecretsOfBody("", r.body)
	switch method := keys.Choice("method", "", "get", "post"); {
	case method == "post" && r.body == nil:
		r.body = json.RawMessage("{}")
	case method == "get" && r.body != nil:
		keys.Reject("body", "cannot be sent with method: GET")
	}
	r.readPaging(keys)
	r.readTotal(keys)
	return r
}

func (r *resource) readTotal(keys sources.Options) {
	if keys.IsMap("total") {
		r.total = readPlace(keys.Branch("total"))
	} else if text := keys.Text("total"); strings.EqualFold(text, "none") {
		r.ignoresTotal = true
	} else if text != "" {
		keys.Reject("total", "should be {header: NAME}, {field: NAME} or none")
	}
}

// readPath takes a pasted query as params.
func (r *resource) readPath(keys sources.Options) {
	path, query, _ := strings.Cut(keys.Required("path"), "?")
	r.path = "/" + strings.TrimPrefix(path, "/")
	pasted, err := url.ParseQuery(query)
	if _, pathErr := url.PathUnescape(path); err != nil || pathErr != nil || strings.Contains(path, "://") || strings.Contains(path, "#") {
		keys.Reject("path", "should be the part of the address after endpoint, such as /issues")
	}
	for _, name := range sortedKeys(pasted) {
		for _, value := range pasted[name] {
			r.params = append(r.params, sources.Pair{Name: name, Value: value})
		}
	}
	r.params = overlaid(r.params, keys.Pairs("params"))
}

func readPlace(keys sources.Options) place {
	p := place{header: keys.Text("header"), field: dotted(keys.Text("field"))}
	if p.header != "" && p.field != "" {
		keys.Reject("header", "cannot be given along with field")
	}
	return p
}

func (r *resource) inBody(keys sources.Options) bool {
	where := keys.Choice("in", "", "query", "body")
	if where == "body" && r.body == nil {
		keys.Reject("in", "needs the resource to have a body")
	}
	return r.body != nil && where != "query"
}

func (r *resource) readPaging(resourceKeys sources.Options) {
	styles := []string{string(unsaid), string(byLink), string(byURL), string(byToken), string(byPage), string(byOffset), string(noPaging)}
	p, keys := &r.paging, resourceKeys
	if resourceKeys.IsMap("paging") {
		keys = resourceKeys.Branch("paging")
		keys.Required("style")
		p.style = style(keys.Choice("style", styles...))
	} else {
		p.style = style(keys.Choice("paging", styles...))
		if p.style == byToken {
			keys.Reject("paging", "needs a param, as in {style: token, param: cursor, field: next}")
		} else {
			p.param, p.first = parameter{string(p.style), r.body != nil}, findFirst
		}
		return
	}
	switch p.style {
	case byURL:
		p.next = readPlace(keys)
	case byToken:
		p.param, p.next, p.last = parameter{keys.Required("param"), r.inBody(keys)}, readPlace(keys), keys.Text("last")
	case byPage, byOffset:
		p.param, p.first = parameter{cmp.Or(keys.Text("param"), string(p.style)), r.inBody(keys)}, keys.Int("first", findFirst, 0, 1)
	default:
	}
}

// link finds a resource's ancestors.
func (c *config) link(r *resource, keys sources.Options) {
	for at := r; at.parent != ""; {
		parent := c.named(at.parent)
		if parent == nil || parent == r || slices.Contains(r.ancestors, parent) {
			if parent != nil {
				keys.Reject("parent", "leads in a circle; remove it from one of the resources")
			} else if at == r {
				var names []string
				for _, other := range c.resources {
					names = append(names, other.name)
				}
				keys.Reject("parent", fmt.Sprintf("%.40q is not a resource; %s", r.parent, parse.Suggest(r.parent, names)))
			}
			r.parent, r.ancestors = "", nil
			return
		}
		r.ancestors, at = slices.Insert(r.ancestors, 0, parent), parent
	}
	for _, p := range r.params {
		if r.parent == "" && p.Value != "" && placeholder.FindString(p.Value) == p.Value && !strings.HasPrefix(p.Value, "{cursor.") {
			keys.Reject("params."+p.Name, "has "+p.Value+", which needs a parent")
		}
	}
	switch inPath := placeholder.FindString(withoutBounds.Replace(r.path)); {
	case r.parent == "" && inPath != "":
		keys.Reject("path", "has "+inPath+", which needs a parent")
	case r.parent != "" && r.placeholders() == nil:
		keys.Reject("path", "needs a field of the parent, such as {id}, in it or in params")
	case r.parent != "" && r.cursor.given():
		keys.Reject("cursor", "cannot be used with parent: a new parent's older children would be missed")
	}
}

// placeholders are the parent's fields that the request names.
func (r *resource) placeholders() []string {
	if r.parent == "" {
		return nil
	}
	return r.named
}

// inheritedKey names the columns of the ancestors' keys.
func (r *resource) inheritedKey() (columns []string) {
	for _, ancestor := range r.ancestors {
		for _, field := range ancestor.key {
			columns = append(columns, ancestor.name+"."+field)
		}
	}
	return columns
}

// tableKey has the ancestors' keys too, since a child's may be unique only within its parent.
func (r *resource) tableKey() []string { return append(r.inheritedKey(), r.key...) }

// signature changes with what is asked for, and not with a credential.
func (r *resource) signature() string {
	parts := []string{r.root + r.path, string(r.body), r.records, r.cursor.field, r.cursor.from.name, r.cursor.to.name, r.cursor.format, fmt.Sprint(r.paging)}
	for _, p := range slices.Concat(r.params, r.headers) {
		if !secretname.Sure(p.Name) {
			parts = append(parts, p.Name, p.Value)
		}
	}
	for _, ancestor := range r.ancestors {
		parts = append(parts, ancestor.signature())
	}
	return fmt.Sprintf("%016x", xxh3.HashString(strings.Join(parts, "\x00")))
}

func (r *resource) mistake(key, what, next string) error {
	return &problem.Problem{What: fmt.Sprintf("resources.%s.%s %s", r.name, key, what), Next: next}
}

func (r *resource) missingField(key, field string, object []byte) error {
	return r.mistake(key, fmt.Sprintf("names %.60q, which a record lacks or has as null", field), parse.Suggest(field, jsonrow.Names(object)))
}
