package rest

import (
	"encoding/json"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"tapdeck/internal/certs"
	"tapdeck/internal/show"

	"go.yaml.in/yaml/v3"

	"tapdeck/sources"
)

var plainNumber = regexp.MustCompile(`^\d+$`)

// yamlMap keeps its keys in order, and leaves out what is empty.
type yamlMap struct{ *yaml.Node }

func blockMap() yamlMap { return yamlMap{&yaml.Node{Kind: yaml.MappingNode}} }
func flowMap() yamlMap  { return yamlMap{&yaml.Node{Kind: yaml.MappingNode, Style: yaml.FlowStyle}} }

func yamlText(text string) *yaml.Node {
	node := &yaml.Node{Kind: yaml.ScalarNode, Value: text}
	if !plainNumber.MatchString(text) {
		node.Tag = "!!str"
	}
	if strings.ContainsAny(text, "{\n") || text == "<<" || show.Clean(text) != text {
		node.Style = yaml.DoubleQuotedStyle
	}
	return node
}

func yamlList(texts []string) *yaml.Node {
	list := &yaml.Node{Kind: yaml.SequenceNode, Style: yaml.FlowStyle}
	for _, text := range texts {
		list.Content = append(list.Content, yamlText(text))
	}
	return list
}

func (m yamlMap) put(key string, node *yaml.Node) yamlMap {
	if node.Kind != yaml.MappingNode || len(node.Content) > 0 {
		m.Content = append(m.Content, yamlText(key), node)
	}
	return m
}

func (m yamlMap) text(key, text string) yamlMap {
	if text == "" {
		return m
	}
	return m.put(key, yamlText(text))
}

func (m yamlMap) place(at place) yamlMap { return m.text("header", at.header).text("field", at.field) }

func yamlPairs(pairs []sources.Pair, spell func(string) string) *yaml.Node {
	m, values := flowMap(), map[string][]string{}
	for _, p := range pairs {
		values[p.Name] = append(values[p.Name], spell(p.Value))
	}
	for i, p := range pairs {
		if len(values[p.Name]) == 1 {
			m.put(p.Name, yamlText(values[p.Name][0]))
		} else if slices.IndexFunc(pairs, func(other sources.Pair) bool { return other.Name == p.Name }) == i {
			m.put(p.Name, yamlList(values[p.Name]))
		}
	}
	return m.Node
}

// yamlBody keeps each value's type.
func yamlBody(node any) *yaml.Node {
	switch node := node.(type) {
	case map[string]any:
		m := flowMap()
		for _, name := range sortedKeys(node) {
			m.Content = append(m.Content, yamlBody(name), yamlBody(node[name]))
		}
		return m.Node
	case []any:
		list := yamlList(nil)
		for _, item := range node {
			list.Content = append(list.Content, yamlBody(item))
		}
		return list
	case string:
		text := yamlText(node)
		text.Tag = "!!str"
		return text
	default:
		encoded, _ := json.Marshal(node) // A number, true, false or null.
		return &yaml.Node{Kind: yaml.ScalarNode, Value: string(encoded)}
	}
}

// parameter says where it goes unless that is the default, which is the body if there is one.
func (m yamlMap) parameter(p parameter, r *resource) yamlMap {
	m.text("param", p.name)
	if p.name != "" && r.body != nil && !p.inBody {
		m.text("in", "query")
	}
	return m
}

// node leaves what is unfinished in a form that the config refuses, so that it cannot be run by mistake.
func (d DraftResource) node(endpoint string, spell func(string) string) *yaml.Node {
	t, r := d.target, d.resource
	key := yamlList(r.key)
	if r.key == nil {
		key.LineComment = "fill in the fields that identify a record"
	}
	paging := flowMap().text("style", string(r.paging.style)).parameter(r.paging.param, r).place(r.paging.next).text("last", r.paging.last)
	if r.paging.style == byPage || r.paging.first == 1 {
		paging.text("first", strconv.Itoa(r.paging.first))
	}
	if d.lacksPaging {
		paging = flowMap().text("style", "unknown")
		paging.LineComment = "fill in how to ask for the next page"
	}
	path := yamlText(spell(strings.TrimPrefix(t.origin+t.root, endpoint) + t.path))
	resource := blockMap().text("parent", r.parent).put("path", path).put("params", yamlPairs(t.params, spell))
	for _, f := range d.Findings {
		if f.Err != nil && f.Subject == "params" {
			resource.text("unfinished", f.Err.Error())
			break
		}
	}
	if t.body != nil {
		var body map[string]any
		_ = decodeJSON(string(t.body.encode(spell)), &body) // It was read as an object.
		node := yamlBody(body)
		node.Style = 0
		resource.text("method", "POST").put("body", node)
	}
	return resource.text("records", r.records).put("key", key).put("paging", paging.Node).
		put("cursor", flowMap().text("field", r.cursor.field).parameter(r.cursor.from, r).Node).put("total", flowMap().place(r.total).Node).Node
}

func (d Draft) write(spell func(string) string) string {
	t, resources := d.Resources[0].target, blockMap()
	for _, r := range d.Resources {
		resources.put(r.Name, r.node(d.Endpoint, spell))
	}
	source := blockMap().text("type", Connector.Type).text("endpoint", d.Endpoint).put("headers", yamlPairs(t.headers, spell))
	source.text(certs.CAFile, t.tls.CAFile).text(certs.ClientCert, t.tls.ClientCert).text(certs.ClientKey, t.tls.ClientKey)
	if t.username != "" {
		source.put("auth", flowMap().text("type", "basic").text("username", spell(t.username)).text("password", spell(t.password)).Node)
	}
	source.put("resources", resources.Node)

	var text strings.Builder
	encoder := yaml.NewEncoder(show.JSONWriter(&text)) // YAML has the same escapes.
	encoder.SetIndent(2)
	_ = encoder.Encode(blockMap().put("sources", blockMap().put(d.Source, source.Node).Node).Node) // Nodes of text always encode.
	return text.String()
}
