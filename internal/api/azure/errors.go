package azure

import (
	"cmp"
	"net/http"
	"strings"

	"github.com/labstack/echo/v4"

	"github.com/bunnysim/bunnysim/internal/api"
)

// errorBody is an error of Resource Manager.
type errorBody struct {
	Code    string      `json:"code"`
	Message string      `json:"message"`
	Target  string      `json:"target,omitzero"`
	Details []errorBody `json:"details,omitempty"`
}

func refuse(status int, code, format string, args ...any) error {
	refusal := api.Errorf(status, format, args...)
	refusal.Code = code
	return refusal
}

// writeError puts every cause in the message too, since clients print no more than that.
func writeError(c echo.Context, e *api.Error) error {
	answer := errorBody{Code: cmp.Or(e.Code, codeOf(e.Status)), Message: e.Error()}
	for _, problem := range e.Problems {
		answer.Details = append(answer.Details, errorBody{Code: "InvalidParameter", Message: problem.String(), Target: problem.Field})
	}
	return c.JSON(e.Status, struct {
		Error errorBody `json:"error"`
	}{answer})
}

func codeOf(status int) string {
	switch status {
	case http.StatusBadRequest:
		return "InvalidRequestContent"
	case http.StatusUnauthorized:
		return "InvalidAuthenticationToken"
	}
	return cmp.Or(strings.ReplaceAll(http.StatusText(status), " ", ""), "Error")
}

func writeOAuthError(c echo.Context, e *api.Error) error {
	code := "invalid_request"
	if e.Status == http.StatusUnauthorized {
		code = "invalid_client"
	}
	return c.JSON(e.Status, struct {
		Error       string `json:"error"`
		Description string `json:"error_description"`
	}{cmp.Or(e.Code, code), e.Error()})
}
