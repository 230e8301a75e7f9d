package gamelift

import (
	"encoding/xml"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"

	"github.com/labstack/echo/v4"

	"github.com/bunnysim/bunnysim/internal/api"
)

// formAnswer is the envelope of an answer in the query protocol. The names of its elements start with the operation's.
type formAnswer[Out any] struct {
	operation string
	result    Out
}

func (a formAnswer[Out]) MarshalXML(e *xml.Encoder, _ xml.StartElement) error {
	response := xml.StartElement{Name: xml.Name{Space: "https://iam.amazonaws.com/doc/2010-05-08/", Local: a.operation + "Response"}}
	return errors.Join(e.EncodeToken(response), e.EncodeElement(a.result, xml.StartElement{Name: xml.Name{Local: a.operation + "Result"}}), e.EncodeToken(response.End()))
}

// serveForm makes an operation of a handler that takes a form.
func serveForm[Out any](handler func(caller, url.Values) (Out, error), required ...string) operation {
	return func(c echo.Context, from caller) error {
		body, err := api.BinaryBody(c, api.MaxBodyBytes)
		if err != nil {
			return err
		}
		in, err := url.ParseQuery(string(body))
		if err != nil || !usesQuery(c.Request()) {
			return refuse("MalformedQueryString", "The body must be a form, as IAM takes it.")
		}
		var p checker
		for _, member := range required {
			if in.Get(member) == "" {
				p.Add(member, "is required")
			}
		}
		if err := p.err(); err != nil {
			return asIAM(err)
		}
		out, err := handler(from, in)
		if err != nil {
			return asIAM(err)
		}
		return write(c, http.StatusOK, formAnswer[Out]{targetOf(c.Request()).operation, out})
	}
}

// asIAM gives a refusal the code and the status that it has in IAM.
func asIAM(err error) error {
	refusal, ok := errors.AsType[*api.Error](err)
	if !ok {
		return err
	}
	switch refusal.Code {
	case invalidRequest:
		refusal.Code = "ValidationError"
	case notFound:
		refusal.Code, refusal.Status = "NoSuchEntity", http.StatusNotFound
	case conflict:
		refusal.Code, refusal.Status = "EntityAlreadyExists", http.StatusConflict
	case limitExceeded:
		refusal.Code, refusal.Status = "LimitExceeded", http.StatusConflict
	}
	return refusal
}

// number returns nil for a member that the form lacks.
func number(in url.Values, member string) (*int, error) {
	if !in.Has(member) {
		return nil, nil
	}
	n, err := strconv.Atoi(in.Get(member))
	if err != nil {
		return nil, refuse(invalidRequest, "%s must be a whole number, not %.64q.", member, in.Get(member))
	}
	return &n, nil
}

// items reads a list, whose members are numbered from 1. It stops past the most that any list may have.
func items(in url.Values, format string) (values []string) {
	for n := 1; n <= maxTags && in.Has(fmt.Sprintf(format, n)); n++ {
		values = append(values, in.Get(fmt.Sprintf(format, n)))
	}
	return values
}

// members is a list in XML.
type members[T any] struct {
	Items []T `xml:"member"`
}
