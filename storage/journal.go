package storage

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"tapdeck/internal/logs"
	"tapdeck/sources"
	"tapdeck/storage/internal/file"
)

// The journal's tables keep this many of their latest rows, and this much of a request's body.
const (
	keptRequests  = 20_000
	keptLogs      = 20_000
	keptRuns      = 1000
	keptBodyBytes = 4096
)

// Journal is the news of a run, for `_runs`, `_requests`, `_logs` and `_usage`.
type Journal struct {
	Run      Run
	Requests []sources.Request
	Logs     []logs.Entry
	Usage    []SourceUsage
}

// Run is one start of the engine. Ended and Result are unset until it ends.
type Run struct {
	Command        string
	Started, Ended time.Time
	Result, Error  string
	Rows           int64
}

// Record adds to the journal, and prunes it.
func (db *DB) Record(j Journal) error {
	return db.write(func() (err error) {
		if db.run == 0 {
			if db.run, err = file.Scalar[int64](db.conn, "SELECT coalesce(max(id), 0) + 1 FROM _runs"); err != nil {
				return err
			}
		}
		clean := db.Forgotten().withoutNames
		var ended string
		if !j.Run.Ended.IsZero() {
			ended = seconds(j.Run.Ended)
		}
		err = db.conn.Exec("REPLACE INTO _runs (id, command, started_at, ended_at, result, error, rows_read) VALUES (?, ?, ?, nullif(?, ''), nullif(?, ''), nullif(?, ''), ?)",
			db.run, j.Run.Command, seconds(j.Run.Started), ended, j.Run.Result, clean(j.Run.Error), j.Run.Rows)
		for i := 0; err == nil && i < len(j.Requests); i++ {
			r := j.Requests[i]
			r.URL, r.Body, r.Error = clean(r.URL), clean(r.Body), clean(r.Error)
			err = db.conn.Exec(`INSERT INTO _requests (run_id, at, source, stream, method, url, request_body, status, code, error_body, refused, duration_ms, waited_ms, attempt, bytes)
				VALUES (?, ?, ?, ?, ?, ?, nullif(?, ''), nullif(?, 0), nullif(?, ''), nullif(?, ''), ?, ?, ?, ?, ?)`,
				db.run, millis(r.At), r.Source, r.Stream, r.Method, r.URL, strings.ToValidUTF8(r.Body[:min(len(r.Body), keptBodyBytes)], ""),
				r.Status, r.Code, r.Error, r.Refused, r.Duration.Milliseconds(), r.Waited.Milliseconds(), r.Attempt, r.Bytes)
		}
		for i := 0; err == nil && i < len(j.Logs); i++ {
			e := j.Logs[i]
			err = db.conn.Exec("INSERT INTO _logs (run_id, at, level, stream, message, context) VALUES (?, ?, ?, nullif(?, ''), ?, nullif(?, ''))",
				db.run, millis(e.Time), logs.LevelName(e.Level), e.Stream, clean(e.Message), clean(e.Context))
		}
		return errors.Join(err, db.recordUsage(j.Usage), db.prune("_requests", keptRequests), db.prune("_logs", keptLogs), db.prune("_runs", keptRuns))
	})
}

func (db *DB) prune(table string, kept int) error {
	return db.conn.Exec(fmt.Sprintf("DELETE FROM %s WHERE rowid <= (SELECT max(rowid) FROM %[1]s) - ?", table), kept)
}
