package rest

import (
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// value is a JSON scalar, or for a token in a body any JSON.
type value = json.RawMessage

func textValue(text string) value {
	encoded, _ := json.Marshal(text)
	return encoded
}

func numberValue(n int) value { return value(strconv.Itoa(n)) }

// textOf is a value as an address spells it.
func textOf(v []byte) string {
	var text string
	if len(v) > 0 && v[0] == '"' && json.Unmarshal(v, &text) == nil {
		return text
	}
	return string(v)
}

func isNull(v []byte) bool { return len(v) == 0 || string(v) == "null" }

func decodeJSON(text string, into any) error {
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	return decoder.Decode(into)
}

// replaceTexts changes decoded JSON in place.
func replaceTexts(node any, with func(string) any) any {
	switch node := node.(type) {
	case map[string]any:
		for _, name := range sortedKeys(node) {
			node[name] = replaceTexts(node[name], with)
		}
	case []any:
		for i, inner := range node {
			node[i] = replaceTexts(inner, with)
		}
	case string:
		return with(node)
	}
	return node
}

func sortedKeys[V any, M ~map[string]V](m M) []string { return slices.Sorted(maps.Keys(m)) }

var indexInPath = regexp.MustCompile(`\[(\d+)\]`)

// dotted also takes a path as JSONPath or jq spell it, such as $.results[0].rows[*].
func dotted(path string) string {
	if !strings.HasPrefix(path, "$.") && !strings.HasPrefix(path, "$[") && !strings.Contains(path, "[") && path != "$" {
		return path
	}
	path = strings.NewReplacer("[*]", "", "[]", "").Replace(strings.TrimPrefix(path, "$"))
	return strings.TrimPrefix(indexInPath.ReplaceAllString(path, ".$1"), ".")
}

func leaf(path string) string { return path[strings.LastIndex(path, ".")+1:] }

// setIn sets the value at a dotted path, in which a number is an item of an array. It fails if there is no such item.
func setIn(node any, path string, v value) bool {
	name, rest, nested := strings.Cut(indexInPath.ReplaceAllString(path, ".$1"), ".")
	switch node := node.(type) {
	case map[string]any:
		_, inArray := node[name].([]any)
		if _, written := node[path]; written || (!inArray && !strings.Contains(path, ".")) || !nested {
			node[path] = v
			return true
		} else if _, isObject := node[name].(map[string]any); !isObject && !inArray {
			node[name] = map[string]any{}
		}
		return setIn(node[name], rest, v)
	case []any:
		i, err := strconv.Atoi(name)
		if err != nil || i < 0 || i >= len(node) {
			return false
		} else if nested {
			return setIn(node[i], rest, v)
		}
		node[i] = v
		return true
	default:
		return false
	}
}
