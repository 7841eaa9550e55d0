package api

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

// Error is a call that failed.
type Error struct {
	// Reason is empty unless Tarn itself answered.
	Reason  string
	message string
}

func (e *Error) Error() string { return e.message }

// ErrGone is for what a reply shows to be missing.
var ErrGone = &Error{Reason: "NOT_FOUND", message: "it does not exist"}

func newError(url string, cause error) *Error {
	failure := status.Convert(cause)
	e := &Error{message: failure.Message()}
	for _, detail := range failure.Details() {
		switch detail := detail.(type) {
		case *errdetails.ErrorInfo:
			e.Reason = detail.Reason
		case *errdetails.BadRequest:
			for _, violation := range detail.FieldViolations {
				if !strings.Contains(e.message, violation.Description) {
					e.message += fmt.Sprintf("\n%s: %s", violation.Field, violation.Description)
				}
			}
		}
	}
	switch {
	case e.Reason != "":
		e.message = e.Reason + ": " + e.message
	case failure.Code() != codes.Canceled:
		e.message = fmt.Sprintf("the call to %s failed: %s", url, e.message)
	}
	return e
}

// HasReason says whether Tarn refused a call for one of the reasons.
func HasReason(err error, reasons ...string) bool {
	e, ok := errors.AsType[*Error](err)
	return ok && slices.Contains(reasons, e.Reason)
}

// IsGone takes only Tarn's word for it, so that a proxy's answer never empties the state.
func IsGone(err error) bool { return HasReason(err, "NOT_FOUND", "NOT_INDEXED") }
