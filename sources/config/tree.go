package config

import (
	"encoding/json"
	"maps"
	"slices"

	"go.yaml.in/yaml/v3"

	"tapdeck/sources"
)

const bodyKey = "body"

// verbatim is a part of the config that goes to a server as it is written. Its type keeps viper from lower-casing it.
type verbatim struct{ value any }

func isVerbatim(path []string) bool {
	const ofSource, ofAuth, ofResource = 3, 4, 5
	switch {
	case len(path) < ofSource || path[0] != "sources" || !slices.Contains([]string{"params", "headers", bodyKey}, path[len(path)-1]):
		return false
	case len(path) == ofAuth:
		return path[2] == "auth"
	default:
		return len(path) == ofSource || (len(path) == ofResource && path[2] == "resources")
	}
}

// keepVerbatim leaves a typed value its type if JSON spells it the same way, so that 0123 and a date stay text.
func keepVerbatim(node *yaml.Node, typed bool) {
	if node.Kind == yaml.ScalarNode && node.Tag != "!!null" && node.Tag != "!!merge" && (!typed || !json.Valid([]byte(node.Value))) {
		node.Tag = "!!str"
	}
	for i, child := range node.Content {
		keepVerbatim(child, typed && (node.Kind != yaml.MappingNode || i%2 == 1))
	}
}

func sealVerbatim(values map[string]any, path []string) {
	for key, value := range values {
		inner, isMap := value.(map[string]any)
		if below := append(slices.Clip(path), key); isVerbatim(below) && value != nil {
			values[key] = verbatim{value}
		} else if isMap {
			sealVerbatim(inner, below)
		}
	}
}

func (s *section) Branch(key string) sources.Options {
	branch := s.section(key)
	s.branches = append(s.branches, branch)
	return branch
}

func (s *section) verbatimMap(key string) map[string]any {
	value := s.get(key)
	sealed, _ := value.(verbatim)
	values, isMap := sealed.value.(map[string]any)
	if !isMap && value != nil {
		s.Reject(key, "should hold names with their values")
	}
	return values
}

func (s *section) Pairs(key string) (pairs []sources.Pair) {
	values := s.verbatimMap(key)
	for _, name := range slices.Sorted(maps.Keys(values)) {
		items, isList := values[name].([]any)
		if !isList {
			items = []any{values[name]}
		}
		for _, item := range items {
			pairs = append(pairs, sources.Pair{Name: name, Value: s.scalar(key+"."+name, item), Variables: variablesIn(item)})
		}
	}
	return pairs
}

func variablesIn(value any) (filled []string) {
	text, _ := value.(string)
	for _, written := range reference.FindAllString(text, -1) {
		value, _ := resolve(written) // scalar reports it.
		filled = append(filled, value)
	}
	return filled
}

func (s *section) JSON(key string) (encoded json.RawMessage, variables []string) {
	var fill func(value any) any
	fill = func(value any) any {
		switch value := value.(type) {
		case map[string]any:
			filled := map[string]any{}
			for name, inner := range value {
				filled[name] = fill(inner)
			}
			return filled
		case []any:
			filled := make([]any, len(value))
			for i, inner := range value {
				filled[i] = fill(inner)
			}
			return filled
		case string:
			if found := variablesIn(value); found != nil {
				variables = append(variables, found...)
				return s.scalar(key, value)
			}
		}
		return value
	}
	values := s.verbatimMap(key)
	if values == nil {
		return nil, nil
	}
	encoded, err := json.Marshal(fill(values))
	if err != nil {
		s.Reject(key, "cannot be written as JSON")
	}
	return encoded, variables
}
