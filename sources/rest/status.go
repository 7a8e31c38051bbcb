package rest

import (
	"errors"
	"net/http"
	"slices"

	"tapdeck/sources/gate"
)

// statusError is an answer that is not a success.
type statusError struct{ status int }

func (s statusError) Error() string { return http.StatusText(s.status) }

func hasStatus(err error, statuses ...int) bool {
	answer, answered := errors.AsType[statusError](err)
	return answered && slices.Contains(statuses, answer.status)
}

// isStatusError tells an answer from a failure to get or read one.
func isStatusError(err error) bool {
	_, answered := errors.AsType[statusError](err)
	return answered
}

func isBadRequest(err error) bool {
	return hasStatus(err, http.StatusBadRequest, http.StatusUnprocessableEntity)
}

func isPageMissing(err error) bool {
	return hasStatus(err, http.StatusNotFound, http.StatusRequestedRangeNotSatisfiable)
}

func isDenied(err error) bool { return hasStatus(err, http.StatusUnauthorized, http.StatusForbidden) }

func isGone(err error) bool { return hasStatus(err, http.StatusNotFound, http.StatusGone) }

// concernsOneParent reports whether the server may well answer the same call for another parent.
func concernsOneParent(err error) bool {
	answer, answered := errors.AsType[statusError](err)
	return answered && gate.KindOf(answer.status) == gate.ParentOnly
}

func isDeclined(err error) bool {
	return concernsOneParent(err) || hasStatus(err, http.StatusUnauthorized)
}
