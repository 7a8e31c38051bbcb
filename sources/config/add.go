package config

import (
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"tapdeck/sources"
)

// Add makes a source the last in the config at path, and leaves every other byte as it is.
// entry is the source's name and keys in block style. The file is replaced only by a config without mistakes.
func Add(path, entry string, connectors []sources.Connector) (cfg *Config, err error) {
	err = rewrite(path, func(text string) (_ string, err error) {
		text, cfg, err = checkedWith(path, text, entry, connectors)
		return text, err
	})
	return cfg, err
}

// LoadWith reads the config at path as Add would leave it, and changes nothing.
func LoadWith(path, entry string, connectors []sources.Connector) (*Config, error) {
	data, err := readFile(path)
	if err != nil {
		return nil, err
	}
	_, cfg, err := checkedWith(path, strings.TrimPrefix(string(data), byteOrderMark), entry, connectors)
	return cfg, err
}

func checkedWith(path, text, entry string, connectors []sources.Connector) (string, *Config, error) {
	text, err := withSource(text, entry)
	if err != nil {
		return "", nil, &Error{Path: path, Mistakes: []string{"the source cannot be added: " + err.Error()}}
	}
	cfg, err := Parse([]byte(text), filepath.Dir(path), connectors)
	return text, cfg, inFile(path, err)
}

// withSource proves that its result means the old config with one more source.
func withSource(text, entry string) (string, error) {
	before, err := decodeForEdit(text)
	if err != nil {
		return "", err
	}
	entry = indented(entry, "")
	alone := "sources:\n" + indented(entry, "  ")
	added, err := decode([]byte(alone))
	if err != nil {
		return "", fmt.Errorf("it %w", err)
	}
	listed, addition := listedIn(text), listedIn(alone)
	if listed == nil || addition == nil {
		return "", errByHand
	}
	wanted, _ := added.values["sources"].(map[string]any)
	standing, _ := before.values["sources"].(map[string]any)
	for name := range wanted {
		if _, taken := standing[name]; taken {
			return "", fmt.Errorf("there is a source named %.40q already; choose another name", name)
		}
	}
	maps.Copy(wanted, standing)
	before.values["sources"] = wanted

	l := newLayout(text)
	if isFlow(listed) {
		return proven(l.add(listed, l.quoted(addition.Content[0].Value)+": "+l.flow(addition.Content[1])), before.values)
	}
	return proven(l.addBlock(listed, entry), before.values)
}

// listedIn returns the map under `sources`, or nil if that has no entry.
func listedIn(text string) *yaml.Node {
	var root yaml.Node
	if yaml.Unmarshal([]byte(text), &root) != nil || len(root.Content) == 0 {
		return nil
	}
	for pair := range slices.Chunk(root.Content[0].Content, 2) {
		if strings.EqualFold(pair[0].Value, "sources") && pair[1].Kind == yaml.MappingNode && len(pair[1].Content) > 0 {
			return pair[1]
		}
	}
	return nil
}

func depth(line string) int { return len(line) - len(strings.TrimLeft(line, " ")) }

// indented moves a block so that its first line has this indent. It leaves off the last line break.
func indented(block, indent string) string {
	lines := strings.Split(strings.Trim(block, "\n"), "\n")
	first := depth(lines[0])
	for i, line := range lines {
		if line != "" {
			lines[i] = indent + line[min(first, depth(line)):]
		}
	}
	return strings.Join(lines, "\n")
}

// addBlock makes an entry of several lines the map's last. Comments that are indented under the last one stay with it.
func (l layout) addBlock(parent *yaml.Node, entry string) string {
	key := parent.Content[len(parent.Content)-2]
	indent, _ := l.indent(key)
	at := l.lineEnd(l.end(parent))
	next := at
	for line := range strings.Lines(l.text[at:]) {
		if strings.TrimSpace(line) != "" {
			if depth(line) <= len(indent) {
				break
			}
			at = l.lineEnd(next)
		}
		next += len(line)
	}
	return l.splice(at, at, strings.ReplaceAll("\n"+indented(entry, indent), "\n", l.newline))
}

// flow writes a node on one line, as JSON if the file is.
func (l layout) flow(node *yaml.Node) string {
	var items []string
	switch node.Kind {
	case yaml.MappingNode:
		for pair := range slices.Chunk(node.Content, 2) {
			items = append(items, l.quoted(pair[0].Value)+": "+l.flow(pair[1]))
		}
		return "{" + strings.Join(items, ", ") + "}"
	case yaml.SequenceNode:
		for _, item := range node.Content {
			items = append(items, l.flow(item))
		}
		return "[" + strings.Join(items, ", ") + "]"
	default:
		if node.Tag == "!!null" {
			return "null"
		}
		if json.Valid([]byte(node.Value)) {
			if node.Style == 0 {
				return node.Value
			}
			l.json = true // In a body, "5" is not 5.
		}
		return l.quoted(node.Value)
	}
}
