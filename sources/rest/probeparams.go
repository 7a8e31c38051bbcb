package rest

import (
	"slices"
	"strings"

	"tapdeck/internal/secretname"
	"tapdeck/sources"
)

// draftParams are the parameters of the resource that is probed, kept in step with those of its YAML.
type draftParams struct {
	resource *resource
	target   *Target
}

func (p draftParams) set(at parameter, v value) {
	if at.inBody {
		setIn(map[string]any(p.target.body), at.name, v)
		p.resource.body = p.target.body.encode(p.target.fill)
		return
	}
	pair := []sources.Pair{{Name: at.name, Value: textOf(v)}}
	p.resource.params, p.target.params = overlaid(p.resource.params, pair), overlaid(p.target.params, pair)
}

func (p draftParams) get(at parameter) (text string, given bool) {
	if at.inBody {
		text, given = p.target.body.scalars()[at.name]
		return p.target.fill(text), given
	}
	if i := slices.IndexFunc(p.resource.params, func(param sources.Pair) bool { return param.Name == at.name }); i >= 0 {
		return p.resource.params[i].Value, true
	}
	return "", false
}

// positions are the paging parameters that were left out of the request.
func (p draftParams) positions() []parameter { return p.target.positions }

// known are those that the request has or had, or that its GraphQL query declares.
func (p draftParams) known() []parameter {
	known := slices.Clone(p.target.positions)
	for _, param := range p.resource.params {
		known = append(known, inQuery(param.Name))
	}
	for _, path := range sortedKeys(p.target.body.scalars()) {
		known = append(known, inBody(path))
	}
	for _, name := range p.target.body.declaredVariables() {
		known = append(known, inBody("variables."+name))
	}
	return known
}

// shapedLike are the request's parameters whose values could be an earlier token.
func (p draftParams) shapedLike(token value) []parameter {
	const shortest = 6
	length := len(textOf(token))
	return slices.DeleteFunc(p.known(), func(at parameter) bool {
		text, _ := p.get(at)
		return len(text) < shortest || len(text) < length*3/4 || len(text) > length*5/4 || secretname.Credential(leaf(at.name))
	})
}

// places are where a parameter that the request lacks may go, each as the start of its name.
func (p draftParams) places() (places []parameter) {
	if p.target.body == nil {
		return []parameter{inQuery("")}
	} else if p.target.body.graphQL() != "" {
		return nil
	}
	for _, at := range p.known() {
		beside := inBody(strings.TrimSuffix(at.name, leaf(at.name)))
		if at.inBody && beside.name != "" && holdsPaging(at.name) && !slices.Contains(places, beside) {
			places = append(places, beside)
		}
	}
	return append(places, inBody(""), inQuery(""))
}

// placed gives the parameters that a document names.
func (p draftParams) placed(hints []Hint) (params []parameter) {
	for _, hint := range hints {
		params = append(params, parameter{name: hint.Name, inBody: hint.InBody && p.target.body != nil})
	}
	return params
}

func inQuery(name string) parameter { return parameter{name: name} }
func inBody(path string) parameter  { return parameter{name: path, inBody: true} }

func namesOf(params []parameter) (all []string) {
	for _, p := range params {
		all = append(all, p.name)
	}
	return all
}
