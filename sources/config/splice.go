package config

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v3"
)

// change returns the text with the key at path, below a map, set or removed. The caller checks the result.
func (l layout) change(parent *yaml.Node, path []string, c Change) string {
	for i := 0; i < len(parent.Content); i += 2 {
		key, value := parent.Content[i], parent.Content[i+1]
		switch {
		case strings.ToLower(key.Value) != path[0]:
			continue
		case len(path) > 1 && value.Kind == yaml.MappingNode:
			return l.change(value, path[1:], c)
		case len(path) > 1 && (value.Tag != "!!null" || len(c.Values) == 0):
			return l.text
		case len(c.Values) == 0:
			return l.remove(parent, i)
		case c.isList() && value.Kind == yaml.SequenceNode && !isFlow(value):
			return l.replaceItems(value, c.Values)
		case isBlank(value) || (len(value.Content) > 0 && !isFlow(value)):
			return l.splice(l.past(l.end(key), toColon), l.entryEnd(key, value), " "+l.written(path[1:], c))
		default:
			return l.splice(l.start(value), l.end(value), l.written(path[1:], c))
		}
	}
	if len(c.Values) == 0 {
		return l.text
	}
	return l.add(parent, l.quoted(path[0])+": "+l.written(path[1:], c))
}

// add makes an entry the map's last.
func (l layout) add(parent *yaml.Node, entry string) string {
	count := len(parent.Content)
	if count == 0 {
		at := l.end(parent) - 1
		return l.splice(at, at, entry)
	}
	key := parent.Content[count-2]
	at := l.entryEnd(key, parent.Content[count-1])
	indent, ownLine := l.indent(key)
	switch {
	case !isFlow(parent):
		return l.splice(l.lineEnd(at), l.lineEnd(at), l.newline+indent+entry)
	case ownLine:
		return l.splice(at, at, ","+l.newline+indent+entry)
	default:
		return l.splice(at, at, ", "+entry)
	}
}

// remove takes out the entry whose key is the map's i-th node.
func (l layout) remove(parent *yaml.Node, i int) string {
	key := parent.Content[i]
	from, to := l.start(key), l.entryEnd(key, parent.Content[i+1])
	if isFlow(parent) {
		if i > 0 && to == l.past(to, toComma) {
			comma := l.past(l.entryEnd(parent.Content[i-2], parent.Content[i-1]), toComma)
			return l.splice(max(strings.LastIndex(l.text[:comma], ","), 0), to, "")
		}
		to = l.past(to, toComma)
	}
	rest := strings.TrimSpace(l.text[to:l.lineEnd(to)])
	if _, ownLine := l.indent(key); ownLine && (rest == "" || rest[0] == '#') {
		from, to = len(strings.TrimSuffix(l.text[:l.lineStart(from)], l.newline)), l.lineEnd(to)
	}
	return l.splice(from, to, "")
}

// replaceItems rewrites a list that has an item to a line. An item that stays keeps its comments.
func (l layout) replaceItems(list *yaml.Node, values []string) string {
	dash := l.past(l.start(list), properties)
	indent := l.text[l.lineStart(dash):dash]
	from := len(strings.TrimSuffix(l.text[:l.lineStart(dash)], l.newline))
	to, kept, orphans := from, map[string]string{}, ""
	for _, item := range list.Content {
		lines := l.text[to:max(to, l.lineEnd(l.end(item)))]
		if slices.Contains(values, item.Value) {
			kept[item.Value] = lines
		} else {
			orphans += strings.TrimSuffix(l.text[to:max(to, l.lineStart(l.start(item)))], l.newline)
		}
		to += len(lines)
	}
	var items strings.Builder
	for _, value := range values {
		if lines, stays := kept[value]; stays {
			items.WriteString(lines)
		} else {
			items.WriteString(l.newline + indent + "- " + l.quoted(value))
		}
	}
	return l.splice(from, to, items.String()+orphans)
}

// written is the change's value on one line, inside a map for each name of path.
func (l layout) written(path []string, c Change) string {
	if len(path) > 0 {
		return "{" + l.quoted(path[0]) + ": " + l.written(path[1:], c) + "}"
	}
	var items []string
	for _, value := range c.Values {
		items = append(items, l.quoted(value))
	}
	if c.isList() {
		return "[" + strings.Join(items, ", ") + "]"
	}
	return items[0]
}

var plainText = regexp.MustCompile(`^\w(?:[\w ./-]*\w)?$`)

// quoted uses only the escapes that YAML and JSON share.
func (l layout) quoted(text string) string {
	if !l.json && plainText.MatchString(text) && !strings.EqualFold(text, "null") {
		return text
	}
	var out strings.Builder
	for _, r := range text {
		switch {
		case r == '"' || r == '\\':
			out.WriteString(`\` + string(r))
		case r <= 0xffff && !unicode.IsPrint(r):
			fmt.Fprintf(&out, `\u%04x`, r)
		default:
			out.WriteRune(r)
		}
	}
	return `"` + out.String() + `"`
}
