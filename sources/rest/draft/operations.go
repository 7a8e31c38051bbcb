package draft

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"tapdeck/internal/names"
	"tapdeck/internal/parse"
	"tapdeck/internal/problem"
	"tapdeck/sources/rest"
)

var (
	pathSlot = regexp.MustCompile(`\{[^{}/]*\}`)
	// listVerb is a last part of a path that does not say what is listed.
	listVerb  = regexp.MustCompile(`(?i)(/(search|list|filter|query|paginate|all|index))?(\.json|/)?$`)
	readWord  = regexp.MustCompile(`(^|_)(search|list|filter|query|paginate|find|read|get|fetch)(_|$)`)
	writeWord = regexp.MustCompile(`^((bulk|batch)_)?(create|add|new|insert|upsert|update|edit|set|replace|delete|remove|purge|clear|reset|cancel|send|start|stop|trigger|execute|import|upload|merge|move|increment|decrement|logout|revoke|archive|restore)(_|$)`)

	sizeName   = regexp.MustCompile(`(^|_)(limit|per_?page|page_?size|page_?len(gth)?|max_(results|items|records))$|^(size|count|top|take|first|rows|max)$`)
	pageName   = regexp.MustCompile(`(^|_)page(_?(number|num|no|nr|index))?$`)
	offsetName = regexp.MustCompile(`(^|_)(offset|skip|skip_count|first_result)$|^(start(_(at|index|row))?|from)$`)
	tokenName  = regexp.MustCompile(`cursor$|(page|next|continuation|pagination)_?token$|^(after|starting_after|page_after|since_id|after_id|before_id|last_id|until_id|start_after|marker|next|continue)$`)
	// picksByNumber names a filter, whose values 1 and 2 could pass for pages.
	picksByNumber = regexp.MustCompile(`(^|_)(id|ids|min|max|year|month|week|day|level|depth|version|type|status|state|priority)(_|$)`)
	sinceName     = regexp.MustCompile(`^(since|if_modified_since)$|(updated?|modified|changed|edited).*(since|after|gte?|min|from|start)$|^(since|min|from)_.*(updated?|modified|changed)`)
)

// operation is a GET or a POST of the document.
type operation struct {
	method, path, summary string
	servers               []any
	security              []any
	inputs                []input
	// lists means that it seems to return records, and writes that it seems to change something.
	lists, writes bool
}

// input is a parameter, or a member of the body by its dotted path.
type input struct {
	name, in, description string
	// repeats means that each value of a list is a parameter of its own.
	required, repeats bool
	schema            object
}

func (p input) hint() rest.Hint { return rest.Hint{Name: p.name, InBody: p.in == "body"} }
func (p input) plain() string   { return names.SnakeCase(p.name) }

// isSettable is false of an input in the path, a header or a cookie, which a draft does not vary.
func (p input) isSettable() bool { return p.in == "query" || p.in == "body" }

// value gives a text the type that the document asks for.
func (p input) value(text string) json.RawMessage {
	if kind := p.schema.kind(); kind != "string" && kind != "" && json.Valid([]byte(text)) {
		return json.RawMessage(text)
	} else if kind == "array" && (p.in == "body" || p.repeats) {
		return encoded(strings.Split(text, ","))
	}
	return encoded(text)
}

// Collection is a list that a document describes. Its texts are safe to show.
type Collection struct {
	Method, Path, Summary string
	// Placeholders are those of Path. Each is set, or else comes from a parent.
	Placeholders []string
}

// Collections are the operations that seem to list records and to change nothing, by path.
func (d *Document) Collections() (all []Collection) {
	for _, op := range d.operations {
		if op.lists {
			all = append(all, Collection{Method: op.method, Path: op.path, Summary: op.summary, Placeholders: placeholdersOf(op.path)})
		}
	}
	return all
}

func placeholdersOf(path string) (found []string) {
	for _, slot := range pathSlot.FindAllString(path, -1) {
		found = append(found, strings.Trim(slot, "{}"))
	}
	return found
}

