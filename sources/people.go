package sources

import (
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

// People says whose a stream's rows are, so that a person can be forgotten. Its JSON is part of the file format.
type People struct {
	// Fields name the person that a row is about.
	Fields map[string]Identifier `json:"fields,omitempty"`
	// AnyEmail adds every field that is called email, under any dotted path.
	AnyEmail bool `json:"any_email,omitempty"`
	// Links means that all the identifiers in one row are the same person's.
	Links bool `json:"links,omitempty"`
}

// Identifier returns how a field names a person, or "" if it does not.
func (p People) Identifier(field string) Identifier {
	if kind := p.Fields[field]; kind != "" || !p.AnyEmail || !IsEmailField(field) {
		return kind
	}
	return Email
}

// Equal reports whether two declarations say the same.
func (p People) Equal(other People) bool {
	return maps.Equal(p.Fields, other.Fields) && p.AnyEmail == other.AnyEmail && p.Links == other.Links
}

// IsEmailField is true of email and email_address in any spelling, and false of such as managerEmail.
func IsEmailField(field string) bool {
	return slices.Contains([]string{"email", "emailaddress"}, plainName(field[strings.LastIndex(field, ".")+1:]))
}

// plainName is the same for the API's and the column's spelling of a field.
func plainName(field string) string { return strings.ReplaceAll(names.SnakeCase(field), "_", "") }
