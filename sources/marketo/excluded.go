package marketo

import (
	"bytes"
	"context"
	"encoding/json"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/go-faster/jx"

	"tapdeck/sources"
	"tapdeck/sources/jsonrow"
	"tapdeck/sources/marketo/internal/api"
	"tapdeck/sources/row"
)

// aliasesMemory has the names by which activities refer to the lead fields that are or were excluded.
const aliasesMemory = "lead_field_aliases"

// idAlias is how a field's id stands among its names.
func idAlias(id string) string { return "lead field " + id }

// leadEcho says that activities repeat the fields of leads.
func leadEcho(memory sources.Memory) *sources.Echo {
	return &sources.Echo{
		Column: "attributes", Subject: []string{"activityTypeId", "primaryAttributeValueId", "primaryAttributeValue"},
		Aliases: func() map[string][]string {
			aliases := sources.Recall(memory, aliasesMemory, map[string][]string{})
			for name, label := range sources.Recall[map[string]string](memory, labelsMemory, nil) {
				if aliases[name] == nil && label != "" {
					aliases[name] = []string{label}
				}
			}
			return aliases
		},
		Cleaner: func(names sources.Exclusion) func([]byte, []string) []byte {
			return attributeCleaner{excluded: names.Matcher(), mention: names.Mention()}.clean
		},
	}
}

// rememberAliases keeps a field's earlier names too, since old activities have them.
func rememberAliases(ctx context.Context, memory sources.Memory, excluded sources.Exclusion, fields []describedField) error {
	aliases, changed := sources.Recall(memory, aliasesMemory, map[string][]string{}), false
	for _, f := range fields {
		if !excluded.Has(f.Name) {
			continue
		}
		for _, alias := range []string{f.DisplayName, f.Soap.Name, idAlias(f.ID.String())} {
			if alias != "" && alias != idAlias("") && !slices.Contains(aliases[f.Name], alias) {
				aliases[f.Name], changed = append(aliases[f.Name], alias), true
			}
		}
	}
	if !changed {
		return nil
	}
	return sources.Remember(ctx, memory, aliasesMemory, aliases)
}

// attributeCleaner takes the excluded lead fields out of an activity's attributes.
type attributeCleaner struct {
	excluded func(name string) bool
	mention  *regexp.Regexp
}

var (
	// valueMembers hold a value of the field that an activity, or one of namingMembers, names.
	valueMembers  = sources.Exclusion{"Old Value", "New Value", "Change Value", "value"}.Matcher()
	namingMembers = []string{"name", "Attribute Name", "Attribute Display Name"}
	// serializedText begins a text in PHP's serialization, which Form Fields may be in. Its number counts bytes.
	serializedText = regexp.MustCompile(`s:\d+:"([^"]*)";s:(\d+):"`)
	queryPair      = regexp.MustCompile(`([^?&#=\s]+)=[^&#]*`)
	beforeValue    = regexp.MustCompile(`^["'\]]?\s*(:|=[^&#]|;[^s]|%3[Dd])`)
)

func (c attributeCleaner) clean(attributes []byte, subject []string) []byte {
	kind, id, name := subject[0], subject[1], subject[2]
	isChange := kind == "13" || kind == "22"
	about := c.excluded(name) || (isChange && c.excluded(idAlias(id)))
	switch {
	case jx.Valid(attributes):
		return c.object(attributes, about)
	case about || c.mention.Match(attributes):
		return []byte("{}")
	default:
		return attributes
	}
}

// object is told whether its values are an excluded field's. Then a member that quotes one, as Reason may, goes too.
func (c attributeCleaner) object(object []byte, about bool) []byte {
	const shortestQuote = 4
	var values []string
	sources.EditMembers(object, func(name string, member []byte) []byte {
		about = about || (slices.Contains(namingMembers, name) && c.excluded(unquoted(member)))
		return member
	})
	if about {
		sources.EditMembers(object, func(name string, member []byte) []byte {
			if value := unquoted(member); valueMembers(name) && len(value) >= shortestQuote && value != "null" {
				values = append(values, value)
			}
			return member
		})
	}
	return sources.EditMembers(object, func(name string, member []byte) []byte {
		quotes := func(value string) bool { return strings.Contains(unquoted(member), value) }
		if c.excluded(name) || (about && valueMembers(name)) || slices.ContainsFunc(values, quotes) {
			return nil
		}
		return c.member(member)
	})
}

