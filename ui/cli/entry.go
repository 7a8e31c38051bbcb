package cli

import (
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"tapdeck/internal/secret"
	"tapdeck/internal/show"
)

// entry is a source's part of a config, which is spelled once its secrets have their places.
type entry struct {
	name string
	// keys are YAML, with a ${NAME} for each of the secrets.
	keys    string
	secrets []typedSecret
}

// typedSecret's answer is the secret itself, until a reference takes its place.
type typedSecret struct {
	name   string
	answer *string
}

// conceal returns what stands for a secret in the keys.
func (e *entry) conceal(name, value string) string {
	for base, n := name, 2; slices.ContainsFunc(e.secrets, func(s typedSecret) bool { return s.name == name }); n++ {
		name = base + "_" + strconv.Itoa(n)
	}
	e.secrets = append(e.secrets, typedSecret{name, &value})
	return "${" + name + "}"
}

// adopt takes the variables that the keys use for secrets of its own.
func (e *entry) adopt(variables []typedSecret) {
	for _, v := range variables {
		if strings.Contains(e.keys, "${"+v.name+"}") && !slices.ContainsFunc(e.secrets, func(s typedSecret) bool { return s.name == v.name }) {
			e.secrets = append(e.secrets, v)
		}
	}
}

// draftedEntry takes the one source of a drafted config, and the secrets that were typed, by their variables.
func draftedEntry(drafted string, typed map[string]string) (e entry) {
	_, source, _ := strings.Cut(drafted, "sources:\n")
	name, keys, _ := strings.Cut(source, ":\n")
	e.name, e.keys = strings.Trim(name, ` "`), keys
	for _, variable := range slices.Sorted(maps.Keys(typed)) {
		secret.AddPossible(typed[variable])
		e.conceal(variable, typed[variable])
	}
	return e
}

// yaml fills in the secrets after parsing, so that none can be read as anything but text.
func (e entry) yaml() string {
	var places []string
	for _, s := range e.secrets {
		places = append(places, "${"+s.name+"}", *s.answer)
	}
	var fill func(*yaml.Node)
	fill = func(node *yaml.Node) {
		if filled := strings.NewReplacer(places...).Replace(node.Value); filled != node.Value {
			node.Value, node.Style = filled, yaml.DoubleQuotedStyle
		}
		for _, child := range node.Content {
			fill(child)
		}
	}
	var keys yaml.Node
	if yaml.Unmarshal([]byte(e.keys), &keys) != nil || len(keys.Content) == 0 {
		return e.name + ":\n" // The config will say what it lacks.
	}
	fill(&keys)
	var text strings.Builder
	encoder := yaml.NewEncoder(show.JSONWriter(&text)) // YAML has the same escapes.
	encoder.SetIndent(2)
	_ = encoder.Encode(map[string]*yaml.Node{e.name: keys.Content[0]}) // What was parsed can be encoded.
	return text.String()
}

func configOf(zone *time.Location, entries ...entry) string {
	text := zoneLine(zone) + "\nsources:\n"
	for _, e := range entries {
		for line := range strings.Lines(e.yaml()) {
			text += "  " + line
		}
	}
	return text
}
