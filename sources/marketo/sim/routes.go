package sim

import (
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

var (
	bulkPath   = regexp.MustCompile(`^/bulk/v1/(leads|activities|program/members|customobjects/\w+)/export(?:/([\w-]+))?(?:/(\w+))?\.json$`)
	assetPath  = regexp.MustCompile(`^/rest/asset/v1/(\w+)\.json$`)
	childPath  = regexp.MustCompile(`^/rest/(?:asset/)?v1/(lists|segmentation|folder)/(\d+)/(leads|segments|tokens)\.json$`)
	objectPath = regexp.MustCompile(`^/rest/v1/customobjects/(\w+)/describe\.json$`)
)

// restAPI answers the calls that only read the account.
type restAPI struct {
	options *Options
	data    *Data
}

// handler is nil for a path that it does not know.
func (api *restAPI) handler(c *call) (permission string, handler func() reply) {
	path := c.URL.Path
	if parts := assetPath.FindStringSubmatch(path); parts != nil && slices.Contains(assetLists, parts[1]) {
		return "Assets", func() reply { return api.assets(c, parts[1]) }
	}
	if parts := programPath.FindStringSubmatch(path); parts != nil && !api.options.NoLookups {
		return "Assets", func() reply { return api.program(parts[1]) }
	}
	if parts := designerPath.FindStringSubmatch(path); parts != nil && !api.options.NoLookups {
		return "Assets", func() reply { return api.designer(c, parts[1], parts[2]) }
	}
	if parts := objectPath.FindStringSubmatch(path); parts != nil {
		return "Custom Object", func() reply { return api.describeObject(parts[1]) }
	}
	if parts := childPath.FindStringSubmatch(path); parts != nil {
		id, _ := strconv.ParseInt(parts[2], 10, 64)
		switch parts[1] + "/" + parts[3] {
		case "lists/leads":
			return "Lead", func() reply { return api.listMembers(c, id) }
		case "segmentation/segments":
			return "Assets", func() reply { return api.offsetPage(c, api.data.Lists["segments/"+parts[2]]) }
		case "folder/tokens":
			return "Assets", func() reply { return api.programTokens(c, id) }
		}
	}
	switch strings.TrimPrefix(path, "/rest/v1/") {
	case "leads/describe.json":
		return "Lead", api.describeLeads
	case "programs/members/describe.json":
		return "Lead", func() reply {
			return success([]object{{"name": "API Program Membership", "fields": api.data.MemberFields}}, nil)
		}
	case "activities/types.json":
		return "Activity", func() reply { return success(api.data.ActivityTypes, nil) }
	case "activities/pagingtoken.json":
		return "Activity", func() reply { return pagingToken(c) }
	case "activities/deletedleads.json":
		return "Activity", func() reply { return api.feed(c, []int64{deleteLead}, feedKeeps) }
	case "activities.json":
		return "Activity", func() reply { return api.activityFeed(c) }
	case "leads.json":
		return "Lead", func() reply { return api.leadsByID(c) }
	case "campaigns.json":
		return "Campaign", func() reply { return tokenPage(c, api.data.Lists["campaigns"]) }
	case "lists.json":
		return "Lead", func() reply { return tokenPage(c, api.data.Lists["lists"]) }
	case "customobjects.json":
		return "Custom Object", api.listObjects
	default:
		return "", nil
	}
}

func (api *restAPI) describeLeads() reply {
	// Some fields exist for the SOAP API only.
	described := []object{{"id": 1, "displayName": "Legacy Score", "dataType": "integer", "soap": object{"name": "LegacyScore"}}}
	for i, f := range api.data.LeadFields {
		described = append(described, object{"id": i + 2, "displayName": displayName(f.Name), "dataType": f.DataType, "rest": object{"name": f.Name}})
	}
	return success(described, nil)
}

var wordStart = regexp.MustCompile(`([a-z])([A-Z])`)

func displayName(name string) string {
	return strings.ToUpper(name[:1]) + wordStart.ReplaceAllString(name, "$1 $2")[1:]
}

func (o CustomObject) summary() object {
	relatedTo := "Lead"
	if o.Unlinked {
		relatedTo = "Company"
	}
	link, leadField := o.link()
	relationships := []object{}
	if !o.Outer {
		relationships = append(relationships, object{"field": link, "type": "child", "relatedTo": object{"name": relatedTo, "field": leadField}})
	}
	for _, l := range o.Links {
		relationships = append(relationships, object{"field": l.Field, "type": "child", "relatedTo": object{"name": l.Object, "field": l.To}})
	}
	summary := object{
		"name": o.Name, "idField": "marketoGUID", "dedupeFields": []string{o.Fields[len(o.Fields)-1].Name},
		"relationships": relationships,
	}
	if !o.Created.IsZero() {
		summary["createdAt"] = o.Created
	}
	if o.Bare {
		delete(summary, "relationships")
	}
	return summary
}

func (api *restAPI) listObjects() reply {
	if api.options.NoCustomObjects {
		return failure("1026", "Custom objects are not enabled")
	}
	var list []object
	for _, o := range api.data.CustomObjects {
		o.Bare = o.Bare || o.ListedBare
		list = append(list, o.summary())
	}
	return success(list, nil)
}

func (api *restAPI) describeObject(name string) reply {
	o := api.data.customObject(name)
	if o == nil {
		return failure("1013", "Object not found")
	}
	described := o.summary()
	described["fields"] = o.Fields
	return success([]object{described}, nil)
}

func (s *Server) route(c *call) reply {
	path := c.URL.Path
	if parts := bulkPath.FindStringSubmatch(path); parts != nil {
		kind, _, _ := strings.Cut(parts[1], "/")
		permission := map[string]string{"leads": "Lead", "program": "Lead", "activities": "Activity", "customobjects": "Custom Object"}[kind]
		return s.options.permitted(permission, func() reply { return s.exports.answer(c, parts[1], parts[2], parts[3]) })
	}
	if parts := lookupPath.FindStringSubmatch(path); parts != nil && !s.options.NoLookups {
		return s.rest.lookUp(c, parts)
	}
	permission, handler := s.rest.handler(c)
	if handler == nil {
		handler = s.limits.handler(c)
	}
	switch {
	case handler == nil:
		return failure("610", "Requested resource not found")
	case c.Method != http.MethodGet:
		return failure("605", "Request method not supported")
	default:
		return s.options.permitted(permission, handler)
	}
}
