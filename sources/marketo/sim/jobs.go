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

func (s *Server) jobsIn(statuses ...string) (jobs []*job) {
	for _, j := range s.jobs {
		if slices.Contains(statuses, j.status) {
			jobs = append(jobs, j)
		}
	}
	slices.SortStableFunc(jobs, func(a, b *job) int { return a.queued.Compare(b.queued) })
	return jobs
}

// runJobs starts and finishes jobs, in the order and at the times that they would have.
func (s *Server) runJobs() {
	var freed time.Time
	for {
		running, waiting := s.jobsIn("Processing"), s.jobsIn("Queued")
		switch {
		case len(running) < processors && len(waiting) > 0:
			j := waiting[0]
			j.started = j.queued
			if freed.After(j.started) {
				j.started = freed
			}
			j.status, j.finished, j.file = "Processing", j.started.Add(s.options.JobTime), s.render(j)
		case len(running) > 0 && !running[0].finished.After(s.now):
			j := running[0]
			j.status, freed = cmp.Or(j.fate, "Completed"), j.finished
			if j.file.Checksum == "" {
				j.file.Checksum = fmt.Sprintf("sha256:%x", sha256.Sum256(j.file.Content))
			}
			s.enterDay(j.finished)
			if j.fate == "" {
				s.limits.bytes += int64(len(j.file.Content))
			}
		default:
			return
		}
	}
}

func (s *Server) describeJob(j *job) object {
	described := object{"exportId": j.id, "format": "CSV", "status": j.status}
	for name, t := range map[string]time.Time{"createdAt": j.created, "queuedAt": j.queued, "startedAt": j.started, "finishedAt": j.finished} {
		if !t.IsZero() && (name != "finishedAt" || !j.active()) {
			described[name] = t.UTC().Format(time.RFC3339)
		}
	}
	switch j.status {
	case "Completed":
		described["numberOfRecords"], described["fileSize"] = j.file.Rows, len(j.file.Content)
		if !s.options.NoChecksum {
			described["fileChecksum"] = j.file.Checksum
		}
	case "Failed":
		described["errorMsg"] = "Internal error while exporting"
	}
	return described
}

func (s *Server) bulk(c *call, kind, id, step string) reply {
	if id == "create" {
		id, step = "", id
	}
	if posted := step == "create" || step == "enqueue" || step == "cancel"; posted != (c.Method == http.MethodPost) {
		return s.failure("605", "Request method not supported")
	}
	at := slices.IndexFunc(s.jobs, func(j *job) bool { return j.id == id && j.object == kind })
	switch {
	case step == "create":
		return s.create(c, kind)
	case id == "":
		return s.listJobs(c, kind)
	case at < 0 && step == "file":
		return plain(http.StatusNotFound, "Export job not found")
	case at < 0:
		return s.failure("610", "Export job not found")
	}
	j := s.jobs[at]
	switch step {
	case "enqueue":
		return s.enqueue(c, j)
	case "file":
		return s.download(c, j)
	case "cancel":
		if !j.active() && j.status != "Created" {
			return s.failure("1003", "Export job cannot be cancelled")
		}
		j.status, j.shown = "Cancelled", nil
	case "status":
	default:
		return s.failure("610", "Requested resource not found")
	}
	if j.shown == nil || s.now.Sub(j.shownAt) >= s.options.StatusAge {
		j.shown, j.shownAt = s.describeJob(j), s.now
	}
	return success(s, []object{j.shown}, nil)
}

func (s *Server) quotaSpent() (reply, bool) {
	if s.limits.bytes < s.options.DailyBytes {
		return reply{}, false
	}
	return s.failure("1029", fmt.Sprintf("Export daily quota %dMB exceeded.", s.options.DailyBytes>>20)), true
}

func (s *Server) create(c *call, kind string) reply {
	o, code, message := s.readOrder(c, kind)
	if code != "" {
		return s.failure(code, message)
	}
	if refusal, spent := s.quotaSpent(); spent {
		return refusal
	}
	j := &job{id: s.newID(), object: kind, status: "Created", order: o, created: s.now}
	s.jobs = append(s.jobs, j)
	return success(s, []object{s.describeJob(j)}, nil)
}

func (s *Server) enqueue(c *call, j *job) reply {
	refusal, spent := s.quotaSpent()
	switch {
	case j.active():
		return s.failure("1029", "Job already queued")
	case j.status != "Created":
		return s.failure("1003", "Export job is not in the Created state")
	case spent:
		return refusal
	case len(s.jobsIn("Queued", "Processing")) >= queueSize:
		return s.failure("1029", "Too many jobs in queue")
	}
	j.status, j.queued = "Queued", s.now
	j.fate = map[FaultKind]string{JobFails: "Failed", JobCancelled: cmp.Or(c.fault.Message, "Canceled")}[c.fault.Kind]
	if j.fate != "" {
		s.stats.Lost++
	}
	j.shown, j.shownAt = s.describeJob(j), s.now
	s.runJobs()
	return success(s, []object{j.shown}, nil)
}

func (s *Server) listJobs(c *call, kind string) reply {
	var list []object
	wanted := c.URL.Query().Get("status")
	for _, j := range s.jobs {
		if j.object == kind && s.now.Sub(j.created) < fileKeeps && (wanted == "" || slices.Contains(strings.Split(wanted, ","), j.status)) {
			list = append(list, s.describeJob(j))
		}
	}
	return tokenPage(s, c, list)
}

func (s *Server) download(c *call, j *job) reply {
	if c.fault.Kind == FileGone && !j.fileGone {
		j.fileGone = true
		s.stats.Lost++
	}
	if j.status != "Completed" || j.fileGone || s.now.Sub(j.finished) > fileKeeps {
		return plain(http.StatusNotFound, "Export file not found")
	}
	answer := reply{status: http.StatusOK, contentType: "text/csv;charset=UTF-8", body: j.file.Content}
	size, from := len(answer.body), 0
	if _, err := fmt.Sscanf(c.Header.Get("Range"), "bytes=%d-", &from); err == nil && c.fault.Kind != IgnoreRange {
		s.stats.Resumed++
		if from >= size {
			return plain(http.StatusRequestedRangeNotSatisfiable, "")
		}
		answer.status, answer.body = http.StatusPartialContent, answer.body[from:]
		answer.header = map[string]string{"Content-Range": fmt.Sprintf("bytes %d-%d/%d", from, size-1, size)}
	}
	if c.fault.Kind == Corrupt && len(answer.body) > 0 && !s.options.NoChecksum {
		answer.body = slices.Clone(answer.body)
		answer.body[len(answer.body)*3/4] ^= 1
	}
	return answer
}
