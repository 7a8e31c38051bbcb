package rest

import (
	"cmp"
	"encoding/json"
	"errors"
	"regexp"
	"slices"
	"strings"

	"tapdeck/internal/names"
	"tapdeck/internal/secret"
	"tapdeck/internal/secretname"
)

var (
	// pagingBranch names an object in which a body may have its paging. Elsewhere, `from` or `size` is a filter's.
	pagingBranch = regexp.MustCompile(`(^|_)(variables|page|paging|pagination|pager|options|opts|params|parameters|input|args|request|query|meta|data|cursor|search)$`)
	// namedText is a text within a query's text, as in token: "…".
	namedText = regexp.MustCompile(`(\w+)(\s*[:=]\s*["'])([^"'\\]+)`)
)

// draftBody is the JSON object of a POST, with a ${VARIABLE} for each secret. It is nil for a GET.
type draftBody map[string]any

func (t *Target) readBody(text string) error {
	text = cmp.Or(strings.TrimSpace(text), "{}")
	if !json.Valid([]byte(text)) {
		return errors.New("the body is not valid JSON; check its commas and quotes, and put any variable in it within double quotes")
	} else if decodeJSON(text, &t.body) != nil || t.body == nil {
		return errors.New("the body is not a JSON object, and only those can be sent; give one request, in { }")
	}
	if err := refuseMutation(t.body.graphQL(), t.body["operationName"]); err != nil {
		return err
	}
	if text, isText := t.body["variables"].(string); isText && t.body.graphQL() != "" {
		var object map[string]any
		if decodeJSON(text, &object) == nil {
			t.body["variables"] = object
		}
	}
	scalars := t.body.scalars()
	for _, path := range sortedKeys(scalars) {
		if holdsPaging(path) && isPosition(leaf(path), t.fill(scalars[path])) {
			t.leaveOut(inBody(path))
		}
	}
	err := t.body.openPaging()
	t.concealIn(map[string]any(t.body), "", false)
	return err
}

// concealIn hides every text below a credential's name. An item has the name of its array.
func (t *Target) concealIn(node any, name string, isCredential bool) any {
	const shortestKey = 8
	isCredential = isCredential || secretname.Credential(name)
	where := "the value of " + name + " in the body"
	switch node := node.(type) {
	case map[string]any:
		for _, member := range sortedKeys(node) {
			node[member] = t.concealIn(node[member], member, isCredential)
		}
	case []any:
		for i, item := range node {
			node[i] = t.concealIn(item, name, isCredential)
		}
	case json.Number:
		if secretname.Credential(name) {
			return t.conceal(node.String(), name, where)
		}
	case string:
		if isCredential || looksLikeKey(node) || (secretname.Possible(name) && len(node) >= shortestKey) {
			return t.conceal(node, name, where)
		}
		return namedText.ReplaceAllStringFunc(node, func(found string) string {
			part := namedText.FindStringSubmatch(found)
			if !secretname.Credential(part[1]) {
				return found
			}
			return part[1] + part[2] + t.conceal(part[3], part[1], "the value of "+part[1]+" in the body")
		})
	}
	return node
}

// looksLikeKey is for text that has no name to go by.
func looksLikeKey(text string) bool {
	return secret.LooksRandom(text) && !secret.IsUUID(text) && !strings.Contains(text, " ")
}

func holdsPaging(path string) bool {
	branches := strings.Split(path, ".")
	return !slices.ContainsFunc(branches[:len(branches)-1], func(name string) bool { return !pagingBranch.MatchString(names.SnakeCase(name)) })
}

// scalars has each value that is not an object, by its dotted path. Null is empty.
func (b draftBody) scalars() map[string]string {
	all := map[string]string{}
	for name, member := range b {
		switch member := member.(type) {
		case map[string]any:
			for path, text := range draftBody(member).scalars() {
				all[name+"."+path] = text
			}
		case nil:
			all[name] = ""
		default:
			encoded, _ := json.Marshal(member) // It was read as JSON.
			all[name] = textOf(encoded)
		}
	}
	return all
}

// holder returns the object that has the path's last name.
func (b draftBody) holder(path string) (object draftBody, name string) {
	name, below, nested := strings.Cut(path, ".")
	inner, isObject := b[name].(map[string]any)
	if _, written := b[path]; written || !nested || !isObject {
		return b, path
	}
	return draftBody(inner).holder(below)
}

func (b draftBody) hasBranch(path string) bool {
	object, name := b.holder(path)
	_, isObject := object[name].(map[string]any)
	return isObject
}

func (b draftBody) remove(path string) {
	object, name := b.holder(path)
	delete(object, name)
}

// encode spells each text that has a variable.
func (b draftBody) encode(spell func(string) string) json.RawMessage {
	if b == nil {
		return nil
	}
	encoded, _ := json.Marshal(b) // It was read as JSON.
	return reference.ReplaceAllFunc(encoded, func(found []byte) []byte {
		quoted := textValue(spell(string(found)))
		return quoted[1 : len(quoted)-1]
	})
}
