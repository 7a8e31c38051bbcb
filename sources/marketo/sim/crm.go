package sim

import (
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
)

// CRMObject is a kind of record that can only be looked up.
type CRMObject struct {
	Fields  []Field
	Records []Record
}

// lookupRules are what Marketo says of each such kind: its id field, then its dedupe field, then others that can be searched.
var lookupRules = map[string]struct {
	permission string
	searchable []string
}{
	"companies":           {"Company", []string{"id", "externalCompanyId", "company"}},
	"opportunities":       {"Opportunity", []string{"marketoGUID", "externalOpportunityId"}},
	"opportunities/roles": {"Opportunity", []string{"marketoGUID", "externalOpportunityId", "leadId"}},
	"salespersons":        {"Sales Person", []string{"id", "externalSalesPersonId", "email"}},
}

var lookupPath = regexp.MustCompile(`^/rest/v1/(companies|opportunities/roles|opportunities|salespersons)(/describe)?\.json$|^/rest/v1/customobjects/(\w+)\.json$`)

// lookUp answers a path that lookupPath matches.
func (api *restAPI) lookUp(c *call, parts []string) reply {
	if name := parts[3]; name != "" {
		return api.options.permitted("Custom Object", func() reply { return api.customRecords(c, name) })
	}
	rules, kind := lookupRules[parts[1]], api.data.CRM[parts[1]]
	return api.options.permitted(rules.permission, func() reply {
		switch {
		case parts[2] != "":
			return success([]object{{"name": parts[1], "idField": rules.searchable[0], "fields": kind.Fields}}, nil)
		case api.options.CRMSync && parts[1] == "opportunities/roles":
			return failure("1018", "CRM Enabled")
		default:
			return api.search(c, kind, rules.searchable)
		}
	})
}

func (api *restAPI) customRecords(c *call, name string) reply {
	o := api.data.customObject(name)
	if o == nil {
		return failure("1013", "Object not found")
	}
	kind := CRMObject{Fields: o.Fields}
	for _, row := range o.Rows {
		if !row.Changed.After(c.now) {
			kind.Records = append(kind.Records, row.Record)
		}
	}
	searchable := []string{"marketoGUID", o.Fields[len(o.Fields)-1].Name}
	if link, _ := o.link(); !o.Outer {
		searchable = append(searchable, link)
	}
	for _, l := range o.Links {
		searchable = append(searchable, l.Field)
	}
	return api.search(c, kind, searchable)
}

// searchTerms reads either form of a lookup: parameters, or JSON for the dedupe field.
func searchTerms(c *call, dedupe string) (by string, values, fields []string) {
	query := c.URL.Query()
	if c.Method == http.MethodGet {
		return query.Get("filterType"), strings.Split(query.Get("filterValues"), ","), strings.FieldsFunc(query.Get("fields"), func(r rune) bool { return r == ',' })
	}
	var body struct {
		FilterType string
		Fields     []string
		Input      []map[string]string
	}
	if query.Get("_method") != http.MethodGet || json.Unmarshal(c.body, &body) != nil || body.FilterType != "dedupeFields" {
		return "", nil, nil
	}
	for _, input := range body.Input {
		values = append(values, input[dedupe])
	}
	return dedupe, values, body.Fields
}

func (api *restAPI) search(c *call, kind CRMObject, searchable []string) reply {
	by, values, fields := searchTerms(c, searchable[1])
	switch {
	case !slices.Contains(searchable, by):
		return failure("1011", fmt.Sprintf("Field '%s' not supported", by))
	case len(values) == 0 || len(values) > 300 || slices.Contains(values, ""):
		return failure("1003", "Invalid filterValues")
	case len(fields) == 0:
		fields = searchable[:2]
	}
	for _, name := range fields {
		if !slices.ContainsFunc(kind.Fields, func(f Field) bool { return f.Name == name }) {
			return failure("1006", fmt.Sprintf("Field '%s' not found", name))
		}
	}
	sought := map[string]bool{}
	for _, value := range values {
		sought[value] = true
	}
	var found []object
	for _, record := range kind.Records {
		if record[by] == nil || !sought[fmt.Sprint(record[by])] {
			continue
		}
		row := object{"seq": len(found) % 300, searchable[0]: record[searchable[0]]}
		for _, name := range fields {
			if spelled, is := record[name].(Spelled); is {
				row[name] = spelled.Value
			} else if record[name] != nil {
				row[name] = record[name]
			}
		}
		found = append(found, row)
	}
	return tokenPage(c, found)
}

// link returns the object's field that names its lead, and the lead's field that it holds.
func (o CustomObject) link() (field, leadField string) {
	if o.ByEmail {
		return "ownerEmail", "Email Address"
	}
	return "leadId", "Id"
}