func (c attributeCleaner) member(member []byte) []byte {
	switch member[0] {
	case '{':
		return c.object(member, false)
	case '[':
		var items []json.RawMessage
		_ = json.Unmarshal(member, &items) // It is part of valid JSON.
		kept, changed := make([][]byte, len(items)), false
		for i, item := range items {
			kept[i] = c.member(item)
			changed = changed || !bytes.Equal(kept[i], item)
		}
		if changed {
			return slices.Concat([]byte("["), bytes.Join(kept, []byte(",")), []byte("]"))
		}
	case '"':
		text := unquoted(member)
		if kept := c.text(text); kept != text {
			var out jx.Encoder
			out.Str(kept)
			return out.Bytes()
		}
	}
	return member
}

// text empties the field in JSON, a serialized form or an address. Any other text ends where it is about to give the field's value.
func (c attributeCleaner) text(text string) string {
	if !strings.ContainsAny(text, ":=") {
		return text
	}
	if trimmed := []byte(strings.TrimSpace(text)); bytes.ContainsAny(trimmed[:1], "{[") && jx.Valid(trimmed) {
		if kept := c.member(trimmed); !bytes.Equal(kept, trimmed) {
			return string(kept)
		}
		return text
	}
	text = queryPair.ReplaceAllStringFunc(c.serialized(text), func(pair string) string {
		if name, _, _ := strings.Cut(pair, "="); c.excluded(strings.ReplaceAll(name, "%20", " ")) {
			return name + "="
		}
		return pair
	})
	for _, at := range c.mention.FindAllStringSubmatchIndex(text, -1) {
		if c.excluded(text[at[2]:at[3]]) && beforeValue.MatchString(text[at[3]:]) {
			return text[:at[3]] + " " + sources.Excluded
		}
	}
	return text
}

func (c attributeCleaner) serialized(text string) string {
	var out strings.Builder
	for at := serializedText.FindStringSubmatchIndex(text); at != nil; at = serializedText.FindStringSubmatchIndex(text) {
		length, _ := strconv.Atoi(text[at[4]:at[5]])
		end := at[1] + min(length, len(text)-at[1])
		if more := strings.Index(text[end:], `";`); more >= 0 {
			end += more
		} else {
			end = len(text)
		}
		if c.excluded(text[at[2]:at[3]]) {
			out.WriteString(text[:at[4]] + `0:"`)
		} else {
			out.WriteString(text[:end])
		}
		text = text[end:]
	}
	return out.String() + text
}

func unquoted(member []byte) string {
	if text, err := jx.DecodeBytes(member).Str(); err == nil {
		return text
	}
	return string(member)
}

// checkSpelling refuses an entry that is a slip for a lead field. Only then are the account's other objects asked about,
// since the entry may be theirs.
func (l leadFields) checkSpelling(ctx context.Context, w sources.Watcher, fields []field) error {
	described := map[string]string{}
	for _, f := range fields {
		described[f.Name] = f.DisplayName
	}
	known := jsonrow.Fields(schemas)
	if l.settings.Misspelt(described, known) == nil {
		return nil
	}
	others, err := otherFields(ctx, l.client, w)
	if err != nil {
		return err
	}
	return l.settings.Misspelt(described, append(known, others...))
}

// otherFields are those of the objects that the account lets be described. It cannot give rows of the others either.
func otherFields(ctx context.Context, c *api.Client, w sources.Watcher) (names []string, err error) {
	requests := []api.Request{{Path: "/rest/v1/programs/members/describe.json", Permission: api.ReadLeads}}
	for _, o := range []crmObject{companies, opportunities, roles, salesPersons} {
		requests = append(requests, o.describeRequest())
	}
	objects, _ := api.FetchTwice[customObject](ctx, c, w, customObjectsRequest)
	for _, o := range objects {
		requests = append(requests, o.describeRequest())
	}
	for _, r := range append(requests, activityTypesRequest) {
		described, _ := api.FetchTwice[struct{ Fields, Attributes []field }](ctx, c, w, r)
		for _, d := range described {
			names = append(names, row.NamesOf(columnsOf(slices.Concat(d.Fields, d.Attributes), nil))...)
		}
	}
	return names, ctx.Err()
}
