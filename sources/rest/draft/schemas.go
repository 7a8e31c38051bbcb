package draft

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"tapdeck/internal/names"
	"tapdeck/internal/show"
)

// object is a part of a document. Whatever is missing, or of the wrong type, reads as empty.
type object map[string]any

func asObject(v any) object {
	members, _ := v.(map[string]any)
	return members
}

func (o object) object(name string) object { return asObject(o[name]) }
func (o object) text(name string) string   { return scalarText(o[name]) }
func (o object) names() []string           { return slices.Sorted(maps.Keys(o)) }

func (o object) list(name string) []any {
	items, _ := o[name].([]any)
	return items
}

func (o object) texts(name string) (texts []string) {
	for _, item := range o.list(name) {
		if text := scalarText(item); text != "" {
			texts = append(texts, text)
		}
	}
	return texts
}

// kind is a schema's type, other than null.
func (o object) kind() string {
	for _, kind := range append(o.texts("type"), o.text("type")) {
		if kind != "null" {
			return kind
		}
	}
	return ""
}

func scalarText(v any) string {
	switch v := v.(type) {
	case string:
		return v
	case bool:
		return strconv.FormatBool(v)
	case float64:
		return strconv.FormatFloat(v, 'f', -1, 64)
	}
	return ""
}

func encoded(v any) json.RawMessage {
	text, _ := json.Marshal(v) // Only scalars and lists of them come here.
	return text
}

// clean makes a document's text fit for one line of a terminal.
func clean(text string) string { return show.Clean(show.OneLine(text)) }

// schemas follows the references within one document.
type schemas struct {
	root object
	// merged has each schema that was asked for, by its address. One that is still being merged is empty, which ends a cycle.
	merged map[string]object
}

// target is what a reference names. It is nil for one to another file or host.
func (s schemas) target(reference string) object {
	pointer, local := strings.CutPrefix(reference, "#/")
	if !local {
		return nil
	}
	if plain, err := url.PathUnescape(pointer); err == nil {
		pointer = plain
	}
	var at any = map[string]any(s.root)
	for name := range strings.SplitSeq(pointer, "/") {
		items, _ := at.([]any)
		if i, err := strconv.Atoi(name); err == nil && i >= 0 && i < len(items) {
			at = items[i]
		} else {
			at = asObject(at)[strings.ReplaceAll(strings.ReplaceAll(name, "~1", "/"), "~0", "~")]
		}
	}
	return asObject(at)
}

// resolve merges a part with what it refers to, and with its allOf, anyOf and oneOf. Its own members win.
func (s schemas) resolve(v any) object {
	const mostProperties = 1000
	o := asObject(v)
	parts := slices.Concat(o.list("allOf"), o.list("anyOf"), o.list("oneOf"))
	if reference := o.text("$ref"); reference != "" {
		parts = append(parts, map[string]any(s.target(reference)))
	} else if len(parts) == 0 {
		return o
	}
	address := fmt.Sprintf("%p", o)
	if whole, known := s.merged[address]; known {
		return whole
	}
	s.merged[address] = nil
	whole, properties, required := object{}, map[string]any{}, o.list("required")
	for i, part := range parts {
		inner := s.resolve(part)
		if inner.text("type") == "null" {
			continue
		}
		enum := slices.Concat(whole.list("enum"), inner.list("enum"))
		if constant := inner["const"]; constant != nil && inner["enum"] == nil {
			enum = append(enum, constant)
		}
		maps.Copy(whole, inner)
		whole["enum"] = enum[:min(len(enum), mostProperties)]
		if len(properties) < mostProperties {
			maps.Copy(properties, inner.object("properties"))
		}
		if (i < len(o.list("allOf")) || len(parts) == 1) && len(required) < mostProperties {
			required = slices.Concat(required, inner.list("required"))
		}
	}
	maps.Copy(whole, o)
	maps.Copy(properties, o.object("properties"))
	whole["properties"] = properties
	if len(required) > 0 {
		whole["required"] = required
	} else if whole.list("required") != nil {
		delete(whole, "required")
	}
	s.merged[address] = whole
	return whole
}

// content is the schema of a request's or a reply's JSON. One that names only other media has none.
func (s schemas) content(part object) (schema object, isJSON bool) {
	media := part.object("content")
	for _, name := range media.names() {
		if strings.Contains(name, "json") || name == "*/*" {
			return s.resolve(media.object(name)["schema"]), true
		}
	}
	return s.resolve(part["schema"]), len(media) == 0
}

var recordsName = regexp.MustCompile(`^(data|items|results?|records|rows|values?|entries|hits|docs|elements|content|nodes|edges|objects|list|embedded|response|hydra_member)$`)

// holdsRecords is true of an array of objects, and of an envelope around one.
func (s schemas) holdsRecords(schema object, depth int) bool {
	const deepest, mostInEnvelope = 2, 20
	properties := schema.object("properties")
	if schema.kind() == "array" || schema["items"] != nil {
		kind := s.resolve(schema["items"]).kind()
		return kind == "object" || kind == ""
	} else if depth == deepest || len(properties) > mostInEnvelope || properties["id"] != nil {
		return false
	}
	for name, property := range properties {
		inner, name := s.resolve(property), names.SnakeCase(name)
		isArray := inner.kind() == "array" && name != "errors" && name != "links" && name != "warnings"
		if (isArray || recordsName.MatchString(name)) && s.holdsRecords(inner, depth+1) {
			return true
		}
	}
	return false
}
