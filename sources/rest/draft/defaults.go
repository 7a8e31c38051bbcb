package draft

import (
	"context"
	"encoding/json"
	"regexp"
	"slices"

	"tapdeck/internal/secretname"
	"tapdeck/sources/rest"
)

var (
	lookBackName = regexp.MustCompile(`^((last|past|since|lookback|max_age|within)_)?(days|hours|weeks|months)(_back|_ago)?$`)
	// filterName is a list of what is safe to vary, since another parameter may have the server do something.
	filterName = regexp.MustCompile(`(^|_)(scope|filter|types?|kind|category|visibility|role|membership|affiliation|access|period|range|timeframe|window|owner|owned|own|mine|my|assigned|only|recursive|nested|public|private|visible|shared|unread|show)(_|$)`)
)

// otherValues are those of an input with a default that may pick records.
func (p input) otherValues(schemas schemas) (others []string) {
	const mostChoices, centuryOfDays = 6, "36500"
	name, usual := p.plain(), p.schema.text("default")
	switch {
	case usual == "" || !p.isSettable() || secretname.Mentioned(name):
	case notAFilter.MatchString(name) || writeWord.MatchString(name):
	case p.schema.kind() == "integer" && lookBackName.MatchString(name):
		others = []string{p.schema.text("maximum"), centuryOfDays, "600"}
	case filterName.MatchString(name) && len(p.choices(schemas)) <= mostChoices:
		others = p.choices(schemas)
	}
	return slices.DeleteFunc(others, func(text string) bool { return text == "" || text == usual || writeWord.MatchString(text) })
}

// tryOtherValues reads a short list whole with other values in place of the defaults, since first pages may be alike.
// It reports whether it chose one that brings the same records and more.
func (c *call) tryOtherValues(ctx context.Context, schemas schemas, probed rest.DraftResource) (widened bool) {
	const mostReads = 20
	if isUnfinished(probed) {
		return false
	}
	var known map[string]bool
	with, reads := values{}, 0
	for _, p := range c.op.inputs {
		if c.given[p.hint()] != nil || (c.chosen[p.hint()] != nil && !p.required) {
			continue
		}
		var best json.RawMessage
		for _, text := range p.otherValues(schemas) {
			if known == nil {
				var whole bool
				if known, whole = probed.Keys(ctx, nil, c.options.Log, c.options.Clock); !whole {
					return false
				}
			}
			reads++
			if reads > mostReads {
				break
			}
			keys, _ := probed.Keys(ctx, with.with(p.hint(), p.value(text)), c.options.Log, c.options.Clock)
			if len(keys) > len(known) && hasAll(keys, known) {
				known, best = keys, p.value(text)
			}
		}
		if best != nil {
			with[p.hint()], c.chosen[p.hint()], widened = best, best, true
			c.say("params", "added %s=%s, which brought records that were hidden", p.name, textOf(best))
		}
	}
	return widened
}

func hasAll(keys, wanted map[string]bool) bool {
	for key := range wanted {
		if !keys[key] {
			return false
		}
	}
	return true
}
