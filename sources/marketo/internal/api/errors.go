package api

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"tapdeck/internal/problem"
	"tapdeck/internal/secret"
	"tapdeck/sources"
	"tapdeck/sources/gate"
)

// Code is one of Marketo's error codes.
type Code string

// The codes that are acted on.
const (
	CodeTokenInvalid      Code = "601"
	CodeTokenExpired      Code = "602"
	CodeAccessDenied      Code = "603"
	CodeRateLimit         Code = "606"
	CodeDailyCalls        Code = "607"
	CodeNotFound          Code = "610"
	CodeConcurrency       Code = "615"
	CodeNoAssets          Code = "702"
	CodeInvalidData       Code = "1003"
	CodeNoObject          Code = "1013"
	CodeCRMSync           Code = "1018"
	CodeNoCustomObjects   Code = "1026"
	CodeExportLimit       Code = "1029"
	CodeUnsupportedFilter Code = "1035"
)

var (
	// passingCodes are timeouts, outages and faults inside Marketo.
	passingCodes = []Code{"500", "502", "604", "608", "611", "614", "713"}
	// BadRequestCodes object to what a request says.
	BadRequestCodes = []Code{"609", "701", "709", "1001", "1002", CodeInvalidData, "1006"}

	errStatus = errors.New("unexpected HTTP status")
)

// UnmarshalJSON takes a number too, though Marketo documents a string.
func (c *Code) UnmarshalJSON(data []byte) error {
	*c = Code(strings.Trim(string(data), `"`))
	return nil
}

// Error is one of a reply's errors.
type Error struct {
	Code    Code   `json:"code"`
	Message string `json:"message"`
}

func (e *Error) Error() string { return fmt.Sprintf("code %.20s: %.300s", e.Code, e.Message) }

// HasCode reports whether Marketo answered with one of the codes.
func HasCode(err error, codes ...Code) bool {
	e, ok := errors.AsType[*Error](err)
	return ok && slices.Contains(codes, e.Code)
}

// HasMessage tells the meanings of one code apart.
func HasMessage(err error, c Code, word string) bool {
	e, ok := errors.AsType[*Error](err)
	return ok && e.Code == c && strings.Contains(strings.ToLower(e.Message), word)
}

// Scrubbed returns the error without any secret that it quotes.
func (e Error) Scrubbed() *Error {
	return &Error{Code: Code(secret.Scrub(string(e.Code))), Message: secret.Scrub(e.Message)}
}

// classify turns a reply's error into what the gate, the engine or the user should do about it.
func (c *Client) classify(reply *gate.Reply, r Request, errs []Error) error {
	e := errs[0].Scrubbed()
	reply.Code = string(e.Code)
	known := func(what, next string) error { return &problem.Problem{What: what, Next: next, Err: e} }
	switch {
	case e.Code == CodeRateLimit:
		c.history.noteLimit(e.Message)
		return &gate.Refusal{Reason: "Marketo's rate limit, which all integrations share, was hit (code 606)" + c.calls.busiestOtherUser(c.token), Hold: c.config.RateLimit.Per}
	case e.Code == CodeConcurrency:
		return &gate.Refusal{Reason: "Marketo has too many calls under way, from all integrations (code 615)" + c.calls.busiestOtherUser(c.token), Crowded: true}
	case e.Code == CodeDailyCalls:
		return c.refusedForToday(&c.calls.refusal, "Marketo's daily call quota is spent (code 607)")
	case HasMessage(e, CodeExportLimit, "quota"):
		return OfExports(c.refusedForToday(c.exportRefusal, "Marketo's daily export quota, which all integrations share, is spent (code 1029)"))
	case slices.Contains(passingCodes, e.Code):
		return gate.Passing(fmt.Errorf("%s answered %w", vendor, e))
	case e.Code == CodeTokenInvalid || e.Code == CodeTokenExpired:
		return known(fmt.Sprintf("Marketo rejects the tokens that it has just issued (%v)", e), "check that endpoint is this account's, then retry")
	case e.Code == CodeAccessDenied && r.Permission != "":
		return known(fmt.Sprintf("Marketo denied access to %s (code 603)", r.Path),
			fmt.Sprintf("ask an admin to add %q to the API user's role, or to allow this IP address, then retry", r.Permission))
	default:
		return known(fmt.Sprintf("Marketo refused %s (%v)", r.Path, e), "check this stream's settings against the account, then retry")
	}
}

func unexpectedStatus(reply *gate.Reply) error {
	return &problem.Problem{
		What: fmt.Sprintf("%s answered HTTP %d to %s: %.100q", reply.Request.URL.Host, reply.StatusCode, reply.Request.URL.Path, reply.Excerpt()),
		Next: "check that endpoint is the address under Admin > Web Services",
		Err:  errStatus,
	}
}

// Refused tells Marketo's no from an outage, which a later pass may outlive.
func Refused(err error) bool {
	e, answered := errors.AsType[*Error](err)
	return (answered && !slices.Contains(passingCodes, e.Code)) || errors.Is(err, errStatus)
}

// WarnIfRefused is WarnIfFailed for a call that no later pass would repeat.
func WarnIfRefused(w sources.Watcher, err error, consequence string) error {
	if !Refused(err) {
		return err
	}
	return WarnIfFailed(w, err, consequence)
}

// WarnIfFailed forgives the failure of a call that the work can do without.
func WarnIfFailed(w sources.Watcher, err error, consequence string) error {
	known, ok := errors.AsType[*problem.Problem](err)
	if !ok {
		return err
	}
	w.Log().Warn(known.What + "; " + consequence)
	return nil
}

// UnlessNothingFound drops the error of an empty or missing list.
func UnlessNothingFound(err error) error {
	if NothingFound(err) {
		return nil
	}
	return err
}

// Unavailable tells an endpoint that this account or role lacks from the refusal of one request.
func (c *Client) Unavailable(err error) bool {
	return HasCode(err, CodeAccessDenied, CodeNotFound, CodeCRMSync) || NothingFound(err) || (errors.Is(err, errStatus) && c.SignedIn())
}
