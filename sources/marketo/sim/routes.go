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

func (s *Server) route(c *call) reply {
	path := c.URL.Path
	if parts := bulkPath.FindStringSubmatch(path); parts != nil {
		kind, _, _ := strings.Cut(parts[1], "/")
		permission := map[string]string{"leads": "Lead", "program": "Lead", "activities": "Activity", "customobjects": "Custom Object"}[kind]
		return s.permitted(permission, func() reply { return s.bulk(c, parts[1], parts[2], parts[3]) })
	}
	if parts := lookupPath.FindStringSubmatch(path); parts != nil && !s.options.NoLookups {
		return s.lookUp(c, parts)
	}
	permission, handler := s.restHandler(c)
	switch {
	case handler == nil:
		return s.failure("610", "Requested resource not found")
	case c.Method != http.MethodGet:
		return s.failure("605", "Request method not supported")
	default:
		return s.permitted(permission, handler)
	}
}

func (s *Server) restHandler(c *call) (permission string, handler func() reply) {
	path := c.URL.Path
	if parts := assetPath.FindStringSubmatch(path); parts != nil && slices.Contains(assetLists, parts[1]) {
		return "Assets", func() reply { return s.assets(c, parts[1]) }
	}
	if parts := programPath.FindStringSubmatch(path); parts != nil && !s.options.NoLookups {
		return "Assets", func() reply { return s.program(parts[1]) }
	}
	if parts := designerPath.FindStringSubmatch(path); parts != nil && !s.options.NoLookups {
		return "Assets", func() reply { return s.designer(c, parts[1], parts[2]) }
	}
	if parts := objectPath.FindStringSubmatch(path); parts != nil {
		return "Custom Object", func() reply { return s.describeObject(parts[1]) }
	}
	if parts := childPath.FindStringSubmatch(path); parts != nil {
		id, _ := strconv.ParseInt(parts[2], 10, 64)
		switch parts[1] + "/" + parts[3] {
		case "lists/leads":
			return "Lead", func() reply { return s.listMembers(c, id) }
		case "segmentation/segments":
			return "Assets", func() reply { return s.offsetPage(c, s.data.Lists["segments/"+parts[2]]) }
		case "folder/tokens":
			return "Assets", func() reply { return s.programTokens(c, id) }
		}
	}
	switch strings.TrimPrefix(path, "/rest/v1/") {
	case "stats/usage.json":
		return "", func() reply { return s.report(s.limits.calls, "users", "userId") }
	case "stats/usage/last7days.json":
		return "", func() reply { return s.weekReport(callsOf, "users", "userId") }
	case "stats/errors/last7days.json":
		return "", func() reply { return s.weekReport(errorsOf, "errors", "errorCode") }
	case "stats/errors.json":
		return "", func() reply { return s.report(s.limits.errors, "errors", "errorCode") }
	case "leads/describe.json":
		return "Lead", s.describeLeads
	case "programs/members/describe.json":
		return "Lead", func() reply {
			return success(s, []object{{"name": "API Program Membership", "fields": s.data.MemberFields}}, nil)
		}
	case "activities/types.json":
		return "Activity", func() reply { return success(s, s.data.ActivityTypes, nil) }
	case "activities/pagingtoken.json":
		return "Activity", func() reply { return s.pagingToken(c) }
	case "activities/deletedleads.json":
		return "Activity", func() reply { return s.feed(c, []int64{deleteLead}, feedKeeps) }
	case "activities.json":
		return "Activity", func() reply { return s.activityFeed(c) }
	case "leads.json":
		return "Lead", func() reply { return s.leadsByID(c) }
	case "campaigns.json":
		return "Campaign", func() reply { return tokenPage(s, c, s.data.Lists["campaigns"]) }
	case "lists.json":
		return "Lead", func() reply { return tokenPage(s, c, s.data.Lists["lists"]) }
	case "customobjects.json":
		return "Custom Object", s.listObjects
	default:
		return "", nil
	}
}

func (s *Server) describeLeads() reply {
	// Some fields exist for the SOAP API only.
	described := []object{{"id": 1, "displayName": "Legacy Score", "dataType": "integer", "soap": object{"name": "LegacyScore"}}}
	for i, f := range s.data.LeadFields {
		described = append(described, object{"id": i + 2, "displayName": displayName(f.Name), "dataType": f.DataType, "rest": object{"name": f.Name}})
	}
	return success(s, described, nil)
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

func (s *Server) listObjects() reply {
	if s.options.NoCustomObjects {
		return s.failure("1026", "Custom objects are not enabled")
	}
	var list []object
	for _, o := range s.data.CustomObjects {
		o.Bare = o.Bare || o.ListedBare
		list = append(list, o.summary())
	}
	return success(s, list, nil)
}

func (s *Server) customObject(name string) *CustomObject {
	if i := slices.IndexFunc(s.data.CustomObjects, func(o CustomObject) bool { return o.Name == name }); i >= 0 {
		return &s.data.CustomObjects[i]
	}
	return nil
}

func (s *Server) describeObject(name string) reply {
	o := s.customObject(name)
	if o == nil {
		return s.failure("1013", "Object not found")
	}
	described := o.summary()
	described["fields"] = o.Fields
	return success(s, []object{described}, nil)
}
