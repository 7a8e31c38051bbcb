package storage

import (
	"errors"
	"time"

	"tapdeck/storage/internal/file"
)

// Evidence is what a file's journal says of the calls made, as of one moment. Its texts may quote rows.
type Evidence struct {
	Saved
	Format int
	SQLite string
	// Runs, Hours and Failures are the latest, newest first.
	Runs     []Run
	Hours    []HourOfCalls
	Faults   []Fault
	Failures []FailedCall
}

// HourOfCalls is one source's calls in one hour.
type HourOfCalls struct {
	Source                        string
	Hour                          time.Time
	Calls, Refused, Failed, Bytes int64
	// Busiest is the most calls in one minute.
	Busiest int64
}

// Fault counts a source's calls that failed in one way.
type Fault struct {
	Source, Code string
	Status       int
	Calls        int64
	First, Last  time.Time
}

// FailedCall is a row of `_requests`.
type FailedCall struct {
	At                                       time.Time
	Source, Stream, Method, URL, Code, Reply string
	Status                                   int
}

// Evidence has this many runs, hours of each source, and calls of each fault.
const evidenceRuns, evidenceHours, evidencePerFault = 10, 24, 20

const failedCall = "(refused OR code NOTNULL OR status >= 400 OR error_body NOTNULL)"

// ReadEvidence takes a file of any format, while a sync may be writing to it.
func ReadEvidence(path string) (e Evidence, err error) {
	err = readAtOneMoment(path, e.read)
	return e, err
}

func (e *Evidence) read(conn *file.Conn, format int) error {
	e.Format = format
	usable, err := file.UsableBookkeeping(conn, e.Format)
	if err == nil {
		e.Saved, err = savedIn(conn)
	}
	if err == nil && usable["_runs"] {
		err = e.readRuns(conn)
	}
	if err == nil && usable["_requests"] {
		err = errors.Join(e.readHours(conn), e.readFaults(conn), e.readFailures(conn))
	}
	e.SQLite, _ = file.Scalar[string](conn, "SELECT sqlite_version()")
	return err
}

// storedTime scans one of the journal's times, and leaves any other value zero.
type storedTime struct{ *time.Time }

func (t storedTime) Scan(value any) error {
	text, _ := value.(string)
	*t.Time, _ = time.Parse(time.RFC3339, text)
	return nil
}

func (e *Evidence) readRuns(conn *file.Conn) (err error) {
	var r Run
	e.Runs, err = file.Collect(conn, &r, "SELECT command, started_at, ended_at, coalesce(result, ''), rows_read FROM _runs ORDER BY id DESC LIMIT ?",
		[]any{evidenceRuns}, &r.Command, storedTime{&r.Started}, storedTime{&r.Ended}, &r.Result, &r.Rows)
	return err
}

func (e *Evidence) readHours(conn *file.Conn) (err error) {
	var h HourOfCalls
	e.Hours, err = file.Collect(conn, &h, `WITH minutes AS (
			SELECT source, substr(at, 1, 16) AS minute, count(*) AS calls, sum(refused IS 1) AS refusals,
				sum(refused IS NOT 1 AND `+failedCall+` IS 1) AS failed, coalesce(sum(bytes), 0) AS size
			FROM _requests WHERE source NOTNULL GROUP BY 1, 2),
		hours AS (SELECT source, substr(minute, 1, 13) || ':00:00Z' AS hour, sum(calls) AS calls, sum(refusals) AS refusals,
			sum(failed) AS failed, sum(size) AS size, max(calls) AS busiest FROM minutes GROUP BY 1, 2)
		SELECT source, hour, calls, refusals, failed, size, busiest
		FROM (SELECT *, row_number() OVER (PARTITION BY source ORDER BY hour DESC) AS age FROM hours) WHERE age <= ? ORDER BY hour DESC`,
		[]any{evidenceHours}, &h.Source, storedTime{&h.Hour}, &h.Calls, &h.Refused, &h.Failed, &h.Bytes, &h.Busiest)
	return err
}

func (e *Evidence) readFaults(conn *file.Conn) (err error) {
	var f Fault
	e.Faults, err = file.Collect(conn, &f, `SELECT source, coalesce(code, ''), coalesce(status, 0), count(*), min(at), max(at)
		FROM _requests WHERE source NOTNULL AND `+failedCall+` GROUP BY 1, 2, 3 ORDER BY 4 DESC, 2, 3`,
		nil, &f.Source, &f.Code, &f.Status, &f.Calls, storedTime{&f.First}, storedTime{&f.Last})
	return err
}

func (e *Evidence) readFailures(conn *file.Conn) (err error) {
	var c FailedCall
	e.Failures, err = file.Collect(conn, &c, `SELECT at, source, coalesce(stream, ''), coalesce(method, ''), coalesce(url, ''), coalesce(code, ''), coalesce(error_body, ''), coalesce(status, 0)
		FROM _requests WHERE rowid IN (SELECT id FROM (
			SELECT rowid AS id, row_number() OVER (PARTITION BY source, code, status ORDER BY rowid DESC) AS age
			FROM _requests WHERE source NOTNULL AND `+failedCall+`) WHERE age <= ?) ORDER BY at DESC, rowid DESC`,
		[]any{evidencePerFault}, storedTime{&c.At}, &c.Source, &c.Stream, &c.Method, &c.URL, &c.Code, &c.Reply, &c.Status)
	return err
}
