package marketo

import (
	"net/url"
	"strings"
	"time"

	"tapdeck/internal/span"
)

// export is one kind of bulk export.
type export struct {
	// path is such as /bulk/v1/leads/export.
	path, permission string
}

// order is what an export job is asked for.
type order struct {
	Format  string            `json:"format"`
	Fields  []string          `json:"fields,omitempty"`
	Headers map[string]string `json:"columnHeaderNames,omitempty"`
	Filter  filter            `json:"filter"`
}

type filter struct {
	CreatedAt       *stretch `json:"createdAt,omitempty"`
	UpdatedAt       *stretch `json:"updatedAt,omitempty"`
	ActivityTypeIDs []int64  `json:"activityTypeIds,omitempty"`
	ProgramID       int64    `json:"programId,omitempty"`
	ProgramIDs      []int64  `json:"programIds,omitempty"`
	StaticListID    int64    `json:"staticListId,omitempty"`
	SmartListID     int64    `json:"smartListId,omitempty"`
}

// span may or may not include its end. Windows share their edges and rows are upserted, which is right either way.
type stretch struct {
	StartAt string `json:"startAt"`
	EndAt   string `json:"endAt"`
}

func spanOf(window span.Range) *stretch {
	return &stretch{StartAt: window.From.UTC().Format(time.RFC3339), EndAt: window.To.UTC().Format(time.RFC3339)}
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

func (e export) create(o order) request {
	return request{path: e.path + "/create.json", permission: e.permission, post: true, body: o}
}

func (e export) step(id, name string) request {
	return request{path: e.path + "/" + url.PathEscape(id) + "/" + name + ".json", permission: e.permission, post: name == "enqueue" || name == "cancel"}
}
