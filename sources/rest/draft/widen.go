package draft

import (
	"context"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"tapdeck/internal/secretname"
	"tapdeck/sources/jsonrow"
	"tapdeck/sources/rest"
)

const hiddenKinds = `archived?|closed|inactive|deleted|removed|trashed|hidden|drafts?|disabled|deactivated|suspended|expired|completed|done|resolved|cancell?ed|unpublished|retired|past`

var (
	meansAll    = regexp.MustCompile(`(?i)^(all|any|both|everything|everyone|\*)$`)
	mentionsAll = regexp.MustCompile(`(?i)(?:["'\x60|,]|\bor|\band) ?(all|any)\b`)
	stateName   = regexp.MustCompile(`(^|_)(state|status|states|statuses|lifecycle)$|^(is_)?(` + hiddenKinds + `|active|enabled|published|open)$`)
	// showsMore and showsFewer name switches. Those that name a hidden kind of record are sure to be about rows.
	showsMore  = regexp.MustCompile(`^(include|incl|show|with)_|^all$`)
	showsFewer = regexp.MustCompile(`^(exclude|hide|only|skip|omit|without)_|_only$`)
	aboutRows  = regexp.MustCompile(`(^|_)(` + hiddenKinds + `|active|open|all)(_|$)`)
	stateWord  = regexp.MustCompile(`(?i)^(active|open|opened|current|published|live|enabled)$`)
	// notAFilter shapes the records, so that its "all" could bring fields that nobody asked for.
	notAFilter = regexp.MustCompile(`(^|_)(fields?|expand|embed|include|select|columns|format|view|projection|match|operator|mode)$`)
)

func identity(row []byte) string {
	for _, field := range []string{"id", "uuid", "_id", "key"} {
		if id := jsonrow.Member(row, field); len(id) > 0 {
			return string(id)
		}
	}
	return string(row)
}

// shared counts the records of a that b has too.
func shared(a, b rest.Sample) (n int) {
	known := map[string]bool{}
	for _, row := range b.Rows {
		known[identity(row)] = true
	}
	for _, row := range a.Rows {
		if known[identity(row)] {
			n++
		}
	}
	return n
}

func size(s rest.Sample) int64 { return max(s.Total, int64(len(s.Rows))) }

func alike(a, b rest.Sample) bool { return size(a) == size(b) && shared(a, b) == len(a.Rows) }

// picksState is true of a filter by whether a record is open, archived or the like.
func (p input) picksState() bool {
	return stateName.MatchString(p.plain()) || stateWord.MatchString(p.schema.text("default"))
}

// widest are the values that may turn a filter off. Sure means that the document says so.
func (p input) widest(choices []string) (values []json.RawMessage, sure bool) {
	name, usual := p.plain(), p.schema.text("default")
	isSwitch := p.schema.kind() == "boolean" || slices.Contains(choices, "true")
	all, mentioned := slices.IndexFunc(choices, meansAll.MatchString), mentionsAll.FindStringSubmatch(p.description)
	switch {
	case secretname.Mentioned(name) || writeWord.MatchString(name) || (notAFilter.MatchString(name) && !stateWord.MatchString(usual)) || meansAll.MatchString(usual):
	case all >= 0:
		return []json.RawMessage{p.value(choices[all])}, usual != "" || stateName.MatchString(name) || strings.Contains(strings.ToLower(p.description), "default")
	case showsMore.MatchString(name) && (isSwitch || aboutRows.MatchString(name)) && usual != "true" && usual != "1":
		if p.schema.kind() == "integer" {
			return []json.RawMessage{p.value("1")}, true
		}
		return []json.RawMessage{p.value("true")}, aboutRows.MatchString(name)
	case showsFewer.MatchString(name) && isSwitch && usual != "false":
		return []json.RawMessage{p.value("false")}, usual == "true" && aboutRows.MatchString(name)
	case !p.picksState():
	case isSwitch:
		return []json.RawMessage{p.value(strconv.FormatBool(usual != "true"))}, false
	case len(choices) > 1:
		return []json.RawMessage{p.value(strings.Join(choices, ","))}, p.schema.kind() == "array" && p.schema["default"] != nil
	case mentioned != nil:
		return []json.RawMessage{p.value(mentioned[1])}, true
	case usual != "":
		return []json.RawMessage{p.value("all"), p.value("any"), encoded("")}, true
	default:
		return []json.RawMessage{p.value("all"), p.value("any")}, false
	}
	return nil, false
}

