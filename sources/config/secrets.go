package config

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"tapdeck/internal/secretname"
)

const quoteIt = "put the whole value in single quotes"

var (
	// quotedValue is how YAML errors quote the file, which may be a secret.
	quotedValue = regexp.MustCompile("(?s)`.*`| '[^']{2,}'|(?:map\\[|\\[\\]interface).*")
	aliasError  = regexp.MustCompile(`anchor '(.*)'`)
	// A comment may also be the rest of a password.
	onlyComment, closeComment = regexp.MustCompile(`^[^#]*:\s+#`), regexp.MustCompile(`^ #\S`)
	smallValue                = regexp.MustCompile(`^(true|false|null|[1-9]\d{0,14})$`)
)

// withoutValues is a YAML error that quotes nothing of the file but keys.
func withoutValues(message string, data []byte) string {
	if alias := aliasError.FindStringSubmatch(message); alias != nil {
		before, _, _ := strings.Cut(string(data), "*"+alias[1])
		return fmt.Sprintf("line %d: a value that starts with * is read as an alias; %s", strings.Count(before, "\n")+1, quoteIt)
	}
	return quotedValue.ReplaceAllString(message, "")
}

// holdsSecret is true of a credential's key in a source, in its auth, or in what it sends as written.
func holdsSecret(path []string) bool {
	const ofSource = 3
	if len(path) < ofSource || path[0] != "sources" {
		return false
	}
	name := path[len(path)-1]
	if path[2] == "auth" && len(path) == ofSource+1 {
		return slices.Contains([]string{"value", "username", "password", "client_id", "client_secret", "refresh_token"}, name)
	}
	for end := range path {
		if isVerbatim(path[:end]) {
			return secretname.Credential(name)
		}
	}
	return len(path) == ofSource && name != "auth" && (secretname.Credential(name) || name == "client_id")
}

// typedSecrets sees to it that YAML takes each secret as the text that was typed.
type typedSecrets struct {
	lines   []string
	aliased map[string]bool
}

func checkSecrets(top *yaml.Node, data []byte) error {
	t := typedSecrets{lines: strings.Split(string(data), "\n"), aliased: map[string]bool{}}
	t.noteAliases(top)
	return t.check(top, nil)
}

func (t typedSecrets) noteAliases(node *yaml.Node) {
	if node.Kind == yaml.AliasNode {
		t.aliased[node.Value] = true
	}
	for _, child := range node.Content {
		t.noteAliases(child)
	}
}

func (t typedSecrets) check(node *yaml.Node, path []string) error {
	for i, child := range node.Content {
		below := path
		if node.Kind == yaml.MappingNode {
			if i%2 == 0 {
				continue
			}
			key := node.Content[i-1]
			below = append(slices.Clip(path), strings.ToLower(key.Value))
			if holdsSecret(append(slices.Clip(path), key.Value)) || holdsSecret(below) {
				if t.misread(key, child, slices.Contains(path, bodyKey)) || splitAtComma(node, i) {
					return fmt.Errorf("line %d: %.60s would not be sent as it is typed; %s", key.Line, key.Value, quoteIt)
				}
				if child.Kind == yaml.ScalarNode && child.Value != "" && !smallValue.MatchString(child.Value) {
					child.Tag = "!!str" // In a body, 1e5 would be sent as 100000.
				}
			}
		}
		if err := t.check(child, below); err != nil {
			return err
		}
	}
	return nil
}

// from is the rest of the line on which a node starts.
func (t typedSecrets) from(node *yaml.Node) string {
	if node.Line < 1 || node.Line > len(t.lines) {
		return ""
	}
	line := []rune(t.lines[node.Line-1])
	return string(line[min(max(node.Column-1, 0), len(line)):])
}

func (t typedSecrets) misread(key, value *yaml.Node, inBody bool) bool {
	typed := t.from(value)
	switch {
	case value.Anchor != "" && !t.aliased[value.Anchor], strings.HasPrefix(typed, "!") && !strings.HasPrefix(typed, "!!str "):
		return true
	case value.Kind == yaml.SequenceNode:
		return isFlow(value) && !inBody && len(value.Content) < 2
	case value.Kind == yaml.MappingNode:
		return len(value.Content) > 0 && isBlank(value.Content[1])
	case value.Tag == "!!null" && value.Value == "":
		return onlyComment.MatchString(t.from(key))
	case value.Tag == "!!null":
		return !inBody || value.Value != "null"
	case value.Style&(yaml.LiteralStyle|yaml.FoldedStyle) != 0:
		return value.Value == ""
	default:
		return value.Style == 0 && !HasReference(value.Value) && closeComment.MatchString(strings.TrimPrefix(typed, value.Value))
	}
}

// splitAtComma is true of {password: a,b}, where the rest of the value has become a key.
func splitAtComma(parent *yaml.Node, i int) bool {
	return isFlow(parent) && i+2 < len(parent.Content) && isBlank(parent.Content[i+2])
}
