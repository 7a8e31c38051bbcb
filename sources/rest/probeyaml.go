package rest

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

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

// draftYAML is the config that a probe has arrived at.
type draftYAML struct {
	target      *Target
	resource    *resource
	lacksPaging bool
	// caveat goes beside the path.
	caveat string
}

// write leaves what is unfinished in a form that the config refuses, so that it cannot be run by mistake.
func (d draftYAML) write(spell func(string) string) string {
	t, r := d.target, d.resource
	key := yamlList(r.key)
	if r.key == nil {
		key.LineComment = "fill in the fields that identify a record"
	}
	paging := flowMap().text("style", string(r.paging.style)).text("param", r.paging.param.name).place(r.paging.next).text("last", r.paging.last)
	if r.paging.style == byPage || r.paging.first == 1 {
		paging.text("first", strconv.Itoa(r.paging.first))
	}
	if d.lacksPaging {
		paging.text("style", "unknown").LineComment = "fill in how to ask for the next page"
	}
	path := yamlText(t.path)
	path.LineComment = d.caveat
	resource := blockMap().put("path", path).put("params", yamlPairs(t.params, spell)).text("records", r.records).put("key", key).put("paging", paging.Node).
		put("cursor", flowMap().text("field", r.cursor.field).text("param", r.cursor.from.name).Node).put("total", flowMap().place(r.total).Node)
	source := blockMap().text("type", Connector.Type).text("endpoint", t.endpoint).put("headers", yamlPairs(t.headers, spell))
	if t.username != "" {
		source.put("auth", flowMap().text("type", "basic").text("username", spell(t.username)).text("password", spell(t.password)).Node)
	}
	source.put("resources", blockMap().put(t.resource, resource.Node).Node)

	var text strings.Builder
	encoder := yaml.NewEncoder(show.JSONWriter(&text)) // YAML has the same escapes.
	encoder.SetIndent(2)
	_ = encoder.Encode(blockMap().put("sources", blockMap().put(t.source, source.Node).Node).Node) // Nodes of text always encode.
	return text.String()
}
