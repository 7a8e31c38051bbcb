package sim

import (
	"maps"
	"slices"
	"time"
)

// Record is one row. Its values are string, int64, float64, bool, time.Time
// or Spelled; lists may also hold anything that encoding/json can write.
type Record map[string]any

// Spelled is a value that an export writes exactly As given, quotes and all.
type Spelled struct {
	As    string
	Value any
}

// Field is a field of leads, program members, custom objects or an activity type.
type Field struct {
	Name     string `json:"name"`
	DataType string `json:"dataType"`
}

// Row is a record that is exported by time.
type Row struct {
	Record
	// Changed is the last change to any field: what the updatedAt filter sees.
	Changed time.Time
}

// Activity is one activity. Attributes is JSON text.
type Activity struct {
	GUID                         string
	Lead, Type, Campaign, Target int64
	At                           time.Time
	TargetName, Attributes       string
	// Result is the actionResult, which only an export that names it has.
	Result string
	// Late is how long after At it was stored, which is its place in a feed.
	Late time.Duration
}

// ActivityType describes the activities with one Type.
type ActivityType struct {
	ID         int64   `json:"id"`
	Name       string  `json:"name"`
	Attributes []Field `json:"attributes,omitempty"`
}

// CustomObject is one kind of custom object. Its key is marketoGUID.
type CustomObject struct {
	Name   string
	Fields []Field
	Rows   []Row
	// Unlinked objects are not tied to leads, and cannot be exported.
	Unlinked bool
	// Outer ones are the far side of a many-to-many: they have no link to leads, and cannot be exported.
	Outer bool
	// Links are those to other custom objects. Each can be searched.
	Links []Link
	// Bare ones are listed and described without their relationships.
	Bare bool
	// ListedBare ones have them in their description only.
	ListedBare bool
	// ByEmail ones are linked by ownerEmail in place of leadId.
	ByEmail bool
	// Created, if set, is told as the object's createdAt.
	Created time.Time
}

// Link says that a custom object's Field holds the values of the field To of another Object.
type Link struct{ Field, Object, To string }

// Data is an account. Rows and activities appear once their time has come.
type Data struct {
	LeadFields    []Field
	Leads         []Row
	ActivityTypes []ActivityType
	// Activities include those of type 37, which only the feed of deleted leads serves.
	Activities []Activity
	// Lists are keyed by the endpoint's name: campaigns, programs, emails…
	// Children are keyed by it and the parent's id, as in "segments/7".
	Lists map[string][]Record
	// Unsent are the ids of assets that take a place in their page, but are not sent.
	Unsent         []int64
	ListMembers    map[int64][]int64
	SmartMembers   map[int64][]int64
	MemberFields   []Field
	ProgramMembers []Record
	CustomObjects  []CustomObject
	// CRM is keyed by the path: companies, opportunities, opportunities/roles and salespersons.
	CRM map[string]CRMObject
	// Files, keyed by leads, activities or program/members, replace the content of every such export.
	Files map[string]File
}

// File is an export's content as some real account produced it.
type File struct {
	Content []byte
	Rows    int
	// Checksum, if set, saves working it out.
	Checksum string
}

const mergeLeads, deleteLead = 32, 37

func (a Activity) stored() time.Time { return a.At.Add(a.Late) }

// Record returns the activity as an export has it.
func (a Activity) Record() Record {
	r := Record{
		"marketoGUID": a.GUID, "leadId": a.Lead, "activityDate": a.At, "activityTypeId": a.Type, "campaignId": a.Campaign,
		"primaryAttributeValueId": a.Target, "primaryAttributeValue": a.TargetName, "attributes": a.Attributes, "actionResult": a.Result,
	}
	maps.DeleteFunc(r, func(_ string, value any) bool { return value == "" || value == int64(0) })
	return r
}

func (d *Data) has(list string, id int64) bool {
	return slices.ContainsFunc(d.Lists[list], func(r Record) bool { return r["id"] == id })
}

func (d *Data) customObject(name string) *CustomObject {
	if i := slices.IndexFunc(d.CustomObjects, func(o CustomObject) bool { return o.Name == name }); i >= 0 {
		return &d.CustomObjects[i]
	}
	return nil
}
