package marketo

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"tapdeck/internal/problem"
	"tapdeck/sources"
	"tapdeck/sources/gate"
)

// code is one of Marketo's error codes.
type code string

const (
	codeTokenInvalid      code = "601"
	codeTokenExpired      code = "602"
	codeAccessDenied      code = "603"
	codeRateLimit         code = "606"
	codeDailyCalls        code = "607"
	codeNotFound          code = "610"
	codeConcurrency       code = "615"
	codeNoAssets          code = "702"
	codeInvalidData       code = "1003"
	codeNoObject          code = "1013"
	codeCRMSync           code = "1018"
	codeNoCustomObjects   code = "1026"
	codeExportLimit       code = "1029"
	codeUnsupportedFilter code = "1035"
)

var (
	// passingCodes are timeouts, outages and faults inside Marketo.
	passingCodes = []code{"500", "502", "604", "608", "611", "614", "713"}
	// badRequestCodes object to what a request says.
	badRequestCodes = []code{"609", "701", "709", "1001", "1002", codeInvalidData, "1006"}

	errStatus = errors.New("unexpected HTTP status")
)

// UnmarshalJSON takes a number too, though Marketo documents a string.
func (c *code) UnmarshalJSON(data []byte) error {
	*c = code(strings.Trim(string(data), `"`))
	return nil
}

type apiError struct {
	Code    code   `json:"code"`
	Message string `json:"message"`
}

func (e *apiError) Error() string { return fmt.Sprintf("code %.20s: %.300s", e.Code, e.Message) }

func hasCode(err error, codes ...code) bool {
	e, ok := errors.AsType[*apiError](err)
	return ok && slices.Contains(codes, e.Code)
}

// unknownJob takes several codes, because Marketo documents none for an export that it has forgotten.
func unknownJob(err error) bool { return hasCode(err, codeNotFound, codeInvalidData, codeNoObject) }

// hasMessage tells the meanings of one code apart.
func hasMessage(err error, c code, word string) bool {
	e, ok := errors.AsType[*apiError](err)
	return ok && e.Code == c && strings.Contains(strings.ToLower(e.Message), word)
}

func (c *client) scrubbed(e apiError) *apiError {
	return &apiError{Code: code(c.gate.Scrub(string(e.Code))), Message: c.gate.Scrub(e.Message)}
}

// classify turns a reply's error into what the gate, the engine or the user should do about it.
func (c *client) classify(reply *gate.Reply, r request, errs []apiError) error {
	e := c.scrubbed(errs[0])
	reply.Code = string(e.Code)
	known := func(what, next string) error { return &problem.Problem{What: what, Next: next, Err: e} }
	switch {
	case e.Code == codeRateLimit:
		c.history.noteLimit(e.Message)
		return &gate.Refusal{Reason: "Marketo's rate limit, which all integrations share, was hit (code 606)" + c.busiestOtherUser(), Hold: c.RateLimit.Per}
	case e.Code == codeConcurrency:
		return &gate.Refusal{Reason: "Marketo has too many calls under way, from all integrations (code 615)" + c.busiestOtherUser(), Crowded: true}
	case e.Code == codeDailyCalls:
		return c.refusedForToday(&c.calls.refusal, "Marketo's daily call quota is spent (code 607)")
	case hasMessage(e, codeExportLimit, "quota"):
		return ofExports(c.refusedForToday(&c.exports.refusal, "Marketo's daily export quota, which all integrations share, is spent (code 1029)"))
	case slices.Contains(passingCodes, e.Code):
		return gate.Passing(fmt.Errorf("%s answered %w", vendor, e))
	case e.Code == codeTokenInvalid || e.Code == codeTokenExpired:
		return known(fmt.Sprintf("Marketo rejects the tokens that it has just issued (%v)", e), "check that endpoint is this account's, then retry")
	case e.Code == codeAccessDenied && r.permission != "":
		return known(fmt.Sprintf("Marketo denied access to %s (code 603)", r.path),
			fmt.Sprintf("ask an admin to add %q to the API user's role, or to allow this IP address, then retry", r.permission))
	default:
		return known(fmt.Sprintf("Marketo refused %s (%v)", r.path, e), "check this stream's settings against the account, then retry")
	}
}

func unexpectedStatus(reply *gate.Reply) error {
	return &problem.Problem{
		What: fmt.Sprintf("%s answered HTTP %d to %s: %.100q", reply.Request.URL.Host, reply.StatusCode, reply.Request.URL.Path, reply.Excerpt()),
		Next: "check that endpoint is the address under Admin > Web Services",
		Err:  errStatus,
	}
}

// refused tells Marketo's no from an outage, which a later pass may outlive.
func refused(err error) bool {
	e, answered := errors.AsType[*apiError](err)
	return (answered && !slices.Contains(passingCodes, e.Code)) || errors.Is(err, errStatus)
}

// warnIfRefused is warnIfFailed for a call that no later pass would repeat.
func warnIfRefused(w sources.Watcher, err error, consequence string) error {
	if !refused(err) {
		return err
	}
	return warnIfFailed(w, err, consequence)
}

// warnIfFailed forgives the failure of a call that the work can do without.
func warnIfFailed(w sources.Watcher, err error, consequence string) error {
	known, ok := errors.AsType[*problem.Problem](err)
	if !ok {
		return err
	}
	w.Log().Warn(known.What + "; " + consequence)
	return nil
}