// readOperations takes one for each path. Beside a GET, a POST creates.
func (d *Document) readOperations() {
	paths := d.schemas.root.object("paths")
	for _, path := range paths.names() {
		item := d.schemas.resolve(paths[path])
		for _, method := range []string{http.MethodGet, http.MethodPost} {
			if described := item.object(strings.ToLower(method)); described != nil && strings.HasPrefix(path, "/") && clean(path) == path && !strings.Contains(path, "${") {
				d.operations = append(d.operations, d.readOperation(method, path, item, described))
				break
			}
		}
	}
}

func (d *Document) readOperation(method, path string, item, described object) *operation {
	root := d.schemas.root
	summary, _, _ := strings.Cut(strings.TrimSpace(cmp.Or(described.text("summary"), described.text("description"))), "\n")
	op := &operation{method: method, path: path, summary: fmt.Sprintf("%.100s", clean(summary))}
	for _, level := range []object{root, item, described} {
		if len(level.list("servers")) > 0 {
			op.servers = level.list("servers")
		}
		if len(level.list("security")) > 0 {
			op.security = level.list("security")
		}
	}
	takesJSON := d.readInputs(op, item, described)

	replies := described.object("responses")
	reply, givesJSON := d.schemas.content(d.schemas.resolve(replies[cmp.Or(firstOf(replies, "200", "2XX", "206"), "default")]))
	vague := reply["items"] == nil && len(reply.object("properties")) == 0 && slices.Contains([]string{"", "object"}, reply.kind())
	holdsRecords := d.schemas.holdsRecords(reply, 0)
	last := names.SnakeCase(lastPart(path))
	hints := op.hints()
	pages := len(hints.Page)+len(hints.Offset)+len(hints.Token) > 0
	if method == http.MethodGet {
		named := !strings.HasSuffix(strings.TrimSuffix(path, "/"), "}") && (strings.HasSuffix(last, "s") || readWord.MatchString(last))
		op.lists = givesJSON && !writeWord.MatchString(last) && (holdsRecords || pages || (vague && named))
		return op
	}
	reads := readWord.MatchString(last) || pages
	creates := replies["200"] == nil && firstOf(replies, "201", "202", "204") != ""
	op.writes = !takesJSON || writeWord.MatchString(last) || writeWord.MatchString(names.SnakeCase(summary)) ||
		(!reads && (creates || !holdsRecords || writeWord.MatchString(names.SnakeCase(described.text("operationId")))))
	op.lists = !op.writes && reads && givesJSON && (holdsRecords || pages || vague)
	return op
}

func firstOf(o object, members ...string) string {
	if at := slices.IndexFunc(members, func(name string) bool { return o[name] != nil }); at >= 0 {
		return members[at]
	}
	return ""
}

func lastPart(path string) string {
	path = strings.TrimSuffix(strings.TrimSuffix(path, "/"), ".json")
	return path[strings.LastIndexAny(path, "/:.")+1:]
}

// readInputs reports whether the body, if any, can be JSON.
func (d *Document) readInputs(op *operation, item, described object) (takesJSON bool) {
	body, takesJSON := d.schemas.content(d.schemas.resolve(described["requestBody"]))
	for _, listed := range slices.Concat(item.list("parameters"), described.list("parameters")) {
		param := d.schemas.resolve(listed)
		p := input{name: param.text("name"), in: param.text("in"), description: param.text("description"), required: param["required"] == true, schema: param}
		if param["schema"] != nil {
			p.schema = d.schemas.resolve(param["schema"])
		}
		p.repeats = param.text("collectionFormat") == "multi" || (param["schema"] != nil && param["explode"] != false)
		op.inputs = slices.DeleteFunc(op.inputs, func(other input) bool { return other.name == p.name && other.in == p.in })
		switch {
		case p.in == "body":
			body = p.schema
		case p.in == "formData":
			takesJSON = false
		case p.in == "query" && len(p.schema.object("properties")) > 0 && param.text("style") == "deepObject":
			op.inputs = append(op.inputs, d.members(p.schema, "query", p.name+"[%s]")...)
		case p.in == "query" && len(p.schema.object("properties")) > 0:
			op.inputs = append(op.inputs, d.members(p.schema, "query", "%s")...)
		case p.name != "":
			op.inputs = append(op.inputs, p)
		}
	}
	if op.method == http.MethodPost {
		for _, p := range d.members(body, "body", "%s") {
			inner := d.members(p.schema, "body", p.name+".%s")
			for i := range inner {
				inner[i].required = inner[i].required && p.required
			}
			op.inputs = append(append(op.inputs, p), inner...)
		}
	}
	op.inputs = slices.DeleteFunc(op.inputs, func(p input) bool { return clean(p.name) != p.name || strings.Contains(p.name, "${") })
	return takesJSON
}

