package sources

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"tapdeck/internal/names"
)

// Identifier is a way of naming a person.
type Identifier string

// The identifiers. An email holds for every source, an id for one.
const (
	Email     Identifier = "email"
	LeadID    Identifier = "lead"
	VisitorID Identifier = "visitor"
)

// ForgottenMark stands where a forgotten person was named, also in a tap's state.
const ForgottenMark = "[forgotten]"

// People says whose a stream's rows are, so that a person can be forgotten. Its JSON is part of the file format.
type People struct {
	// Fields name the person that a row is about.
	Fields map[string]Identifier `json:"fields,omitempty"`
	// AnyEmail adds every field that has an EmailRank.
	AnyEmail bool `json:"any_email,omitempty"`
	// Links means that all the identifiers in one row are the same person's.
	Links bool `json:"links,omitempty"`
	// Records are the row's own key, and then those of the records that it belongs to. A person's record stays out by its key.
	Records []RecordKey `json:"records,omitempty"`
	// ReferredBy makes a row a person's if only their rows refer to it.
	ReferredBy []Reference `json:"referred_by,omitempty"`
}

// RecordKey names the fields in which a row has the key of one of a stream's records.
type RecordKey struct {
	Stream string   `json:"stream"`
	Fields []string `json:"fields"`
}

// Reference says that the field From of another stream holds values of the field To.
type Reference struct {
	Stream string `json:"stream"`
	From   string `json:"from"`
	To     string `json:"to"`
}

// Identifier returns how a field names a person, or "" if it does not.
func (p People) Identifier(field string) Identifier {
	if kind := p.Fields[field]; kind != "" || !p.AnyEmail || EmailRank(field) < 0 {
		return kind
	}
	return Email
}

// Equal reports whether two declarations say the same.
func (p People) Equal(other People) bool {
	return maps.Equal(p.Fields, other.Fields) && p.AnyEmail == other.AnyEmail && p.Links == other.Links && slices.Equal(p.ReferredBy, other.ReferredBy) &&
		slices.EqualFunc(p.Records, other.Records, func(a, b RecordKey) bool { return a.Stream == b.Stream && slices.Equal(a.Fields, b.Fields) })
}

// ownEmails are the fields for a person's own address, likeliest first. Forgetting and the timeline both go by them.
var ownEmails = []string{
	"email", "emailaddress", "useremail", "useremailaddress", "visitoremail", "visitoremailaddress", "workemail", "workemailaddress", "primaryemail", "primaryemailaddress",
}

// EmailRank orders the fields for a person's own address, in any spelling and under any dotted path. It is -1 for such as managerEmail.
func EmailRank(field string) int {
	return slices.Index(ownEmails, plainName(field[strings.LastIndex(field, ".")+1:]))
}

// wrappers are the objects in which APIs put a record's own fields. An author or an assignee is somebody else.
var wrappers = []string{"attributes", "data", "fields", "profile", "properties", "traits", "user", "visitor"}

// Wraps is true of a JSON field that may hold the row's own email.
func (p People) Wraps(field string) bool {
	return p.AnyEmail && !p.Links && slices.Contains(wrappers, plainName(field))
}

// WrappedEmails lists the email fields in the value of a field that Wraps. They count only for a row without an email of its own.
func WrappedEmails(value []byte) (emails []string) {
	var members map[string]json.RawMessage
	_ = json.Unmarshal(value, &members) // Any other value has none.
	for name, member := range members {
		var email string
		if EmailRank(name) >= 0 && json.Unmarshal(member, &email) == nil {
			emails = append(emails, email)
		} else if slices.Contains(wrappers, plainName(name)) {
			emails = append(emails, WrappedEmails(member)...)
		}
	}
	return emails
}

// IsEmailField is true only of email and email_address.
func IsEmailField(field string) bool { return EmailRank(field) == 0 || EmailRank(field) == 1 }

// SameField reports whether two names differ only in spelling.
func SameField(a, b string) bool { return plainName(a) == plainName(b) }

// plainName is the same for the API's and the column's spelling of a field.
func plainName(field string) string { return strings.ReplaceAll(names.SnakeCase(field), "_", "") }
