package marketo

import (
	"strings"

	"tapdeck/sources"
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
