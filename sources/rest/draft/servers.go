package draft

import (
	"cmp"
	"fmt"
	"net/url"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"

	"tapdeck/internal/parse"
	"tapdeck/internal/problem"
	"tapdeck/internal/secretname"
)

var bracedVariable = regexp.MustCompile(`\$\{\w+\}`)

func spellOut(text string) string { return bracedVariable.ReplaceAllStringFunc(text, os.ExpandEnv) }

// declared are the addresses that the document gives for an operation. Some may lack a host.
func (d *Document) declared(op *operation, set map[string]string) (all []*url.URL) {
	root, texts := d.schemas.root, []string(nil)
	for _, server := range op.servers {
		texts = append(texts, pathSlot.ReplaceAllStringFunc(asObject(server).text("url"), func(slot string) string {
			name := strings.Trim(slot, "{}")
			return cmp.Or(spellOut(set[name]), asObject(server).object("variables").object(name).text("default"), slot)
		}))
	}
	if host, base := root.text("host"), "/"+strings.TrimPrefix(root.text("basePath"), "/"); host != "" {
		scheme := "https"
		if schemes := root.texts("schemes"); (slices.Contains(schemes, "http") && !slices.Contains(schemes, "https")) || (schemes == nil && d.from != nil && d.from.Scheme == "http") {
			scheme = "http"
		}
		texts = append(texts, scheme+"://"+host+base)
	} else if root["basePath"] != nil {
		texts = append(texts, base)
	}
	for _, text := range texts {
		u, err := url.Parse(text)
		if parts := strings.SplitN(text+"/", "/", 4); err != nil && len(parts) == 4 {
			u, err = url.Parse("/" + parts[3]) // Its host still has a placeholder.
		}
		if err == nil && !strings.ContainsAny(u.Host+u.Path, "{$") && (u.Host != "" || u.Scheme == "") {
			all = append(all, u)
		}
	}
	return all
}

// bases are the addresses below which an operation may be, the likeliest first.
// A document that was fetched cannot direct credentials to another host: otherHost is the address that it names.
func (d *Document) bases(op *operation, set map[string]string) (bases []string, otherHost string, err error) {
	const mostTried = 4
	add := func(host, below string) {
		if base := strings.TrimRight(host+below, "/"); !slices.Contains(bases, base) && len(bases) < mostTried {
			bases = append(bases, base)
		}
	}
	declared := d.declared(op, set)
	elsewhere := slices.IndexFunc(declared, func(u *url.URL) bool { return u.Host != "" })
	absolute := func(u *url.URL) string { return cmp.Or(u.Scheme, "https") + "://" + u.Host }
	switch given := strings.TrimRight(parse.WithScheme(d.options.Endpoint), "/"); {
	case d.options.Endpoint != "":
		if len(declared) > 0 && strings.Count(spellOut(given), "/") == 2 {
			add(given, path.Join("/", declared[0].EscapedPath()))
		}
		add(spellOut(given), "")
		return bases, "", nil
	case d.from == nil && elsewhere < 0:
		return nil, "", &problem.Problem{What: "the document does not say which host the API is on", Next: "add --endpoint https://HOST"}
	case d.from == nil:
		add(absolute(declared[elsewhere]), declared[elsewhere].EscapedPath())
		return bases, "", nil
	}
	here := parse.Origin(d.from)
	for _, u := range declared {
		if u = d.from.ResolveReference(u); parse.Origin(u) == here {
			add(here, u.EscapedPath())
			elsewhere = -1
		}
	}
	if elsewhere >= 0 {
		// A server often does not know the name by which it is reached.
		other := declared[elsewhere]
		add(here, other.EscapedPath())
		if d.hasCredentials(set) {
			return bases, clean(absolute(other) + strings.TrimRight(other.EscapedPath(), "/")), nil
		}
		add(absolute(other), other.EscapedPath())
		return bases, "", nil
	}
	add(here, "")
	add(here, path.Dir("/"+strings.TrimPrefix(d.from.EscapedPath(), "/")))
	return bases, "", nil
}

func (d *Document) hasCredentials(set map[string]string) bool {
	for name, text := range set {
		if secretname.Possible(name) || bracedVariable.MatchString(text) || slices.Contains(d.keyParameters(), name) {
			return true
		}
	}
	return len(d.options.Access.Headers) > 0 || d.options.Access.User != ""
}

func (d *Document) schemes() object {
	if schemes := d.schemas.root.object("securityDefinitions"); schemes != nil {
		return schemes
	}
	return d.schemas.root.object("components").object("securitySchemes")
}

// keyParameters are the query parameters that take a credential.
func (d *Document) keyParameters() (found []string) {
	for _, name := range d.schemes().names() {
		if scheme := d.schemas.resolve(d.schemes()[name]); scheme.text("in") == "query" {
			found = append(found, scheme.text("name"))
		}
	}
	return found
}

// howToSignIn names the credentials that the document asks for, or is empty.
func (d *Document) howToSignIn(op *operation) string {
	const mostNamed = 3
	var wanted, ways []string
	for _, requirement := range op.security {
		wanted = append(wanted, asObject(requirement).names()...)
	}
	if wanted == nil {
		wanted = d.schemes().names()
	}
	for _, name := range wanted {
		scheme := d.schemas.resolve(d.schemes()[name])
		key := clean(scheme.text("name"))
		var way string
		switch kind := strings.ToLower(cmp.Or(scheme.text("in"), scheme.text("scheme"), scheme.text("type"))); {
		case kind == "":
			continue
		case kind == "query":
			way = fmt.Sprintf("--set '%s=${KEY}'", key)
		case kind == "cookie":
			way = fmt.Sprintf("-H 'Cookie: %s=${KEY}'", key)
		case kind == "header" && strings.EqualFold(key, "Authorization") && tokenPrefix.MatchString(scheme.text("description")):
			way = "-H 'Authorization: token ${TOKEN}'"
		case kind == "header" && (!strings.EqualFold(key, "Authorization") || !strings.Contains(strings.ToLower(name+scheme.text("description")), "bearer")):
			way = fmt.Sprintf("-H '%s: ${KEY}'", key)
		case kind == "basic":
			way = "-H 'Authorization: Basic ${USER_AND_PASSWORD_IN_BASE64}'"
		default:
			way = "-H 'Authorization: Bearer ${TOKEN}'"
		}
		if !slices.Contains(ways, way) {
			ways = append(ways, way)
		}
	}
	// A token in a header is the usual way, and the safest.
	rank := func(way string) int {
		return slices.IndexFunc([]string{"${TOKEN}", "Basic", "-H", ""}, func(part string) bool { return strings.Contains(way, part) })
	}
	slices.SortStableFunc(ways, func(a, b string) int { return rank(a) - rank(b) })
	return strings.Join(ways[:min(len(ways), mostNamed)], " or ")
}

var tokenPrefix = regexp.MustCompile(`(?i)["']token ?["']`)
