package enginetest

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	gosync "sync"

	"tapdeck/internal/clock"
)

const emptyList = "an empty list"

// oddReply stands in for a reply that the service has given. Its body is nil if it does not apply.
type oddReply struct {
	name, contentType string
	status            int
	body              func(sound []byte) []byte
}

// The empty list comes last: it alone can be taken for the truth, so no other may follow it in a run.
var oddReplies = []oddReply{
	{name: "a reply that is cut off", body: func(sound []byte) []byte { return sound[:len(sound)/2] }},
	{name: "an empty body", body: always("")},
	{name: "null", contentType: "application/json", body: always("null")},
	{name: "a bare message", contentType: "application/json", body: always(`{"message":"try again later"}`)},
	{name: "an HTML page", contentType: "text/html", body: always("<html><body>Down for maintenance</body></html>")},
	{name: "status 502", contentType: "text/plain", status: http.StatusBadGateway, body: always("Bad Gateway")},
	{name: emptyList, body: withoutItems},
}

func always(body string) func([]byte) []byte {
	return func([]byte) []byte { return []byte(body) }
}

// withoutItems empties a JSON array, or the arrays that are an object's members.
func withoutItems(sound []byte) []byte {
	hasItems := func(value []byte) bool {
		var items []json.RawMessage
		return json.Unmarshal(value, &items) == nil && len(items) > 0
	}
	if hasItems(sound) {
		return []byte("[]")
	}
	var members map[string]json.RawMessage
	var emptied []byte
	if json.Unmarshal(sound, &members) != nil {
		return nil
	}
	for _, name := range slices.Collect(maps.Keys(members)) {
		if hasItems(members[name]) {
			members[name] = []byte("[]")
			emptied, _ = json.Marshal(members)
		}
	}
	return emptied
}

// glitch is an odd reply that was given.
type glitch struct {
	name, request string
	position      int
}

func (g glitch) String() string {
	if g.name == "" {
		return "no odd reply"
	}
	return fmt.Sprintf("%s at request %d (%.400s)", g.name, g.position+1, g.request)
}

// proxy stands before a service and spoils its replies. To save runs, it gives the next odd reply for
// as long as the client asks again. Once the client goes on without asking again, the rest of the run is sound.
type proxy struct {
	service http.Handler
	clock   clock.Clock

	mu gosync.Mutex
	// given counts the odd replies that each position has had, over all runs. It is nil while replies are sound.
	given map[int]int
	// position counts this run's sound replies.
	position int
	last     glitch
}

func (p *proxy) arm(given map[int]int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.given, p.position, p.last = given, 0, glitch{}
}

// disarm returns the last odd reply since arm, or the zero value.
func (p *proxy) disarm() glitch {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.given = nil
	return p.last
}

func (p *proxy) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	sent, err := io.ReadAll(r.Body)
	if err != nil {
		return // The client has left.
	}
	r.Body = io.NopCloser(bytes.NewReader(sent))
	// Replies must be plain to be spoiled.
	r.Header.Del("Accept-Encoding")
	sound := httptest.NewRecorder()
	sound.Header().Set("Date", p.clock.Now().UTC().Format(http.TimeFormat))
	p.service.ServeHTTP(sound, r)

	maps.Copy(w.Header(), sound.Header())
	status, body := sound.Code, sound.Body.Bytes()
	if odd, spoiled := p.spoil(fmt.Sprintf("%s %s %s", r.Method, r.URL, sent), body); spoiled != nil {
		body = spoiled
		w.Header().Del("Content-Length")
		if odd.contentType != "" {
			w.Header().Set("Content-Type", odd.contentType)
		}
		if odd.status != 0 {
			status = odd.status
		}
	}
	w.WriteHeader(status)
	_, _ = w.Write(body)
}

// spoil returns the odd reply that is due, with its body, or a nil body.
func (p *proxy) spoil(request string, sound []byte) (oddReply, []byte) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.last.name == emptyList || p.last.name != "" && p.last.position == p.position && p.last.request != request {
		p.given = nil
	}
	for p.given != nil && p.given[p.position] < len(oddReplies) {
		odd := oddReplies[p.given[p.position]]
		p.given[p.position]++
		if body := odd.body(sound); body != nil {
			p.last = glitch{name: odd.name, request: request, position: p.position}
			return odd, body
		}
	}
	p.position++
	return oddReply{}, nil
}
