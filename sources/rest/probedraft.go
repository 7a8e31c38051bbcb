package rest

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"tapdeck/sources"
)

// Draft is the config of one source, with the evidence for it.
type Draft struct {
	// Source is its name, and Endpoint what the paths of its Resources are below.
	Source, Endpoint string
	Resources        []DraftResource
	// Findings hold no secret. One with an Err leaves the config unfinished.
	Findings []sources.Finding
	// YAML has a ${VARIABLE} for each secret. PrivateYAML has those that were typed as they are.
	YAML, PrivateYAML string
	// Unset describes the variables that YAML needs and the environment lacks.
	Unset []string
	// Typed are the secrets that PrivateYAML has, by their variables in YAML.
	Typed map[string]string
}

// DraftResource is one list of a Draft.
type DraftResource struct {
	Name, Parent string
	Key          []string
	// Sample has the records as the server sent them: clean and scrub them before they are shown.
	Sample   []json.RawMessage
	Findings []sources.Finding

	target      *Target
	resource    *resource
	lacksPaging bool
}

// Join makes one source of drafts with the same host and credentials. It has the first one's name.
func Join(drafts ...Draft) (Draft, error) {
	var all []DraftResource
	typed := map[string]string{}
	for _, d := range drafts {
		for _, r := range d.Resources {
			if slices.ContainsFunc(all, func(other DraftResource) bool { return other.Name == r.Name }) {
				return Draft{}, fmt.Errorf("two lists would both be named %s; probe them one by one", r.Name)
			} else if len(all) > 0 && !all[0].target.signsInLike(r.target) {
				return Draft{}, fmt.Errorf("%s and %s differ in their host or credentials; probe them one by one", all[0].Name, r.Name)
			}
			all = append(all, r)
		}
		for name, text := range d.Typed {
			if before, taken := typed[name]; taken && before != text {
				return Draft{}, fmt.Errorf("two lists need different values of %s; probe them one by one", name)
			}
			typed[name] = text
		}
	}
	if len(all) == 0 {
		return Draft{}, nil
	}
	return newDraft(drafts[0].Source, all), nil
}

func newDraft(source string, resources []DraftResource) Draft {
	first := resources[0].target
	d := Draft{Source: source, Endpoint: first.origin + first.root, Resources: resources}
	var all variables
	for _, r := range resources {
		if r.target.root != first.root {
			d.Endpoint = first.origin
		}
		d.Findings = append(d.Findings, r.Findings...)
		for _, v := range r.target.known {
			if _, has := all.named(v.name); !has {
				all.known = append(all.known, v)
			}
		}
	}
	d.YAML = d.write(asItIs)
	// One may have stood for a position that was left out since.
	all.known = slices.DeleteFunc(all.known, func(v variable) bool { return !strings.Contains(d.YAML, "${"+v.name+"}") })
	d.PrivateYAML, d.Unset, d.Typed = d.write(all.reveal), all.unset(), all.typed()
	return d
}
