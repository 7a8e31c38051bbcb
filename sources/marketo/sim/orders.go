package sim

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"
)

// order is the body of create.json.
type order struct {
	Format  string            `json:"format"`
	Fields  []string          `json:"fields"`
	Headers map[string]string `json:"columnHeaderNames"`
	Filter  struct {
		CreatedAt  *window `json:"createdAt"`
		UpdatedAt  *window `json:"updatedAt"`
		Types      []int64 `json:"activityTypeIds"`
		ProgramID  int64   `json:"programId"`
		ProgramIDs []int64 `json:"programIds"`
		StaticList int64   `json:"staticListId"`
		SmartList  int64   `json:"smartListId"`
	} `json:"filter"`
}

type window struct {
	StartAt string `json:"startAt"`
	EndAt   string `json:"endAt"`

	from, to time.Time
}

var activityFields = []Field{
	{"marketoGUID", "string"}, {"leadId", "integer"}, {"activityDate", "datetime"}, {"activityTypeId", "integer"},
	{"campaignId", "integer"}, {"primaryAttributeValueId", "integer"}, {"primaryAttributeValue", "string"}, {"attributes", "text"},
}

func (x *exports) fieldsOf(object string) []Field {
	switch object {
	case "leads":
		return x.data.LeadFields
	case "activities":
		return append(slices.Clip(activityFields), Field{"actionResult", "string"})
	case "program/members":
		return x.data.MemberFields
	}
	if o := x.data.customObject(strings.TrimPrefix(object, "customobjects/")); o != nil && !o.Unlinked && !o.Outer {
		return o.Fields
	}
	return nil
}

// readOrder returns an error code and its message for an order that Marketo would refuse.
func (x *exports) readOrder(c *call, object string) (o order, code, message string) {
	decoder := json.NewDecoder(bytes.NewReader(c.body))
	decoder.DisallowUnknownFields()
	known := x.fieldsOf(object)
	switch err := decoder.Decode(&o); {
	case !strings.HasPrefix(c.Header.Get("Content-Type"), "application/json"):
		return o, "612", "Invalid Content Type"
	case err != nil:
		return o, "609", "Invalid JSON"
	case known == nil || (o.Format != "" && o.Format != "CSV"):
		return o, "1003", "Invalid object or format"
	case len(o.Fields) == 0 && object != "activities":
		return o, "1002", "Missing value for required parameter 'fields'"
	case len(o.Fields) > 0 && object == "activities" && x.options.NoActivityFields:
		return o, "1003", "Invalid fields"
	case o.Filter.UpdatedAt != nil && x.options.NoUpdatedAt:
		return o, "1035", "Unsupported filter type for target subscription: updatedAt"
	case o.Filter.SmartList != 0 && x.options.NoSmartLists:
		return o, "1035", "Unsupported filter type for target subscription: smartListId"
	}
	for i, name := range o.Fields {
		if !slices.ContainsFunc(known, func(f Field) bool { return f.Name == name }) || slices.Contains(o.Fields[:i], name) {
			return o, "1003", fmt.Sprintf("Invalid fields: [%s]", name)
		}
	}
	if message := x.checkFilter(&o, object, c.now); message != "" {
		return o, "1003", message
	}
	return o, "", ""
}

func (x *exports) checkFilter(o *order, object string, now time.Time) string {
	if o.byList() {
		return x.checkList(o, object)
	}
	f := o.Filter
	created, updated, programs := f.CreatedAt != nil, f.UpdatedAt != nil, f.ProgramID != 0 || f.ProgramIDs != nil
	valid := updated && !created && !programs && f.Types == nil
	switch object {
	case "leads":
		valid = created != updated && !programs && f.Types == nil
	case "activities":
		valid = created && !updated && !programs
	case "program/members":
		valid = !created && (f.ProgramID != 0) != (len(f.ProgramIDs) > 0) && len(f.ProgramIDs) <= 10
	}
	if !valid {
		return "Invalid filter"
	}
	for _, id := range f.Types {
		if id == deleteLead || !slices.ContainsFunc(x.data.ActivityTypes, func(t ActivityType) bool { return t.ID == id }) {
			return fmt.Sprintf("Invalid activity type id %d", id)
		}
	}
	for _, id := range append(f.ProgramIDs, f.ProgramID) {
		if id != 0 && !x.data.has("programs", id) {
			return fmt.Sprintf("Program %d not found", id)
		}
	}
	if w := o.window(); w != nil {
		return w.check(now)
	}
	return ""
}

func (o order) window() *window {
	if o.Filter.CreatedAt != nil {
		return o.Filter.CreatedAt
	}
	return o.Filter.UpdatedAt
}

func (w *window) check(now time.Time) string {
	var fromErr, toErr error
	w.from, fromErr = time.Parse(time.RFC3339, w.StartAt)
	w.to, toErr = time.Parse(time.RFC3339, w.EndAt)
	switch {
	case fromErr != nil || toErr != nil || strings.Contains(w.StartAt+w.EndAt, "."):
		return "Invalid date format"
	case !w.from.Before(w.to) || w.to.After(now):
		return "Date range is empty or in the future"
	case w.to.Sub(w.from) > 31*24*time.Hour:
		return "Date range exceeds 31 days"
	default:
		return ""
	}
}
