package gate

import (
	"encoding/json"
	"net/http"
	"regexp"
	"slices"
)

// Kind is what a reply means for the work that asked for it.
type Kind int

// The kinds of reply.
const (
	// Data is for the caller to read.
	Data Kind = iota
	// RateLimit is waited out.
	RateLimit
	// PassingError is tried again.
	PassingError
	// ParentOnly refuses what this address names. Asked about another parent, the server may answer.
	ParentOnly
	// Fatal would be the same for any call of the stream.
	Fatal
)

// evidence is what a reply is sorted by.
type evidence struct {
	status int
	// conventional means that the server is no known vendor, so that the usual signs must do.
	conventional bool
	// told means that the reply says when to try again, and spent that its headers leave no call.
	told, spent bool
	// complaint is the start of an error's body.
	complaint []byte
}

// rule is a row of the table of replies.
type rule struct {
	status func(int) bool
	// sign, if set, must be there too, and counts only for a conventional server.
	sign func(evidence) bool
	kind Kind
	// unsure marks a rate limit that may be something else, and daily one that lasts for hours.
	unsure, daily bool
}

var speaksOfRate = says(`rate[ _-]?limit(ed\b|[ _-]?(is |was |has been )?(exceeded|reached|hit))|(exceed|reach|hit|over|secondary)[\w' ]{0,40} rate[ _-]?limit|` +
	`too[ _-]?many[ _-]?(requests|calls)|throttl(ed|ing)|abuse detection|request limit reached|over_query_limit|(queries|requests|calls) per (second|minute)`)

// rules are tried in order.
var rules = []rule{
	{status: is(429), kind: RateLimit},
	{status: is(403, 420, 503), sign: func(e evidence) bool { return e.told }, kind: RateLimit},
	{status: is(403, 420), sign: func(e evidence) bool { return e.spent }, kind: RateLimit},
	{status: is(420, 503), sign: func(evidence) bool { return true }, kind: RateLimit, unsure: true},
	{status: is(400, 403), sign: speaksOfRate, kind: RateLimit, unsure: true},
	{status: is(200), sign: func(e evidence) bool { return (e.told || e.spent) && speaksOfRate(e) }, kind: RateLimit, unsure: true},
	{status: is(200), sign: speaksOfRate, kind: PassingError},
	{status: is(403), sign: says(`(daily[ _]?limit|quota|request_limit)[ _]?exceeded\b`), kind: RateLimit, daily: true},
	{status: is(408, 425), kind: PassingError},
	{status: between(500, 999), kind: PassingError},
	{status: is(400, 402, 403, 404, 405, 409, 410, 412, 422, 423, 424, 451), kind: ParentOnly},
	{status: between(300, 499), kind: Fatal},
}

func is(statuses ...int) func(int) bool {
	return func(status int) bool { return slices.Contains(statuses, status) }
}

func between(first, last int) func(int) bool {
	return func(status int) bool { return first <= status && status <= last }
}

func says(words string) func(evidence) bool {
	pattern := regexp.MustCompile("(?i)" + words)
	return func(e evidence) bool { return pattern.Match(e.complaint) }
}

func ruleFor(e evidence) rule {
	for _, r := range rules {
		if r.status(e.status) && (r.sign == nil || (e.conventional && r.sign(e))) {
			return r
		}
	}
	return rule{kind: Data}
}

// KindOf sorts a reply that reached Call.Reply, which no rate limit does.
func KindOf(status int) Kind { return ruleFor(evidence{status: status}).kind }

// complaintIn leaves out the data of a successful reply, which may speak of anything.
func complaintIn(status int, body []byte) []byte {
	if status >= http.StatusBadRequest {
		return body
	}
	var report struct{ Error, Errors json.RawMessage }
	_ = json.Unmarshal(body, &report) // Any other shape holds no complaint.
	return slices.Concat(report.Error, report.Errors)
}
