package marketo

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"tapdeck/internal/names"
	"tapdeck/sources"
	"tapdeck/sources/row"
)

// peopleIn says which of a stream's fields name the lead that a row is about.
func peopleIn(stream string) sources.People {
	switch stream {
	case "leads", "list_leads":
		return sources.People{Fields: map[string]sources.Identifier{"id": sources.LeadID, "email": sources.Email}, Links: true}
	case "merged_leads":
		return sources.People{Fields: map[string]sources.Identifier{"leadId": sources.LeadID, "mergedInto": sources.LeadID}, Links: true}
	case "sales_persons":
		return sources.People{Fields: map[string]sources.Identifier{"email": sources.Email}}
	case "list_members":
		return sources.People{Fields: map[string]sources.Identifier{"id": sources.LeadID}}
	case "activities", "deleted_leads", "program_members", "opportunity_roles", "custom_*":
		return sources.People{Fields: map[string]sources.Identifier{"leadId": sources.LeadID}}
	default:
		return sources.People{}
	}
}

// peopleThrough is for an outer object. It has the middle objects' links to leads too, as object.field, for its read to ask about.
func (o customObject) peopleThrough(links []objectLink) sources.People {
	people := sources.People{Fields: map[string]sources.Identifier{}}
	for _, link := range links {
		for field, kind := range link.middle.people().Fields {
			people.Fields[link.middle.Name+"."+field] = kind
		}
		people.ReferredBy = append(people.ReferredBy, sources.Reference{
			Stream: "custom_" + names.SnakeCase(link.middle.Name), From: cmp.Or(link.from, link.middle.dedupeField()), To: cmp.Or(link.to, o.dedupeField()),
		})
	}
	return people
}

// dedupeField is "" unless there is exactly one.
func (o customObject) dedupeField() string {
	if len(o.DedupeFields) != 1 {
		return ""
	}
	return o.DedupeFields[0]
}

// personFields are those that say whose a middle record is. None is needed unless somebody was forgotten.
func (l middleLink) personFields(task sources.Task) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(l.middle.people().Fields)), func(field string) bool {
		return task.Forgotten == nil || !slices.Contains(row.NamesOf(l.columns), field)
	})
}

// isForgotten reports whether a middle record with that value is a forgotten person's.
func (l middleLink) isForgotten(task sources.Task, field, value string) bool {
	return task.Forgotten != nil && task.Forgotten(l.middle.Name+"."+field, value)
}

// people goes by the object's links to leads. One to another field of theirs, such as a CRM's id, names nobody.
func (o customObject) people() sources.People {
	people := sources.People{Fields: map[string]sources.Identifier{}}
	for _, r := range o.Relationships {
		switch to := r.RelatedTo.Field; {
		case !r.toLead():
		case to == "" || strings.EqualFold(to, "id"):
			people.Fields[r.Field] = sources.LeadID
		case sources.IsEmailField(to):
			people.Fields[r.Field] = sources.Email
		}
	}
	if o.Relationships == nil {
		people.Fields["leadId"], people.Fields["leadID"] = sources.LeadID, sources.LeadID
	}
	return people
}
