package sim

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"
)

const (
	queueSize  = 10
	processors = 2
	fileKeeps  = 7 * 24 * time.Hour
)

// exports is the bulk API: its queue of jobs, and their files.
type exports struct {
	options *Options
	data    *Data
	ids     ids
	limits  *limits
	stats   *Stats

	jobs []*job
}

type job struct {
	id, object, status string
	order              order
	// fate, if set, is the status that it ends in instead of Completed.
	fate                               string
	created, queued, started, finished time.Time
	file                               File
	fileGone                           bool
	// shown is the status as of shownAt.
	shown   object
	shownAt time.Time
}

func (j *job) active() bool { return j.status == "Queued" || j.status == "Processing" }

func (x *exports) jobsIn(statuses ...string) (jobs []*job) {
	for _, j := range x.jobs {
		if slices.Contains(statuses, j.status) {
			jobs = append(jobs, j)
		}
	}
	slices.SortStableFunc(jobs, func(a, b *job) int { return a.queued.Compare(b.queued) })
	return jobs
}

// runJobs starts and finishes jobs, in the order and at the times that they would have.
func (x *exports) runJobs(now time.Time) {
	var freed time.Time
	for {
		running, waiting := x.jobsIn("Processing"), x.jobsIn("Queued")
		switch {
		case len(running) < processors && len(waiting) > 0:
			j := waiting[0]
			j.started = j.queued
			if freed.After(j.started) {
				j.started = freed
			}
			j.status, j.finished, j.file = "Processing", j.started.Add(x.options.JobTime), x.render(j)
		case len(running) > 0 && !running[0].finished.After(now):
			j := running[0]
			j.status, freed = cmp.Or(j.fate, "Completed"), j.finished
			if j.file.Checksum == "" {
				j.file.Checksum = fmt.Sprintf("sha256:%x", sha256.Sum256(j.file.Content))
			}
			charged := len(j.file.Content)
			if j.fate != "" {
				charged = 0
			}
			x.limits.chargeExport(j.finished, charged)
		default:
			return
		}
	}
}

func (x *exports) describeJob(j *job) object {
	described := object{"exportId": j.id, "format": "CSV", "status": j.status}
	for name, t := range map[string]time.Time{"createdAt": j.created, "queuedAt": j.queued, "startedAt": j.started, "finishedAt": j.finished} {
		if !t.IsZero() && (name != "finishedAt" || !j.active()) {
			described[name] = t.UTC().Format(time.RFC3339)
		}
	}
	switch j.status {
	case "Completed":
		described["numberOfRecords"], described["fileSize"] = j.file.Rows, len(j.file.Content)
		if !x.options.NoChecksum {
			described["fileChecksum"] = j.file.Checksum
		}
	case "Failed":
		described["errorMsg"] = "Internal error while exporting"
	}
	return described
}

func (x *exports) answer(c *call, kind, id, step string) reply {
	if id == "create" {
		id, step = "", id
	}
	if posted := step == "create" || step == "enqueue" || step == "cancel"; posted != (c.Method == http.MethodPost) {
		return failure("605", "Request method not supported")
	}
	at := slices.IndexFunc(x.jobs, func(j *job) bool { return j.id == id && j.object == kind })
	switch {
	case step == "create":
		return x.create(c, kind)
	case id == "":
		return x.listJobs(c, kind)
	case at < 0 && step == "file":
		return plain(http.StatusNotFound, "Export job not found")
	case at < 0:
		return failure("610", "Export job not found")
	}
	j := x.jobs[at]
	switch step {
	case "enqueue":
		return x.enqueue(c, j)
	case "file":
		return x.download(c, j)
	case "cancel":
		if !j.active() && j.status != "Created" {
			return failure("1003", "Export job cannot be cancelled")
		}
		j.status, j.shown = "Cancelled", nil
	case "status":
	default:
		return failure("610", "Requested resource not found")
	}
	if j.shown == nil || c.now.Sub(j.shownAt) >= x.options.StatusAge {
		j.shown, j.shownAt = x.describeJob(j), c.now
	}
	return success([]object{j.shown}, nil)
}

func (x *exports) create(c *call, kind string) reply {
	o, code, message := x.readOrder(c, kind)
	if code != "" {
		return failure(code, message)
	}
	if refusal, spent := x.limits.exportQuotaSpent(); spent {
		return refusal
	}
	j := &job{id: x.ids.next(), object: kind, status: "Created", order: o, created: c.now}
	x.jobs = append(x.jobs, j)
	return success([]object{x.describeJob(j)}, nil)
}

func (x *exports) enqueue(c *call, j *job) reply {
	refusal, spent := x.limits.exportQuotaSpent()
	switch {
	case j.active():
		return failure("1029", "Job already queued")
	case j.status != "Created":
		return failure("1003", "Export job is not in the Created state")
	case spent:
		return refusal
	case len(x.jobsIn("Queued", "Processing")) >= queueSize:
		return failure("1029", "Too many jobs in queue")
	}
	j.status, j.queued = "Queued", c.now
	j.fate = map[FaultKind]string{JobFails: "Failed", JobCancelled: cmp.Or(c.fault.Message, "Canceled")}[c.fault.Kind]
	if j.fate != "" {
		x.stats.Lost++
	}
	j.shown, j.shownAt = x.describeJob(j), c.now
	x.runJobs(c.now)
	return success([]object{j.shown}, nil)
}

func (x *exports) listJobs(c *call, kind string) reply {
	var list []object
	wanted := c.URL.Query().Get("status")
	for _, j := range x.jobs {
		if j.object == kind && c.now.Sub(j.created) < fileKeeps && (wanted == "" || slices.Contains(strings.Split(wanted, ","), j.status)) {
			list = append(list, x.describeJob(j))
		}
	}
	return tokenPage(c, list)
}

func (x *exports) download(c *call, j *job) reply {
	if c.fault.Kind == FileGone && !j.fileGone {
		j.fileGone = true
		x.stats.Lost++
	}
	if j.status != "Completed" || j.fileGone || c.now.Sub(j.finished) > fileKeeps {
		return plain(http.StatusNotFound, "Export file not found")
	}
	answer := reply{status: http.StatusOK, contentType: "text/csv;charset=UTF-8", body: j.file.Content}
	size, from := len(answer.body), 0
	if _, err := fmt.Sscanf(c.Header.Get("Range"), "bytes=%d-", &from); err == nil && c.fault.Kind != IgnoreRange {
		x.stats.Resumed++
		if from >= size {
			return plain(http.StatusRequestedRangeNotSatisfiable, "")
		}
		answer.status, answer.body = http.StatusPartialContent, answer.body[from:]
		answer.header = map[string]string{"Content-Range": fmt.Sprintf("bytes %d-%d/%d", from, size-1, size)}
	}
	if c.fault.Kind == Corrupt && len(answer.body) > 0 && !x.options.NoChecksum {
		answer.body = slices.Clone(answer.body)
		answer.body[len(answer.body)*3/4] ^= 1
	}
	return answer
}
