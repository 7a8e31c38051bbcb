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
func (db *DB) Record(news Journal) error {
	return db.tx.write(func() error { return db.journal.record(news, db.Privacy.Forgotten().withoutNames) })
}

// journal writes the tables that say what runs have done.
type journal struct {
	conn *file.Conn
	// run is this run's id in `_runs`, once it has one.
	run int64
}

// record passes through clean each text that may name somebody.
func (j *journal) record(news Journal, clean func(string) string) (err error) {
	if j.run == 0 {
		if j.run, err = file.Scalar[int64](j.conn, "SELECT coalesce(max(id), 0) + 1 FROM _runs"); err != nil {
			return err
		}
	}
	var ended string
	if !news.Run.Ended.IsZero() {
		ended = seconds(news.Run.Ended)
	}
	err = j.conn.Exec("REPLACE INTO _runs (id, command, started_at, ended_at, result, error, rows_read) VALUES (?, ?, ?, nullif(?, ''), nullif(?, ''), nullif(?, ''), ?)",
		j.run, news.Run.Command, seconds(news.Run.Started), ended, news.Run.Result, clean(news.Run.Error), news.Run.Rows)
	for i := 0; err == nil && i < len(news.Requests); i++ {
		r := news.Requests[i]
		r.URL, r.Body, r.Error = clean(r.URL), clean(r.Body), clean(r.Error)
		err = j.conn.Exec(`INSERT INTO _requests (run_id, at, source, stream, method, url, request_body, status, code, error_body, refused, duration_ms, waited_ms, attempt, bytes)
				VALUES (?, ?, ?, ?, ?, ?, nullif(?, ''), nullif(?, 0), nullif(?, ''), nullif(?, ''), ?, ?, ?, ?, ?)`,
			j.run, millis(r.At), r.Source, r.Stream, r.Method, r.URL, strings.ToValidUTF8(r.Body[:min(len(r.Body), keptBodyBytes)], ""),
			r.Status, r.Code, r.Error, r.Refused, r.Duration.Milliseconds(), r.Waited.Milliseconds(), r.Attempt, r.Bytes)
	}
	for i := 0; err == nil && i < len(news.Logs); i++ {
		e := news.Logs[i]
		err = j.conn.Exec("INSERT INTO _logs (run_id, at, level, stream, message, context) VALUES (?, ?, ?, nullif(?, ''), ?, nullif(?, ''))",
			j.run, millis(e.Time), logs.LevelName(e.Level), e.Stream, clean(e.Message), clean(e.Context))
	}
	return errors.Join(err, j.recordUsage(news.Usage, clean), j.prune("_requests", keptRequests), j.prune("_logs", keptLogs), j.prune("_runs", keptRuns))
}

func (j *journal) prune(table string, kept int) error {
	return j.conn.Exec(fmt.Sprintf("DELETE FROM %s WHERE rowid <= (SELECT max(rowid) FROM %[1]s) - ?", table), kept)
}
