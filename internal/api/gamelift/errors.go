package gamelift

import (
	"cmp"
	"encoding/xml"
	"errors"
	"net/http"
	"slices"
	"strings"

	"github.com/labstack/echo/v4"

	"github.com/bunnysim/bunnysim/internal/api"
)

// The errors that the services name.
const (
	invalidRequest    = "InvalidRequestException"
	notFound          = "NotFoundException"
	conflict          = "ConflictException"
	limitExceeded     = "LimitExceededException"
	unsupportedRegion = "UnsupportedRegionException"
)

// refuse returns an error of the caller's. The services give all of those, not found included, the status 400.
func refuse(code, format string, args ...any) *api.Error {
	refusal := api.Errorf(http.StatusBadRequest, format, args...)
	refusal.Code = code
	return refusal
}

func errNotEmulated(t target) error {
	switch t.service {
	case "":
		return refuse("UnknownOperationException", "The request names no operation. Give one in X-Amz-Target, such as GameLift.ListContainerFleets.")
	case gameLift:
		if slices.ContainsFunc([]string{"Queue", "Placement", "Match"}, func(word string) bool { return strings.Contains(t.operation, word) }) {
			return refuse(invalidRequest, "bunnysim does not emulate %s: it has no queues or matchmaking. Call CreateGameSession on a fleet or an alias.", t.operation)
		}
		return refuse(invalidRequest, "bunnysim does not emulate %s. It has container group definitions, container fleets and their deployments, "+
			"Anywhere fleets, aliases, and game and player sessions.", t.operation)
	case cloudControl:
		return refuse("UnsupportedActionException", "bunnysim does not emulate %s of Cloud Control.", t.operation)
	}
	return refuse("InvalidAction", "bunnysim does not emulate %s of %s. Of AWS it has GameLift, Cloud Control, IAM's roles and STS's GetCallerIdentity.", t.operation, t.service)
}

type errorAnswer struct {
	Type    string `json:"__type"`
	Message string
}

type queryErrorAnswer struct {
	XMLName xml.Name `xml:"ErrorResponse"`
	Type    string   `xml:"Error>Type"`
	Code    string   `xml:"Error>Code"`
	Message string   `xml:"Error>Message"`
}

func writeError(c echo.Context, e *api.Error) error {
	code := cmp.Or(e.Code, codeOf(targetOf(c.Request()).service, e.Status))
	if !usesQuery(c.Request()) {
		return write(c, e.Status, errorAnswer{code, e.Error()})
	}
	answer := queryErrorAnswer{Type: "Sender", Code: code, Message: e.Error()}
	if e.Status >= http.StatusInternalServerError {
		answer.Type = "Receiver"
	}
	return write(c, e.Status, answer)
}

// codeOf names an error that has only a status: one of a guard, a fault or the state file.
func codeOf(service string, status int) string {
	of := func(gameLiftCode, cloudControlCode, queryCode string) string {
		switch service {
		case cloudControl:
			return cloudControlCode
		case sts, iam:
			return queryCode
		}
		return gameLiftCode
	}
	switch {
	case status >= http.StatusInternalServerError:
		return of("InternalServiceException", "ServiceInternalErrorException", "InternalFailure")
	case status == http.StatusUnauthorized, status == http.StatusForbidden:
		return of("UnauthorizedException", "InvalidCredentialsException", "InvalidClientTokenId")
	case status == http.StatusNotFound:
		return of(notFound, resourceNotFound, "NotFound")
	case status == http.StatusConflict:
		return of(conflict, "ResourceConflictException", "Conflict")
	case status == http.StatusTooManyRequests:
		return of("ThrottlingException", "ThrottlingException", "Throttling")
	}
	return of(invalidRequest, invalidRequest, "ValidationError")
}

// notFoundAs gives a refusal for something missing another code, and leaves other errors alone.
func notFoundAs(err error, code string) error {
	if refusal, ok := errors.AsType[*api.Error](err); ok && refusal.Code == notFound {
		return refuse(code, "%s", refusal.Error())
	}
	return err
}
