package bulk

import (
	"net/url"
	"strings"
	"time"

	"tapdeck/internal/span"
	"tapdeck/sources/marketo/internal/api"
)

// Kind is one kind of bulk export.
type Kind struct {
	// Path is such as /bulk/v1/leads/export.
	Path, Permission string
}

// Order is what an export job is asked for.
type Order struct {
	Format  string            `json:"format"`
	Fields  []string          `json:"fields,omitempty"`
	Headers map[string]string `json:"columnHeaderNames,omitempty"`
	Filter  Filter            `json:"filter"`
}

// Filter picks an export's rows.
type Filter struct {
	CreatedAt       *Period `json:"createdAt,omitempty"`
	UpdatedAt       *Period `json:"updatedAt,omitempty"`
	ActivityTypeIDs []int64 `json:"activityTypeIds,omitempty"`
	ProgramID       int64   `json:"programId,omitempty"`
	ProgramIDs      []int64 `json:"programIds,omitempty"`
	StaticListID    int64   `json:"staticListId,omitempty"`
	SmartListID     int64   `json:"smartListId,omitempty"`
}

// Period is a window of time, which may or may not include its end. Windows share their edges and rows are upserted, which is right either way.
type Period struct {
	StartAt string `json:"startAt"`
	EndAt   string `json:"endAt"`
}

// PeriodOf spells a window as a filter takes it.
func PeriodOf(window span.Range) *Period {
	return &Period{StartAt: window.From.UTC().Format(time.RFC3339), EndAt: window.To.UTC().Format(time.RFC3339)}
}

type status string

const (
	created    status = "Created"
	queued     status = "Queued"
	processing status = "Processing"
	completed  status = "Completed"
	failed     status = "Failed"
)

// job is an export job as Marketo reports it.
type job struct {
	ID         string `json:"exportId"`
	Status     status `json:"status"`
	Message    string `json:"errorMsg"`
	StartedAt  string `json:"startedAt"`
	FinishedAt string `json:"finishedAt"`
	Records    *int64 `json:"numberOfRecords"`
	FileSize   *int64 `json:"fileSize"`
	Checksum   string `json:"fileChecksum"`
}

func (j job) is(s status) bool { return strings.EqualFold(string(j.Status), string(s)) }

func (j job) size() int64 {
	if j.FileSize == nil {
		return 0
	}
	return *j.FileSize
}

func (e Kind) create(o Order) api.Request {
	return api.Request{Path: e.Path + "/create.json", Permission: e.Permission, Post: true, Body: o}
}

func (e Kind) step(id, name string) api.Request {
	return api.Request{Path: e.Path + "/" + url.PathEscape(id) + "/" + name + ".json", Permission: e.Permission, Post: name == "enqueue" || name == "cancel"}
}

// UnknownJob takes several codes, because Marketo documents none for an export that it has forgotten.
func UnknownJob(err error) bool {
	return api.HasCode(err, api.CodeNotFound, api.CodeInvalidData, api.CodeNoObject)
}

// WorkspaceField is copied from a parent to its children, so that their deletion stays pending with its own when a role loses that workspace.
const WorkspaceField = "workspace"

// The kinds of export that every account has.
var (
	Leads          = Kind{Path: "/bulk/v1/leads/export", Permission: api.ReadLeads}
	Activities     = Kind{Path: "/bulk/v1/activities/export", Permission: api.ReadActivities}
	ProgramMembers = Kind{Path: "/bulk/v1/program/members/export", Permission: api.ReadLeads}
)