// widen turns off the filters that hide records unless asked. It returns the first page as it then is.
func (c *call) widen(ctx context.Context, schemas schemas, page rest.Sample) (rest.Sample, error) {
	for _, p := range c.op.inputs {
		if !p.isSettable() || c.given[p.hint()] != nil || len(p.schema.object("properties")) > 0 {
			continue
		}
		choices, usual := p.choices(schemas), p.schema.text("default")
		var err error
		if page, err = c.widenOne(ctx, p, choices, page); err != nil {
			return page, err
		}
		if choices == nil && p.schema.kind() == "string" && p.picksState() && usual != "" && !meansAll.MatchString(usual) && c.chosen[p.hint()] == nil {
			c.leaveToUser(p.name, fmt.Sprintf("the server sends only the records of %s=%.100s, and the document names no other value", p.name, usual))
		}
	}
	return page, nil
}

func (p input) choices(schemas schemas) []string {
	if p.schema.kind() == "boolean" {
		return []string{"true", "false"}
	}
	return p.enum(schemas)
}

func (p input) enum(schemas schemas) []string {
	return append(p.schema.texts("enum"), schemas.resolve(p.schema["items"]).texts("enum")...)
}

func (c *call) widenOne(ctx context.Context, p input, choices []string, page rest.Sample) (rest.Sample, error) {
	candidates, sure := p.widest(choices)
	var doubts []doubt
	// filters means that the server applies one of the choices unasked.
	filters := p.schema["default"] != nil
	if p.picksState() && !slices.ContainsFunc(choices, meansAll.MatchString) {
		const mostTried = 12
		for _, choice := range choices[:min(len(choices), mostTried)] {
			other, accepted, err := c.try(ctx, p.hint(), p.value(choice))
			switch {
			case err != nil:
				return page, err
			case accepted && alike(other, page):
				filters = true
			case len(other.Rows) > 0:
				doubts = append(doubts, doubt{name: p.name, value: choice, record: other.Rows[len(other.Rows)-1]})
			}
		}
	}
	for _, value := range candidates {
		wide, accepted, err := c.try(ctx, p.hint(), value)
		if err != nil {
			return page, err
		}
		// On a full page, the records that were hidden may crowd out the others, or come later.
		kept := shared(page, wide)
		adds, harmless := size(wide) > size(page) || kept < len(wide.Rows), sure
		if p.picksState() && !sure && !meansAll.MatchString(textOf(value)) {
			// Such as archived=true may bring those records in place of the usual ones.
			harmless = filters && kept > 0 && p.schema.kind() == "boolean" && (p.schema["default"] != nil || doubts == nil)
			adds = adds && filters && kept > 0
		}
		switch {
		case !accepted || size(wide) < size(page):
			continue
		case adds:
			c.say("params", "added %s=%s, which brought records that were hidden", p.name, textOf(value))
		case harmless:
			c.say("params", "added %s=%s, which the server accepts, so that it hides no record", p.name, textOf(value))
		default:
			continue
		}
		c.chosen[p.hint()], page = value, wide
		filters = false
		break
	}
	for _, d := range doubts {
		d.likely = filters
		c.doubts = append(c.doubts, d)
	}
	return page, nil
}

// doubt is a record that came with one value of a filter, and that the list as it is drafted must have too.
type doubt struct {
	name, value string
	record      []byte
	// likely means that the first pages suggest that it is hidden.
	likely bool
}

// settleDoubts leaves the config unfinished if a filter still hides records.
func (c *call) settleDoubts(ctx context.Context, probed rest.DraftResource) error {
	if c.doubts == nil || isUnfinished(probed) {
		return nil
	}
	var records [][]byte
	for _, d := range c.doubts {
		records = append(records, d.record)
	}
	lacking, whole, err := probed.Lacks(ctx, records, c.options.Log, c.options.Clock)
	if at := slices.IndexFunc(lacking, func(i int) bool { return whole || c.doubts[i].likely }); at >= 0 && err == nil {
		d := c.doubts[lacking[at]]
		c.leaveToUser(d.name, fmt.Sprintf("the server leaves out the records of %s=%.100s, and no value of %[1]s brings all", d.name, d.value))
	}
	return err
}
