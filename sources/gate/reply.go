package gate

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"tapdeck/internal/secret"

	"tapdeck/internal/problem"
)

const (
	// MaxReplyBytes is the most that is read into memory whole. Larger replies are streamed.
	MaxReplyBytes = 32 << 20
	// excerptBytes is how much of a body is kept for the log.
	excerptBytes = 2048
)

// Reply is a response whose body is watched for silence.
type Reply struct {
	*http.Response
	// Code is the vendor's error code, for the log. The reader sets it.
	Code string

	gate       *Gate
	excluded   excluded
	body       watchedBody
	progressed bool
	answered   time.Time
	permit     *permit
	advertised []advertised
}

// Progressed notes that this attempt got further than the last, which restores the retries.
func (r *Reply) Progressed() { r.progressed = true }

// DecodeJSON reads the whole body into v. Broken JSON is a passing error.
func (r *Reply) DecodeJSON(v any) error {
	data, err := io.ReadAll(io.LimitReader(r.Body, MaxReplyBytes+1))
	if err != nil {
		return err
	}
	if len(data) > MaxReplyBytes {
		return &problem.Problem{
			What: fmt.Sprintf("%s sent a reply past the limit of %d MB", r.gate.vendor, MaxReplyBytes>>20),
			Next: "check that endpoint is the API's address",
		}
	}
	if err := json.Unmarshal(data, v); err != nil {
		return r.Malformed(err)
	}
	return nil
}

// Malformed is the passing error for a body that cannot be understood.
func (r *Reply) Malformed(err error) error {
	return Passing(fmt.Errorf("%s sent a malformed reply (%s) that starts %.60q", r.gate.vendor, secret.Scrub(err.Error()), r.Excerpt()))
}

// Excerpt returns the start of the body without secrets or excluded fields, reading it if need be.
func (r *Reply) Excerpt() string {
	if r.Response == nil {
		return ""
	}
	// Twice the length, so that a secret across the cut is still recognised.
	_, _ = io.CopyN(io.Discard, r.Body, 2*excerptBytes-r.body.read)
	return truncate(r.excluded.hideInReply(strings.TrimSpace(secret.Scrub(string(r.body.head))), r.saysFailed()))
}

// peek returns the start of the body, and leaves it to be read again.
func (r *Reply) peek() []byte {
	r.Excerpt()
	r.Body = io.NopCloser(io.MultiReader(bytes.NewReader(r.body.head), r.Body))
	return r.body.head
}

func (r *Reply) status() int {
	if r.Response == nil {
		return 0
	}
	return r.StatusCode
}

func (r *Reply) failed(err error) bool { return err != nil || r.saysFailed() }

func (r *Reply) saysFailed() bool { return r.Code != "" || r.status() >= http.StatusBadRequest }

// fault is the reply to a failed call or, if that does not show what went wrong, the error.
func (r *Reply) fault(err error) string {
	if excerpt := r.Excerpt(); err == nil || (r.saysFailed() && excerpt != "") {
		return excerpt
	}
	return truncate(secret.Scrub(err.Error()))
}

func truncate(text string) string {
	if len(text) <= excerptBytes {
		return text
	}
	return strings.ToValidUTF8(text[:excerptBytes], "") + "…"
}

// watchedBody times only the waits for the server, never a slow reader.
type watchedBody struct {
	io.ReadCloser
	silence *time.Timer
	timeout time.Duration

	read int64
	head []byte
	err  error
}

func (b *watchedBody) Read(p []byte) (int, error) {
	if b.err != nil {
		return 0, b.err
	}
	b.silence.Reset(b.timeout)
	n, err := b.ReadCloser.Read(p)
	b.silence.Stop()
	b.read += int64(n)
	b.head = append(b.head, p[:min(n, 2*excerptBytes-len(b.head))]...)
	if err != nil && !errors.Is(err, io.EOF) {
		b.err = err
	}
	return n, err
}
