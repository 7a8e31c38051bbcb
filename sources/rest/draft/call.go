package draft

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"tapdeck/internal/problem"
	"tapdeck/internal/secret"
	"tapdeck/internal/secretname"
	"tapdeck/sources"
	"tapdeck/sources/jsonrow"
	"tapdeck/sources/rest"
)

// values are those of a request's inputs.
type values map[rest.Hint]json.RawMessage

func (v values) with(at rest.Hint, value json.RawMessage) values {
	more := maps.Clone(v)
	more[at] = value
	return more
}

// call is the request for one list, while it is worked out.
type call struct {
	op      *operation
	options Options
	base    string
	// slots stand for the path's placeholders, in order. Each is a value, or an ancestor's {field}.
	slots []string
	// given are the user's and the required values, and chosen those that the replies have borne out.
	given, chosen values
	// starts are required positions, such as the first page's number.
	starts values
	// inherited is a required id that a parent gives. It has a further slot, after those of the path.
	inherited *input
	parent    *list
	example   map[string]json.RawMessage

	sampler *rest.Sampler
	// repeated are the lists of values in the sampler's address.
	repeated values
	doubts   []doubt
	findings []sources.Finding
}

// fillInputs takes what the user has set, and a default for what is required.
func (c *call) fillInputs(set map[string]string, keyParameters []string) error {
	c.given, c.chosen, c.starts = values{}, values{}, values{}
	for _, name := range keyParameters {
		if text, given := set[name]; given {
			c.given[rest.Hint{Name: name}] = encoded(text)
		}
	}
	hints := c.op.hints()
	for _, p := range c.op.inputs {
		text, given := set[p.name]
		enum := p.schema.texts("enum")
		switch {
		case !p.isSettable():
		case given && !slices.Contains(placeholdersOf(c.op.path), p.name):
			c.given[p.hint()] = p.value(text)
		case !p.required || c.given[p.hint()] != nil:
		case slices.Contains(hints.Page, p.hint()) && p.schema.text("minimum") != "0" && p.schema.text("default") != "0":
			c.starts[p.hint()] = p.value("1")
		case slices.Contains(hints.Page, p.hint()) || slices.Contains(hints.Offset, p.hint()):
			c.starts[p.hint()] = p.value("0")
		case slices.IndexFunc(enum, meansAll.MatchString) >= 0:
			c.chosen[p.hint()] = p.value(enum[slices.IndexFunc(enum, meansAll.MatchString)])
		case p.schema.text("default") != "":
			c.chosen[p.hint()] = p.value(p.schema.text("default"))
		case slices.Contains(hints.Size, p.hint()):
			c.chosen[p.hint()] = p.value("20")
		case len(enum) == 1:
			c.chosen[p.hint()] = p.value(enum[0])
		case p.schema.kind() == "object" || len(p.schema.object("properties")) > 0:
			c.given[p.hint()] = json.RawMessage("{}")
		case c.inherited == nil && strings.HasSuffix(p.plain(), "_id") && !secretname.Possible(p.name) && !slices.Contains(c.slots, ""):
			c.inherited, c.slots = &p, append(slices.Clip(c.slots), "")
		case enum != nil:
			return &problem.Problem{What: c.op.path + " needs " + p.name, Next: fmt.Sprintf("add --set %s=VALUE, with one of %.200s", p.name, clean(strings.Join(enum, ", ")))}
		default:
			return &problem.Problem{What: c.op.path + " needs " + p.name, Next: "add --set " + p.name + "=VALUE"}
		}
	}
	return nil
}

// escaped leaves each ${VARIABLE} as it is.
func escaped(text string, escape func(string) string) string {
	var out strings.Builder
	variables := append(bracedVariable.FindAllString(text, -1), "")
	for i, plain := range bracedVariable.Split(text, -1) {
		out.WriteString(escape(plain) + variables[i])
	}
	return out.String()
}

func textOf(v []byte) string {
	var text string
	if json.Unmarshal(v, &text) == nil {
		return text
	}
	return string(v)
}

func fillPath(path string, slots []string) string {
	at := -1
	return pathSlot.ReplaceAllStringFunc(path, func(string) string { at++; return slots[at] })
}

func (c *call) target(name string, sets ...values) (*rest.Target, error) {
	r, all := c.options.Access, values{}
	r.Method, r.Name, r.Hints, r.Example = c.op.method, name, c.op.hints(), c.example
	if parts := strings.SplitN(c.base, "/", 4); len(parts) == 4 {
		r.Root = "/" + parts[3]
	}
	if c.parent != nil {
		r.Parent = c.parent.name
	}
	for _, set := range sets {
		maps.Copy(all, set)
	}
	if c.inherited != nil {
		all[c.inherited.hint()] = encoded(c.slots[len(c.slots)-1])
	}
	var query []string
	body := map[string]any{}
	for _, at := range slices.SortedFunc(maps.Keys(all), func(a, b rest.Hint) int { return strings.Compare(a.Name, b.Name) }) {
		outer, inner, nested := strings.Cut(at.Name, ".")
		switch {
		case !at.InBody:
			for _, item := range jsonrow.Items(all[at]) {
				query = append(query, url.QueryEscape(at.Name)+"="+escaped(textOf(item), url.QueryEscape))
			}
		case !nested:
			body[outer] = all[at]
		case asObject(body[outer]) == nil:
			body[outer] = map[string]any{inner: all[at]}
		default:
			asObject(body[outer])[inner] = all[at]
		}
	}
	r.Address = strings.TrimSuffix(c.base+fillPath(c.op.path, c.slots)+"?"+strings.Join(query, "&"), "?")
	if c.op.method == http.MethodPost {
		r.Body = string(encoded(body))
	}
	return r.Target()
}

// get asks for the first page. The sampler is dropped whenever the address changes.
func (c *call) get(ctx context.Context, chosen values) (rest.Sample, error) {
	with, repeated := maps.Clone(c.starts), values{}
	for at, v := range chosen {
		if v[0] == '[' && !at.InBody {
			repeated[at] = v
		} else {
			with[at] = v
		}
	}
	if c.sampler == nil || fmt.Sprint(repeated) != fmt.Sprint(c.repeated) {
		c.repeated = repeated
		target, err := c.target("", c.given, repeated)
		if err != nil {
			return rest.Sample{}, err
		}
		c.sampler = rest.NewSampler(target, c.options.Log, c.options.Clock)
	}
	return c.sampler.Get(ctx, c.example, with)
}

// try returns false for a value that the server turns down. Any other failure leaves the question open, and is an error.
func (c *call) try(ctx context.Context, at rest.Hint, value json.RawMessage) (s rest.Sample, accepted bool, err error) {
	s, err = c.get(ctx, c.chosen.with(at, value))
	if s.Status != 0 {
		return s, false, nil
	}
	return s, err == nil, err
}

func (c *call) say(subject, format string, args ...any) {
	c.findings = append(c.findings, sources.Finding{Subject: subject, Detail: clean(secret.Scrub(fmt.Sprintf(format, args...)))})
}

// leaveToUser marks the config as unfinished, for a filter that hides records whatever it is given.
func (c *call) leaveToUser(filter, what string) {
	c.findings = append(c.findings, sources.Finding{Subject: "params", Err: &problem.Problem{
		What: clean(what), Next: fmt.Sprintf("choose with --set %s=VALUE, and copy the resource for each other value", filter),
	}})
}

func isUnfinished(probed rest.DraftResource) bool {
	return slices.ContainsFunc(probed.Findings, func(f sources.Finding) bool { return f.Err != nil })
}