// members are named by a form in which %s stands for each one's own name.
func (d *Document) members(schema object, in, form string) (inputs []input) {
	const mostMembers = 100
	properties := schema.object("properties")
	for _, name := range properties.names()[:min(len(properties), mostMembers)] {
		member := d.schemas.resolve(properties[name])
		inputs = append(inputs, input{name: strings.Replace(form, "%s", name, 1), in: in, description: member.text("description"), required: slices.Contains(schema.texts("required"), name), schema: member})
	}
	return inputs
}

// hints are the inputs that may page the list, or filter it by the time of change.
func (op *operation) hints() (h rest.Hints) {
	h.Documented = true
	for _, p := range op.inputs {
		kind, name := p.schema.kind(), p.plain()
		if !p.isSettable() || kind == "object" || kind == "array" || kind == "boolean" {
			continue
		}
		switch isTime := strings.HasPrefix(p.schema.text("format"), "date"); {
		case sinceName.MatchString(name):
			h.Cursor = append(h.Cursor, p.hint())
		case isTime:
		case sizeName.MatchString(name):
			h.Size, h.UsualSize = append(h.Size, p.hint()), p.schema.text("default")
		case pageName.MatchString(name):
			h.Page = append(h.Page, p.hint())
		case offsetName.MatchString(name):
			h.Offset = append(h.Offset, p.hint())
		case tokenName.MatchString(name):
			h.Token = append(h.Token, p.hint())
		case kind == "integer" && !p.required && p.schema["enum"] == nil && !picksByNumber.MatchString(name):
			h.Numbers = append(h.Numbers, p.hint())
		}
	}
	return h
}

// picked finds the operation at a path that the user gave.
func (d *Document) picked(path string) (*operation, error) {
	for _, spelt := range []string{path, path + "/", strings.TrimSuffix(path, "/"), "/" + path} {
		at := slices.IndexFunc(d.operations, func(op *operation) bool { return op.path == spelt })
		if at >= 0 && d.operations[at].writes {
			return nil, &problem.Problem{What: "POST " + spelt + " does not look like a list, and may change data, so it was not called", Next: "leave out --path to see the lists; if it only reads, probe it with --curl"}
		} else if at >= 0 {
			return d.operations[at], nil
		}
	}
	var paths []string
	for _, c := range d.Collections() {
		paths = append(paths, c.Path)
	}
	next := "leave out --path to see the lists"
	if nearest, found := parse.Nearest(path, paths); found {
		next = "did you mean " + nearest + "?"
	}
	for _, listed := range paths {
		literals := pathSlot.Split(listed, -1)
		for i := range literals {
			literals[i] = regexp.QuoteMeta(literals[i])
		}
		if filled, _ := regexp.MatchString(strings.Join(literals, "[^/]+")+"$", path); filled && listed != "/" {
			next = "spell it as the document does, " + listed + ", and give any values with --set NAME=VALUE"
		}
	}
	return nil, &problem.Problem{What: fmt.Sprintf("the document has no GET or POST at %.200q", path), Next: next}
}
