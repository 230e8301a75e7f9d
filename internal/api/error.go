package api

import (
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/bunnysim/bunnysim/internal/problems"
)

// Error is a refusal, in no vendor's shape. A Dialect gives it one.
type Error struct {
	Status int `json:"status"`
	// Code is the vendor's name for the error, where its shape has one.
	Code string `json:"code,omitzero"`
	// Detail must do by itself: most clients show nothing else.
	Detail   string    `json:"detail"`
	Problems []Problem `json:"errors,omitempty"`
}

// Problem is what is wrong with one field of a request.
type Problem = problems.Problem

// Errorf returns a refusal whose detail is a sentence for the user.
func Errorf(status int, format string, args ...any) *Error {
	return &Error{Status: status, Detail: fmt.Sprintf(format, args...)}
}

// Invalid returns the 400 for a request with these problems.
func Invalid(first Problem, more ...Problem) *Error {
	detail := first.String()
	if len(more) > 0 {
		detail += fmt.Sprintf(" (and %d more)", len(more))
	}
	return &Error{Status: http.StatusBadRequest, Detail: detail, Problems: append([]Problem{first}, more...)}
}

// Error gives all the reasons.
func (e *Error) Error() string { return strings.Join(e.reasons(), "; ") }

func (e *Error) reasons() []string {
	if len(e.Problems) == 0 {
		return []string{e.Detail}
	}
	return problems.List(e.Problems).Sentences()
}

func asError(err error) *Error {
	if refusal, ok := errors.AsType[*Error](err); ok {
		return refusal
	}
	return &Error{Status: http.StatusInternalServerError, Detail: err.Error()}
}
